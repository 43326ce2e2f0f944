//! Contexts, and each thread's stack of them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io::{Write, stderr};
use std::mem::{self, ManuallyDrop};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Result, Status};
use shakedown_ptx::Trap;

use crate::device::Device;
use crate::event::EVENTS;
use crate::graph::capture;
use crate::handles::{self, Table};
use crate::memory::{Owner, space};
use crate::stream::{self, Queue, STREAMS, Ticket};
use crate::{code, driver};

/// The defaults of the `CUlimit`s, in their order.
const LIMITS: [u64; 7] = [1024, 1 << 20, 8 << 20, 2, 2048, 64, 0];
pub const PRINTF_LIMIT: usize = 1;
pub const HEAP_LIMIT: usize = 2;

static CONTEXTS: Table<Context> = Table::new();

/// The first error of a kernel that the host has been told of. It lasts until the process ends.
static STICKY_ERROR: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// It has no destructor, because programs call the driver from theirs.
    static STACK: Cell<ManuallyDrop<Vec<Handle>>> =
        const { Cell::new(ManuallyDrop::new(Vec::new())) };
}

pub struct Context {
    pub handle: Handle,
    pub device: &'static Device,
    pub primary: bool,
    pub legacy: Arc<Queue>,
    pub settings: Mutex<Settings>,
    queues: Mutex<Vec<Member>>,
    /// A primary context keeps its handle while it is shut down.
    active: AtomicBool,
    /// The error that a kernel ended with.
    failure: AtomicU32,
    /// What kernels have printed since the host last waited for them.
    printed: Mutex<Vec<u8>>,
    assertions: Mutex<String>,
}

/// What starts afresh when a primary context is reset.
pub struct Settings {
    pub id: u64,
    pub flags: u32,
    pub limits: [u64; 7],
    pub cache_preference: u32,
    pub peers: BTreeSet<Handle>,
    pub heap_used: u64,
    /// The latest, which may explain a later failure.
    pub division_by_zero: Option<Trap>,
}

struct Member {
    queue: Arc<Queue>,
    blocking: bool,
    retired: bool,
}

/// Refuses calls before `cuInit`, and from a stream's callback, where they could deadlock.
pub fn admit() -> Result {
    driver::devices()?;
    if stream::in_callback() {
        return Err(Status::NOT_PERMITTED);
    }
    Ok(())
}

pub fn sticky_error() -> Result {
    Status(STICKY_ERROR.load(Relaxed)).result()
}

pub fn with_stack<T>(action: impl FnOnce(&mut Vec<Handle>) -> T) -> T {
    let mut stack = STACK.take();
    let result = action(&mut stack);
    STACK.set(stack);
    result
}

/// The thread's context, in whatever health.
pub fn top() -> Result<Arc<Context>> {
    admit()?;
    let handle = with_stack(|stack| stack.last().copied()).ok_or(Status::INVALID_CONTEXT)?;
    let context = CONTEXTS
        .get(handle)
        .ok()
        .filter(|context| context.is_active());
    context.ok_or(Status::CONTEXT_IS_DESTROYED)
}

/// The thread's context, if it can take work.
pub fn current() -> Result<Arc<Context>> {
    let context = top()?;
    context.usable()?;
    Ok(context)
}

pub fn get(handle: Handle) -> Result<Arc<Context>> {
    admit()?;
    CONTEXTS.get(handle).map_err(|_| Status::INVALID_CONTEXT)
}

/// For the calls in which null means the thread's context.
pub fn get_or_top(handle: Handle) -> Result<Arc<Context>> {
    if handle == Handle::NULL {
        top()
    } else {
        get(handle)
    }
}

impl Settings {
    fn new(flags: u32) -> Self {
        Self {
            id: handles::fresh().0 as u64,
            flags,
            limits: LIMITS,
            cache_preference: 0,
            peers: BTreeSet::new(),
            heap_used: 0,
            division_by_zero: None,
        }
    }
}

impl Context {
    pub fn create(device: &'static Device, flags: u32, primary: bool) -> Arc<Self> {
        CONTEXTS.add(|handle| Self {
            handle,
            device,
            primary,
            legacy: Arc::default(),
            settings: Mutex::new(Settings::new(flags)),
            queues: Mutex::default(),
            active: AtomicBool::new(true),
            failure: AtomicU32::new(0),
            printed: Mutex::default(),
            assertions: Mutex::default(),
        })
    }

    pub fn owner(&self) -> Owner {
        Owner {
            device: self.device,
            context: self.handle,
        }
    }

    pub fn is_active(&self) -> bool {
        self.active.load(Relaxed)
    }

    /// Starts a primary context again.
    pub fn activate(&self, flags: u32) {
        if !self.active.swap(true, Relaxed) {
            *self.settings.locked() = Settings::new(flags);
        }
    }

    /// Finishes the context's work, and frees all that it owns.
    pub fn shut_down(&self) {
        let _ = self.synchronise();
        self.active.store(false, Relaxed);
        for stream in STREAMS.remove_all(|stream| stream.context.handle == self.handle) {
            capture::forget(stream.id);
        }
        EVENTS.remove_all(|event| event.context.handle == self.handle);
        code::unload_context(self.handle);
        space::remove_context(self.handle);
        for member in self.queues.locked().drain(..) {
            member.queue.close();
        }
        if !self.primary {
            self.legacy.close();
            let _ = CONTEXTS.remove(self.handle);
        }
    }

    pub fn add_queue(&self, blocking: bool) -> Arc<Queue> {
        let queue = Arc::<Queue>::default();
        self.queues.locked().push(Member {
            queue: queue.clone(),
            blocking,
            retired: false,
        });
        queue
    }

    /// A destroyed stream's queue is remembered until it is empty.
    pub fn retire_queue(&self, queue: &Arc<Queue>) {
        queue.close();
        self.queues.locked().retain_mut(|member| {
            member.retired |= Arc::ptr_eq(&member.queue, queue);
            !member.retired || member.queue.tail().is_some()
        });
    }

    /// The unfinished work that the legacy stream waits for.
    pub fn blocking_work(&self) -> Vec<Ticket> {
        let queues = self.queues.locked();
        let blocking = queues.iter().filter(|member| member.blocking);
        blocking.filter_map(|member| member.queue.tail()).collect()
    }

    pub fn synchronise(&self) -> Result {
        self.drain();
        self.wait(&[])
    }

    /// Waits for all work, and reports nothing.
    pub fn drain(&self) {
        let mut work = Vec::from_iter(self.legacy.tail());
        work.extend(
            self.queues
                .locked()
                .iter()
                .filter_map(|member| member.queue.tail()),
        );
        work.iter().for_each(Ticket::wait);
    }

    /// Waits, and then tells the host what has happened on the device.
    pub fn wait(&self, work: &[Ticket]) -> Result {
        work.iter().for_each(Ticket::wait);
        self.flush_output();
        if let Err(Status(code)) = self.failure() {
            let _ = STICKY_ERROR.compare_exchange(0, code, Relaxed, Relaxed);
        }
        sticky_error()
    }

    /// Like [`Context::wait`] if the work is done.
    pub fn query(&self, work: &[Ticket]) -> Result {
        if work.iter().all(Ticket::poll) {
            self.wait(work)
        } else {
            Err(Status::NOT_READY)
        }
    }

    /// Fails once a synchronising call has reported a kernel's error. Hardware may report it from
    /// any call after the fact; holding it back makes runs repeatable.
    pub fn usable(&self) -> Result {
        sticky_error()
    }

    pub fn failure(&self) -> Result {
        Status(self.failure.load(Relaxed)).result()
    }

    /// Only the first failure counts. Returns whether this was it.
    pub fn fail(&self, status: Status) -> bool {
        self.failure
            .compare_exchange(0, status.0, Relaxed, Relaxed)
            .is_ok()
    }

    pub fn print(&self, text: &[u8]) {
        let limit = self.settings.locked().limits[PRINTF_LIMIT];
        let mut printed = self.printed.locked();
        printed.extend_from_slice(text);
        if printed.len() as u64 > limit {
            write_to_c_stdout(&mem::take(&mut *printed));
        }
    }

    pub fn print_assertion(&self, line: &str) {
        self.assertions.locked().push_str(line);
    }

    fn flush_output(&self) {
        write_to_c_stdout(&mem::take(&mut *self.printed.locked()));
        let assertions = mem::take(&mut *self.assertions.locked());
        if !assertions.is_empty() {
            let _ = stderr().write_all(assertions.as_bytes());
        }
    }
}

/// Through C's buffer, so that it keeps its place among the host's own `printf`s.
fn write_to_c_stdout(text: &[u8]) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    if !text.is_empty() {
        // SAFETY: C's streams lock themselves, and `text` is as long as we say.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
    }
}
