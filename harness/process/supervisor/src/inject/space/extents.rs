//! The parts of a file that take up room.

use std::collections::BTreeMap;
use std::ops::Range;

/// Ranges that neither overlap nor touch, in a map from each start to its end.
#[derive(Clone, Default)]
pub struct Extents(BTreeMap<u64, u64>);

impl Extents {
    pub fn end(&self) -> u64 {
        self.0.last_key_value().map_or(0, |(_, &end)| end)
    }

    /// How much of `range` can be stored, from its start, with `free` new bytes.
    pub fn affordable(&self, range: Range<u64>, mut free: u64) -> u64 {
        let mut at = range.start;
        let first = self
            .0
            .range(..=at)
            .next_back()
            .map_or(at, |(&start, _)| start);
        for (&start, &end) in self.0.range(first..range.end.max(first)) {
            let hole = start.saturating_sub(at);
            if hole > free {
                break;
            }
            (at, free) = (at.max(end), free - hole);
        }
        at.saturating_add(free).min(range.end) - range.start
    }

    /// Adds a range, and returns how many of its bytes are new.
    pub fn add(&mut self, range: Range<u64>) -> u64 {
        if range.is_empty() {
            return 0;
        }
        let (mut merged, mut old) = (range, 0);
        while let Some((&start, &end)) = self.0.range(..=merged.end).next_back()
            && end >= merged.start
        {
            self.0.remove(&start);
            old += end - start;
            merged = merged.start.min(start)..merged.end.max(end);
        }
        self.0.insert(merged.start, merged.end);
        merged.end - merged.start - old
    }

    /// Takes a range out, and returns how many bytes that frees.
    pub fn remove(&mut self, range: Range<u64>) -> u64 {
        let mut freed = 0;
        while let Some((&start, &end)) = self.0.range(..range.end).next_back()
            && end > range.start
            && !range.is_empty()
        {
            self.0.remove(&start);
            freed += end.min(range.end) - start.max(range.start);
            let rest = [(start, range.start), (range.end, end)];
            self.0.extend(rest.into_iter().filter(|it| it.0 < it.1));
        }
        freed
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The parts of `range` that are here, in order.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let before = self.0.range(..=range.start).next_back();
        let first = before.map_or(range.start, |(&start, _)| start);
        let near = self.0.range(first..range.end.max(first));
        near.map(move |(&start, &end)| start.max(range.start)..end.min(range.end))
            .filter(|part| !part.is_empty())
    }

    /// The end of the last range that begins before `at`, which is no further than `at`.
    pub fn end_before(&self, at: u64) -> u64 {
        let before = self.0.range(..at).next_back();
        before.map_or(0, |(_, &end)| end.min(at))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Extents;

    proptest! {
        #[test]
        fn extents_agree_with_a_map_of_single_bytes(
            steps in prop::collection::vec((any::<bool>(), 0..40_usize, 0..20_usize, 0..9_u64), 0..30)
        ) {
            let (mut extents, mut stored) = (Extents::default(), [false; 60]);
            let count = |bytes: &[bool], wanted| bytes.iter().filter(|&&it| it == wanted).count() as u64;
            for (remove, start, length, free) in steps {
                let range = start as u64..(start + length) as u64;
                let fits = (0..=length).rfind(|&n| count(&stored[start..][..n], false) <= free);
                prop_assert_eq!(Some(extents.affordable(range.clone(), free) as usize), fits);
                if remove {
                    let there = count(&stored[start..][..length], true);
                    let parts = extents.within(range.clone()).map(|it| it.end - it.start);
                    prop_assert_eq!(parts.sum::<u64>(), there);
                    prop_assert_eq!(extents.remove(range), there);
                    stored[start..][..length].fill(false);
                } else {
                    prop_assert_eq!(extents.add(range), count(&stored[start..][..length], false));
                    stored[start..][..length].fill(true);
                }
            }
        }
    }
}
