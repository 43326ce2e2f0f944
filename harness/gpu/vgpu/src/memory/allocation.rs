//! One range of memory that devices can reach.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use shakedown_cuda::types::Location;
use shakedown_cuda::{Handle, Result, Status};

use super::Pool;
use super::arena::Block;
use crate::device::Device;
use crate::handles;
use crate::host::{Mapping, Protection, page_size};

pub struct Allocation {
    pub id: u64,
    pub address: u64,
    pub length: u64,
    /// Where the driver itself finds the bytes.
    pub host: u64,
    pub writable: bool,
    pub kind: Kind,
    pub owner: Owner,
    /// The variable that lives here, which only unloading its code frees.
    pub variable: Option<String>,
    /// A stream will free it.
    pub doomed: AtomicBool,
    pub sync_operations: AtomicBool,
    _backing: Backing,
}

pub enum Kind {
    Device,
    /// Stream-ordered.
    Pooled(Arc<Pool>),
    /// From `malloc` in a kernel.
    Heap,
    Managed(Mutex<Advice>),
    Pinned {
        flags: u32,
    },
    Registered {
        flags: u32,
    },
}

#[derive(Clone, Copy)]
pub struct Owner {
    pub device: &'static Device,
    /// Null for what outlives contexts: pooled memory and a library's managed variables.
    pub context: Handle,
}

/// The hints given for managed memory. They change nothing, but can be read back.
#[derive(Default)]
pub struct Advice {
    pub read_mostly: bool,
    pub preferred: Option<Location>,
    pub accessed_by: Vec<Location>,
    pub last_prefetch: Option<Location>,
}

#[derive(Default)]
struct Backing {
    _block: Option<Block>,
    _mappings: Vec<Mapping>,
}

impl Allocation {
    /// Memory on the owner's card.
    pub fn on_device(owner: Owner, kind: Kind, length: u64) -> Result<Self> {
        let block = owner.device.arena.allocate(length)?;
        if let Kind::Pooled(pool) = &kind {
            pool.charge(length)?;
        }
        let (address, host) = (block.address, block.host);
        let backing = Backing {
            _block: Some(block),
            ..Backing::default()
        };
        Ok(Self::new(
            owner,
            kind,
            address..address + length,
            host,
            backing,
        ))
    }

    /// Pages of its own, which devices reach through a second view. The host's view can thus be
    /// taken away while kernels run.
    pub fn managed(owner: Owner, length: u64) -> Result<Self> {
        let view = Mapping::view(length.max(1))?;
        let address = view.start();
        let alias = Mapping::alias(address..address + length.max(1))?;
        let (kind, host) = (Kind::Managed(Mutex::default()), alias.start());
        let backing = Backing::of([view, alias]);
        Ok(Self::new(
            owner,
            kind,
            address..address + length,
            host,
            backing,
        ))
    }

    /// Page-locked memory, which is the host's and counts as such.
    pub fn pinned(owner: Owner, length: u64, flags: u32) -> Result<Self> {
        let pages = Mapping::private(length)?;
        let (address, kind) = (pages.start(), Kind::Pinned { flags });
        Ok(Self::new(
            owner,
            kind,
            address..address + length,
            address,
            Backing::of([pages]),
        ))
    }

    /// Memory that the program has mapped.
    pub fn registered(owner: Owner, range: Range<u64>, flags: u32) -> Result<Self> {
        const READ_ONLY: u32 = 8;
        let writable = flags & READ_ONLY == 0;
        let protection = Protection::of(range.clone())
            .filter(|protection| protection.writable || !writable)
            .ok_or(Status::INVALID_VALUE)?;
        let lead = range.start % page_size();
        let (host, backing) = if protection.one_shared_mapping {
            let alias = Mapping::alias(range.start - lead..range.end)?;
            (alias.start() + lead, Backing::of([alias]))
        } else {
            (range.start, Backing::default())
        };
        let mut allocation = Self::new(owner, Kind::Registered { flags }, range, host, backing);
        allocation.writable = writable;
        Ok(allocation)
    }

    fn new(owner: Owner, kind: Kind, range: Range<u64>, host: u64, backing: Backing) -> Self {
        Self {
            id: handles::fresh().0 as u64,
            address: range.start,
            length: range.end - range.start,
            host,
            writable: true,
            kind,
            owner,
            variable: None,
            doomed: AtomicBool::new(false),
            sync_operations: AtomicBool::new(false),
            _backing: backing,
        }
    }

    pub fn end(&self) -> u64 {
        self.address + self.length
    }

    /// Whether the host would fault on its address.
    pub fn is_on_device(&self) -> bool {
        matches!(self.kind, Kind::Device | Kind::Pooled(_) | Kind::Heap)
    }

    /// The flags of page-locked memory.
    pub fn host_flags(&self) -> Option<u32> {
        match self.kind {
            Kind::Pinned { flags } | Kind::Registered { flags } => Some(flags),
            _ => None,
        }
    }

    /// Sets the first bytes and clears the rest.
    pub fn initialise(&self, bytes: &[u8]) {
        let (host, length) = (self.host as *mut u8, self.length as usize);
        let given = bytes.len().min(length);
        // Whole pages of a new allocation are zero already, and are better left untouched.
        let edge = (length - given).min(page_size() as usize);
        // SAFETY: all three ranges are within the allocation.
        unsafe {
            host.copy_from(bytes.as_ptr(), given);
            host.add(given).write_bytes(0, edge);
            host.add(length - edge).write_bytes(0, edge);
        }
    }
}

impl Backing {
    fn of(mappings: impl Into<Vec<Mapping>>) -> Self {
        Self {
            _block: None,
            _mappings: mappings.into(),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Kind::Pooled(pool) = &self.kind {
            pool.refund(self.length);
        }
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {}-byte ", self.length)?;
        match (&self.variable, &self.kind) {
            (Some(name), _) => write!(f, "variable {name}"),
            (_, Kind::Device | Kind::Pooled(_)) => write!(f, "device allocation"),
            (_, Kind::Heap) => write!(f, "block of the device heap"),
            (_, Kind::Managed(_)) => write!(f, "managed allocation"),
            (_, Kind::Pinned { .. } | Kind::Registered { .. }) => write!(f, "page-locked buffer"),
        }?;
        write!(f, " at {:#x}", self.address)
    }
}
