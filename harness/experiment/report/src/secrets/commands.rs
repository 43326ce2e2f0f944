//! Commands and scenarios that name a secret's variable, and still work where that is set.

use super::Secrets;
use crate::text::VARIABLE_MARK;
use crate::yaml::{Node, Value};

/// A scenario's keys whose text, unlike all else in it, is expanded by a shell.
const SCRIPTS: [&str; 4] = ["command", "resume", "setup", "then"];

impl Secrets {
    /// A command's words, as [`shell_line`](crate::text::shell_line) takes them.
    pub fn words(&self, words: &[String]) -> Vec<String> {
        let previous = [""].into_iter().chain(words.iter().map(String::as_str));
        let marked = |name: &str, _: &str| format!("{VARIABLE_MARK}{name}{VARIABLE_MARK}");
        let masked = words
            .iter()
            .zip(previous)
            .map(|(word, previous)| self.substitute(&format!("{previous} "), word, marked));
        masked.collect()
    }

    /// A regular expression that finds in masked text what this one finds in the real.
    pub(super) fn pattern(&self, pattern: &str) -> String {
        self.substitute("", pattern, |name, _| format!(r"\${name}"))
    }

    /// A scenario's document.
    pub fn document(&self, node: &Node) -> Node {
        self.node(node, "", "")
    }

    /// `key` is the nearest one above the node, and `before` is what its text follows.
    fn node(&self, node: &Node, key: &str, before: &str) -> Node {
        let value = match &node.value {
            Value::Scalar(text) if SCRIPTS.contains(&key) => {
                Value::Scalar(self.substitute("", text, in_script))
            }
            Value::Scalar(text) => {
                Value::Scalar(self.substitute(before, text, |name, _| format!("${{{name}}}")))
            }
            Value::List(items) => {
                // `setup` lists commands. Any other list under those keys is one command's words.
                let key = if key == "setup" { "command" } else { "" };
                let previous = [None].into_iter().chain(items.iter().map(Node::text));
                let before = previous.map(|word| format!("{} ", word.unwrap_or_default()));
                Value::List(
                    items
                        .iter()
                        .zip(before)
                        .map(|(item, before)| self.node(item, key, &before))
                        .collect(),
                )
            }
            Value::Map(entries) => {
                let entry = |(key, value): &(Node, Node)| {
                    let name = key.text().unwrap_or_default();
                    (key.clone(), self.node(value, name, &format!("{name}=")))
                };
                Value::Map(entries.iter().map(entry).collect())
            }
            Value::Null(_) => return node.clone(),
        };
        value.into()
    }

    /// `variable` gets a secret's name, and the text up to it.
    fn substitute(
        &self,
        before: &str,
        text: &str,
        variable: impl Fn(&str, &str) -> String,
    ) -> String {
        let (mut written, mut done) = (String::new(), 0);
        for (place, name) in self.values(before, text.as_bytes()) {
            written += &text[done..place.start];
            written += &variable(name, &text[..place.start]);
            done = place.end;
        }
        written + &text[done..]
    }
}

/// A variable as a shell expands it whole, within whichever quotes are open after `start`.
fn in_script(name: &str, start: &str) -> String {
    let (mut quote, mut chars) = (None, start.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => _ = chars.next(),
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
    }
    let quote = quote.map(String::from).unwrap_or_default();
    format!("{quote}\"${name}\"{quote}")
}
