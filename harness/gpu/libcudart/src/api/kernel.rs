//! Launching kernels, and asking about them.

use shakedown_cuda::types::{LaunchAttribute, LaunchConfig, c_char};
use shakedown_cuda::{Driver, Handle, In, Out, Result, Status, fetch};

use crate::driver::Libcuda;
use crate::registry::{function, kernel};
use crate::{entry_points, session};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub [u32; 3]);

/// `cudaLaunchConfig_t`.
#[repr(C)]
struct Config<'a> {
    grid: Dim3,
    block: Dim3,
    dynamic_shared: usize,
    stream: Handle,
    attributes: In<'a, LaunchAttribute>,
    attribute_count: u32,
}

/// `cudaFuncAttributes`, without its reserved fields.
#[repr(C)]
struct Attributes {
    /// The sizes of shared, constant and local memory.
    bytes: [usize; 3],
    max_threads: i32,
    /// The driver's attributes from the number of registers on.
    rest: [i32; 12],
}

entry_points!(
    #[also(__cudaLaunchKernel)]
    #[per_thread(cudaLaunchKernel_ptsz, __cudaLaunchKernel_ptsz)]
    fn cudaLaunchKernel(
        host: usize,
        grid: Dim3,
        block: Dim3,
        arguments: Out<u64>,
        shared: usize,
        stream: Handle,
    ) -> Result {
        let (Dim3([gx, gy, gz]), Dim3([bx, by, bz])) = (grid, block);
        let (function, shared) = (function(host)?, narrow(shared));
        Libcuda
            .cuLaunchKernel(
                function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared,
                stream,
                arguments,
                Out::NULL,
            )
            .map_err(|status| blame_shape(status, grid, block))
    }

    #[per_thread(cudaLaunchCooperativeKernel_ptsz)]
    fn cudaLaunchCooperativeKernel(
        host: usize,
        grid: Dim3,
        block: Dim3,
        arguments: Out<u64>,
        shared: usize,
        stream: Handle,
    ) -> Result {
        let (Dim3([gx, gy, gz]), Dim3([bx, by, bz])) = (grid, block);
        let (function, shared) = (function(host)?, narrow(shared));
        Libcuda
            .cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared, stream, arguments)
            .map_err(|status| blame_shape(status, grid, block))
    }

    #[per_thread(cudaLaunchKernelExC_ptsz)]
    fn cudaLaunchKernelExC(config: In<Config>, host: usize, arguments: Out<u64>) -> Result {
        let Config {
            grid,
            block,
            dynamic_shared,
            stream,
            attributes,
            attribute_count,
        } = *config.get()?;
        let plain = LaunchConfig::new(grid.0, block.0, narrow(dynamic_shared), stream);
        let config = LaunchConfig {
            attributes,
            attribute_count,
            ..plain
        };
        Libcuda
            .cuLaunchKernelEx((&config).into(), function(host)?, arguments, Out::NULL)
            .map_err(|status| blame_shape(status, grid, block))
    }

    fn cudaGetKernel(result: Out<Handle>, host: usize) -> Result {
        result.set(kernel(host)?)
    }

    fn cudaGetFuncBySymbol(result: Out<Handle>, host: usize) -> Result {
        result.set(function(host)?)
    }

    fn cudaFuncGetAttributes(result: Out<Attributes>, host: usize) -> Result {
        let function = function(host)?;
        let mut values = [0; 16];
        for (attribute, value) in (0_u32..).zip(&mut values) {
            *value = fetch(|it| Libcuda.cuFuncGetAttribute(it, attribute, function))?;
        }
        // The struct has the last two the other way round.
        values.swap(14, 15);
        let [max_threads, shared, constant, local, rest @ ..] = values;
        let bytes = [shared, constant, local].map(|bytes| bytes as usize);
        result.set(Attributes {
            bytes,
            max_threads,
            rest,
        })
    }

    fn cudaFuncSetAttribute(host: usize, attribute: u32, value: i32) -> Result {
        Libcuda.cuFuncSetAttribute(function(host)?, attribute, value)
    }

    fn cudaFuncSetCacheConfig(host: usize, preference: u32) -> Result {
        Libcuda.cuFuncSetCacheConfig(function(host)?, preference)
    }

    fn cudaFuncSetSharedMemConfig(host: usize, banks: u32) -> Result {
        Libcuda.cuFuncSetSharedMemConfig(function(host)?, banks)
    }

    fn cudaFuncGetName(name: Out<*const c_char>, host: usize) -> Result {
        Libcuda.cuKernelGetName(name, kernel(host)?)
    }

    fn cudaFuncGetParamInfo(
        host: usize,
        index: usize,
        offset: Out<usize>,
        size: Out<usize>,
    ) -> Result {
        Libcuda.cuKernelGetParamInfo(kernel(host)?, index, offset, size)
    }

    #[also(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)]
    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: Out<i32>,
        host: usize,
        threads: i32,
        shared: usize,
    ) -> Result {
        Libcuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            blocks,
            function(host)?,
            threads,
            shared,
        )
    }

    fn cudaOccupancyAvailableDynamicSMemPerBlock(
        bytes: Out<usize>,
        host: usize,
        blocks: i32,
        threads: i32,
    ) -> Result {
        Libcuda.cuOccupancyAvailableDynamicSMemPerBlock(bytes, function(host)?, blocks, threads)
    }
);

/// An amount that does not fit is still too much.
fn narrow(bytes: usize) -> u32 {
    bytes.try_into().unwrap_or(u32::MAX)
}

/// The runtime has an error of its own for a shape that the device cannot launch.
pub fn blame_shape(status: Status, grid: Dim3, block: Dim3) -> Status {
    let fits = || -> Result<bool> {
        let device = session::ordinal()?;
        let threads = block.0.into_iter().fold(1, u32::saturating_mul);
        // In the order of the attributes that limit them.
        for (attribute, size) in (1_u32..).zip([threads].into_iter().chain(block.0).chain(grid.0)) {
            if !(1..=fetch(|it| Libcuda.cuDeviceGetAttribute(it, attribute, device))? as u32)
                .contains(&size)
            {
                return Ok(false);
            }
        }
        Ok(true)
    };
    if status == Status::INVALID_VALUE && fits() == Ok(false) {
        Status::INVALID_CONFIGURATION
    } else {
        status
    }
}
