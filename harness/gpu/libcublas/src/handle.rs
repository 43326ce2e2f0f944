//! A `cublasHandle_t`, and one call's use of it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use shakedown_cuda::types::Address;
use shakedown_cuda::{Driver, Handle, Lock, fetch};
use shakedown_routines::{Libcuda, Memory, Stopped, Type, Value};
use shakedown_routines::{count_lost_work, launch, major_version};

use crate::export::contain;
use crate::operand::Scalar;
use crate::status::{Result, Status, require};

/// NVIDIA's handle holds a workspace too, which is why a full card refuses one.
const WORKSPACE_BYTES: usize = 4 << 20;

static HANDLES: Mutex<BTreeMap<usize, Arc<Mutex<State>>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
pub struct State {
    pub stream: Handle,
    /// Scalars and results are on the device if this is 1.
    pub pointer_mode: u32,
    /// These are only kept: all arithmetic has at least the precision of its types.
    pub math_mode: u32,
    pub atomics_mode: u32,
    pub sm_count: i32,
    pub emulation_strategy: u32,
    workspace: Address,
}

pub fn bind() -> shakedown_cuda::Result {
    shakedown_routines::bind(major_version())
}

pub fn create() -> Result<usize> {
    static NEXT: AtomicUsize = AtomicUsize::new(0xb1a5_0000);
    bind().map_err(Status::of_start)?;
    let workspace = fetch(|it| Libcuda.cuMemAlloc_v2(it, WORKSPACE_BYTES));
    let state = State {
        workspace: workspace.map_err(Status::of_start)?,
        ..State::default()
    };
    let handle = NEXT.fetch_add(16, Relaxed);
    HANDLES.locked().insert(handle, Arc::new(state.into()));
    Ok(handle)
}

pub fn destroy(handle: usize) -> Result {
    let state = HANDLES.locked().remove(&handle);
    let workspace = state.ok_or(Status::NOT_INITIALIZED)?.locked().workspace;
    // The documented call has no status for a context that is dead or gone.
    let _ = Libcuda.cuMemFree_v2(workspace);
    Ok(())
}

pub fn with<T>(handle: usize, use_it: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
    let state = HANDLES.locked().get(&handle).cloned();
    use_it(&mut state.ok_or(Status::NOT_INITIALIZED)?.locked())
}

/// Makes a call that is to give the device work.
pub fn work(
    name: &'static str,
    handle: usize,
    index: Type,
    body: &dyn Fn(&Call) -> Result,
) -> Status {
    counted(|| with(handle, |state| body(&Call { name, index, state })))
}

pub fn counted(work: impl FnOnce() -> Result) -> Status {
    contain(|| work().inspect_err(|_| count_lost_work()))
}

pub fn submit(
    name: &'static str,
    stream: Handle,
    work: impl Fn(&Memory) -> std::result::Result<(), Stopped> + Copy + Send + 'static,
) -> Result {
    (bind().and_then(|()| launch(name, stream, work))).map_err(Status::of_work)
}

pub struct Call<'a> {
    name: &'static str,
    /// The type of an index that the call returns.
    pub index: Type,
    state: &'a State,
}

impl Call<'_> {
    pub fn scalar(&self, pointer: Address, kind: Type) -> Result<Scalar> {
        Scalar::new(pointer, kind, self.state.pointer_mode == 1)
    }

    pub fn submit(
        &self,
        work: impl Fn(&Memory) -> std::result::Result<(), Stopped> + Copy + Send + 'static,
    ) -> Result {
        submit(self.name, self.state.stream, work)
    }

    /// Submits work that gives one number, and waits for that if it is to go to the host.
    pub fn reduce(
        &self,
        result: Address,
        kind: Type,
        work: impl Fn(&Memory) -> std::result::Result<Value, Stopped> + Copy + Send + 'static,
    ) -> Result {
        require(result != 0)?;
        let (stream, on_device) = (self.state.stream, self.state.pointer_mode == 1);
        let place = if on_device {
            result
        } else {
            self.state.workspace
        };
        self.submit(move |memory| memory.write(place, kind, work(memory)?))?;
        if on_device {
            return Ok(());
        }
        let copy = Libcuda.cuMemcpyDtoHAsync_v2(result, place, kind.size(), stream);
        (copy.and_then(|()| Libcuda.cuStreamSynchronize(stream))).map_err(Status::of_work)
    }
}
