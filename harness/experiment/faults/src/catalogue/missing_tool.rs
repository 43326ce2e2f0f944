use super::*;

pub const FAULT: Definition = Definition {
    name: "missing-tool",
    summary: "Compute nodes lack a program that the login node has.",
    modelled: "No executable of that name can be found or started, also by absolute path. Listings \
        leave it out, and other programs in its folder stay.",
    not_modelled: "A copy or a hard link under another name stays.",
    remedy: "Load the tool's module in the job, or install it where compute nodes see it.",
    advice: "Tell a tool that is missing from one that failed, and say so yourself.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option("name", Kind::Text, Required, "The executable.")],
    effects: |fault, _| {
        vec![Effect::HideExecutables {
            names: vec![fault.string("name")],
        }]
    },
    audit: |run, fault| fault.with_each("name", run.tools.iter().filter(|tool| *tool != "nvcc")),
    reproduce: &[("name", Capture(TOOLS, Some("TOOL")))],
    clear_line: "gzip: command not found",
    vague_line: "the archive could not be packed",
    signs: SIGNS,
};

const TOOLS: Patterns = &[
    r"([\w.+-]+)['’]?: (?:command )?not found",
    r"(?:execve\(\)|env): ['‘]?(?:\S*/)?([\w.+-]+)",
    r"(?i)([\w.+-]+): command not found",
];

const SIGNS: &[Sign] = &[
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
        .other_causes(&["library-version", "missing-file"]),
];
