//! What is said about a script.

use serde::{Serialize, Serializer};

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// In the order of their lines.
    pub findings: Vec<Finding>,
    /// The options that `sbatch` takes from the script as it stands.
    pub header: Vec<Setting>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// Counted from 1.
    pub line: usize,
    pub rule: Rule,
    pub message: String,
    /// The line as it stands.
    pub text: String,
    /// The corrected text, where there is only one thing that can have been meant.
    pub fix: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Setting {
    pub line: usize,
    /// Which part of a heterogeneous job it is for.
    pub component: usize,
    /// The long name.
    pub option: &'static str,
    pub value: Option<String>,
}

macro_rules! rules {
    ($($rule:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name),* }
            }
        }
    };
}

rules! {
    MissingShebang "missing-shebang",
    DosLineEndings "dos-line-endings",
    DirectiveAfterCommand "directive-after-command",
    IndentedDirective "indented-directive",
    MisspeltPrefix "misspelt-prefix",
    SlurmPrefix "slurm-prefix",
    UnicodeDash "unicode-dash",
    UnicodeCharacter "unicode-character",
    UnmatchedQuote "unmatched-quote",
    SpacesAroundEquals "spaces-around-equals",
    SingleDashLongOption "single-dash-long-option",
    ShortOptionEquals "short-option-equals",
    UnknownOption "unknown-option",
    MissingValue "missing-value",
    StrayText "stray-text",
    VariableInDirective "variable-in-directive",
    BadMemory "bad-memory",
    BadTime "bad-time",
    BadValue "bad-value",
    ConflictingOptions "conflicting-options",
    MissingOutputFolder "missing-output-folder",
    TooManyRanks "too-many-ranks",
    RefusedBySite "refused-by-site",
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A finding that does not yet know its line.
pub(crate) struct Mistake {
    pub rule: Rule,
    pub message: String,
    pub fix: Option<String>,
}

impl Rule {
    pub(crate) fn broken(
        self,
        message: impl Into<String>,
        fix: impl Into<Option<String>>,
    ) -> Mistake {
        Mistake {
            rule: self,
            message: message.into(),
            fix: fix.into(),
        }
    }
}

impl Mistake {
    pub fn at(self, line: usize, text: &str) -> Finding {
        Finding {
            line,
            rule: self.rule,
            message: self.message,
            text: text.into(),
            fix: self.fix,
        }
    }
}
