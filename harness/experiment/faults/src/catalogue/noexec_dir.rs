use super::*;

pub const FAULT: Definition = Definition {
    name: "noexec-dir",
    summary: "A folder, often the one for temporary files, is mounted `noexec`.",
    modelled: "Nothing at or below the path can be executed or mapped for execution, also by root. \
        `execve`, `mprotect` and `access` give `EACCES`, and `mmap` gives `EPERM`, so `dlopen` \
        fails. An interpreter can still read a script there. `statvfs` is a notice.",
    not_modelled: "`/proc/mounts` does not list the mount.",
    remedy: "Point `TMPDIR`, or the program's cache, at a folder whose files may be executed.",
    advice: "Check `exec` and `dlopen` of generated code. Print the path and the system's reason, \
        and say that the folder may be mounted `noexec`.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option(
        "path",
        Kind::Path,
        Default("$TMPDIR"),
        "The folder.",
    )],
    effects: |fault, setting| {
        vec![Effect::NoExec {
            path: fault.path(setting),
        }]
    },
    audit: |run, fault| fault.with_each("path", &run.executes_in),
    reproduce: &[],
    clear_line: "cannot load /tmp/kernel.so: its folder is mounted noexec",
    vague_line: "/tmp/kernel.so: failed to map segment from shared object",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[r"\bnoexec\b"])
        .and(&[r"mount|file system|partition|folder|director|\btmp|flag set"])
        .unless(&[r"\b(rw|ro|nosuid|nodev),|,(nosuid|nodev|relatime)\b"]),
    // A lack of memory gives the loader's first words too, so the reason or the folder must tell.
    Root.diagnostic(&["failed to map segment from shared object: operation not permitted"]),
    Root.diagnostic(&[r"(^|\s)(/var)?/tmp/\S+: failed to map segment from shared object\s*$"])
        .other_causes(&["host-memory"]),
    Loose.clear(&[
        r"\bnoexec\b",
        r"(not|n.t) (allow|permit)\w* (\w+ ){0,3}execut|execution (is )?(not allowed|forbidden)",
        "(folder|directory|file system|mount|partition).{0,40}(not|n.t|non).?executable",
    ]),
    Ambiguous
        .clear(&[r"\bexec(v\w*|l\w*|ut\w+)?\b|\brun(ning)?\b|\bstart|spawn|launch"])
        .and(&["permission denied"]),
    Ambiguous.diagnostic(&["failed to map segment from shared object|permission denied"]),
];
