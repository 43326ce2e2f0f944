//! The parts of a file that take up room.

use std::collections::BTreeMap;
use std::ops::Range;

/// Ranges that neither overlap nor touch, in a map from each start to its end.
#[derive(Default)]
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

    /// Cuts the file to `size`, and returns how many bytes that frees.
    pub fn truncate(&mut self, size: u64) -> u64 {
        let beyond = self.0.split_off(&size);
        let mut freed = beyond.iter().map(|(start, end)| end - start).sum();
        if let Some(end) = self.0.values_mut().next_back().filter(|end| **end > size) {
            freed += std::mem::replace(end, size) - size;
        }
        freed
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
            for (truncate, start, length, free) in steps {
                let range = start as u64..(start + length) as u64;
                let fits = (0..=length).rfind(|&n| count(&stored[start..][..n], false) <= free);
                prop_assert_eq!(Some(extents.affordable(range.clone(), free) as usize), fits);
                if truncate {
                    prop_assert_eq!(extents.truncate(range.start), count(&stored[start..], true));
                    stored[start..].fill(false);
                } else {
                    prop_assert_eq!(extents.add(range), count(&stored[start..][..length], false));
                    stored[start..][..length].fill(true);
                }
            }
        }
    }
}
