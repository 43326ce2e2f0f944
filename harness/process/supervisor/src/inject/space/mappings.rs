//! Where each process has mapped the disk's files, and which of those pages are fenced off.

use std::collections::HashMap;
use std::iter;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

use shakedown_tracer::Pid;

use super::extents::Extents;
use super::ledger::FileId;

#[derive(Default)]
pub struct Mappings(HashMap<Pid, AddressSpace>);

#[derive(Clone, Default)]
pub struct AddressSpace {
    regions: Vec<Region>,
    pub fenced: Extents,
}

/// A shared mapping of a file.
#[derive(Clone)]
pub struct Region {
    pub addresses: Range<u64>,
    pub file: FileId,
    pub path: Rc<Path>,
    pub offset: u64,
    /// The protection that the program asked for.
    pub access: i32,
}

impl Region {
    pub fn is_writable(&self) -> bool {
        self.access & libc::PROT_WRITE != 0
    }

    /// The part of the file that is at these addresses.
    pub fn offsets(&self, addresses: &Range<u64>) -> Range<u64> {
        let offset = |address: u64| self.offset.saturating_add(address - self.addresses.start);
        offset(addresses.start)..offset(addresses.end)
    }

    fn part(&self, within: Range<u64>) -> Option<Self> {
        let addresses = self.addresses.start.max(within.start)..self.addresses.end.min(within.end);
        (!addresses.is_empty()).then(|| Self {
            offset: self.offsets(&addresses).start,
            addresses,
            ..self.clone()
        })
    }
}

impl AddressSpace {
    pub fn at(&self, address: u64) -> Option<&Region> {
        let mut regions = self.regions.iter();
        regions.find(|it| it.addresses.contains(&address))
    }

    /// The parts of regions that are at these addresses.
    pub fn within(&self, addresses: &Range<u64>) -> Vec<Region> {
        let parts = self.regions.iter().map(|it| it.part(addresses.clone()));
        parts.flatten().collect()
    }

    pub fn remove(&mut self, addresses: Range<u64>) {
        let rest = |it: &Region| {
            [
                it.part(0..addresses.start),
                it.part(addresses.end..u64::MAX),
            ]
        };
        self.regions = self.regions.iter().flat_map(rest).flatten().collect();
        self.fenced.remove(addresses);
    }

    pub fn add(&mut self, region: Region, is_fenced: bool) {
        self.remove(region.addresses.clone());
        if is_fenced {
            self.fenced.add(region.addresses.clone());
        }
        self.regions.push(region);
    }
}

impl Mappings {
    pub fn get(&mut self, pid: Pid) -> Option<&mut AddressSpace> {
        self.0.get_mut(&pid)
    }

    pub fn of(&mut self, pid: Pid) -> &mut AddressSpace {
        self.0.entry(pid).or_default()
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.0.values().flat_map(|it| &it.regions).map(|it| it.file)
    }

    /// The parts of a file that some process can store to, with no fence in the way.
    pub fn open_parts(&self, file: FileId) -> impl Iterator<Item = Range<u64>> {
        let mut open = Vec::new();
        for space in self.0.values() {
            for region in space
                .regions
                .iter()
                .filter(|it| it.file == file && it.is_writable())
            {
                let Range { mut start, end } = region.addresses;
                for fenced in space.fenced.within(start..end).chain(iter::once(end..end)) {
                    open.push(region.offsets(&(start..fenced.start)));
                    start = fenced.end;
                }
            }
        }
        open.into_iter()
    }

    pub fn fork(&mut self, parent: Pid, child: Pid) {
        if let Some(space) = self.0.get(&parent).cloned() {
            self.0.insert(child, space);
        }
    }

    pub fn forget(&mut self, pid: Pid) {
        self.0.remove(&pid);
    }
}
