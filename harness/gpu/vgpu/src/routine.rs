//! Runs a library's [routine](shakedown_cuda::routine), under a kernel's rules for memory.

use std::ffi::c_void;
use std::ptr;

use shakedown_cuda::routine::{Bytes, Reach, Routine};
use shakedown_ptx::{Access, Device, Space, Trap, TrapKind};

struct Run<'a> {
    device: &'a dyn Device,
    failure: Option<TrapKind>,
}

#[expect(clippy::result_large_err, reason = "returned once for a whole launch")]
pub fn run(routine: &Routine, name: &str, device: &dyn Device) -> Result<(), Trap> {
    let mut run = Run {
        device,
        failure: None,
    };
    let reach = Reach {
        state: (&raw mut run).cast(),
        locate,
    };
    // SAFETY: the library that made the routine is never unloaded, and `run` outlives the call.
    unsafe { (routine.entry)(routine, &reach) };
    run.failure.map_or(Ok(()), |kind| {
        Err(Trap {
            kind,
            kernel: name.into(),
            block: [0; 3],
            thread: [0; 3],
            source: Vec::new(),
        })
    })
}

unsafe extern "C" fn locate(state: *mut c_void, bytes: &Bytes) -> *mut u8 {
    // SAFETY: the routine hands back the state that `run` gave it, on the same thread.
    let run = unsafe { &mut *state.cast::<Run>() };
    find(run.device, bytes).unwrap_or_else(|failure| {
        run.failure.get_or_insert(failure);
        ptr::null_mut()
    })
}

fn find(device: &dyn Device, bytes: &Bytes) -> Result<*mut u8, TrapKind> {
    let access = |address| Access {
        space: Space::Global,
        address,
        size: bytes.alignment,
        write: bytes.write,
    };
    if device.cancelled() {
        return Err(TrapKind::Cancelled);
    }
    if !bytes.address.is_multiple_of(bytes.alignment.into()) {
        return Err(TrapKind::Misaligned(access(bytes.address)));
    }
    let region = device.region(bytes.address);
    let region = region.filter(|region| region.writable || !bytes.write);
    let region = region.ok_or(TrapKind::IllegalAddress(access(bytes.address)))?;
    let offset = bytes.address - region.address;
    if bytes.length > region.length - offset {
        let end = region.address + region.length;
        return Err(TrapKind::IllegalAddress(access(end)));
    }
    Ok(region.host.wrapping_add(offset as usize))
}
