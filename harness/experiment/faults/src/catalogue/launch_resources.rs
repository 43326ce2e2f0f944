use super::*;

pub const FAULT: Definition = Definition {
    name: "launch-resources",
    summary: "A smaller card lacks the registers for a large block.",
    modelled: "Larger blocks give 701, which is not sticky, so that a smaller launch works.",
    not_modelled: "Registers and shared memory as such: the limit is the same for all kernels.",
    remedy: "Use fewer threads in a block.",
    advice: "Check each launch, and step down to smaller blocks.",
    group: Group::Gpu,
    timing: Timing::Calls,
    options: &[option(
        "max-threads",
        Kind::AtLeast(0),
        Default("32"),
        "The largest block that fits.",
    )],
    effects: |fault, _| {
        gpu(GpuEffect::MaxThreads {
            per_block: fault.number("max-threads"),
        })
    },
    audit: |run, fault| fault.when(run.launches_large_blocks),
    reproduce: &[],
    clear_line: "too many resources requested for launch",
    vague_line: "launch failed: 701",
    signs: SIGNS,
};

const SIGNS: &[Sign] = &[
    Error
        .clear(&[
            "too many resources requested|launch out of resources",
            "out of resource: (shared memory|threads|registers)",
            "uses too much shared data|too large team size|team size (is )?too large",
            "too many threads per block",
        ])
        .or_code(Cuda, &[701, 7]),
    Weak.diagnostic(&["invalid configuration argument|cudaErrorInvalidConfiguration"])
        .or_code(Cuda, &[9])
        .other_causes(&["cuda-error"])
        .note("The block is too large, or the grid is empty or too large."),
    Loose.clear(&[
        r"too many registers|regist(er|ers)\b.{0,30}exceed",
        r"exceed.{0,30}\bregisters?\b",
        "(not enough|insufficient|too few|lacks|out of)( the)? registers",
        concat!(
            "(block size|thread block|threads per block|work group size).{0,50}",
            "(too (large|big|high)|exceed|(larger|greater|more) than)"
        ),
    ]),
    Ambiguous.clear(&[
        "too many (resources|threads)|out of resources",
        "(not enough|insufficient|too few|lacks)( the)? resources",
        "block.{0,50}(too (large|big)|exceeds)",
        "(smaller|reduce( the)?|fewer) (block|threads)",
    ]),
];
