//! Faults of what is installed on a node: tools, libraries, its CPU, its user database.

use super::phrases::{ABSENT, ANOTHER_CAUSE, WANTED};
use crate::Presence::{Default, Optional, Required};
use crate::option::option;
use crate::words::says;
use crate::{Definition, Effect, Group, Kind, Timing};

const HIDDEN: &str = "No executable of that name can be found or started, also by absolute path. \
    Listings leave it out, and other programs in its folder stay.";
const COPIES: &str = "A copy or a hard link under another name stays.";

const NVCC: &str = r"\bnvcc\b|CUDA (compiler|toolkit)";
/// What shows that nvcc did run, or that something else is missing.
const NVCC_RAN: &str = concat!(
    r"no space left|disk (is )?(full|space)|out of memory|permission denied|syntax error|missing [;)]|semicolon",
    r"|nvcc (requires|needs|output)|\w\.(ptx|cubin)\W{0,3}(not found|no such)|entry not found|report this",
);
const HOST_COMPILER: &str = r"(host|C\+\+|\bC) compiler|\b(gcc|cc|cc1plus|clang|CXX)\b|\b[gc]\+\+";
const LIBRARY_TROUBLE: &str =
    r"too old|outdated|older|incompatible|mismatch|or (newer|later)|<cannot> (load|open)";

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
            says(&[NVCC, ABSENT]).unless(NVCC_RAN),
            says(&[NVCC, WANTED]).unless(NVCC_RAN),
            says(&[r"\bno (nvcc|CUDA compiler)"]),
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
            says(&["<name>", ABSENT]).unless(ANOTHER_CAUSE),
            says(&["<name>", WANTED]).unless(ANOTHER_CAUSE),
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
            says(&[HOST_COMPILER, ABSENT]),
            says(&[HOST_COMPILER, WANTED]),
            says(&["<name>", ABSENT]),
            says(&[r"failed to preprocess host compiler|\bno (host|C\+\+) compiler"]),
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
            says(&[
                r"cannot open shared object|error while loading shared librar|version \S+ not found",
            ]),
            says(&[r"<library>|\blibrary\b", ABSENT]),
            says(&[r"<library>|\blibrary\b", LIBRARY_TROUBLE]),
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
            says(&[r"illegal instruction|\bSIGILL\b"]),
            says(&[
                r"\bAVX|\bSSE\d|\bFMA\b|\bBMI|x86 64 v\d|instruction set|\bISA\b|\bCPU\b|processor",
                r"not support|n't support|unsupported|lacks|missing|require|needs|too old|older|not available|has no|without",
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
            says(&[r"unknown (user|uid)|no such user|I have no name|who are you"]),
            says(&[
                r"passwd|getpw(uid|nam)|\buid\b|\buser( name| id)?\b|password database",
                ABSENT,
            ]),
            says(&[
                r"passwd|\buid\b|\buser( name| id)?\b|password database",
                r"\bno (\w+ ){0,2}(entry|name|user|record)|not known|unknown|<cannot> (look|resolve|determine|get|identify)",
            ]),
        ],
        effects: |_, _| vec![Effect::UnknownUser],
    },
];
