//! A thread's clauses, end to end in one block.

use mini_common::{Budget, Error, Result, filled};

use crate::formula::Literal;

/// The words before a clause's literals: its length and its glue.
pub const HEADER: usize = 2;

/// The glue of a clause of the formula, which is never forgotten.
pub const ORIGINAL: u32 = 0;

/// Half of what a [`Clause`] can address, so that no round can overshoot that.
const MOST_WORDS: usize = 1 << 31;

/// Where a clause starts.
#[derive(Clone, Copy, Debug)]
pub struct Clause(u32);

pub struct Arena {
    words: Vec<Literal>,
    learnt: usize,
}

impl Arena {
    /// Claims the memory now, so that a job that is too large ends now and not hours later.
    pub fn new(capacity: usize) -> Result<Self> {
        if capacity > MOST_WORDS {
            let message = "a thread's clauses need more than the 8 GiB that it can address";
            return Err(Error::new(message, "this formula needs a larger solver"));
        }
        let what = "a thread's clauses";
        Budget::detect(1).require(what, (capacity * size_of::<Literal>()) as u64)?;
        // Not zeros, which the system would only promise.
        let mut words = filled(what, capacity, Literal(u32::MAX))?;
        words.clear();
        Ok(Self { words, learnt: 0 })
    }

    /// Moves to a block twice the size if this one is nearly full, and the budget allows.
    pub fn make_room(&mut self) -> Result<()> {
        if self.words.len() > self.words.capacity() / 4 * 3 {
            let mut larger = Self::new(2 * self.words.capacity())?.words;
            larger.extend_from_slice(&self.words);
            self.words = larger;
        }
        Ok(())
    }

    pub fn learnt(&self) -> usize {
        self.learnt
    }

    /// `glue` is the number of decision levels that a learnt clause joined.
    pub fn push(&mut self, literals: &[Literal], glue: u32) -> Clause {
        let clause = Clause(self.words.len() as u32);
        self.words
            .extend([literals.len() as u32, glue].map(Literal));
        self.words.extend_from_slice(literals);
        self.learnt += usize::from(glue != ORIGINAL);
        clause
    }

    pub fn literals(&self, Clause(start): Clause) -> &[Literal] {
        let start = start as usize;
        &self.words[start + HEADER..][..self.words[start].index()]
    }

    pub fn literals_mut(&mut self, Clause(start): Clause) -> &mut [Literal] {
        let start = start as usize;
        let len = self.words[start].index();
        &mut self.words[start + HEADER..][..len]
    }

    pub fn clauses(&self) -> impl Iterator<Item = Clause> {
        let next = |&start: &usize| Some(start + HEADER + self.words.get(start)?.index());
        let starts = std::iter::successors(Some(0), next);
        starts
            .take_while(|&start| start < self.words.len())
            .map(|start| Clause(start as u32))
    }

    /// Forgets the worse half of the learnt clauses, and any that is `useless`. The rest move.
    pub fn reduce(&mut self, useless: impl Fn(&[Literal]) -> bool) {
        // Low glue is best, and then youth.
        let rank = |start: usize, glue: u32| (glue, std::cmp::Reverse(start));
        let starts = self.clauses().map(|Clause(start)| start as usize);
        let ranks = starts.map(|start| rank(start, self.words[start + 1].0));
        let mut ranks: Vec<_> = ranks.filter(|&(glue, _)| glue != ORIGINAL).collect();
        ranks.sort_unstable();
        let first_to_go = ranks.get(ranks.len() / 2).copied();

        let (mut start, mut kept) = (0, 0);
        self.learnt = 0;
        while start < self.words.len() {
            let (literals, glue) = (self.literals(Clause(start as u32)), self.words[start + 1].0);
            let next = start + HEADER + literals.len();
            if first_to_go.is_none_or(|worst| rank(start, glue) < worst) && !useless(literals) {
                self.words.copy_within(start..next, kept);
                kept += next - start;
                self.learnt += usize::from(glue != ORIGINAL);
            }
            start = next;
        }
        self.words.truncate(kept);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clauses_survive_growth_and_the_better_half_survives_a_reduction() {
        let mut arena = Arena::new(24).unwrap();
        for (name, glue) in [(0, ORIGINAL), (1, 9), (2, 2), (3, 5), (4, 5)] {
            arena.push(&[Literal(name); 2], glue);
        }
        arena.make_room().unwrap();
        assert_eq!(arena.words.capacity(), 48);
        arena.reduce(|_| false);
        let names: Vec<_> = arena
            .clauses()
            .map(|clause| arena.literals(clause)[1].0)
            .collect();
        assert_eq!((names, arena.learnt()), (vec![0, 2, 4], 2));
    }
}
