use super::*;

pub const FAULT: Definition = Definition {
    name: "cuda-error",
    summary: "Any other driver call fails.",
    modelled: "The call is not made, and gives the code, which is sticky if the real one is.",
    not_modelled: "Whether the real call can give that code.",
    remedy: "Look up the code for that call.",
    advice: "Check the call's result, and print the error's name.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[
        option(
            "call",
            Kind::DriverCall,
            Required,
            "A runtime call fails through the driver call beneath it.",
        ),
        option("code", Kind::CudaCode, Default("999"), "The error."),
    ],
    effects: |fault, _| fail(Calls::Named(fault.string("call")), fault.number("code")),
    audit: never,
    reproduce: &[("call", Fixed("cuLaunchKernel")), ("code", CudaCode)],
    clear_line: "cuLaunchKernel: CUDA_ERROR_UNKNOWN",
    vague_line: "cuLaunchKernel gave 999",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Ambiguous
        .clear(&["<code>"])
        .unless(&[r"unknown error:? \d"]),
    Error
        .diagnostic(&[
            "an illegal instruction was encountered",
            "(cuda error|cudaError|warp) illegal instruction",
        ])
        .note("The GPU met this instruction, not the CPU.")
        .fatal(),
    Weak.diagnostic(&[
        "(?-i:CUDA_ERROR_[A-Z]|cudaError[A-Z])",
        "cuda (runtime |driver )?(api )?error [:(]",
    ])
    .unless(&[
        "no error|success|not ready|unknown|launch fail",
        "invalid (configuration|ptx)|ptx jit|image is invalid",
    ])
    .or_code(
        Cuda,
        &[
            1, 3, 4, 201, 217, 304, 400, 500, 709, 714, 715, 718, 720, 800, 801, 802, 805,
        ],
    ),
    Noise
        .diagnostic(&[r"unable to register cu\w+ factory|could not find tensorrt"])
        .note("TensorFlow prints this in healthy runs."),
];
