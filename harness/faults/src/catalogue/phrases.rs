//! Patterns that several faults' signs share.

/// Something is not there.
pub const ABSENT: &str = concat!(
    r"not (be |been )?(found|installed|available|present|located|detected)|\bmissing\b|\babsent\b",
    r"|no such file|\bENOENT\b|(does not|doesn't|do not) exist|non existent|\bunavailable\b",
    r"|(can not|can't|could not|couldn't|unable to|failed to|did not|didn't) (find|locate|detect)",
    r"|(not|n't) (on|in) (the |your )?\$?PATH|\bnot mounted",
);

/// A tool is wanted, which says that it is not there.
pub const WANTED: &str =
    r"\binstall\b|\bis (required|needed)|\b(requires|needs)\b|module load|\bno\b.*\b(found|PATH)\b";

/// There is too little memory, of whichever kind.
pub const NO_MEMORY: &str = concat!(
    r"out of (\w+ )?(memory|v?ram\b)|\bENOMEM\b|\bOOM\b|bad alloc|memory (error|exhausted)",
    r"|(not enough|insufficient|too little|too much|lack of|short of|low on|no more) (\w+ ){0,3}(memory|v?ram\b)",
    r"|(can not|can't|could not|couldn't|unable to|failed to|error) (allocat|reserv)",
    r"|(\b(m|c|re)alloc|allocat(ion|ing)|cudaMalloc|cuMemAlloc).{0,60}(fail|refused|denied)",
    r"|error memory allocation|memory (limit|budget)|(exceed|over|fit in).{0,40}(memory|\bv?ram\b)",
    r"|(need|require).{0,60}(memory|\bv?ram\b).{0,80}(only|but|limit|available|free|allow)",
);

pub const GPU: &str = r"gpu|cuda|device|\bvram\b|\bcard\b|cuMem";

/// Other troubles, which a message may wrongly blame.
pub const ANOTHER_CAUSE: &str =
    "no space left|disk (is )?(full|space)|out of memory|permission denied";
