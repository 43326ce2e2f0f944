use super::*;

pub const FAULT: Definition = Definition {
    name: "read-only-dir",
    summary: "Compute nodes mount a folder, often the home, read-only.",
    modelled: "Everything at or below the path acts as a read-only mount, by any route (symlink, \
        `..`, directory descriptor), also for root and static binaries. The path need not exist. \
        Reads work, so a warm cache still serves. `statvfs` is a notice. The run's home is also \
        the one in the passwd entry, where Java and OpenSSH look for it.",
    not_modelled: "`/proc/mounts` does not list the mount. After a late start, stores to a shared \
        mapping still work, though writes to open files fail.",
    remedy: "Point the program's cache or output at a writable folder, or fill the cache on the \
        login node first.",
    advice: "Check each create and write, and print the path with the system's reason.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option("path", Kind::Path, Default("~"), "The folder.")],
    effects: |fault, setting| {
        vec![Effect::ReadOnly {
            path: fault.path(setting),
        }]
    },
    audit: |run, fault| fault.with_each("path", run.folders.keys()),
    reproduce: &[("path", Capture(PATHS, None))],
    clear_line: "cannot create /home/a/.cache/k: Read-only file system",
    vague_line: "cannot open the output file",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[r"read.?only file system|\bEROFS\b|attempt to write a readonly database"])
        .or_code(Errno, &[30]),
    Loose
        .clear(&[r"(^|[^a-z])read only|write protected|mounted (as )?ro\b"])
        .unless(&[
            r"read only \d|(must|should) be read only",
            "read only (property|attribute|variable|array|buffer|memory|mode|access|transaction)",
            r"(array|buffer|attribute|destination|property) (\S+ )?(is )?read only",
            r"\bopen(ing|ed)\s(\S*\w\s){0,3}read only",
        ]),
    Loose
        .clear(&[
            r"((\bnot|n.t|\bnon)( be| a)? |\bun)(readable(/| or | and ))?write?able",
            r"\b(no|any|find an?) write?able|<must> be write?able",
        ])
        .unless(&["<another-cause>|array|buffer|tensor"]),
    Loose.clear(&[
        r"(\bno|n.t have|not have|lacks?|without|missing|needs?) write (access|permission)",
        r"(\bno|n.t have|not have) permissions? to write",
        "(not|n.t) (allow|permit|accept) writ",
        "(not|n.t) (allowed|permitted) to write",
        "writ(es|ing) (is |are )?(not allowed|forbidden|disabled)",
        "write (access|permission) (is |was )?(denied|required)",
    ]),
    Weak.diagnostic(&["permission denied|not writable"])
        .and(&["mkdir|makedirs|creat(e|ing)|writ(e|ing)|cache|touch"])
        .other_causes(&["syscall-error"]),
    Weak.diagnostic(&[r"cannot cache function \S+ no locator available"])
        .note(
            "Numba found no folder in which it can write its cache. Set \
            `NUMBA_CACHE_DIR`.",
        ),
];
