//! A counter that kernels raise and the host reads while they run.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS;
use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL;
use cudarc::driver::{CudaContext, result};

use crate::error::to_stderr;
use crate::{Error, Gpu, Result, guarded};

/// An `unsigned long long` in managed memory under `--managed`, and a null pointer without.
#[derive(Debug)]
pub struct Progress {
    pointer: CUdeviceptr,
    context: Arc<CudaContext>,
    shown: Cell<Instant>,
}

impl Progress {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut progress = Self {
            pointer: 0,
            context: gpu.context().clone(),
            shown: Cell::new(Instant::now()),
        };
        if gpu.options().managed {
            if guarded() {
                require_concurrent_access(gpu)?;
            }
            progress.pointer = gpu.call("allocate managed memory", || {
                gpu.context().bind_to_thread()?;
                // SAFETY: the memory is set below, before anything reads it.
                unsafe { result::malloc_managed(size_of::<u64>(), CU_MEM_ATTACH_GLOBAL) }
            })?;
            gpu.wait("finish setting up")?;
            // SAFETY: managed memory is mapped on the host, and the device is idle.
            unsafe { (progress.pointer as *mut u64).write_volatile(0) };
        }
        Ok(progress)
    }

    /// The kernel's argument, for `if (progress) atomicAdd(progress, 1ULL);`.
    pub fn argument(&self) -> &CUdeviceptr {
        &self.pointer
    }

    /// The count so far, without waiting for the kernels. `None` without `--managed`.
    pub fn peek(&self) -> Option<u64> {
        // SAFETY: the allocation is live and aligned, and `new` has checked that the host may
        // read it during a launch. Unguarded it has not, and this is where SIGBUS strikes.
        (self.pointer != 0).then(|| unsafe { (self.pointer as *const u64).read_volatile() })
    }

    /// Peeks, and prints the count to standard error at most once a second.
    pub fn show(&self, unit: &str) {
        if let Some(count) = self.peek()
            && self.shown.get().elapsed() >= Duration::from_secs(1)
        {
            self.shown.set(Instant::now());
            to_stderr(&format!("progress: {count} {unit}\n"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.pointer != 0 {
            // SAFETY: the pointer came from `malloc_managed`, and freeing waits for the kernels.
            let freed = unsafe { result::memory_free(self.pointer) };
            self.context.record_err(freed);
        }
    }
}

fn require_concurrent_access(gpu: &Gpu) -> Result<()> {
    let context = gpu.context();
    let concurrent = gpu.call("ask about managed memory", || {
        context.attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
    })?;
    match concurrent {
        0 => Err(no_concurrent_access(context.ordinal())),
        _ => Ok(()),
    }
}

fn no_concurrent_access(ordinal: usize) -> Error {
    Error::new(
        format!(
            "cannot use --managed on GPU {ordinal}: it has no concurrent managed access, so the \
             host may not read managed memory while a kernel runs"
        ),
        "drop --managed, or use a Pascal or newer GPU under Linux",
    )
}

#[test]
fn the_error_names_what_the_gpu_lacks() {
    insta::assert_snapshot!(no_concurrent_access(0));
}
