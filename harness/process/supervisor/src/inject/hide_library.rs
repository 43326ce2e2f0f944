//! A shared library that is not installed.
//!
//! Models `ENOENT` wherever the dynamic loader would have found it, at start-up or in `dlopen`,
//! so that the complaint is the real loader's.
//!
//! Does not model its absence for anything else that looks at the file, such as a linker.

use shakedown_tracer::Trap;

use super::{Action, Injector, loader};
use crate::calls::{Call, loader_opens};
use crate::fault_handle::FaultHandle;

pub struct HideLibrary(String);

impl HideLibrary {
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }
}

impl Injector for HideLibrary {
    fn traps(&self) -> Vec<Trap> {
        loader_opens()
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let path = loader::finds(call, fault.run, |file| loader::is_library(file, &self.0))?;
        let struck = fault.strikes(call.thread, call.number.name(), path.display());
        struck.then_some(Action::Fail(libc::ENOENT))
    }
}
