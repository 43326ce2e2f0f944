use super::*;

pub const FAULT: Definition = Definition {
    name: "no-file-locks",
    summary: "The file system has no locks, as on some NFS and Lustre mounts.",
    modelled: "`flock` and `fcntl` locks fail with `ENOLCK`.",
    not_modelled: "Mounts that answer `ENOSYS`, or whose locks hold on one node only. For the \
        first, use `syscall-error`.",
    remedy: "Write to a file system with locks. For HDF5, set `HDF5_USE_FILE_LOCKING=FALSE`.",
    advice: "Say that the lock failed, and offer a way to run without it.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option("path", Kind::Path, Default("/"), "The folder.")],
    effects: |fault, setting| {
        vec![Effect::NoLocks {
            path: fault.path(setting),
        }]
    },
    audit: |run, fault| fault.when(run.takes_locks),
    reproduce: &[],
    clear_line: "this file system does not support locking",
    vague_line: "Unable to create file",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"no locks available|\bENOLCK\b|unable to lock (the )?file",
            "file locking (is )?(disabled|failed|not supported)|locking protocol",
            "(not|n.t) (appear to )?support (flock|file lock|lock)",
        ])
        .unless(&["resource temporarily unavailable"])
        .or_code(Errno, &[37]),
    Error
        .clear(&[r"\bf?lock(f|ing)?\b|filelock|_lock\b"])
        .and(&["function not implemented|operation not supported|unknown error 524"]),
    Loose
        .clear(&[r"\bf?lock(s|f|ing)?\b"])
        .and(&[
            r"<cannot>|fail|<unsupported>|unavailable|disabled|\bno (file )?lock",
            "without (file )?lock",
        ])
        .unless(&[
            "(another|other) (process|instance|job)|already (running|locked)|in use",
            "mutex|stale|held by|timed? out",
        ]),
    Error
        .diagnostic(&["unable to lock"])
        .and(&["resource temporarily unavailable"])
        .other_causes(&["syscall-error"])
        .note("Another process holds the lock, or the file system says so wrongly."),
    Error.diagnostic(&["adioi_(gen_)?set lock"]),
];
