//! Finds the region behind an address, or says why there is none.

use std::ptr;

use super::moves::{Move, MoveFn};
use super::runner::{LaneTrap, Runner, Step};
use crate::code::{Op, Transfer};
use crate::registers::Active;
use crate::{Access, Region, Space, TrapKind, lanes, window};

impl Region {
    pub(crate) const NOWHERE: Self = Self {
        address: 0,
        length: 0,
        host: ptr::null_mut(),
        writable: false,
    };

    /// Whether it holds the whole access, aligned.
    #[inline(always)]
    pub(crate) fn fits(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.address);
        let aligned = (self.host.addr() as u64).wrapping_add(offset) & (size - 1) == 0;
        offset < self.length.saturating_sub(size - 1) && aligned
    }
}

/// Remembers the device's answers, which hold for a whole launch.
pub struct RegionCache {
    /// What each instruction touched last.
    by_site: [Region; 256],
    recent: [Region; 16],
    oldest: usize,
}

impl Default for RegionCache {
    fn default() -> Self {
        Self {
            by_site: [Region::NOWHERE; _],
            recent: [Region::NOWHERE; _],
            oldest: 0,
        }
    }
}

pub enum Target {
    Region(Region),
    /// Each lane has its own, so this is no region.
    Local,
}

fn holds(region: &Region, address: u64) -> bool {
    address.wrapping_sub(region.address) < region.length
}

impl Transfer {
    #[inline(always)]
    pub fn space_of(&self, generic: u64) -> Space {
        self.space.unwrap_or_else(|| window::space_of(generic))
    }

    #[cold]
    pub fn trap(&self, generic: u64, write: bool, lane: usize) -> LaneTrap {
        let space = self.space_of(generic);
        let address = generic.wrapping_sub(window::base(space));
        let access = Access {
            space,
            address,
            size: self.size() as u32,
            write,
        };
        let aligned = address.is_multiple_of(self.size());
        LaneTrap::new(
            if aligned {
                TrapKind::IllegalAddress(access)
            } else {
                TrapKind::Misaligned(access)
            },
            lane,
        )
    }
}

impl Runner<'_, '_> {
    /// A region that is returned holds the whole access, aligned, and allows it.
    #[inline(always)]
    pub fn locate(
        &mut self,
        transfer: &Transfer,
        generic: u64,
        write: bool,
        lane: usize,
    ) -> Step<Target> {
        let region = match transfer.space_of(generic) {
            Space::Local => return Ok(Target::Local),
            Space::Parameter => self.worker.grid.parameter_region(),
            Space::Shared => self.shared_region(),
            Space::Global => {
                let site = usize::from(transfer.site);
                if !holds(&self.worker.regions.by_site[site], generic) {
                    self.worker.regions.by_site[site] = self.find_global(generic);
                }
                self.worker.regions.by_site[site]
            }
        };
        if region.fits(generic, transfer.size()) && (region.writable || !write) {
            return Ok(Target::Region(region));
        }
        Err(transfer.trap(generic, write, lane))
    }

    #[inline(never)]
    fn find_global(&mut self, address: u64) -> Region {
        let cache = &mut self.worker.regions;
        if let Some(region) = cache.recent.iter().find(|region| holds(region, address)) {
            return *region;
        }
        let region = self
            .worker
            .grid
            .global_region(address)
            .unwrap_or(Region::NOWHERE);
        cache.recent[cache.oldest] = region;
        cache.oldest = (cache.oldest + 1) % cache.recent.len();
        region
    }

    #[inline(always)]
    fn shared_region(&mut self) -> Region {
        Region {
            address: window::SHARED,
            length: self.worker.grid.shared_bytes as u64,
            host: self.block.shared.as_mut_ptr().cast(),
            writable: true,
        }
    }

    /// Loads or stores. The region that the instruction used last is nearly always the one.
    ///
    /// # Safety
    ///
    /// As for [`Self::execute`].
    #[inline(always)]
    pub unsafe fn transfer<const WRITE: bool>(
        &mut self,
        op: &Op,
        transfer: &Transfer,
        run: MoveFn,
        active: &Active,
    ) -> Step {
        let mut job = Move {
            file: &active.file,
            addresses: active.file.get(op.inputs.all[0]),
            bias: transfer.bias,
            values: if WRITE {
                &op.inputs.all[1..]
            } else {
                &op.outputs.all[..4]
            },
            lanes: active.lanes,
            keep: active.keep_for(op),
        };
        let likely = match transfer.space {
            Some(Space::Global) => &self.worker.regions.by_site[usize::from(transfer.site)],
            Some(Space::Shared) => &self.shared_region(),
            Some(Space::Parameter) => &self.worker.grid.parameter_region(),
            _ => &Region::NOWHERE,
        };
        // SAFETY: the registers are the operation's own, and the region holds for the whole launch.
        unsafe {
            if !transfer.polls && likely.length != 0 && (likely.writable || !WRITE) {
                match run(&job, likely) {
                    0 => return Ok(()),
                    missed => job.narrow_to(missed),
                }
            }
            self.transfer_by_regions(transfer, run, job, WRITE, active)
        }
    }

    #[inline(never)]
    unsafe fn transfer_by_regions(
        &mut self,
        transfer: &Transfer,
        run: MoveFn,
        mut job: Move<'_>,
        write: bool,
        active: &Active,
    ) -> Step {
        while job.lanes != 0 {
            let lane = lanes::first(job.lanes);
            // SAFETY: the registers are the operation's own, and `locate` vouches for the region.
            let missed = unsafe {
                let generic = job.addresses.lane::<u64>(lane).wrapping_add(job.bias);
                if transfer.polls {
                    self.note_poll(transfer.space_of(generic) == Space::Global);
                }
                match self.locate(transfer, generic, write, lane)? {
                    Target::Region(region) => run(&job, &region),
                    Target::Local => self.transfer_local(transfer, &job, write, active)?,
                }
            };
            job.narrow_to(missed);
        }
        Ok(())
    }

    /// Reads for one lane, as a generic load would.
    pub fn read_value(
        &mut self,
        generic: u64,
        size: u8,
        lane: usize,
        active: &Active,
    ) -> Step<u64> {
        let transfer = Transfer {
            space: None,
            bias: 0,
            element: size,
            count: 1,
            polls: false,
            site: 0,
        };
        let mut bytes = [0; 8];
        match self.locate(&transfer, generic, false, lane)? {
            // SAFETY: `locate` vouches for these bytes.
            Target::Region(region) => unsafe {
                let source = region.host.add((generic - region.address) as usize);
                ptr::copy_nonoverlapping(source, bytes.as_mut_ptr(), size.into());
            },
            Target::Local => {
                let offset = self.local_offset(&transfer, generic, active);
                let offset = offset.ok_or_else(|| transfer.trap(generic, false, lane))?;
                bytes = self.group.local.read(offset, size, lane).to_le_bytes();
            }
        }
        Ok(u64::from_le_bytes(bytes))
    }
}
