//! Which symbol `cuGetProcAddress` means by a name and a CUDA version.

/// The calls that each CUDA version gave a new signature or meaning, and so the next `_vN`.
#[rustfmt::skip]
const REVISIONS: &[(i32, &str)] = &[
    (3020, "cuArray3DCreate cuArray3DGetDescriptor cuArrayCreate cuArrayGetDescriptor \
        cuCtxCreate cuDeviceTotalMem cuGraphicsResourceGetMappedPointer cuMemAlloc \
        cuMemAllocHost cuMemAllocPitch cuMemFree cuMemGetAddressRange cuMemGetInfo \
        cuMemHostGetDevicePointer cuMemcpy2D cuMemcpy2DAsync cuMemcpy2DUnaligned cuMemcpy3D \
        cuMemcpy3DAsync cuMemcpyAtoA cuMemcpyAtoD cuMemcpyAtoH cuMemcpyAtoHAsync \
        cuMemcpyDtoA cuMemcpyDtoD cuMemcpyDtoDAsync cuMemcpyDtoH cuMemcpyDtoHAsync \
        cuMemcpyHtoA cuMemcpyHtoAAsync cuMemcpyHtoD cuMemcpyHtoDAsync cuMemsetD16 \
        cuMemsetD2D16 cuMemsetD2D32 cuMemsetD2D8 cuMemsetD32 cuMemsetD8 cuModuleGetGlobal \
        cuTexRefGetAddress cuTexRefSetAddress cuTexRefSetAddress2D"),
    (4000, "cuCtxDestroy cuCtxPopCurrent cuCtxPushCurrent cuEventDestroy cuStreamDestroy"),
    (4010, "cuTexRefSetAddress2D"),
    (6050, "cuGraphicsResourceSetMapFlags cuLinkAddData cuLinkAddFile cuLinkCreate \
        cuMemHostRegister"),
    (10010, "cuStreamBeginCapture"),
    (11000, "cuDevicePrimaryCtxRelease cuDevicePrimaryCtxReset cuDevicePrimaryCtxSetFlags \
        cuGraphInstantiate cuIpcOpenMemHandle"),
    (11030, "cuStreamGetCaptureInfo"),
    (11040, "cuCtxCreate cuDeviceGetUuid"),
    (11070, "cuStreamBatchMemOp cuStreamWaitValue32 cuStreamWaitValue64 cuStreamWriteValue32 \
        cuStreamWriteValue64"),
    (12000, "cuGetProcAddress cuGraphAddKernelNode cuGraphExecKernelNodeSetParams \
        cuGraphExecUpdate cuGraphKernelNodeGetParams cuGraphKernelNodeSetParams"),
    (12020, "cuMemAdvise cuMemPrefetchAsync"),
    (12030, "cuGraphAddDependencies cuGraphAddNode cuGraphGetEdges cuGraphNodeGetDependencies \
        cuGraphNodeGetDependentNodes cuGraphRemoveDependencies cuStreamGetCaptureInfo \
        cuStreamUpdateCaptureDependencies"),
    (12050, "cuCtxCreate cuStreamGetCtx"),
    (12080, "cuEventElapsedTime"),
    (13000, "cuCtxGetDevice cuCtxSynchronize cuMemcpy3DBatchAsync cuMemcpyBatchAsync"),
];

/// The symbol that a program built for `version` links when it calls `name`.
pub fn driver_symbol(name: &str, version: i32) -> String {
    let revisions = REVISIONS
        .iter()
        .filter(|(since, names)| *since <= version && names.split(' ').any(|each| each == name));
    match revisions.count() {
        0 => name.to_owned(),
        count => format!("{name}_v{}", count + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::driver_symbol;

    #[test]
    fn the_version_picks_the_signature() {
        let create = |version| driver_symbol("cuCtxCreate", version);
        assert_eq!(create(2000), "cuCtxCreate");
        assert_eq!(create(11030), "cuCtxCreate_v2");
        assert_eq!(create(11040), "cuCtxCreate_v3");
        assert_eq!(create(13000), "cuCtxCreate_v4");
        assert_eq!(driver_symbol("cuMemcpy", 13000), "cuMemcpy");
    }
}
