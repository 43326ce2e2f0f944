//! A mount with the option `noexec`.
//!
//! Models `execve` of a file there or of a script whose interpreter is there, `mmap` and `mprotect`
//! for execution, and `access`. `statvfs` agrees, which is a notice.
//!
//! Does not model `/proc/mounts`, or a program whose dynamic loader is there.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::{AT_FDCWD, EACCES, EPERM, PROT_EXEC};
use shakedown_tracer::{Exit, Trap, procfs, sys};

use super::read_only::add_mount_flag;
use super::{Action, Injector};
use crate::calls::{Call, Location, Operation, canonical, traps_for};
use crate::fault_handle::FaultHandle;
use crate::overlay::first_line;

pub struct NoExec {
    mount: PathBuf,
}

impl NoExec {
    pub fn new(path: &Path) -> Self {
        let mount = canonical(path);
        Self { mount }
    }

    /// The file on the mount that the call wants to execute, and the errno that it gets.
    fn refusal(&self, call: &Call<'_>) -> Option<(PathBuf, i32)> {
        let on_mount = |file: &Location| file.is_within(&self.mount) && file.is_file();
        // Without this bit the call fails in the same way on any mount.
        let may_run = |file: &Location| file.metadata().is_some_and(|it| it.mode() & 0o111 != 0);
        if let Some(map) = sys::Map::of(call) {
            let is_code = *map.protection & PROT_EXEC != 0 && *map.flags & libc::MAP_ANONYMOUS == 0;
            let file = is_code.then(|| call.descriptor(*map.fd))?;
            return file.filter(on_mount).map(|file| (file.path, EPERM));
        } else if let Some(protect) = sys::Protect::of(call) {
            let is_code = *protect.protection & PROT_EXEC != 0;
            return is_code.then(|| Some((self.mapped_file(call, protect)?, EACCES)))?;
        }
        let asks = sys::Access::of(call).is_some_and(|it| *it.mode & libc::X_OK != 0);
        let executes = call.operation()? == Operation::Execute;
        let file = (asks || executes).then(|| call.target())?;
        let file = file.filter(|file| may_run(file))?;
        if on_mount(file) {
            return Some((file.path.clone(), EACCES));
        }
        let words = executes.then(|| first_line(file))??;
        let interpreter = call.locate(AT_FDCWD, words.first()?.as_ref(), true);
        interpreter.filter(on_mount).map(|it| (it.path, EACCES))
    }

    fn mapped_file(&self, call: &Call<'_>, protect: sys::Protect) -> Option<PathBuf> {
        let end = protect.address.saturating_add(*protect.length);
        let mappings = procfs::mappings(call.thread.tid()).ok()?.into_iter();
        let files = mappings.filter(|it| {
            it.addresses.start < end && *protect.address < it.addresses.end && it.inode != 0
        });
        let mut files = files.filter_map(|it| call.mapped_file(&it));
        files.find(|it| it.is_within(&self.mount)).map(|it| it.path)
    }
}

impl Injector for NoExec {
    fn traps(&self) -> Vec<Trap> {
        [
            traps_for(|it| matches!(it, Operation::Execute | Operation::InspectFileSystem)),
            sys::Access::traps(|it| it.mode.when_any_bit(libc::X_OK)),
            sys::Map::traps(|it| it.protection.when_any_bit(PROT_EXEC)),
            sys::Protect::traps(|it| it.protection.when_any_bit(PROT_EXEC)),
        ]
        .concat()
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        let (pid, name) = (call.thread.pid(), call.number.name());
        if !fault.is_open(pid) {
            return None;
        } else if call.operation() == Some(Operation::InspectFileSystem) {
            let target = call.target().filter(|it| it.is_within(&self.mount))?;
            target.metadata()?;
            let is_told = fault.answers(pid, name, target.path.display());
            return is_told.then_some(Action::Watch);
        }
        let (file, errno) = self.refusal(call)?;
        let is_struck = fault.strikes(call.thread, name, file.display());
        is_struck.then_some(Action::Fail(errno))
    }

    fn on_return(&mut self, exit: &mut Exit, _: &mut FaultHandle<'_, '_>) {
        add_mount_flag(exit, libc::ST_NOEXEC);
    }
}
