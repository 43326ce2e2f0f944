//! Threads that join a launch when it turns out to be worth it.
//!
//! A launch never waits for a helper to start, so it also finishes after a `fork`, under a limit
//! on threads, or while the helpers are busy with another launch.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{mem, ptr};

const STACK_BYTES: usize = 256 << 10;
/// About what it costs to put a thread to sleep and wake it.
const SPIN: Duration = Duration::from_micros(50);

type Work<'a> = &'a (dyn Fn() + Sync + 'a);

struct Job {
    work: Work<'static>,
    running: AtomicUsize,
    owner: Thread,
}

struct Pool {
    /// One entry for each helper that a job can still use.
    offers: Vec<Arc<Job>>,
    helpers: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    offers: Vec::new(),
    helpers: 0,
});
static OFFERED: Condvar = Condvar::new();

fn lock() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

/// Runs `lead`, which may call its argument to have up to `helpers` other threads run `work`.
/// `work` must not panic.
pub fn scope(helpers: usize, work: Work<'_>, lead: impl FnOnce(&dyn Fn())) {
    let offered = OnceCell::new();
    lead(&|| {
        if helpers > 0 {
            // SAFETY: dropping the offer waits until no helper has `work`, and that happens here.
            let work = unsafe { mem::transmute::<Work<'_>, Work<'static>>(work) };
            offered.get_or_init(|| Offer::new(work, helpers));
        }
    });
}

struct Offer(Arc<Job>);

impl Offer {
    fn new(work: Work<'static>, helpers: usize) -> Self {
        let job = Arc::new(Job {
            work,
            running: AtomicUsize::new(0),
            owner: thread::current(),
        });
        let mut pool = lock();
        pool.offers
            .extend(std::iter::repeat_n(job.clone(), helpers));
        while pool.helpers < helpers && spawn_helper() {
            pool.helpers += 1;
        }
        drop(pool);
        (0..helpers).for_each(|_| OFFERED.notify_one());
        Self(job)
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        lock().offers.retain(|job| !Arc::ptr_eq(job, &self.0));
        let start = Instant::now();
        while self.0.running.load(Ordering::Acquire) > 0 {
            if start.elapsed() < SPIN {
                std::hint::spin_loop()
            } else {
                thread::park()
            }
        }
    }
}

/// Helpers start with signals blocked, so that those meant for the program reach its own threads.
fn spawn_helper() -> bool {
    // SAFETY: the sets are plain data, which these calls fill before they are read.
    unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&raw mut blocked);
        for fault in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGILL,
            libc::SIGFPE,
            libc::SIGSYS,
        ] {
            libc::sigdelset(&raw mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const blocked, &raw mut before);
        let helper = thread::Builder::new()
            .name("ptx".into())
            .stack_size(STACK_BYTES)
            .spawn(help);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
        helper.is_ok()
    }
}

fn help() {
    loop {
        let waited = OFFERED.wait_while(lock(), |pool| pool.offers.is_empty());
        let mut pool = waited.unwrap_or_else(PoisonError::into_inner);
        let job = pool.offers.remove(0);
        // Under the lock, so that the owner sees either the offer or this.
        job.running.fetch_add(1, Ordering::Relaxed);
        drop(pool);
        (job.work)();
        if job.running.fetch_sub(1, Ordering::Release) == 1 {
            job.owner.unpark();
        }
    }
}
