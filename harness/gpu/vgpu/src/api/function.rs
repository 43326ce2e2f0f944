//! What a kernel needs, and how many of its blocks fit.

use std::ffi::c_char;
use std::sync::Arc;

use shakedown_cuda::types::SharedForBlock;
use shakedown_cuda::{Handle, Lock, Out, Result, Status, require};
use shakedown_ptx::Kernel;

use crate::code::{FUNCTIONS, Function, KERNELS};
use crate::context::{self, Context};
use crate::device::{MULTIPROCESSORS, WARP};

pub use cuFuncSetCacheConfig as cuFuncSetSharedMemConfig;

pub fn cuFuncGetAttribute(value: Out<i32>, attribute: u32, function: Handle) -> Result {
    value.set(get(function)?.profile().attribute(attribute)?)
}

pub fn cuFuncSetAttribute(function: Handle, attribute: u32, value: i32) -> Result {
    let function = get(function)?;
    function
        .tuning
        .locked()
        .set(attribute, value, &function.kernel, function.context.device)
}

pub fn cuFuncSetCacheConfig(function: Handle, preference: u32) -> Result {
    get(function)?;
    require(preference <= 3)
}

pub fn cuFuncGetModule(module: Out<Handle>, function: Handle) -> Result {
    module.set(get(function)?.module)
}

pub fn cuFuncGetName(name: Out<*const c_char>, function: Handle) -> Result {
    name.set(get(function)?.name.as_ptr())
}

pub fn cuFuncGetParamInfo(
    function: Handle,
    index: usize,
    offset: Out<usize>,
    size: Out<usize>,
) -> Result {
    locate_parameter(&get(function)?.kernel, index, &offset, &size)
}

pub fn cuFuncIsLoaded(loaded: Out<u32>, function: Handle) -> Result {
    get(function)?;
    loaded.set(1)
}

pub fn cuFuncLoad(function: Handle) -> Result {
    get(function).map(drop)
}

pub fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<i32>,
    function: Handle,
    threads: i32,
    dynamic_shared: usize,
) -> Result {
    let function = get(function)?;
    require(threads > 0)?;
    blocks.set(function.profile().occupancy(threads as u32, dynamic_shared) as i32)
}

/// The flags choose how global memory is cached, which limits nothing here.
pub fn cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    blocks: Out<i32>,
    function: Handle,
    threads: i32,
    dynamic_shared: usize,
    _flags: u32,
) -> Result {
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_shared)
}

pub fn cuOccupancyMaxPotentialBlockSizeWithFlags(
    grid: Out<i32>,
    block: Out<i32>,
    function: Handle,
    for_block: SharedForBlock,
    shared: usize,
    limit: i32,
    _flags: u32,
) -> Result {
    cuOccupancyMaxPotentialBlockSize(grid, block, function, for_block, shared, limit)
}

pub fn cuOccupancyMaxPotentialBlockSize(
    grid: Out<i32>,
    block: Out<i32>,
    function: Handle,
    shared_for_block: SharedForBlock,
    dynamic_shared: usize,
    limit: i32,
) -> Result {
    let function = get(function)?;
    let profile = function.profile();
    require(limit >= 0)?;
    let most = profile
        .max_threads()
        .min(if limit == 0 { u32::MAX } else { limit as u32 });
    let shapes = (1..=most.div_ceil(WARP)).map(|warps| {
        let threads = most.min(warps * WARP);
        let shared = shared_for_block.map_or(dynamic_shared, |shared| shared(threads as i32));
        (profile.occupancy(threads, shared), threads)
    });
    let fitting = shapes.filter(|&(blocks, _)| blocks > 0);
    let (blocks, threads) = fitting
        .max_by_key(|(blocks, threads)| blocks * threads)
        .unwrap_or_default();
    grid.set((blocks * MULTIPROCESSORS) as i32)?;
    block.set(threads as i32)
}

pub fn cuOccupancyAvailableDynamicSMemPerBlock(
    bytes: Out<usize>,
    function: Handle,
    blocks: i32,
    threads: i32,
) -> Result {
    let (blocks, threads) = (blocks as u32, threads as u32);
    let function = get(function)?;
    let profile = function.profile();
    require((1..=profile.occupancy(threads, 0)).contains(&blocks))?;
    let unit = profile.device.multiprocessor();
    let room = unit.shared / blocks - unit.reserved - profile.static_shared();
    bytes.set(room.min(profile.max_dynamic_shared()) as usize)
}

pub fn locate_parameter(
    kernel: &Kernel,
    index: usize,
    offset: &Out<usize>,
    size: &Out<usize>,
) -> Result {
    let parameter = kernel
        .parameters()
        .get(index)
        .ok_or(Status::INVALID_VALUE)?;
    size.offer(parameter.size);
    offset.set(parameter.offset)
}

/// A `CUfunction`, or a `CUkernel` in the given context.
pub fn resolve(
    handle: Handle,
    context: impl FnOnce() -> Result<Arc<Context>>,
) -> Result<Arc<Function>> {
    FUNCTIONS
        .get(handle)
        .or_else(|_| KERNELS.get(handle)?.function(&context()?))
}

pub(super) fn get(handle: Handle) -> Result<Arc<Function>> {
    context::admit()?;
    let function = resolve(handle, context::current)?;
    function.context.usable()?;
    Ok(function)
}
