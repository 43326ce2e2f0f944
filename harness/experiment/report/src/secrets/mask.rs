//! Writes a variable's name where its secret value stood.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use indexmap::IndexSet;
use serde_json::Value;
use shakedown_evidence::{Run, Runs, Trial};

use super::find::{Finder, Secret, evident};

/// A shorter piece of a secret could be anything.
const SHORTEST_PIECE: usize = 8;
/// The tracer drops the middle of a longer line, and leaves no mark there.
const LONG_LINE: usize = 8000;
/// Linux gives a program no longer argument or variable.
const LONGEST_SECRET: usize = 128 << 10;

static INHERITED: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let pairs = std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value)));
    pairs.collect()
});

pub struct Secrets {
    inherited: &'static BTreeMap<String, String>,
    /// Each once for every way in which it may be quoted.
    secrets: Vec<Secret>,
    search: AhoCorasick,
}

/// Where something must go, and the variable that stands for it, if one does.
type Spot<'a> = (Range<usize>, Option<&'a str>);

impl Secrets {
    /// Those in the harness's own environment and arguments.
    pub fn of_the_caller() -> &'static Self {
        static SECRETS: LazyLock<Secrets> = LazyLock::new(|| Secrets::gather(|_| {}));
        &SECRETS
    }

    /// The caller's, and those on the trial's command lines.
    pub(super) fn of(trial: &Trial) -> Self {
        let Runs {
            controls,
            faulted,
            then,
            restart,
            control_restarts,
        } = &trial.runs;
        let runs = controls
            .iter()
            .chain(faulted)
            .chain(then)
            .chain(restart)
            .chain(control_restarts);
        let subject = &trial.subject;
        Self::in_runs(
            &[
                &subject.replay,
                &subject.variables,
                std::slice::from_ref(&subject.command),
            ],
            runs.map(|run| &**run),
        )
    }

    /// A script may read a secret from a file, and pass it on to a program.
    pub(super) fn in_runs<'a>(commands: &[&[String]], runs: impl Iterator<Item = &'a Run>) -> Self {
        let processes = runs.flat_map(|run| &run.trace.processes);
        let started: IndexSet<_> = processes.map(|it| &it.arguments[..]).collect();
        Self::gather(|finder| {
            commands.iter().for_each(|words| finder.words(words));
            started.iter().for_each(|words| finder.words(words));
        })
    }

    /// The caller's, and those in any command that a result quotes.
    pub(super) fn in_json(json: &Value) -> Self {
        fn search(json: &Value, finder: &mut Finder) {
            match json {
                Value::String(text) => finder.words(&[text]),
                Value::Array(items) => items.iter().for_each(|it| search(it, finder)),
                Value::Object(fields) => fields.values().for_each(|it| search(it, finder)),
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        Self::gather(|finder| search(json, finder))
    }

    fn gather(more: impl FnOnce(&mut Finder)) -> Self {
        Self::new(&INHERITED, |finder| {
            finder.words(&Vec::from_iter(std::env::args_os().skip(1).map(lossy)));
            more(finder);
        })
    }

    pub(super) fn new(
        inherited: &'static BTreeMap<String, String>,
        more: impl FnOnce(&mut Finder),
    ) -> Self {
        let mut finder = Finder::new(inherited);
        inherited
            .iter()
            .for_each(|(name, value)| finder.variable(name, value));
        more(&mut finder);
        let secrets: Vec<_> = finder.secrets.iter().flat_map(spellings).collect();
        let patterns = secrets.iter().map(|it| it.before.clone() + &it.value);
        let search = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(patterns);
        Self {
            inherited,
            secrets,
            search: search.expect("an environment is small"),
        }
    }

    /// A line or a message, which may have been cut short.
    pub fn text(&self, text: &str) -> String {
        let mut spots = self.spots(text.as_bytes());
        let marks = text
            .match_indices('…')
            .map(|(at, mark)| (at, at + mark.len()));
        let middle = text.len().div_ceil(2);
        for (end, start) in marks.chain((text.len() > LONG_LINE).then_some((middle, middle))) {
            spots.extend(self.pieces(text.as_bytes(), end, start));
        }
        String::from_utf8_lossy(&replace(text.as_bytes(), spots, shown)).into()
    }

    /// The start of a block of a stream or a file, and how many bytes that was. The rest may hold
    /// half a secret, and must begin the next block. In binary data every offset stays as it was.
    pub(super) fn block<'a>(
        &self,
        bytes: &'a [u8],
        is_text: bool,
        is_last: bool,
    ) -> (Cow<'a, [u8]>, usize) {
        let (mut spots, mut used) = (self.spots(bytes), bytes.len());
        if is_last {
            // A fault may have cut it short there, and it must not then equal a whole one.
            spots.extend(
                self.pieces(bytes, used, used)
                    .map(|(place, _)| (place, None)),
            );
        } else {
            let limit = used.saturating_sub(LONGEST_SECRET);
            used = memchr::memrchr(b'\n', &bytes[..limit]).map_or(limit, |end| end + 1);
            spots.retain(|(place, _)| place.start < used);
            used = spots
                .iter()
                .map(|(place, _)| place.end)
                .fold(used, usize::max);
        }
        let stars = |(place, _): &Spot| "*".repeat(place.len());
        (
            replace(&bytes[..used], spots, if is_text { shown } else { stars }),
            used,
        )
    }

    /// The known secrets in text that follows `before`, in order.
    pub(super) fn values(&self, before: &str, text: &[u8]) -> Vec<(Range<usize>, &str)> {
        let joined = (!before.is_empty()).then(|| [before.as_bytes(), text].concat());
        let joined = joined.as_deref().unwrap_or(text);
        let found = self.search.find_iter(joined).filter_map(|found| {
            let secret = &self.secrets[found.pattern()];
            let start = (found.start() + secret.before.len()).checked_sub(before.len())?;
            let goes_on = joined
                .get(found.end())
                .is_some_and(u8::is_ascii_alphanumeric);
            (secret.before.is_empty() || !goes_on)
                .then_some((start..start + secret.value.len(), &*secret.name))
        });
        found.collect()
    }

    fn spots(&self, text: &[u8]) -> Vec<Spot<'_>> {
        let values = self.values("", text).into_iter();
        let mut spots: Vec<_> = values.map(|(place, name)| (place, Some(name))).collect();
        spots.extend(evident(text).map(|(_, place, name)| (place, Some(name))));
        spots.extend(self.listings(text).map(|value| (value, None)));
        spots
    }

    /// Any variable may be private, so none is shown where a program lists them as `env` does.
    fn listings(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let is_end = |byte: &u8| matches!(byte, b'\n' | 0);
        memchr::memchr_iter(b'=', text).filter_map(move |sign| {
            let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
            let start = sign - text[..sign].iter().rev().take_while(is_in_name).count();
            text[..start].last().is_none_or(is_end).then_some(())?;
            let value = self
                .inherited
                .get(str::from_utf8(&text[start..sign]).ok()?)?;
            let rest = text[sign + 1..].strip_prefix(value.as_bytes())?;
            (!value.is_empty() && rest.first().is_none_or(is_end))
                .then(|| sign + 1..sign + 1 + value.len())
        })
    }

    /// What is left of secrets where text stops at `end`, and goes on at `start`.
    fn pieces(&self, text: &[u8], end: usize, start: usize) -> impl Iterator<Item = Spot<'_>> {
        self.secrets.iter().flat_map(move |secret| {
            let value = secret.value.as_bytes();
            let lengths = (SHORTEST_PIECE..value.len()).rev();
            let head = lengths
                .clone()
                .find(|&length| text[..end].ends_with(&value[..length]));
            let tail = lengths
                .clone()
                .find(|&length| text[start..].starts_with(&value[value.len() - length..]));
            let places = [
                head.map(|length| end - length..end),
                tail.map(|length| start..start + length),
            ];
            places
                .into_iter()
                .flatten()
                .map(|place| (place, Some(&*secret.name)))
        })
    }
}

/// A secret as it is, and as shells, scenarios, quoted strings, URLs and patterns spell it.
fn spellings(secret: &Secret) -> Vec<Secret> {
    let value = &secret.value;
    let spelt_with = |special: &str, spell: fn(char) -> String| {
        let each = |c: char| {
            if special.contains(c) {
                spell(c)
            } else {
                c.into()
            }
        };
        String::from_iter(value.chars().map(each))
    };
    let escaped = |special| spelt_with(special, |c| format!("\\{c}"));
    let mut values = vec![
        value.clone(),
        value.replace('\'', r"'\''"),
        value.replace('$', "$$"),
        escaped(r#"\""#),
        escaped(r"\"),
        escaped(r"\'"),
        escaped(r#"\"$`"#),
        escaped(r#"\"$`' !&()*,;<>?[]^{|}"#),
        spelt_with(r##" !"#$%&'()*+,/:;<=>?@[\]^`{|}"##, |c| {
            format!("%{:02X}", u32::from(c))
        }),
        regex::escape(value),
    ];
    values.sort();
    values.dedup();
    let spelt = |value| Secret {
        value,
        before: secret.before.clone(),
        name: secret.name.clone(),
    };
    values.into_iter().map(spelt).collect()
}

fn shown((_, name): &Spot) -> String {
    name.map_or("…".into(), |name| format!("${name}"))
}

/// Where spots overlap, the first and longest is written, and covers them all.
fn replace<'a>(text: &'a [u8], mut spots: Vec<Spot>, with: fn(&Spot) -> String) -> Cow<'a, [u8]> {
    if spots.is_empty() {
        return text.into();
    }
    spots.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
    for spot @ (place, _) in &spots {
        if place.start >= done {
            masked.extend(&text[done..place.start]);
            masked.extend(with(spot).bytes());
        }
        done = done.max(place.end);
    }
    masked.extend(&text[done..]);
    masked.into()
}

fn lossy(text: OsString) -> String {
    text.to_string_lossy().into_owned()
}
