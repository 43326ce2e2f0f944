use super::*;

pub const FAULT: Definition = Definition {
    name: "gpu-hang",
    summary: "The GPU freezes.",
    modelled: "Work never completes: queries say \"not ready\" and waits block, or end with 702 \
        after the watchdog's time.",
    not_modelled: "A process that cannot be killed.",
    remedy: "Restart on another node, and report this one: its GPU needs a reset.",
    advice: "Poll with a deadline where you would wait, and say that the GPU does not answer.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option(
        "watchdog",
        Kind::Time,
        Optional,
        "When a wait gives up.",
    )],
    effects: |fault, _| {
        gpu(GpuEffect::Hang {
            watchdog: fault.time("watchdog"),
        })
    },
    audit: |run, fault| run.early_and_late(fault.with("watchdog", "100ms"), run.late_launch),
    reproduce: &[],
    clear_line: "the launch timed out and was terminated",
    vague_line: "sync failed",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"launch time(d )?out|\bgpu (hang|hung|is (hung|frozen|locked up))",
            "gpu is probably locked",
        ])
        .or_code(Cuda, &[702, 6])
        .options("watchdog: 2s")
        .fatal(),
    Error
        .diagnostic(&[r"ring \w+ timeout"])
        .or_code(Xid, &[8, 109, 119])
        .fatal(),
    Weak.diagnostic(&["watchdog caught collective operation timeout|watchdog got stuck"])
        .other_causes(&["rank-death", "mpi-transport"])
        .fatal(),
    Weak.diagnostic(&[r"blocked for more than \d+ seconds"])
        .and(&[r"nvidia|\bnv_|uvm"]),
    Loose
        .clear(&["gpu|cuda|device|kernel"])
        .and(&["<stuck>|watchdog"]),
    Ambiguous
        .clear(&[r"launch|stream|\bevent\b"])
        .and(&["<stuck>|watchdog"]),
];
