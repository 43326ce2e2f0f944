//! The one file that `explain` and `lint` read.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use shakedown_run::{Context, Error, Result};

use super::flags::JsonFlag;

/// Opens a file, or standard input for none or `-`. Also returns what to call it.
pub fn open(path: Option<&Path>, json: &JsonFlag, kind: &str) -> Result<(String, Box<dyn Read>)> {
    let json = json.json.as_deref();
    let Some(path) = path.filter(|path| *path != Path::new("-")) else {
        // `--json LOG` is an easy slip, and would write over the log.
        let overwrites = json
            .is_some_and(|json| json.is_file() && json.extension().is_none_or(|end| end != "json"));
        if path.is_none() && (io::stdin().is_terminal() || overwrites) {
            let help = "name a file, or `-` for standard input; `--json` takes a file of its own";
            return Err(Error::usage(format!("no {kind} was given"), help));
        }
        return Ok(("standard input".into(), Box::new(io::stdin().lock())));
    };
    let name = path.display().to_string();
    let file = File::open(path).cannot(format!("read {name}"))?;
    let real = |path: &Path| path.canonicalize().ok();
    if json.and_then(real).is_some_and(|it| Some(it) == real(path)) {
        let message = format!("`--json` would write over {name}");
        return Err(Error::usage(message, "name another file, or `-`"));
    }
    Ok((name, Box::new(file)))
}
