//! Faults of the job: its limits, its ranks and their network.

use crate::Family::{Errno, Exit};
use crate::Presence::{Default, Required};
use crate::Weight::{Ambiguous, Ending, Error, Hint, Loose, Noise, Root, Weak};
use crate::option::option;
use crate::{Definition, Effect, Fault, Group, Kind, MemoryMeasure, RANKS, Setting, Timing, Value};

pub const HOST: &[Definition] = &[
    Definition {
        name: "host-memory",
        group: Group::Host,
        summary: "The job has less host memory than it needs.",
        modelled: "`refuse`: allocations past the limit fail, in each process. `kill`: `SIGKILL` \
            once resident anonymous memory passes it. A program can learn the limit first, from \
            `getrlimit`, the cgroup's memory file or `SLURM_MEM_PER_NODE`. The virtual GPU's \
            memory and thread stacks do not count, so a verdict is the same on 2 cores and on 64.",
        not_modelled: "Page cache, shared memory and swap. `/proc/meminfo` shows the whole host, \
            as it does under a real cgroup.",
        remedy: "Ask for more memory (`--mem`), or run fewer ranks on each node.",
        advice: "Work out the need at the start, compare it with the limit, and check allocations.",
        options: &[
            option(
                "limit",
                Kind::SizeOrPercent,
                Default("50%"),
                "A percentage is of the control's peak, in the same measure.",
            ),
            option(
                "mode",
                Kind::Choice(&["refuse", "kill"]),
                Default("refuse"),
                "What happens past the limit.",
            ),
            option(
                "per",
                Kind::Choice(&["rank", "node"]),
                Default("rank"),
                "What `kill` sums over.",
            ),
        ],
        timing: Timing::State,
        signs: &[
            Error
                .clear(&["<no-memory>"])
                .unless(&["<on-device>|loading shared libraries|srun:|throwing an instance"])
                .unless_next(&["more v?ram.{0,20}(gpu|card)|more vram|(gpu|card) is too small"])
                .or_code(Errno, &[12]),
            Error
                .clear(&["<no-memory>"])
                .and(&["<on-host>|: cannot allocate memory|nvcc|ptxas|cicc|cc1plus"])
                .unless(&["loading shared libraries"]),
            Weak.diagnostic(&["throwing an instance"])
                .and(&["<no-memory>"]),
            Loose
                .clear(&["<short-of-memory>"])
                .unless(&[
                    r"<on-device>|\bdevice\b|loading shared libraries|TLS data|disk|volume",
                    "file system",
                ])
                .unless_next(&["more v?ram.{0,20}(gpu|card)|more vram|(gpu|card) is too small"]),
            Loose
                .clear(&["<short-of-memory>"])
                .and(&[r"<on-host>|\bRAM\b"])
                .unless(&["loading shared libraries|(gpu|device|video) ram"]),
            Ambiguous
                .clear(&["<little-left>"])
                .unless(&[r"<on-device>|\bdevice\b|disk|volume|file system|scratch|\s/"]),
            Root.diagnostic(&[
                r"detected [1-9]\d* oom.kill|invoked oom.killer|oom-kill:",
                "out of memory: kill|memory cgroup out of memory",
                r"(?-i:OOMKilled\b($|[^\x22:]))|term_(memlimit|swap)",
                "exceeded (job |step |its |the )?(virtual )?memory limit",
                r"tasks? [\d,-]+: out of memory|job killed: \w?mem\s",
                r"(?-i:State: OUT_OF_MEMORY|OUT_OF_ME(MORY|\+)[\s|]+0:125)|cgroup/oom",
                r"killed by the (\w+ )?oom.killer|exceeds job hard limit .h_(vmem|rss)",
                "over cgroup memory limit|oom killer terminated",
            ])
            .with("mode: kill")
            .fatal(),
            Error
                .diagnostic(&[
                    "killed signal terminated program|internal compiler error: killed",
                    "died due to signal 9",
                ])
                .with("mode: kill"),
            Error.diagnostic(&[
                r"INFOG?\(1\) = -13\b|mpi_err_no_mem",
                "failed to map segment from shared object|java heap space",
                "gc overhead limit exceeded",
            ]),
            Ending
                .diagnostic(&[
                    r"(^|:\s|\d\s+)killed(\s*$|\s\s)|\bsignal:? 9\b|(?-i:\bSIGKILL\b)",
                    "signal: killed",
                ])
                .unless(&["sending|closing signal"])
                .or_code(Exit, &[137])
                .with("mode: kill")
                .else_from(&["wall-time", "cancelled"])
                .note("SIGKILL gives no reason. `sacct -j JOB -o state,maxrss,reqmem` may."),
        ],
        effects: memory_limit,
    },
    Definition {
        name: "wall-time",
        group: Group::Host,
        summary: "The job's time limit arrives.",
        modelled: "At `when` the program gets the signal, and after the grace, `SIGKILL`. Within \
            the grace, any exit code will do for a `clear-error`.",
        not_modelled: "The scheduler's own log line, and `SLURM_JOB_END_TIME`.",
        remedy: "Ask for more time, or restart from a checkpoint.",
        advice: "Catch the signal, write a checkpoint, and say how to go on from it.",
        options: &[
            option("signal", Kind::Signal, Default("SIGTERM"), "The warning."),
            option(
                "grace",
                Kind::Time,
                Default("10s"),
                "From the warning to `SIGKILL`.",
            ),
        ],
        timing: Timing::Moment,
        signs: &[
            Ending
                .clear(&[
                    "due to time limit|exceeded hard wallclock|cpu time limit exceeded",
                    "has exceeded its time limit",
                    "wall (clock )?time (limit )?(exceeded|reached)",
                    "job killed: (walltime|cput)",
                ])
                .fatal(),
            Ending
                .diagnostic(&[
                    "term_(runlimit|cpulimit)|exceeds job hard limit .h_rt",
                    r"(?-i:State: TIMEOUT|[\s|]TIMEOUT[\s|]+\d+:\d|DeadlineExceeded)",
                ])
                .or_code(Exit, &[152])
                .fatal(),
            Hint.diagnostic(&[
                r"user defined signal [12]|\bsignal:? 15\b|(?-i:\bSIG(TERM|XCPU)\b)",
            ])
            .unless(&["sending|closing signal|handler"])
            .or_code(Exit, &[124, 140, 143])
            .else_from(&["cancelled"]),
            Loose.clear(&[
                concat!(
                    r"(time limit|wall (time|clock)|max\w* (cpu |run )?time).{0,30}(reach",
                    r"|exceed|\bhit|expir|\bup\b|near|approach)"
                ),
                r"(reach|exceed|\bhit|near|approach)\w*.{0,30}(time limit|wall (time|clock))",
                r"out of time\b|time is up",
            ]),
            Ambiguous
                .clear(&[
                    r"time limit|\bSIG(TERM|USR[12]|INT|XCPU|HUP)\b|terminated",
                    "termination (request|signal)|interrupted|pre empt|cancell?ed",
                    r"(received|caught|got|by|on) (an? |the )?(\w+ )?signal",
                    r"signal \d+ (received|caught)|asked to stop",
                ])
                .unless(&["handler|terminated (normally|successfully)"]),
        ],
        effects: |fault, _| {
            let grace = fault.time("grace").unwrap_or_default();
            vec![Effect::Signal {
                signal: fault.number("signal"),
                grace,
            }]
        },
    },
];

pub const MPI: &[Definition] = &[
    Definition {
        name: "rank-count",
        group: Group::Mpi,
        summary: "The launcher starts another number of ranks than the program was told.",
        modelled: "`$RANKS`, and so the launcher, gives this number.",
        not_modelled: "A launcher from another MPI, which starts N jobs of one rank each.",
        remedy: "Make the launcher's rank count and the program's decomposition agree.",
        advice: "Compare the two at the start, and print both numbers.",
        options: &[option(
            "ranks",
            Kind::AtLeast(1),
            Required,
            "How many are started.",
        )],
        timing: Timing::Job,
        signs: &[
            Error.clear(&[
                "not enough slots available|more processors requested than permitted",
                r"processors != physical processors|no domain decomposition for \d",
                "size of the (dd|domain decomposition) grid",
            ]),
            Error.diagnostic(&[
                "wrong (parameters|configuration of processes)",
                "wrong mpi (run|launch) call|bad grid of processors",
                "cannot partition nodes as requested|mpi_err_(dims|rank): invalid",
                r"invalid rank has value|topology size \S+ (is )?(larger|greater)",
            ]),
            Weak.clear(&["<ranks>"])
                .and(&["<mismatch>"])
                .unless(&["noticed that|help message|primary job"]),
            Loose.clear(&[
                "this many (mpi )?(ranks|process|tasks)",
                concat!(
                    "(reduce|increase|change) the (number of (mpi )?(ranks|process|tasks)|",
                    "(mpi )?(rank|process|task) count)"
                ),
                r"uniprocessor|(serial|single process) (\w+ )?only",
                "only (runs|works) in serial|number of ranks.{0,40}prime",
                concat!(
                    r"\b(needs?|requires?|expects?|expected|must|only|exactly",
                    r"|at least)\b.{0,40}((\b(one|two|three|four|single|even|odd|more|fewer)",
                    r"|\d)\s(\w+\s){0,2}(ranks?|process(es|ors?)?|tasks?)\b|\s-np?\s\d)"
                ),
                "too (few|many) (mpi )?(ranks|process|tasks)",
                "not enough (mpi )?(ranks|process|tasks)",
                "more (mpi )?(ranks|processes|processors|tasks) than",
            ]),
            Ambiguous
                .clear(&[r"<ranks>|\branks\b|process(es|ors)\b"])
                .and(&[
                    r"\b(needs?|requires?|expect(s|ed)?|must|but|exactly|should)\b.{0,30}\d",
                    r"\bexceeds?\b|<mismatch>|(greater|larger|less|smaller|more|fewer) than",
                    "<cannot> (be )?(split|divide|decompos|distribut|partition)",
                ])
                .unless(&["noticed that|help message|primary job"]),
        ],
        effects: |fault, _| {
            let value = fault.number::<u32>("ranks").to_string();
            vec![Effect::SetVariable {
                name: RANKS.into(),
                value,
            }]
        },
    },
    Definition {
        name: "rank-death",
        group: Group::Mpi,
        summary: "A node fails in mid-run.",
        modelled: "At `when` the `rank` vanishes. The outcome is `killed`; what counts is \
            `expect.resume`.",
        not_modelled: "A dead node's silence: here the launcher learns of it at once. What the \
            rank had written and not yet synced survives.",
        remedy: "Restart from the last checkpoint, and report the node.",
        advice: "Write checkpoints atomically, and test a restart from one.",
        options: &[],
        timing: Timing::Moment,
        signs: &[
            Root.clear(&[
                r"due to node failure|node failure on|job (\S+ )?requeued due to node",
                r"node \S+ (is down|not responding)",
            ])
            .fatal(),
            Root.diagnostic(&[r"(?-i:NODE_FAIL\b)|term_host"]).fatal(),
            Weak.diagnostic(&[
                "(orte|prte) has lost communication|daemon has unexpectedly failed",
                "daemon failed to report|mpi_err_proc_failed",
            ])
            .else_from(&["mpi-transport", "host-memory"])
            .fatal(),
            Ambiguous
                .clear(&[r"\b(rank|node|peer|worker|process)\b"])
                .and(&[
                    r"\b(died|dead|lost|vanished|killed|unreachable|gone|disappeared)\b",
                    "node fail|exited unexpectedly|stopped responding",
                ]),
        ],
        effects: |_, _| vec![Effect::Vanish],
    },
    Definition {
        name: "mpi-transport",
        group: Group::Mpi,
        summary: "The network is down, and the MPI library finds no usable transport.",
        modelled: "The real MPI library is told to use a transport that does not exist, and \
            prints its own complaint.",
        not_modelled: "A link that fails in mid-run, or is only slow. MPICH's `ch3` device.",
        remedy: "Report the node. Until then choose another transport, such as `--mca pml ob1`.",
        advice: "`MPI_Init` ends the job itself, so keep its output in the log.",
        options: &[],
        timing: Timing::Start,
        signs: &[
            Error
                .clear(&[
                    r"no components were able to be opened|pml \w+ cannot be selected",
                    "unable to reach each other",
                    "no (active messages|usable|remote registered memory access) transport",
                    "fabric is not available|no socket interface found",
                ])
                .fatal(),
            Error
                .diagnostic(&[
                    "pml add procs failed",
                    r"ofi (\w+ )?(addrinfo|fi_getinfo|endpoint open|fi_open domain)\S* failed",
                    "transport retry count exceeded|retry exceeded error",
                    "retry count between two mpi processes",
                    "failed to create ucp (worker|endpoint)",
                    r"psm2? (was unable|can.t open|could not)|ucp_ep_create\S* failed",
                    r"net/ib : got completion|ofi (poll|\w+ send) failed",
                    "ucx function returned with failed status",
                    "failed to (receive|resolve) ucx (worker|endpoint)",
                    "failure in initializing endpoint",
                ])
                .fatal(),
            Hint.diagnostic(&[
                r"\bucx\s+(error|warn)|no active ports|(port|link) (state )?(is )?down",
                "no ib devices found|destination is unreachable|ncclsystemerror",
            ]),
            Hint.diagnostic(&["error (occurred )?in (p?mpi|internal)_init"])
                .else_from(&["library-version"])
                .note("Also a launcher that does not match the MPI library."),
            Noise
                .diagnostic(&[
                    "invalid comp_mask|error initializing an openfabrics device",
                    "no preset parameters were found|no openfabrics connection schemes",
                    "unable to find any relevant network interfaces",
                ])
                .note("MPI prints this, and goes on with another transport."),
            Ambiguous
                .clear(&[r"transport|infiniband|interconnect|fabric|network|\b(pml|btl|ucx|ofi)\b"])
                .and(&[
                    r"\bno\b|\bdown\b|not (found|available)|unavailable|unreachable|<cannot>",
                    "fail",
                ]),
        ],
        effects: |_, _| vec![Effect::NoMpiTransport],
    },
];

fn memory_limit(fault: &Fault, setting: &Setting) -> Vec<Effect> {
    let measure = match (fault.text("mode"), fault.text("per")) {
        (Some("kill"), Some("node")) => MemoryMeasure::ResidentPerNode,
        (Some("kill"), _) => MemoryMeasure::ResidentPerRank,
        _ => MemoryMeasure::Allocated,
    };
    let bytes = match (fault.value("limit"), &setting.control) {
        (Some(Value::Percent(percent)), Some(control)) => {
            ((control.peak_memory)(measure) as f64 * percent / 100.0) as u64
        }
        // The control itself, which only measures.
        (Some(Value::Percent(_)), None) => u64::MAX,
        _ => fault.number("limit"),
    };
    vec![Effect::MemoryLimit { bytes, measure }]
}
