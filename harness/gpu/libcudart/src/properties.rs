//! `cudaDeviceProp`: a heading, and then device attributes in an order that depends on the version.

use shakedown_cuda::{Driver, Out, Result, fetch};

use crate::driver::Libcuda;
use crate::session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Cuda12,
    Cuda13,
}

enum Field {
    /// A `size_t`.
    Size(u32),
    /// An `int`, or an array of them.
    Int(&'static [u32]),
    /// An `int` that only one version has.
    Only(Layout, u32),
}

use Field::{Int, Only, Size};
use Layout::{Cuda12, Cuda13};

const NAME_BYTES: usize = 256;

/// The attribute behind each field after `totalGlobalMem`.
const FIELDS: &[Field] = &[
    Size(8),            // sharedMemPerBlock
    Int(&[12]),         // regsPerBlock
    Int(&[10]),         // warpSize
    Size(11),           // memPitch
    Int(&[1]),          // maxThreadsPerBlock
    Int(&[2, 3, 4]),    // maxThreadsDim
    Int(&[5, 6, 7]),    // maxGridSize
    Only(Cuda12, 13),   // clockRate
    Size(9),            // totalConstMem
    Int(&[75]),         // major
    Int(&[76]),         // minor
    Size(14),           // textureAlignment
    Size(51),           // texturePitchAlignment
    Only(Cuda12, 15),   // deviceOverlap
    Int(&[16]),         // multiProcessorCount
    Only(Cuda12, 17),   // kernelExecTimeoutEnabled
    Int(&[18]),         // integrated
    Int(&[19]),         // canMapHostMemory
    Only(Cuda12, 20),   // computeMode
    Int(&[21]),         // maxTexture1D
    Int(&[77]),         // maxTexture1DMipmap
    Only(Cuda12, 69),   // maxTexture1DLinear
    Int(&[22, 23]),     // maxTexture2D
    Int(&[73, 74]),     // maxTexture2DMipmap
    Int(&[70, 71, 72]), // maxTexture2DLinear
    Int(&[45, 46]),     // maxTexture2DGather
    Int(&[24, 25, 26]), // maxTexture3D
    Int(&[47, 48, 49]), // maxTexture3DAlt
    Int(&[52]),         // maxTextureCubemap
    Int(&[42, 43]),     // maxTexture1DLayered
    Int(&[27, 28, 29]), // maxTexture2DLayered
    Int(&[53, 54]),     // maxTextureCubemapLayered
    Int(&[55]),         // maxSurface1D
    Int(&[56, 57]),     // maxSurface2D
    Int(&[58, 59, 60]), // maxSurface3D
    Int(&[61, 62]),     // maxSurface1DLayered
    Int(&[63, 64, 65]), // maxSurface2DLayered
    Int(&[66]),         // maxSurfaceCubemap
    Int(&[67, 68]),     // maxSurfaceCubemapLayered
    Size(30),           // surfaceAlignment
    Int(&[31]),         // concurrentKernels
    Int(&[32]),         // ECCEnabled
    Int(&[33]),         // pciBusID
    Int(&[34]),         // pciDeviceID
    Int(&[50]),         // pciDomainID
    Int(&[35]),         // tccDriver
    Int(&[40]),         // asyncEngineCount
    Int(&[41]),         // unifiedAddressing
    Only(Cuda12, 36),   // memoryClockRate
    Int(&[37]),         // memoryBusWidth
    Int(&[38]),         // l2CacheSize
    Int(&[108]),        // persistingL2CacheMaxSize
    Int(&[39]),         // maxThreadsPerMultiProcessor
    Int(&[78]),         // streamPrioritiesSupported
    Int(&[79]),         // globalL1CacheSupported
    Int(&[80]),         // localL1CacheSupported
    Size(81),           // sharedMemPerMultiprocessor
    Int(&[82]),         // regsPerMultiprocessor
    Int(&[83]),         // managedMemory
    Int(&[84]),         // isMultiGpuBoard
    Int(&[85]),         // multiGpuBoardGroupID
    Int(&[86]),         // hostNativeAtomicSupported
    Only(Cuda12, 87),   // singleToDoublePrecisionPerfRatio
    Int(&[88]),         // pageableMemoryAccess
    Int(&[89]),         // concurrentManagedAccess
    Int(&[90]),         // computePreemptionSupported
    Int(&[91]),         // canUseHostPointerForRegisteredMem
    Int(&[95]),         // cooperativeLaunch
    Only(Cuda12, 96),   // cooperativeMultiDeviceLaunch
    Size(97),           // sharedMemPerBlockOptin
    Int(&[100]),        // pageableMemoryAccessUsesHostPageTables
    Int(&[101]),        // directManagedMemAccessFromHost
    Int(&[106]),        // maxBlocksPerMultiProcessor
    Int(&[109]),        // accessPolicyMaxWindowSize
    Size(111),          // reservedSharedMemPerBlock
    Int(&[99]),         // hostRegisterSupported
    Int(&[112]),        // sparseCudaArraySupported
    Int(&[113]),        // hostRegisterReadOnlySupported
    Int(&[114]),        // timelineSemaphoreInteropSupported
    Int(&[115]),        // memoryPoolsSupported
    Int(&[116]),        // gpuDirectRDMASupported
    Int(&[117]),        // gpuDirectRDMAFlushWritesOptions
    Int(&[118]),        // gpuDirectRDMAWritesOrdering
    Int(&[119]),        // memoryPoolSupportedHandleTypes
    Int(&[121]),        // deferredMappingCudaArraySupported
    Int(&[125]),        // ipcEventSupported
    Int(&[120]),        // clusterLaunch
    Int(&[129]),        // unifiedFunctionPointers
    Only(Cuda13, 130),  // deviceNumaConfig
    Only(Cuda13, 131),  // deviceNumaId
    Only(Cuda13, 133),  // mpsEnabled
    Only(Cuda13, 134),  // hostNumaId
    Only(Cuda13, 139),  // gpuPciDeviceID
    Only(Cuda13, 140),  // gpuPciSubsystemID
    Only(Cuda13, 143),  // hostNumaMultinodeIpcSupported
];

pub fn describe_device(properties: Out<u8>, ordinal: i32, layout: Layout) -> Result {
    let device = session::device(ordinal)?;
    let attribute =
        |attribute: u32| fetch(|it| Libcuda.cuDeviceGetAttribute(it, attribute, device));
    let mut name = [0_u8; NAME_BYTES];
    Libcuda.cuDeviceGetName((&mut name).into(), NAME_BYTES as i32, device)?;

    let mut bytes = name.to_vec();
    bytes.extend(fetch(|it| Libcuda.cuDeviceGetUuid_v2(it, device))?);
    bytes.extend([0; 16]); // the LUID and its node mask, which are for Windows
    bytes.extend(fetch(|it| Libcuda.cuDeviceTotalMem_v2(it, device))?.to_ne_bytes());
    for field in FIELDS {
        match *field {
            Size(size) => {
                bytes.resize(bytes.len().next_multiple_of(size_of::<usize>()), 0);
                bytes.extend((attribute(size)? as usize).to_ne_bytes());
            }
            Int(elements) => {
                for &element in elements {
                    bytes.extend(attribute(element)?.to_ne_bytes());
                }
            }
            Only(version, value) if version == layout => {
                bytes.extend(attribute(value)?.to_ne_bytes())
            }
            Only(..) => {}
        }
    }
    // SAFETY: the struct has these fields, and then reserved ones, which stay as they are.
    unsafe { properties.set_all(&bytes) }
}
