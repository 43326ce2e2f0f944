//! Launching kernels.

use std::sync::{Arc, OnceLock};

use shakedown_cuda::types::{Address, LaunchConfig};
use shakedown_cuda::{Handle, In, Out, Result, Status, machine, require};
use shakedown_ptx::Kernel;

use super::function::resolve;
use crate::code::Function;
use crate::device::MULTIPROCESSORS;
use crate::graph::{Task, capture};
use crate::launch::KernelRun;
use crate::report;
use crate::stream::Stream;

/// One pointer to each of the kernel's arguments.
type Arguments<'a> = Out<'a, Address>;

pub fn cuLaunchKernel(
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
    extra: Out<Address>,
) -> Result {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let config = LaunchConfig::new(grid, block, dynamic_shared, stream);
    launch(function, &config, false, arguments, extra)
}

pub fn cuLaunchCooperativeKernel(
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
    launch(function, &config, true, arguments, Out::NULL)
}

pub fn cuLaunchKernelEx(
    config: In<LaunchConfig>,
    function: Handle,
    arguments: Arguments,
    extra: Out<Address>,
) -> Result {
    let config = config.get()?;
    let mut cooperative = false;
    // SAFETY: the caller gives the number of its attributes.
    for attribute in unsafe { config.attributes.first(config.attribute_count as usize)? } {
        match (attribute.id, &attribute.value[..3]) {
            (2, value) => cooperative = value[0] != 0,
            (4, [0, 0, 0] | [1, 1, 1]) => {}
            (4, _) => return Err(report::refuses("thread block clusters")),
            (id @ (7 | 12 | 13), _) => {
                return Err(report::refuses(format!("launch attribute {id}")));
            }
            _ => {} // hints about caches and scheduling
        }
    }
    launch(function, config, cooperative, arguments, extra)
}

fn launch(
    function: Handle,
    config: &LaunchConfig,
    cooperative: bool,
    arguments: Arguments,
    extra: Out<Address>,
) -> Result {
    let stream = Stream::get(config.stream)?;
    let function = resolve(function, || Ok(stream.context.clone()))?;
    if function.context.handle != stream.context.handle {
        return Err(Status::INVALID_HANDLE);
    }
    let launch = Arc::new(prepare(&function, config, cooperative, arguments, extra)?);
    if capture::add(&stream, |_| Ok(Task::Kernel(launch.clone())))? {
        return Ok(());
    }
    let ticket = stream.submit(move || launch.run())?;
    if machine::launches_block() {
        stream.context.wait(&[ticket])?;
    }
    Ok(())
}

/// Checks a launch, whose stream does not matter here.
pub(super) fn prepare(
    function: &Function,
    config: &LaunchConfig,
    cooperative: bool,
    arguments: Arguments,
    extra: Out<Address>,
) -> Result<KernelRun> {
    let (grid, block, dynamic_shared) = (config.grid, config.block, config.dynamic_shared);
    let profile = function.profile();
    profile.check_launch(grid, block, dynamic_shared)?;
    if cooperative {
        let resident =
            MULTIPROCESSORS * profile.occupancy(block.iter().product(), dynamic_shared as usize);
        if grid.map(u64::from).iter().product::<u64>() > resident.into() {
            return Err(Status::COOPERATIVE_LAUNCH_TOO_LARGE);
        }
    }
    Ok(KernelRun {
        context: function.context.clone(),
        function: function.handle,
        kernel: function.kernel.clone(),
        grid,
        block,
        dynamic_shared,
        parameters: pack(&function.kernel, arguments, extra)?,
        arguments: OnceLock::new(),
        cooperative,
    })
}

/// Copies the arguments, which the caller may change as soon as the call returns.
fn pack(kernel: &Kernel, arguments: Arguments, extra: Out<Address>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; kernel.parameter_bytes()];
    if extra.is_null() {
        // SAFETY: the caller passes an argument of the right size for each parameter.
        unsafe {
            for (parameter, &argument) in kernel
                .parameters()
                .iter()
                .zip(arguments.input().first(kernel.parameters().len())?)
            {
                bytes[parameter.offset..][..parameter.size]
                    .copy_from_slice(In::at(argument).first(parameter.size)?);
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
unsafe fn packed_arguments<'a>(extra: Out<Address>) -> Result<&'a [u8]> {
    let (mut buffer, mut size) = (0, 0);
    // SAFETY: the caller's promise.
    unsafe {
        let word = |at| extra.input().first(at + 1).map(|words| words[at]);
        for at in (0..).step_by(2) {
            match word(at)? {
                0 => break,
                1 => buffer = word(at + 1)?,
                2 => size = word(at + 1)?,
                _ => return Err(Status::INVALID_VALUE),
            }
        }
        require(buffer != 0)?;
        In::at(buffer).first(Out::at(size).get()?)
    }
}
