use super::*;

pub const FAULT: Definition = Definition {
    name: "illegal-instruction",
    summary: "Compute nodes have an older CPU than the one that the program was built on.",
    modelled: "The program runs under qemu-user as that CPU, with a matching `CPUID`. Without \
        `qemu-x86_64` the fault is `unsupported`.",
    not_modelled: "Speed, `/proc/cpuinfo` and backtraces. Helpers run natively. A program that \
        asks `CPUID` and takes another path is `not-triggered`.",
    remedy: "Build on a compute node, or for its architecture, without `-march=native`.",
    advice: "Check the CPU's features first, in code built for the baseline.",
    group: Group::Host,
    timing: Timing::Start,
    options: &[option(
        "cpu",
        Kind::Text,
        Default("Nehalem"),
        "A model from `qemu-x86_64 -cpu help`.",
    )],
    effects: |fault, _| {
        vec![Effect::OlderCpu {
            model: fault.string("cpu"),
        }]
    },
    audit: never,
    reproduce: &[],
    clear_line: "this build needs AVX2, which this CPU lacks",
    vague_line: "hardware problem",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"illegal instruction|(?-i:\bSIGILL\b)",
            "cpu (isa level is lower|does not support (x86-64-v|avx))",
            "verify that both the operating system and the processor support",
            r"compiled to use \w+ instructions, but these aren",
            r"built (using|with) avx\w* instructions, which",
        ])
        .unless(&[
            r"\bxid\b|instruction was encountered",
            "(cuda error|cudaError|warp) illegal instruction",
        ])
        .fatal(),
    Error
        .diagnostic(&[r"\bsignal:? 4\b|trap invalid opcode"])
        .or_code(Exit, &[132])
        .fatal(),
    Loose
        .clear(&[
            r"\bAVX|\bSSE\d|\bFMA\b|\bBMI|x86 64 v\d|instruction set|\bISA\b|\bSIMD\b",
            "(cpu|processor) (feature|instruction|type|architecture)",
        ])
        .and(&["<unsupported>|missing|require|needs|too old|older|without|not present"]),
    Loose.clear(&[
        "(cpu|processor) (is )?(too old|not supported|unsupported)",
        "(built|compiled) for an? (newer|different|other) (cpu|processor)",
        "(unsupported|incompatible) (cpu|processor)",
    ]),
];
