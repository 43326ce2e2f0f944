use super::*;

pub const FAULT: Definition = Definition {
    name: "rank-death",
    summary: "A node fails in mid-run.",
    modelled: "At `when` the `rank` vanishes. The outcome is `killed`; what counts is \
        `expect.resume`.",
    not_modelled: "A dead node's silence: here the launcher learns of it at once. What the rank \
        had written and not yet synced survives.",
    remedy: "Restart from the last checkpoint, and report the node.",
    advice: "Write checkpoints atomically, and test a restart from one.",
    group: Group::Mpi,
    timing: Timing::Moment,
    options: &[],
    effects: |_, _| vec![Effect::Vanish],
    audit: never,
    reproduce: &[("rank", Fixed("1"))],
    clear_line: "rank 2 died",
    vague_line: "receive failed",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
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
    .other_causes(&["mpi-transport", "host-memory"])
    .fatal(),
    Ambiguous
        .clear(&[r"\b(rank|node|peer|worker|process)\b"])
        .and(&[
            r"\b(died|dead|lost|vanished|killed|unreachable|gone|disappeared)\b",
            "node fail|exited unexpectedly|stopped responding",
        ]),
];
