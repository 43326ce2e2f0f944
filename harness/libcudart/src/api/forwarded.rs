//! The calls that are the driver's under another name.

use shakedown_cuda::{Handle, Result, entry_points};

use crate::driver::call;
use crate::session::{bind, start};

/// An address that is passed on unread.
type Pointer = usize;

/// Each row is a call, its per-thread twin if it has one, and the driver call that it becomes
/// once `$prepare` has succeeded.
macro_rules! forward {
    ($prepare:ident: $(
        $name:ident $(/ $per_thread:ident)? ($($parameter:ident: $type:ty),*)
            => $target:ident($($argument:expr),*);
    )*) => {
        entry_points!($(
            $(#[per_thread($per_thread)])?
            fn $name($($parameter: $type),*) -> Result {
                $prepare()?;
                call!($target($($argument),*))
            }
        )*);
    };
}

forward! { start:
    cudaDeviceGetAttribute(value: Pointer, attribute: u32, device: i32)
        => cuDeviceGetAttribute(value, attribute, device);
    cudaDeviceGetPCIBusId(id: Pointer, length: i32, device: i32)
        => cuDeviceGetPCIBusId(id, length, device);
    cudaDeviceGetByPCIBusId(device: Pointer, id: Pointer) => cuDeviceGetByPCIBusId(device, id);
    cudaDeviceCanAccessPeer(can: Pointer, device: i32, peer: i32)
        => cuDeviceCanAccessPeer(can, device, peer);
    cudaDeviceGetP2PAttribute(value: Pointer, attribute: u32, from: i32, to: i32)
        => cuDeviceGetP2PAttribute(value, attribute, from, to);
    cudaDeviceGetDefaultMemPool(pool: Pointer, device: i32)
        => cuDeviceGetDefaultMemPool(pool, device);
    cudaDeviceGetMemPool(pool: Pointer, device: i32) => cuDeviceGetMemPool(pool, device);
    cudaDeviceSetMemPool(device: i32, pool: Handle) => cuDeviceSetMemPool(device, pool);
    cudaThreadExchangeStreamCaptureMode(mode: Pointer) => cuThreadExchangeStreamCaptureMode(mode);
}

forward! { bind:
    cudaDeviceGetLimit(value: Pointer, limit: u32) => cuCtxGetLimit(value, limit);
    cudaDeviceSetLimit(limit: u32, value: usize) => cuCtxSetLimit(limit, value);
    cudaDeviceGetCacheConfig(preference: Pointer) => cuCtxGetCacheConfig(preference);
    cudaDeviceSetCacheConfig(preference: u32) => cuCtxSetCacheConfig(preference);
    cudaThreadGetLimit(value: Pointer, limit: u32) => cuCtxGetLimit(value, limit);
    cudaThreadSetLimit(limit: u32, value: usize) => cuCtxSetLimit(limit, value);
    cudaThreadGetCacheConfig(preference: Pointer) => cuCtxGetCacheConfig(preference);
    cudaThreadSetCacheConfig(preference: u32) => cuCtxSetCacheConfig(preference);
    cudaDeviceGetSharedMemConfig(banks: Pointer) => cuCtxGetSharedMemConfig(banks);
    cudaDeviceSetSharedMemConfig(banks: u32) => cuCtxSetSharedMemConfig(banks);
    cudaDeviceGetStreamPriorityRange(least: Pointer, greatest: Pointer)
        => cuCtxGetStreamPriorityRange(least, greatest);
    cudaCtxResetPersistingL2Cache() => cuCtxResetPersistingL2Cache();
    cudaProfilerStart() => cuProfilerStart();
    cudaProfilerStop() => cuProfilerStop();

    cudaStreamCreate(stream: Pointer) => cuStreamCreate(stream, 0_u32);
    cudaStreamCreateWithFlags(stream: Pointer, flags: u32) => cuStreamCreate(stream, flags);
    cudaStreamCreateWithPriority(stream: Pointer, flags: u32, priority: i32)
        => cuStreamCreateWithPriority(stream, flags, priority);
    cudaStreamDestroy(stream: Handle) => cuStreamDestroy_v2(stream);
    cudaStreamSynchronize / cudaStreamSynchronize_ptsz(stream: Handle)
        => cuStreamSynchronize(stream);
    cudaStreamQuery / cudaStreamQuery_ptsz(stream: Handle) => cuStreamQuery(stream);
    cudaStreamWaitEvent / cudaStreamWaitEvent_ptsz(stream: Handle, event: Handle, flags: u32)
        => cuStreamWaitEvent(stream, event, flags);
    cudaStreamGetFlags / cudaStreamGetFlags_ptsz(stream: Handle, flags: Pointer)
        => cuStreamGetFlags(stream, flags);
    cudaStreamGetPriority / cudaStreamGetPriority_ptsz(stream: Handle, priority: Pointer)
        => cuStreamGetPriority(stream, priority);
    cudaStreamGetId / cudaStreamGetId_ptsz(stream: Handle, id: Pointer)
        => cuStreamGetId(stream, id);
    cudaStreamGetDevice / cudaStreamGetDevice_ptsz(stream: Handle, device: Pointer)
        => cuStreamGetDevice(stream, device);
    cudaStreamIsCapturing / cudaStreamIsCapturing_ptsz(stream: Handle, status: Pointer)
        => cuStreamIsCapturing(stream, status);
    cudaStreamGetCaptureInfo / cudaStreamGetCaptureInfo_ptsz(stream: Handle, status: Pointer)
        => cuStreamIsCapturing(stream, status);
    cudaStreamGetCaptureInfo_v2 / cudaStreamGetCaptureInfo_v2_ptsz(stream: Handle, status: Pointer)
        => cuStreamIsCapturing(stream, status);
    cudaStreamGetCaptureInfo_v3 / cudaStreamGetCaptureInfo_v3_ptsz(stream: Handle, status: Pointer)
        => cuStreamIsCapturing(stream, status);
    cudaStreamAddCallback / cudaStreamAddCallback_ptsz
        (stream: Handle, function: Pointer, data: Pointer, flags: u32)
        => cuStreamAddCallback(stream, function, data, flags);
    cudaLaunchHostFunc / cudaLaunchHostFunc_ptsz(stream: Handle, function: Pointer, data: Pointer)
        => cuLaunchHostFunc(stream, function, data);
    cudaStreamAttachMemAsync / cudaStreamAttachMemAsync_ptsz
        (stream: Handle, address: Pointer, size: usize, flags: u32)
        => cuStreamAttachMemAsync(stream, address, size, flags);

    cudaEventCreate(event: Pointer) => cuEventCreate(event, 0_u32);
    cudaEventCreateWithFlags(event: Pointer, flags: u32) => cuEventCreate(event, flags);
    cudaEventDestroy(event: Handle) => cuEventDestroy_v2(event);
    cudaEventRecord / cudaEventRecord_ptsz(event: Handle, stream: Handle)
        => cuEventRecord(event, stream);
    cudaEventRecordWithFlags / cudaEventRecordWithFlags_ptsz
        (event: Handle, stream: Handle, flags: u32) => cuEventRecordWithFlags(event, stream, flags);
    cudaEventQuery(event: Handle) => cuEventQuery(event);
    cudaEventSynchronize(event: Handle) => cuEventSynchronize(event);
    cudaEventElapsedTime(time: Pointer, start: Handle, end: Handle)
        => cuEventElapsedTime(time, start, end);
    cudaEventElapsedTime_v2(time: Pointer, start: Handle, end: Handle)
        => cuEventElapsedTime(time, start, end);

    cudaMemGetInfo(free: Pointer, total: Pointer) => cuMemGetInfo_v2(free, total);
    cudaFree(address: Pointer) => cuMemFree_v2(address);
    cudaMallocHost(address: Pointer, size: usize) => cuMemHostAlloc(address, size, 0_u32);
    cudaHostAlloc(address: Pointer, size: usize, flags: u32)
        => cuMemHostAlloc(address, size, flags);
    cudaFreeHost(address: Pointer) => cuMemFreeHost(address);
    cudaHostRegister(address: Pointer, size: usize, flags: u32)
        => cuMemHostRegister_v2(address, size, flags);
    cudaHostUnregister(address: Pointer) => cuMemHostUnregister(address);
    cudaHostGetDevicePointer(result: Pointer, address: Pointer, flags: u32)
        => cuMemHostGetDevicePointer_v2(result, address, flags);
    cudaHostGetFlags(flags: Pointer, address: Pointer) => cuMemHostGetFlags(flags, address);
    cudaMemRangeGetAttribute
        (data: Pointer, bytes: usize, attribute: u32, address: Pointer, size: usize)
        => cuMemRangeGetAttribute(data, bytes, attribute, address, size);
    cudaMemRangeGetAttributes
        (data: Pointer, bytes: Pointer, keys: Pointer, count: usize, address: Pointer, size: usize)
        => cuMemRangeGetAttributes(data, bytes, keys, count, address, size);

    cudaMallocAsync / cudaMallocAsync_ptsz(address: Pointer, size: usize, stream: Handle)
        => cuMemAllocAsync(address, size, stream);
    cudaMallocFromPoolAsync / cudaMallocFromPoolAsync_ptsz
        (address: Pointer, size: usize, pool: Handle, stream: Handle)
        => cuMemAllocFromPoolAsync(address, size, pool, stream);
    cudaFreeAsync / cudaFreeAsync_ptsz(address: Pointer, stream: Handle)
        => cuMemFreeAsync(address, stream);
    cudaMemPoolCreate(pool: Pointer, properties: Pointer) => cuMemPoolCreate(pool, properties);
    cudaMemPoolDestroy(pool: Handle) => cuMemPoolDestroy(pool);
    cudaMemPoolTrimTo(pool: Handle, keep: usize) => cuMemPoolTrimTo(pool, keep);
    cudaMemPoolGetAttribute(pool: Handle, attribute: u32, value: Pointer)
        => cuMemPoolGetAttribute(pool, attribute, value);
    cudaMemPoolSetAttribute(pool: Handle, attribute: u32, value: Pointer)
        => cuMemPoolSetAttribute(pool, attribute, value);
    cudaMemPoolGetAccess(flags: Pointer, pool: Handle, place: Pointer)
        => cuMemPoolGetAccess(flags, pool, place);
    cudaMemPoolSetAccess(pool: Handle, grants: Pointer, count: usize)
        => cuMemPoolSetAccess(pool, grants, count);
    cudaMemGetDefaultMemPool(pool: Pointer, place: Pointer, kind: u32)
        => cuMemGetDefaultMemPool(pool, place, kind);
    cudaMemGetMemPool(pool: Pointer, place: Pointer, kind: u32)
        => cuMemGetMemPool(pool, place, kind);
    cudaMemSetMemPool(place: Pointer, kind: u32, pool: Handle)
        => cuMemSetMemPool(place, kind, pool);

    cudaLibraryLoadData
        (library: Pointer, image: Pointer, keys: Pointer, values: Pointer, count: u32)
        => cuLibraryLoadData(library, image, keys, values, count, 0_usize, 0_usize, 0_u32);
    cudaLibraryLoadFromFile
        (library: Pointer, path: Pointer, keys: Pointer, values: Pointer, count: u32)
        => cuLibraryLoadFromFile(library, path, keys, values, count, 0_usize, 0_usize, 0_u32);
    cudaLibraryUnload(library: Handle) => cuLibraryUnload(library);
    cudaLibraryGetKernel(kernel: Pointer, library: Handle, name: Pointer)
        => cuLibraryGetKernel(kernel, library, name);
    cudaLibraryGetKernelCount(count: Pointer, library: Handle)
        => cuLibraryGetKernelCount(count, library);
    cudaLibraryEnumerateKernels(kernels: Pointer, most: u32, library: Handle)
        => cuLibraryEnumerateKernels(kernels, most, library);
    cudaLibraryGetGlobal(address: Pointer, size: Pointer, library: Handle, name: Pointer)
        => cuLibraryGetGlobal(address, size, library, name);
    cudaLibraryGetManaged(address: Pointer, size: Pointer, library: Handle, name: Pointer)
        => cuLibraryGetManaged(address, size, library, name);
    cudaKernelSetAttributeForDevice(kernel: Handle, attribute: u32, value: i32, device: i32)
        => cuKernelSetAttribute(attribute, value, kernel, device);
}
