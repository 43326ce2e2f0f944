//! `libcudart.so.13`: the calls that differ from version 12's. The rest is in `libcudart`.

use shakedown_cuda::types::Location;
use shakedown_cuda::{Handle, Out, Result};
use shakedown_libcudart::{Layout, advise, describe_device, entry_points, prefetch};

#[unsafe(no_mangle)]
static SHAKEDOWN_RUNTIME_VERSION: i32 = 13000;

entry_points!(
    fn cudaGetDeviceProperties(properties: Out<u8>, ordinal: i32) -> Result {
        describe_device(properties, ordinal, Layout::Cuda13)
    }

    #[per_thread(cudaMemPrefetchAsync_ptsz)]
    fn cudaMemPrefetchAsync(
        address: u64,
        size: usize,
        to: Location,
        flags: u32,
        stream: Handle,
    ) -> Result {
        prefetch(address, size, to, flags, stream)
    }

    fn cudaMemAdvise(address: u64, size: usize, hint: u32, place: Location) -> Result {
        advise(address, size, hint, place)
    }
);
