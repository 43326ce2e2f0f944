//! Works out what each line says.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder, SetMatches};
use shakedown_faults::words::{asserted, expand, rejoin};
use shakedown_faults::{Code, Weight};

use crate::causes::SIGNS;
use crate::tones::{TONES, Tone};

/// Matches nothing. It stands for a sign that goes by its codes alone.
const NOTHING: &[&str] = &[r"\b\B"];

/// The first group of each sign and then each tone, so that one search rules most lines out.
static OPENINGS: LazyLock<RegexSet> = LazyLock::new(|| {
    let signs = SIGNS
        .iter()
        .map(|known| known.matcher.sign.groups().next().unwrap_or(NOTHING));
    let patterns = signs.chain(TONES.map(|(_, patterns)| patterns)).map(expand);
    RegexSetBuilder::new(patterns)
        .dfa_size_limit(64 << 20)
        .build()
        .expect("the patterns are tested")
});

pub struct Line<'a> {
    pub number: u64,
    pub text: &'a str,
    pub tone: Option<Tone>,
    /// An index into [`SIGNS`].
    pub sign: Option<usize>,
    pub code: Option<Code>,
}

#[derive(Default)]
pub struct Reader {
    /// The line before, if it showed no sign and so may hold the first half of one.
    previous: String,
}

impl Reader {
    pub fn read<'a>(&mut self, number: u64, text: &'a str) -> Line<'a> {
        let found = OPENINGS.matches(text.as_bytes());
        let tone = found
            .iter()
            .find_map(|index| Some(TONES[index.checked_sub(SIGNS.len())?].0));
        let code = Code::in_line(text);
        let wrapped = || {
            let readings = rejoin(&self.previous, text);
            readings
                .iter()
                .find_map(|both| worded(both, &OPENINGS.matches(both.as_bytes())))
        };
        let worded = worded(text, &found).or_else(wrapped);
        let numbered = code.and_then(|code| {
            SIGNS
                .iter()
                .position(|known| known.matcher.sign.codes().any(|its| its == code))
        });
        // Words are the better witness: a number means other things in other releases.
        let weight = |index: usize| SIGNS[index].matcher.sign.weight;
        let sign = numbered
            .filter(|&numbered| worded.map(weight) < Some(weight(numbered).min(Weight::Error)))
            .or(worded);
        self.previous.clear();
        if sign.is_none() && !matches!(tone, Some(Tone::Echo | Tone::Soft | Tone::Progress)) {
            self.previous.push_str(text);
        }
        Line {
            number,
            text,
            tone,
            sign,
            code,
        }
    }
}

/// A line belongs to the weightiest sign that fits it, unless it is known to be harmless.
fn worded(text: &str, found: &SetMatches) -> Option<usize> {
    let mut candidates = found
        .iter()
        .take_while(|&index| index < SIGNS.len())
        .peekable();
    candidates.peek()?;
    let asserted = asserted(text);
    // A diagnostic sign may well be a path or a setting, such as `concurrentManagedAccess: 0`.
    let fits = |&index: &usize| {
        let matcher = &SIGNS[index].matcher;
        matcher.fits(if matcher.sign.clear { &asserted } else { text })
    };
    candidates.filter(fits).max_by_key(|&index| {
        let sign = SIGNS[index].matcher.sign;
        (
            sign.weight == Weight::Noise,
            sign.weight,
            sign.groups().count(),
            Reverse(index),
        )
    })
}
