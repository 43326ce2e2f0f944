//! CUDA, its driver and its libraries, with HIP's and OpenACC's words for the same things.

use super::Signature;
use super::Weight::{Context, Error, Hint, Root, Weak};
use super::host::{ABSENT, NO_MEMORY};
use crate::codes::Family::{Cuda, Xid};

/// The line is about a CUDA call.
pub const CUDA: &str = r"cuda|(?-i:\bcu[A-Z][a-z])|curesult|gpuassert|\bgpu (api )?error";

const ON_DEVICE: &str = r"\bgpus?\b|gpu_\d|\bon (the )?device|device~(memory|alloc|buffer)|\bvram\b|\bhip|cupy|cublas|cudnn|\brmm\b|thrust::";
const ON_HOST: &str =
    r"host~(alloc|memory|register)|(m|mem)alloc~host|pinned|page~locked|cpu~(alloc|memory)";
const XID: &str = r"\bXid\b";

#[rustfmt::skip]
pub const ROWS: &[Signature] = &[
    Root.of("gpu-lost", &[r"fallen off the bus|gpu~is~lost|unable to determine the device handle|gpu requires reset|rminitadapter failed"])
        .or_code(Xid, &[79]).fatal(),
    Error.of("gpu-lost", &[r"uncorrectable nvlink error|nvlink~uncorrectable"]).or_code(Xid, &[61, 62, 74, 120]).fatal(),
    Root.of("ecc-error", &[r"ecc~uncorrectable|(uncorrectable|double~bit|uncontained|contained) (\(\w+\) )?ecc error( |$|[^s:])|uncorrectable double bit"])
        .unless(&[r"\b(no|0) (uncorrectable|double)|error (count )?[:=] 0\b"]).or_code(Cuda, &[214, 39]).fatal(),
    Root.of("ecc-error", &[]).or_code(Xid, &[48, 64, 94, 95, 140]).fatal(),
    Hint.of("ecc-error", &[r"uncorrect(able|ed)( ecc)?( errors)? *[:=] *[1-9]"]).or_code(Xid, &[63, 92]),
    Error.of("gpu-hang", &[r"launch~(timed out|timeout)|\bgpu (hang|hung|is (hung|frozen|locked up))|gpu is probably locked|ring \w+ timeout"])
        .or_code(Cuda, &[702, 6]).with("watchdog: 2s").fatal(),
    Error.of("gpu-hang", &[]).or_code(Xid, &[8, 109, 119]).fatal(),

    Error.of("managed-access", &[r"invalid managed memory access|cuda_exception_15\b"]).fatal(),
    Hint.of("managed-access", &[r"concurrent~managed~access\W{1,4}(0|no|false)\b|(no|not support|without) concurrent~managed"]),
    Error.of("illegal-address", &[concat!(
        r"illegal~(memory access|address)|misaligned~address|warp (out.of.range|illegal) address|memory access fault by gpu",
        r"|invalid __(global|shared|local)__ (read|write)|mmu fault",
    )]).or_code(Cuda, &[700, 716, 717, 77, 74]).fatal(),
    Error.of("illegal-address", &[]).or_code(Xid, &[13, 31]).fatal(),
    Error.of("device-assert", &[r"device.side assert triggered|cuda~error~assert"]).or_code(Cuda, &[710, 59]).fatal(),
    Error.of("cuda-error", &[r"an illegal instruction was encountered|error~illegal~instruction|warp illegal instruction"])
        .note("The GPU met this instruction, not the CPU.").fatal(),
    Error.of("launch-resources", &[r"too many resources requested|launch~out~of~resources|out of resource: (shared memory|threads|registers)|uses too much shared data|too large team size|too many threads per block"])
        .or_code(Cuda, &[701, 7]),

    Root.of("driver-mismatch", &[r"driver/library version mismatch|nvrm: api mismatch|does not match dso version"])
        .note("The driver's library and its kernel module differ: the node needs a reboot."),
    Error.of("driver-mismatch", &[concat!(
        r"driver version is insufficient|insufficient~(cuda )?driver|unsupported~ptx~version|unsupported toolchain|system~driver~mismatch",
        r"|unsupported display driver|forward compatibility was attempted|compat~not~supported|requires~(a )?newer~(cuda )?driver|unsupported \.version",
        r"|driver (on your system )?is too old|unsatisfied condition: cuda>=|driver \w+ (is )?older than",
    )]).or_code(Cuda, &[35, 36, 222, 803, 804]),
    Error.of("no-kernel-image", &[concat!(
        r"no~kernel~image|no~binary~for~gpu|invalid~device~function|not compatible with the current pytorch|unable to find code object",
        r"|not (compiled|built) for (this|the current|your|the selected) (gpu|device)|kernels compiled for compute capability [\d.]+ on device with different",
        r"|rebuild this file with -(gpu|ta)=|status_arch_mismatch",
    )]).or_code(Cuda, &[209, 98, 48, 8]),
    Error.of("gpu-busy", &[r"busy or unavailable|error~devices?~unavailable|device~already~in~use|exclusive.(thread|process) device already in use"])
        .or_code(Cuda, &[46, 216]),

    Error.of("no-gpu", &[r"libcuda\.so|libnvidia-ml\.so", r"cannot open shared|not found|(could not|cannot|unable to|failed to) (load|find|open)"])
        .with("driver: absent"),
    Error.of("no-gpu", &[r"no nvidia driver|couldn.t communicate with the nvidia driver|driver~not~loaded|stub~library|cuda driver (library )?(cannot be|not) found|kernel driver does not appear"])
        .or_code(Cuda, &[34]).with("driver: absent"),
    Error.of("no-gpu", &[concat!(
        r"no (cuda|rocm).capable device|error~no~device|no (cuda|hip) gpus|no devices were found|device_not_found|no accelerator device found",
        r"|\b(0|zero) (detected|available|visible|compatible) (gpu|device)|\b(found|detected) (0|no) (cuda |usable |compatible )?(gpus?\b|devices)",
        r"|\bno (usable |compatible |visible |supported |available )?(cuda |nvidia |gpu |cuda.enabled )(gpu|device)|is_available\(\) is false",
        r"|\bno (usable |compatible )?gpus?( is| was| are| were)? (found|detected|available|visible)",
    )]).or_code(Cuda, &[100, 38]),
    Error.of("device-ordinal", &[concat!(
        r"invalid device ordinal|error~invalid~device\b|(invalid|illegal)( value for)? (cuda )?(device|gpu)~(index|id|ordinal|number)\b",
        r"|(device|gpu)~(id|index|ordinal)( \S+)? (is )?(out of range|invalid|did not correspond|exceeds)|device < num_gpus|101: invalid device",
        r"|but your machine only has|more gpus than (are )?available|but torch.cuda.device_count\(\) is [1-9]",
    )]).or_code(Cuda, &[101, 10]),
    Error.of("gpu-busy", &[r"duplicate gpu detected"]).else_from(&["device-ordinal"]),

    Error.of("host-memory", &[NO_MEMORY, ON_HOST]),
    Error.of("device-memory", &[r"cuda~error~memory~allocation|(blas|dnn|fft|sparse|solver)_(status_)?alloc_failed|oom when allocating tensor|resource_exhausted: out of memory|cupy.cuda.memory.outofmemory"])
        .unless(&[r"by allocator (mkl)?cpu"]).or_code(Cuda, &[2]),
    Error.of("device-memory", &[NO_MEMORY, CUDA]).unless(&[r"nvcc|ptxas|cicc|cc1plus|cannot allocate memory"]),
    Error.of("device-memory", &[NO_MEMORY, ON_DEVICE]).unless(&[r"srun: |slurmstepd|cannot allocate memory"]),

    Error.of("profiling-denied", &[r"err_nvgpuctrperm|cupti_error_insufficient_privileges|permission to access nvidia gpu performance counters"]).fatal(),

    Error.of("host-compiler", &[concat!(
        r"unsupported (gnu|clang) version|failed to preprocess host compiler|cannot find compiler|host compiler targets unsupported",
        r"|(trying to exec|cannot execute) \W{1,3}cc1(plus)?|failed to find c compiler|no (working )?c\+\+ compiler|invalidcxxcompiler|no cmake_c(xx)?_compiler could",
        r"|unrecognized command.line option \W{1,3}-std=|(gcc|g\+\+|compiler) (version )?(is )?too old|too old version of gcc",
        r"|is greater than the maximum required version by cuda",
    )]),
    Error.of("host-compiler", &[r"(^|[ /'`])(gcc|g\+\+|c\+\+|cc|clang|clang\+\+)(-\d+)?'?(: (command )?not found|: no such file|' failed: no such)|(directory:|which:? no) '?(\S*/)?(gcc|g\+\+|c\+\+|cc)('| in)|'which', 'c\+\+'"]),
    Hint.of("host-compiler", &[r"may be abi.incompatible"]),
    Error.of("missing-nvcc", &[r"\bnvcc\b|cuda (compiler|toolkit)|\bptxas\b", ABSENT]).unless(&[r"\.(h|hpp|cuh|cu|o|so)\b|nvcc fatal"]),
    Error.of("missing-nvcc", &[r"cuda_home (environment variable is not set|does not exist)|no cmake_cuda_compiler|launching cuda compiler: 32512|\bno nvcc\b|error invoking 'nvcc --version'"]),
];

/// Errors that many things lead to.
#[rustfmt::skip]
pub const VAGUE: &[Signature] = &[
    Weak.of("illegal-address", &[r"unspecified launch failure|error~launch~failed|launch failed \(often invalid pointer"])
        .or_code(Cuda, &[719]).else_from(&["gpu-lost", "ecc-error"]).fatal(),
    Weak.of("launch-resources", &[r"invalid configuration argument|cudaErrorInvalidConfiguration"]).or_code(Cuda, &[9])
        .else_from(&["cuda-error"]).note("The block is too large, or the grid is empty or too large."),
    Weak.of("gpu-lost", &[r"unknown error|error~unknown", CUDA]).unless(&[r"unknown error:? \d"]).or_code(Cuda, &[999, 30])
        .else_from(&["driver-mismatch", "no-gpu"]),
    Weak.of("gpu-hang", &[r"watchdog caught collective operation timeout|watchdog got stuck"]).else_from(&["rank-death", "mpi-transport"]).fatal(),
    Weak.of("gpu-hang", &[r"blocked for more than \d+ seconds", r"nvidia|\bnv_|uvm"]),
    Weak.of("illegal-address", &[]).or_code(Xid, &[43]).else_from(&["device-assert", "gpu-hang"]),
    Weak.of("driver-mismatch", &[r"ptx jit compilation failed|error~invalid~ptx|device kernel image is invalid"]).or_code(Cuda, &[218, 200])
        .else_from(&["no-kernel-image"]),
    Weak.of("no-kernel-image", &[r"unsupported gpu architecture|invalid value for --gpu-architecture"]).else_from(&["driver-mismatch"]),
    Weak.of("no-gpu", &[r"cuda driver initialization failed"]).else_from(&["driver-mismatch"]),
    Weak.of("cuda-error", &[r"(?-i:CUDA_ERROR_[A-Z]|cudaError[A-Z])|cuda (runtime |driver )?(api )?error ?[:(]"]).unless(&[r"no error|success|not~ready"])
        .or_code(Cuda, &[1, 3, 4, 201, 217, 304, 400, 500, 709, 714, 715, 718, 720, 800, 801, 802, 805]),
    Weak.of("pcie-errors", &[r"aer: (multiple )?correct(ed|able) error|pcie bus error: severity=correct"]),
    Weak.of("gpu-lost", &[r"aer: (multiple )?uncorrect(ed|able)|pcie bus error: severity=uncorrect"]).else_from(&["mpi-transport"]),
    Hint.of("gpu-lost", &[XID, "nvrm"]).else_from(&["illegal-address", "ecc-error"]),
];

#[rustfmt::skip]
pub const CONTEXT: &[Signature] = &[
    Context.of("managed-access", &[r"uvm~space|cuda~uvm|\buvm\b|(managed|unified)~memory|(malloc|alloc)~managed|__managed__|(gpu=|tesla:)\S*managed"])
        .note("The program uses managed memory."),
    Context.of("managed-access", &[r"tesla k\d\d|\b(kepler|jetson|tegra)\b|compute capability[ :]+[35]\.\d"]).only_if_usual()
        .note("On this GPU the host cannot touch managed memory while a kernel runs."),
];
