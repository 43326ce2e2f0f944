use super::*;

pub const FAULT: Definition = Definition {
    name: "missing-nvcc",
    summary: "Compute nodes have no CUDA compiler.",
    modelled: "No executable of that name can be found or started, also by absolute path. Listings \
        leave it out, and other programs in its folder stay.",
    not_modelled: "A copy or a hard link under another name stays.",
    remedy: "Load the CUDA module in the job, or fill the kernel cache on the login node.",
    advice: "Tell a compiler that is missing from one that failed, and say so yourself.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[],
    effects: |_, _| {
        vec![Effect::HideExecutables {
            names: vec!["nvcc".into()],
        }]
    },
    audit: |run, fault| fault.when(run.tools.contains("nvcc")),
    reproduce: &[],
    clear_line: "nvcc was not found on PATH",
    vague_line: "nvcc invocation failed",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[r"\bnvcc\b|cuda (compiler|toolkit)|\bptxas\b"])
        .and(&["<not-found>"])
        .unless(&[
            r"<tool-ran>|nvcc fatal|\.so\b",
            r"(gcc|\+\+|\bcc)\W+(no such|(command )?not found)",
        ]),
    Error.clear(&[
        r"\bno (usable |working )?(nvcc|cuda compiler)|no cmake_cuda_compiler",
        r"\bnvcc not found",
    ]),
    Error
        .clear(&[r"<cannot> (spawn|exec\w*|run|start|launch|invoke) (program )?\W?(\S*/)?nvcc\b"])
        .and(&[r"no such file|\bENOENT\b"]),
    Error.diagnostic(&[
        "cuda_home (environment variable is not set|does not exist)",
        "launching cuda compiler: 32512|error invoking 'nvcc --version'",
    ]),
    Loose
        .clear(&[r"\bnvcc\b|cuda (compiler|toolkit)"])
        .and(&["<absent>|<wanted>"])
        .unless(&[
            "<tool-ran>|nvcc (requires|needs|output|fatal)|<compiler>|too old|newer",
            "older",
        ]),
    Loose
        .clear(&["cuda (home|path|root|installation)"])
        .and(&["<not-found>"])
        .and(&["compil"]),
];
