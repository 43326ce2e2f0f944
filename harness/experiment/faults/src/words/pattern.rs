//! The notation of the vocabulary's patterns, and their compiled form.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use regex::bytes::Regex;

use super::phrases::PHRASES;

/// Turns alternative patterns into one regular expression over bytes.
///
/// Case is ignored. A space stands for any separator or none, so that `out of memory` also finds
/// `CUDA_ERROR_OUT_OF_MEMORY` and `OutOfMemoryError`; after a `+`, as in `\w+ `, there must be
/// one. Inside brackets, write `\s`. `<cannot>` and its like stand for shared phrases.
pub fn expand(alternatives: &[&str]) -> String {
    let pattern = with_phrases(alternatives).replace("+ ", r"+[\s_-]+");
    format!("(?i-u){}", pattern.replace(' ', r"[\s_-]*"))
}

fn with_phrases(alternatives: &[&str]) -> String {
    let pattern = alternatives.join("|");
    let mut pieces = pattern.split('<');
    let mut expanded = format!("(?:{}", pieces.next().unwrap_or_default());
    for piece in pieces {
        let (name, rest) = piece.split_once('>').unwrap_or_default();
        match PHRASES.iter().find(|(known, _)| *known == name) {
            Some((_, phrase)) => expanded.extend([&with_phrases(phrase), rest]),
            None => expanded.extend(["<", piece]),
        }
    }
    expanded + ")"
}

/// A regular expression that is compiled when it is first needed, and once in a process.
/// Compiling all of a fault's patterns takes longer than a trivial scenario does.
pub struct Pattern {
    source: String,
    compiled: OnceLock<Arc<Regex>>,
}

impl Pattern {
    pub fn new(alternatives: &[&str]) -> Self {
        Self::from_source(expand(alternatives))
    }

    pub fn from_source(source: String) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    /// `replacement` may name groups, as in `${kept}`.
    pub fn replace(&self, text: &str, replacement: &str) -> String {
        let replaced = self
            .regex()
            .replace_all(text.as_bytes(), replacement.as_bytes());
        String::from_utf8_lossy(&replaced).into_owned()
    }

    pub fn regex(&self) -> &Regex {
        static CACHE: LazyLock<Mutex<HashMap<String, Arc<Regex>>>> = LazyLock::new(Mutex::default);
        self.compiled.get_or_init(|| {
            let compile =
                || Regex::new(&self.source).expect("patterns are tested, and values escaped");
            let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(
                cache
                    .entry(self.source.clone())
                    .or_insert_with(|| compile().into()),
            )
        })
    }
}

/// A pattern in a `static`.
macro_rules! pattern {
    ($(#[$doc:meta])* $name:ident = $($alternative:expr),+ $(,)?) => {
        $(#[$doc])*
        static $name: std::sync::LazyLock<Pattern> =
            std::sync::LazyLock::new(|| Pattern::new(&[$($alternative),+]));
    };
}
pub(super) use pattern;
