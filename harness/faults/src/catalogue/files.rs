//! Faults of file systems.

use nix::errno::Errno;

use super::phrases::{ABSENT, ANOTHER_CAUSE};
use crate::Presence::{Default, Optional, Required};
use crate::option::option;
use crate::words::says;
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
says(&[r"(^|[^a-z])read only|\bEROFS\b|write protected|mounted ro\b"]).unless(r"read only \d|--read only|not read only|read only (property|attribute|variable|array|buffer)"),
says(&[r"((\bnot|n't|\bnon)( be)? |\bun)write?able|\bno write?able|must be write?able"]).unless(ANOTHER_CAUSE),
says(&[r"(\bno|n't have|not have|lacks?|without) write (access|permission)"]),
],
        effects: |fault, setting| vec![Effect::ReadOnly { path: fault.path(setting) }],
    },
    Definition {
        name: "disk-full",
        group: Group::Host,
        summary: "The disk or the quota fills.",
        modelled: "A short write, then `ENOSPC` or `EDQUOT`. The space is shared by all ranks on \
            a node, and deleting a file frees it. `statvfs` agrees, which is a notice.",
        not_modelled: "Space is counted in bytes, not blocks or inodes. Writes through a shared \
            mapping, and errors that a network file system holds back until `close`, are not given.",
        remedy: "Free some space or raise the quota, or write to another file system.",
        advice: "Check `write`, `fflush` and `close`. Write a new file and rename it over the old.",
        options: &[
            option("path", Kind::Path, Default("."), "The folder."),
            option("free", Kind::Size, Default("0"), "The space that is left."),
            option("quota", Kind::Flag, Default("false"), "Give `EDQUOT`, not `ENOSPC`."),
        ],
        timing: Timing::Calls,
        signs: &[
            says(&[r"no space\b|\bENOSPC\b|\bEDQUOT\b|storage full|quota.{0,20}(exceed|full|reached)|(over|exceed\w*|out of)( \w+){0,2} quota"]),
            says(&[r"(disk|file system|device|volume|storage|partition|scratch)( \w+){0,2} full\b"]).unless(r"not full"),
            says(&[r"(out of|not enough|insufficient|too little|lack of) (\w+ ){0,2}(space|storage|room)"])
                .unless("address space|memory"),
        ],
        effects: |fault, setting| {
            let quota = fault.flag("quota");
            let errno = if quota { Errno::EDQUOT } else { Errno::ENOSPC } as i32;
            vec![Effect::LimitSpace { path: fault.path(setting), free: fault.number("free"), errno }]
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
            says(&[r"no locks|\bENOLCK\b"]),
            says(&[r"\bf?lock(s|ing)?\b", r"unable|can not|can't|could not|couldn't|fail|not (support|available)|unsupported|unavailable"])
                .unless(r"(another|other) (process|instance|job)|already (running|locked)|in use"),
        ],
        effects: |fault, setting| vec![Effect::NoLocks { path: fault.path(setting) }],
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
            option("delay", Kind::TimeOrForever, Default("100ms"), "How late each call is."),
        ],
        timing: Timing::Calls,
        signs: &[says(&[
            r"\bslow|timed? out|stuck|stall|\bhung\b|hang(s|ing)|not respond|unresponsive|too long|no (answer|response)|did not (finish|return|complete)",
            r"\bI/?O\b|file|disk|storage|mount|\bNFS\b|lustre|writ|\bread|open|output|checkpoint|scratch",
        ])],
        effects: |fault, setting| {
            vec![Effect::Delay { path: fault.path(setting), delay: fault.time("delay") }]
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
        signs: &[says(&[r"no such file|\bENOENT\b|file not found"]), says(&["<path>", ABSENT])],
        effects: |fault, setting| vec![Effect::HidePath { path: fault.path(setting) }],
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
            option("call", Kind::Syscall, Required, "The system call, such as `fsync`."),
            option("errno", Kind::Errno, Default("EIO"), "The error."),
            option("path", Kind::Path, Optional, "Only at or below this path."),
            option("loses-data", Kind::Flag, Default("false"), "For `close` and `fsync`, as on NFS: only files open for writing, which really lose their second half."),
        ],
        timing: Timing::Calls,
        signs: &[says(&["<errno>"])],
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
