use super::*;
use crate::units::format_size;

pub const FAULT: Definition = Definition {
    name: "small-shm",
    summary: "The node or the container has too little shared memory in `/dev/shm`.",
    modelled: "A tmpfs of this size, which all ranks on a node share. `ftruncate` and `mmap` \
        succeed, `posix_fallocate` and `write` give `ENOSPC`, and to touch a page past the size \
        gives `SIGBUS`. Pages that are never touched cost nothing. `statvfs` agrees, which is a \
        notice.",
    not_modelled: "A driver cannot pin a page that the process has neither touched nor reserved. \
        `memfd_create` and System V segments have no limit, as in Docker.",
    remedy: "Give the container more (`--shm-size`), clear `/dev/shm`, or use fewer workers.",
    advice: "Reserve a segment with `posix_fallocate`, and name `/dev/shm` if that fails.",
    group: Group::Host,
    timing: Timing::Job,
    options: &[option(
        "size",
        Kind::Size,
        Default("64MiB"),
        "The size of `/dev/shm`. The default is Docker's.",
    )],
    effects: |fault, _| {
        let size = fault.number("size");
        vec![Effect::SmallShm { size }]
    },
    audit: |run, fault| {
        let size = |bytes| format_size(bytes).replace(' ', "");
        fault.with_each("size", run.too_little_shared_memory.map(size))
    },
    reproduce: &[],
    clear_line: "cannot reserve 8 MiB in /dev/shm: No space left on device",
    vague_line: "Bus error (core dumped)",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Root.clear(&[
        "(insufficient|out of) shared memory",
        "(creating|create|extend|allocate) shared memory segment",
    ])
    .unless(&["<gpu>|kernel|block|permission"])
    .fatal(),
    Root.clear(&[r"\bshm\b|shared memory|\bsem_open|/torch_\d"])
        .and(&["no space left|not enough space"])
        .fatal(),
    Loose
        .clear(&[r"\bshm\b|shared memory"])
        .and(&[
            r"too (small|little|low)|\bfull\b|not enough|insufficient|exhausted|\bno (room|space)",
            r"(not|n.t) (fit|have enough)|<little-left>|\bshm size|(increase|enlarge|raise)\b",
        ])
        .unless(&["per (block|multiprocessor)|kernel|permission"]),
    Root.diagnostic(&["failed to extend /dev/shm/"]).fatal(),
    Ambiguous.clear(&[r"no space left|\bENOSPC\b"]),
];
