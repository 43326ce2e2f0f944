use super::*;

pub const FAULT: Definition = Definition {
    name: "slow-io",
    summary: "Storage is slow, or a mount is stuck.",
    modelled: "Calls at or below the path are delayed, or never return. Other threads and ranks go \
        on.",
    not_modelled: "The delay is for each call, whatever its size. Page faults on mapped files are \
        not delayed.",
    remedy: "Use the cluster's parallel or node-local scratch, and report a stuck mount.",
    advice: "Write from a thread that the rest can time out on, and name the path.",
    group: Group::Host,
    timing: Timing::Calls,
    options: &[
        option("path", Kind::Path, Default("."), "The folder."),
        option(
            "delay",
            Kind::TimeOrForever,
            Default("100ms"),
            "How late each call is.",
        ),
    ],
    effects: |fault, setting| {
        vec![Effect::Delay {
            path: fault.path(setting),
            delay: fault.time("delay"),
        }]
    },
    audit: never,
    reproduce: &[],
    clear_line: "writing the checkpoint timed out after 5 s",
    vague_line: "giving up",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Root.clear(&[r"nfs: server \S+ not responding"])
        .options("delay: forever"),
    Error
        .diagnostic(&["lustre"])
        .and(&["timed out|was lost|evicted|slow reply"])
        .options("delay: forever"),
    Weak.diagnostic(&[r"blocked for more than \d+ seconds"])
        .unless(&[r"nvidia|\bnv_|uvm"])
        .options("delay: forever")
        .other_causes(&["gpu-hang"]),
    Loose
        .clear(&[r"\bI/?O\b|file system|disk|storage|mount|\bNFS\b|lustre|gpfs|scratch"])
        .and(&[r"\bslow|<stuck>"]),
    Ambiguous
        .clear(&[r"file|writ|\bread|open|output|checkpoint|sync|flush"])
        .and(&[r"\bslow|<stuck>|took [\d.]+ m?s.{0,30}(limit|more than|longer)"]),
    Ambiguous.clear(&[r"timed out\W+/"]),
];
