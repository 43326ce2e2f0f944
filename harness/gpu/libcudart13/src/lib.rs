//! `libcudart.so.13`: the calls that differ from version 12's. The rest is in `libcudart`.

use shakedown_cuda::Result;
use shakedown_cuda::types::*;
use shakedown_libcudart::{
    Layout, advise, describe_device, entry_points, forward, forward_one, prefetch,
};

#[unsafe(no_mangle)]
static SHAKEDOWN_RUNTIME_VERSION: i32 = 13000;

forward! { bind:
    cudaGraphAddDependencies => cuGraphAddDependencies_v2;
    cudaGraphRemoveDependencies => cuGraphRemoveDependencies_v2;
    cudaGraphGetEdges => cuGraphGetEdges_v2;
    cudaGraphNodeGetDependencies => cuGraphNodeGetDependencies_v2;
    cudaGraphNodeGetDependentNodes => cuGraphNodeGetDependentNodes_v2;
    cudaStreamUpdateCaptureDependencies / cudaStreamUpdateCaptureDependencies_ptsz => cuStreamUpdateCaptureDependencies_v2;
    cudaStreamGetCaptureInfo / cudaStreamGetCaptureInfo_ptsz => cuStreamGetCaptureInfo_v3;
}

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
