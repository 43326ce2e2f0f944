//! The calls of either version that are lacking: the documented ones, and those that NVIDIA's
//! other libraries link. Each is reported by name.

shakedown_routines::missing! {
    crate::status::Status::NotSupported as u32;
    __cufftXtSetJITCallback_12_7 cufftDescriptionCreate cufftDescriptionGetTraitInt64
    cufftDescriptionSetTraitInt64 cufftDeviceCreate cufftDeviceDestroy cufftDeviceGetDatabaseStr
    cufftDeviceGetDatabaseStrSize cufftDeviceGetDeviceFunctionTraitInt64
    cufftDeviceGetDeviceFunctions cufftDeviceGetLTOIRSizes cufftDeviceGetLTOIRs
    cufftDeviceGetNumDeviceFunctions cufftDeviceGetNumLTOIRs cufftDeviceGetSemanticVersion
    cufftDeviceGetVersion cufftDeviceIsSupported cufftGetPlanPropertyInt64 cufftResetPlanProperty
    cufftSetPlanPropertyInt64 cufftXtClearCallback cufftXtExecDescriptor cufftXtExecDescriptorC2C
    cufftXtExecDescriptorC2R cufftXtExecDescriptorD2Z cufftXtExecDescriptorR2C
    cufftXtExecDescriptorZ2D cufftXtExecDescriptorZ2Z cufftXtFree cufftXtMakePlanGuru64
    cufftXtMalloc cufftXtMemcpy cufftXtQueryPlan cufftXtSetCallback cufftXtSetCallbackSharedSize
    cufftXtSetGPUs cufftXtSetJITCallback cufftXtSetWorkArea cufftXtSetWorkAreaPolicy
}
