//! `shakedown init`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use super::ad_hoc::{escape, template};
use super::output;
use crate::error::{Context, Error, Result};
use crate::text::shell_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to write, or its folder
    #[arg(default_value = "scenarios")]
    path: PathBuf,
    /// Your program, in place of the example
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

const EXAMPLE: &str = "mkdir -p ~/.cache/example";

pub fn main(arguments: Arguments) -> Result<u8> {
    let is_file = arguments
        .path
        .extension()
        .is_some_and(|end| end == "yaml" || end == "yml");
    let path = if is_file {
        arguments.path
    } else {
        arguments.path.join("read-only-home.yaml")
    };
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
    fs::create_dir_all(folder).cannot(format!("make {}", folder.display()))?;
    let command = match &arguments.command[..] {
        [] => EXAMPLE.into(),
        // JSON is YAML, and needs no thought about quoting.
        words => {
            serde_json::Value::from_iter(words.iter().map(|word| from_the_scenario(word, folder)))
                .to_string()
        }
    };
    let text = format!(
        "about: Compute nodes mount the home directory read-only.\n\
         # It starts in a fresh directory, with a fresh home. `files:` copies inputs in.\n\
         command: {command}\n\
         # `shakedown faults` lists the others.\n\
         faults:\n  - read-only-dir: {{ path: ~ }}\n\
         expect:\n  outcome: [clear-error, recovered]\n"
    );
    File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .cannot(format!("write {}", path.display()))?;
    let path = shell_line([path.display().to_string()]);
    output::print(&format!("Wrote {path}. Next: shakedown run {path}\n")).map(|()| 0)
}

/// A run starts elsewhere, so a file below this directory is named from the scenario's folder.
fn from_the_scenario(word: &str, folder: &Path) -> String {
    let escaped = template(word, None);
    if Path::new(word).is_absolute() || !Path::new(word).is_file() {
        return escaped;
    }
    match std::env::current_dir() {
        Ok(here) if !crate::run::stays_below(folder) => {
            format!("{}/{escaped}", escape(&here.display().to_string()))
        }
        _ => {
            let depth = folder
                .components()
                .filter(|part| *part != Component::CurDir)
                .count();
            format!(
                "$SCENARIO_DIR/{}{}",
                "../".repeat(depth),
                escaped.trim_start_matches("./")
            )
        }
    }
}
