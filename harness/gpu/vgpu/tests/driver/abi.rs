//! Holds the library's symbols and structs to the toolkit's headers.

use std::collections::BTreeSet;
use std::fs;
use std::mem::offset_of;

use shakedown_cuda::types::{
    Access, AllocationProperties, ArrayShape, ContextParameters, Copy2D, Copy3D, FillNode,
    HostNode, Instantiation, KernelNodeV2, LaunchAttribute, LaunchConfig, PoolProperties, Resource,
    Sampling, UpdateResult,
};

/// Gives C++ source that includes `cuda.h` to the compiler.
fn compile(flags: &[&str], source: &str) -> String {
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    fs::write(
        &file,
        format!("#include <cuda.h>\n#include <cstddef>\n{source}"),
    )
    .unwrap();
    let include = testkit::cuda_home().join("include");
    testkit::succeed(
        testkit::command("c++")
            .arg("-I")
            .arg(include)
            .args(flags)
            .arg(file.path()),
    )
}

#[test]
fn every_documented_call_is_exported() {
    let library = testkit::virtual_gpu().join("libcuda.so");
    let exported = testkit::succeed(
        testkit::command("nm")
            .args(["-D", "--defined-only"])
            .arg(library),
    );
    let exported: BTreeSet<_> = exported.split_whitespace().collect();
    for streams in ["-DLEGACY", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"] {
        let header = compile(&["-E", "-P", streams], "");
        let calls = header
            .split("CUresult ")
            .filter_map(|rest| Some(rest.trim_start().split_once('(')?.0));
        let calls: Vec<_> = calls.filter(|name| name.starts_with("cu")).collect();
        assert!(calls.len() > 400);
        let absent = calls
            .iter()
            .filter(|call| !exported.contains(*call) && !call.ends_with("Address_v2_ptsz"));
        assert_eq!(Vec::from_iter(absent), Vec::<&&str>::new());
    }
}

#[test]
fn structs_match_the_header() {
    let mut facts = Vec::new();
    macro_rules! mirror {
        ($theirs:ident = $ours:ty { $($their:ident = $($our:ident).+),* }) => {
            $(facts.push(format!(
                "offsetof({}, {}) == {}",
                stringify!($theirs), stringify!($their), offset_of!($ours, $($our).+)
            ));)*
            facts.push(format!("sizeof({}) >= {}", stringify!($theirs), size_of::<$ours>()));
        };
    }
    mirror!(CUDA_MEMCPY2D = Copy2D {
        srcY = from.y, srcMemoryType = from.memory_type, srcHost = from.host,
        srcDevice = from.device, srcArray = from.array, srcPitch = from.pitch, dstXInBytes = to.x,
        dstPitch = to.pitch, WidthInBytes = width, Height = height
    });
    mirror!(CUDA_MEMCPY3D = Copy3D {
        srcY = from.y, srcZ = from.z, srcMemoryType = from.memory_type, srcHost = from.host,
        srcDevice = from.device, srcArray = from.array, srcPitch = from.pitch,
        srcHeight = from.height, dstXInBytes = to.x, dstHeight = to.height, WidthInBytes = width,
        Height = height, Depth = depth
    });
    mirror!(CUDA_MEMCPY3D_PEER = Copy3D {
        srcContext = from.context, dstContext = to.context, Depth = depth
    });
    mirror!(CUlaunchConfig = LaunchConfig {
        blockDimX = block, sharedMemBytes = dynamic_shared, hStream = stream, attrs = attributes,
        numAttrs = attribute_count
    });
    mirror!(CUlaunchAttribute = LaunchAttribute { value = value });
    mirror!(CUmemAccessDesc = Access { flags = flags });
    mirror!(CUmemPoolProps = PoolProperties {
        handleTypes = handle_types, location = location, maxSize = max_size
    });
    mirror!(CUmemAllocationProp = AllocationProperties { location = location });
    mirror!(CUDA_ARRAY_DESCRIPTOR = ArrayShape<2> { Format = format, NumChannels = channels });
    mirror!(CUDA_ARRAY3D_DESCRIPTOR = ArrayShape<3> { Format = format, NumChannels = channels });
    mirror!(CUDA_RESOURCE_DESC = Resource { res = address });
    mirror!(CUDA_TEXTURE_DESC = Sampling {
        flags = flags, maxAnisotropy = mipmapping, borderColor = border, reserved = reserved
    });
    mirror!(CUDA_KERNEL_NODE_PARAMS = KernelNodeV2 {
        gridDimX = launch.grid, blockDimX = launch.block, sharedMemBytes = launch.dynamic_shared,
        kernelParams = launch.arguments, extra = launch.extra, kern = kernel, ctx = context
    });
    mirror!(CUDA_MEMSET_NODE_PARAMS = FillNode {
        pitch = pitch, value = value, elementSize = element_bytes, width = width, height = height
    });
    mirror!(CUDA_HOST_NODE_PARAMS = HostNode { userData = data });
    mirror!(CUDA_GRAPH_INSTANTIATE_PARAMS = Instantiation {
        hErrNode_out = error_node, result_out = result
    });
    mirror!(CUgraphExecUpdateResultInfo = UpdateResult {
        errorNode = error_node, errorFromNode = error_from_node
    });
    mirror!(CUctxCreateParams = ContextParameters {
        numExecAffinityParams = affinity_count, cigParams = graphics
    });
    facts.push(format!(
        "sizeof(CUlaunchAttribute) == {}",
        size_of::<LaunchAttribute>()
    ));

    let source: Vec<_> = facts
        .iter()
        .map(|fact| format!("static_assert({fact});"))
        .collect();
    compile(&["-std=c++17", "-fsyntax-only"], &source.join("\n"));
}
