//! `CUresult`, as a `Result`.

/// A `CUresult` other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub u32);

pub type Status<T = ()> = Result<T, Error>;

impl Error {
    pub const INVALID_VALUE: Self = Self(1);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const NOT_INITIALIZED: Self = Self(3);
    pub const NO_DEVICE: Self = Self(100);
    pub const INVALID_DEVICE: Self = Self(101);
    pub const INVALID_CONTEXT: Self = Self(201);
    pub const UNSUPPORTED_PTX_VERSION: Self = Self(222);
    pub const NOT_READY: Self = Self(600);
    pub const LAUNCH_OUT_OF_RESOURCES: Self = Self(701);
    pub const LAUNCH_TIMEOUT: Self = Self(702);
    pub const NOT_SUPPORTED: Self = Self(801);
    pub const UNKNOWN: Self = Self(999);

    /// Whether it is sticky, so that no kernel of the context runs any longer.
    pub fn ends_all_work(self) -> bool {
        matches!(
            self.0,
            214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911
        )
    }
}

pub fn from_raw(code: u32) -> Status {
    if code == 0 { Ok(()) } else { Err(Error(code)) }
}

pub fn to_raw(status: Status) -> u32 {
    status.map_or_else(|error| error.0, |()| 0)
}
