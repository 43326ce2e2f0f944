//! Takes names out of what a listing returns.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use shakedown_tracer::{Exit, Pid, sys};

use super::Action;
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::overlay::split_entries;

/// The listings under way, by thread: the folder, and the names to leave out of it.
///
/// A shortened listing is only a notice. Programs list folders for many reasons, and nothing
/// says that this one wanted the name.
#[derive(Default)]
pub struct Listings(HashMap<Pid, (PathBuf, Vec<OsString>)>);

impl Listings {
    pub fn omit(&mut self, call: &Call<'_>, names: Vec<OsString>) -> Option<Action> {
        let folder = call.target().filter(|_| !names.is_empty())?;
        self.0
            .insert(call.thread.tid(), (folder.path.clone(), names));
        Some(Action::Watch)
    }

    pub fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) -> Option<()> {
        let (folder, names) = self.0.remove(&exit.tid())?;
        let buffer = *sys::List::of(exit.call())?.buffer;
        let mut entries = vec![0; exit.result().ok()? as usize];
        exit.read(buffer, &mut entries).ok()?;

        let (call, mut kept) = (exit.call().number, Vec::new());
        for (name, entry) in split_entries(&entries, call) {
            let hidden = names.iter().find(|hidden| *hidden == name);
            let omit = |name| fault.answers(exit.pid(), call.name(), folder.join(name).display());
            if !hidden.is_some_and(omit) {
                kept.extend(entry);
            }
        }
        if kept.len() < entries.len() {
            exit.write(buffer, &kept).ok()?;
            match kept.len() {
                // An empty result would mean the end of the folder, so the call is made again.
                0 => exit.repeat(),
                length => exit.set_result(Ok(length as u64)),
            }
        }
        Some(())
    }
}
