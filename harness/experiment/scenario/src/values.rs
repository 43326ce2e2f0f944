//! The kinds of value that scenario keys take.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::fmt;
use std::time::Duration;

use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use shakedown_faults::units;

use crate::Template;

/// Declares a type that is read from text, once its variables are expanded.
macro_rules! from_text {
    ($(#[$doc:meta])* $name:ident($type:ty) = $parse:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, JsonSchema)]
        #[schemars(inline)]
        pub struct $name(#[schemars(with = "String")] pub $type);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(Parse($parse)).map(Self)
            }
        }
    };
}

from_text!(
    /// A size, such as 512MiB or 1.5G.
    Memory(u64) = |text: &str| needs_unit(text).and_then(|()| units::parse_size(text))
);
from_text!(
    /// A time, such as 90s or 1h30m.
    Time(Duration) = units::parse_time
);
from_text!(
    /// A regular expression.
    Pattern(Regex) = parse_pattern
);
from_text!(
    /// A signal, such as SIGBUS.
    Signal(i32) = parse_signal
);
from_text!(
    /// A compute capability, such as 8.6.
    Capability((u32, u32)) = parse_capability
);

/// Parsing inside the visitor gives an error the value's own line.
pub(crate) struct Parse<F>(pub F);

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Parse<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        (self.0)(text).map_err(E::custom)
    }
}

/// Refuses an amount of memory that is absurd in bytes, and that Slurm would take for megabytes.
pub(crate) fn needs_unit(text: &str) -> Result<(), String> {
    match text.trim().parse::<u32>() {
        Ok(..0x10_0000) => Err(format!(
            "`{text}` may be bytes or megabytes\ngive it a unit, such as `{text}MiB`"
        )),
        _ => Ok(()),
    }
}

fn parse_pattern(text: &str) -> Result<Regex, String> {
    // The scenarios of a matrix share a pattern, which can take a megabyte.
    thread_local!(static COMPILED: RefCell<HashMap<String, Regex>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| match compiled.entry(text.into()) {
        Entry::Occupied(known) => Ok(known.get().clone()),
        Entry::Vacant(new) => Ok(new.insert(compile(text)?).clone()),
    })
}

fn compile(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let error = error.to_string();
        let cause = error
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        format!("this is not a regular expression: {cause}")
    })
}

fn parse_signal(text: &str) -> Result<i32, String> {
    match shakedown_faults::Kind::Signal.parse(text)? {
        shakedown_faults::Value::Number(signal) => Ok(signal as i32),
        _ => Err(format!("`{text}` is not a signal")),
    }
}

fn parse_capability(text: &str) -> Result<(u32, u32), String> {
    let digits = text.trim_start_matches("sm_");
    let parts = match (digits.split_once('.'), digits.parse::<u32>()) {
        (Some((major, minor)), _) => major.parse().ok().zip(minor.parse().ok()),
        (None, Ok(joined @ 30..)) => Some((joined / 10, joined % 10)),
        (None, major) => major.ok().zip(Some(0)),
    };
    let plausible = parts.filter(|(major, minor)| (3..30).contains(major) && *minor < 10);
    plausible.ok_or_else(|| format!("`{text}` is not a compute capability, like 8.6 or sm_86"))
}

/// Text for people, in which a `$` is only a dollar.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(inline)]
pub struct Prose(pub String);

impl<'de> Deserialize<'de> for Prose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Parse(|text: &str| Ok(Self(text.trim().into()))))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum CommandLine {
    /// A shell runs it, and expands the variables itself.
    Script(String),
    Words(Vec<Template>),
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Script(script) => f.write_str(script.trim()),
            Self::Words(words) => {
                let words = words.iter().map(|word| word.as_str().replace("$$", "$"));
                f.write_str(&crate::text::shell_line(words))
            }
        }
    }
}

impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ScriptOrWords;

        impl<'de> Visitor<'de> for ScriptOrWords {
            type Value = CommandLine;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a command, as text or as a list of words")
            }

            fn visit_str<E: Error>(self, script: &str) -> Result<CommandLine, E> {
                match script.trim() {
                    "" => Err(E::custom("the command is empty")),
                    _ => Ok(CommandLine::Script(script.into())),
                }
            }

            fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<CommandLine, A::Error> {
                match Vec::deserialize(SeqAccessDeserializer::new(words))? {
                    words if Vec::is_empty(&words) => self.visit_str(""),
                    words => Ok(CommandLine::Words(words)),
                }
            }
        }

        deserializer.deserialize_any(ScriptOrWords)
    }
}

impl JsonSchema for CommandLine {
    fn schema_name() -> Cow<'static, str> {
        "CommandLine".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "items": {"type": "string"}, "minItems": 1})
    }
}

/// The words that go before the command, to start its ranks.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Template>")]
#[schemars(inline)]
pub struct Launcher(pub Vec<Template>);

impl Launcher {
    fn named(name: &str) -> Self {
        let options: &[&str] = match name.rsplit('/').next() {
            // Unlike mpiexec, srun by itself lets the other ranks run on when one fails.
            _ if name.ends_with("srun") => &["-K", "-n"],
            // A fixed port would keep two runs from going at once.
            Some("torchrun") => &["--standalone", "--nproc-per-node"],
            Some("flux") => &["run", "-n"],
            _ => &["-n"],
        };
        let words = [name]
            .into_iter()
            .chain(options.iter().copied())
            .chain(["$RANKS"]);
        Self(words.map(Template::new).collect())
    }
}

impl Default for Launcher {
    fn default() -> Self {
        Self::named("mpiexec")
    }
}

impl TryFrom<Vec<Template>> for Launcher {
    type Error = &'static str;

    fn try_from(words: Vec<Template>) -> Result<Self, Self::Error> {
        let words = match &words[..] {
            [line] => shlex::split(line.as_str()).ok_or("the launcher has an open quote")?,
            words => Vec::from_iter(words.iter().map(|word| word.as_str().into())),
        };
        match &words[..] {
            [] => Err("the launcher is empty"),
            [name] => Ok(Self::named(name)),
            words => Ok(Self(words.iter().map(Template::new).collect())),
        }
    }
}
