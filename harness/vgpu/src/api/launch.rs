//! Launching kernels.

use std::slice;

use shakedown_cuda::structs::LaunchConfig;
use shakedown_cuda::{Array, Handle, In, Result, Status, entry_points, require};
use shakedown_ptx::Kernel;

use super::function::resolve;
use crate::device::MULTIPROCESSORS;
use crate::launch::Launch;
use crate::report;
use crate::stream::Stream;

/// One pointer to each of the kernel's arguments.
type Arguments<'a> = Array<'a, Array<'a, u8>>;

entry_points!(
    #[per_thread(cuLaunchKernel_ptsz)]
    fn cuLaunchKernel(
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        dynamic_shared: u32,
        stream: Handle,
        arguments: Arguments,
        extra: *const usize,
    ) -> Result {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let config = LaunchConfig::new(grid, block, dynamic_shared, stream);
        launch(function, &config, false, arguments, extra)
    }

    #[per_thread(cuLaunchCooperativeKernel_ptsz)]
    fn cuLaunchCooperativeKernel(
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        dynamic_shared: u32,
        stream: Handle,
        arguments: Arguments,
    ) -> Result {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let config = LaunchConfig::new(grid, block, dynamic_shared, stream);
        launch(function, &config, true, arguments, std::ptr::null())
    }

    #[per_thread(cuLaunchKernelEx_ptsz)]
    fn cuLaunchKernelEx(
        config: In<LaunchConfig>,
        function: Handle,
        arguments: Arguments,
        extra: *const usize,
    ) -> Result {
        let config = config.get()?;
        let mut cooperative = false;
        // SAFETY: the caller gives the number of its attributes.
        for attribute in unsafe { config.attributes.first(config.attribute_count as usize)? } {
            match (attribute.id, &attribute.value[..3]) {
                (2, value) => cooperative = value[0] != 0,
                (4, [0, 0, 0] | [1, 1, 1]) => {}
                (4, _) => return Err(report::lacks("thread block clusters")),
                (id @ (7 | 12 | 13), _) => {
                    return Err(report::lacks(format!("launch attribute {id}")));
                }
                _ => {} // hints about caches and scheduling
            }
        }
        launch(function, config, cooperative, arguments, extra)
    }
);

fn launch(
    function: Handle,
    config: &LaunchConfig,
    cooperative: bool,
    arguments: Arguments,
    extra: *const usize,
) -> Result {
    let LaunchConfig {
        grid,
        block,
        dynamic_shared,
        ..
    } = *config;
    let stream = Stream::get(config.stream)?;
    let context = stream.context.clone();
    let function = resolve(function, || Ok(context.clone()))?;
    if function.context.handle != context.handle {
        return Err(Status::INVALID_HANDLE);
    }
    let profile = function.profile();
    profile.check_launch(grid, block, dynamic_shared)?;
    if cooperative {
        let resident =
            MULTIPROCESSORS * profile.occupancy(block.iter().product(), dynamic_shared as usize);
        if grid.map(u64::from).iter().product::<u64>() > resident.into() {
            return Err(Status::COOPERATIVE_LAUNCH_TOO_LARGE);
        }
    }
    let kernel = function.kernel.clone();
    let parameters = pack(&kernel, arguments, extra)?;
    let launch = Launch {
        context,
        kernel,
        grid,
        block,
        dynamic_shared,
        parameters,
        cooperative,
    };
    stream.submit(move || launch.run()).map(drop)
}

/// Copies the arguments, which the caller may change as soon as the call returns.
fn pack(kernel: &Kernel, arguments: Arguments, extra: *const usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; kernel.parameter_bytes()];
    if extra.is_null() {
        // SAFETY: the caller passes an argument of the right size for each parameter.
        unsafe {
            for (parameter, argument) in kernel
                .parameters()
                .iter()
                .zip(arguments.first(kernel.parameters().len())?)
            {
                bytes[parameter.offset..][..parameter.size]
                    .copy_from_slice(argument.first(parameter.size)?);
            }
        }
    } else if !bytes.is_empty() {
        require(arguments.is_null())?;
        // SAFETY: the caller passes such a list.
        let packed = unsafe { packed_arguments(extra)? };
        let length = bytes.len().min(packed.len());
        bytes[..length].copy_from_slice(&packed[..length]);
    }
    Ok(bytes)
}

/// # Safety
///
/// `extra` is a list of `CU_LAUNCH_PARAM_*` keys, each followed by its value, and then zero.
unsafe fn packed_arguments<'a>(mut extra: *const usize) -> Result<&'a [u8]> {
    let (mut buffer, mut size) = (0, 0);
    // SAFETY: the caller's promise.
    unsafe {
        while *extra != 0 {
            match *extra {
                1 => buffer = *extra.add(1),
                2 => size = *extra.add(1),
                _ => return Err(Status::INVALID_VALUE),
            }
            extra = extra.add(2);
        }
        require(buffer != 0 && size != 0)?;
        Ok(slice::from_raw_parts(
            buffer as *const u8,
            *(size as *const usize),
        ))
    }
}
