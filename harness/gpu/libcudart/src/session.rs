//! What the runtime does unasked: it starts the driver, and gives each thread a context.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use shakedown_cuda::{Driver, Handle, Lock, Result, Status, fetch};

use crate::RUNTIME_VERSION;
use crate::driver::Libcuda;

/// The primary contexts that the runtime has retained, by device.
static PRIMARY: Mutex<BTreeMap<i32, Handle>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The device to use when the thread has no context.
    static CHOSEN: Cell<Option<i32>> = const { Cell::new(None) };
    /// The devices to try until one is chosen. An empty list stands for all.
    static PREFERRED: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) };
}

pub fn start() -> Result {
    static STARTED: OnceLock<Result> = OnceLock::new();
    *STARTED.get_or_init(|| {
        // Any driver of the runtime's major version will do.
        if fetch(|it| Libcuda.cuDriverGetVersion(it))? / 1000 < RUNTIME_VERSION / 1000 {
            return Err(Status::INSUFFICIENT_DRIVER);
        }
        Libcuda.cuInit(0)
    })
}

/// Makes sure that the thread has a context. One that the program made current itself stays.
pub fn bind() -> Result {
    start()?;
    match fetch(|it| Libcuda.cuCtxGetDevice(it)) {
        Err(Status::INVALID_CONTEXT | Status::CONTEXT_IS_DESTROYED) => select_any(),
        outcome => outcome.map(drop),
    }
}

/// Passes over the devices that other processes have taken.
fn select_any() -> Result {
    let mut outcomes = candidates()?.into_iter().map(select);
    let taken = Err(Status::DEVICE_UNAVAILABLE);
    outcomes.find(|outcome| *outcome != taken).unwrap_or(taken)
}

fn candidates() -> Result<Vec<i32>> {
    // A thread's destructors may still call the runtime when the list is gone.
    let preferred = PREFERRED.try_with(|list| list.borrow().clone());
    Ok(match (CHOSEN.get(), preferred) {
        (Some(ordinal), _) => vec![ordinal],
        (None, Ok(list)) if !list.is_empty() => list,
        (None, _) => (0..fetch(|it| Libcuda.cuDeviceGetCount(it))?).collect(),
    })
}

pub fn select(ordinal: i32) -> Result {
    Libcuda.cuCtxSetCurrent(primary(ordinal)?)?;
    CHOSEN.set(Some(ordinal));
    Ok(())
}

pub fn prefer(ordinals: &[i32]) {
    CHOSEN.set(None);
    PREFERRED.set(ordinals.into());
}

/// The thread's device. Asking opens no context.
pub fn ordinal() -> Result<i32> {
    start()?;
    let first = |_| candidates()?.first().copied().ok_or(Status::NO_DEVICE);
    fetch(|it| Libcuda.cuCtxGetDevice(it)).or_else(first)
}

/// The driver's name for a device.
pub fn device(ordinal: i32) -> Result<i32> {
    start()?;
    fetch(|it| Libcuda.cuDeviceGet(it, ordinal))
}

/// A device's primary context, started again if it has been reset.
pub fn primary(ordinal: i32) -> Result<Handle> {
    let device = device(ordinal)?;
    let mut retained = PRIMARY.locked();
    let known = retained.get(&device).copied();
    if let Some(context) = known.filter(|_| primary_state(device).is_ok_and(|(_, active)| active)) {
        return Ok(context);
    }
    let context = fetch(|it| Libcuda.cuDevicePrimaryCtxRetain(it, device))?;
    retained.insert(device, context);
    Ok(context)
}

/// Its flags, and whether it is active.
pub fn primary_state(device: i32) -> Result<(u32, bool)> {
    let (mut flags, mut active) = (0_u32, 0_i32);
    Libcuda.cuDevicePrimaryCtxGetState(device, (&mut flags).into(), (&mut active).into())?;
    Ok((flags, active != 0))
}

pub fn reset() -> Result {
    let ordinal = ordinal()?;
    CHOSEN.set(Some(ordinal));
    Libcuda.cuDevicePrimaryCtxReset_v2(device(ordinal)?)
}
