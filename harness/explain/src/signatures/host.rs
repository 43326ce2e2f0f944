//! The C library, the loader, the kernel, and the run-time libraries of C++, Fortran and Python.

use super::Signature;
use super::Weight::{Ending, Error, Hint, Root, Weak};
use crate::codes::Family::{Errno, Exit};

pub const ABSENT: &str = concat!(
    r"not (be |been )?(found|installed|located)|no such file|does not exist|\bis missing",
    r"|(cannot|can.t|could not|couldn.t|unable to|failed to) (find|locate)",
);

pub const NO_MEMORY: &str = concat!(
    r"out of (\w+ )?memory|(error|status)~out~of~memory|OutOfMemoryError|bad_alloc|\bmemoryerror|_arraymemoryerror|memory exhausted|\benomem\b",
    r"|(not enough|insufficient) (\w+ ){0,2}memory|allocation would exceed memory limit|memory allocation (of \d+ bytes )?(failed|error|failure)",
    r"|(cannot|can.t|could not|couldn.t|unable to|failed to) allocate (\w+ )?(memory|vector|\d)|\b\w?\w?alloc(\(\))? (of \d+ bytes )?failed",
    r"|(cuda|hip)malloc\w*(\(\))? failed|error allocating \d|allocation of \d+ bytes failed",
);

const WRITING: &str = r"mkdir|makedirs|creat(e|ing)|writ(e|ing)|cache|touch";

#[rustfmt::skip]
pub const ROWS: &[Signature] = &[
    Root.of("slow-io", &[r"nfs: server \S+ not responding"]).with("delay: forever"),
    Error.of("slow-io", &[r"lustre", r"timed out|was lost|evicted|slow reply"]).with("delay: forever"),
    Weak.of("slow-io", &[r"blocked for more than \d+ seconds"]).with("delay: forever").else_from(&["gpu-hang"]),
    Weak.of("soft-lockup", &[r"(soft|hard) lockup|rcu_\w+ (self-)?detected stall"]).fatal(),
    Weak.of("segfault", &[r"\]: segfault at [0-9a-f]+ ip|general protection( fault)? ip|general protection fault"]).fatal(),

    Error.of("disk-full", &[r"insufficient shared memory|out of shared memory|(not enough|no) space (\w+ ){0,2}/dev/shm"]).with("path: /dev/shm"),
    Error.of("disk-full", &[r"quota (has been )?exceeded|\bedquot\b|exceeded (\w+ ){0,2}quota|over quota"]).or_code(Errno, &[122]).with("quota: true").fatal(),
    Error.of("disk-full", &[r"no space left on|\benospc\b|(disk|file ?system) (is )?full|(not enough|insufficient|out of) (free )?(disk|storage) space|not enough free space|mpi_err_no_space"])
        .unless(&[r"inotify|semget|shmget"]).or_code(Errno, &[28]).fatal(),
    Error.of("read-only-dir", &[r"read.only ?file ?system|\berofs\b|attempt to write a readonly database"]).or_code(Errno, &[30]),
    Error.of("no-file-locks", &[r"resource temporarily unavailable", r"unable to lock"]).else_from(&["syscall-error"])
        .note("Another process holds the lock, or the file system says so wrongly."),
    Error.of("no-file-locks", &[r"no locks available|\benolck\b|unable to lock (the )?file|file locking (is )?(disabled|failed|not supported)|adioi_set_lock|locking protocol"])
        .or_code(Errno, &[37]),
    Error.of("no-file-locks", &[r"function not implemented|operation not supported|unknown error 524", r"\bf?lock(f|ing)?\b|filelock"]),
    Error.of("no-file-locks", &[r"does not (appear to )?support (flock|file lock|lock)"]),

    Error.of("unknown-user", &[concat!(
        r"uid not found|no user exists for uid|cannot find name for user id|invalid user id|i have no name|unknown (uid|userid)|you don.t exist",
        r"|(no|unable to (find|get)|could not (find|get)|failed to (find|get)) (a )?(passwd|password) (file )?entry|no username set in the environment",
        r"|getpwuid(_r)?(\(\w*\))?:? (failed|error|returned null)|user (\S+ )?not found on host|(could not|couldn.t) (look ?up|determine) (the )?(local |current )?user",
        r"|failed to look ?up user|invalid null input: name|does not exist in the passwd",
    )]),

    Error.of("library-version", &[r"version \W{1,3}[\w.]+\W{1,3} not found|version \S+ not defined in file"]).with("state: old"),
    Error.of("library-version", &[r"symbol lookup error|: undefined symbol: |hdf5 library version mismatch"]).with("state: old"),
    Error.of("library-version", &[r"error while loading shared libraries|cannot open shared object file"])
        .unless(&[r"ld_preload|mca_base_component|libibverbs: |cannot allocate memory|failed to map segment"]),
    Error.of("illegal-instruction", &[concat!(
        r"illegal instruction|(?-i:\bSIGILL\b)|\bsignal:? 4\b|trap invalid opcode|cpu (isa level is lower|does not support (x86-64-v|avx))",
        r"|verify that both the operating system and the processor support|compiled to use \w+ instructions, but these aren|built (using|with) avx\w* instructions, which",
    )]).unless(&["xid"]).or_code(Exit, &[132]).fatal(),

    Error.of("host-memory", &[NO_MEMORY]).unless(&[r"srun: "]).or_code(Errno, &[12]),
    Error.of("host-memory", &[r"killed signal terminated program|internal compiler error: killed|died due to signal 9"]).with("mode: kill"),

    Weak.of("missing-tool", &[r"command not found|^(\S*/)?\S*sh: (line )?\d+: \S+: not found|execve\(\): \S+: no such file|env: \S+: no such file|unable to find the specified executable"])
        .unless(&[r"\\r"]),
    Hint.of("missing-tool", &[]).or_code(Exit, &[127]).else_from(&["library-version", "missing-file"]),
    Weak.of("read-only-dir", &[r"permission denied|not writable", WRITING]).else_from(&["syscall-error"]),
    Weak.of("missing-file", &[r"no such file|filenotfounderror|file not found|couldn.t chdir|(file|directory|path) (\S+ )?(does not|doesn.t) exist"]).or_code(Errno, &[2]),
    Weak.of("syscall-error", &[r"permission denied"]).or_code(Errno, &[13]).with("call: openat, errno: EACCES").else_from(&["read-only-dir"]),
    Error.of("syscall-error", &[r"too many open files"]).or_code(Errno, &[24]).with("call: openat, errno: EMFILE").note("Raise `ulimit -n`."),
    Error.of("syscall-error", &[r"stale (nfs )?file handle"]).or_code(Errno, &[116]).with("call: openat, errno: ESTALE"),
    Weak.of("syscall-error", &[r"input/output error"]).or_code(Errno, &[5]).with("call: write, errno: EIO"),
    Ending.of("syscall-error", &[r"thread creation failed|pthread_create failed|can.t start new thread|fork: (retry: )?resource temporarily"])
        .with("call: clone3, errno: EAGAIN").else_from(&["host-memory"]).note("Check `ulimit -u`."),
];
