//! A file or a volume that the job cannot see.
//!
//! Models `ENOENT` from every call whose path leads to it or below it, and its absence from
//! its folder's listing. Nothing can be created there either. A call that would have found
//! nothing anyway is no hit.
//!
//! Does not model the loss of files that are already open.

use std::path::{Path, PathBuf};

use shakedown_tracer::{Exit, Trap};

use super::listing::Listings;
use super::{Action, Injector};
use crate::calls::{Call, Location, Operation, Target, traps_for};
use crate::fault_handle::FaultHandle;

pub struct HidePath {
    /// The path as it was named, and where that leads if it is a link.
    paths: [PathBuf; 2],
    listings: Listings,
}

impl HidePath {
    pub fn new(path: &Path) -> Self {
        Self {
            paths: [false, true].map(|follow| Location::find(path, follow).path),
            listings: Listings::default(),
        }
    }

    fn hides(&self, target: &Target) -> bool {
        target.path_arg.is_some() && self.paths.iter().any(|path| target.depends_on(path))
    }
}

impl Injector for HidePath {
    fn traps(&self) -> Vec<Trap> {
        traps_for(|operation| operation.takes_path() || operation == Operation::List)
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let operation = call
            .operation()
            .filter(|_| fault.is_open(call.thread.pid()))?;
        if operation == Operation::List {
            let folder = call.target()?.path.as_path();
            let within = self
                .paths
                .iter()
                .filter(|path| path.parent() == Some(folder));
            let names = within.filter_map(|path| Some(path.file_name()?.into()));
            return self.listings.omit(call, names.collect());
        }
        let targets = operation.takes_path().then(|| call.targets())?;
        let found = targets.iter().filter(|target| target.metadata().is_some());
        let hidden = found
            .chain(call.creates())
            .find(|target| self.hides(target))?;
        let struck = fault.strikes(call.thread, call.number.name(), hidden.path.display());
        struck.then_some(Action::Fail(libc::ENOENT))
    }

    fn on_return(&mut self, exit: &mut Exit, fault: &mut FaultHandle<'_, '_>) {
        self.listings.on_return(exit, fault);
    }
}
