//! Shared memory, which a cgroup charges like any other.
//!
//! A mapped page is divided among the processes that have touched it. A file in memory that only
//! one group uses counts whole, mapped or not. Of managed memory, the pages that the host has
//! touched count, and nothing else of the virtual GPU's does.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use shakedown_tracer::procfs::{self, Details};
use shakedown_tracer::{Exit, Sysno, Trap, sys};

use crate::calls::{Call, opens_with};

const FOLDER: &str = "/dev/shm/";

/// The names in `maps` of memory that no disk holds.
const ANONYMOUS: &str = "/dev/zero";
const IN_MEMORY: [&str; 5] = [ANONYMOUS, FOLDER, "/SYSV", "/memfd:", "[anon_shmem:"];

/// The files in memory that the run has made, by inode.
#[derive(Default)]
pub struct Segments(HashMap<u64, Segment>);

struct Segment {
    group: u32,
    /// Its name and its maker's descriptor, either of which may outlive the other.
    places: [PathBuf; 2],
}

impl Segments {
    pub fn traps() -> Vec<Trap> {
        let mut traps = opens_with(libc::O_CREAT);
        traps.push(Trap::always(Sysno::memfd_create));
        traps.extend(sys::Map::traps(|it| {
            it.flags.when_any_bit(libc::MAP_SHARED)
        }));
        traps
    }

    /// Returns whether the call may make a segment.
    pub fn on_call(&mut self, call: &Call<'_>, group: u32) -> bool {
        if let Some(map) = sys::Map::of(call).filter(|it| *it.fd >= 0 && !self.0.is_empty())
            && let Some(file) = call.descriptor(*map.fd)
            && let Some(file) = file.metadata()
        {
            // From now on each group pays for the pages that it touches.
            self.0
                .retain(|&inode, it| inode != file.ino() || it.group == group);
        }
        let opens = call.open_flags() & libc::O_CREAT != 0;
        let is_in_memory = || call.target().is_some_and(|it| it.path.starts_with(FOLDER));
        call.number == Sysno::memfd_create || opens && is_in_memory()
    }

    pub fn on_return(&mut self, exit: &Exit, group: u32) -> Option<()> {
        let link = procfs::path(exit.pid(), format_args!("fd/{}", exit.result().ok()?));
        // A file that has data already was charged to whoever wrote that.
        let file = fs::metadata(&link).ok().filter(|it| it.blocks() == 0)?;
        let places = [fs::read_link(&link).ok()?, link];
        let segment = Segment { group, places };
        self.0.entry(file.ino()).or_insert(segment);
        Some(())
    }

    /// The bytes in a group's segments. Those that can no longer be found are dropped.
    pub fn measure(&mut self, group: u32) -> u64 {
        let mut bytes = 0;
        self.0.retain(|&inode, segment| {
            let mut files = segment.places.iter().flat_map(fs::metadata);
            let mut count = || {
                files
                    .find(|it| it.ino() == inode)
                    .map(|it| bytes += it.blocks() * 512)
            };
            segment.group != group || count().is_some()
        });
        bytes
    }

    /// A process's part of the shared pages that it has mapped: those outside segments, and those
    /// in them.
    pub fn share_of(&self, mappings: &[Details]) -> [u64; 2] {
        let is_named = |it: &Details, name: &str| {
            let own = it.mapping.name.as_os_str().as_bytes();
            it.mapping.shared && own.starts_with(name.as_bytes())
        };
        // The virtual GPU marks its own views with these two flags.
        let is_device =
            |it: &&Details| is_named(it, ANONYMOUS) && it.has_flag("dd") && it.has_flag("rr");
        let on_device = mappings.iter().filter(is_device);
        let on_device: HashSet<_> = on_device.map(|it| it.mapping.inode).collect();
        let is_shared = |it: &&Details| IN_MEMORY.iter().any(|name| is_named(it, name));
        let mut shares = [0; 2];
        for it in mappings.iter().filter(|it| is_shared(it) && !is_device(it)) {
            let inode = it.mapping.inode;
            let is_segment = self.0.contains_key(&inode) && !is_named(it, ANONYMOUS);
            // The device's view of a page must not halve the host's share of it.
            shares[usize::from(is_segment)] += match on_device.contains(&inode) {
                true => it.resident,
                false => it.proportional,
            };
        }
        shares
    }
}
