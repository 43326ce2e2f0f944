//! One way in which a cause shows in a line of output.

use super::{Code, Family};

/// Alternatives, any of which will do. Each is a [pattern](super::expand).
pub type Patterns = &'static [&'static str];

/// How much a line says about the cause, to a reader who does not know the cause already.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It fits other causes as well, so it counts only where the fault is known.
    Ambiguous,
    /// It is a program's own wording, which counts only in the message that a job ends on.
    Loose,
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
pub struct Sign {
    /// A person who reads the line learns the cause. Otherwise the sign is only diagnostic.
    pub clear: bool,
    pub weight: Weight,
    /// A line must match each group. With no group, the sign goes by its codes alone.
    all: [Patterns; 3],
    pub(super) unless: Patterns,
    pub(super) unless_next: Patterns,
    codes: (Family, &'static [u16]),
    /// The line itself shows that the job failed.
    pub fatal: bool,
    /// As context, the sign decides only a symptom whose usual cause is this fault.
    pub only_if_usual: bool,
    /// Other causes of the same line.
    pub others: &'static [&'static str],
    /// Options for the fault that reproduces it, in YAML.
    pub options: &'static str,
    /// The sign speaks only of the fault with that option.
    pub(super) needs_option: bool,
    pub note: Option<&'static str>,
}

impl Weight {
    /// A sign that tells a person the cause.
    pub const fn clear(self, patterns: Patterns) -> Sign {
        Sign {
            clear: true,
            ..self.diagnostic(patterns)
        }
    }

    /// A sign that only an expert can read, such as a bare code or `Killed`.
    pub const fn diagnostic(self, patterns: Patterns) -> Sign {
        Sign {
            clear: false,
            weight: self,
            all: [patterns, &[], &[]],
            unless: &[],
            unless_next: &[],
            codes: (Family::Exit, &[]),
            fatal: false,
            only_if_usual: false,
            others: &[],
            options: "",
            needs_option: false,
            note: None,
        }
    }
}

impl Sign {
    /// The line must match one of these too.
    pub const fn and(mut self, patterns: Patterns) -> Self {
        assert!(self.all[2].is_empty(), "a sign has at most three groups");
        self.all[if self.all[1].is_empty() { 1 } else { 2 }] = patterns;
        self
    }

    /// Rules out a line that puts the blame elsewhere.
    pub const fn unless(self, unless: Patterns) -> Self {
        Self { unless, ..self }
    }

    /// Rules out a line whose next line puts the blame elsewhere.
    pub const fn unless_next(self, unless_next: Patterns) -> Self {
        Self {
            unless_next,
            ..self
        }
    }

    /// Numbers that say the same. A number is never clear.
    pub const fn or_code(self, family: Family, numbers: &'static [u16]) -> Self {
        Self {
            codes: (family, numbers),
            ..self
        }
    }

    pub const fn fatal(self) -> Self {
        Self {
            fatal: true,
            ..self
        }
    }

    pub const fn only_if_usual(self) -> Self {
        Self {
            only_if_usual: true,
            ..self
        }
    }

    pub const fn other_causes(self, others: &'static [&'static str]) -> Self {
        Self { others, ..self }
    }

    pub const fn options(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    /// Ties the sign to one value of an option, written as `key: value`.
    pub const fn only_with(self, option: &'static str) -> Self {
        Self {
            needs_option: true,
            ..self.options(option)
        }
    }

    pub const fn note(self, note: &'static str) -> Self {
        Self {
            note: Some(note),
            ..self
        }
    }

    /// The groups of patterns that a line must all match.
    pub fn groups(&self) -> impl Iterator<Item = Patterns> + use<> {
        self.all.into_iter().filter(|group| !group.is_empty())
    }

    /// The groups of patterns that rule a line out.
    pub fn exceptions(&self) -> [Patterns; 2] {
        [self.unless, self.unless_next]
    }

    pub fn codes(&self) -> impl Iterator<Item = Code> + use<> {
        let (family, numbers) = self.codes;
        numbers.iter().map(move |&number| Code { family, number })
    }
}
