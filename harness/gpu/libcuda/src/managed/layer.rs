//! Routes calls to the parts of the stand-in, and keeps the fences in step with the queues.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, OnceLock};

use shakedown_cuda::types::Address;
use shakedown_cuda::{Driver, Handle, Lock, Result, Signature, Status, machine};

use super::pages::Fence;
use super::regions::{Attach, Guard, Origin, Region, Regions};
use super::{allocate, hints, variables};
use crate::abi::{Call, match_call};
use crate::driver::{CONCURRENT_MANAGED_ACCESS, Context, Underlying};
use crate::fault::{self, FaultHandle};
use crate::graphs::{self, Part};
use crate::layer::{Hook, Layer, hook, hooks};
use crate::queue::{Horizon, Step, Stream, Target, Wait, proceed_through};

/// Access to pageable memory, through the host's page tables, and from the host to the device's
/// memory. No device has those without concurrent access.
const DEPENDENT_ATTRIBUTES: [u32; 3] = [88, 100, 101];

/// A static, since callbacks and the exit handler reach it too. Never locked across a driver
/// call that may wait: the driver could be waiting for a callback.
static REGIONS: OnceLock<Mutex<Regions>> = OnceLock::new();

pub struct Managed {
    /// `None` if memory is only stood in for.
    pub(super) fault: Option<FaultHandle>,
    pub(super) regions: &'static Mutex<Regions>,
}

impl Layer for Managed {
    fn hook(&'static self, signature: &Signature) -> Option<Hook> {
        if signature.kind.is_work() {
            return hook(|call| self.work(call));
        }
        hooks!(signature, |call| {
            cuStreamDestroy | cuStreamDestroy_v2: { h_stream }
                => self.destroy_stream(call, h_stream),
        })
        .or_else(|| hide_concurrent_access(self.fault?, signature))
        .or_else(|| allocate::hook(self, signature))
        .or_else(|| hints::hook(self, signature))
        .or_else(|| variables::hook(self, signature))
    }

    fn context_closed(&self, context: Context) {
        self.regions.locked().close(context);
    }
}

impl Managed {
    /// `fenced` is the fault, if there is one, and the signal that it gives.
    pub fn new(fenced: Option<(FaultHandle, i32)>, rehearsal: bool) -> Self {
        let guard = fenced.map(|(fault, signal)| {
            let fence = match signal {
                _ if rehearsal => Fence::Watch,
                libc::SIGSEGV => Fence::Segv,
                _ => Fence::Bus,
            };
            Guard { fault, fence }
        });
        if guard.is_some_and(|guard| guard.fence == Fence::Watch) {
            // SAFETY: this library is never unloaded.
            unsafe { libc::atexit(finish_watching) };
        }
        Self {
            fault: guard.map(|guard| guard.fault),
            regions: REGIONS.get_or_init(|| Mutex::new(Regions::new(guard))),
        }
    }

    fn work(&self, call: &Call) -> Result {
        let step = self.fault.and_then(|_| Step::of(call));
        match step {
            None | Some(Step::Captured) => self.proceed(call),
            Some(Step::Wait(wait)) if wait.promised => self.wait(call, wait),
            Some(Step::Callback(stream)) => self.enqueue_callback(call, stream),
            Some(step) => {
                self.admit_host_functions(call);
                self.proceed(call)?;
                step.with_records(call)
                    .for_each(|step| self.regions.locked().timeline.add(step));
                match step {
                    Step::Launch(stream) if machine::launches_block() => {
                        let horizon = self.regions.locked().timeline.after(stream);
                        self.drain(stream, &horizon)?;
                    }
                    Step::Launch(_) => self.regions.locked().settle(),
                    _ => {}
                }
                Ok(())
            }
        }
    }

    /// A host function in a graph may use managed memory, but nothing lifts the fence for it.
    fn admit_host_functions(&self, call: &Call) {
        let mut parts = graphs::launched_by(call).into_iter().flatten();
        if parts.any(|part| matches!(part, Part::HostFunction))
            && self.regions.locked().iter_mut().next().is_some()
        {
            let what = "a host function in a graph, with no concurrent access to managed memory";
            fault::tolerably_unsupported(what.into());
        }
    }

    /// Copies may use managed memory at any time, and a driver does some of them on the host.
    /// So they go through the alias, which is never fenced.
    fn proceed(&self, call: &Call) -> Result {
        let alias = |address| {
            let mut regions = self.regions.locked();
            let Region { pages, origin, .. } = regions.containing(address)?;
            (*origin == Origin::StandIn).then(|| pages.alias + (address - pages.view))
        };
        // SAFETY: a stand-in's alias maps the same pages, and is pinned.
        unsafe { proceed_through(call, alias) }
    }

    fn wait(&self, call: &Call, wait: Wait) -> Result {
        // Taken first: another thread's launch during the wait is not covered by it.
        let horizon = self.regions.locked().timeline.before(wait.target);
        let status = self.proceed(call);
        match (wait.target, status) {
            (Target::Stream(stream), Ok(())) if call.signature.kind.is_transfer() => {
                return self.drain(stream, &horizon);
            }
            (_, Ok(())) => self.complete(&horizon),
            (_, Err(error)) if error.is_sticky() => self.complete(&horizon),
            _ => {}
        }
        status
    }

    /// Makes sure of a wait that a driver might have skipped, such as in a host-to-host copy.
    fn drain(&self, stream: Stream, horizon: &Horizon) -> Result {
        let status = if horizon.is_empty() {
            Ok(())
        } else {
            Underlying.cuStreamSynchronize(stream.handle)
        };
        self.complete(horizon);
        status
    }

    fn complete(&self, horizon: &Horizon) {
        let mut regions = self.regions.locked();
        regions.timeline.complete(horizon);
        regions.settle();
    }

    fn enqueue_callback(&self, call: &Call, stream: Stream) -> Result {
        let mut arguments = *call.arguments;
        let (function, data) = match_call!(&mut arguments, {
            cuLaunchHostFunc: { function: Some(function), user_data }
                => (Function::Plain(mem::replace(function, run_host_function)), user_data),
            cuStreamAddCallback: { callback: Some(function), user_data }
                => (Function::WithStatus(mem::replace(function, run_callback)), user_data),
            _ => return call.proceed(),
        });
        let callback = Box::into_raw(Box::new(Callback {
            regions: self.regions,
            stream,
            horizon: self.regions.locked().timeline.after(stream),
            function,
            data: *data,
        }));
        *data = callback as Address;
        if let Err(error) = call.with(&arguments).proceed() {
            // SAFETY: the driver refused the callback, so the box is still ours.
            drop(unsafe { Box::from_raw(callback) });
            return Err(error);
        }
        self.regions.locked().timeline.add(Step::Callback(stream));
        Ok(())
    }

    fn destroy_stream(&self, call: &Call, handle: Handle) -> Result {
        call.proceed()?;
        let mut regions = self.regions.locked();
        for region in regions.iter_mut() {
            if matches!(region.attach, Attach::Single(stream) if stream.handle == handle) {
                region.attach = region.first_attach;
            }
        }
        Ok(())
    }
}

/// Whether the address is in managed memory, which the driver may know as pinned memory.
pub fn holds(address: Address) -> bool {
    (REGIONS.get()).is_some_and(|regions| regions.locked().containing(address).is_some())
}

fn hide_concurrent_access(fault: FaultHandle, signature: &Signature) -> Option<Hook> {
    hooks!(signature, |call| {
        cuDeviceGetAttribute: { pi, attrib, dev } => {
            call.proceed()?;
            let hidden =
                attrib == CONCURRENT_MANAGED_ACCESS || DEPENDENT_ATTRIBUTES.contains(&attrib);
            if hidden && fault.is_active() {
                pi.set(0)?;
                fault.notice(call, &format!("no concurrent managed access on device {dev}"));
            }
            Ok(())
        },
    })
}

extern "C" fn finish_watching() {
    if let Some(Ok(mut regions)) = REGIONS.get().map(Mutex::try_lock) {
        let _ = panic::catch_unwind(AssertUnwindSafe(|| regions.finish_watching()));
    }
}

/// A host function in a stream. It may use managed memory unless another stream is busy, and it
/// proves the work before it complete.
struct Callback {
    regions: &'static Mutex<Regions>,
    stream: Stream,
    horizon: Horizon,
    function: Function,
    data: Address,
}

enum Function {
    Plain(unsafe extern "C" fn(Address)),
    WithStatus(unsafe extern "C" fn(Handle, Status, Address)),
}

impl Callback {
    fn around(&self, run: impl FnOnce()) {
        self.update(|regions| {
            regions.timeline.complete(&self.horizon);
            regions.in_callback.push(self.stream);
        });
        run();
        self.update(|regions| regions.in_callback.retain(|&stream| stream != self.stream));
    }

    fn update(&self, change: impl FnOnce(&mut Regions)) {
        // The panic hook reports a panic, which must not reach the driver's thread.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| {
            let mut regions = self.regions.locked();
            change(&mut regions);
            regions.settle();
        }));
    }
}

unsafe extern "C" fn run_host_function(callback: Address) {
    // SAFETY: the driver passes the same data to either kind of function.
    unsafe { run_callback(Handle::NULL, Status::SUCCESS, callback) }
}

unsafe extern "C" fn run_callback(stream: Handle, status: Status, callback: Address) {
    // SAFETY: the driver passes the box that `enqueue_callback` gave it, once.
    let callback = unsafe { Box::from_raw(callback as *mut Callback) };
    // SAFETY: the program asked for this call.
    callback.around(|| unsafe {
        match callback.function {
            Function::Plain(function) => function(callback.data),
            Function::WithStatus(function) => function(stream, status, callback.data),
        }
    });
}
