use super::*;

pub const FAULT: Definition = Definition {
    name: "rank-stall",
    summary: "One rank stops and stays alive, as on a node that is swapping or cut off.",
    modelled: "At `when` every thread of the `rank`, by default rank 0, stands still. Its \
        connections stay open and the launcher sees nothing, so the outcome is `hang` unless \
        another rank gives up within the `timeout`.",
    not_modelled: "A rank that is only slow, or in which other threads still answer.",
    remedy: "Restart from the last checkpoint, and report the node of the rank that did not \
        answer.",
    advice: "Wait for other ranks with a deadline, then say who did not answer and end the job.",
    group: Group::Mpi,
    timing: Timing::Moment,
    options: &[],
    effects: |_, _| vec![Effect::Stall],
    audit: |run, fault| match run.ranks_in_step {
        0 | 1 => Vec::new(),
        ranks => vec![fault.with("rank", ranks - 1).at_the_first_line()],
    },
    reproduce: &[("rank", Fixed("1"))],
    clear_line: "rank 2 has not answered for 60 s",
    vague_line: "receive failed",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            r"ranks? [\d,\s]+failed to pass monitored ?barrier",
            r"timed out waiting \d+\s?ms for (recv|send) operation to complete",
            r"one or more tensors were submitted to be reduced.*waiting for remainder of ranks",
            r"\brank \d+ (has )?(stopped (answering|responding)|is stalled|has stalled)",
        ])
        .fatal(),
    Loose
        .clear(&[
            concat!(
                r"\b(ranks?|peers?|workers?|neighbou?rs?) (\d+ )?(\w+ ){0,2}(unresponsive|stalled",
                r"|(not|n.t|never|stopped|no longer) (respond|answer))"
            ),
            concat!(
                r"(<stuck>|gave up|giving up).{0,60}\b(for|from) (\w+ ){0,2}",
                r"(ranks?|peers?|workers?|neighbou?rs?)\b"
            ),
        ])
        .unless(&["<gpu>|file system|mount"]),
    Ambiguous
        .clear(&[concat!(
            r"\b(ranks|peers?|workers?|neighbou?rs?|processes|barrier|collective|halo)\b",
            r"|all ?(reduce|gather|to ?all)|\bmpi_\w+|\b(for|from|on) (rank|process|node)\b"
        )])
        .and(&["<stuck>|deadlock|watchdog|heartbeat|gave up|giving up|no (reply|message)"]),
    Ambiguous.clear(&[
        r"\b(rank|process|node) \d+ (\w+ ){0,2}(<stuck>|silent|(not|n.t|never) (arriv|repl|reach))",
    ]),
];
