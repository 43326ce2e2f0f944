//! A problem in a file, ready to show.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{Level, Renderer, Snippet};

use crate::text::printable;
use crate::yaml::{self, Problem};

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub file: String,
    pub message: String,
    pub help: Option<String>,
    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// From 1.
    pub line: usize,
    text: String,
    marked: Range<usize>,
}

impl Diagnostic {
    pub fn new(file: &Path, source: &str, problem: Problem) -> Self {
        Self {
            file: file.display().to_string(),
            excerpt: yaml::locate(source, problem.place).map(|offset| Excerpt::new(source, offset)),
            message: problem.message,
            help: problem.help,
        }
    }

    /// For a problem with the file as a whole.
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
        let before = printable(before.rsplit('\n').next().unwrap_or_default());
        let after = printable(after.lines().next().unwrap_or_default());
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

impl fmt::Display for Diagnostic {
    /// With colours, which the stream strips where they do not belong.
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
