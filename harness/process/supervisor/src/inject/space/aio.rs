//! Writes by `io_submit`, whose errors come later, in their events.
//!
//! A refused write is submitted with no data, and `io_getevents` then gives the errno. A program
//! that takes its events from the ring by itself sees a write of no bytes.

use std::collections::{HashMap, HashSet};

use shakedown_tracer::{Exit, Pid, Remote, Sysno, Trap, sys};

use super::disk::{Admitted, Disk};
use super::store::{descriptor_state, in_blocks, read_vectors};
use crate::calls::Call;
use crate::fault_handle::FaultHandle;
use crate::inject::Action;

// These are the kernel's `IOCB_CMD_` numbers, and offsets in `struct iocb` and `struct io_event`.
const WRITE: u16 = 1;
const WRITE_VECTORS: u16 = 8;
const LENGTH: u64 = 32;
const RESULT: u64 = 16;
const EVENT_SIZE: u64 = 32;

#[derive(Default)]
pub struct Aio {
    /// For each thread, the lengths that its call in progress must get back, and their places.
    shortened: HashMap<Pid, Vec<(Remote, u64)>>,
    /// The requests that are to fail, by process and address.
    refused: HashSet<(Pid, u64)>,
}

impl Aio {
    pub fn traps() -> [Trap; 3] {
        [Sysno::io_submit, Sysno::io_getevents, Sysno::io_pgetevents].map(Trap::always)
    }

    pub fn on_call(
        &mut self,
        call: &Call<'_>,
        disk: &mut Disk,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<Action> {
        let Some(submit) = sys::Submit::of(call) else {
            return sys::Events::of(call).map(|_| Action::Watch);
        };
        let request = |index| call.thread.read_words(*submit.requests + index * 8).ok();
        for [request] in (0..*submit.count).map_while(request) {
            self.refused.remove(&(call.thread.pid(), request));
            self.admit(call, Remote(request), disk, fault);
        }
        Some(Action::Watch)
    }

    fn admit(
        &mut self,
        call: &Call<'_>,
        request: Remote,
        disk: &mut Disk,
        fault: &mut FaultHandle<'_, '_>,
    ) -> Option<()> {
        let [_data, _key, what, buffer, count, offset] = call.thread.read_words(request).ok()?;
        let (command, fd) = (what as u16, (what >> 32) as i32);
        let vectors = match command {
            WRITE => vec![[buffer, count]],
            WRITE_VECTORS => read_vectors(call.thread, buffer, count)?,
            _ => return None,
        };
        let (target, (_, flags)) = (call.descriptor(fd)?, descriptor_state(call, fd)?);
        let start = match flags & libc::O_APPEND {
            0 => offset,
            _ => disk.ledger.end_of(disk.file(&target)?),
        };
        let ends = vectors.iter().scan(0_u64, |end, &[_, length]| {
            *end = end.saturating_add(length);
            Some(*end)
        });
        let ends = Vec::from_iter(ends);
        let shorten = |fits| match command {
            WRITE => in_blocks(fits, flags),
            _ => ends.iter().copied().rfind(|&end| end <= fits).unwrap_or(0),
        };
        let range = start..start.saturating_add(*ends.last()?);
        let shortened = match disk.admit((call, &target), range, shorten, fault) {
            Admitted::Whole => return None,
            Admitted::Part(length) if command == WRITE => length,
            Admitted::Part(length) => ends.partition_point(|&end| end <= length) as u64,
            Admitted::Nothing => {
                self.refused.insert((call.thread.pid(), request.0));
                0
            }
        };
        let lengths = self.shortened.entry(call.thread.tid()).or_default();
        lengths.push((request + LENGTH, count));
        let bytes = shortened.to_ne_bytes();
        call.thread.write(request + LENGTH, &bytes).ok()
    }

    /// The kernel has just used these addresses, so a write fails only if the thread has died.
    pub fn on_return(&mut self, exit: &Exit, disk: &Disk) -> Option<()> {
        for (place, length) in self.shortened.remove(&exit.tid()).into_iter().flatten() {
            exit.write(place, &length.to_ne_bytes()).ok()?;
        }
        let events = *sys::Events::of(exit.call())?.events;
        for event in (0..exit.result().ok()?).map(|index| events + index * EVENT_SIZE) {
            let [_data, request] = exit.read_words(event).ok()?;
            if self.refused.remove(&(exit.pid(), request)) {
                let result = -i64::from(disk.errno);
                exit.write(event + RESULT, &result.to_ne_bytes()).ok()?;
            }
        }
        Some(())
    }
}
