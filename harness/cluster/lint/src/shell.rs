//! Reads just enough shell to tell commands and comments from quoted text and here-documents.

use std::ops::Range;

#[derive(Default)]
pub struct Body {
    /// Each a list of words.
    pub commands: Vec<Vec<Word>>,
    /// The indices of the lines that are comments.
    pub comments: Vec<usize>,
}

pub struct Word {
    /// Without its quotes.
    pub text: String,
    /// The index of the line where it begins, and its place there.
    pub line: usize,
    pub span: Range<usize>,
}

#[derive(Default)]
struct Scanner {
    body: Body,
    command: Vec<Word>,
    word: Option<Word>,
    quote: Option<char>,
}

pub fn read(lines: &[&str]) -> Body {
    let mut scanner = Scanner::default();
    let mut document_end: Option<&str> = None;
    for (index, &line) in lines.iter().enumerate() {
        if document_end.is_some() {
            document_end.take_if(|end| line.trim() == *end);
        } else if scanner.quote.is_none() && line.trim_start().starts_with('#') {
            scanner.end_command();
            scanner.body.comments.push(index);
        } else {
            document_end = scanner.scan(index, line);
        }
    }
    scanner.end_command();
    scanner.body
}

impl Scanner {
    /// Returns the word that ends a here-document which this line begins.
    fn scan<'a>(&mut self, index: usize, line: &'a str) -> Option<&'a str> {
        let mut document_end = None;
        let mut chars = line.char_indices();
        while let Some((at, c)) = chars.next() {
            let end = at + c.len_utf8();
            match (self.quote, c) {
                (None | Some('"'), '\\') => match chars.next() {
                    Some((next, c)) => self.push(index, at..next + c.len_utf8(), Some(c)),
                    None => return document_end,
                },
                (Some(quote), _) if c == quote => {
                    self.quote = None;
                    self.push(index, at..end, None);
                }
                (None, '"' | '\'') => {
                    self.quote = Some(c);
                    self.push(index, at..end, None);
                }
                (None, '#') if self.word.is_none() => break,
                (None, ' ' | '\t') => self.command.extend(self.word.take()),
                (None, ';' | '&' | '|' | '(' | ')') => self.end_command(),
                (None, '<') if document_end.is_none() && !line[..at].ends_with('<') => {
                    document_end = line[at..].strip_prefix("<<").and_then(delimiter);
                }
                _ => self.push(index, at..end, Some(c)),
            }
        }
        if self.quote.is_none() {
            self.end_command();
        }
        document_end
    }

    fn push(&mut self, line: usize, span: Range<usize>, c: Option<char>) {
        let word = self.word.get_or_insert(Word {
            text: String::new(),
            line,
            span: span.clone(),
        });
        word.text.extend(c);
        if word.line == line {
            word.span.end = span.end;
        }
    }

    fn end_command(&mut self) {
        self.command.extend(self.word.take());
        if !self.command.is_empty() {
            self.body.commands.push(std::mem::take(&mut self.command));
        }
    }
}

/// `None` after the `<<` of a shift or a here-string.
fn delimiter(rest: &str) -> Option<&str> {
    let rest = rest.trim_start_matches(['-', ' ', '\t', '\'', '"', '\\']);
    let word = rest
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()?;
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
        .then_some(word)
}
