use super::*;

pub const FAULT: Definition = Definition {
    name: "wall-time",
    summary: "The job's time limit arrives.",
    modelled: "At `when` every process of the job gets the signal, as under Slurm, and after the \
        grace, `SIGKILL`. So a script that does not trap it ends the job at once, and `mpirun` \
        kills its ranks within seconds, while `srun`'s tasks get the whole grace. Within the \
        grace, any exit code will do for a `clear-error`.",
    not_modelled: "The scheduler's own log line, and `SLURM_JOB_END_TIME`. The shell around a \
        `command` that is one simple command gets no signal.",
    remedy: "Ask for more time, or restart from a checkpoint.",
    advice: "Catch the signal, write a checkpoint, and say how to go on from it. Start ranks with \
        `srun`, and have a script `exec` its program, or trap the signal and wait.",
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
        option(
            "to",
            Kind::Choice(&["job", "shell", "program"]),
            Default("job"),
            "Who is warned: every process; only the command's own, as with `sbatch --signal=B:`; \
             or only the program.",
        ),
    ],
    effects: |fault, _| {
        let grace = fault.time("grace").unwrap_or_default();
        let signal = fault.number("signal");
        vec![match fault.text("to") {
            Some("shell") => Effect::SignalCommand { signal, grace },
            Some("program") => Effect::Signal { signal, grace },
            _ => Effect::SignalJob { signal, grace },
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
