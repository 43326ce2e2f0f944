//! `cublasStatus_t`.

use std::ffi::CStr;

use shakedown_cuda::Status as DriverStatus;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u32);

pub type Result<T = ()> = std::result::Result<T, Status>;

macro_rules! statuses {
    ($($number:literal $name:ident $text:literal;)*) => {
        impl Status {
            $(pub const $name: Self = Self($number);)*

            /// Returns its name and its message. Programs print these, so they read as NVIDIA's do.
            pub fn words(self) -> [&'static CStr; 2] {
                let words = match self {
                    $(Self::$name => [concat!("CUBLAS_STATUS_", stringify!($name), "\0"), concat!($text, "\0")],)*
                    _ => ["<unknown>\0"; 2],
                };
                words.map(|text| CStr::from_bytes_with_nul(text.as_bytes()).unwrap_or_default())
            }
        }
    };
}

statuses! {
    0 SUCCESS "success";
    1 NOT_INITIALIZED "the library was not initialized";
    3 ALLOC_FAILED "the resource allocation failed";
    7 INVALID_VALUE "an unsupported value or parameter was passed to the function";
    8 ARCH_MISMATCH "the function requires an architectural feature absent from the device";
    11 MAPPING_ERROR "an access to GPU memory space failed";
    13 EXECUTION_FAILED "the function failed to launch on the GPU";
    14 INTERNAL_ERROR "an internal operation failed";
    15 NOT_SUPPORTED "the requested functionality is not supported";
    16 LICENSE_ERROR "the functionality requested requires some license";
}

impl Status {
    /// What the driver's refusal of work comes back as.
    pub fn of_work(error: DriverStatus) -> Self {
        match error {
            DriverStatus::OUT_OF_MEMORY => Self::ALLOC_FAILED,
            DriverStatus::NO_BINARY_FOR_GPU => Self::ARCH_MISMATCH,
            _ => Self::EXECUTION_FAILED,
        }
    }

    /// What the driver's refusal comes back as while a handle is made.
    pub fn of_start(error: DriverStatus) -> Self {
        match error {
            DriverStatus::OUT_OF_MEMORY => Self::ALLOC_FAILED,
            _ => Self::NOT_INITIALIZED,
        }
    }
}

/// The checked pointers refuse null with the driver's code.
impl From<DriverStatus> for Status {
    fn from(_: DriverStatus) -> Self {
        Self::INVALID_VALUE
    }
}

pub fn require(condition: bool) -> Result {
    condition.then_some(()).ok_or(Status::INVALID_VALUE)
}

/// Refuses a negative size.
pub fn size(value: i64) -> Result<usize> {
    usize::try_from(value).map_err(|_| Status::INVALID_VALUE)
}

/// Names something that NVIDIA's library has and this one lacks.
pub fn lacks(what: &str) -> Status {
    shakedown_routines::unsupported(what);
    Status::NOT_SUPPORTED
}
