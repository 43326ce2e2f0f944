//! Do a program's lines name a fault's cause?

use std::ops::Range;

use super::{Code, Family, Matcher, Sign, Weight, layout, prose};
use crate::{Definition, Fault, catalogue};

/// One fault's signs, ready to be tried.
pub struct Words {
    matchers: Vec<Matcher>,
    /// The number that the fault was told to give.
    code: Option<Code>,
}

impl Words {
    pub(crate) fn new(fault: &Fault) -> Self {
        let code = |family, option| {
            Some(Code {
                family,
                number: fault.optional_number(option)?,
            })
        };
        let code = code(Family::Errno, "errno").or(code(Family::Cuda, "code"));
        let borrowed = code
            .and_then(fault_known_by)
            .filter(|other| other.name != fault.name());
        let borrowed = borrowed.into_iter().flat_map(|other| other.signs);
        // A fault that can give any error is shown only by the signs of the error that it gives.
        let applies = |sign: &&Sign| sign.clear || !fault.definition.is_catch_all();
        let signs = fault
            .definition
            .signs
            .iter()
            .filter(applies)
            .chain(borrowed);
        Self {
            matchers: signs
                .filter_map(|sign| Matcher::new(sign, Some(fault)))
                .collect(),
            code,
        }
    }

    /// The signs that tell a fault from the others, for a reader who does not know the fault.
    pub fn distinctive(definition: &Definition) -> Self {
        let signs = definition
            .signs
            .iter()
            .filter(|sign| sign.weight != Weight::Ambiguous);
        Self {
            matchers: signs.filter_map(|sign| Matcher::new(sign, None)).collect(),
            code: None,
        }
    }

    /// The first line that names the cause clearly, among consecutive lines of one process.
    ///
    /// The message may be wrapped over several lines, boxed, or in JSON. Help texts, lists of
    /// guesses, denials and settings name nothing.
    pub fn cause_in(&self, lines: &[&str]) -> Option<usize> {
        layout::messages(lines).find_map(|message| {
            let next = lines.get(message.end).copied().unwrap_or_default();
            let names_it = |part: Range<usize>| self.is_named_by(&lines[part], next);
            if !names_it(message.clone()) {
                return None;
            }
            // A wrapped message is shown by the line that says it best.
            let within = |length| {
                message
                    .clone()
                    .find(|&start| names_it(start..message.end.min(start + length)))
            };
            let line = match message.len() {
                1 => message.start,
                _ => within(1).or_else(|| within(2)).unwrap_or(message.start),
            };
            (!layout::is_aside(lines, line)).then_some(line)
        })
    }

    /// Whether the line shows any sign of the fault, clear or only diagnostic.
    pub fn mentions(&self, line: &str) -> bool {
        let telling = || {
            self.matchers
                .iter()
                .filter(|it| !matches!(it.sign.weight, Weight::Noise | Weight::Context))
        };
        let is_ours = |code| {
            self.code == Some(code)
                || telling().any(|it| it.sign.codes().any(|known| known == code))
        };
        any_fits(telling(), line)
            || line.contains(|c: char| c.is_ascii_digit())
                && Code::in_line(line).is_some_and(is_ours)
    }

    fn is_named_by(&self, message: &[&str], next: &str) -> bool {
        if let [line] = message
            && let Some(strings) = layout::json_statements(line)
        {
            // Each field stands alone, so that the words of two do not add up.
            return strings
                .iter()
                .any(|text| self.cause_in(&text.lines().collect::<Vec<_>>()).is_some());
        }
        let readings = layout::readings(message);
        let clear = || self.matchers.iter().filter(|it| it.sign.clear);
        readings.iter().any(|text| {
            let standing = clear()
                .filter(|it| it.has_words(text) && (next.is_empty() || !it.is_retracted_by(next)));
            any_fits(standing, text)
        })
    }
}

fn any_fits<'a>(matchers: impl Iterator<Item = &'a Matcher>, text: &str) -> bool {
    // Most lines have none of the words, and for those nothing more need be compiled.
    matchers
        .filter(|matcher| matcher.has_words(text))
        .any(|matcher| {
            let with_paths = prose::with_paths(text);
            matcher.fits_with_paths(&prose::without_paths(&with_paths), &with_paths)
        })
}

/// An error that is some fault's hallmark can also be named in that fault's words.
fn fault_known_by(code: Code) -> Option<&'static Definition> {
    let is_hallmark = |sign: &Sign| sign.clear && sign.codes().any(|known| known == code);
    catalogue().find(|definition| definition.signs.iter().any(is_hallmark))
}
