use super::*;
use crate::units::format_size;

pub const FAULT: Definition = Definition {
    name: "device-memory",
    summary: "Another job holds most of the device's memory.",
    modelled: "`cuMemGetInfo` agrees, which is a notice, and allocations fail with 2. Managed \
        memory may oversubscribe, unless the device lacks concurrent managed access.",
    not_modelled: "Fragmentation, and the memory that a context and its code take.",
    remedy: "Ask for a GPU of your own, or make the problem smaller.",
    advice: "Check each allocation, and print what was needed and what is free.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option("free", Kind::Size, Default("0"), "What is left.")],
    effects: |fault, _| {
        gpu(GpuEffect::FreeMemory {
            bytes: fault.number("free"),
        })
    },
    audit: |run, fault| {
        let size = |bytes| format_size(bytes).replace(' ', "");
        fault.with_each("free", run.too_little_device_memory.map(size))
    },
    reproduce: &[],
    clear_line: "cudaMalloc: out of memory",
    vague_line: "out of host memory",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&["<no-memory>"])
        .and(&["<on-device>"])
        .unless(&[
            "<on-host>|nvcc|ptxas|cicc|cc1plus|: cannot allocate memory|srun:",
            "slurmstepd",
        ]),
    Error
        .clear(&[
            "cuda error memory allocation|oom when allocating tensor",
            "resource_exhausted: out of memory",
            "(blas|dnn|fft|sparse|solver)_(status_)?alloc_failed",
        ])
        .unless(&["by allocator (mkl)?cpu|<on-host>"])
        .or_code(Cuda, &[2]),
    Root.diagnostic(&[r"^\W*memory type: gpu device"]),
    Weak.diagnostic(&[r"(cuda|hip)malloc\w*(\(\))? failed"]),
    Loose.clear(&["<short-of-memory>"]).and(&[
        r"(gpu|device|video) (memory|ram)|\bvram\b",
        r"\bon (the |this )?(gpu|device|card)",
    ]),
    Ambiguous
        .clear(&[
            "<short-of-memory>|<little-left>",
            "too (large|big) for (the|this|your) (gpu|device|card)",
            "(not|n.t) fit (on|in) (the|this|your) (gpu|device|card)",
        ])
        .unless(&[r"host|disk|volume|<on-host>|std::bad_alloc\W*$"])
        .unless_next(&[r"--mem\b|more (host|system) (ram|memory)"]),
];
