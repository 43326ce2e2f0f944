//! An entry of `faults:`, read by the catalogue's own description of each option.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use shakedown_faults::{
    Definition, Fault, Kind, OptionSpec, Schedule, Value, When, catalogue, find,
};

use crate::Template;
use crate::values::{Parse, Pattern, Time, needs_unit};
use crate::yaml::{self, Problem};

#[derive(Clone, Debug)]
pub struct FaultEntry(pub Fault);

/// What begins a late fault: one of these.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Trigger {
    /// The program prints a line that matches.
    line: Option<Pattern>,
    /// The program creates a path that matches this glob.
    path: Option<Template>,
    /// This much time has passed.
    time: Option<Time>,
}

impl<'de> Deserialize<'de> for FaultEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_newtype_struct(yaml::NAMED, Entry)
            .map(Self)
    }
}

/// `name: {options}`.
struct Entry;

impl<'de> Visitor<'de> for Entry {
    type Value = Fault;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a fault, as `name` or `name: {options}`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entry: A) -> Result<Fault, A::Error> {
        let names: Vec<_> = catalogue().map(|definition| definition.name).collect();
        let name = entry.next_key_seed(OneOf {
            what: "fault",
            known: &names,
        })?;
        let definition = name
            .and_then(find)
            .ok_or_else(|| Error::custom("this names no fault"))?;
        let (values, schedule) = entry.next_value_seed(Options(definition))?;
        if let Some(second) = entry.next_key::<String>()? {
            let help = "indent an option below its fault, and start each fault with `- `";
            return Err(Error::custom(format!(
                "`{second}` stands beside `{}`\n{help}",
                definition.name
            )));
        }
        Fault::new(definition, values, schedule).map_err(Error::custom)
    }
}

struct OneOf<'a> {
    what: &'a str,
    known: &'a [&'static str],
}

impl<'de> DeserializeSeed<'de> for OneOf<'_> {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<&'static str, D::Error> {
        deserializer.deserialize_str(Parse(|name: &str| {
            let found = self.known.iter().find(|&&known| known == name);
            found.copied().ok_or_else(|| {
                let Problem { message, help, .. } = Problem::unknown(self.what, name, self.known);
                format!("{message}\n{}", help.unwrap_or_default())
            })
        }))
    }
}

struct Options(&'static Definition);

type Settings = (BTreeMap<&'static str, Value>, Schedule);

impl<'de> DeserializeSeed<'de> for Options {
    type Value = Settings;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Settings, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Options {
    type Value = Settings;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a fault's options")
    }

    fn visit_unit<E: Error>(self) -> Result<Settings, E> {
        Ok(Settings::default())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Settings, E> {
        let fault = self.0.name;
        let help = match self.0.options.first() {
            Some(option) => format!("write `{fault}: {{{}: {text}}}`", option.name),
            None => format!("`shakedown faults {fault}` lists its options"),
        };
        Err(E::custom(format!(
            "`{text}` needs the name of an option\n{help}"
        )))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut options: A) -> Result<Settings, A::Error> {
        let own = self.0.options.iter().map(|option| option.name);
        let known: Vec<_> = own.chain(self.0.timing.options().iter().copied()).collect();
        let what = format!("option of `{}`:", self.0.name);
        let (mut values, mut schedule) = Settings::default();
        while let Some(name) = options.next_key_seed(OneOf {
            what: &what,
            known: &known,
        })? {
            match (self.0.option(name), name) {
                (Some(option), _) => {
                    drop(values.insert(name, options.next_value_seed(Typed(option))?))
                }
                (None, "rank") => match options.next_value::<Vec<u32>>()? {
                    ranks if ranks.is_empty() => return Err(Error::custom("`rank` names no rank")),
                    ranks => schedule.ranks = Some(ranks),
                },
                (None, "nth") => schedule.nth = Some(options.next_value::<NonZeroU64>()?.get()),
                (None, "times") => schedule.times = Some(options.next_value::<NonZeroU64>()?.get()),
                (None, _) => {
                    schedule.when = Some(when(options.next_value()?).map_err(Error::custom)?)
                }
            }
        }
        Ok((values, schedule))
    }
}

fn when(trigger: Trigger) -> Result<When, &'static str> {
    match (trigger.line, trigger.path, trigger.time) {
        (Some(line), None, None) => Ok(When::Line(line.0.as_str().into())),
        (None, Some(path), None) if glob::Pattern::new(path.as_str()).is_err() => {
            Err("the `path` of `when` is not a valid glob")
        }
        (None, Some(path), None) => Ok(When::Path(path.as_str().into())),
        (None, None, Some(time)) => Ok(When::Time(time.0)),
        _ => Err("`when` takes exactly one of `line`, `path` and `time`"),
    }
}

struct Typed(&'static OptionSpec);

impl<'de> DeserializeSeed<'de> for Typed {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let parse = Parse(|text: &str| match self.0.kind {
            kind @ Kind::SizeOrPercent => needs_unit(text).and_then(|()| kind.parse(text)),
            kind => kind.parse(text),
        });
        match self.0.kind {
            Kind::Path => deserializer.deserialize_newtype_struct(yaml::TEMPLATE, parse),
            _ => deserializer.deserialize_str(parse),
        }
    }
}
