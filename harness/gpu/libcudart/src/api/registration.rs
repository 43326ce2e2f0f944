//! What nvcc's generated code calls, as `crt/host_runtime.h` declares it.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use shakedown_cuda::{Handle, Out, Result, Status, Text};

use super::kernel::Dim3;
use crate::registry::{self, Kind};
use crate::{enter, entry_points};

/// What stands between `<<<` and `>>>`.
type Configuration = (Dim3, Dim3, usize, Handle);

thread_local! {
    /// A stack, since a kernel's arguments may launch others. It has no destructor, because
    /// programs launch kernels from theirs.
    static CONFIGURATIONS: Cell<ManuallyDrop<Vec<Configuration>>> =
        const { Cell::new(ManuallyDrop::new(Vec::new())) };
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinary(wrapper: usize) -> usize {
    registry::add_image(wrapper);
    wrapper
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinaryEnd(_image: usize) {}

/// Called before the host first touches a managed variable. Returns whether it may.
#[unsafe(no_mangle)]
extern "C" fn __cudaInitModule(image: usize) -> bool {
    enter("__cudaInitModule", false, || registry::place_managed(image)) == Status::SUCCESS
}

entry_points!(
    fn __cudaUnregisterFatBinary(image: usize) -> Result {
        registry::remove_image(image);
        Ok(())
    }

    fn __cudaRegisterFunction(image: usize, stand_in: usize, _device: usize, name: Text) -> Result {
        registry::add_symbol(image, stand_in, name.get()?, Kind::Kernel)
    }

    fn __cudaRegisterVar(image: usize, stand_in: usize, _device: usize, name: Text) -> Result {
        registry::add_symbol(image, stand_in, name.get()?, Kind::Variable)
    }

    fn __cudaRegisterManagedVar(
        image: usize,
        stand_in: usize,
        _device: usize,
        name: Text,
    ) -> Result {
        registry::add_symbol(image, stand_in, name.get()?, Kind::Managed)
    }

    /// The generated code asks once and ignores failure. So the host function is its own handle,
    /// and each launch reports why the kernel cannot be loaded.
    fn __cudaGetKernel(kernel: Out<usize>, host: usize) -> Result {
        kernel.set(host)
    }

    fn __cudaPushCallConfiguration(
        grid: Dim3,
        block: Dim3,
        shared: usize,
        stream: Handle,
    ) -> Result {
        let mut stack = CONFIGURATIONS.take();
        stack.push((grid, block, shared, stream));
        CONFIGURATIONS.set(stack);
        Ok(())
    }

    fn __cudaPopCallConfiguration(
        grid: Out<Dim3>,
        block: Out<Dim3>,
        shared: Out<usize>,
        stream: Out<Handle>,
    ) -> Result {
        let mut stack = ManuallyDrop::into_inner(CONFIGURATIONS.take());
        let top = stack.pop().ok_or(Status::MISSING_CONFIGURATION)?;
        if !stack.is_empty() {
            CONFIGURATIONS.set(ManuallyDrop::new(stack));
        }
        grid.set(top.0)
            .and(block.set(top.1))
            .and(shared.set(top.2))
            .and(stream.set(top.3))
    }
);
