use super::*;

pub const FAULT: Definition = Definition {
    name: "driver-mismatch",
    summary: "The node's driver is older than the toolkit.",
    modelled: "The driver reports that version, which is a notice. Newer PTX gives 222, and a \
        newer runtime 35.",
    not_modelled: "An old driver's missing calls and its bugs.",
    remedy: "Build with a toolkit no newer than the driver, or ask for a newer driver.",
    advice: "Compare the driver's version with the toolkit's, and print both.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option(
        "version",
        Kind::CudaVersion,
        Default("11.8"),
        "The CUDA version that the driver supports.",
    )],
    effects: |fault, _| {
        gpu(GpuEffect::DriverVersion {
            version: fault.number("version"),
        })
    },
    audit: |run, fault| fault.when(run.opens_context),
    reproduce: &[],
    clear_line: "CUDA driver version is insufficient for CUDA runtime version",
    vague_line: "cannot load the module",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Root.clear(&[
        "driver/library version mismatch|nvrm: api mismatch",
        "does not match dso version",
    ])
    .note(
        "The driver's library and its kernel module differ: the node needs a \
            reboot.",
    ),
    Error
        .clear(&[
            "driver version is insufficient|insufficient (cuda )?driver",
            "unsupported ptx version|unsupported toolchain|system driver mismatch",
            "unsupported display driver|forward compatibility was attempted",
            "compat not supported|requires (a )?newer (cuda )?driver",
            r"driver (on your system )?is too old|driver \w+ (is )?older than",
        ])
        .or_code(Cuda, &[35, 36, 222, 803, 804]),
    Error.diagnostic(&[r"unsupported \.version|unsatisfied condition: cuda>="]),
    Weak.diagnostic(&[
        "ptx jit compilation failed|error invalid ptx",
        "device kernel image is invalid",
    ])
    .or_code(Cuda, &[218, 200])
    .other_causes(&["no-kernel-image"]),
    Loose.clear(&["driver"]).and(&[
        "insufficient|too old|older|newer|outdated|out of date|mismatch",
        "(not|n.t) match|incompatible|not compatible|up(date|grade)",
        "supports (only|up to)|only supports|or (later|higher)|at least|minimum",
        "(not|n.t) support (cuda|ptx|the required)",
    ]),
];
