//! A row of the tables.

use std::sync::LazyLock;

use super::{gpu, host, job};
use crate::codes::{Code, Family};

/// A line belongs to the first signature that fits it, so narrow rows stand before wide ones.
pub static SIGNATURES: LazyLock<Vec<&Signature>> = LazyLock::new(|| {
    let tables = [
        job::HARMLESS,
        job::SCHEDULER,
        gpu::ROWS,
        job::MPI,
        host::ROWS,
        gpu::VAGUE,
        job::SIGNALS,
        gpu::CONTEXT,
    ];
    tables.into_iter().flatten().collect()
});

/// How much a line says about the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It only looks bad.
    Noise,
    /// It is harmless, and tells a symptom's causes apart.
    Context,
    /// Healthy runs print it too, so it counts only if the job failed.
    Hint,
    /// It has several causes, and none is the usual one.
    Symptom,
    /// It is an error, but often the result of another.
    Weak,
    /// It says how the job was ended. An error just before it says why.
    Ending,
    Error,
    /// It brings other errors in its wake.
    Root,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub cause: &'static str,
    pub weight: Weight,
    /// [Phrases](crate::phrases) that a line must all have, the rarest first. With none, the
    /// signature goes by its codes alone.
    pub all: &'static [&'static str],
    pub unless: &'static [&'static str],
    /// Numbers that say the same.
    codes: (Family, &'static [u16]),
    /// The line itself shows that the job failed.
    pub fatal: bool,
    /// As context, it decides only a symptom that has its cause first.
    pub only_if_usual: bool,
    /// Other causes of the same line.
    pub others: &'static [&'static str],
    /// Options for the fault that reproduces it, in YAML.
    pub options: &'static str,
    pub note: Option<&'static str>,
}

impl Weight {
    pub(super) const fn of(self, cause: &'static str, all: &'static [&'static str]) -> Signature {
        Signature {
            cause,
            weight: self,
            all,
            unless: &[],
            codes: (Family::Exit, &[]),
            fatal: false,
            only_if_usual: false,
            others: &[],
            options: "",
            note: None,
        }
    }
}

impl Signature {
    pub(super) const fn unless(self, unless: &'static [&'static str]) -> Self {
        Self { unless, ..self }
    }

    pub(super) const fn or_code(self, family: Family, numbers: &'static [u16]) -> Self {
        Self {
            codes: (family, numbers),
            ..self
        }
    }

    pub(super) const fn fatal(self) -> Self {
        Self {
            fatal: true,
            ..self
        }
    }

    pub(super) const fn only_if_usual(self) -> Self {
        Self {
            only_if_usual: true,
            ..self
        }
    }

    pub(super) const fn else_from(self, others: &'static [&'static str]) -> Self {
        Self { others, ..self }
    }

    pub(super) const fn with(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    pub(super) const fn note(self, note: &'static str) -> Self {
        Self {
            note: Some(note),
            ..self
        }
    }

    pub fn codes(&self) -> impl Iterator<Item = Code> + use<> {
        let (family, numbers) = self.codes;
        numbers.iter().map(move |&number| Code { family, number })
    }

    pub fn is_alarming(&self) -> bool {
        self.weight != Weight::Context
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::causes::{OTHERS, describe};

    #[test]
    fn every_fault_and_other_cause_has_a_signature() {
        let faults = shakedown_faults::catalogue().map(|fault| fault.name);
        for name in faults.chain(OTHERS.iter().map(|(name, ..)| *name)) {
            let names_it = |row: &&Signature| row.cause == name && row.weight > Weight::Symptom;
            assert!(SIGNATURES.iter().any(names_it), "nothing names {name}");
        }
    }

    #[test]
    fn every_signature_names_known_causes() {
        for row in SIGNATURES.iter() {
            for cause in row.others.iter().chain([&row.cause]) {
                assert!(describe(cause).is_some(), "{cause} is unknown");
            }
        }
    }

    #[test]
    fn a_code_has_a_meaning_and_only_one_signature() {
        let mut seen = std::collections::BTreeSet::new();
        for code in SIGNATURES.iter().flat_map(|row| row.codes()) {
            assert!(code.meaning().is_some() && seen.insert(code), "{code:?}");
        }
    }
}
