//! How messages lie in lines: wrapped, boxed, in JSON, or as part of a help text or a list.

use std::ops::Range;

use serde_json::Value;

use super::pattern::{Pattern, pattern};

/// No program wraps its text in fewer columns than this, outside a box.
const NARROWEST: usize = 60;
const MOST_WRAPPED_LINES: usize = 8;
/// How far back the head of a help text or of a list is looked for.
const LONGEST_BLOCK: usize = 200;

const BORDERS: &[char] = &['*', '|', '#', '!', '%', '│', '║', '┃'];

const SUBJECT_KEYS: &[&str] = &["tool", "program", "executable", "library", "path", "file"];

/// These open a new message.
const LABELS: &[&str] = &["error", "fatal", "warning", "info:", "note:", "abort"];

/// No sentence ends on one of these.
const DANGLING: &str = "a an the of to on in for with is are was be been not no than and or but \
    has have does could cannot because that this any enough out at by from";
/// No message begins with one of these.
const CONNECTING: &str = "but and because which than is are was were does of";

pattern!(USAGE = r"^\W*(usage|synopsis)\s*(:|$|of\s)");
pattern!(OPTIONS = r"^\W*(options|optional arguments|flags)\W*$");
pattern!(OPTION_HELP = r"^\s*--?\w[\w-]*(,\s--?[\w-]+)?([\s=]\S+)?(\s\s+|\t)\S");
pattern!(COMPLAINT = r"^(\S.*)?(\b(error|fatal)\W?:|<cannot>|\bfailed\b|: [A-Z][\w-]+ [\w\s]+$)");
pattern!(INPUT_HEAD = r"\b(input|deck|config\w*|settings|parameters|script)( \w+){0,3}:\s*$");
pattern!(QUOTE = r"^(>|#|!|//|;|\d+[:|]\s)");
pattern!(BULLET = r"^\s*([-*+o]|\xe2\x80\xa2|\(?(\d|[a-z])[.)])\s");
pattern!(
    LIST_HEAD = r"\b(causes|reasons|possibilities|explanations|troubleshooting)\b",
    r"\b(happens|occurs) (when|if)\b",
    r"\b(can|could|may|might) (be|mean|happen|occur|indicate|result|have)\b",
    r"\b(one of|check|make sure|ensure|verify|try)\b.*:\s*$",
);
pattern!(
    /// A traceback shows source code, which may hold the words of any message.
    SOURCE = r#"^\s+(?-i:File\s"|(raise|except|if|elif|assert|return)\s.*[(:"]|print\()"#,
);

/// Splits lines into messages, each with the lines that it is wrapped over.
pub(super) fn messages<'a>(lines: &'a [&str]) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let last = lines.len().min(start + MOST_WRAPPED_LINES);
        end = (start + 1..last)
            .find(|&next| !continues(lines[next - 1], lines[next]))
            .unwrap_or(last);
        (start < end).then_some(start..end)
    })
}

/// The ways to read a message: a break between lines may stand for a space, or cut a word.
pub(super) fn readings(lines: &[&str]) -> Vec<String> {
    let parts: Vec<_> = lines.iter().map(|line| unboxed(line)).collect();
    match parts.len() {
        1 => vec![parts.concat()],
        _ => vec![parts.join(" "), parts.concat()],
    }
}

/// The ways to read two lines as one, if the second continues the first.
pub fn rejoin(line: &str, next: &str) -> Vec<String> {
    if continues(line, next) {
        readings(&[line, next])
    } else {
        Vec::new()
    }
}

/// A line's text without its box, and without the rank that a launcher puts before it.
fn unboxed(line: &str) -> &str {
    let is_edge = |c: char| c.is_whitespace() || BORDERS.contains(&c);
    let is_rank = |label: &str| label.trim_start_matches([' ', '[']).parse::<u32>().is_ok();
    let labelled = line
        .split_once([':', ']'])
        .filter(|(label, _)| is_rank(label));
    labelled
        .map_or(line, |(_, text)| text)
        .trim_matches(is_edge)
}

fn continues(line: &str, next: &str) -> bool {
    let (text, more) = (unboxed(line), unboxed(next));
    let (Some(last), Some(first)) = (
        text.split_whitespace().next_back(),
        more.split_whitespace().next(),
    ) else {
        return false;
    };
    // A box cuts its text anywhere, so all that counts is that the next word would not have fitted.
    let is_boxed = |line: &str| line.trim().starts_with(BORDERS) && line.trim().ends_with(BORDERS);
    if is_boxed(line) && is_boxed(next) && width(line) == width(next) {
        let inside = line.trim().trim_end_matches(BORDERS);
        let room = inside.len() - inside.trim_end().len();
        if room <= 2 || (room <= width(first) + 2 && !text.ends_with('.')) {
            return true;
        }
    }
    if text.ends_with(['.', '!', '?', '}']) || more.starts_with(['{', '[', '-']) {
        return false;
    }
    let is_one_of = |words: &str, word| words.split(' ').any(|known| known == word);
    let is_path = first == more && more.starts_with('/');
    if text.ends_with([':', ','])
        || is_one_of(DANGLING, last)
        || is_one_of(CONNECTING, first)
        || is_path
    {
        return true;
    }
    let was_full = width(line) + 1 + width(first) > NARROWEST.max(width(next));
    was_full && !is_boxed(line) && may_run_on(text, more, first)
}

/// Whether two lines read as one sentence. `first` is the second line's first word.
fn may_run_on(text: &str, more: &str, first: &str) -> bool {
    let opening: String = more.chars().take(24).flat_map(char::to_lowercase).collect();
    let is_label = LABELS.iter().any(|label| opening.contains(label));
    let opens_sentence =
        first.starts_with(char::is_uppercase) && first.contains(char::is_lowercase);
    let reports_progress = text
        .split(' ')
        .next()
        .is_some_and(|word| word.ends_with("ing"));
    text.ends_with(|c: char| c.is_alphabetic() || c == '-')
        && !(is_label || opens_sentence || reports_progress)
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// What a line of JSON says: each of its strings, alone and after the thing that it is about.
/// Its keys and its other values are settings.
pub(super) fn json_statements(line: &str) -> Option<Vec<String>> {
    fn strings(value: &Value) -> Vec<&str> {
        match value {
            Value::String(text) => vec![text],
            Value::Array(items) => items.iter().flat_map(strings).collect(),
            Value::Object(fields) => fields.values().flat_map(strings).collect(),
            _ => Vec::new(),
        }
    }
    let object = line.trim_start().starts_with('{').then_some(line)?;
    let object: Value = serde_json::from_str(object).ok()?;
    let subject = SUBJECT_KEYS.iter().find_map(|&key| object[key].as_str());
    let about = |text| subject.map(|subject| format!("{subject}: {text}"));
    let statements = strings(&object)
        .into_iter()
        .flat_map(|text| [Some(text.to_owned()), about(text)]);
    Some(statements.flatten().collect())
}

/// Whether a line is help, quoted text or one of a list of guesses, and so reports nothing.
pub(super) fn is_aside(lines: &[&str], index: usize) -> bool {
    let line = lines[index];
    let indented = line.starts_with([' ', '\t']);
    (indented && SOURCE.is_in(line))
        || (line.trim_start().starts_with('-') && OPTION_HELP.is_in(line))
        || is_one_of_several_questions(lines, index)
        || is_in_usage(lines, index)
        || is_quoted(lines, index)
        || (index > 0 && is_in_list(lines, index))
}

fn is_one_of_several_questions(lines: &[&str], index: usize) -> bool {
    let near = &lines[index.saturating_sub(4)..lines.len().min(index + 5)];
    let asks = |line: &&&str| line.contains("? ") || line.trim_end().ends_with('?');
    asks(&&lines[index]) && near.iter().filter(asks).count() >= 3
}

fn is_in_usage(lines: &[&str], index: usize) -> bool {
    let back = || lines[..=index].iter().rev().take(LONGEST_BLOCK);
    // A heading for options may also open a list of settings, so it covers only what is indented.
    let indented = lines[index].starts_with([' ', '\t']);
    let head = back().position(|line| USAGE.is_in(line) || (indented && OPTIONS.is_in(line)));
    head.is_some_and(|head| !back().take(head).any(|line| COMPLAINT.is_in(line)))
}

/// A program may print its input, or its settings, when it fails.
fn is_quoted(lines: &[&str], index: usize) -> bool {
    let mut back = lines[..=index].iter().rev().take(LONGEST_BLOCK);
    // An error's own reason may be indented below such a line too, so a mark is needed.
    QUOTE.is_in(lines[index].trim_start())
        && back
            .find(|line| INPUT_HEAD.is_in(line) || COMPLAINT.is_in(line))
            .is_some_and(|line| INPUT_HEAD.is_in(line))
}

fn is_in_list(lines: &[&str], index: usize) -> bool {
    let earliest = index.saturating_sub(LONGEST_BLOCK);
    let Some(head) = (earliest..index).rfind(|&head| LIST_HEAD.is_in(lines[head])) else {
        return false;
    };
    let indent = |line: &str| line.chars().take_while(|c| " \t#|".contains(*c)).count();
    let is_indented = |line: &str| indent(line) > indent(lines[head]);
    let opens_list = unboxed(lines[head]).ends_with(':');
    let is_item = |line: &&&str| BULLET.is_in(line) || (opens_list && is_indented(line));
    let belongs = |line: &&&str| is_item(line) || is_indented(line) || line.trim().is_empty();
    let list = || {
        lines[head + 1..]
            .iter()
            .take(LONGEST_BLOCK)
            .take_while(belongs)
    };
    head + list().count() >= index && list().filter(is_item).count() > 1
}
