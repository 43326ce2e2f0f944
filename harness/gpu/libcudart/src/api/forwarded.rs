//! The calls that are the driver's under another name.

#![expect(clippy::extra_unused_lifetimes, reason = "only some rows borrow")]

use shakedown_cuda::types::*;
use shakedown_cuda::{Driver, Result};

use crate::driver::Libcuda;
use crate::entry_points;
use crate::session::bind;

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
    cudaStreamBeginCapture / cudaStreamBeginCapture_ptsz => cuStreamBeginCapture_v2;
    cudaStreamBeginCaptureToGraph / cudaStreamBeginCaptureToGraph_ptsz => cuStreamBeginCaptureToGraph;
    cudaStreamEndCapture / cudaStreamEndCapture_ptsz => cuStreamEndCapture;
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

    cudaGraphCreate => cuGraphCreate;
    cudaGraphClone => cuGraphClone;
    cudaGraphDestroy => cuGraphDestroy;
    cudaGraphDebugDotPrint => cuGraphDebugDotPrint;
    cudaGraphDestroyNode => cuGraphDestroyNode;
    cudaGraphGetNodes => cuGraphGetNodes;
    cudaGraphGetRootNodes => cuGraphGetRootNodes;
    cudaGraphNodeFindInClone => cuGraphNodeFindInClone;
    cudaGraphNodeGetType => cuGraphNodeGetType;
    cudaGraphAddEmptyNode => cuGraphAddEmptyNode;
    cudaGraphAddChildGraphNode => cuGraphAddChildGraphNode;
    cudaGraphChildGraphNodeGetGraph => cuGraphChildGraphNodeGetGraph;
    cudaGraphExecChildGraphNodeSetParams => cuGraphExecChildGraphNodeSetParams;
    cudaGraphAddHostNode => cuGraphAddHostNode;
    cudaGraphHostNodeGetParams => cuGraphHostNodeGetParams;
    cudaGraphHostNodeSetParams => cuGraphHostNodeSetParams;
    cudaGraphExecHostNodeSetParams => cuGraphExecHostNodeSetParams;
    cudaGraphMemsetNodeGetParams => cuGraphMemsetNodeGetParams;
    cudaGraphMemsetNodeSetParams => cuGraphMemsetNodeSetParams;
    cudaGraphAddEventRecordNode => cuGraphAddEventRecordNode;
    cudaGraphEventRecordNodeGetEvent => cuGraphEventRecordNodeGetEvent;
    cudaGraphEventRecordNodeSetEvent => cuGraphEventRecordNodeSetEvent;
    cudaGraphExecEventRecordNodeSetEvent => cuGraphExecEventRecordNodeSetEvent;
    cudaGraphAddEventWaitNode => cuGraphAddEventWaitNode;
    cudaGraphEventWaitNodeGetEvent => cuGraphEventWaitNodeGetEvent;
    cudaGraphEventWaitNodeSetEvent => cuGraphEventWaitNodeSetEvent;
    cudaGraphExecEventWaitNodeSetEvent => cuGraphExecEventWaitNodeSetEvent;
    cudaGraphInstantiateWithFlags => cuGraphInstantiateWithFlags;
    cudaGraphExecDestroy => cuGraphExecDestroy;
    cudaGraphExecGetFlags => cuGraphExecGetFlags;
    cudaGraphNodeGetEnabled => cuGraphNodeGetEnabled;
    cudaGraphNodeSetEnabled => cuGraphNodeSetEnabled;
    cudaGraphRetainUserObject => cuGraphRetainUserObject;
    cudaGraphReleaseUserObject => cuGraphReleaseUserObject;
    cudaUserObjectCreate => cuUserObjectCreate;
    cudaUserObjectRetain => cuUserObjectRetain;
    cudaUserObjectRelease => cuUserObjectRelease;
    cudaGraphInstantiate => cuGraphInstantiateWithFlags;
    cudaGraphExecUpdate => cuGraphExecUpdate_v2;
    cudaGraphInstantiateWithParams / cudaGraphInstantiateWithParams_ptsz => cuGraphInstantiateWithParams;
    cudaGraphUpload / cudaGraphUpload_ptsz => cuGraphUpload;
    cudaGraphLaunch / cudaGraphLaunch_ptsz => cuGraphLaunch;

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
