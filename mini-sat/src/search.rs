//! One thread's conflict-driven search.

use std::mem;

use mini_common::Result;

use crate::arena::{Arena, Clause, ORIGINAL};
use crate::formula::{Clauses, Formula, Literal};
use crate::order::Order;
use crate::trail::Trail;

/// A round has this many conflicts, and leaves a sample of 32 assignments.
const ROUND: u32 = 256;

pub enum Answer {
    Satisfiable(Vec<bool>),
    Unsatisfiable,
}

/// What a thread and the GPU hand each other between rounds.
pub struct Mailbox {
    pub learnt: Clauses,
    /// For each literal, a bit for each sampled assignment in which it was false.
    pub falsified: Vec<u32>,
    pub imports: Clauses,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub conflicts: u64,
    pub restarts: u64,
    pub reductions: u64,
    /// Clauses that came from the GPU and were kept.
    pub imported: u64,
}

#[derive(Clone, Copy)]
struct Watch {
    clause: Clause,
    /// Another literal of the clause: while it is true, the clause need not be read.
    blocker: Literal,
}

pub struct Search {
    pub mailbox: Mailbox,
    pub statistics: Statistics,
    arena: Arena,
    /// For each literal, the clauses that have it as one of their first two.
    watches: Vec<Vec<Watch>>,
    trail: Trail,
    order: Order,
    /// The value that each variable had last.
    phase: Vec<bool>,
    seen: Vec<bool>,
    refuted: bool,
    /// Moving averages of learnt clauses' glue: the search restarts when it is doing badly.
    recent_glue: f64,
    usual_glue: f64,
}

impl Search {
    pub fn new(formula: &Formula, arena_words: usize, seed: u64) -> Result<Self> {
        let variables = formula.variables;
        let mut search = Self {
            mailbox: Mailbox {
                learnt: Clauses::default(),
                falsified: vec![0; 2 * variables],
                imports: Clauses::default(),
            },
            statistics: Statistics::default(),
            arena: Arena::new(arena_words)?,
            watches: vec![Vec::new(); 2 * variables],
            trail: Trail::new(variables),
            order: Order::new(variables, seed),
            phase: vec![seed % 2 == 1; variables],
            seen: vec![false; variables],
            refuted: false,
            recent_glue: 0.0,
            usual_glue: 0.0,
        };
        for clause in formula.clauses.iter() {
            search.add(clause, ORIGINAL);
        }
        Ok(search)
    }

    /// Call it between rounds, where a lack of memory can still be an error.
    pub fn make_room(&mut self) -> Result<()> {
        self.arena.make_room()
    }

    /// Takes in the imports, and searches until an answer or the end of the round.
    pub fn round(&mut self) -> Option<Answer> {
        self.backtrack(0);
        for clause in mem::take(&mut self.mailbox.imports).iter() {
            let kept = self.add(clause, clause.len() as u32);
            self.statistics.imported += u64::from(kept);
        }
        self.mailbox.falsified.fill(0);

        let mut conflicts = 0;
        while !self.refuted {
            if let Some(conflict) = self.propagate() {
                if self.trail.level() == 0 {
                    break;
                }
                if conflicts < ROUND && conflicts % (ROUND / 32) == 0 {
                    self.sample(conflicts / (ROUND / 32));
                }
                conflicts += 1;
                self.learn(conflict);
            } else if conflicts >= ROUND {
                return None;
            } else if self.trail.level() == 0 && self.is_crowded() {
                self.reduce();
            } else if self.recent_glue > 1.2 * self.usual_glue || self.is_crowded() {
                self.statistics.restarts += 1;
                self.recent_glue = self.usual_glue;
                self.backtrack(0);
            } else if !self.decide() {
                let value = |variable| self.trail.is_true(Literal::new(variable, true));
                return Some(Answer::Satisfiable(
                    (0..self.phase.len()).map(value).collect(),
                ));
            }
        }
        Some(Answer::Unsatisfiable)
    }

    /// Adds a clause at level 0. Returns whether it says anything new.
    fn add(&mut self, clause: &[Literal], glue: u32) -> bool {
        let mut open = clause.to_vec();
        open.retain(|&literal| !self.trail.is_false(literal));
        open.sort_unstable();
        open.dedup();
        let always_true = open.windows(2).any(|pair| pair[0] == !pair[1]);
        if always_true || open.iter().any(|&literal| self.trail.is_true(literal)) {
            return false;
        }
        match open[..] {
            [] => self.refuted = true,
            [unit] => self.trail.assign(unit, None),
            _ => _ = self.store(&open, glue),
        }
        true
    }

    fn store(&mut self, literals: &[Literal], glue: u32) -> Clause {
        let clause = self.arena.push(literals, glue);
        watch(&mut self.watches, clause, literals);
        clause
    }

    fn decide(&mut self) -> bool {
        while let Some(variable) = self.order.pop() {
            let literal = Literal::new(variable, self.phase[variable]);
            if !self.trail.is_true(literal) && !self.trail.is_false(literal) {
                self.trail.decide(literal);
                return true;
            }
        }
        false
    }

    /// Assigns what the clauses imply, until one of them is false.
    fn propagate(&mut self) -> Option<Clause> {
        while let Some(literal) = self.trail.next_to_propagate() {
            let falsified = !literal;
            let mut conflict = None;
            let mut watches = mem::take(&mut self.watches[falsified.index()]);
            watches.retain_mut(|watch| {
                if conflict.is_some() || self.trail.is_true(watch.blocker) {
                    return true;
                }
                let literals = self.arena.literals_mut(watch.clause);
                if literals[0] == falsified {
                    literals.swap(0, 1);
                }
                let other = literals[0];
                watch.blocker = other;
                if self.trail.is_true(other) {
                    return true;
                }
                if let Some(open) = (2..literals.len()).find(|&i| !self.trail.is_false(literals[i]))
                {
                    literals.swap(1, open);
                    self.watches[literals[1].index()].push(*watch);
                    return false;
                }
                if self.trail.is_false(other) {
                    conflict = Some(watch.clause);
                } else {
                    self.trail.assign(other, Some(watch.clause));
                }
                true
            });
            self.watches[falsified.index()] = watches;
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }

    /// Records the assignment before the last decision. It is fully propagated, so a clause
    /// that implies something there is one that this thread lacks.
    fn sample(&mut self, bit: u32) {
        for &literal in self.trail.up_to(self.trail.level() - 1) {
            self.mailbox.falsified[(!literal).index()] |= 1 << bit;
        }
    }

    /// Learns a clause from a conflict, and jumps back to where that clause implies a literal.
    fn learn(&mut self, conflict: Clause) {
        let mut clause = self.analyse(conflict);
        clause.sort_by_key(|&literal| std::cmp::Reverse(self.trail.level_of(literal)));
        let level = |literal: &Literal| self.trail.level_of(*literal);
        let glue = clause.chunk_by(|a, b| level(a) == level(b)).count() as u32;
        let back_to = clause.get(1).map_or(0, level);

        self.statistics.conflicts += 1;
        let age = self.statistics.conflicts as f64;
        self.recent_glue += (f64::from(glue) - self.recent_glue) / age.min(32.0);
        self.usual_glue += (f64::from(glue) - self.usual_glue) / age.min(4096.0);
        self.order.decay();
        self.mailbox.learnt.push(&clause);

        self.backtrack(back_to);
        let reason = (clause.len() > 1).then(|| self.store(&clause, glue));
        self.trail.assign(clause[0], reason);
    }

    /// Resolves the conflict until one literal of the current level is left.
    fn analyse(&mut self, conflict: Clause) -> Vec<Literal> {
        let Self {
            arena,
            trail,
            seen,
            order,
            ..
        } = self;
        let mut lower = Vec::new();
        let mut unresolved = 0;
        let mut literals = arena.literals(conflict);
        let mut newest = trail.literals.len();
        let last = loop {
            for &literal in literals {
                let level = trail.level_of(literal);
                if level > 0 && !mem::replace(&mut seen[literal.variable()], true) {
                    order.bump(literal.variable());
                    if level == trail.level() {
                        unresolved += 1;
                    } else {
                        lower.push(literal);
                    }
                }
            }
            newest -= 1;
            while !seen[trail.literals[newest].variable()] {
                newest -= 1;
            }
            let pivot = trail.literals[newest];
            seen[pivot.variable()] = false;
            unresolved -= 1;
            match trail.reason(pivot) {
                // A reason starts with the literal that it implied.
                Some(reason) if unresolved > 0 => literals = &arena.literals(reason)[1..],
                _ => break !pivot,
            }
        };

        // A literal that the others imply adds nothing.
        let is_known = |&other: &Literal| seen[other.variable()] || trail.level_of(other) == 0;
        let is_needed = |&literal: &Literal| {
            let reason = trail.reason(literal);
            reason.is_none_or(|reason| !arena.literals(reason).iter().all(is_known))
        };
        let clause = lower
            .iter()
            .copied()
            .filter(is_needed)
            .chain([last])
            .collect();
        lower
            .iter()
            .for_each(|literal| seen[literal.variable()] = false);
        clause
    }

    fn backtrack(&mut self, level: u32) {
        self.trail.backtrack(level, |literal| {
            self.phase[literal.variable()] = literal.is_positive();
            self.order.insert(literal.variable());
        });
    }

    fn is_crowded(&self) -> bool {
        self.arena.learnt() > 2000 + 300 * self.statistics.reductions as usize
    }

    /// Forgets clauses. At level 0, where no reason is ever read, they are free to move.
    fn reduce(&mut self) {
        self.statistics.reductions += 1;
        let trail = &self.trail;
        self.arena
            .reduce(|clause| clause.iter().any(|&literal| trail.is_true(literal)));
        self.watches.iter_mut().for_each(Vec::clear);
        for clause in self.arena.clauses() {
            watch(&mut self.watches, clause, self.arena.literals(clause));
        }
    }
}

fn watch(watches: &mut [Vec<Watch>], clause: Clause, literals: &[Literal]) {
    for (watched, blocker) in [(literals[0], literals[1]), (literals[1], literals[0])] {
        watches[watched.index()].push(Watch { clause, blocker });
    }
}
