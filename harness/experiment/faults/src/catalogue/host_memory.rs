use super::*;
use crate::{MemoryMeasure, Value};

pub const FAULT: Definition = Definition {
    name: "host-memory",
    summary: "The job has less host memory than it needs.",
    modelled: "`refuse`: allocations past the limit fail, in each process but a shell, and never \
        in the loader. `kill`: the largest process alone gets `SIGKILL` once resident memory \
        passes it, with shared memory and the managed pages that the host has touched. A program \
        can learn the limit first, from `getrlimit`, Slurm's variable, or the cgroups. As under \
        Slurm, the limit is on the job's and the step's cgroup, above the one in \
        `/proc/self/cgroup`, and the root has none. The virtual GPU's memory and thread stacks do \
        not count, so a verdict is the same on 2 cores and on 64.",
    not_modelled: "Page cache, swap, and cgroups of version 1. Managed pages stay charged after a \
        kernel has used them. `/proc/meminfo` shows the whole host, as under a real cgroup.",
    remedy: "Ask for more memory (`--mem`), or run fewer ranks on each node.",
    advice: "Work out the need at the start, compare it with the limit, and check allocations.",
    group: Group::Host,
    timing: Timing::State,
    options: &[
        option(
            "limit",
            Kind::SizeOrPercent,
            Default("50%"),
            "A percentage is of the control's peak, in the same measure. If start-up would not fit \
            in that, it is raised so that the program's data meets it.",
        ),
        option(
            "mode",
            Kind::Choice(&["refuse", "kill"]),
            Default("refuse"),
            "What happens past the limit.",
        ),
        option(
            "per",
            Kind::Choice(&["rank", "node", "cpu"]),
            Default("rank"),
            "What `kill` sums over. `cpu` is `rank` as `--mem-per-cpu` asks for it, which sets \
            `SLURM_MEM_PER_CPU` and not `SLURM_MEM_PER_NODE`.",
        ),
    ],
    effects,
    audit,
    reproduce: &[],
    clear_line: "malloc: Cannot allocate memory",
    vague_line: "CUDA error: out of memory",
    signs: SIGNS,
};

fn effects(fault: &Fault, setting: &Setting) -> Vec<Effect> {
    let measure = match (fault.text("mode"), fault.text("per")) {
        (Some("kill"), Some("node")) => MemoryMeasure::ResidentPerNode,
        (Some("kill"), _) => MemoryMeasure::ResidentPerRank,
        _ => MemoryMeasure::Allocated,
    };
    let bytes = match (fault.value("limit"), &setting.control) {
        (Some(Value::Percent(percent)), Some(control)) => (control.memory_limit)(*percent, measure),
        // The control itself, which only measures.
        (Some(Value::Percent(_)), None) => u64::MAX,
        _ => fault.number("limit"),
    };
    vec![match fault.text("per") {
        Some("cpu") => Effect::MemoryLimitPerCpu { bytes, measure },
        _ => Effect::MemoryLimit { bytes, measure },
    }]
}

fn audit(run: &HealthyRun, fault: Candidate) -> Vec<Candidate> {
    let limited = |percent: f64| fault.with("limit", format!("{percent:.1}%"));
    let refused = run.too_little_allocated.map(limited);
    let killed = run
        .too_little_resident
        .map(limited)
        .map(|it| it.with("mode", "kill"));
    refused.into_iter().chain(killed).collect()
}

const SIGNS: &[Sign] = &[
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
    .options("mode: kill")
    .fatal(),
    Error
        .diagnostic(&[
            "killed signal terminated program|internal compiler error: killed",
            "died due to signal 9",
        ])
        .options("mode: kill"),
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
        .options("mode: kill")
        .other_causes(&["wall-time", "cancelled"])
        .note("SIGKILL gives no reason. `sacct -j JOB -o state,maxrss,reqmem` may."),
];
