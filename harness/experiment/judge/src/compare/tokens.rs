//! A line as words, numbers and signs, and its shape: what is left without the values.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Where it begins in its line.
    pub at: usize,
    pub number: Option<Number<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    pub value: f64,
    /// What its last digit stands for.
    pub step: f64,
    pub is_whole: bool,
    pub unit: &'a str,
}

pub fn tokens(line: &str) -> impl Iterator<Item = Token<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at = line.len() - line[at..].trim_start().len();
        let first = measure(&line[at..], line[..at].ends_with(is_in_word))?;
        let may_be_a_time = line[at..].starts_with(|c: char| c.is_ascii_digit());
        let time = may_be_a_time.then(|| duration(&line[at..])).flatten();
        let (length, number) = time.map_or(first, |(length, it)| (length, Some(it)));
        let text = &line[at..at + length];
        // A fall-back changes these in its labels.
        let is_place =
            ["gpu", "cpu", "cuda", "host", "device"].map(|it| text.eq_ignore_ascii_case(it));
        let text = if is_place.contains(&true) {
            "GPU"
        } else {
            text
        };
        let token = Token { text, at, number };
        at += length;
        Some(token)
    })
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Reads a time such as `950 ms`, `1.2 s` or `1min 3sec` as one number of seconds. Otherwise the
/// machine's speed would decide a line's shape.
fn duration(text: &str) -> Option<(usize, Number<'static>)> {
    let (mut length, mut total, mut larger) = (0, None::<Number>, f64::MAX);
    loop {
        let figure = text[length..].trim_start_matches(' ');
        let after = figure.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let figure = &figure[..figure.len() - after.len()];
        let unit = after.strip_prefix(' ').unwrap_or(after);
        let rest = unit.trim_start_matches(char::is_alphabetic);
        let seconds = match &unit[..unit.len() - rest.len()] {
            // This is a rate, or part of a name.
            _ if rest.starts_with(['/', '_']) => break,
            "h" => 3600.0,
            "min" => 60.0,
            "m" if rest.starts_with(|c: char| c.is_ascii_digit()) => 60.0,
            "s" | "sec" => 1.0,
            "ms" | "msec" => 1e-3,
            "us" | "µs" | "usec" => 1e-6,
            _ => break,
        };
        let Some(value) = figure.parse::<f64>().ok().filter(|_| seconds < larger) else {
            break;
        };
        let decimals = figure.split_once('.').map_or(0, |(_, it)| it.len());
        total = Some(Number {
            value: total.map_or(0.0, |it| it.value) + value * seconds,
            step: seconds / 10_f64.powi(decimals as i32),
            is_whole: decimals == 0,
            unit: "s",
        });
        (length, larger) = (text.len() - rest.len(), seconds);
    }
    total
        .filter(|_| !text[length..].starts_with(is_in_word))
        .map(|it| (length, it))
}

/// The length of the token that `text` begins with.
fn measure(text: &str, follows_a_word: bool) -> Option<(usize, Option<Number<'_>>)> {
    let first = text.chars().next()?;
    let end = |from: usize, within: fn(char) -> bool| {
        from + text[from..]
            .find(|c| !within(c))
            .unwrap_or(text.len() - from)
    };
    let digits = |from| end(from, |c| c.is_ascii_digit());
    let is = |at: usize, any: &[u8]| text.as_bytes().get(at).is_some_and(|it| any.contains(it));
    let start = usize::from(is(0, b"+-") && !follows_a_word);
    let (word, whole) = (end(start, is_in_word), digits(start));
    if word == 8 && [8, 13, 18, 23].into_iter().all(|at| is(at, b"-")) {
        // The parts of a UUID may look like numbers.
        return Some((end(24, is_in_word), None));
    } else if whole > start && is(word, b":") && digits(word + 1) == word + 3 {
        // The parts of a time of day wrap round, so it is one word.
        return Some((end(word, |c| c.is_ascii_digit() || ":.,".contains(c)), None));
    }
    let mantissa = if is(whole, b".") && digits(whole + 1) > whole + 1 {
        digits(whole + 1)
    } else {
        whole
    };
    // Fortran writes the exponent of a double with a D.
    let power = mantissa + 1 + usize::from(is(mantissa + 1, b"+-"));
    let has_exponent = is(mantissa, b"eEdD") && (1..=3).contains(&(digits(power) - power));
    let figure = match has_exponent {
        _ if mantissa == start => word,
        true => digits(power),
        false => mantissa,
    };
    let unit = &text[figure..end(figure, is_in_word)];
    let value = text[..figure]
        .parse()
        .or_else(|_| text[..figure].replace(['d', 'D'], "e").parse());
    match value {
        Ok(value) if unit.len() <= 4 && unit.chars().all(char::is_alphabetic) => {
            let exponent = text
                .get(mantissa + 1..figure)
                .and_then(|it| it.parse().ok());
            let decimals = (mantissa - whole).saturating_sub(1) as i32;
            let step = 10_f64.powi(exponent.unwrap_or(0) - decimals);
            let number = Number {
                value,
                step,
                is_whole: figure == whole,
                unit,
            };
            Some((figure + unit.len(), Some(number)))
        }
        _ => Some((end(0, is_in_word).max(first.len_utf8()), None)),
    }
}

pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// The words that every healthy run has. Any other word is a value, such as an id or a date.
#[derive(Default)]
pub struct Vocabulary(Option<HashSet<u64>>);

impl Vocabulary {
    /// Words past this many are values, which costs time and no accuracy.
    const MOST: usize = 100_000;

    /// Takes in one healthy run's lines.
    pub fn learn<E>(&mut self, lines: impl Iterator<Item = Result<String, E>>) -> Result<(), E> {
        let mut words = HashSet::new();
        for line in lines {
            let line = line?;
            let plain = tokens(&line)
                .filter(|token| !token.is_value())
                .map(|token| digest(token.text));
            let shared =
                plain.filter(|word| self.0.as_ref().is_none_or(|known| known.contains(word)));
            words.extend(shared.take(Self::MOST.saturating_sub(words.len())));
        }
        self.0 = Some(words);
        Ok(())
    }

    /// Equal for lines that differ only in their values.
    pub fn shape(&self, line: &str) -> u64 {
        let mut shape = DefaultHasher::new();
        for token in tokens(line) {
            let is_known = || {
                self.0
                    .as_ref()
                    .is_none_or(|it| it.contains(&digest(token.text)))
            };
            let is_fixed = !token.is_value() && (!token.text.starts_with(is_in_word) || is_known());
            is_fixed.then_some(token.text).hash(&mut shape);
        }
        shape.finish()
    }
}

impl Token<'_> {
    fn is_value(&self) -> bool {
        self.number.is_some() || self.text.contains(|c: char| c.is_ascii_digit())
    }

    pub fn value(&self) -> Option<f64> {
        self.number.map(|number| number.value)
    }
}

/// The words around a line's Nth token, with `#` in its place: those since the number before it,
/// and a unit or two words after it.
pub fn label(tokens: &[Token], place: usize) -> String {
    let is_word = |token: &&Token| token.number.is_none();
    let from = place
        - tokens[..place]
            .iter()
            .rev()
            .take_while(is_word)
            .take(8)
            .count();
    let after = tokens[place + 1..].iter().take_while(is_word);
    let after = after
        .take_while(|token| !",;|(".contains(token.text))
        .take(4);
    let unit = tokens[place].number.map_or("", |number| number.unit);
    let texts = tokens[from..place].iter().map(|token| token.text);
    let texts = texts
        .chain(["#", unit])
        .chain(after.map(|token| token.text));
    let texts: Vec<_> = texts
        .filter(|text| !["", ":", "="].contains(text))
        .collect();
    texts.join(" ").replace(" / ", "/")
}
