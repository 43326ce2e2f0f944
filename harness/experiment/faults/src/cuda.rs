//! The driver's calls and codes, as a fault's options name them.

pub use shakedown_cuda::machine;
use shakedown_cuda::{CODES, Code, Status, signatures_of};

pub fn by_number(number: u32) -> Option<&'static Code> {
    Status(number).code()
}

/// The error that a call gives when something is wrong with the machine, if it can.
pub fn natural_error(call: &str) -> Option<&'static Code> {
    signatures_of(call).last()?.natural_error?.code()
}

/// Reads `cuMemAlloc` or `cuMemAlloc_v2`.
pub(crate) fn parse_call(text: &str) -> Option<&'static str> {
    Some(signatures_of(text.split('_').next()?).first()?.family)
}

/// Reads `700`, `ILLEGAL_ADDRESS` or `CUDA_ERROR_ILLEGAL_ADDRESS`. A number need not have a name.
pub(crate) fn parse_code(text: &str) -> Option<u32> {
    let upper = text.to_ascii_uppercase();
    let name = upper.trim_start_matches("CUDA_ERROR_");
    let named = CODES.iter().find(|code| code.name == name);
    let number = named.map(|code| code.status.0).or(text.parse().ok());
    number.filter(|&it| it > 0 && (it <= 999 || by_number(it).is_some()))
}
