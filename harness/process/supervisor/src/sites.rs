//! Groups the calls that reach a fault by where in the program they are made.
//!
//! A site is a call with its whole backtrace. Walking a stack is too slow for each turn of a
//! loop, so a stack is first reduced to the code addresses on it, and walked only if those are new.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use shakedown_tracer::{CodeAddress, Pid, Stopped, Symbols, procfs};

use shakedown_evidence::Site;

const MOST_SITES: usize = 10_000;

/// Sites whose stacks differ only beyond this many bytes may be taken for one.
const STACK_WINDOW: usize = 32 << 10;

#[derive(Default)]
pub struct Sites {
    found: Vec<(Site, Vec<CodeAddress>)>,
    digests: HashSet<u64>,
    /// In each process, where its code was at the last walk.
    code: HashMap<Pid, Vec<Range<u64>>>,
    /// How many calls have reached the fault, by rank, and by rank and name.
    of_fault: HashMap<u32, u64>,
    of_call: HashMap<(u32, String), u64>,
}

impl Sites {
    /// Counts a call, and returns a site with its ordinals.
    pub fn count(&mut self, rank: u32, call: &str) -> Site {
        let next = |count: &mut u64| {
            *count += 1;
            *count
        };
        Site {
            nth_of_fault: next(self.of_fault.entry(rank).or_default()),
            nth_of_call: next(self.of_call.entry((rank, call.into())).or_default()),
            call: call.into(),
            rank,
            ..Site::default()
        }
    }

    /// Keeps the site if it is a new one. Returns `false` if there is no room for it.
    pub fn note(&mut self, site: Site, thread: &Stopped, symbols: &mut Symbols) -> bool {
        if self.digests.contains(&self.digest(&site.call, thread)) {
            return true;
        }
        let mappings = procfs::mappings(thread.tid())
            .unwrap_or_default()
            .into_iter();
        let code = mappings
            .filter(|mapping| mapping.executable)
            .map(|mapping| mapping.addresses);
        self.code.insert(thread.pid(), code.collect());
        self.digests.insert(self.digest(&site.call, thread));

        let walk = symbols.walk(thread, thread.registers());
        let is_new = !self
            .found
            .iter()
            .any(|(known, at)| known.call == site.call && *at == walk);
        let fits = self.found.len() < MOST_SITES;
        if is_new && fits {
            self.found.push((site, walk));
        }
        fits || !is_new
    }

    pub fn into_found(self) -> Vec<(Site, Vec<CodeAddress>)> {
        self.found
    }

    fn digest(&self, call: &str, thread: &Stopped) -> u64 {
        let mut stack = vec![0; STACK_WINDOW];
        let length = thread
            .read_some(thread.registers().stack(), &mut stack)
            .unwrap_or(0);
        let code = self.code.get(&thread.pid()).map_or(&[][..], Vec::as_slice);
        let mut hasher = DefaultHasher::new();
        (thread.pid(), call, thread.registers().stack().0).hash(&mut hasher);
        for word in stack[..length]
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u64::from_ne_bytes)
        {
            let nearest = code.get(code.partition_point(|range| range.end <= word));
            if nearest.is_some_and(|range| range.contains(&word)) {
                hasher.write_u64(word);
            }
        }
        hasher.finish()
    }
}
