use super::*;

pub const FAULT: Definition = Definition {
    name: "wall-time",
    summary: "The job's time limit arrives.",
    modelled: "At `when` the program gets the signal, and after the grace, `SIGKILL`. Within the \
        grace, any exit code will do for a `clear-error`.",
    not_modelled: "The scheduler's own log line, and `SLURM_JOB_END_TIME`.",
    remedy: "Ask for more time, or restart from a checkpoint.",
    advice: "Catch the signal, write a checkpoint, and say how to go on from it.",
    group: Group::Host,
    timing: Timing::Moment,
    options: &[
        option("signal", Kind::Signal, Default("SIGTERM"), "The warning."),
        option(
            "grace",
            Kind::Time,
            Default("10s"),
            "From the warning to `SIGKILL`.",
        ),
    ],
    effects: |fault, _| {
        let grace = fault.time("grace").unwrap_or_default();
        vec![Effect::Signal {
            signal: fault.number("signal"),
            grace,
        }]
    },
    audit: never,
    reproduce: &[],
    clear_line: "received SIGTERM; wrote a checkpoint at step 40",
    vague_line: "stopping",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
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
    Hint.diagnostic(&[r"user defined signal [12]|\bsignal:? 15\b|(?-i:\bSIG(TERM|XCPU)\b)"])
        .unless(&["sending|closing signal|handler"])
        .or_code(Exit, &[124, 140, 143])
        .other_causes(&["cancelled"]),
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
];
