//! What the virtual GPU has to say: to the supervisor, or else on standard error.

use std::collections::BTreeSet;
use std::io::{Write, stderr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use shakedown_wire::{Event, tell};

use crate::purpose::carries_work;
use crate::{Cancellation, Lock, Result, Status};

/// Runs `call`, and reports a panic, which must not reach the program.
pub fn contain(call: impl FnOnce() -> Result) -> Status {
    Status::of(guarded(call).unwrap_or(Err(Status::UNKNOWN)))
}

/// As [`contain`], for any kind of result. A panic gives `None`.
pub fn guarded<T>(call: impl FnOnce() -> T) -> Option<T> {
    Cancellation::OFF.during(|_| {
        let result = catch_unwind(AssertUnwindSafe(call)).ok();
        if result.is_none() {
            cannot_run("a call that met an internal error of the virtual GPU".into());
        }
        result
    })
}

/// Names a call or an option that is missing. The program may carry on without it.
pub fn lacks(what: impl Into<String>) -> Status {
    unsupported(what.into(), true);
    Status::NOT_SUPPORTED
}

/// Names what is missing for work that the program wants done, after which the run proves nothing.
pub fn refuses(what: impl Into<String>) -> Status {
    cannot_run(what.into());
    Status::NOT_SUPPORTED
}

/// Names a call of the runtime or of the driver that is not implemented.
pub fn lacks_call(library: &str, symbol: &str) -> Status {
    unsupported(
        format!("the {library} call {symbol}"),
        !carries_work(symbol),
    );
    Status::NOT_SUPPORTED
}

/// Names why device code cannot run, after which the run proves nothing.
pub fn cannot_run(what: String) {
    unsupported(what, false);
}

/// Explains an error that is the program's own.
pub fn diagnose(text: String) {
    let line = format!("virtual GPU: {text}\n");
    send(Event::Diagnostic { text }, &line);
}

/// Offers a possible cause for the report. The program may well carry on, so nothing is printed.
pub fn hint(text: String) {
    tell(Event::Diagnostic { text });
}

fn unsupported(what: String, tolerable: bool) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.locked().insert(what.clone()) {
        let line = format!("virtual GPU: unsupported: {what}\n");
        send(Event::Unsupported { what, tolerable }, &line);
    }
}

fn send(event: Event, line: &str) {
    if !tell(event) {
        // A closed standard error is no reason to fail the call.
        let _ = stderr().write_all(line.as_bytes());
    }
}
