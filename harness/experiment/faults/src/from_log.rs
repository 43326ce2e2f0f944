//! How `explain` fills in the options of the fault that reproduces a log's failure.

use regex::Regex;

use crate::words::Patterns;

/// Where an option's value comes from.
#[derive(Clone, Copy, Debug)]
pub enum FromLog {
    Fixed(&'static str),
    /// The group of the first regular expression that matches the line, or else a placeholder.
    Capture(Patterns, Option<&'static str>),
    /// The CUDA error that the line gives, by name or by number.
    CudaCode,
}

/// The places in which a message about a file has its path.
pub(crate) const PATHS: Patterns = &[
    r#"(?i)(?:directory|system|denied|file|open)\W{1,3}['"`‘\[]([^'"`’\]]+)['"`’\]]"#,
    r#"([^\s'"`‘:]+)['"’]?: (?:No such file|Read-only|Permission denied)"#,
    r#"(?:^|[\s'"`‘(\[=])(/[^\s'"`’:,)\]]+)"#,
];

impl FromLog {
    /// The value as the line has it. `cuda_code` is the error that the line gives, if any.
    pub fn value(self, line: &str, cuda_code: Option<u32>) -> Option<String> {
        let first_group = |pattern: &&str| {
            let pattern = Regex::new(pattern).expect("the patterns are tested");
            Some(pattern.captures(line)?.get(1)?.as_str())
        };
        match self {
            Self::Fixed(value) => Some(value.into()),
            Self::Capture(patterns, placeholder) => {
                let found = patterns.iter().find_map(first_group);
                found.or(placeholder).map(String::from)
            }
            Self::CudaCode => cuda_code.map(|code| code.to_string()),
        }
    }
}
