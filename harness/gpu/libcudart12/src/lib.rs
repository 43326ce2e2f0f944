//! `libcudart.so.12`: the calls that version 13 has changed. The rest is in `libcudart`.

use shakedown_cuda::Result;
use shakedown_cuda::types::*;
use shakedown_libcudart::{
    Layout, advise, describe_device, entry_points, forward, forward_one, prefetch,
};

#[unsafe(no_mangle)]
static SHAKEDOWN_RUNTIME_VERSION: i32 = 12090;

forward! { bind:
    cudaGraphAddDependencies => cuGraphAddDependencies;
    cudaGraphAddDependencies_v2 => cuGraphAddDependencies_v2;
    cudaGraphRemoveDependencies => cuGraphRemoveDependencies;
    cudaGraphRemoveDependencies_v2 => cuGraphRemoveDependencies_v2;
    cudaGraphGetEdges => cuGraphGetEdges;
    cudaGraphGetEdges_v2 => cuGraphGetEdges_v2;
    cudaGraphNodeGetDependencies => cuGraphNodeGetDependencies;
    cudaGraphNodeGetDependencies_v2 => cuGraphNodeGetDependencies_v2;
    cudaGraphNodeGetDependentNodes => cuGraphNodeGetDependentNodes;
    cudaGraphNodeGetDependentNodes_v2 => cuGraphNodeGetDependentNodes_v2;
    cudaStreamUpdateCaptureDependencies / cudaStreamUpdateCaptureDependencies_ptsz => cuStreamUpdateCaptureDependencies;
    cudaStreamUpdateCaptureDependencies_v2 / cudaStreamUpdateCaptureDependencies_v2_ptsz => cuStreamUpdateCaptureDependencies_v2;
    cudaStreamGetCaptureInfo / cudaStreamGetCaptureInfo_ptsz => cuStreamGetCaptureInfo;
    cudaStreamGetCaptureInfo_v2 / cudaStreamGetCaptureInfo_v2_ptsz => cuStreamGetCaptureInfo_v2;
    cudaStreamGetCaptureInfo_v3 / cudaStreamGetCaptureInfo_v3_ptsz => cuStreamGetCaptureInfo_v3;
}

entry_points!(
    fn cudaGetDeviceProperties_v2(properties: Out<u8>, ordinal: i32) -> Result {
        describe_device(properties, ordinal, Layout::Cuda12)
    }

    #[per_thread(cudaMemPrefetchAsync_ptsz)]
    fn cudaMemPrefetchAsync(address: u64, size: usize, ordinal: i32, stream: Handle) -> Result {
        prefetch(address, size, Location::of_ordinal(ordinal), 0, stream)
    }

    #[per_thread(cudaMemPrefetchAsync_v2_ptsz)]
    fn cudaMemPrefetchAsync_v2(
        address: u64,
        size: usize,
        to: Location,
        flags: u32,
        stream: Handle,
    ) -> Result {
        prefetch(address, size, to, flags, stream)
    }

    fn cudaMemAdvise(address: u64, size: usize, hint: u32, ordinal: i32) -> Result {
        advise(address, size, hint, Location::of_ordinal(ordinal))
    }

    fn cudaMemAdvise_v2(address: u64, size: usize, hint: u32, place: Location) -> Result {
        advise(address, size, hint, place)
    }
);

// Its struct is the one of version 11.
shakedown_libcudart::missing_entry_points!(cudaGetDeviceProperties);
