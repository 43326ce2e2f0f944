//! `cufftResult`.

use shakedown_cuda::Status as DriverStatus;

#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    InvalidPlan = 1,
    AllocFailed = 2,
    InvalidType = 3,
    InvalidValue = 4,
    InternalError = 5,
    ExecFailed = 6,
    InvalidSize = 8,
    NoWorkspace = 13,
    NotSupported = 16,
}

pub type Result<T = ()> = std::result::Result<T, Status>;

impl Status {
    /// What the driver's refusal comes back as while a plan is made.
    pub fn of_planning(error: DriverStatus) -> Self {
        match error {
            DriverStatus::OUT_OF_MEMORY => Self::AllocFailed,
            _ => Self::InternalError,
        }
    }

    pub fn unless(self, condition: bool) -> Result {
        condition.then_some(()).ok_or(self)
    }
}

/// The checked pointers refuse null with the driver's code.
impl From<DriverStatus> for Status {
    fn from(_: DriverStatus) -> Self {
        Self::InvalidValue
    }
}
