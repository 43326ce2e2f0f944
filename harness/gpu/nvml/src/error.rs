//! The values of `nvmlReturn_t`.

use std::ffi::CStr;
use std::fmt;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub u32);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub const UNINITIALIZED: Self = Self(1);
    pub const INVALID_ARGUMENT: Self = Self(2);
    pub const NOT_SUPPORTED: Self = Self(3);
    pub const NO_PERMISSION: Self = Self(4);
    pub const NOT_FOUND: Self = Self(6);
    pub const INSUFFICIENT_SIZE: Self = Self(7);
    pub const DRIVER_NOT_LOADED: Self = Self(9);
    pub const GPU_IS_LOST: Self = Self(15);
    pub const ARGUMENT_VERSION_MISMATCH: Self = Self(25);
    pub const UNKNOWN: Self = Self(999);

    /// Programs print these, so they read as NVIDIA's do.
    pub fn message(self) -> &'static CStr {
        match self {
            Self(0) => c"Success",
            Self::UNINITIALIZED => c"Uninitialized",
            Self::INVALID_ARGUMENT => c"Invalid Argument",
            Self::NOT_SUPPORTED => c"Not Supported",
            Self::NO_PERMISSION => c"Insufficient Permissions",
            Self::NOT_FOUND => c"Not Found",
            Self::INSUFFICIENT_SIZE => c"Insufficient Size",
            Self::DRIVER_NOT_LOADED => c"Driver Not Loaded",
            Self::GPU_IS_LOST => c"GPU is lost",
            Self::ARGUMENT_VERSION_MISMATCH => c"Argument Version Mismatch",
            _ => c"Unknown Error",
        }
    }
}

/// The callers' pointers are those of the CUDA crate, which refuse only what is null or unreadable.
impl From<shakedown_cuda::Status> for Error {
    fn from(_: shakedown_cuda::Status) -> Self {
        Self::INVALID_ARGUMENT
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.message().to_string_lossy().fmt(f)
    }
}
