//! Ends the job when a rank stops without dying, which no launcher notices.
//!
//! The ranks form a ring, in which a thread of each sends beats to the next. The thread goes on while
//! its rank computes or waits for a file, so a slow rank is not taken for a stalled one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mini_common::{Cannot, Error, Result, exit_with};
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};

const TICKS_A_SECOND: u32 = 4;
/// The job's other messages have the tag 0.
const TAG: i32 = 1;
static BEAT: u8 = 0;
static FAREWELL: u8 = 1;

/// The beats go on until this is dropped, which must be before MPI ends.
pub struct Pulse {
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Pulse {
    pub fn start(seconds: u32) -> Result<Self> {
        let is_over = Arc::new(AtomicBool::new(false));
        let flag = is_over.clone();
        let thread = thread::Builder::new().stack_size(256 << 10);
        let thread = thread.spawn(move || beat(seconds, &flag));
        let thread = Some(thread.cannot("start the thread that watches the other ranks")?);
        Ok(Self { is_over, thread })
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        self.is_over.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // A panic of the thread has been reported already.
            let _ = thread.join();
        }
    }
}

fn beat(seconds: u32, is_over: &AtomicBool) {
    let world = SimpleCommunicator::world();
    let (rank, size) = (world.rank(), world.size());
    let [before, next] = [size - 1, 1].map(|step| world.process_at_rank((rank + step) % size));
    let tick = Duration::from_secs(1) / TICKS_A_SECOND;
    let mut sending: Option<Request<u8>> = None;
    let (mut has_left, mut other_has_left) = (false, false);
    // Pauses are counted, not the clock: time that the job spends suspended must not count.
    let mut silence = Duration::ZERO;
    loop {
        // A send to a stalled rank never completes, so none is waited for.
        sending = sending.and_then(|request| request.test().err());
        while let Some((message, _)) = before.immediate_matched_probe_with_tag(TAG) {
            other_has_left |= message.matched_receive::<u8>().0 == FAREWELL;
            silence = Duration::ZERO;
        }
        if sending.is_none() && has_left && other_has_left {
            return;
        } else if sending.is_none() && !has_left {
            has_left = is_over.load(Relaxed);
            let word = if has_left { &FAREWELL } else { &BEAT };
            sending = Some(next.immediate_send_with_tag(StaticScope, word, TAG));
        }
        if !other_has_left && silence.as_secs() >= seconds.into() {
            exit_with(format_args!("{}", stalled(before.rank(), seconds)));
        }
        let pause = if has_left { tick / 100 } else { tick };
        thread::park_timeout(pause);
        silence += pause;
    }
}

fn stalled(rank: i32, seconds: u32) -> Error {
    Error::new(
        format!("rank {rank} has stopped answering: it has been silent for {seconds} s"),
        "report its node and run again, or raise --rank-timeout if the rank is under a debugger",
    )
}
