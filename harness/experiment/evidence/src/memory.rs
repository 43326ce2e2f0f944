//! Tells the growth of a program's data from that of its start-up.

use shakedown_faults::MemoryMeasure;

use crate::Evidence;

/// Between two loads, less growth than this is start-up and not the program's data.
const LEAST_GROWTH: u64 = 16 << 20;

/// After the last load, less growth than this is the C library's own.
const LEAST_DATA: u64 = 1 << 20;

/// How the peak grew from one load of a library or a module to the next, in bytes.
struct Stretch {
    from: u64,
    to: u64,
    /// The program had printed something by its end.
    has_spoken: bool,
    is_last: bool,
}

impl Stretch {
    fn growth(&self) -> u64 {
        self.to.saturating_sub(self.from)
    }

    fn middle(&self) -> u64 {
        self.from.midpoint(self.to)
    }
}

impl Evidence {
    /// A limit that start-up fits in and the program's data does not, if it has much data. Start-up
    /// lasts as long as it loads libraries, unless it has already printed something.
    pub fn too_little_memory(&self, measure: MemoryMeasure) -> Option<u64> {
        let mut stretches = self.stretches(measure).into_iter();
        let last = stretches.rfind(|it| it.has_spoken && it.growth() >= LEAST_GROWTH);
        last.map(|it| it.middle())
    }

    /// The limit itself if the program's data would meet it. If start-up would, a higher one that
    /// the data meets, or with no data to speak of, one that nothing does.
    pub fn limit_met_by_data(&self, limit: u64, measure: MemoryMeasure) -> u64 {
        let least = |it: &Stretch| if it.is_last { LEAST_DATA } else { LEAST_GROWTH };
        let mut stretches = self.stretches(measure).into_iter();
        match stretches.find(|it| limit < it.to && it.growth() >= least(it)) {
            Some(data) if limit >= data.from + LEAST_DATA / 2 => limit,
            Some(data) => data.middle(),
            None if limit >= self.peak_memory.by(measure) => limit,
            None => self.peak_memory.by(measure) + LEAST_GROWTH,
        }
    }

    fn stretches(&self, measure: MemoryMeasure) -> Vec<Stretch> {
        let has_spoken = |at| self.lines.first().is_some_and(|line| line.at < at);
        let loads = self.memory_at_loads.iter();
        let loads = loads.map(|(at, so_far)| (so_far.by(measure), has_spoken(*at), false));
        let ends = loads.chain([(self.peak_memory.by(measure), true, true)]);
        let mut start = 0;
        let stretch = |(to, has_spoken, is_last)| {
            // The static data of a library is no part of the program's.
            let is_before = |&&it: &&u64| it <= to && measure == MemoryMeasure::Allocated;
            let loaded = *self
                .peaks_in_loader
                .iter()
                .filter(is_before)
                .max()
                .unwrap_or(&0);
            let from = std::mem::replace(&mut start, to).max(loaded);
            Stretch {
                from,
                to,
                has_spoken,
                is_last,
            }
        };
        ends.map(stretch).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::PeakMemory;

    const MIB: u64 = 1 << 20;

    /// The limit in MiB that a run with these figures gets in place of half its peak.
    fn half(at_loads: &[u64], in_loader: &[u64], peak: u64) -> u64 {
        let of = |&mebibytes: &u64| PeakMemory {
            allocated: mebibytes * MIB,
            ..PeakMemory::default()
        };
        let run = Evidence {
            peak_memory: of(&peak),
            memory_at_loads: at_loads.iter().map(|it| (Duration::ZERO, of(it))).collect(),
            peaks_in_loader: in_loader.iter().map(|it| it * MIB).collect(),
            ..Evidence::default()
        };
        run.limit_met_by_data(peak * MIB / 2, MemoryMeasure::Allocated) / MIB
    }

    #[test]
    fn a_limit_that_the_data_meets_stays_also_if_a_library_is_loaded_later() {
        assert_eq!(half(&[1], &[2], 100), 50);
        assert_eq!(half(&[1, 99], &[2, 100], 100), 50);
    }

    #[test]
    fn a_limit_that_start_up_would_meet_is_raised_into_the_data() {
        assert_eq!(half(&[4, 8, 12], &[], 16), 14);
        assert_eq!(half(&[1], &[80], 100), 90);
    }

    #[test]
    fn a_program_with_no_data_meets_no_limit() {
        assert!(half(&[1], &[80], 80) > 80);
    }
}
