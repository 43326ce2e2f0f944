//! An instruction's modifiers, which lowering takes one by one.

use crate::alu::rounding;
use crate::syntax::{Instruction, Operand, Type};

/// Why an instruction cannot be run.
pub enum Refusal {
    /// The opcode says it all.
    Instruction,
    Because(String),
}

pub type Lowered<T = ()> = Result<T, Refusal>;

pub struct Form<'a> {
    pub name: &'a str,
    pub operands: &'a [Operand<'a>],
    modifiers: Vec<&'a str>,
}

impl<'a> Form<'a> {
    pub fn of(instruction: &'a Instruction<'a>) -> Self {
        let mut parts = instruction.opcode.split('.');
        Self {
            name: parts.next().unwrap_or_default(),
            operands: &instruction.operands,
            modifiers: parts.collect(),
        }
    }

    /// Takes the first modifier that `meaning` knows.
    pub fn take_with<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (at, found) = modifiers.find_map(|(at, modifier)| Some((at, meaning(modifier)?)))?;
        self.modifiers.remove(at);
        Some(found)
    }

    pub fn take_any(&mut self, choices: &[&str]) -> Option<&'a str> {
        let at = self
            .modifiers
            .iter()
            .position(|modifier| choices.contains(modifier))?;
        Some(self.modifiers.remove(at))
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_any(&[modifier]).is_some()
    }

    pub fn require(&mut self, choices: &[&str]) -> Lowered<&'a str> {
        self.take_any(choices).ok_or(Refusal::Instruction)
    }

    /// Drops modifiers that change nothing here, whatever follows their `::`.
    pub fn ignore(&mut self, hints: &[&str]) {
        let stem = |modifier: &'a str| modifier.split("::").next().unwrap_or(modifier);
        self.modifiers
            .retain(|modifier| !hints.contains(&stem(modifier)));
    }

    pub fn first_type(&self) -> Option<Type> {
        self.modifiers.iter().find_map(|it| Type::named(it))
    }

    pub fn ty(&mut self) -> Lowered<Type> {
        let ty = self.take_with(Type::named).filter(|&ty| ty != Type::B128);
        ty.ok_or(Refusal::Instruction)
    }

    pub fn rounding(&mut self) -> u32 {
        match self.take_any(&["rn", "rz", "rm", "rp"]) {
            Some("rz") => rounding::ZERO,
            Some("rm") => rounding::DOWN,
            Some("rp") => rounding::UP,
            _ => rounding::NEAREST,
        }
    }

    pub fn exactly<const N: usize>(&self) -> Lowered<&'a [Operand<'a>; N]> {
        self.operands.try_into().map_err(|_| Refusal::Instruction)
    }

    /// The destination and the sources.
    pub fn split(&self) -> Lowered<(&'a Operand<'a>, &'a [Operand<'a>])> {
        self.operands.split_first().ok_or(Refusal::Instruction)
    }

    pub fn finish(self) -> Lowered {
        if self.modifiers.is_empty() {
            Ok(())
        } else {
            Err(Refusal::Instruction)
        }
    }
}
