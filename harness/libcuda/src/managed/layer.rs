//! Routes calls to the parts of the stand-in, and keeps the fences in step with the queues.

use std::env;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, OnceLock};

use shakedown_cuda::{Lock, Result};
use shakedown_wire::{GpuEffect, Plan};

use super::pages::Fence;
use super::regions::{Attach, Guard, Origin, Region, Regions};
use super::{allocate, hints, variables};
use crate::abi::Call;
use crate::driver::{self, Context};
use crate::fault::Fault;
use crate::layer::{Hook, Layer, hook};
use crate::queue::{Horizon, Step, Stream, Target, Transfer, Wait};
use crate::symbol::Symbol;

const CONCURRENT_MANAGED_ACCESS: i32 = 89;
/// Access to pageable memory, through the host's page tables, and from the host to the device's
/// memory. No device has those without concurrent access.
const DEPENDENT_ATTRIBUTES: [i32; 3] = [88, 100, 101];

/// A static, since callbacks and the exit handler reach it too. Never locked across a driver
/// call that may wait: the driver could be waiting for a callback.
static REGIONS: OnceLock<Mutex<Regions>> = OnceLock::new();

pub struct Managed {
    /// `None` if memory is only stood in for.
    pub(super) fault: Option<Fault>,
    pub(super) regions: &'static Mutex<Regions>,
    launches_block: bool,
}

impl Layer for Managed {
    fn hook(&'static self, symbol: Symbol) -> Option<Hook> {
        match symbol.name {
            "cuDeviceGetAttribute" => self
                .fault
                .and_then(|it| hook(move |call| attribute(it, call))),
            "cuStreamDestroy" | "cuStreamDestroy_v2" => hook(|call| self.destroy_stream(call)),
            _ if Step::is_work(symbol) => hook(|call| self.work(call)),
            _ => allocate::hook(self, symbol)
                .or_else(|| hints::hook(self, symbol))
                .or_else(|| variables::hook(self, symbol)),
        }
    }

    fn context_closed(&self, context: Context) {
        self.regions.locked().close(context);
    }
}

impl Managed {
    pub fn planned(plan: &Plan) -> Option<Self> {
        let guard = plan.effects.iter().find_map(|(id, effect)| {
            let fence = match *effect {
                GpuEffect::NoConcurrentManaged { .. } if plan.rehearsal => Fence::Watch,
                GpuEffect::NoConcurrentManaged {
                    signal: libc::SIGSEGV,
                } => Fence::Segv,
                GpuEffect::NoConcurrentManaged { .. } => Fence::Bus,
                _ => return None,
            };
            Some(Guard {
                fault: Fault(*id),
                fence,
            })
        });
        if guard.is_some_and(|guard| guard.fence == Fence::Watch) {
            // SAFETY: this library is never unloaded.
            unsafe { libc::atexit(finish_watching) };
        }
        (guard.is_some() || plan.stand_in_managed).then(|| Self {
            fault: guard.map(|guard| guard.fault),
            regions: REGIONS.get_or_init(|| Mutex::new(Regions::new(guard))),
            launches_block: env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|value| value == "1"),
        })
    }

    fn work(&self, call: &mut Call) -> Result {
        let step = self.fault.and_then(|_| Step::of(call));
        match step {
            None | Some(Step::Captured) => self.proceed(call),
            Some(Step::Wait(wait)) if wait.promised => self.wait(call, wait),
            Some(Step::Callback(stream)) => self.enqueue_callback(call, stream),
            Some(step) => {
                self.proceed(call)?;
                self.regions.locked().timeline.add(step);
                match step {
                    Step::Launch(stream) if self.launches_block => {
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

    /// Copies may use managed memory at any time, and a driver does some of them on the host.
    /// So they go through the alias, which is never fenced.
    fn proceed(&self, call: &mut Call) -> Result {
        let Some(transfer) = Transfer::made_by(call.symbol) else {
            return call.proceed();
        };
        let alias = |address| {
            let mut regions = self.regions.locked();
            let Region { pages, origin, .. } = regions.containing(address)?;
            (*origin == Origin::StandIn).then(|| pages.alias + (address - pages.view))
        };
        // SAFETY: a stand-in's alias maps the same pages, and is pinned.
        unsafe { transfer.proceed_through(call, alias) }
    }

    fn wait(&self, call: &mut Call, wait: Wait) -> Result {
        // Taken first: another thread's launch during the wait is not covered by it.
        let horizon = self.regions.locked().timeline.before(wait.target);
        let status = self.proceed(call);
        match (wait.target, status) {
            (Target::Stream(stream), Ok(())) if Transfer::made_by(call.symbol).is_some() => {
                return self.drain(stream, &horizon);
            }
            (_, Ok(())) => self.complete(&horizon),
            (_, Err(error)) if driver::is_sticky(error) => self.complete(&horizon),
            _ => {}
        }
        status
    }

    /// Makes sure of a wait that a driver might have skipped, such as in a host-to-host copy.
    fn drain(&self, stream: Stream, horizon: &Horizon) -> Result {
        let status = if horizon.is_empty() {
            Ok(())
        } else {
            driver::synchronize_stream(stream.handle)
        };
        self.complete(horizon);
        status
    }

    fn complete(&self, horizon: &Horizon) {
        let mut regions = self.regions.locked();
        regions.timeline.complete(horizon);
        regions.settle();
    }

    fn enqueue_callback(&self, call: &mut Call, stream: Stream) -> Result {
        if call.word(1) == 0 {
            return call.proceed();
        }
        let callback = Box::into_raw(Box::new(Callback {
            regions: self.regions,
            stream,
            horizon: self.regions.locked().timeline.after(stream),
            function: call.word(1) as *const c_void,
            data: call.word(2),
        }));
        let wrapper = match call.symbol.name {
            "cuLaunchHostFunc" => run_host_function as *const c_void,
            _ => run_stream_callback as *const c_void,
        };
        // SAFETY: both calls take a stream, a function and its data, and the wrapper suits the call.
        unsafe {
            call.replace(1, wrapper as u64);
            call.replace(2, callback as u64);
        }
        if let Err(error) = call.proceed() {
            // SAFETY: the driver refused the callback, so the box is still ours.
            drop(unsafe { Box::from_raw(callback) });
            return Err(error);
        }
        self.regions.locked().timeline.add(Step::Callback(stream));
        Ok(())
    }

    fn destroy_stream(&self, call: &mut Call) -> Result {
        call.proceed()?;
        let mut regions = self.regions.locked();
        for region in regions.iter_mut() {
            if matches!(region.attach, Attach::Single(stream) if stream.handle == call.word(0)) {
                region.attach = region.first_attach;
            }
        }
        Ok(())
    }
}

fn attribute(fault: Fault, call: &mut Call) -> Result {
    call.proceed()?;
    let concurrent = call.int(1) == CONCURRENT_MANAGED_ACCESS;
    if (concurrent || DEPENDENT_ATTRIBUTES.contains(&call.int(1))) && fault.is_active() {
        // SAFETY: the first argument is `int *pi`.
        unsafe { call.pointer::<i32>(0) }.set(0)?;
        fault.notice(
            call,
            &format!("no concurrent managed access on device {}", call.int(2)),
        );
    }
    Ok(())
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
    function: *const c_void,
    data: u64,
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

extern "C" fn run_host_function(callback: Box<Callback>) {
    // SAFETY: the program passed a `CUhostFn`.
    let function: extern "C" fn(u64) = unsafe { std::mem::transmute(callback.function) };
    callback.around(|| function(callback.data));
}

extern "C" fn run_stream_callback(stream: u64, status: u32, callback: Box<Callback>) {
    // SAFETY: the program passed a `CUstreamCallback`.
    let function: extern "C" fn(u64, u32, u64) = unsafe { std::mem::transmute(callback.function) };
    callback.around(|| function(stream, status, callback.data));
}
