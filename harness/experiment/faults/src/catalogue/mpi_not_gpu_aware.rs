use super::*;

pub const FAULT: Definition = Definition {
    name: "mpi-not-gpu-aware",
    summary: "The cluster's MPI library does not take device pointers.",
    modelled: "The real MPI library's GPU support is turned off by its own settings, so it reads \
        a device pointer as the host's, and `MPIX_Query_cuda_support` gives 0. The control needs \
        an MPI that was built for CUDA, such as conda-forge's Open MPI, and gets its support \
        turned on.",
    not_modelled: "What the headers say, such as `MPIX_CUDA_AWARE_SUPPORT`. A library that ignores \
        the settings makes the run `unsupported`. `audit` does not see a static MPI library.",
    remedy: "Load a GPU-aware MPI and turn its support on, or turn off the program's use of it.",
    advice: "Ask `MPIX_Query_cuda_support` after `MPI_Init`. If it says no, copy through host \
        buffers, or say that this MPI is not GPU-aware.",
    group: Group::Mpi,
    timing: Timing::Job,
    options: &[],
    effects: |_, _| {
        let settings = SETTINGS.map(|(name, value)| Effect::SetVariable {
            name: name.into(),
            value: value.into(),
        });
        [settings.into(), gpu(GpuEffect::MpiOnHostOnly)].concat()
    },
    audit: |run, fault| fault.when(run.gives_mpi_device_pointers),
    reproduce: &[],
    clear_line: "this MPI library is not CUDA-aware",
    vague_line: "Read -1, expected 65536, errno = 14",
    signs: SIGNS,
};

const SETTINGS: [(&str, &str); 9] = [
    // These are for Open MPI 4 and 5.
    ("OMPI_MCA_opal_cuda_support", "0"),
    ("OMPI_MCA_accelerator", "null"),
    // These are for MPICH and its relatives: Cray's, MVAPICH and Intel's.
    ("MPIR_CVAR_ENABLE_GPU", "0"),
    ("MPICH_GPU_SUPPORT_ENABLED", "0"),
    ("MV2_USE_CUDA", "0"),
    ("MVP_ENABLE_GPU", "0"),
    ("I_MPI_OFFLOAD", "0"),
    // These transports find device memory by themselves.
    ("UCX_MODULES", "^cuda"),
    ("PSM2_CUDA", "0"),
];

const AWARE: Patterns = &[
    r"(gpu|cuda|device|rocm).aware",
    r"\bmpi.*(cuda|gpu) support|(cuda|gpu) support.*\bmpi",
    r"\bmpi.*(device|gpu) (pointers?|buffers?)",
];

const SIGNS: &[Sign] = &[
    Root.clear(&["gtl library is not linked"]),
    Error
        .clear(&["requested cuda support"])
        .and(&["mpi_cuda_support|opal_cuda_support"]),
    Weak.diagnostic(&[
        r"process_vm_(read|write)v.*bad address|read \W?1, expected \d+, errno = 14",
    ])
    .note("Also a buffer that is shorter than its count."),
    Loose.clear(AWARE).and(&[
        r"\b(not|no|non|without|lacks?|missing|unavailable|unsupported|disabled)\b|n.t\b|<cannot>",
        r"\b(requires?|required|needs?|must)\b",
    ]),
];
