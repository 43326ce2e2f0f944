//! The calls that are the driver's under another name.

#![expect(clippy::extra_unused_lifetimes, reason = "only some rows borrow")]

use shakedown_cuda::types::*;
use shakedown_cuda::{Driver, Result};

use crate::driver::Libcuda;
use crate::entry_points;
use crate::session::{bind, start};

/// Defines `forward_one`, with an arm for each of the driver's symbols. `$d` is a dollar sign.
macro_rules! define_forward_one {
    ($d:tt $(
        $symbol:ident $(/ $_twin:ident)?: $_family:ident $_since:literal
            ($($parameter:ident: $type:ty),*) $_devices:tt $_streams:tt
            => $_kind:ident $_needs:ident $_error:tt $_support:ident;
    )*) => {
        macro_rules! forward_one {$(
            ($symbol, $d prepare:ident, $d name:ident, $d per_thread:literal) => {
                const _: () = {
                    #[unsafe(export_name = stringify!($d name))]
                    extern "C" fn export<'a>($($parameter: $type),*) -> Status {
                        crate::enter(stringify!($d name), $d per_thread, move || {
                            $d prepare()?;
                            Libcuda.$symbol($($parameter),*)
                        })
                    }
                };
            };
        )*}
    };
}

shakedown_cuda::driver_calls!(define_forward_one $);

/// Each row is a call, its per-thread twin if it has one, and the driver call that gets the same
/// arguments once `$prepare` has succeeded.
macro_rules! forward {
    ($prepare:ident: $($name:ident $(/ $twin:ident)? => $target:ident;)*) => {$(
        forward_one!($target, $prepare, $name, false);
        $(forward_one!($target, $prepare, $twin, true);)?
    )*};
}

forward! { start:
    cudaDeviceGetAttribute => cuDeviceGetAttribute;
    cudaDeviceGetPCIBusId => cuDeviceGetPCIBusId;
    cudaDeviceGetByPCIBusId => cuDeviceGetByPCIBusId;
    cudaDeviceCanAccessPeer => cuDeviceCanAccessPeer;
    cudaDeviceGetP2PAttribute => cuDeviceGetP2PAttribute;
    cudaDeviceGetDefaultMemPool => cuDeviceGetDefaultMemPool;
    cudaDeviceGetMemPool => cuDeviceGetMemPool;
    cudaDeviceSetMemPool => cuDeviceSetMemPool;
    cudaThreadExchangeStreamCaptureMode => cuThreadExchangeStreamCaptureMode;
}

forward! { bind:
    cudaDeviceGetLimit => cuCtxGetLimit;
    cudaDeviceSetLimit => cuCtxSetLimit;
    cudaDeviceGetCacheConfig => cuCtxGetCacheConfig;
    cudaDeviceSetCacheConfig => cuCtxSetCacheConfig;
    cudaThreadGetLimit => cuCtxGetLimit;
    cudaThreadSetLimit => cuCtxSetLimit;
    cudaThreadGetCacheConfig => cuCtxGetCacheConfig;
    cudaThreadSetCacheConfig => cuCtxSetCacheConfig;
    cudaDeviceGetSharedMemConfig => cuCtxGetSharedMemConfig;
    cudaDeviceSetSharedMemConfig => cuCtxSetSharedMemConfig;
    cudaDeviceGetStreamPriorityRange => cuCtxGetStreamPriorityRange;
    cudaCtxResetPersistingL2Cache => cuCtxResetPersistingL2Cache;
    cudaProfilerStart => cuProfilerStart;
    cudaProfilerStop => cuProfilerStop;
    cudaDestroyTextureObject => cuTexObjectDestroy;

    cudaStreamCreateWithFlags => cuStreamCreate;
    cudaStreamCreateWithPriority => cuStreamCreateWithPriority;
    cudaStreamDestroy => cuStreamDestroy_v2;
    cudaStreamSynchronize / cudaStreamSynchronize_ptsz => cuStreamSynchronize;
    cudaStreamQuery / cudaStreamQuery_ptsz => cuStreamQuery;
    cudaStreamWaitEvent / cudaStreamWaitEvent_ptsz => cuStreamWaitEvent;
    cudaStreamGetFlags / cudaStreamGetFlags_ptsz => cuStreamGetFlags;
    cudaStreamGetPriority / cudaStreamGetPriority_ptsz => cuStreamGetPriority;
    cudaStreamGetId / cudaStreamGetId_ptsz => cuStreamGetId;
    cudaStreamGetDevice / cudaStreamGetDevice_ptsz => cuStreamGetDevice;
    cudaStreamIsCapturing / cudaStreamIsCapturing_ptsz => cuStreamIsCapturing;
    cudaStreamGetCaptureInfo / cudaStreamGetCaptureInfo_ptsz => cuStreamIsCapturing;
    cudaStreamGetCaptureInfo_v2 / cudaStreamGetCaptureInfo_v2_ptsz => cuStreamIsCapturing;
    cudaStreamGetCaptureInfo_v3 / cudaStreamGetCaptureInfo_v3_ptsz => cuStreamIsCapturing;
    cudaStreamAddCallback / cudaStreamAddCallback_ptsz => cuStreamAddCallback;
    cudaLaunchHostFunc / cudaLaunchHostFunc_ptsz => cuLaunchHostFunc;
    cudaStreamAttachMemAsync / cudaStreamAttachMemAsync_ptsz => cuStreamAttachMemAsync;

    cudaEventCreateWithFlags => cuEventCreate;
    cudaEventDestroy => cuEventDestroy_v2;
    cudaEventRecord / cudaEventRecord_ptsz => cuEventRecord;
    cudaEventRecordWithFlags / cudaEventRecordWithFlags_ptsz => cuEventRecordWithFlags;
    cudaEventQuery => cuEventQuery;
    cudaEventSynchronize => cuEventSynchronize;
    cudaEventElapsedTime => cuEventElapsedTime;
    cudaEventElapsedTime_v2 => cuEventElapsedTime;

    cudaMemGetInfo => cuMemGetInfo_v2;
    cudaFree => cuMemFree_v2;
    cudaHostAlloc => cuMemHostAlloc;
    cudaFreeHost => cuMemFreeHost;
    cudaHostRegister => cuMemHostRegister_v2;
    cudaHostUnregister => cuMemHostUnregister;
    cudaHostGetDevicePointer => cuMemHostGetDevicePointer_v2;
    cudaHostGetFlags => cuMemHostGetFlags;
    cudaMemRangeGetAttribute => cuMemRangeGetAttribute;
    cudaMemRangeGetAttributes => cuMemRangeGetAttributes;

    cudaMallocAsync / cudaMallocAsync_ptsz => cuMemAllocAsync;
    cudaMallocFromPoolAsync / cudaMallocFromPoolAsync_ptsz => cuMemAllocFromPoolAsync;
    cudaFreeAsync / cudaFreeAsync_ptsz => cuMemFreeAsync;
    cudaMemPoolCreate => cuMemPoolCreate;
    cudaMemPoolDestroy => cuMemPoolDestroy;
    cudaMemPoolTrimTo => cuMemPoolTrimTo;
    cudaMemPoolGetAttribute => cuMemPoolGetAttribute;
    cudaMemPoolSetAttribute => cuMemPoolSetAttribute;
    cudaMemPoolGetAccess => cuMemPoolGetAccess;
    cudaMemPoolSetAccess => cuMemPoolSetAccess;
    cudaMemGetDefaultMemPool => cuMemGetDefaultMemPool;
    cudaMemGetMemPool => cuMemGetMemPool;
    cudaMemSetMemPool => cuMemSetMemPool;

    cudaLibraryLoadData => cuLibraryLoadData;
    cudaLibraryLoadFromFile => cuLibraryLoadFromFile;
    cudaLibraryUnload => cuLibraryUnload;
    cudaLibraryGetKernel => cuLibraryGetKernel;
    cudaLibraryGetKernelCount => cuLibraryGetKernelCount;
    cudaLibraryEnumerateKernels => cuLibraryEnumerateKernels;
    cudaLibraryGetGlobal => cuLibraryGetGlobal;
    cudaLibraryGetManaged => cuLibraryGetManaged;
}

entry_points!(
    fn cudaStreamCreate(stream: Out<Handle>) -> Result {
        bind()?;
        Libcuda.cuStreamCreate(stream, 0)
    }

    fn cudaEventCreate(event: Out<Handle>) -> Result {
        bind()?;
        Libcuda.cuEventCreate(event, 0)
    }

    fn cudaMallocHost(address: Out<Address>, size: usize) -> Result {
        bind()?;
        Libcuda.cuMemHostAlloc(address, size, 0)
    }

    fn cudaKernelSetAttributeForDevice(kernel: Handle, key: u32, value: i32, on: Device) -> Result {
        bind()?;
        Libcuda.cuKernelSetAttribute(key, value, kernel, on)
    }
);
