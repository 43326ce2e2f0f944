//! Another job holds most of each device's memory.
//!
//! Linear, pitched, pooled and physical allocations and arrays count, by the size that was asked
//! for. A context's own memory, code and a graph's allocation nodes do not. Managed memory counts
//! only without concurrent access, since it may otherwise oversubscribe. Each process has the
//! whole allowance.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::types::{AllocationProperties, ArrayShape, Location};
use shakedown_cuda::{Handle, In, Lock, Out, Result, Signature, Status};

use crate::abi::Call;
use crate::driver::{self, Context};
use crate::fault::FaultHandle;
use crate::layer::{Hook, Layer, hooks};

const PITCH_ALIGNMENT: usize = 512;

pub struct FreeMemory {
    fault: FaultHandle,
    allowance: u64,
    /// The fault that takes concurrent managed access away, if the plan has one.
    no_concurrent_access: Option<FaultHandle>,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    used: BTreeMap<i32, u64>,
    /// By address or handle.
    allocations: BTreeMap<u64, Allocation>,
}

#[derive(Clone, Copy)]
struct Allocation {
    device: i32,
    bytes: u64,
    /// The context whose end frees it, if any.
    owner: Option<Context>,
}

impl Layer for FreeMemory {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        let key = |array: Handle| array.0 as u64;
        hooks!(signature, |call| {
            cuMemGetInfo_v2: { free } => self.report(call, free),
            cuMemFree_v2 | cuMemFreeAsync: { dptr } => self.free(call, dptr),
            cuMemRelease: { handle } => self.free(call, handle),
            cuArrayDestroy: { h_array } => self.free(call, key(h_array)),
            cuMipmappedArrayDestroy: { h_mipmapped_array }
                => self.free(call, key(h_mipmapped_array)),
            cuMemAllocManaged: { dptr, bytesize } => match self.can_oversubscribe() {
                true => call.proceed(),
                false => self.allocate(call, in_context(bytesize), || dptr.get()),
            },
            cuMemAlloc_v2: { dptr, bytesize }
                => self.allocate(call, in_context(bytesize), || dptr.get()),
            cuMemAllocAsync | cuMemAllocFromPoolAsync: { dptr, bytesize } => {
                let pooled = in_context(bytesize).map(|it| Allocation { owner: None, ..it });
                self.allocate(call, pooled, || dptr.get())
            },
            cuMemAllocPitch_v2: { dptr, width_in_bytes: width, height } => {
                let pitch = width.div_ceil(PITCH_ALIGNMENT).saturating_mul(PITCH_ALIGNMENT);
                self.allocate(call, in_context(pitch.saturating_mul(height)), || dptr.get())
            },
            cuMemCreate: { handle, size, prop }
                => self.allocate(call, physical(size, prop), || handle.get()),
            cuArrayCreate_v2: { p_handle, p_allocate_array: shape }
                => self.allocate(call, array(shape), || p_handle.get().map(key)),
            cuArray3DCreate_v2: { p_handle, p_allocate_array: shape }
                => self.allocate(call, array(shape), || p_handle.get().map(key)),
            cuMipmappedArrayCreate: { p_handle, p_mipmapped_array_desc: shape }
                => self.allocate(call, array(shape), || p_handle.get().map(key)),
        })
    }

    fn context_closed(&self, context: Context) {
        let mut ledger = self.ledger.locked();
        let owned = ledger
            .allocations
            .extract_if(.., |_, it| it.owner == Some(context));
        for (_, allocation) in owned.collect::<Vec<_>>() {
            ledger.refund(allocation);
        }
    }
}

impl FreeMemory {
    pub fn new(
        fault: FaultHandle,
        allowance: u64,
        no_concurrent_access: Option<FaultHandle>,
    ) -> Self {
        Self {
            fault,
            allowance,
            no_concurrent_access,
            ledger: Mutex::default(),
        }
    }

    fn can_oversubscribe(&self) -> bool {
        driver::current_device().is_ok_and(driver::has_concurrent_managed_access)
            && !self
                .no_concurrent_access
                .is_some_and(FaultHandle::is_active)
    }

    /// `key` reads the address or the handle that the driver has returned.
    fn allocate(
        &self,
        call: &Call,
        wanted: Result<Allocation>,
        key: impl FnOnce() -> Result<u64>,
    ) -> Result {
        let Ok(allocation) = wanted else {
            return call.proceed();
        };
        let Allocation { device, bytes, .. } = allocation;
        let mut ledger = self.ledger.locked();
        let free = self.allowance.saturating_sub(*ledger.used(device));
        if bytes > free {
            let object = format!("{bytes} bytes on device {device}, with {free} free");
            self.fault
                .may_refuse(call, &object, Status::OUT_OF_MEMORY)?;
        }
        // Charged first, so that two threads cannot both have the last of it.
        ledger.charge(allocation);
        drop(ledger);

        let made = call.proceed().and_then(|()| key());
        let mut ledger = self.ledger.locked();
        let key = made.inspect_err(|_| ledger.refund(allocation))?;
        if let Some(stale) = ledger.allocations.insert(key, allocation) {
            ledger.refund(stale);
        }
        Ok(())
    }

    fn free(&self, call: &Call, key: u64) -> Result {
        // Taken out first, since another thread may be given the address at once.
        let allocation = self.ledger.locked().allocations.remove(&key);
        let status = call.proceed();
        match (allocation, status) {
            (Some(allocation), Ok(())) => self.ledger.locked().refund(allocation),
            (Some(allocation), Err(_)) => {
                self.ledger.locked().allocations.insert(key, allocation);
            }
            (None, _) => {}
        }
        status
    }

    fn report(&self, call: &Call, free: Out<usize>) -> Result {
        call.proceed()?;
        if let (Ok(really_free), Ok(device)) = (free.get(), driver::current_device())
            && self.fault.is_active()
        {
            let left = self
                .allowance
                .saturating_sub(*self.ledger.locked().used(device));
            let left = really_free.min(left as usize);
            free.set(left)?;
            self.fault
                .notice(call, &format!("{left} bytes free on device {device}"));
        }
        Ok(())
    }
}

impl Ledger {
    fn used(&mut self, device: i32) -> &mut u64 {
        self.used.entry(device).or_default()
    }

    // An absurd request wraps the sum, and its refund wraps it back.
    fn charge(&mut self, allocation: Allocation) {
        let used = self.used(allocation.device);
        *used = used.wrapping_add(allocation.bytes);
    }

    fn refund(&mut self, allocation: Allocation) {
        let used = self.used(allocation.device);
        *used = used.wrapping_sub(allocation.bytes);
    }
}

fn in_context(bytes: usize) -> Result<Allocation> {
    let owner = Some(driver::current_context());
    Ok(Allocation {
        device: driver::current_device()?,
        bytes: bytes as u64,
        owner,
    })
}

fn physical(bytes: usize, properties: In<AllocationProperties>) -> Result<Allocation> {
    let Location { kind, id } = properties.get()?.location;
    Ok(Allocation {
        device: id,
        bytes: if kind == Location::DEVICE {
            bytes as u64
        } else {
            0
        },
        owner: None,
    })
}

fn array<const DIMENSIONS: usize>(shape: In<ArrayShape<DIMENSIONS>>) -> Result<Allocation> {
    let array = shape.get()?;
    let channel_bytes = match array.format {
        0x03 | 0x0a | 0x20 => 4, // 32-bit integers and float
        0x02 | 0x09 | 0x10 => 2, // 16-bit integers and half
        _ => 1,
    };
    let element = channel_bytes * array.channels as usize;
    in_context(
        array
            .extent
            .iter()
            .fold(element, |bytes, &n| bytes.saturating_mul(n.max(1))),
    )
}
