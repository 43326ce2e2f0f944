use nix::libc::ESTALE;

use super::*;

pub const FAULT: Definition = Definition {
    name: "stale-handle",
    summary: "Another node has replaced or removed a file that the job has open on NFS.",
    modelled: "Reading, writing, syncing or listing what is open at or below the path gives \
        `ESTALE`. Opening by name still works, since the kernel then looks the file up again.",
    not_modelled: "A file that is opened afresh is stale too, so give `times` to test a program \
        that reopens it. `fstat`, `close`, locks and mapped pages keep working.",
    remedy: "Run again, and let no node replace or remove a file that another has open.",
    advice: "Check reads and writes. On `ESTALE`, open the file again by name, or print the path \
        with the system's reason.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[option("path", Kind::Path, Required, "The file or folder.")],
    effects: |fault, setting| {
        let fail = |call: &str| Effect::FailSyscall {
            call: call.into(),
            errno: ESTALE,
            path: Some(fault.path(setting)),
            loses_data: false,
        };
        CALLS_ON_A_HANDLE.map(fail).into()
    },
    audit: |run, fault| match run.ranks_in_step {
        0 | 1 => Vec::new(),
        _ => fault.with_each("path", run.rewritten.keys()),
    },
    reproduce: &[("path", Capture(PATHS, Some("FILE")))],
    clear_line: "cat: /scratch/mesh.dat: Stale file handle",
    vague_line: "read failed with error 116",
    signs: SIGNS,
};

/// The calls that use the handle which `open` got. `read` and `write` include their variants.
const CALLS_ON_A_HANDLE: [&str; 9] = [
    "read",
    "write",
    "copy_file_range",
    "sendfile",
    "splice",
    "ftruncate",
    "fsync",
    "fdatasync",
    "getdents64",
];

const SIGNS: &[Sign] = &[
    Error
        .clear(&[r"stale (nfs |network )?file handle|\bESTALE\b"])
        .or_code(Errno, &[116]),
    Loose.clear(&[r"handle (is|was|went|has gone|has become) stale|stale (nfs )?handle"]),
];
