//! What is wrong with a document, and where.

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub help: Option<String>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Nowhere,
    /// A byte of the text.
    Offset(usize),
    /// The Nth node of a document, in reading order. [`locate`](super::locate) finds its byte.
    Node {
        document: usize,
        index: usize,
    },
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            place: Place::Nowhere,
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Places the problem, unless something nearer to it already has.
    pub fn at(self, place: Place) -> Self {
        if self.place == Place::Nowhere {
            Self { place, ..self }
        } else {
            self
        }
    }

    pub fn unknown(what: &str, name: &str, known: &[&str]) -> Self {
        let problem = Self::new(format!("unknown {what} `{name}`"));
        match nearest(name, known) {
            _ if name.contains(':') => problem.help("YAML needs a space after each `:`"),
            Some(nearest) => problem.help(format!("did you mean `{nearest}`?")),
            None if known.is_empty() => problem.help("there are none here"),
            None => problem.help(format!("expected one of: {}", known.join(", "))),
        }
    }
}

/// The known name that `name` is probably a slip for.
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name: String = name
        .to_lowercase()
        .replace('_', "-")
        .chars()
        .take(64)
        .collect();
    let likeness =
        |known: &str| strsim::jaro_winkler(&name, &known.to_lowercase().replace('_', "-"));
    let best = known
        .iter()
        .copied()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    (likeness(best) > 0.8).then_some(best)
}

impl de::Error for Problem {
    /// A second line of the message is the help.
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        match message.split_once('\n') {
            Some((message, help)) => Self::new(message).help(help),
            None => Self::new(message),
        }
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let problem = Self::new(format!("expected {expected}, found {}", Found(found)));
        match found {
            Unexpected::Map => problem.help("if this is meant as text, quote it: it holds `: `"),
            _ => problem,
        }
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", name, known)
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("value", name, known)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(format!("the key `{name}` is missing"))
    }
}

/// serde's words for what it found, in YAML's terms.
struct Found<'a>(Unexpected<'a>);

impl Display for Found<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Unexpected::Unit => f.write_str("nothing"),
            Unexpected::Seq => f.write_str("a list"),
            Unexpected::Map => f.write_str("a mapping"),
            Unexpected::Str(text) => write!(f, "`{text}`"),
            other => other.fmt(f),
        }
    }
}
