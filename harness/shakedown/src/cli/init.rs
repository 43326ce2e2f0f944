//! `shakedown init`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use shakedown_audit::ScenarioFolder;
use shakedown_report::secrets::{Secrets, suggest};
use shakedown_run::{Context, Error, Result};
use shakedown_scenario::text::{printable, shell_line};
use shakedown_scenario::yaml::{self, Node};

use super::ad_hoc::Keys;
use super::flags::{GpuFlag, Variables};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to write, or its folder
    #[arg(default_value = "scenarios")]
    path: PathBuf,
    #[command(flatten)]
    gpu: GpuFlag,
    /// Your program, in place of the example
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

const EXAMPLE: &str = "# It starts in a fresh directory, with a fresh home. `files:` copies inputs in.\n\
    command: mkdir -p ~/.cache/example\n";

pub fn main(arguments: Arguments) -> Result<u8> {
    let mut path = arguments.path;
    if !matches!(path.extension(), Some(end) if end == "yaml" || end == "yml") {
        path.push("read-only-home.yaml");
    }
    if path.exists() {
        return Err(Error::Usage(format!(
            "{} is there already, and stays as it is",
            path.display()
        )));
    }
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let here = std::env::current_dir().cannot("find the current directory")?;
    let scenarios = ScenarioFolder::open(folder, &here)?;
    let command = match &arguments.command[..] {
        [] => EXAMPLE.into(),
        words => command_and_folder(words, &scenarios)?,
    };
    let result = match &arguments.command[..] {
        [] => String::new(),
        words => result_of(words, arguments.gpu)?,
    };
    let text = format!(
        "about: Compute nodes mount the home directory read-only.\n\
         {command}\
         # `shakedown faults` lists the others.\n\
         faults:\n  - read-only-dir: {{ path: ~ }}\n\
         expect:\n  outcome: [clear-error, recovered]\n{result}"
    );
    File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .cannot(format!("write {}", path.display()))?;

    let path = shell_line([path.display().to_string()]);
    let mut next = format!("Wrote {path}. Next: shakedown run {path}\n");
    if !arguments.command.is_empty() {
        next += &format!(
            "A program that never writes to its home is `not-triggered`. For the faults that apply:\n  \
             shakedown audit --save {} -- {}\n",
            shell_line([folder.display().to_string()]),
            shell_line(Secrets::of_the_caller().words(&arguments.command))
        );
    }
    output::print(&next).map(|()| 0)
}

/// The key that names what healthy runs of the command agree on, if there is any.
fn result_of(words: &[String], gpu: GpuFlag) -> Result<String> {
    let runner = gpu.runner()?;
    let scenario = Keys::default().scenario(&[], words, &Variables::default())?;
    let result = match runner.healthy_runs(&scenario)? {
        Ok(runs) => suggest(&Vec::from_iter(&runs)).cannot("read a run's output")?,
        Err(judged) => {
            output::warn(&format!(
                "The scenario has no `result`: {}",
                printable(&judged.verdict.reason)
            ));
            None
        }
    };
    let key = |result| {
        format!(
            "# What healthy runs agree on. Without this key, all the output is compared.\nresult: {result}\n"
        )
    };
    Ok(result.map(key).unwrap_or_default())
}

/// The keys that start the command in this folder, as `run --fault` does.
fn command_and_folder(words: &[String], scenarios: &ScenarioFolder) -> Result<String> {
    let document = Secrets::of_the_caller().document(&Keys::default().document(&[], words)?);
    let [command, dir] = ["command", "dir"].map(|key| {
        let value = document
            .get(key)
            .map(|value| (key, scenarios.moved(key, value)));
        yaml::emit(&Node::map(value))
    });
    Ok(format!(
        "{command}# It starts here, with a fresh home. What it changes is a private copy.\n{dir}"
    ))
}
