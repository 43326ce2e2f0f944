//! The result of a call. The driver and the runtime share their numbers, but not their names.

use std::ffi::CStr;

/// A `CUresult` or `cudaError_t`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u32);

pub type Result<T = ()> = std::result::Result<T, Status>;

/// Refuses an argument that does not meet `condition`.
pub fn require(condition: bool) -> Result {
    condition.then_some(()).ok_or(Status::INVALID_VALUE)
}

impl Status {
    pub fn of(result: Result) -> Self {
        result.err().unwrap_or(Self::SUCCESS)
    }

    pub fn result(self) -> Result {
        (self == Self::SUCCESS).then_some(()).ok_or(self)
    }

    /// `None` for a number that CUDA has not given a meaning.
    pub fn code(self) -> Option<&'static Code> {
        CODES.iter().find(|code| code.status == self)
    }

    pub fn is_sticky(self) -> bool {
        self.code().is_some_and(|code| code.sticky)
    }
}

/// What the table says of a status.
pub struct Code {
    pub status: Status,
    /// Such as `OUT_OF_MEMORY`.
    pub name: &'static str,
    /// Such as `CUDA_ERROR_OUT_OF_MEMORY`.
    pub driver_name: Option<&'static CStr>,
    /// Such as `cudaErrorMemoryAllocation`.
    pub runtime_name: Option<&'static CStr>,
    /// The process can do no more CUDA work after it.
    pub sticky: bool,
    /// Such as `out of memory`. Programs print these, so they read as NVIDIA's do.
    pub message: &'static CStr,
    /// The fewest words that name the error.
    pub phrase: &'static str,
}

macro_rules! define_codes {
    ($(
        $number:literal $name:ident [$($driver:ident)?] [$($runtime:ident)?]
            => $life:ident $message:literal $($phrase:literal)?;
    )*) => {
        impl Status {
            $(pub const $name: Self = Self($number);)*
        }

        pub static CODES: &[Code] = &[$(Code {
            status: Status::$name,
            name: stringify!($name),
            driver_name: c_string(concat!($(stringify!($driver), "\0")?)),
            runtime_name: c_string(concat!($(stringify!($runtime), "\0")?)),
            sticky: matches!(Life::$life, Life::Sticky),
            message: $message,
            phrase: [$($phrase,)? text($message)][0],
        }),*];
    };
}

codes!(define_codes);

enum Life {
    Passing,
    Sticky,
}

const fn c_string(terminated: &str) -> Option<&CStr> {
    match CStr::from_bytes_with_nul(terminated.as_bytes()) {
        Ok(string) => Some(string),
        Err(_) => None,
    }
}

const fn text(message: &CStr) -> &str {
    match message.to_str() {
        Ok(text) => text,
        Err(_) => panic!("a message is not UTF-8"),
    }
}
