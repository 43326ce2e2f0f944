//! A compute node with an older CPU than the one that the program was built on.
//!
//! Models the CPU with qemu-user: `CPUID` tells the truth, which is a notice, and an instruction
//! that it lacks gives `SIGILL`, which is a hit. The program is made to execute qemu just after
//! it has been loaded, inside any shell or launcher.
//!
//! Does not model the CPU for helpers or for wrappers. A `SIGILL` that the program handles
//! stays inside qemu, unseen, and there are no backtraces.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use shakedown_tracer::{Signal, Stopped, Trap, sys};
use which::which_in;

use super::{Injector, Start};
use crate::Job;
use crate::fault_handle::FaultHandle;
use shakedown_evidence::Role;

pub struct OlderCpu {
    model: String,
    /// The emulator's path, or the reason why there is none for this model.
    qemu: Result<PathBuf, String>,
}

impl OlderCpu {
    pub fn new(model: &str, job: &Job) -> Self {
        Self {
            model: model.into(),
            // A control may be shared with other faults, which must not suffer for this one.
            qemu: if job.rehearsal {
                Ok(PathBuf::new())
            } else {
                find_qemu(model, job)
            },
        }
    }
}

impl Injector for OlderCpu {
    /// qemu maps its guest's code at fixed addresses, where a static runtime must be patched.
    fn traps(&self) -> Vec<Trap> {
        sys::Map::traps(|map| map.flags.when_any_bit(libc::MAP_FIXED))
    }

    fn on_start(&mut self, start: &mut Start<'_>, fault: &mut FaultHandle<'_, '_>) {
        let qemu = match &self.qemu {
            Ok(qemu) => qemu,
            Err(why) => return fault.run.gap(why.clone(), false),
        };
        let member = fault.run.tree.get(start.pid);
        if member.is_some_and(|member| member.role() == Role::Program && !member.emulated)
            && fault.tells(start.pid, "cpuid", &self.model)
            && let Some(member) = fault.run.tree.get_mut(start.pid)
        {
            let mut own = std::mem::take(&mut start.startup.args).into_iter();
            // Without `check=off` it lists the model's features that it cannot emulate.
            let model = format!("{},check=off", self.model);
            let mut args: Vec<OsString> = ["qemu", "-cpu", &model, "-0"].map(Into::into).into();
            args.extend([
                own.next().unwrap_or_default(),
                member.executable.clone().into(),
            ]);
            args.extend(own);
            start.startup.replace_program(qemu, args);
            (member.emulated, member.awaits_emulator) = (true, true);
        }
    }

    fn on_signal(&mut self, thread: &Stopped, signal: Signal, fault: &mut FaultHandle<'_, '_>) {
        let member = fault.run.tree.get(thread.pid());
        if signal.number == libc::SIGILL && member.is_some_and(|member| member.emulated) {
            fault.hits(thread, "SIGILL", &self.model);
        }
    }
}

fn find_qemu(model: &str, job: &Job) -> Result<PathBuf, String> {
    let paths = [
        job.env.get(OsStr::new("PATH")).cloned(),
        std::env::var_os("PATH"),
    ];
    let search =
        |path| ["qemu-x86_64", "qemu-x86_64-static"].map(|it| which_in(it, path, &job.dir));
    let qemu = paths
        .iter()
        .map(Option::as_ref)
        .flat_map(search)
        .find_map(Result::ok)
        .ok_or("an older CPU needs qemu-x86_64, which is not on PATH: install qemu-user")?;

    let listing = Command::new(&qemu)
        .args(["-cpu", "help"])
        .stdin(Stdio::null())
        .output();
    let listing = listing.map_err(|error| format!("cannot run {}: {error}", qemu.display()))?;
    let name = model.split(',').next().unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing.stdout);
    let names_it = |line: &str| line.split_whitespace().find(|&word| word != "x86") == Some(name);
    if !listing.lines().any(names_it) {
        return Err(format!(
            "qemu has no CPU model `{name}`: see `qemu-x86_64 -cpu help`"
        ));
    }
    Ok(qemu)
}
