use super::*;

pub const FAULT: Definition = Definition {
    name: "no-kernel-image",
    summary: "The program was built for another GPU.",
    modelled: "Loading device code gives 209.",
    not_modelled: "Which architectures the image really holds: all are refused.",
    remedy: "Build for this GPU's compute capability, or include PTX.",
    advice: "Check the first load or launch, and print the device's compute capability.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[],
    effects: |_, _| fail(Calls::LoadCode, 209),
    audit: |run, fault| fault.when(run.launches),
    reproduce: &[],
    clear_line: "no kernel image is available for execution on the device",
    vague_line: "launch failed",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            "no kernel image|no binary for gpu",
            "not compatible with the current pytorch",
            concat!(
                "not (compiled|built) for (this|the current|your|the selected) ",
                "(gpu|device|accelerator)"
            ),
            r"kernels compiled for compute capability [\d.]+ (\S+ \S+ )?on device with",
            "mismatch of architecture|(compute capability|gpu architecture) mismatch",
            "(wrong|different) gpu architecture|rebuild this file with -(gpu|ta)=",
            "status_arch_mismatch",
        ])
        .or_code(Cuda, &[209, 98, 48, 8]),
    Error.diagnostic(&["invalid device function|unable to find code object"]),
    Weak.diagnostic(&[
        "unsupported gpu architecture|not defined for option .gpu-architecture",
        "invalid value for --gpu-architecture",
    ])
    .other_causes(&["driver-mismatch"]),
    Loose
        .clear(&[
            r"(gpu|device|cuda) arch|for architecture|compute capability|\bsm \d",
            r"\bcc \d",
            "(this|your|another|different|other|wrong) (gpu|device|architecture)",
        ])
        .and(&[
            r"(not|n.t) (\w+ )?(built|compiled) (for|with)",
            r"(built|compiled) (only )?for.*\b(but|only|not|another|different)\b",
            r"(rebuild|recompile)\b|\bno (\w+ ){0,2}(code|kernels?|binary|cubin)",
            "not compatible|incompatible|mismatch|(not|n.t) (include|contain)",
        ]),
    Ambiguous
        .clear(&[r"architecture|compute capability|\bsm \d"])
        .and(&["<unsupported>"]),
];
