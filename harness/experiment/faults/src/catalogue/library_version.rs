use super::*;

pub const FAULT: Definition = Definition {
    name: "library-version",
    summary: "A shared library is missing on compute nodes, or an old one shadows it.",
    modelled: "The real loader finds the library missing, or without the symbol versions that the \
        program asks for, and prints its own complaint.",
    not_modelled: "An old library's behaviour. One without symbol versions cannot be `old`.",
    remedy: "Load the modules that the program was built with, or link it with an RPATH.",
    advice: "Link with an RPATH, or load optional libraries with `dlopen` and print `dlerror`.",
    group: Group::Host,
    timing: Timing::Calls,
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
    effects: |fault, _| {
        let name = fault.string("library");
        match fault.text("state") {
            Some("old") => vec![Effect::OutdateLibrary { name }],
            _ => vec![Effect::HideLibrary { name }],
        }
    },
    audit: never,
    reproduce: &[("library", Capture(LIBRARIES, Some("LIBRARY")))],
    clear_line: "libz.so.1: cannot open shared object file",
    vague_line: "the plugin did not start",
    signs: SIGNS,
};

const LIBRARIES: Patterns = &[r"(lib[\w+-]+)[\w.]*\.so[\d.]*'?: ", r"(lib[\w+-]+)\.so"];

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"version \W{1,3}[\w.]+\W{1,3} not found|version \S+ not defined in file",
            "library version mismatch",
        ])
        .unless(&["driver/library"])
        .options("state: old"),
    Error
        .diagnostic(&["symbol lookup error|: undefined symbol:"])
        .options("state: old"),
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
];
