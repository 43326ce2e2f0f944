use nix::libc::{EDQUOT, ENOSPC};

use super::*;

pub const FAULT: Definition = Definition {
    name: "disk-full",
    summary: "The disk or the quota fills.",
    modelled: "A short write, then `ENOSPC` or `EDQUOT`, also from `fallocate`, `io_submit` and \
        `mkdir`. With `O_DIRECT` a short write ends on a block. A store to a hole in a mapped file \
        gives `SIGBUS`. The space is shared by all ranks on a node, and deleting a file frees it. \
        `statvfs` agrees, which is a notice.",
    not_modelled: "Space is counted in bytes, not blocks or inodes. Errors that a network file \
        system holds back until `close` are not given. A program that asks for io_uring is \
        `unsupported`.",
    remedy: "Free some space or raise the quota, or write to another file system.",
    advice: "Check `write`, `fflush` and `close`. Write a new file and rename it over the old.",
    group: Group::Host,
    timing: Timing::Calls,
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
    effects: |fault, setting| {
        let quota = fault.flag("quota");
        let errno = if quota { EDQUOT } else { ENOSPC };
        vec![Effect::LimitSpace {
            path: fault.path(setting),
            free: fault.number("free"),
            errno,
        }]
    },
    audit,
    reproduce: &[],
    clear_line: "write: No space left on device",
    vague_line: "short write",
    signs: SIGNS,
};

/// Each folder is full from the start, and again half-way through its files.
fn audit(run: &HealthyRun, fault: Candidate) -> Vec<Candidate> {
    let in_folder = |(folder, &bytes): (_, &u64)| {
        let full = fault.with("path", folder);
        let half_way = full.with("free", format!("{}B", bytes / 2));
        [vec![full], half_way.when(bytes > 1)].concat()
    };
    run.folders.iter().flat_map(in_folder).collect()
}

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"quota (has been |was |is )?exceeded|\bEDQUOT\b|exceeded (\w+ ){0,2}quota",
            "over quota",
        ])
        .unless(&[r"\b(api|rate|token|requests?|cpu|gpu|memory)\b"])
        .or_code(Errno, &[122])
        .options("quota: true")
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
];
