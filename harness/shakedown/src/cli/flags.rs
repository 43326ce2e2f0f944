//! Flags that several subcommands share.

use std::path::PathBuf;

use shakedown_report::{json, secrets};
use shakedown_run::{Error, Gpu, Result, Runner, inherited};
use shakedown_scenario::{Loader, Scenario, is_name, load_all};

use crate::output::{self, Destination};
use crate::signals;

#[derive(clap::Args)]
pub struct GpuFlag {
    /// The driver: auto, virtual, real, or the path of any other libcuda.so.1
    #[arg(long, value_name = "GPU", default_value = "auto", env = Gpu::VARIABLE)]
    pub gpu: Gpu,
}

impl GpuFlag {
    /// From here on, a signal to stop ends the runs before it ends the harness.
    pub fn runner(&self) -> Result<Runner> {
        signals::stop_runs_on_signals();
        Runner::new(&self.gpu, inherited())
    }
}

#[derive(clap::Args)]
pub struct JsonFlag {
    /// Also write the result as JSON; `-`, or no FILE, is standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    pub json: Option<PathBuf>,
}

impl JsonFlag {
    pub fn destination(&self) -> Result<Option<Destination>> {
        self.json.as_deref().map(Destination::check).transpose()
    }

    /// Prints a result for people, unless its JSON takes standard output.
    pub fn present(&self, text: &str, body: impl serde::Serialize) -> Result<()> {
        let body = serde_json::to_value(body).expect("results hold only text, numbers and lists");
        let (text, body) = &secrets::for_a_result(text, body);
        let destination = self.destination()?;
        if !destination.as_ref().is_some_and(Destination::is_stdout) {
            output::print(text)?;
        }
        destination.map_or(Ok(()), |it| it.write(&json::document(body)))
    }
}

#[derive(clap::Args, Default)]
pub struct Variables {
    /// Define a variable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
}

impl Variables {
    pub fn loader(&self) -> Loader {
        Loader::new(self.set.iter().cloned())
    }

    pub fn load(&self, paths: &[PathBuf]) -> Result<Vec<Scenario>> {
        let default = [PathBuf::from("scenarios")];
        if paths.is_empty() && !default[0].exists() {
            let help = "name a file or folder, or write a first scenario with `shakedown init`";
            return Err(Error::usage("there is no `scenarios` folder here", help));
        }
        let paths = if paths.is_empty() { &default } else { paths };
        let scenarios = load_all(paths, &self.loader()).map_err(Error::BadFiles)?;
        if scenarios.is_empty() {
            return Err(Error::Usage(format!(
                "there is no .yaml or .yml file in {}",
                paths[0].display()
            )));
        }
        Ok(scenarios)
    }
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| is_name(name))
        .ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}
