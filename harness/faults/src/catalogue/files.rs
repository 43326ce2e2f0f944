//! Faults of file systems.

use nix::libc::{EDQUOT, ENOSPC};

use crate::Family::Errno;
use crate::Presence::{Default, Optional, Required};
use crate::Weight::{Ambiguous, Ending, Error, Hint, Loose, Root, Weak};
use crate::option::option;
use crate::{Definition, Effect, Group, Kind, Timing};

pub const FAULTS: &[Definition] = &[
    Definition {
        name: "read-only-dir",
        group: Group::Host,
        summary: "Compute nodes mount a folder, often the home, read-only.",
        modelled: "Everything at or below the path acts as a read-only mount, by any route \
            (symlink, `..`, directory descriptor), also for root and static binaries. The path \
            need not exist. Reads work, so a warm cache still serves. `statvfs` is a notice.",
        not_modelled: "`/proc/mounts` does not list the mount. After a late start, stores to a \
            shared mapping still work, though writes to open files fail.",
        remedy: "Point the program's cache or output at a writable folder, or fill the cache on \
            the login node first.",
        advice: "Check each create and write, and print the path with the system's reason.",
        options: &[option("path", Kind::Path, Default("~"), "The folder.")],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[r"read.?only file system|\bEROFS\b|attempt to write a readonly database"])
                .or_code(Errno, &[30]),
            Loose
                .clear(&[r"(^|[^a-z])read only|write protected|mounted (as )?ro\b"])
                .unless(&[
                    r"read only \d|(must|should) be read only",
                    concat!(
                        "read only (property|attribute|variable|array|buffer|memory|mode",
                        "|access|transaction)"
                    ),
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
                concat!(
                    r"(\bno|n.t have|not have|lacks?|without|missing|needs?) write (access",
                    "|permission)"
                ),
                r"(\bno|n.t have|not have) permissions? to write",
                "(not|n.t) (allow|permit|accept) writ",
                "(not|n.t) (allowed|permitted) to write",
                "writ(es|ing) (is |are )?(not allowed|forbidden|disabled)",
                "write (access|permission) (is |was )?(denied|required)",
            ]),
            Weak.diagnostic(&["permission denied|not writable"])
                .and(&["mkdir|makedirs|creat(e|ing)|writ(e|ing)|cache|touch"])
                .else_from(&["syscall-error"]),
            Weak.diagnostic(&[r"cannot cache function \S+ no locator available"])
                .note(
                    "Numba found no folder in which it can write its cache. Set \
                    `NUMBA_CACHE_DIR`.",
                ),
        ],
        effects: |fault, setting| {
            vec![Effect::ReadOnly {
                path: fault.path(setting),
            }]
        },
    },
    Definition {
        name: "disk-full",
        group: Group::Host,
        summary: "The disk or the quota fills.",
        modelled: "A short write, then `ENOSPC` or `EDQUOT`. The space is shared by all ranks on \
            a node, and deleting a file frees it. `statvfs` agrees, which is a notice.",
        not_modelled: "Space is counted in bytes, not blocks or inodes. Writes through a shared \
            mapping, and errors that a network file system holds back until `close`, are not \
            given.",
        remedy: "Free some space or raise the quota, or write to another file system.",
        advice: "Check `write`, `fflush` and `close`. Write a new file and rename it over the old.",
        options: &[
            option("path", Kind::Path, Default("."), "The folder."),
            option("free", Kind::Size, Default("0"), "The space that is left."),
            option(
                "quota",
                Kind::Flag,
                Default("false"),
                "Give `EDQUOT`, not `ENOSPC`.",
            ),
        ],
        timing: Timing::Calls,
        signs: &[
            Error
                .clear(&[
                    r"quota (has been |was |is )?exceeded|\bEDQUOT\b|exceeded (\w+ ){0,2}quota",
                    "over quota",
                ])
                .unless(&[r"\b(api|rate|token|requests?|cpu|gpu|memory)\b"])
                .or_code(Errno, &[122])
                .with("quota: true")
                .fatal(),
            Error
                .clear(&[
                    r"no space left|\bENOSPC\b|(disk|file system|storage) (is )?full\b",
                    "(not enough|insufficient|out of) (free )?(disk|storage) space",
                    "not enough free space|mpi_err_no_space",
                ])
                .unless(&["inotify|semget|shmget"])
                .or_code(Errno, &[28])
                .fatal(),
            Loose
                .clear(&[
                    r"\bno (more |free |disk )*space\b",
                    concat!(
                        r"(disk|file system|device|volume|storage|partition|scratch|drive)\s",
                        r"(\S+\s){0,3}(full|filled up)\b"
                    ),
                    r"full (disk|file system)\W*$",
                ])
                .unless(&[
                    "memory|queue|buffer",
                    "space (in|between|after|before) (the |an? )?(name|string|line|field|table)",
                ]),
            Loose
                .clear(&[
                    concat!(
                        r"(out of|not enough|insufficient|too little|lack of|low on) (\w+ ){0,2}",
                        "(space|storage)"
                    ),
                    r"\blow (disk|free) space",
                    r"space (is )?(exhausted|(too )?low\b|ran out|has run out)",
                    "(no|not enough|out of) room.{0,30}(disk|file system|volume|scratch)",
                ])
                .unless(&["address space|memory|(heap|swap|stack|work) space"]),
            Loose
                .clear(&[
                    "quota.{0,20}(exceed|full|reached|exhausted|used up)",
                    r"(over|exceed\w*|out of|reached|hit)\s(\w+\s){0,2}quota",
                ])
                .unless(&[r"\b(api|rate|token|requests?|cpu|gpu|memory)\b"]),
            Loose
                .clear(&["disk|volume|file system|partition|scratch|storage|space"])
                .and(&["<little-left>"])
                .unless(&["memory"]),
            Ambiguous
                .clear(&[
                    "<little-left>",
                    "(not|n.t) fit (on|in) (the )?(disk|volume|file system|partition)",
                    r"free (up )?(some )?(disk )?space (and|on|in|or)\b",
                    "needs more (disk )?space",
                ])
                .unless(&[r"memory|\bv?ram\b|gpu|cuda"]),
            Hint.diagnostic(&[
                r"iostream error|basic_ios::clear|unexpected pos \d+ vs \d+",
                r"file write failed|\d+ requested and \d+ written|short write",
            ]),
        ],
        effects: |fault, setting| {
            let quota = fault.flag("quota");
            let errno = if quota { EDQUOT } else { ENOSPC };
            vec![Effect::LimitSpace {
                path: fault.path(setting),
                free: fault.number("free"),
                errno,
            }]
        },
    },
    Definition {
        name: "no-file-locks",
        group: Group::Host,
        summary: "The file system has no locks, as on some NFS and Lustre mounts.",
        modelled: "`flock` and `fcntl` locks fail with `ENOLCK`.",
        not_modelled: "Mounts that answer `ENOSYS`, or whose locks hold on one node only. For the \
            first, use `syscall-error`.",
        remedy: "Write to a file system with locks. For HDF5, set `HDF5_USE_FILE_LOCKING=FALSE`.",
        advice: "Say that the lock failed, and offer a way to run without it.",
        options: &[option("path", Kind::Path, Default("/"), "The folder.")],
        timing: Timing::Calls,
        signs: &[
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
                .else_from(&["syscall-error"])
                .note("Another process holds the lock, or the file system says so wrongly."),
            Error.diagnostic(&["adioi_(gen_)?set lock"]),
        ],
        effects: |fault, setting| {
            vec![Effect::NoLocks {
                path: fault.path(setting),
            }]
        },
    },
    Definition {
        name: "slow-io",
        group: Group::Host,
        summary: "Storage is slow, or a mount is stuck.",
        modelled: "Calls at or below the path are delayed, or never return. Other threads and \
            ranks go on.",
        not_modelled: "The delay is for each call, whatever its size. Page faults on mapped \
            files are not delayed.",
        remedy: "Use the cluster's parallel or node-local scratch, and report a stuck mount.",
        advice: "Write from a thread that the rest can time out on, and name the path.",
        options: &[
            option("path", Kind::Path, Default("."), "The folder."),
            option(
                "delay",
                Kind::TimeOrForever,
                Default("100ms"),
                "How late each call is.",
            ),
        ],
        timing: Timing::Calls,
        signs: &[
            Root.clear(&[r"nfs: server \S+ not responding"])
                .with("delay: forever"),
            Error
                .diagnostic(&["lustre"])
                .and(&["timed out|was lost|evicted|slow reply"])
                .with("delay: forever"),
            Weak.diagnostic(&[r"blocked for more than \d+ seconds"])
                .unless(&[r"nvidia|\bnv_|uvm"])
                .with("delay: forever")
                .else_from(&["gpu-hang"]),
            Loose
                .clear(&[r"\bI/?O\b|file system|disk|storage|mount|\bNFS\b|lustre|gpfs|scratch"])
                .and(&[r"\bslow|<stuck>"]),
            Ambiguous
                .clear(&[r"file|writ|\bread|open|output|checkpoint|sync|flush"])
                .and(&[r"\bslow|<stuck>|took [\d.]+ m?s.{0,30}(limit|more than|longer)"]),
            Ambiguous.clear(&[r"timed out\W+/"]),
        ],
        effects: |fault, setting| {
            vec![Effect::Delay {
                path: fault.path(setting),
                delay: fault.time("delay"),
            }]
        },
    },
    Definition {
        name: "missing-file",
        group: Group::Host,
        summary: "The job cannot see a file or a volume.",
        modelled: "Every call at or below the path gives `ENOENT`, and listings leave it out.",
        not_modelled: "Files that are already open stay readable.",
        remedy: "Give an absolute path on a file system that the compute nodes mount.",
        advice: "Print the path that could not be opened, with the system's reason.",
        options: &[option("path", Kind::Path, Required, "The file or folder.")],
        timing: Timing::Calls,
        signs: &[
            Weak.clear(&[
                r"no such file|\bENOENT\b|file not found|nosuchfile",
                r"(file|directory|folder|path) (\S+ )?(does not|doesn.t) exist",
                r"(file|directory|folder) (\S+ )?(was |is )?(not found|missing)",
                r"<cannot> find (the )?(\w+ )?(file|directory|folder)",
            ])
            .or_code(Errno, &[2]),
            Weak.diagnostic(&["couldn.t chdir"]),
            Ambiguous.clear(&["<path>"]).and(&["<absent>"]),
        ],
        effects: |fault, setting| {
            vec![Effect::HidePath {
                path: fault.path(setting),
            }]
        },
    },
    Definition {
        name: "syscall-error",
        group: Group::Host,
        summary: "Any other system call fails.",
        modelled: "The call is not made, and gives the errno; but `close` still closes. A name \
            also stands for its variants: `open` for `openat`, `write` for `writev`. With no \
            `path`, wrappers and the loader are spared.",
        not_modelled: "Whether the real call can give that errno. Calls that the C library \
            answers without the kernel, such as `clock_gettime`.",
        remedy: "Look up the errno for that call.",
        advice: "Check the call's result, and print the system's reason.",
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
                "For `close` and `fsync`, as on NFS: only files open for writing, which \
                    really lose their second half.",
            ),
        ],
        timing: Timing::Calls,
        signs: &[
            Ambiguous.clear(&["<errno>"]),
            Weak.diagnostic(&["permission denied"])
                .or_code(Errno, &[13])
                .with("call: openat, errno: EACCES")
                .else_from(&["read-only-dir"]),
            Error
                .diagnostic(&["too many open files"])
                .or_code(Errno, &[24])
                .with("call: openat, errno: EMFILE")
                .note("Raise `ulimit -n`."),
            Error
                .diagnostic(&["stale (nfs )?file handle"])
                .or_code(Errno, &[116])
                .with("call: openat, errno: ESTALE"),
            Weak.diagnostic(&["input/output error"])
                .or_code(Errno, &[5])
                .with("call: write, errno: EIO"),
            Ending
                .diagnostic(&[
                    "thread creation failed|pthread_create failed|can.t start new thread",
                    "unable to create (new )?native thread",
                    "fork: (retry: )?resource temporarily",
                ])
                .with("call: clone3, errno: EAGAIN")
                .else_from(&["host-memory"])
                .note("Check `ulimit -u`."),
        ],
        effects: |fault, setting| {
            vec![Effect::FailSyscall {
                call: fault.name_in("call"),
                errno: fault.number("errno"),
                path: fault.text("path").map(setting.resolve),
                loses_data: fault.flag("loses-data"),
            }]
        },
    },
];
