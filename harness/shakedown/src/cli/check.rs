//! `shakedown check`.

use std::path::PathBuf;

use serde_json::json;
use shakedown_run::{Error, Result};
use shakedown_scenario::Diagnostic;
use shakedown_scenario::text::count;

use super::flags::{JsonFlag, Variables};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files and folders [default: scenarios]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    variables: Variables,
    #[command(flatten)]
    json: JsonFlag,
}

pub fn main(arguments: Arguments) -> Result<u8> {
    let present = |text: &str, json| arguments.json.present(text, json);
    match arguments.variables.load(&arguments.paths) {
        Ok(scenarios) => {
            let text = format!("{}, no errors\n", count(scenarios.len() as u64, "scenario"));
            present(&text, json!({"scenarios": scenarios.len(), "errors": []})).map(|()| 0)
        }
        Err(Error::BadFiles(diagnostics)) => {
            let entry = |bad: &Diagnostic| {
                let line = bad.excerpt.as_ref().map(|at| at.line);
                json!({"file": bad.file, "line": line, "message": bad.message, "help": bad.help})
            };
            let errors: Vec<_> = diagnostics.iter().map(entry).collect();
            present("", json!({"scenarios": 0, "errors": errors}))?;
            Err(Error::BadFiles(diagnostics))
        }
        Err(error) => Err(error),
    }
}
