//! A problem in a file, ready to show.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{Level, Renderer, Snippet};

use crate::text::{printable, shorten};
use crate::yaml::{self, Place, Problem};

/// The most characters that are shown of a message, and on each side of the mark in a line.
const LONGEST_SHOWN: usize = 400;

/// Invisible characters that come along with text copied from a web page.
const INVISIBLE: [(char, &str); 3] = [
    ('\u{a0}', "a no-break space"),
    ('\u{200b}', "a zero-width space"),
    ('\u{feff}', "a byte order mark"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub file: String,
    pub message: String,
    pub help: Option<String>,
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// Lines are counted from 1.
    pub line: usize,
    text: String,
    marked: Range<usize>,
}

impl Diagnostic {
    pub fn new(file: &Path, source: &str, problem: Problem) -> Self {
        let excerpt = yaml::locate(source, problem.place).map(|at| Excerpt::new(source, at));
        // A mistake in the syntax often shows only on the next line.
        let back = usize::from(matches!(problem.place, Place::Offset(_)));
        let suspects = excerpt.iter().flat_map(|at| at.line - back..=at.line);
        let invisible = suspects.rev().find_map(|line| invisible_in(source, line));
        let help = invisible.or(problem.help);
        Self {
            file: file.display().to_string(),
            excerpt,
            message: shorten(&problem.message, LONGEST_SHOWN),
            help: help.map(|help| shorten(&help, LONGEST_SHOWN)),
        }
    }

    /// Describes a problem with the file as a whole.
    pub fn whole(file: &Path, problem: Problem) -> Self {
        Self::new(file, "", problem)
    }
}

impl Excerpt {
    fn new(source: &str, offset: usize) -> Self {
        // An error at the very end belongs to the last line that has something on it.
        let (before, after) =
            source.split_at(source.floor_char_boundary(offset.min(source.trim_end().len())));
        let line = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default();
        let before = match before.char_indices().nth_back(LONGEST_SHOWN) {
            Some((start, _)) => format!("…{}", printable(&before[start..])),
            None => printable(before),
        };
        let after = printable(&shorten(
            after.lines().next().unwrap_or_default(),
            LONGEST_SHOWN,
        ));
        let word = after
            .split([':', ',', ' ', ']', '}'])
            .next()
            .unwrap_or_default();
        Self {
            line,
            marked: before.len()..before.len() + word.len(),
            text: format!("{before}{after} "),
        }
    }
}

fn invisible_in(source: &str, line: usize) -> Option<String> {
    let text = source.lines().nth(line.checked_sub(1)?)?;
    let (character, name) = INVISIBLE.iter().find(|(it, _)| text.contains(*it))?;
    let code = u32::from(*character);
    Some(format!(
        "line {line} holds {name} (U+{code:04X}); type it again"
    ))
}

impl fmt::Display for Diagnostic {
    /// Writes colours, which the stream strips where they do not belong.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let file = printable(&self.file);
        let title = match &self.excerpt {
            Some(_) => printable(&self.message),
            None => format!("{file}: {}", printable(&self.message)),
        };
        let help = self.help.as_deref().map(printable);
        let snippet = self.excerpt.as_ref().map(|Excerpt { line, text, marked }| {
            Snippet::source(text)
                .line_start(*line)
                .origin(&file)
                .annotation(Level::Error.span(marked.clone()))
        });
        let footer = help.as_deref().map(|help| Level::Help.title(help));
        let message = Level::Error.title(&title).snippets(snippet).footers(footer);
        Renderer::styled().render(message).fmt(f)
    }
}
