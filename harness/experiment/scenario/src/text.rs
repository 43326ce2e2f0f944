//! Keeps other people's text from becoming anything else.

use std::io;

/// GitHub, Azure Pipelines and TeamCity take these for commands anywhere in a line. GitHub also
/// takes `::` at the start of one.
const LOG_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// No argument can hold this, so a pair of them in a word encloses the name of a variable.
pub const VARIABLE_MARK: char = '\0';

/// Writes the bracket of each log command another way.
pub fn defuse(text: &str, bracket: &str) -> String {
    LOG_COMMANDS.iter().fold(text.into(), |text, command| {
        text.replace(command, &command.replace('[', bracket))
    })
}

/// Whether a character moves, reorders or breaks the text around it, or may not stand in XML.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
        )
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Text that a terminal or a CI log shows and does not obey: control characters are spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(' '),
            _ if is_unprintable(c) => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    defuse(&shown, r"\[")
}

/// Whole lines, of which a CI log takes none for a command. Their colours stay.
pub fn inert(lines: &str) -> String {
    let disarm = |line: &str| {
        let plain = anstream::adapter::strip_str(line).to_string();
        let is_command = plain.trim_start().starts_with("::");
        if !is_command && !LOG_COMMANDS.iter().any(|command| plain.contains(command)) {
            return line.to_owned();
        }
        defuse(&plain.replacen("::", r"\::", is_command.into()), r"\[")
    };
    lines.split_inclusive(['\n', '\r']).map(disarm).collect()
}

/// At most `limit` characters.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A line that a shell expands to exactly these words.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        if !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "_-+=.,:/@%".contains(c))
        {
            word.to_owned()
        } else if word.contains(is_unprintable) {
            // Only this form keeps the line whole and free of control characters.
            let escaped = word.bytes().map(|byte| match byte {
                b'\'' | b'\\' => format!("\\{}", byte as char),
                b' '..=b'~' => (byte as char).to_string(),
                b'\n' => r"\n".into(),
                _ => format!("\\{byte:03o}"),
            });
            let escaped: String = escaped.collect();
            format!("$'{}'", defuse(&escaped, r"\133"))
        } else {
            format!("'{}'", defuse(&word.replace('\'', r"'\''"), "''["))
        }
    };
    let with_variables = |word: &str| -> String {
        let parts = word
            .split(VARIABLE_MARK)
            .zip([false, true].into_iter().cycle());
        let quoted = parts.map(|(part, is_name)| match part {
            // A record may come from anyone, and its replay command is there to be pasted.
            _ if is_name && crate::is_name(part) => format!("\"${part}\""),
            "" if !word.is_empty() => String::new(),
            _ => quote(part),
        });
        quoted.collect()
    };
    words
        .into_iter()
        .map(|word| with_variables(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The system's words for an error, without its number.
pub fn reason(error: &io::Error) -> String {
    error
        .to_string()
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .into()
}

/// `1 hit`, `2 hits`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_gets_the_same_words_back() {
        let words = [
            "plain",
            "",
            "a b",
            "it's",
            "$(id) `id` *",
            "two\nlines\x1b[0m\\é",
            "##[x]",
            "##[x]\n",
            "##vso[x] ##teamcity[y]",
            "##vso[x]\n",
            "right\u{202e}tfel",
            "~",
        ];
        let line = shell_line(words);
        assert_eq!(printable(&line), line);
        let script = format!("printf '%s\\0' {line}");
        let echoed = std::process::Command::new("bash")
            .args(["-c", &script])
            .output()
            .unwrap()
            .stdout;
        assert_eq!(String::from_utf8(echoed).unwrap(), words.join("\0") + "\0");
    }

    #[test]
    fn no_line_is_a_workflow_command() {
        let lines = "a::b\n\u{a0} ::error::x\r::y::\n\x1b[1m::z\x1b[0m::\n#\x1b[0m#[w]\n\x1b[1mb\n";
        let defused = "a::b\n\u{a0} \\::error::x\r\\::y::\n\\::z::\n##\\[w]\n\x1b[1mb\n";
        assert_eq!(inert(lines), defused);
    }

    #[test]
    fn escape_sequences_are_spelled_out() {
        assert_eq!(printable("\x1b]0;x\x07\ré"), r"\u{1b}]0;x\u{7}\ré");
    }
}
