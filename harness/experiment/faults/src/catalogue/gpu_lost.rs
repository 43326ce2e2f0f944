use super::*;

pub const FAULT: Definition = Definition {
    name: "gpu-lost",
    summary: "The GPU falls off the bus in mid-run.",
    modelled: "From the first call that gives it work, or from `when` or `nth`, all give the code.",
    not_modelled: "Calls that block for ever, and the Xid in the kernel's log.",
    remedy: "Restart on another node, and report this one: it needs a reboot.",
    advice: "`unknown error` helps nobody: say that the GPU may be lost, and name the node.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option("code", Kind::CudaCode, Default("999"), "The error.")],
    effects: |fault, _| {
        gpu(GpuEffect::Fail {
            calls: Calls::Work,
            code: fault.number("code"),
            sticky: true,
        })
    },
    audit: |run, fault| run.early_and_late(fault, run.late_work),
    reproduce: &[],
    clear_line: "the GPU has fallen off the bus",
    vague_line: "CUDA error: unknown error",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Root.clear(&["fallen off the bus|gpu is lost|gpu requires reset"])
        .or_code(Xid, &[79])
        .fatal(),
    Root.diagnostic(&["unable to determine the device handle|rminitadapter failed"])
        .fatal(),
    Error
        .diagnostic(&["uncorrectable nvlink error|nvlink uncorrectable"])
        .or_code(Xid, &[61, 62, 74, 120])
        .fatal(),
    Weak.diagnostic(&["unknown error|error unknown"])
        .and(&["<cuda-call>"])
        .unless(&[r"unknown error:? \d"])
        .or_code(Cuda, &[999, 30])
        .other_causes(&["driver-mismatch", "no-gpu"]),
    Weak.diagnostic(&["aer: (multiple )?uncorrect(ed|able)|pcie bus error: severity=uncorrect"])
        .other_causes(&["mpi-transport"]),
    Hint.diagnostic(&[r"\bXid\b"])
        .and(&["nvrm"])
        .other_causes(&["illegal-address", "ecc-error"]),
    Loose
        .clear(&["<gpu>"])
        .and(&[
            r"(\b|_)lost\b|off the bus|\bgone\b|disappeared|vanished",
            "hardware (fail|fault|error)|reboot",
            "no longer (available|accessible|reachable|present)",
        ])
        .unless(&[r"(particles?|atoms?|data|precision) (\w+ )?lost|lost (particles|atoms)"]),
    Ambiguous.clear(&["(gpu|device|card).{0,30}(not|stopped|no longer) (respond|answer)"]),
    Ambiguous.clear(&["<code>"]).unless(&["unknown"]),
];
