//! A variable in the environment.
//!
//! Models a value that each rank starts with, and can change or drop like any other.
//!
//! Does not model `/proc/PID/environ`, which keeps the old value. Nothing shows whether a
//! program reads a variable, so this is a notice and never a hit.

use std::ffi::OsStr;

use super::{Injector, Start};
use crate::fault_handle::FaultHandle;
use shakedown_evidence::Role;

pub struct SetVariable {
    name: String,
    value: String,
}

impl SetVariable {
    pub fn new(name: &str, value: &str) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
        }
    }
}

impl Injector for SetVariable {
    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        give(&self.name, &self.value, start, fault);
    }
}

/// Gives a variable to the fault's ranks, and to them alone.
pub fn give(name: &str, value: &str, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
    let member = fault.run.tree.get(start.pid);
    let is_launcher = member.is_some_and(|member| member.role() == Role::Launcher);
    if start.begins_rank && fault.tells(start.pid, "execve", format_args!("{name}={value}")) {
        start.startup.set_variable(name, value);
    } else if (start.begins_rank || is_launcher)
        && fault.is_real()
        && start.startup.variable(name) == Some(value.as_ref())
    {
        // A shell around the launcher passed for rank 0, and must not hand the value to all.
        match fault.run.job.env.get(OsStr::new(name)) {
            Some(original) => start.startup.set_variable(name, original),
            None => start.startup.remove_variable(name),
        }
    }
}
