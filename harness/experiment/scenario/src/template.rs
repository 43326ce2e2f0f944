//! Text with `$NAME`, `${NAME}` and a leading `~` in it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::de::{Deserialize, Deserializer, Error, Visitor};
use shakedown_faults::{DEVICE_ORDINAL, RANKS};

use crate::yaml::{self, Expander, Problem};

/// The variables that each run defines.
pub const RUN_VARIABLES: [&str; 6] = [
    "RUN_DIR",
    "HOME",
    "TMPDIR",
    "REAL_HOME",
    RANKS,
    DEVICE_ORDINAL,
];

/// Linux gives a program no longer argument or variable.
const MAX_EXPANDED: usize = 128 << 10;

/// Text that is expanded for each run, since a run has its own `$HOME` and `$RUN_DIR`.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(inline, description = "")]
pub struct Template(String);

enum Part<'a> {
    Text(&'a str),
    Variable(&'a str),
}

impl Template {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Names were checked when the scenario was read, so each has a value.
    pub fn expand(&self, env: &BTreeMap<OsString, OsString>) -> OsString {
        let value = |part| match part {
            Part::Text(text) => OsStr::new(text),
            Part::Variable(name) => env
                .get(OsStr::new(name))
                .map_or(OsStr::new(""), |value| value),
        };
        self.parts().into_iter().map(value).collect()
    }

    pub fn expand_lossy(&self, env: &BTreeMap<OsString, OsString>) -> String {
        self.expand(env).to_string_lossy().into_owned()
    }

    /// One word that a shell expands to the same text.
    pub fn shell_word(&self) -> String {
        let quoted = |part| match part {
            Part::Text(text) => format!("'{}'", text.replace('\'', r"'\''")),
            Part::Variable(name) => format!("\"${{{name}}}\""),
        };
        self.parts().into_iter().map(quoted).collect()
    }

    fn parts(&self) -> Vec<Part<'_>> {
        match self
            .0
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => [Part::Variable("HOME")]
                .into_iter()
                .chain(parts(rest))
                .collect(),
            None => parts(&self.0),
        }
    }
}

/// A `$` that starts no name stays a dollar, as at the end of a regular expression.
fn parts(mut text: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    while let Some((before, after)) = text.split_once('$') {
        parts.push(Part::Text(before));
        let bare = &after[..after.find(|c| !is_name_char(c)).unwrap_or(after.len())];
        let braced = after
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'));
        let (part, rest) = match braced {
            Some((name, rest)) => (Part::Variable(name), rest),
            None if is_name(bare) => (Part::Variable(bare), &after[bare.len()..]),
            None => (Part::Text("$"), after.strip_prefix('$').unwrap_or(after)),
        };
        parts.push(part);
        text = rest;
    }
    parts.push(Part::Text(text));
    parts
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

/// Writes text as a template that has no variables.
pub fn escape(text: &str) -> String {
    text.replace('$', "$$")
}

/// Writes a word of the command line as a template. The caller's shell has expanded it already, so
/// only the variables that a run defines are left. A script after `-c` expands even those itself.
pub fn from_argument(word: &str, before: Option<&str>) -> String {
    static RUN_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        let names = RUN_VARIABLES.join("|");
        Regex::new(&format!(r"\$(\$(\{{({names})\}}|({names})(?-u:\b)))")).expect("a valid pattern")
    });
    let follows_dash_c = before.is_some_and(|flag| {
        flag.len() <= 5 && flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c')
    });
    if !word.contains('$') || follows_dash_c && word.contains(char::is_whitespace) {
        return escape(word);
    }
    RUN_VARIABLE.replace_all(&escape(word), "$1").into_owned()
}

impl<'de> Deserialize<'de> for Template {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl Visitor<'_> for Text {
            type Value = Template;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("text")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Template, E> {
                Ok(Template::new(text))
            }
        }

        deserializer.deserialize_newtype_struct(yaml::TEMPLATE, Text)
    }
}

/// The variables of a scenario, as far as they are known while it is read.
pub(crate) struct Scope<'a> {
    inherited: &'a BTreeMap<String, String>,
    /// `None` where the scenario unsets one.
    defined: BTreeMap<String, Option<String>>,
    /// Names that get their value when a run starts, and the least length of it.
    late: BTreeMap<String, usize>,
}

impl<'a> Scope<'a> {
    pub fn new(inherited: &'a BTreeMap<String, String>, late: &[&str]) -> Self {
        Self {
            inherited,
            defined: BTreeMap::new(),
            late: late.iter().map(|&name| (name.into(), 1)).collect(),
        }
    }

    pub fn set(&mut self, name: &str, value: Option<String>) {
        self.late.remove(name);
        self.defined.insert(name.into(), value);
    }

    /// Sets a variable to a text that may name the variables before it.
    pub fn define(&mut self, name: &str, text: Option<&str>) -> Result<(), Problem> {
        let length = self.length(text.unwrap_or_default())?;
        match text.map(|text| self.expand(text)).transpose() {
            Ok(value) => self.set(name, value),
            Err(_) => drop(self.late.insert(name.into(), length)),
        }
        Ok(())
    }

    /// The least length that the text has once it is expanded.
    fn length(&self, text: &str) -> Result<usize, Problem> {
        let length = |part| match part {
            Part::Text(text) => Ok(text.len()),
            Part::Variable(name) => match self.late.get(name) {
                Some(&length) => Ok(length),
                None => self.value(name).map(str::len),
            },
        };
        match parts(text).into_iter().map(length).sum::<Result<_, _>>()? {
            length @ ..=MAX_EXPANDED => Ok(length),
            _ => Err(Problem::new(format!(
                "past the limit of {} KiB for a value, with its variables expanded",
                MAX_EXPANDED >> 10
            ))),
        }
    }

    fn value(&self, name: &str) -> Result<&str, Problem> {
        let inherited = || self.inherited.get(name);
        let value = self
            .defined
            .get(name)
            .map_or_else(inherited, Option::as_ref);
        value.map(String::as_str).ok_or_else(|| {
            let known: Vec<_> = self
                .defined
                .keys()
                .chain(self.late.keys())
                .map(String::as_str)
                .filter(|name| is_name(name))
                .collect();
            let help = match yaml::nearest(name, &known).filter(|&near| near != name) {
                _ if !is_name(name) => {
                    "only `$NAME` and `${NAME}` are expanded here; `$$` is a dollar".into()
                }
                Some(near) => format!("did you mean `${near}`?"),
                None => format!("define it with `--set {name}=…`, or write `$$` for a dollar"),
            };
            Problem::new(format!("the variable `{name}` is not set")).help(help)
        })
    }
}

impl Expander for Scope<'_> {
    fn expand(&self, text: &str) -> Result<String, Problem> {
        self.check(text)?;
        let value = |part| match part {
            Part::Text(text) => Ok(text),
            Part::Variable(name) if self.late.contains_key(name) => Err(Problem::new(format!(
                "`${name}` cannot be used here: it has no value until a run starts"
            ))),
            Part::Variable(name) => self.value(name),
        };
        parts(text).into_iter().map(value).collect()
    }

    fn check(&self, text: &str) -> Result<(), Problem> {
        self.length(text).map(drop)
    }
}
