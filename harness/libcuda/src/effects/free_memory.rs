//! Another job holds most of each device's memory.
//!
//! Linear, pitched, managed, pooled and physical allocations and arrays count, by the size that
//! was asked for. A context's own memory, code and a graph's allocation nodes do not. Each
//! process has the whole allowance.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Lock, Result, Status};

use crate::abi::Call;
use crate::driver::{self, Context};
use crate::fault::Fault;
use crate::layer::{Hook, Layer, hook};
use crate::symbol::Symbol;

const PITCH_ALIGNMENT: u64 = 512;
const LOCATION_DEVICE: i32 = 1;

pub struct FreeMemory {
    fault: Fault,
    allowance: u64,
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
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        let wanted: fn(&Call) -> Result<Allocation> = match symbol.name {
            "cuMemGetInfo_v2" => return hook(|call| self.report(call)),
            "cuMemFree_v2"
            | "cuMemFreeAsync"
            | "cuMemRelease"
            | "cuArrayDestroy"
            | "cuMipmappedArrayDestroy" => return hook(|call| self.free(call)),
            "cuMemAlloc_v2" | "cuMemAllocManaged" => |call| in_context(call.word(1)),
            "cuMemAllocAsync" | "cuMemAllocFromPoolAsync" => |call| {
                Ok(Allocation {
                    owner: None,
                    ..in_context(call.word(1))?
                })
            },
            "cuMemAllocPitch_v2" => |call| {
                let pitch = call
                    .word(2)
                    .div_ceil(PITCH_ALIGNMENT)
                    .saturating_mul(PITCH_ALIGNMENT);
                in_context(pitch.saturating_mul(call.word(3)))
            },
            "cuMemCreate" => physical,
            "cuArrayCreate_v2" => array::<2>,
            "cuArray3DCreate_v2" | "cuMipmappedArrayCreate" => array::<3>,
            _ => return None,
        };
        hook(move |call| match wanted(call) {
            Ok(allocation) => self.allocate(call, allocation),
            Err(_) => call.proceed(),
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
    pub fn new(fault: Fault, allowance: u64) -> Self {
        Self {
            fault,
            allowance,
            ledger: Mutex::default(),
        }
    }

    fn allocate(&self, call: &mut Call, allocation: Allocation) -> Result {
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

        // SAFETY: each of these calls returns the address or handle through its first argument.
        let made = call
            .proceed()
            .and_then(|()| unsafe { call.pointer(0) }.get());
        let mut ledger = self.ledger.locked();
        let key = made.inspect_err(|_| ledger.refund(allocation))?;
        if let Some(stale) = ledger.allocations.insert(key, allocation) {
            ledger.refund(stale);
        }
        Ok(())
    }

    fn free(&self, call: &mut Call) -> Result {
        // Taken out first, since another thread may be given the address at once.
        let key = call.word(0);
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

    fn report(&self, call: &mut Call) -> Result {
        call.proceed()?;
        // SAFETY: the first argument is `size_t *free`.
        let free = unsafe { call.pointer::<u64>(0) };
        if let (Ok(really_free), Ok(device)) = (free.get(), driver::current_device())
            && self.fault.is_active()
        {
            let left = self
                .allowance
                .saturating_sub(*self.ledger.locked().used(device));
            let left = left.min(really_free);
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

fn in_context(bytes: u64) -> Result<Allocation> {
    let owner = Some(driver::current_context());
    Ok(Allocation {
        device: driver::current_device()?,
        bytes,
        owner,
    })
}

fn physical(call: &Call) -> Result<Allocation> {
    // SAFETY: `CUmemAllocationProp` begins with two enums and a location's type and id.
    let [_, _, location, device] = unsafe { call.pointer::<[i32; 4]>(2) }.get()?;
    let bytes = if location == LOCATION_DEVICE {
        call.word(1)
    } else {
        0
    };
    Ok(Allocation {
        device,
        bytes,
        owner: None,
    })
}

/// The start of `CUDA_ARRAY_DESCRIPTOR` and of `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
struct ArrayDescriptor<const DIMENSIONS: usize> {
    extent: [u64; DIMENSIONS],
    format: u32,
    channels: u32,
}

fn array<const DIMENSIONS: usize>(call: &Call) -> Result<Allocation> {
    // SAFETY: the second argument points to the descriptor.
    let array = unsafe { call.pointer::<ArrayDescriptor<DIMENSIONS>>(1) }.get()?;
    let channel_bytes = match array.format {
        0x03 | 0x0a | 0x20 => 4, // 32-bit integers and float
        0x02 | 0x09 | 0x10 => 2, // 16-bit integers and half
        _ => 1,
    };
    let element = channel_bytes * u64::from(array.channels);
    in_context(
        array
            .extent
            .iter()
            .fold(element, |bytes, &n| bytes.saturating_mul(n.max(1))),
    )
}
