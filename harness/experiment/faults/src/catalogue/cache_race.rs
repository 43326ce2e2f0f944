use std::collections::BTreeMap;
use std::time::Duration;

use super::*;
use crate::{Plan, Race};

pub const FAULT: Definition = Definition {
    name: "cache-race",
    summary: "Many ranks or jobs fill one cold kernel cache at once.",
    modelled: "The program runs two or more times, with its ranks in a forced order, and gets the \
        worst verdict. First all the ranks find a file or a folder below the path missing, and \
        then all make it. Next the others look as soon as it is there, while its writer is held \
        in mid-file, or between one rename and the next. A writer is held until every other rank \
        has ended, waits, or is held too. A program with no ranks runs as two jobs that share the \
        folder. A lock or a barrier is safe, and so is a rename from a name of the rank's own, \
        with an entry's index last. In the control, the ranks take turns. A pass becomes \
        `unverified` if a run needs over 500 holds for each rank, which is about 250 files, or \
        shares a file whose name or size the control does not foretell. Names may differ in the \
        words that have a digit.",
    not_modelled: "A file is not cut at every byte, nor between stores to a mapping. A rank that \
        lists a folder sees it when the next file arrives, and not after each. A rank that spins \
        is taken to be waiting once it has left the cache alone for the control's time and 2 s, \
        and sooner each time that this happens. `exec` makes one run, which holds each writer \
        only in its first write, and starts no second job.",
    remedy: "Delete the cache, and fill it with one process first, or give each rank its own.",
    advice: "Write to a temporary name of your own and rename it into place, an entry's index \
        last, or hold a lock. Accept a folder that another has just made.",
    group: Group::Host,
    timing: Timing::Job,
    options: &[option("path", Kind::Path, Default("~"), "The folder.")],
    effects: |fault, setting| {
        let control = setting.control.as_ref();
        vec![Effect::RaceForCache(Race {
            path: fault.path(setting),
            board: setting.scratch.join("race"),
            racers: control.map_or(0, |it| it.ranks.max(2)),
            sizes: BTreeMap::new(),
            job: 0,
            plan: Plan::default(),
            patience: Duration::from_secs(2) + control.map_or(Duration::ZERO, |it| it.duration),
        })]
    },
    audit: |run, fault| {
        let mut folders = run.folders.iter();
        fault.when(folders.any(|(name, &bytes)| name.starts_with('~') && bytes > 0))
    },
    reproduce: &[],
    clear_line: "the kernel cache ~/.cache/k.bin is incomplete: another process is writing it",
    vague_line: "cannot load the kernel",
    signs: SIGNS,
};

const CACHE: Patterns = &["cache"];

/// What readers say of a file that ends too soon.
const CUT_SHORT: Patterns = &[
    "file too short|invalid elf header|file truncated|bad magic number|file format not recognized",
    "ran out of input|pickle data was truncated|marshal data too short|unexpected (end of|eof)",
    r"jsondecodeerror|\bEOFError\b|badzipfile",
];

const SIGNS: &[Sign] = &[
    Error
        .clear(&[r"(another|other) (process|rank|job)\S* .{0,20}(writ|fill|compil|build)"])
        .and(CACHE),
    Error.diagnostic(CUT_SHORT).and(CACHE),
    Loose
        .clear(&[
            "corrupt|damaged|truncated|incomplete|cut short|too short",
            "(half|partly|partially) written|being written",
            r"\brace\b",
        ])
        .and(CACHE)
        .unless(&["<another-cause>"]),
    Ambiguous.clear(&["(half|partly|partially) written|(is|still) being written"]),
];
