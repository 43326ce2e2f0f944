use std::collections::BTreeMap;
use std::time::Duration;

use super::*;
use crate::Race;

pub const FAULT: Definition = Definition {
    name: "cache-race",
    summary: "Many ranks or jobs fill one cold kernel cache at once.",
    modelled: "Whoever first writes a file below the path is held in mid-file, until every other \
        rank has ended, waits, or is in mid-file too. A rank that would have found the file \
        missing waits for that moment, so the race is lost every time. A program with no ranks \
        runs as two jobs that share the folder, and gets the worse of their verdicts. A lock, a \
        barrier or an atomic rename is safe. In the control, the ranks take turns.",
    not_modelled: "A pass says nothing of two races: ranks that both find a folder missing and \
        then both make it, and an entry of several files that are renamed into place in the wrong \
        order. If the control left no file of the same name, a writer is held in its first write, \
        so a reader that checks a header may take the file for missing. Only the first 200 files \
        are raced. A rank that spins is taken to be waiting once it has left the cache alone for \
        the control's time and 2 s, and sooner each time that this happens. `exec` starts no \
        second job.",
    remedy: "Delete the cache, and fill it with one process first, or give each rank its own.",
    advice: "Write to a temporary name of your own and rename it into place, or hold a lock.",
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
