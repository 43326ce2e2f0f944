//! Patterns that several faults' signs share.

/// Spells out `<cannot>`, the ways to say that something could not be done.
pub const CANNOT: &str = "(?:can not|can't|could not|couldn't|unable to|failed to)";

/// Something is not there.
pub const ABSENT: &str = concat!(
    r"not (be |been )?(found|installed|available|present|located|detected)|\bmissing\b|\babsent\b",
    r"|no such file|\bENOENT\b|(does not|doesn't|do not) exist|non existent|\bunavailable\b",
    r"|(<cannot>|did not|didn't) (find|locate|detect)",
    r"|(not|n't|is it) (on|in) (the |your )?\$?PATH|\bnot mounted",
);

/// A tool is wanted, which says that it is not there.
pub const WANTED: &str = concat!(
    r"\binstall\b|installed\?|\bis (required|needed)|\b(requires|needs)\b|module load",
    r"|\bno\b.*\b(found|PATH)\b",
);

/// There is too little memory, of whichever kind.
pub const NO_MEMORY: &str = concat!(
    r"out of (\w+ )?(memory|v?ram\b)|\bENOMEM\b|\bOOM\b|bad alloc|memory (error|exhausted)",
    r"|(not enough|insufficient|too little|too much|lack of|short of|low on|\bno more)\s(\w+\s){0,3}(memory|v?ram\b)",
    r"|\bno (free )?memory\b|memory allocation (error|fail)|error memory allocation",
    r"|(<cannot>|error) (allocat|reserv)\w*\s*([-:.(]|$|.*(memory|bytes|\d\s*[KMGT]i?B|buffer|array|matrix|vector|space|particles))",
    r"|(\b(m|c|re)alloc\b|allocation|allocating).{0,60}(fail|refused|denied|returned null)",
    r"|(exceed\w*|\bover|\babove|\bpast|reached|\bhit|fit in)\s.{0,40}(memory|\bv?ram\b)",
    r"|memory (limit|budget).{0,40}(exceeded|reached|too (low|small)|\d)",
    r"|(need|require).{0,60}(memory|\bv?ram\b|\d\s*[KMGT]i?B).{0,80}(\bonly|limit|available|\bfree|allow)",
);

pub const GPU: &str = r"gpu|cuda|device|\bvram\b|\bcard\b|cuMem";

/// Other troubles, which a message may wrongly blame.
pub const ANOTHER_CAUSE: &str =
    "no space left|disk (is )?(full|space)|out of memory|permission denied";
