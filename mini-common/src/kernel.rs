//! Launches that step down to smaller blocks on a GPU that lacks the resources.

use std::cell::Cell;
use std::sync::Arc;

use cudarc::driver::sys::CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
use cudarc::driver::{CudaFunction, CudaModule, DriverError, LaunchArgs, LaunchConfig};

use crate::{Gpu, Result, warn};

const WARP: u32 = 32;

/// `launch!(gpu, kernel, threads, &arguments…)`: [`Kernel::launch`], and just as unsafe.
#[macro_export]
macro_rules! launch {
    ($gpu:expr, $kernel:expr, $threads:expr $(, $argument:expr)* $(,)?) => {{
        use $crate::cudarc::driver::PushKernelArg;
        let mut arguments = $gpu.stream().launch_builder($kernel.function());
        $kernel.launch($gpu, $threads, arguments$(.arg($argument))*)
    }};
}

/// A one-dimensional kernel that works with any whole number of warps in a block.
#[derive(Debug)]
pub struct Kernel {
    name: &'static str,
    function: CudaFunction,
    warps: Cell<u32>,
}

impl Kernel {
    /// Finds the kernel, whose blocks will have `warps` warps if the GPU allows.
    pub fn new(
        gpu: &Gpu,
        module: &Arc<CudaModule>,
        name: &'static str,
        warps: u32,
    ) -> Result<Self> {
        let function = gpu.call(format_args!("load the kernel {name}"), || {
            module.load_function(name)
        })?;
        Ok(Self {
            name,
            function,
            warps: Cell::new(warps),
        })
    }

    pub fn function(&self) -> &CudaFunction {
        &self.function
    }

    /// Starts at least `threads` threads, and does not wait for them.
    ///
    /// # Safety
    ///
    /// The arguments must be what the kernel declares, and it must keep within its buffers.
    pub unsafe fn launch(&self, gpu: &Gpu, threads: u32, arguments: &mut LaunchArgs) -> Result<()> {
        let wanted = self.warps.get();
        gpu.call(format_args!("launch {}", self.name), || {
            loop {
                let warps = self.warps.get();
                let config = LaunchConfig {
                    grid_dim: (threads.div_ceil(warps * WARP).max(1), 1, 1),
                    block_dim: (warps * WARP, 1, 1),
                    shared_mem_bytes: 0,
                };
                // SAFETY: the caller's contract.
                match unsafe { arguments.launch(config) } {
                    // This error is not sticky: the context is still good.
                    Err(DriverError(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)) if warps > 1 => {
                        self.warps.set(warps * 3 / 4);
                    }
                    result => return result,
                }
            }
        })?;
        if self.warps.get() < wanted {
            warn(format_args!(
                "the GPU lacks the resources to launch {} with {} threads a block; using {}",
                self.name,
                wanted * WARP,
                self.warps.get() * WARP
            ));
        }
        Ok(())
    }
}
