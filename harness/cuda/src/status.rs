//! The result of a call. The driver and the runtime share their numbers, but not their names.

use std::ffi::{CStr, CString};
use std::sync::LazyLock;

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
    pub const SUCCESS: Self = Self(0);
    pub const INVALID_VALUE: Self = Self(1);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const NOT_INITIALIZED: Self = Self(3);
    pub const INVALID_CONFIGURATION: Self = Self(9);
    pub const INVALID_PITCH: Self = Self(12);
    pub const INVALID_SYMBOL: Self = Self(13);
    pub const INVALID_DIRECTION: Self = Self(21);
    pub const INSUFFICIENT_DRIVER: Self = Self(35);
    pub const NEEDS_NEWER_DRIVER: Self = Self(36);
    pub const MISSING_CONFIGURATION: Self = Self(52);
    pub const INVALID_FUNCTION: Self = Self(98);
    pub const NO_DEVICE: Self = Self(100);
    pub const INVALID_DEVICE: Self = Self(101);
    pub const INVALID_IMAGE: Self = Self(200);
    pub const INVALID_CONTEXT: Self = Self(201);
    pub const NO_BINARY_FOR_GPU: Self = Self(209);
    pub const UNSUPPORTED_LIMIT: Self = Self(215);
    pub const PEER_ACCESS_UNSUPPORTED: Self = Self(217);
    pub const INVALID_PTX: Self = Self(218);
    pub const UNSUPPORTED_PTX_VERSION: Self = Self(222);
    pub const FILE_NOT_FOUND: Self = Self(301);
    pub const INVALID_HANDLE: Self = Self(400);
    pub const NOT_FOUND: Self = Self(500);
    pub const NOT_READY: Self = Self(600);
    pub const ILLEGAL_ADDRESS: Self = Self(700);
    pub const PEER_ACCESS_ALREADY_ENABLED: Self = Self(704);
    pub const PEER_ACCESS_NOT_ENABLED: Self = Self(705);
    pub const CONTEXT_IS_DESTROYED: Self = Self(709);
    pub const ASSERT: Self = Self(710);
    pub const ALREADY_REGISTERED: Self = Self(712);
    pub const NOT_REGISTERED: Self = Self(713);
    pub const MISALIGNED_ADDRESS: Self = Self(716);
    pub const INVALID_PC: Self = Self(718);
    pub const LAUNCH_FAILED: Self = Self(719);
    pub const COOPERATIVE_LAUNCH_TOO_LARGE: Self = Self(720);
    pub const NOT_PERMITTED: Self = Self(800);
    pub const NOT_SUPPORTED: Self = Self(801);
    pub const UNKNOWN: Self = Self(999);

    pub fn of(result: Result) -> Self {
        result.err().unwrap_or(Self::SUCCESS)
    }

    pub fn result(self) -> Result {
        (self == Self::SUCCESS).then_some(()).ok_or(self)
    }

    /// Such as `CUDA_ERROR_OUT_OF_MEMORY`.
    pub fn driver_name(self) -> Option<&'static CStr> {
        self.row()?.driver_name.as_deref()
    }

    /// Such as `cudaErrorMemoryAllocation`.
    pub fn runtime_name(self) -> Option<&'static CStr> {
        self.row()?.runtime_name.as_deref()
    }

    /// Such as `out of memory`. Programs print these, so they read as NVIDIA's do.
    pub fn message(self) -> Option<&'static CStr> {
        Some(&self.row()?.message)
    }

    fn row(self) -> Option<&'static Row> {
        static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
            let success = Row {
                code: 0,
                driver_name: Some(c"CUDA_SUCCESS".into()),
                runtime_name: Some(c"cudaSuccess".into()),
                message: c"no error".into(),
            };
            let errors = include_str!("statuses.tsv").lines().filter_map(Row::parse);
            errors.chain([success]).collect()
        });
        ROWS.iter().find(|row| row.code == self.0)
    }
}

struct Row {
    code: u32,
    driver_name: Option<CString>,
    runtime_name: Option<CString>,
    message: CString,
}

impl Row {
    fn parse(line: &str) -> Option<Self> {
        let name = |prefix: &str, rest: &str| {
            CString::new(format!("{prefix}{rest}"))
                .ok()
                .filter(|_| rest != "-")
        };
        let mut cells = line.split('\t');
        Some(Self {
            code: cells.next()?.parse().ok()?,
            driver_name: name("CUDA_ERROR_", cells.next()?),
            runtime_name: name("cudaError", cells.next()?),
            message: CString::new(cells.next()?).ok()?,
        })
    }
}
