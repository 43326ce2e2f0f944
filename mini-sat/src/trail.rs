//! The partial assignment, in the order that it was made.

use crate::arena::Clause;
use crate::formula::Literal;

pub struct Trail {
    pub literals: Vec<Literal>,
    /// Where each decision is in `literals`.
    decisions: Vec<usize>,
    /// How many of `literals` have been propagated.
    propagated: usize,
    is_true: Vec<bool>,
    /// Each assigned variable's decision level, and the clause that implied it.
    origins: Vec<(u32, Option<Clause>)>,
}

impl Trail {
    pub fn new(variables: usize) -> Self {
        Self {
            literals: Vec::with_capacity(variables),
            decisions: Vec::new(),
            propagated: 0,
            is_true: vec![false; 2 * variables],
            origins: vec![(0, None); variables],
        }
    }

    pub fn is_true(&self, literal: Literal) -> bool {
        self.is_true[literal.index()]
    }

    pub fn is_false(&self, literal: Literal) -> bool {
        self.is_true(!literal)
    }

    pub fn level(&self) -> u32 {
        self.decisions.len() as u32
    }

    pub fn level_of(&self, literal: Literal) -> u32 {
        self.origins[literal.variable()].0
    }

    pub fn reason(&self, literal: Literal) -> Option<Clause> {
        self.origins[literal.variable()].1
    }

    /// What was assigned at `level` and below.
    pub fn up_to(&self, level: u32) -> &[Literal] {
        let end = self.decisions.get(level as usize);
        &self.literals[..end.map_or(self.literals.len(), |&end| end)]
    }

    pub fn decide(&mut self, literal: Literal) {
        self.decisions.push(self.literals.len());
        self.assign(literal, None);
    }

    pub fn assign(&mut self, literal: Literal, reason: Option<Clause>) {
        self.is_true[literal.index()] = true;
        self.origins[literal.variable()] = (self.level(), reason);
        self.literals.push(literal);
    }

    pub fn next_to_propagate(&mut self) -> Option<Literal> {
        let literal = *self.literals.get(self.propagated)?;
        self.propagated += 1;
        Some(literal)
    }

    /// Takes back the levels above `level`, and tells of each literal.
    pub fn backtrack(&mut self, level: u32, mut undone: impl FnMut(Literal)) {
        let kept = self.up_to(level).len();
        for literal in self.literals.drain(kept..) {
            self.is_true[literal.index()] = false;
            undone(literal);
        }
        self.decisions.truncate(level as usize);
        self.propagated = self.propagated.min(kept);
    }
}
