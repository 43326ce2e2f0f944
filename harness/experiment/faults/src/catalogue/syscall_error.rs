use super::*;

pub const FAULT: Definition = Definition {
    name: "syscall-error",
    summary: "Any other system call fails.",
    modelled: "The call is not made, and gives the errno; but `close` still closes. A name also \
        stands for its variants: `open` for `openat`, `write` for `writev`. With no `path`, \
        wrappers and the loader are spared.",
    not_modelled: "Whether the real call can give that errno. Calls that the C library answers \
        without the kernel, such as `clock_gettime`.",
    remedy: "Look up the errno for that call.",
    advice: "Check the call's result, and print the system's reason.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[
        option(
            "call",
            Kind::Syscall,
            Required,
            "The system call, such as `fsync`.",
        ),
        option("errno", Kind::Errno, Default("EIO"), "The error."),
        option("path", Kind::Path, Optional, "Only at or below this path."),
        option(
            "loses-data",
            Kind::Flag,
            Default("false"),
            "For `close` and `fsync`, as on NFS: only files open for writing, which really \
                lose their second half.",
        )
        .checked_by(needs_write_back),
    ],
    effects: |fault, setting| {
        vec![Effect::FailSyscall {
            call: fault.string("call"),
            errno: fault.number("errno"),
            path: fault.text("path").map(setting.resolve),
            loses_data: fault.flag("loses-data"),
        }]
    },
    audit,
    reproduce: &[("call", Fixed("openat"))],
    clear_line: "open: Input/output error",
    vague_line: "open returned -1",
    signs: SIGNS,
};

/// The last write to each file finds the disk full. `disk-full` cannot show that: emptying a
/// rewritten file makes room for it, and a careful write stops the program before a careless one.
fn audit(run: &HealthyRun, fault: Candidate) -> Vec<Candidate> {
    let full = fault.with("call", "write").with("errno", "ENOSPC");
    let at_last_write = |(file, writes)| full.with("path", file).with("nth", writes);
    let files = run.rewritten.iter().chain(&run.outputs);
    files.map(at_last_write).collect()
}

fn needs_write_back(fault: &Fault) -> Result<(), &'static str> {
    let writes_back = matches!(fault.text("call"), Some("close" | "fsync" | "fdatasync"));
    if fault.flag("loses-data") && !writes_back {
        return Err("`loses-data` goes with `close`, `fsync` and `fdatasync`");
    }
    Ok(())
}

const SIGNS: &[Sign] = &[
    Ambiguous.clear(&["<errno>"]),
    Weak.diagnostic(&["permission denied"])
        .or_code(Errno, &[13])
        .options("call: openat, errno: EACCES")
        .other_causes(&["read-only-dir"]),
    Error
        .diagnostic(&["too many open files"])
        .or_code(Errno, &[24])
        .options("call: openat, errno: EMFILE")
        .other_causes(&["resource-limit"])
        .note("Raise `ulimit -n`."),
    Weak.diagnostic(&["input/output error"])
        .or_code(Errno, &[5])
        .options("call: write, errno: EIO"),
];
