//! The calls of either version that are lacking: the documented ones, and those that NVIDIA's
//! other libraries link. Each is reported by name.

shakedown_routines::missing! {
    crate::status::Status::NOT_SUPPORTED.0;
    cublasAlloc cublasCaxpy cublasCcopy cublasCdotc cublasCdotu cublasCgbmv cublasCgelsBatched
    cublasCgemm cublasCgemv cublasCgeqrfBatched cublasCgerc cublasCgeru cublasCgetrfBatched
    cublasCgetriBatched cublasCgetrsBatched cublasChbmv cublasChemm cublasChemm_v2 cublasChemm_v2_64
    cublasChemv cublasCher cublasCher2 cublasCher2k cublasCher2k_v2 cublasCher2k_v2_64 cublasCherk
    cublasCherk3mEx cublasCherk3mEx_64 cublasCherkEx cublasCherkEx_64 cublasCherk_v2
    cublasCherk_v2_64 cublasCherkx cublasCherkx_64 cublasChpmv cublasChpr cublasChpr2
    cublasCmatinvBatched cublasCrot cublasCrotg cublasCrotg_v2 cublasCscal cublasCsrot cublasCsscal
    cublasCswap cublasCsymm cublasCsymm_v2 cublasCsymm_v2_64 cublasCsyr2k cublasCsyr2k_v2
    cublasCsyr2k_v2_64 cublasCsyrk cublasCsyrk3mEx cublasCsyrk3mEx_64 cublasCsyrkEx cublasCsyrkEx_64
    cublasCsyrk_v2 cublasCsyrk_v2_64 cublasCsyrkx cublasCsyrkx_64 cublasCtbmv cublasCtbsv
    cublasCtpmv cublasCtpsv cublasCtpttr cublasCtrmm cublasCtrmm_v2 cublasCtrmm_v2_64 cublasCtrmv
    cublasCtrsm cublasCtrsmBatched cublasCtrsmBatched_64 cublasCtrsm_v2 cublasCtrsm_v2_64
    cublasCtrsv cublasCtrttp cublasDasum cublasDaxpy cublasDcopy cublasDdot cublasDgbmv
    cublasDgelsBatched cublasDgemm cublasDgemmGroupedBatched cublasDgemmGroupedBatched_64
    cublasDgemv cublasDgeqrfBatched cublasDger cublasDgetrfBatched cublasDgetriBatched
    cublasDgetrsBatched cublasDmatinvBatched cublasDnrm2 cublasDrot cublasDrotg cublasDrotg_v2
    cublasDrotm cublasDrotm_v2 cublasDrotm_v2_64 cublasDrotmg cublasDrotmg_v2 cublasDsbmv
    cublasDscal cublasDspmv cublasDspr cublasDspr2 cublasDswap cublasDsymm cublasDsymm_v2
    cublasDsymm_v2_64 cublasDsymv cublasDsyr cublasDsyr2 cublasDsyr2k cublasDsyr2k_v2
    cublasDsyr2k_v2_64 cublasDsyrk cublasDsyrk_v2 cublasDsyrk_v2_64 cublasDsyrkx cublasDsyrkx_64
    cublasDtbmv cublasDtbsv cublasDtpmv cublasDtpsv cublasDtpttr cublasDtrmm cublasDtrmm_v2
    cublasDtrmm_v2_64 cublasDtrmv cublasDtrsm cublasDtrsmBatched cublasDtrsmBatched_64
    cublasDtrsm_v2 cublasDtrsm_v2_64 cublasDtrsv cublasDtrttp cublasDzasum cublasDznrm2 cublasFree
    cublasGemmGroupedBatchedEx cublasGemmGroupedBatchedEx_64 cublasGetEmulationSpecialValuesSupport
    cublasGetError cublasGetFixedPointEmulationMantissaBitCountPointer
    cublasGetFixedPointEmulationMantissaBitOffset cublasGetFixedPointEmulationMantissaControl
    cublasGetFixedPointEmulationMaxMantissaBitCount cublasGetLoggerCallback cublasGetVersion
    cublasHSHgemvBatched cublasHSHgemvBatched_64 cublasHSHgemvStridedBatched
    cublasHSHgemvStridedBatched_64 cublasHSSgemvBatched cublasHSSgemvBatched_64
    cublasHSSgemvStridedBatched cublasHSSgemvStridedBatched_64 cublasIcamax cublasIcamin
    cublasIdamax cublasIdamin cublasInit cublasIsamax cublasIsamin cublasIzamax cublasIzamin
    cublasLoggerConfigure cublasLtEmulationDescCreate cublasLtEmulationDescDestroy
    cublasLtEmulationDescGetAttribute cublasLtEmulationDescInit_internal
    cublasLtEmulationDescSetAttribute cublasLtGroupedMatrixLayoutCreate
    cublasLtGroupedMatrixLayoutInit_internal cublasLtHeuristicsCacheGetCapacity
    cublasLtHeuristicsCacheSetCapacity cublasLtLoggerForceDisable cublasLtLoggerOpenFile
    cublasLtLoggerSetCallback cublasLtLoggerSetFile cublasLtLoggerSetLevel cublasLtLoggerSetMask
    cublasLtMatmulAlgoCapGetAttribute cublasLtMatrixTransform cublasLtMatrixTransformDescCreate
    cublasLtMatrixTransformDescDestroy cublasLtMatrixTransformDescGetAttribute
    cublasLtMatrixTransformDescInit_internal cublasLtMatrixTransformDescSetAttribute cublasRotEx
    cublasRotEx_64 cublasRotgEx cublasRotmEx cublasRotmEx_64 cublasRotmgEx cublasSasum cublasSaxpy
    cublasScasum cublasScnrm2 cublasScopy cublasSdot cublasSetEmulationSpecialValuesSupport
    cublasSetEnvironmentMode cublasSetFixedPointEmulationMantissaBitCountPointer
    cublasSetFixedPointEmulationMantissaBitOffset cublasSetFixedPointEmulationMantissaControl
    cublasSetFixedPointEmulationMaxMantissaBitCount cublasSetKernelStream cublasSetLoggerCallback
    cublasSgbmv cublasSgelsBatched cublasSgemm cublasSgemmGroupedBatched
    cublasSgemmGroupedBatched_64 cublasSgemv cublasSgeqrfBatched cublasSger cublasSgetrfBatched
    cublasSgetriBatched cublasSgetrsBatched cublasShutdown cublasSmatinvBatched cublasSnrm2
    cublasSrot cublasSrotg cublasSrotg_v2 cublasSrotm cublasSrotm_v2 cublasSrotm_v2_64 cublasSrotmg
    cublasSrotmg_v2 cublasSsbmv cublasSscal cublasSspmv cublasSspr cublasSspr2 cublasSswap
    cublasSsymm cublasSsymm_v2 cublasSsymm_v2_64 cublasSsymv cublasSsyr cublasSsyr2 cublasSsyr2k
    cublasSsyr2k_v2 cublasSsyr2k_v2_64 cublasSsyrk cublasSsyrk_v2 cublasSsyrk_v2_64 cublasSsyrkx
    cublasSsyrkx_64 cublasStbmv cublasStbsv cublasStpmv cublasStpsv cublasStpttr cublasStrmm
    cublasStrmm_v2 cublasStrmm_v2_64 cublasStrmv cublasStrsm cublasStrsmBatched
    cublasStrsmBatched_64 cublasStrsm_v2 cublasStrsm_v2_64 cublasStrsv cublasStrttp
    cublasTSSgemvBatched cublasTSSgemvBatched_64 cublasTSSgemvStridedBatched
    cublasTSSgemvStridedBatched_64 cublasTSTgemvBatched cublasTSTgemvBatched_64
    cublasTSTgemvStridedBatched cublasTSTgemvStridedBatched_64 cublasUint8gemmBias cublasXerbla
    cublasXtCgemm cublasXtChemm cublasXtCher2k cublasXtCherk cublasXtCherkx cublasXtCreate
    cublasXtCspmm cublasXtCsymm cublasXtCsyr2k cublasXtCsyrk cublasXtCsyrkx cublasXtCtrmm
    cublasXtCtrsm cublasXtDestroy cublasXtDeviceSelect cublasXtDgemm cublasXtDspmm cublasXtDsymm
    cublasXtDsyr2k cublasXtDsyrk cublasXtDsyrkx cublasXtDtrmm cublasXtDtrsm cublasXtGetBlockDim
    cublasXtGetNumBoards cublasXtGetPinningMemMode cublasXtMaxBoards cublasXtSetBlockDim
    cublasXtSetCpuRatio cublasXtSetCpuRoutine cublasXtSetPinningMemMode cublasXtSgemm cublasXtSspmm
    cublasXtSsymm cublasXtSsyr2k cublasXtSsyrk cublasXtSsyrkx cublasXtStrmm cublasXtStrsm
    cublasXtZgemm cublasXtZhemm cublasXtZher2k cublasXtZherk cublasXtZherkx cublasXtZspmm
    cublasXtZsymm cublasXtZsyr2k cublasXtZsyrk cublasXtZsyrkx cublasXtZtrmm cublasXtZtrsm
    cublasZaxpy cublasZcopy cublasZdotc cublasZdotu cublasZdrot cublasZdscal cublasZgbmv
    cublasZgelsBatched cublasZgemm cublasZgemv cublasZgeqrfBatched cublasZgerc cublasZgeru
    cublasZgetrfBatched cublasZgetriBatched cublasZgetrsBatched cublasZhbmv cublasZhemm
    cublasZhemm_v2 cublasZhemm_v2_64 cublasZhemv cublasZher cublasZher2 cublasZher2k cublasZher2k_v2
    cublasZher2k_v2_64 cublasZherk cublasZherk_v2 cublasZherk_v2_64 cublasZherkx cublasZherkx_64
    cublasZhpmv cublasZhpr cublasZhpr2 cublasZmatinvBatched cublasZrot cublasZrotg cublasZrotg_v2
    cublasZscal cublasZswap cublasZsymm cublasZsymm_v2 cublasZsymm_v2_64 cublasZsyr2k
    cublasZsyr2k_v2 cublasZsyr2k_v2_64 cublasZsyrk cublasZsyrk_v2 cublasZsyrk_v2_64 cublasZsyrkx
    cublasZsyrkx_64 cublasZtbmv cublasZtbsv cublasZtpmv cublasZtpsv cublasZtpttr cublasZtrmm
    cublasZtrmm_v2 cublasZtrmm_v2_64 cublasZtrmv cublasZtrsm cublasZtrsmBatched
    cublasZtrsmBatched_64 cublasZtrsm_v2 cublasZtrsm_v2_64 cublasZtrsv cublasZtrttp
}
