use super::*;

pub const FAULT: Definition = Definition {
    name: "illegal-address",
    summary: "A kernel reads or writes out of bounds.",
    modelled: "700 at the next synchronising call, sticky.",
    not_modelled: "The damage that the stray access does, and the Xid in the kernel's log.",
    remedy: "Run under `compute-sanitizer` to find the kernel.",
    advice: "Check synchronising calls, print the error's name, and say that an earlier kernel \
        caused it.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option(
        "kernel",
        Kind::Text,
        Optional,
        "Only kernels whose name, as the compiler mangles it, contains this.",
    )],
    effects: |fault, _| {
        gpu(GpuEffect::KernelFails {
            kernel: fault.text("kernel").map(String::from),
            code: 700,
        })
    },
    audit: |run, fault| run.early_and_late(fault, run.late_launch),
    reproduce: &[],
    clear_line: "an illegal memory access was encountered",
    vague_line: "Unknown error 700",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            "illegal (memory access|address)|misaligned address",
            "warp (out.of.range|illegal) address|memory access fault by gpu",
            "invalid __(global|shared|local)__ (read|write)|mmu fault",
        ])
        .or_code(Cuda, &[700, 716, 717, 77, 74])
        .fatal(),
    Error.diagnostic(&[]).or_code(Xid, &[13, 31]).fatal(),
    Weak.diagnostic(&[
        "unspecified launch failure|error launch failed",
        r"launch failed \(often invalid pointer",
    ])
    .or_code(Cuda, &[719])
    .other_causes(&["gpu-lost", "ecc-error"])
    .fatal(),
    Weak.diagnostic(&[])
        .or_code(Xid, &[43])
        .other_causes(&["device-assert", "gpu-hang"]),
    Loose.clear(&["<gpu>|kernel"]).and(&[
        r"(invalid|bad|illegal|stray) (\w+ )?(memory access|address|memory (read|write))",
        r"(access|read|writ|wrote|memory)\w*.{0,20}out of bounds",
        "out of bounds (memory )?(access|read|write)",
        "kernel (went|ran|is) out of bounds",
    ]),
    Ambiguous.clear(&[
        r"(invalid|bad) (\w+ )?(memory access|address)",
        "out of bounds (memory )?(access|read|write)",
    ]),
];
