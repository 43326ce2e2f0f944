//! Bare numbers, and how programs spell them.

use std::sync::LazyLock;

use super::pattern::{Pattern, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Cuda,
    Xid,
    Exit,
    Errno,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code {
    pub family: Family,
    pub number: u16,
}

/// A whole number of up to three digits: no part of `2.5`, `1e-9` or `20%`.
const NUMBER: &str = r#"[\s:=#(\['"<]{0,4}(?<number>[1-9]\d{0,2})([^\w.%/-]|\.\D|\.?$)"#;

const RESULT: &str = concat!(
    r"error|\berr|code|status|result|returned|return value|failed with|\b(rc|ret|res)",
    "|error (no|num|number|id|t)|cuda failure",
);

pattern!(
    /// Every spelling has one of these, so one search rules most lines out.
    ANY_SPELLING = r"xid|exit|err|code|status|result|return|fail|\b(rc|ret|res)\W|vs\.|iostat",
);
pattern!(CUDA_CALL = "<cuda-call>");
pattern!(
    /// These number their errors otherwise.
    NOT_CUDAS_NUMBER = "cublas|cudnn|cufft|cusparse|cusolver|curand|nvrtc|nccl|nvml",
    r"nvcc|ptxas|compil|\*\*\* \[|errno|mpi_",
);

/// A family, what is added to the number, whether the line must be about CUDA, and the pattern.
/// The first that fits a line counts.
static SPELLINGS: LazyLock<[(Family, u16, bool, Pattern); 8]> = LazyLock::new(|| {
    let whole = |pattern| Pattern::new(&[pattern]);
    let after = |words| Pattern::new(&[&format!("({words}){NUMBER}")]);
    let xid = whole(r"\bXid( \([\w:.]+\))?( error)?[:\s]+(?<number>\d{1,3})\b");
    // Python's subprocess and Slurm's accounts give a signal so.
    let signal = whole(r"(exit|return) (code|status)[\s:=]{1,4}(-|0:)(?<number>[1-9]\d?)\b");
    let exit =
        after("exit (codes?|status|value)( was| of)?|exited with( code| status| return code)?");
    // A failed check of glog's has the code on either side.
    let left = whole(r"cuda success.*\((?<number>[1-9]\d{0,2}) vs\.");
    let right = whole(r"cuda success.*\(0 vs\. (?<number>[1-9]\d{0,2})\)");
    // No errno is so large.
    let unknown = whole(r"unknown error:? (?<number>2[01]\d|22[0-6]|7[01]\d|999)\b");
    [
        (Family::Xid, 0, false, xid),
        (Family::Exit, 0, false, exit),
        (Family::Exit, 128, false, signal),
        (Family::Cuda, 0, true, after(RESULT)),
        (Family::Cuda, 0, false, left),
        (Family::Cuda, 0, false, right),
        (Family::Cuda, 0, false, unknown),
        (Family::Errno, 0, false, after("errno|os error|iostat")),
    ]
});

impl Code {
    /// The code that a line gives as a number.
    pub fn in_line(line: &str) -> Option<Self> {
        if !ANY_SPELLING.is_in(line) {
            return None;
        }
        SPELLINGS
            .iter()
            .find_map(|&(family, offset, about_cuda, ref pattern)| {
                if !pattern.is_in(line)
                    || about_cuda && (!CUDA_CALL.is_in(line) || NOT_CUDAS_NUMBER.is_in(line))
                {
                    return None;
                }
                let digits = pattern.regex().captures(line.as_bytes())?.name("number")?;
                let number = line[digits.range()].parse::<u16>().ok()? + offset;
                Some(Self { family, number })
            })
    }
}
