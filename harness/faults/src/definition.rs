//! A row of the catalogue.

use crate::{Effect, Fault, OptionSpec, Setting, Sign};

#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    pub group: Group,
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
    pub options: &'static [OptionSpec],
    pub timing: Timing,
    /// What programs and the system print when they meet it. The judge and `explain` read these.
    pub signs: &'static [Sign],
    pub(crate) effects: fn(&Fault, &Setting) -> Vec<Effect>,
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
}
