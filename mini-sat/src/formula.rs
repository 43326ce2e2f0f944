//! Literals, and lists of clauses.

use std::ops::Not;

/// Twice a variable's number from 0, plus one if it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Literal(pub u32);

impl Literal {
    pub fn new(variable: usize, positive: bool) -> Self {
        Self(2 * variable as u32 + u32::from(!positive))
    }

    pub fn variable(self) -> usize {
        self.index() / 2
    }

    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Clauses, end to end.
#[derive(Debug, Default)]
pub struct Clauses {
    literals: Vec<Literal>,
    ends: Vec<usize>,
}

impl Clauses {
    pub fn push(&mut self, clause: &[Literal]) {
        self.literals.extend_from_slice(clause);
        self.ends.push(self.literals.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn literals(&self) -> usize {
        self.literals.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Literal]> {
        let starts = [0].iter().chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| &self.literals[start..end])
    }
}

#[derive(Debug)]
pub struct Formula {
    pub variables: usize,
    pub clauses: Clauses,
}

impl Formula {
    /// The first clause, counted from 1, that `model` leaves false.
    pub fn violated_by(&self, model: &[bool]) -> Option<usize> {
        let holds = |literal: &Literal| model[literal.variable()] == literal.is_positive();
        let position = self
            .clauses
            .iter()
            .position(|clause| !clause.iter().any(holds));
        position.map(|position| position + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_model_is_caught() {
        let mut clauses = Clauses::default();
        clauses.push(&[Literal::new(0, true), Literal::new(1, true)]);
        clauses.push(&[Literal::new(0, false)]);
        let formula = Formula {
            variables: 2,
            clauses,
        };
        assert_eq!(formula.violated_by(&[false, true]), None);
        assert_eq!(formula.violated_by(&[false, false]), Some(1));
        assert_eq!(formula.violated_by(&[true, true]), Some(2));
    }
}
