//! Patches a file's code when the kernel or the dynamic loader has mapped it.

use std::fs;
use std::ops::Range;
use std::path::Path;

use shakedown_tracer::{Entry, Exit, Remote, Stopped, Trap, procfs, sys};

use super::patches::{Patch, patches};
use super::symbols::StaticRuntime;
use crate::Job;
use crate::run_state::RunState;

/// There are none on a real GPU, for which no runtime is served.
pub fn traps(job: &Job) -> Vec<Trap> {
    let serves_runtime = |folder: &Path| folder.join("libcudart.so.13").exists();
    match job.libraries.as_deref().is_some_and(serves_runtime) {
        true => sys::Map::traps(|map| map.protection.when_any_bit(libc::PROT_EXEC)),
        false => Vec::new(),
    }
}

/// Patches the executable that the thread is about to start.
pub fn on_exec(thread: &Stopped, run: &mut RunState<'_>) {
    let file = procfs::path(thread.tid(), "exe");
    let Some(patches) = patches_for(&file, run.job) else {
        return;
    };
    let name = fs::read_link(file).unwrap_or_default();
    for mapping in procfs::mappings(thread.tid()).unwrap_or_default() {
        if mapping.executable && mapping.name == name {
            apply(&patches, mapping.addresses, mapping.offset, thread, run);
        }
    }
}

/// The patches for a file that a call is about to map.
pub struct Pending(Vec<Patch>);

impl Pending {
    pub fn of(entry: &Entry, run: &RunState<'_>) -> Option<Self> {
        let map = sys::Map::of(entry.call())?;
        // An emulator only reads the code that it runs.
        let is_code = *map.protection & libc::PROT_EXEC != 0 || run.tree.get(entry.pid())?.emulated;
        if !is_code || *map.flags & (libc::MAP_ANONYMOUS | libc::MAP_SHARED) != 0 {
            return None;
        }
        let file = procfs::path(entry.tid(), format_args!("fd/{}", *map.fd));
        patches_for(&file, run.job).map(Self)
    }

    pub fn on_return(self, exit: &Exit, run: &mut RunState<'_>) {
        if let (Ok(start), Some(map)) = (exit.result(), sys::Map::of(exit.call())) {
            apply(&self.0, start..start + *map.length, *map.offset, exit, run);
        }
    }
}

fn patches_for(file: &Path, job: &Job) -> Option<Vec<Patch>> {
    // To open a device might change it, or never return.
    fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    patches(&StaticRuntime::find(file, job.libraries.as_ref()?)?)
}

/// Writes the patches that fall within a mapping, which begins at `offset` in the file.
fn apply(
    patches: &[Patch],
    addresses: Range<u64>,
    offset: u64,
    thread: &Stopped,
    run: &mut RunState<'_>,
) {
    let written = patches.iter().try_for_each(|patch| {
        let address = (addresses.start.wrapping_add(patch.offset)).wrapping_sub(offset);
        match addresses.contains(&address) {
            true => thread.patch(Remote(address), &patch.bytes),
            false => Ok(()),
        }
    });
    if let Some(error) = written
        .err()
        .filter(|it| it.raw_os_error() != Some(libc::ESRCH))
    {
        let what = format!("cannot change a static CUDA runtime in memory: {error}");
        run.gap(what, false);
    }
}
