//! Mistakes in how one directive is typed.

use crate::directive::{Directive, Given, Item, OLD_PREFIX, PREFIX, Word};
use crate::finding::{Mistake, Rule};
use crate::options::{self, Takes};
use crate::values;

/// Corrections of one line stop here, whatever is left.
const MOST_MISTAKES: usize = 8;

const DASHES: [char; 8] = [
    '\u{2010}', '\u{2011}', '\u{2012}', '–', '—', '\u{2015}', '−', '\u{ff0d}',
];

/// Corrects a line step by step. Returns its mistakes, and the line with those mended that can be.
pub fn mend(line: &str) -> (Vec<Mistake>, String) {
    let mut mistakes: Vec<Mistake> = Vec::new();
    let mut line = line.to_owned();
    while let Some(mistake) = Directive::read(&line).as_ref().and_then(first_mistake) {
        let fix = mistake.fix.clone();
        mistakes.push(mistake);
        match fix {
            Some(fix) if mistakes.len() < MOST_MISTAKES => line = fix,
            _ => break,
        }
    }
    for fix in mistakes
        .iter_mut()
        .filter_map(|mistake| mistake.fix.as_mut())
    {
        fix.clone_from(&line);
    }
    (mistakes, line)
}

fn first_mistake(directive: &Directive) -> Option<Mistake> {
    let words = || directive.words.iter();
    old_prefix(directive)
        .or_else(|| words().find_map(|word| lookalike(directive, word)))
        .or_else(|| open_quote(directive))
        .or_else(|| {
            words()
                .zip(words().skip(1))
                .find_map(|pair| spaced_equals(directive, pair))
        })
        .or_else(|| words().find_map(|word| wrong_dashes(directive, word)))
        .or_else(|| misplaced(directive))
        .or_else(|| {
            directive
                .options()
                .find_map(|given| values::check(directive, &given))
        })
}

fn old_prefix(directive: &Directive) -> Option<Mistake> {
    let rest = directive.line.strip_prefix(OLD_PREFIX)?;
    let message = "`#SLURM` is obsolete: sbatch complains, and reads the rest as options";
    let is_prose = !rest.contains('-') && !rest.contains(DASHES);
    let fix = if is_prose {
        format!("# SLURM{rest}")
    } else {
        format!("{PREFIX}{rest}")
    };
    Some(Rule::SlurmPrefix.broken(message, fix))
}

/// What a word processor or a web page puts in place of dashes, spaces and quotes.
fn lookalike(directive: &Directive, word: &Word) -> Option<Mistake> {
    let raw = &directive.line[word.span.clone()];
    let is_dash = |c: char| c == '-' || DASHES.contains(&c);
    let name_end = raw.find('=').unwrap_or(raw.len());
    let name = raw[..name_end]
        .trim_start_matches(is_dash)
        .replace(DASHES, "-");
    if raw.starts_with(is_dash) && raw[..name_end].contains(DASHES) && !name.is_empty() {
        let is_long = name.chars().count() > 1
            && options::nearest(&name)
                .or(options::by_name(&name))
                .is_some();
        let typed = format!(
            "{}{name}{}",
            if is_long { "--" } else { "-" },
            &raw[name_end..]
        );
        let message = format!(
            "`{}` has a typographic dash, which sbatch does not take for `-`",
            &raw[..name_end]
        );
        return Some(Rule::UnicodeDash.broken(message, directive.with(word.span.clone(), &typed)));
    }
    let plain = |c: char| match c {
        '“' | '”' | '„' => Some("\""),
        '‘' | '’' => Some("'"),
        '\u{200b}' | '\u{feff}' => Some(""),
        _ => (c.is_whitespace() && !c.is_ascii()).then_some(" "),
    };
    let odd = raw
        .chars()
        .find(|&c| plain(c).is_some())
        .filter(|_| !raw.contains(['"', '\'']))?;
    let typed: String = raw
        .chars()
        .map(|c| plain(c).map_or(c.into(), String::from))
        .collect();
    let message = format!(
        "U+{:04X} is no space or quote to sbatch, but part of the word",
        u32::from(odd)
    );
    Some(Rule::UnicodeCharacter.broken(message, directive.with(word.span.clone(), &typed)))
}

fn open_quote(directive: &Directive) -> Option<Mistake> {
    let quote = directive.open_quote?;
    let fix = format!("{}{quote}", directive.line.trim_end());
    Some(Rule::UnmatchedQuote.broken(format!("this `{quote}` is never closed"), fix))
}

fn spaced_equals(directive: &Directive, (word, next): (&Word, &Word)) -> Option<Mistake> {
    let name = word.text.strip_suffix('=').unwrap_or(&word.text);
    let before = next.text.starts_with('=') && name == word.text;
    let after = name != word.text && !next.text.starts_with('-');
    if !name.starts_with('-') || name.contains('=') || !(before || after) {
        return None;
    }
    let value = directive.line[next.span.start..].trim_start_matches(['=', ' ', '\t']);
    let joint = if name.len() == 2 { ' ' } else { '=' };
    let fix = format!("{}{name}{joint}{value}", &directive.line[..word.span.start]);
    let message = format!("a space beside the `=` parts `{name}` from its value");
    Some(Rule::SpacesAroundEquals.broken(message, fix))
}

fn wrong_dashes(directive: &Directive, word: &Word) -> Option<Mistake> {
    let raw = directive.line[word.span.clone()].strip_prefix('-')?;
    let name = raw.split('=').next()?;
    let letter = name.chars().next()?;
    let fixed = |text: String| directive.with(word.span.clone(), &text);
    if options::exactly(name).is_some() {
        let message = format!(
            "`-{name}` is read as `-{letter} {}`: a long option needs two dashes",
            &raw[1..]
        );
        return Some(Rule::SingleDashLongOption.broken(message, fixed(format!("--{raw}"))));
    }
    let takes_value = options::by_letter(letter)?.takes == Takes::Value;
    let value = raw[1..].strip_prefix('=').filter(|_| takes_value)?;
    let message =
        format!("after `-{letter}` the `=` is part of the value, which becomes `={value}`");
    Some(Rule::ShortOptionEquals.broken(message, fixed(format!("-{letter} {value}"))))
}

fn misplaced(directive: &Directive) -> Option<Mistake> {
    let mut previous = None;
    for item in directive.items() {
        match item {
            Item::Option(given) => previous = Some(given),
            Item::Unknown(word) if word.text.contains(char::is_alphabetic) => {
                return Some(unknown(directive, &word));
            }
            Item::Unknown(word) | Item::Stray(word) => {
                return Some(stray(directive, previous, &word));
            }
        }
    }
    None
}

fn unknown(directive: &Directive, word: &Word) -> Mistake {
    let raw = &directive.line[word.span.clone()];
    let (typed, value) = raw.split_at(raw.find('=').unwrap_or(raw.len()));
    let name = typed.trim_start_matches('-');
    let meant = name
        .parse()
        .ok()
        .and_then(options::by_letter)
        .or_else(|| options::nearest(name));
    let fix =
        meant.map(|spec| directive.with(word.span.clone(), &format!("--{}{value}", spec.name)));
    let unless = if fix.is_some() {
        ""
    } else {
        ", unless a plugin of your site adds it"
    };
    Rule::UnknownOption.broken(format!("sbatch has no option `{typed}`{unless}"), fix)
}

fn stray(directive: &Directive, previous: Option<Given>, word: &Word) -> Mistake {
    let (text, start) = (&word.text, word.span.start);
    let message = format!("`{text}` belongs to no option, so sbatch refuses the script");
    let found = |fix: String| Rule::StrayText.broken(&message, fix);
    let commented = directive.with(start..start, "# ");
    if let Some(rest) = directive.line[start..].strip_prefix(':') {
        return found(format!("{}{rest}", &directive.line[..start]));
    }
    let is_bare_option = options::exactly(text.split('=').next().unwrap_or_default()).is_some();
    if is_bare_option && (previous.is_none() || text.contains('=')) {
        return found(directive.with(start..start, "--"));
    }
    let Some(given) = previous else {
        return match directive
            .words
            .get(1)
            .filter(|_| text.trim_matches('-').is_empty())
        {
            Some(next) => found(directive.with(word.span.end..next.span.start, "")),
            None => found(commented),
        };
    };
    let joined = Given {
        span: given.span.start..word.span.end,
        value: None,
        ..given
    };
    let is_last = directive
        .words
        .last()
        .is_some_and(|last| last.span == word.span);
    match given.value.as_deref() {
        Some(value) if value.contains(['$', '`']) => values::unexpanded(given.spec, value),
        Some(value) if values::is_unit_of(given.spec, text) => {
            let message = format!("a space parts `{value}` from its unit");
            let rule = if given.spec.name.starts_with("time") {
                Rule::BadTime
            } else {
                Rule::BadMemory
            };
            rule.broken(
                message,
                directive.with_value(&joined, &format!("{value}{text}")),
            )
        }
        Some(value) if value.ends_with(',') => {
            found(directive.with_value(&joined, &format!("{value}{text}")))
        }
        Some(value)
            if matches!(given.spec.name, "job-name" | "comment")
                && is_last
                && text.starts_with(char::is_alphanumeric) =>
        {
            found(directive.with_value(&joined, &format!("{value} {text}")))
        }
        None if given.spec.takes == Takes::Attached && is_last => {
            found(directive.with_value(&joined, text))
        }
        _ => found(commented),
    }
}
