//! Schedulers (Slurm, LSF, PBS, Grid Engine), the kernel's OOM killer, MPI, and bare signals.

use super::Signature;
use super::Weight::{Ending, Error, Hint, Noise, Root, Symptom, Weak};
use crate::codes::Family::Exit;

/// Loud lines that healthy runs print.
#[rustfmt::skip]
pub const HARMLESS: &[Signature] = &[
    Noise.of("mpi-transport", &[r"invalid comp_mask|error initializing an openfabrics device|no preset parameters were found|no openfabrics connection schemes|unable to find any relevant network interfaces"])
        .note("MPI prints this, and goes on with another transport."),
    Noise.of("cuda-error", &[r"unable to register cu\w+ factory|could not find tensorrt"]).note("TensorFlow prints this in healthy runs."),
    Hint.of("mpi-transport", &[r"max locked memory|rlimit_memlock|ibv_(create_cq|create_qp|reg_mr)\S* ([^ ]+ ){0,3}failed|memlock limit"])
        .note("This is the limit on locked memory (`ulimit -l`), not a lack of memory."),
];

#[rustfmt::skip]
pub const SCHEDULER: &[Signature] = &[
    Root.of("host-memory", &[concat!(
        r"detected [1-9]\d* oom.kill|invoked oom.killer|oom-kill:|out of memory: kill|memory cgroup out of memory|(?-i:OOMKilled\b($|[^\x22:]))|term_(memlimit|swap)",
        r"|exceeded (job |step |its |the )?(virtual )?memory limit|task(s)? [\d,-]+: out of memory|job killed: \w?mem |(?-i:State: OUT_OF_MEMORY|OUT_OF_ME(MORY|\+)[ |]+0:125)",
        r"|cgroup/oom|killed by the (\w+ )?oom.killer|exceeds job hard limit .h_(vmem|rss)|over cgroup memory limit|oom killer terminated",
    )]).with("mode: kill").fatal(),
    Ending.of("wall-time", &[concat!(
        r"due to time limit|term_(runlimit|cpulimit)|job killed: (walltime|cput)|exceeded hard wallclock|exceeds job hard limit .h_rt|cpu time limit exceeded",
        r"|(?-i:State: TIMEOUT|[ |]TIMEOUT[ |]+\d+:\d|DeadlineExceeded)|has exceeded its time limit|wall~(clock )?time (limit )?(exceeded|reached)",
    )]).or_code(Exit, &[152]).fatal(),
    Root.of("rank-death", &[r"due to node failure|(?-i:NODE_FAIL\b)|node failure on|job (\S+ )?requeued due to node|term_host|node \S+ (is down|not responding)"]).fatal(),
    Ending.of("cancelled", &[r"due to (preemption|job requeue)|term_(owner|admin|preempt|force_\w+)|(?-i:CANCELLED by \d)"]).fatal(),
    // Slurm also says this of the step that it ends after one of its tasks has failed.
    Hint.of("cancelled", &[r"\*\*\* job \d+ on \S+ cancelled at \S+ \*\*\*"]).fatal(),
    Error.of("stage-out", &[r"unable to copy file|post job file processing error|stage.?out (\w+ )?fail|failed to stage.?out"]).fatal(),
];

const RANKS: &str = concat!(
    r"(number|no\.|#) of (mpi )?(process|ranks|tasks|procs|pes\b)|\bn(um)?~(procs?|ranks|tasks)\b|(world|comm|communicator)~size",
    r"|\d (mpi )?(ranks|processes|processors|procs|tasks)\b|mpi (ranks|processes|tasks)",
);

const MISMATCH: &str = concat!(
    r"mismatch|(not|n.t|no) (match|equal|agree|divisible|divide|fit|consistent|compatible|a multiple)|\bmust (be|equal|match)|!=|differs? from",
    r"|\b(wrong|incorrect|invalid|bad|inconsistent|incompatible)\b|too (few|many)|\b(needs|requires|expected) (exactly |at least )?\d|\bbut (\w+ ){0,4}\d",
);

#[rustfmt::skip]
pub const MPI: &[Signature] = &[
    Error.of("mpi-transport", &[concat!(
        r"no components were able to be opened in the (pml|btl|mtl)|pml \w+ cannot be selected|unable to reach each other|pml add procs failed",
        r"|no (active messages|usable|remote registered memory access) transport|ofi (\w+ )?(addrinfo|fi_getinfo|endpoint open|fi_open domain)\S* failed",
        r"|fabric is not available|transport retry count exceeded|retry exceeded error|retry count between two mpi processes|failed to create ucp (worker|endpoint)",
        r"|psm2? (was unable|can.t open|could not)|ucp_ep_create\S* failed|net/ib : got completion|no socket interface found",
        r"|ofi (poll|\w+ send) failed|ucx function returned with failed status|failed to (receive|resolve) ucx (worker|endpoint)|failure in initializing endpoint",
    )]).fatal(),
    Hint.of("mpi-transport", &[r"\bucx +(error|warn)|no active ports|(port|link) (state )?(is )?down|no ib devices found|destination is unreachable|ncclsystemerror"]),
    Hint.of("mpi-transport", &[r"error (occurred )?in (p?mpi|internal)_init"]).else_from(&["library-version"])
        .note("Also a launcher that does not match the MPI library."),
    Weak.of("rank-death", &[r"(orte|prte) has lost communication|daemon has unexpectedly failed|daemon failed to report|mpi_err_proc_failed"])
        .else_from(&["mpi-transport", "host-memory"]).fatal(),
    Error.of("rank-count", &[concat!(
        r"not enough slots available|more processors requested than permitted|wrong (parameters|configuration of processes)|wrong mpi(run-| launch )call",
        r"|processors != physical processors|bad grid of processors|no domain decomposition for \d|size of the (dd|domain decomposition) grid",
        r"|cannot partition nodes as requested|mpi_err_(dims|rank): invalid|invalid rank has value|topology size \S+ (is )?(larger|greater)",
    )]),
    Weak.of("rank-count", &[RANKS, MISMATCH]).unless(&[r"noticed that|help message|primary job"]),
];

/// How a process ended, with nothing said of why.
#[rustfmt::skip]
pub const SIGNALS: &[Signature] = &[
    Ending.of("host-memory", &[r"(^|: |\d +)killed( *$|  )|\bsignal:? 9\b|(?-i:\bSIGKILL\b)"]).unless(&[r"sending|closing signal"]).or_code(Exit, &[137])
        .with("mode: kill").else_from(&["wall-time", "cancelled"]).note("SIGKILL gives no reason. `sacct -j JOB -o state,maxrss,reqmem` may."),
    Symptom.of("managed-access", &[r"\bbus error|(?-i:\bSIGBUS\b)|\bsignal:? 7\b"]).or_code(Exit, &[135]).else_from(&["disk-full", "host-memory", "segfault"])
        .note("Also a full /dev/shm, or a mapped file or the executable that was cut short while in use."),
    Symptom.of("segfault", &[r"segmentation (fault|violation)|(?-i:\bSIGSEGV\b)|\bsignal:? 11\b|exception: segfault"]).or_code(Exit, &[139])
        .else_from(&["host-memory", "managed-access"]),
    Hint.of("wall-time", &[r"user defined signal [12]|\bsignal:? 15\b|(?-i:\bSIG(TERM|XCPU)\b)"]).unless(&[r"sending|closing signal|handler"]).or_code(Exit, &[124, 140, 143])
        .else_from(&["cancelled"]),
];
