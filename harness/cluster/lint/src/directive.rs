//! Reads one `#SBATCH` line as `sbatch` does: into words, and those as `getopt_long` would.

use std::ops::Range;

use crate::options::{self, Spec, Takes};

pub const PREFIX: &str = "#SBATCH";
pub const OLD_PREFIX: &str = "#SLURM";

#[derive(Clone, Debug)]
pub struct Word {
    /// Without its quotes.
    pub text: String,
    pub span: Range<usize>,
}

pub enum Item {
    Option(Given),
    /// It begins with a dash, and names no option.
    Unknown(Word),
    Stray(Word),
}

pub struct Given {
    pub spec: Spec,
    pub value: Option<String>,
    /// With the value.
    pub span: Range<usize>,
}

pub struct Directive<'a> {
    pub line: &'a str,
    pub words: Vec<Word>,
    /// It begins the next part of a heterogeneous job.
    pub separates: bool,
    pub open_quote: Option<char>,
}

impl<'a> Directive<'a> {
    /// `None` for a line that `sbatch` does not take for a directive.
    pub fn read(line: &'a str) -> Option<Self> {
        let prefix = [PREFIX, OLD_PREFIX]
            .into_iter()
            .find(|prefix| line.starts_with(prefix))?;
        let (mut words, open_quote) = split(line, prefix.len());
        let is_separator = |word: &Word| matches!(&*word.text.to_lowercase(), "hetjob" | "packjob");
        let separates = words.first().is_some_and(is_separator);
        words.drain(..usize::from(separates));
        Some(Self {
            line,
            words,
            separates,
            open_quote,
        })
    }

    pub fn items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            let Some(named) = options_in(&word.text) else {
                let kind = if word.text.starts_with('-') {
                    Item::Unknown
                } else {
                    Item::Stray
                };
                items.push(kind(word.clone()));
                continue;
            };
            for (spec, attached) in named {
                let next = (spec.takes == Takes::Value && attached.is_none())
                    .then(|| words.next())
                    .flatten();
                items.push(Item::Option(Given {
                    spec,
                    value: attached
                        .map(String::from)
                        .or(next.map(|next| next.text.clone())),
                    span: word.span.start..next.unwrap_or(word).span.end,
                }));
            }
        }
        items
    }

    pub fn options(&self) -> impl Iterator<Item = Given> + use<> {
        self.items().into_iter().filter_map(|item| match item {
            Item::Option(given) => Some(given),
            _ => None,
        })
    }

    /// The line with a part of it replaced.
    pub fn with(&self, span: Range<usize>, text: &str) -> String {
        [&self.line[..span.start], text, &self.line[span.end..]].concat()
    }

    /// The line with another value for an option.
    pub fn with_value(&self, given: &Given, value: &str) -> String {
        let quote = if value.contains([' ', '#']) { "\"" } else { "" };
        self.with(
            given.span.clone(),
            &format!("--{}={quote}{value}{quote}", given.spec.name),
        )
    }
}

/// The options in one word, each with the value that is attached to it.
fn options_in(word: &str) -> Option<Vec<(Spec, Option<&str>)>> {
    if let Some(long) = word.strip_prefix("--") {
        let (name, value) = long
            .split_once('=')
            .map_or((long, None), |(name, value)| (name, Some(value)));
        return Some(vec![(options::by_name(name)?, value)]);
    }
    let mut letters = word
        .strip_prefix('-')
        .filter(|rest| !rest.is_empty())?
        .chars();
    let mut named = Vec::new();
    while let Some(letter) = letters.next() {
        let spec = options::by_letter(letter)?;
        if spec.takes != Takes::Nothing {
            named.push((spec, Some(letters.as_str()).filter(|rest| !rest.is_empty())));
            break;
        }
        named.push((spec, None));
    }
    Some(named)
}

/// Quotes group, a backslash escapes, and a bare `#` begins a comment even within a word.
fn split(line: &str, from: usize) -> (Vec<Word>, Option<char>) {
    let mut words = Vec::new();
    let mut word: Option<Word> = None;
    let (mut quote, mut escaped) = (None, false);
    for (at, c) in line.char_indices().skip_while(|&(at, _)| at < from) {
        let literal = std::mem::take(&mut escaped);
        if !literal && quote.is_none() {
            if c == '#' {
                break;
            } else if c.is_ascii_whitespace() {
                words.extend(word.take());
                continue;
            }
        }
        let word = word.get_or_insert(Word {
            text: String::new(),
            span: at..at,
        });
        word.span.end = at + c.len_utf8();
        match c {
            _ if literal => word.text.push(c),
            '\\' => escaped = true,
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ => word.text.push(c),
        }
    }
    words.extend(word);
    // A word with nothing in it ends the line.
    let end = words.iter().position(|word| word.text.is_empty());
    words.truncate(end.unwrap_or(words.len()));
    (words, quote)
}
