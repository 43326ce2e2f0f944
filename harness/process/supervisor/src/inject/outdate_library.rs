//! An old copy of a shared library shadows the right one.
//!
//! Models a library that defines none of the symbol versions that its users ask for. Once the
//! loader has mapped it, the hashes of its versions are spoilt in that process's memory, so
//! that the complaint is the real loader's. It is a hit only if something asks for a version.
//!
//! Does not model missing symbols that have no version, or an old library's behaviour.

use std::collections::HashMap;
use std::fs::{self, File};
use std::mem::offset_of;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::elf::{FileHeader64, SHT_GNU_VERDEF, VER_FLG_BASE, Verdef};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, ReadCache, ReadRef};
use shakedown_tracer::procfs::{self, Mapping};
use shakedown_tracer::{Pid, Remote, Sysno, Trap, sys};

use super::{Action, Injector, loader};
use crate::calls::{Call, loader_opens};
use crate::fault_handle::FaultHandle;

pub struct OutdateLibrary {
    name: String,
    /// The threads in which the loader has the library open, and by which path.
    loading: HashMap<Pid, PathBuf>,
}

impl OutdateLibrary {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            loading: HashMap::new(),
        }
    }

    /// The loader closes a library once it has mapped it, and checks versions after that.
    fn on_close(
        &mut self,
        fd: i32,
        call: &Call<'_>,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<()> {
        let (thread, path) = (call.thread, self.loading.remove(&call.thread.tid())?);
        let library = procfs::path(thread.tid(), format_args!("fd/{fd}"));
        let Some(hashes) = version_hashes(&library) else {
            let what = format!(
                "{} has no symbol versions, so no loader could find it too old: make it missing",
                self.name
            );
            fault.run.gap(what, false);
            return None;
        };
        let mappings = procfs::mappings(thread.tid()).ok()?;
        let mut code = mappings.iter().filter(|mapping| mapping.executable);
        let struck = match code.any(|user| self.is_needed_by(&user.name) == Some(true)) {
            true => fault.strikes(thread, "openat", path.display()),
            false => {
                fault.is_due(thread.pid()) && fault.tells(thread.pid(), "openat", path.display())
            }
        };
        let inode = fs::metadata(&library).ok()?.ino();
        for offset in hashes.into_iter().filter(|_| struck) {
            let mut parts = mappings.iter().filter(|mapping| mapping.inode == inode);
            let hash_at = parts.find_map(|part| address_of(offset, part))?;
            thread.patch(hash_at, &u32::MAX.to_ne_bytes()).ok()?;
        }
        Some(())
    }

    /// Whether an executable or library asks for symbol versions of the outdated library.
    fn is_needed_by(&self, user: &Path) -> Option<bool> {
        let data = &ReadCache::new(File::open(user).ok()?);
        let sections = FileHeader64::<LE>::parse(data)
            .ok()?
            .sections(LE, data)
            .ok()?;
        let (mut needs, names) = sections.gnu_verneed(LE, data).ok()??;
        let names = sections.strings(LE, data, names).ok()?;
        while let Some((need, _)) = needs.next().ok()? {
            let file = String::from_utf8_lossy(need.file(LE, names).ok()?);
            if loader::is_library(&file, &self.name) {
                return Some(true);
            }
        }
        Some(false)
    }
}

impl Injector for OutdateLibrary {
    fn traps(&self) -> Vec<Trap> {
        [loader_opens(), vec![Trap::always(Sysno::close)]].concat()
    }

    fn on_call(&mut self, call: &Call<'_>, fault: &mut FaultHandle<'_, '_>) -> Option<Action> {
        if let Some(close) = sys::Close::of(call) {
            self.on_close(*close.fd, call, fault);
        } else if fault.is_open(call.thread.pid()) {
            let path = loader::finds(call, fault.run, |file| loader::is_library(file, &self.name))?;
            self.loading.insert(call.thread.tid(), path.into());
        }
        None
    }
}

/// Returns the file offset of the hash of each version that a library defines, if it defines any.
fn version_hashes(library: &Path) -> Option<Vec<u64>> {
    let data = &ReadCache::new(File::open(library).ok()?);
    let sections = FileHeader64::<LE>::parse(data)
        .ok()?
        .sections(LE, data)
        .ok()?;
    let table = sections
        .iter()
        .find(|section| section.sh_type(LE) == SHT_GNU_VERDEF)?;
    let (mut at, mut hashes) = (table.sh_offset(LE), Vec::new());
    loop {
        let version: &Verdef<LE> = data.read_at(at).ok()?;
        if version.vd_flags.get(LE) & VER_FLG_BASE == 0 {
            hashes.push(at + offset_of!(Verdef<LE>, vd_hash) as u64);
        }
        match version.vd_next.get(LE) {
            0 => return (!hashes.is_empty()).then_some(hashes),
            next => at += u64::from(next),
        }
    }
}

fn address_of(offset: u64, mapping: &Mapping) -> Option<Remote> {
    let address = mapping.addresses.start + offset.checked_sub(mapping.offset)?;
    mapping
        .addresses
        .contains(&address)
        .then_some(Remote(address))
}
