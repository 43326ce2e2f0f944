//! The exit statuses, and how an error of the harness's own is shown.

use std::process::ExitCode;

use shakedown_report::terminal::BAD;
use shakedown_run::Error;
use shakedown_scenario::text::printable;

use crate::output;

pub const FINDING: u8 = 1;
pub const USAGE: u8 = 2;
pub const UNSUPPORTED: u8 = 3;

/// `exec` fails with this, as `env` and `timeout` do, to stand apart from the command's own.
pub const HARNESS_FAILED: u8 = 125;

pub fn fail(error: &Error, status: u8) -> ExitCode {
    let text = error.to_string();
    if matches!(error, Error::BadFiles(_)) {
        output::warn(&text);
    } else {
        let lines = Vec::from_iter(text.lines().map(printable));
        output::warn(&format!("{BAD}error{BAD:#}: {}", lines.join("\n")));
    }
    status.into()
}
