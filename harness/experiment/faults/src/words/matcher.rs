//! Tries one sign on a line.

use std::ffi::CStr;
use std::path::Path;

use nix::errno::Errno;

use super::pattern::{Pattern, expand};
use super::sign::{Patterns, Sign};
use crate::{Fault, Kind, Value, cuda};

/// The options whose values a pattern can speak of, as `<name>` and so on.
const SLOTS: [&str; 5] = ["name", "path", "library", "errno", "code"];

pub struct Matcher {
    pub sign: &'static Sign,
    all: Vec<Test>,
    unless: Option<Pattern>,
    unless_next: Option<Pattern>,
}

struct Test {
    pattern: Pattern,
    /// It looks for a name that the user gave, which may well stand in a path.
    sees_paths: bool,
}

impl Matcher {
    /// Gives `None` for a sign that speaks of an option which has no value, or another.
    pub fn new(sign: &'static Sign, fault: Option<&Fault>) -> Option<Self> {
        if let Some(fault) = fault.filter(|_| sign.needs_option) {
            let (name, value) = sign.options.split_once(": ")?;
            (fault.text(name)? == value).then_some(())?;
        }
        let optional = |patterns: Patterns| (!patterns.is_empty()).then(|| Pattern::new(patterns));
        let all = sign.groups().map(|group| Test::new(group, fault));
        Some(Self {
            sign,
            all: all.collect::<Option<_>>()?,
            unless: optional(sign.unless),
            unless_next: optional(sign.unless_next),
        })
    }

    /// Whether the line has the sign's words, whatever it says with them.
    pub(super) fn has_words(&self, line: &str) -> bool {
        !self.all.is_empty() && self.all.iter().all(|test| test.pattern.is_in(line))
    }

    /// Whether the sign fits what a line [asserts](super::asserted).
    pub fn fits(&self, asserted: &str) -> bool {
        self.fits_with_paths(asserted, asserted)
    }

    pub(super) fn fits_with_paths(&self, asserted: &str, with_paths: &str) -> bool {
        let passes = |test: &Test| {
            test.pattern.is_in(if test.sees_paths {
                with_paths
            } else {
                asserted
            })
        };
        !self.all.is_empty()
            && self.all.iter().all(passes)
            && !self
                .unless
                .as_ref()
                .is_some_and(|unless| unless.is_in(asserted))
    }

    pub(super) fn is_retracted_by(&self, next: &str) -> bool {
        self.unless_next
            .as_ref()
            .is_some_and(|unless| unless.is_in(next))
    }
}

impl Test {
    fn new(group: Patterns, fault: Option<&Fault>) -> Option<Self> {
        let mut source = expand(group);
        let mut sees_paths = false;
        for name in SLOTS {
            let slot = format!("<{name}>");
            if source.contains(&slot) {
                let (kind, value) = (fault?.definition.option(name)?.kind, fault?.value(name)?);
                source = source.replace(&slot, &format!("(?:{})", spellings(kind, value)?));
                sees_paths = matches!(kind, Kind::Path | Kind::Text);
            }
        }
        Some(Self {
            pattern: Pattern::from_source(source),
            sees_paths,
        })
    }
}

/// The ways in which a message would mention a value.
fn spellings(kind: Kind, value: &Value) -> Option<String> {
    Some(match (kind, value) {
        (Kind::Errno, &Value::Number(number)) => {
            let errno = Errno::from_raw(number as i32);
            // nix has the kernel's wording, and programs print libc's.
            let libc = std::io::Error::from(errno).to_string();
            let libc = libc.split(" (os error").next().unwrap_or_default();
            format!(
                r"\b{errno:?}\b|{}|{}",
                regex::escape(libc),
                regex::escape(errno.desc())
            )
        }
        (Kind::CudaCode, &Value::Number(number)) => match cuda::by_number(number as u32) {
            Some(code) => {
                let name = format!("error {}", code.name.replace('_', " "));
                let texts = [code.runtime_name, Some(code.message)]
                    .into_iter()
                    .flatten();
                let texts = texts.flat_map(CStr::to_str).chain([code.phrase, &name]);
                expand(&[&texts.map(regex::escape).collect::<Vec<_>>().join("|")])
            }
            None => r"CUDA_ERROR_\w+|cudaError\w+".into(),
        },
        (Kind::Path, Value::Text(path)) => {
            let name = Path::new(path).file_name().and_then(|name| name.to_str());
            let literal = name.filter(|name| !name.contains(['$', '~']));
            // With a variable for a name, any path will have to do.
            literal.map_or_else(|| r"/\w".into(), regex::escape)
        }
        (_, Value::Text(name)) => {
            let name = name.rsplit('/').next().unwrap_or(name);
            format!(r"(?:^|\W){}(?:\W|$)", regex::escape(name))
        }
        _ => return None,
    })
}
