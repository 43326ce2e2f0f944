//! All that is known of a fault. Every field is required, so the compiler asks for each.

use crate::{Candidate, Effect, Fault, FromLog, HealthyRun, Kind, OptionSpec, Setting, Sign};

#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    /// What happens on a cluster, in a sentence.
    pub summary: &'static str,
    /// What the program meets.
    pub modelled: &'static str,
    /// Where that differs from the real thing.
    pub not_modelled: &'static str,
    /// What the user of a program that met it should do.
    pub remedy: &'static str,
    /// What the program's maintainer should do.
    pub advice: &'static str,
    pub group: Group,
    pub timing: Timing,
    pub options: &'static [OptionSpec],
    pub(crate) effects: fn(&Fault, &Setting) -> Vec<Effect>,
    /// The ways in which `audit` tries the fault. It is given the fault with no options.
    pub audit: fn(&HealthyRun, Candidate) -> Vec<Candidate>,
    /// The options that `explain` gives the fault, beside those of the sign that it found.
    pub reproduce: &'static [(&'static str, FromLog)],
    /// A line that names the cause. The tests hold the signs to it.
    pub clear_line: &'static str,
    /// A line that a careless program prints, and that the signs must not take for clear.
    pub vague_line: &'static str,
    /// What programs and the system print when they meet it. The judge and `explain` read these.
    pub signs: &'static [Sign],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Host,
    Gpu,
    Mpi,
}

/// Which of `rank`, `when`, `nth` and `times` make sense for a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// It refuses calls: all four.
    Calls,
    /// It is a state that may begin late: `rank` and `when`.
    State,
    /// It happens once: `rank`, and `when` is required.
    Moment,
    /// It holds from the start: `rank`.
    Start,
    /// It holds for the whole job: none.
    Job,
}

impl Timing {
    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Calls => &["rank", "when", "nth", "times"],
            Self::State | Self::Moment => &["rank", "when"],
            Self::Start => &["rank"],
            Self::Job => &[],
        }
    }
}

impl Definition {
    pub fn option(&self, name: &str) -> Option<&'static OptionSpec> {
        self.options.iter().find(|option| option.name == name)
    }

    /// Whether the fault makes any call fail with any error.
    pub(crate) fn is_catch_all(&self) -> bool {
        let names_a_call = |it: &OptionSpec| matches!(it.kind, Kind::Syscall | Kind::DriverCall);
        self.options.iter().any(names_a_call)
    }
}
