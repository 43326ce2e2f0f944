//! Notes which files a run changes. It changes nothing itself.

use std::collections::HashSet;
use std::path::PathBuf;

use libc::{O_CREAT, O_RDWR, O_TRUNC, O_WRONLY};
use shakedown_tracer::Trap;

use super::{Action, Injector};
use crate::calls::{Call, Location, Operation, State, opens_with, traps_for};
use crate::fault::Fault;

const WRITING: i32 = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

/// Every folder gets its first file listed, so that no folder goes unseen.
const MOST_FILES: usize = 1000;

#[derive(Default)]
pub struct NoteWrites {
    folders: HashSet<PathBuf>,
}

impl Injector for NoteWrites {
    fn traps(&self) -> Vec<Trap> {
        use Operation::{Create, Link, Modify, Remove, Rename, Truncate};
        let mut traps =
            traps_for(|it| matches!(it, Create | Link | Modify | Remove | Rename | Truncate));
        traps.extend(opens_with(WRITING));
        traps
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut Fault<'_, '_>) -> Option<Action> {
        let operation = call.operation()?;
        if operation == Operation::Open && call.open_flags() & WRITING == 0 {
            return None;
        }
        // A link leaves its source as it is.
        for target in call
            .targets()
            .iter()
            .skip(usize::from(operation == Operation::Link))
        {
            if changes(operation, call.open_flags(), target) {
                let written = &mut fault.scene.evidence.written;
                let is_first = self.folders.insert(target.path.parent()?.into());
                if is_first || written.len() < MOST_FILES {
                    written.insert(target.path.to_string_lossy().into_owned());
                }
            }
        }
        None
    }
}

fn changes(operation: Operation, open_flags: i32, target: &Location) -> bool {
    match (operation, &target.state) {
        (Operation::Open, State::Absent) => open_flags & O_CREAT != 0,
        (Operation::Open, State::Present(file)) => file.is_file(),
        (Operation::Create | Operation::Link | Operation::Rename, State::Absent) => true,
        (
            Operation::Modify | Operation::Remove | Operation::Rename | Operation::Truncate,
            State::Present(_),
        ) => true,
        _ => false,
    }
}
