//! Which launches the program may take to be complete.
//!
//! That depends on its calls alone, never on how fast the device is. Each stream and event
//! carries a vector clock of the launches that come before it.

use std::collections::BTreeMap;

use shakedown_cuda::Handle;

use super::{Step, Stream, Target};
use crate::driver::Context;

/// A point in the order of work: for each stream, the last launch that comes before it.
#[derive(Clone, Default)]
pub struct Horizon(BTreeMap<Stream, u64>);

impl Horizon {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn join(&mut self, other: &Self) {
        for (&stream, &launch) in &other.0 {
            let latest = self.0.entry(stream).or_default();
            *latest = launch.max(*latest);
        }
    }
}

#[derive(Default)]
pub struct Timeline {
    launches: u64,
    /// The last launch of each stream, until it is known to be complete.
    running: BTreeMap<Stream, u64>,
    streams: BTreeMap<Stream, Horizon>,
    events: BTreeMap<Handle, Horizon>,
}

impl Timeline {
    /// Adds a step that the driver has accepted. Waits go to [`Timeline::complete`].
    pub fn add(&mut self, step: Step) {
        let Some(stream) = step.stream() else { return };
        let mut horizon = self.after(stream);
        match step {
            Step::Launch(_) => {
                self.launches += 1;
                self.running.insert(stream, self.launches);
                horizon.0.insert(stream, self.launches);
            }
            Step::Record { event, .. } => drop(self.events.insert(event, horizon.clone())),
            Step::Follow { event, .. } => horizon.join(&self.before(Target::Event(event))),
            _ => {}
        }
        self.streams.insert(stream, horizon);
    }

    /// What new work in the stream would have to wait for.
    pub fn after(&self, stream: Stream) -> Horizon {
        let mut horizon = Horizon::default();
        for (_, earlier) in self
            .streams
            .iter()
            .filter(|(other, _)| other.is_ordered_with(stream))
        {
            horizon.join(earlier);
        }
        horizon
    }

    /// What is complete once a wait for the target is over.
    pub fn before(&self, target: Target) -> Horizon {
        match target {
            Target::Stream(stream) => self.after(stream),
            Target::Event(event) => self.events.get(&event).cloned().unwrap_or_default(),
            Target::Context(context) => {
                let mut horizon = Horizon::default();
                for (_, own) in self
                    .streams
                    .iter()
                    .filter(|(stream, _)| stream.context == context)
                {
                    horizon.join(own);
                }
                horizon
            }
        }
    }

    pub fn complete(&mut self, horizon: &Horizon) {
        self.running
            .retain(|stream, last| horizon.0.get(stream).is_none_or(|done| done < last));
        // Forgetting what is over keeps the cost independent of a program's length.
        let still_matters = |horizon: &mut Horizon| {
            horizon
                .0
                .retain(|stream, _| self.running.contains_key(stream));
            !horizon.is_empty()
        };
        self.streams.retain(|_, horizon| still_matters(horizon));
        self.events.retain(|_, horizon| still_matters(horizon));
    }

    pub fn close(&mut self, context: Context) {
        self.complete(&self.before(Target::Context(context)));
    }

    /// The streams in which a kernel may be running.
    pub fn busy_streams(&self) -> impl Iterator<Item = Stream> {
        self.running.keys().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn stream(context: usize, handle: usize, blocking: bool) -> Stream {
        Stream {
            context: Context(Handle(context)),
            handle: Handle(handle),
            thread: 0,
            blocking,
        }
    }

    const EVENT: Handle = Handle(7);
    const DEFAULT: Stream = stream(1, Handle::LEGACY_STREAM.0, true);
    const A: Stream = stream(1, 10, true);
    const B: Stream = stream(1, 11, true);
    const FREE: Stream = stream(1, 12, false);
    const ELSEWHERE: Stream = stream(2, 13, true);

    fn busy_after(steps: &[Step], target: Target) -> Vec<Stream> {
        let mut timeline = Timeline::default();
        steps.iter().for_each(|&step| timeline.add(step));
        timeline.complete(&timeline.before(target));
        timeline.busy_streams().collect()
    }

    #[test]
    fn a_wait_covers_only_what_is_ordered_before_it() {
        let all = [A, B, FREE, ELSEWHERE].map(Step::Launch);
        assert_eq!(busy_after(&all, Target::Stream(A)), [B, FREE, ELSEWHERE]);
        assert_eq!(busy_after(&all, Target::Stream(DEFAULT)), [FREE, ELSEWHERE]);
        assert_eq!(busy_after(&all, Target::Context(A.context)), [ELSEWHERE]);
    }

    #[test]
    fn the_legacy_stream_orders_blocking_streams() {
        let steps = [Step::Launch(A), Step::Transfer(DEFAULT), Step::Launch(B)];
        assert_eq!(busy_after(&steps, Target::Stream(B)), []);
    }

    #[test]
    fn an_event_covers_no_later_launch() {
        let steps = [
            Step::Launch(A),
            Step::Record {
                event: EVENT,
                stream: A,
            },
            Step::Launch(A),
        ];
        assert_eq!(busy_after(&steps[..2], Target::Event(EVENT)), []);
        assert_eq!(busy_after(&steps, Target::Event(EVENT)), [A]);
    }

    #[test]
    fn events_carry_order_across_streams_and_contexts() {
        let record = Step::Record {
            event: EVENT,
            stream: ELSEWHERE,
        };
        let steps = [
            Step::Launch(ELSEWHERE),
            record,
            Step::Follow {
                event: EVENT,
                stream: FREE,
            },
        ];
        assert_eq!(busy_after(&steps, Target::Stream(FREE)), []);
    }

    #[test]
    fn a_launch_made_during_a_wait_stays_running() {
        let mut timeline = Timeline::default();
        timeline.add(Step::Launch(A));
        let horizon = timeline.before(Target::Context(A.context));
        timeline.add(Step::Launch(A));
        timeline.complete(&horizon);
        assert_eq!(timeline.busy_streams().collect::<Vec<_>>(), [A]);
    }
}
