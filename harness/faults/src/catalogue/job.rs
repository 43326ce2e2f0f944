//! Faults of the job: its limits, its ranks and their network.

use super::phrases::NO_MEMORY;
use crate::Presence::{Default, Required};
use crate::option::option;
use crate::words::says;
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
// The loader's complaint comes before the program has run at all.
says(&[NO_MEMORY]).unless(r"\b(gpu|cuda|device|vram|card)\b|CUDA_|cuda(Error|Malloc)|cuMem|loading shared libraries|TLS data"),
says(&[NO_MEMORY, r"host|system (memory|RAM)|\bRAM\b|pinned|\bCPU\b|: cannot allocate memory"]).unless("loading shared libraries"),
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
        signs: &[says(&[
            r"time limit|wall (time|clock)|out of time|time is up|\bSIG(TERM|USR[12]|INT|XCPU|HUP)\b|terminated|termination (request|signal)|interrupted|pre empt|cancell?ed|(received|caught|got|by|on) (a )?signal|asked to stop",
        ])],
        effects: |fault, _| {
            let grace = fault.time("grace").unwrap_or_default();
            vec![Effect::Signal {
                signal: fault.number("signal"),
                grace,
            }]
        },
    },
];

const RANK: &str = r"\branks?\b|process(es|ors)\b|\bn?procs\b|\btasks\b|(world|comm\w*) size";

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
        signs: &[says(&[
            RANK,
            r"mismatch|(not|n't) (match|fit|equal|divi|agree)|\b(needs?|requires?|expect(s|ed)?|must|but|exactly)\b|(wrong|incorrect|invalid|bad) number|too (few|many)|!=|inconsistent",
        ])],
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
        signs: &[says(&[
            r"\b(rank|node|peer)\b",
            r"\b(died|dead|lost|vanished|killed|unreachable)\b|node fail",
        ])],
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
            says(&[r"no components were able to be opened|unable to reach each other"]),
            says(&[
                r"transport|infiniband|interconnect|fabric|\b(pml|btl|ucx|ofi)\b",
                r"\bno\b|\bdown\b|not (found|available)|unavailable|unreachable|unable|fail|can not",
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
