//! Tells an interpreter's words from its script's, by how they are written and not by their text.

use std::collections::HashMap;

use shakedown_tracer::{Exit, sys};

use crate::run_state::RunState;
use shakedown_evidence::{Role, Stream, Voice};

/// Each look at a stack takes a millisecond, so lines that begin alike get only so many, and
/// only so many beginnings get any.
const MOST_LOOKS: u32 = 16;
const MOST_BEGINNINGS: usize = 256;

const TRACEBACK: &str = "Traceback (most recent call last)";

#[derive(Default)]
pub struct LineClassifier {
    /// How many stacks were walked, for each process and beginning of a line.
    looks: HashMap<(usize, String), u32>,
}

impl LineClassifier {
    /// Says whose words a line is. `write` is the call that finished it.
    pub fn voice_of(
        &mut self,
        line: &str,
        stream: Stream,
        write: &Exit,
        run: &mut RunState<'_>,
    ) -> Voice {
        let Some(writer) = run.tree.get(write.pid()) else {
            return Voice::Own;
        };
        // `echo >&2` writes to descriptor 1, which it has redirected.
        if writer.record.shell && sys::StreamWrite::of(write.call()).is_some_and(|it| *it.fd == 2) {
            return Voice::Shell;
        }
        if stream == Stream::Stderr && !writer.emulated && writer.is_in_loader(write) {
            return Voice::Loader;
        }
        let is_python = || {
            let name = writer.executable.file_name().unwrap_or_default();
            name.as_encoded_bytes().starts_with(b"python")
        };
        // An exception that nothing caught is reported after the script's code has returned.
        if line.starts_with(TRACEBACK) && is_python() && self.may_look(writer.record.id, TRACEBACK)
        {
            let walk = run.symbols.walk(write, write.registers());
            if run.symbols.passes_through(&walk, "PyEval_EvalCode") {
                return Voice::Handled;
            }
        }
        // With `sys.tracebacklimit = 0`, an exception reads like a message from `sys.exit`.
        if stream == Stream::Stderr
            && !run.job.rehearsal
            && writer.role() == Role::Program
            && is_python()
            && exception_type(line).is_some_and(|name| self.may_look(writer.record.id, name))
        {
            let walk = run.symbols.walk(write, write.registers());
            if run.symbols.passes_through(&walk, "PyErr_Display") {
                return Voice::Uncaught;
            }
        }
        Voice::Own
    }

    fn may_look(&mut self, process: usize, beginning: &str) -> bool {
        if self.looks.len() >= MOST_BEGINNINGS {
            return false;
        }
        let looks = self.looks.entry((process, beginning.into())).or_default();
        *looks = looks.saturating_add(1);
        *looks <= MOST_LOOKS
    }
}

/// What would be the type, if the line were `module.Type: message` or a bare `Type`.
fn exception_type(line: &str) -> Option<&str> {
    let name = line.split_once(": ").map_or(line, |(name, _)| name);
    let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_.<>".contains(c));
    is_name.then_some(name)
}
