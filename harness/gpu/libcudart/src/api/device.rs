//! Choosing a device, and versions.

use shakedown_cuda::{Driver, In, Out, Result, Status, Text, fetch, require};

use crate::driver::Libcuda;
use crate::{RUNTIME_VERSION, entry_points, gate, session};

/// Host memory can always be mapped.
const MAP_HOST: u32 = 8;

entry_points!(
    fn cudaRuntimeGetVersion(version: Out<i32>) -> Result {
        version.set(RUNTIME_VERSION)
    }

    /// Zero when there is no driver.
    fn cudaDriverGetVersion(version: Out<i32>) -> Result {
        version.set(fetch(|it| Libcuda.cuDriverGetVersion(it)).unwrap_or(0))
    }

    fn cudaGetDeviceCount(count: Out<i32>) -> Result {
        Libcuda.cuDeviceGetCount(count)
    }

    fn cudaGetDevice(ordinal: Out<i32>) -> Result {
        ordinal.set(session::ordinal()?)
    }

    fn cudaSetDevice(ordinal: i32) -> Result {
        session::select(ordinal)
    }

    /// All virtual devices are alike.
    fn cudaChooseDevice(ordinal: Out<i32>, _wanted: usize) -> Result {
        ordinal.set(session::device(0)?)
    }

    fn cudaSetValidDevices(ordinals: In<i32>, count: i32) -> Result {
        require(count >= 0)?;
        // SAFETY: the caller gives the length of its array.
        let ordinals = unsafe { ordinals.first(count as usize)? };
        ordinals
            .iter()
            .try_for_each(|&ordinal| session::device(ordinal).map(drop))?;
        session::prefer(ordinals);
        Ok(())
    }

    fn cudaInitDevice(ordinal: i32, device_flags: u32, flags: u32) -> Result {
        const FLAGS_ARE_VALID: u32 = 1;
        if flags & FLAGS_ARE_VALID != 0 {
            set_flags(ordinal, device_flags)?;
        }
        session::primary(ordinal).map(drop)
    }

    fn cudaSetDeviceFlags(flags: u32) -> Result {
        set_flags(session::ordinal()?, flags)
    }

    fn cudaGetDeviceFlags(flags: Out<u32>) -> Result {
        flags.set(session::primary_state(session::ordinal()?)?.0 | MAP_HOST)
    }

    #[also(cudaThreadSynchronize)]
    fn cudaDeviceSynchronize() -> Result {
        session::bind()?;
        Libcuda.cuCtxSynchronize()
    }

    #[also(cudaThreadExit)]
    fn cudaDeviceReset() -> Result {
        gate::LAST_ERROR.set(Status::SUCCESS);
        session::reset()
    }

    fn cudaDeviceEnablePeerAccess(peer: i32, flags: u32) -> Result {
        session::bind()?;
        if peer == session::ordinal()? {
            return Err(Status::INVALID_DEVICE);
        }
        Libcuda.cuCtxEnablePeerAccess(session::primary(peer)?, flags)
    }

    fn cudaDeviceDisablePeerAccess(peer: i32) -> Result {
        session::bind()?;
        Libcuda.cuCtxDisablePeerAccess(session::primary(peer)?)
    }

    #[per_thread(cudaGetDriverEntryPoint_ptsz)]
    fn cudaGetDriverEntryPoint(
        name: Text,
        function: Out<u64>,
        flags: u64,
        outcome: Out<u32>,
    ) -> Result {
        cudaGetDriverEntryPointByVersion(name, function, RUNTIME_VERSION, flags, outcome)
    }

    #[per_thread(cudaGetDriverEntryPointByVersion_ptsz)]
    fn cudaGetDriverEntryPointByVersion(
        name: Text,
        function: Out<u64>,
        version: i32,
        flags: u64,
        outcome: Out<u32>,
    ) -> Result {
        const PER_THREAD: u64 = 2;
        let flags = if flags == 0 && gate::per_thread() {
            PER_THREAD
        } else {
            flags
        };
        Libcuda.cuGetProcAddress_v2(name, function, version, flags, outcome)
    }
);

fn set_flags(ordinal: i32, flags: u32) -> Result {
    Libcuda.cuDevicePrimaryCtxSetFlags_v2(session::device(ordinal)?, flags & !MAP_HOST)
}
