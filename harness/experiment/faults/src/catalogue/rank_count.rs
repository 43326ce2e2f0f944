use super::*;
use crate::RANKS;

pub const FAULT: Definition = Definition {
    name: "rank-count",
    summary: "The launcher starts another number of ranks than the program was told.",
    modelled: "`$RANKS`, and so the launcher, gives this number.",
    not_modelled: "A launcher from another MPI, which starts N jobs of one rank each.",
    remedy: "Make the launcher's rank count and the program's decomposition agree.",
    advice: "Compare the two at the start, and print both numbers.",
    group: Group::Mpi,
    timing: Timing::Job,
    options: &[option(
        "ranks",
        Kind::AtLeast(1),
        Required,
        "How many are started.",
    )],
    effects: |fault, _| {
        let value = fault.number::<u32>("ranks").to_string();
        vec![Effect::SetVariable {
            name: RANKS.into(),
            value,
        }]
    },
    audit: never,
    reproduce: &[("ranks", Fixed("3"))],
    clear_line: "this grid needs 4 ranks, but 3 were started",
    vague_line: "bad decomposition",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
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
];
