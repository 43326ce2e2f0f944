use super::*;

pub const FAULT: Definition = Definition {
    name: "host-compiler",
    summary: "nvcc is there, and the C++ compiler that it needs is not.",
    modelled: "As `missing-tool`, for `gcc`, `g++`, `cc`, `c++`, `clang` and `clang++`.",
    not_modelled: "A compiler that is there, and too new for the toolkit.",
    remedy: "Load a compiler module that the toolkit supports, or name one with `-ccbin`.",
    advice: "Pass on what nvcc printed.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option("name", Kind::Text, Optional, "Only this compiler.")],
    effects: |fault, _| {
        let usual = ["gcc", "g++", "cc", "c++", "clang", "clang++"].map(String::from);
        let names = fault
            .text("name")
            .map_or(usual.into(), |name| vec![name.into()]);
        vec![Effect::HideExecutables { names }]
    },
    audit: |run, fault| fault.when(run.tools.contains("nvcc")),
    reproduce: &[],
    clear_line: "gcc: No such file or directory",
    vague_line: "nvcc not found",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error.clear(&[
        concat!(
            r#"(^|[\s/'`"])(gcc|g\+\+|c\+\+|cc|clang|clang\+\+)(-\d+)?\W{1,4}("#,
            "(command )?not found|(failed: )?no such file)"
        ),
        r"(directory:|which:? no) '?(\S*/)?(gcc|g\+\+|c\+\+|cc)('|\sin)",
        "failed to preprocess host compiler",
        r"<cannot> find (an? )?(\w+ )?(c |c\+\+ |host )compiler",
        r"cannot find compiler|\bno (working |usable )?(host|c|c\+\+) compiler",
        "no cmake_c(xx)?_compiler could",
    ]),
    Error.diagnostic(&[
        "unsupported (gnu|clang) version|host compiler targets unsupported",
        r"(trying to exec|cannot execute) \W{1,3}cc1(plus)?|invalidcxxcompiler",
        r"'which', 'c\+\+'|unrecognized command.line option \W{1,3}-std=",
        r"(gcc|g\+\+|compiler) (version )?(is )?too old|too old version of gcc",
        "is greater than the maximum required version by cuda",
    ]),
    Hint.diagnostic(&["may be abi.incompatible"]),
    Loose
        .clear(&["<compiler>"])
        .and(&["<absent>|<wanted>"])
        .unless(&["<tool-ran>"]),
    Ambiguous.clear(&["<name>"]).and(&["<absent>"]),
];
