//! What a `cufftHandle` stands for.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rustfft::FftDirection;
use shakedown_cuda::types::Address;
use shakedown_cuda::{Driver, Handle, Lock, fetch};
use shakedown_routines::{Libcuda, launch, major_version};

use crate::status::{Result, Status};
use crate::transform::Transform;

static PLANS: Mutex<BTreeMap<i32, Plan>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Default)]
pub struct Plan {
    pub transform: Option<Transform>,
    pub stream: Handle,
    /// The program provides the work area.
    pub is_lent: bool,
    work_area: Address,
    /// This is the work area, if the plan allocated that.
    owned: Option<Address>,
}

/// cuFFT 11 came with CUDA 12.
fn bind() -> shakedown_cuda::Result {
    shakedown_routines::bind(major_version() + 1)
}

pub fn create() -> Result<i32> {
    static NEXT: AtomicI32 = AtomicI32::new(1);
    bind().map_err(Status::of_planning)?;
    let handle = NEXT.fetch_add(1, Relaxed);
    PLANS.locked().insert(handle, Plan::default());
    Ok(handle)
}

pub fn get(handle: i32) -> Result<Plan> {
    change(handle, |plan| *plan)
}

pub fn change<T>(handle: i32, change: impl FnOnce(&mut Plan) -> T) -> Result<T> {
    (PLANS.locked().get_mut(&handle).map(change)).ok_or(Status::InvalidPlan)
}

/// Gives a plan its transform, which can be done once. Returns the size of its work area.
pub fn make(handle: i32, transform: Transform) -> Result<usize> {
    let (plan, bytes) = (get(handle)?, transform.work_bytes());
    Status::InvalidPlan.unless(plan.transform.is_none())?;
    let allocate = || bind().and_then(|()| fetch(|it| Libcuda.cuMemAlloc_v2(it, bytes)));
    let owned = (!plan.is_lent).then(allocate).transpose();
    let owned = owned.map_err(Status::of_planning)?;
    change(handle, |plan| {
        plan.transform = Some(transform);
        plan.work_area = owned.unwrap_or(plan.work_area);
        plan.owned = owned;
        bytes
    })
}

pub fn set_work_area(handle: i32, address: Address) -> Result {
    let owned = change(handle, |plan| {
        plan.work_area = address;
        plan.owned.take()
    });
    owned.map(free)
}

pub fn destroy(handle: i32) -> Result {
    let plan = PLANS.locked().remove(&handle);
    plan.map(|plan| free(plan.owned)).ok_or(Status::InvalidPlan)
}

/// The documented calls have no status for a context that is dead or gone.
fn free(owned: Option<Address>) {
    if let Some(address) = owned {
        let _ = Libcuda.cuMemFree_v2(address);
    }
}

impl Plan {
    /// `ends` are the input and the output. Only a complex transform has a `sign`.
    pub fn execute(self, name: &'static str, ends: [Address; 2], sign: i32) -> Result {
        let (transform, work) = (self.transform.ok_or(Status::InvalidPlan)?, self.work_area);
        let alignment = transform.complex_type().size() as u64;
        let is_valid = |end: &Address| *end != 0 && end.is_multiple_of(alignment);
        Status::InvalidValue.unless(ends.iter().all(is_valid))?;
        Status::NoWorkspace.unless(work != 0)?;
        let direction = match (transform.types.map(|it| it.is_complex()), sign) {
            ([false, _], _) | ([true, true], -1) => FftDirection::Forward,
            ([_, false], _) | ([true, true], 1) => FftDirection::Inverse,
            _ => return Err(Status::InvalidValue),
        };
        let launched = bind().and_then(|()| {
            launch(name, self.stream, move |memory| {
                transform.run(memory, ends, work, direction)
            })
        });
        launched.map_err(|_| Status::ExecFailed)
    }
}
