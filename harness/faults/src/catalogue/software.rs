//! Faults of what is installed on a node: tools, libraries, its CPU, its user database.

use crate::Family::Exit;
use crate::Presence::{Default, Optional, Required};
use crate::Weight::{Ambiguous, Error, Hint, Loose, Weak};
use crate::option::option;
use crate::{Definition, Effect, Group, Kind, Timing};

const HIDDEN: &str = "No executable of that name can be found or started, also by absolute path. \
    Listings leave it out, and other programs in its folder stay.";
const COPIES: &str = "A copy or a hard link under another name stays.";

pub const FAULTS: &[Definition] = &[
    Definition {
        name: "missing-nvcc",
        group: Group::Host,
        summary: "Compute nodes have no CUDA compiler.",
        modelled: HIDDEN,
        not_modelled: COPIES,
        remedy: "Load the CUDA module in the job, or fill the kernel cache on the login node.",
        advice: "Tell a compiler that is missing from one that failed, and say so yourself.",
        options: &[],
        timing: Timing::Calls,
        signs: &[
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
                .clear(&[
                    r"<cannot> (spawn|exec\w*|run|start|launch|invoke) (program )?\W?(\S*/)?nvcc\b",
                ])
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
        ],
        effects: |_, _| {
            vec![Effect::HideExecutables {
                names: vec!["nvcc".into()],
            }]
        },
    },
    Definition {
        name: "missing-tool",
        group: Group::Host,
        summary: "Compute nodes lack a program that the login node has.",
        modelled: HIDDEN,
        not_modelled: COPIES,
        remedy: "Load the tool's module in the job, or install it where compute nodes see it.",
        advice: "Tell a tool that is missing from one that failed, and say so yourself.",
        options: &[option("name", Kind::Text, Required, "The executable.")],
        timing: Timing::Calls,
        signs: &[
            Ambiguous
                .clear(&["<name>"])
                .and(&[r"<absent>|<wanted>|\b(requires|needs)\b"])
                .unless(&["<tool-ran>"]),
            Weak.diagnostic(&[
                r"command not found|^\S*sh: (line )?\d+: \S+: not found",
                r"execve\(\): \S+: no such file|env: \S+: no such file",
                "unable to find the specified executable",
                r"executable (file )?(\S+ )?not found|cannot run program",
            ])
            .unless(&[r"\\r"]),
            Hint.diagnostic(&[])
                .or_code(Exit, &[127])
                .else_from(&["library-version", "missing-file"]),
        ],
        effects: |fault, _| {
            vec![Effect::HideExecutables {
                names: vec![fault.name_in("name")],
            }]
        },
    },
    Definition {
        name: "host-compiler",
        group: Group::Host,
        summary: "nvcc is there, and the C++ compiler that it needs is not.",
        modelled: "As `missing-tool`, for `gcc`, `g++`, `cc`, `c++`, `clang` and `clang++`.",
        not_modelled: "A compiler that is there, and too new for the toolkit.",
        remedy: "Load a compiler module that the toolkit supports, or name one with `-ccbin`.",
        advice: "Pass on what nvcc printed.",
        options: &[option("name", Kind::Text, Optional, "Only this compiler.")],
        timing: Timing::Calls,
        signs: &[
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
        ],
        effects: |fault, _| {
            let usual = ["gcc", "g++", "cc", "c++", "clang", "clang++"].map(String::from);
            let names = fault
                .text("name")
                .map_or(usual.into(), |name| vec![name.into()]);
            vec![Effect::HideExecutables { names }]
        },
    },
    Definition {
        name: "library-version",
        group: Group::Host,
        summary: "A shared library is missing on compute nodes, or an old one shadows it.",
        modelled: "The real loader finds the library missing, or without the symbol versions \
            that the program asks for, and prints its own complaint.",
        not_modelled: "An old library's behaviour. One without symbol versions cannot be `old`.",
        remedy: "Load the modules that the program was built with, or link it with an RPATH.",
        advice: "Link with an RPATH, or load optional libraries with `dlopen` and print `dlerror`.",
        options: &[
            option(
                "library",
                Kind::Text,
                Required,
                "Its name: `libz`, `libz.so` or `libz.so.1`.",
            ),
            option(
                "state",
                Kind::Choice(&["missing", "old"]),
                Default("missing"),
                "What is wrong.",
            ),
        ],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[
                    r"version \W{1,3}[\w.]+\W{1,3} not found|version \S+ not defined in file",
                    "library version mismatch",
                ])
                .unless(&["driver/library"])
                .with("state: old"),
            Error
                .diagnostic(&["symbol lookup error|: undefined symbol:"])
                .with("state: old"),
            Error
                .clear(&["error while loading shared libraries|cannot open shared object"])
                .unless(&[
                    "ld_preload|mca_base_component|libibverbs:|cannot allocate",
                    r"failed to map segment|libcuda\.so|libnvidia-ml",
                ]),
            Ambiguous.clear(&["<library>"]).and(&[
                "<absent>|<cannot> (be )?(load|open|dlopen)|too old|outdated|older",
                "incompatible|mismatch|or (newer|later)|wrong version",
                "(requires?|needs?|expected) (at least )?version",
            ]),
            Ambiguous.clear(&[r"\blibrary\b"]).and(&[
                "<absent>|<cannot> (be )?(load|open|dlopen)|too old|outdated|older",
                "incompatible|mismatch|or (newer|later)|wrong version",
            ]),
        ],
        effects: |fault, _| {
            let name = fault.name_in("library");
            match fault.text("state") {
                Some("old") => vec![Effect::OutdateLibrary { name }],
                _ => vec![Effect::HideLibrary { name }],
            }
        },
    },
    Definition {
        name: "illegal-instruction",
        group: Group::Host,
        summary: "Compute nodes have an older CPU than the one that the program was built on.",
        modelled: "The program runs under qemu-user as that CPU, with a matching `CPUID`. Without \
            `qemu-x86_64` the fault is `unsupported`.",
        not_modelled: "Speed, `/proc/cpuinfo` and backtraces. Helpers run natively. A program that \
            asks `CPUID` and takes another path is `not-triggered`.",
        remedy: "Build on a compute node, or for its architecture, without `-march=native`.",
        advice: "Check the CPU's features first, in code built for the baseline.",
        options: &[option(
            "cpu",
            Kind::Text,
            Default("Nehalem"),
            "A model from `qemu-x86_64 -cpu help`.",
        )],
        timing: Timing::Start,
        signs: &[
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
        ],
        effects: |fault, _| {
            vec![Effect::OlderCpu {
                model: fault.name_in("cpu"),
            }]
        },
    },
    Definition {
        name: "unknown-user",
        group: Group::Host,
        summary: "A node does not know the user's name.",
        modelled: "The user has no passwd entry, so `getpwuid` finds nothing.",
        not_modelled: "A directory service that is slow. `$USER` and `$HOME` stay, unless `env` \
            unsets them.",
        remedy: "Set `USER` and `HOME` in the job, and report the node.",
        advice: "`getpwuid` may return null: fall back on `$USER`, `$HOME` or the number.",
        options: &[],
        timing: Timing::State,
        signs: &[
            Error.clear(&[
                "uid not found|no user exists for uid|cannot find name for user id",
                "i have no name|unknown (uid|userid)|you don.t exist",
                r"(\bno|<cannot> (find|get)) (an? )?(passwd|password) (file )?entry",
                "no username set in the environment",
                r"getpwuid(_r)?(\(\w*\))?:? (failed|error|returned null)",
                r"user (\S+ )?not found on host",
                r"<cannot> (look up|determine) (the )?(local |current )?user\b",
                "does not exist in the passwd",
            ]),
            Error.diagnostic(&["invalid user id|invalid null input: name"]),
            Loose.clear(&[
                "unknown user|(user|uid)( name)? look up (has )?failed|no such user",
                "who are you",
                concat!(
                    "<cannot> (look up|resolve|determine|get|identify|find) (the |your ",
                    r"|an? )?(current |local |effective )?(user|login) (name|id|for|\W*$)"
                ),
            ]),
            Loose
                .clear(&[
                    r"passwd|getpw(uid|nam)|\buid\b|\buser( name| id)?\s\d|\buser name",
                    "(password|user) database",
                ])
                .and(&[
                    r"<absent>|\bno (\w+ ){0,2}(entry|name|user|record)|not known|unknown",
                    r"not in\b|<cannot> (look|resolve|determine|get|identify)",
                ]),
        ],
        effects: |_, _| vec![Effect::UnknownUser],
    },
];
