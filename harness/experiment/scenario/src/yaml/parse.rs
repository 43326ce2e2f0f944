//! Text to trees, through serde_yaml.
//!
//! That library gives either a scalar's type or its spelling, and a position only with an error.
//! So one walk finds the shape, a second fills in the spellings, and to locate a node a third
//! fails on purpose when it gets there.

use std::cell::Cell;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Visitor};

use super::{Node, Place, Problem, Value};

/// Aliases count each time that they are used.
const MAX_NODES: usize = 100_000;
const MAX_TEXT: usize = 16 << 20;
const MAX_DEPTH: usize = 64;

/// The same text with LF for each line end, and without the byte order marks of joined files.
pub fn normalise(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.replace("\n\u{feff}", "\n")
}

/// Every document of the text that is not empty.
pub fn parse(text: &str) -> Result<Vec<Node>, Problem> {
    refuse_deep_brackets(text)?;
    let documents = || serde_yaml::Deserializer::from_str(text);
    let budget = Budget::default();
    let mut nodes = Vec::new();
    for (document, (first, second)) in documents().zip(documents()).enumerate() {
        let shape = Shape {
            document,
            next: &Cell::new(0),
            stop_at: None,
            depth: 0,
            budget: &budget,
        };
        let mut node = shape.deserialize(first).map_err(syntax)?;
        if !matches!(node.value, Value::Null(_)) {
            Spelling(&mut node).deserialize(second).map_err(syntax)?;
            node.settle()?;
            nodes.push(node);
        }
    }
    Ok(nodes)
}

/// The byte of `text` at which a place is.
pub fn locate(text: &str, place: Place) -> Option<usize> {
    match place {
        Place::Nowhere => None,
        Place::Offset(offset) => Some(offset),
        Place::Node { document, index } => {
            let (next, budget) = (&Cell::new(0), &Budget::default());
            let shape = Shape {
                document,
                next,
                stop_at: Some(index),
                depth: 0,
                budget,
            };
            let stopped =
                shape.deserialize(serde_yaml::Deserializer::from_str(text).nth(document)?);
            Some(stopped.err()?.location()?.index())
        }
    }
}

/// The text of a document that [`parse`] reads as the same tree.
pub fn emit(node: &Node) -> String {
    fn value(node: &Node) -> serde_yaml::Value {
        match &node.value {
            Value::Null(text) if text != "~" => serde_yaml::Value::Null,
            Value::Null(text) | Value::Scalar(text) => {
                match (text.parse::<u64>(), text.parse::<bool>()) {
                    (Ok(number), _) if number.to_string() == *text => number.into(),
                    (_, Ok(flag)) => flag.into(),
                    _ => text.as_str().into(),
                }
            }
            Value::List(items) => items.iter().map(value).collect(),
            Value::Map(entries) => {
                serde_yaml::Mapping::from_iter(entries.iter().map(|(k, v)| (value(k), value(v))))
                    .into()
            }
        }
    }
    serde_yaml::to_string(&value(node)).expect("a tree of text can be written")
}

/// The library's words for a mistake, and what to do about it.
const ADVICE: [(&str, &str); 8] = [
    (
        "cannot start any token",
        "indent with spaces, and quote text that starts with `%`, `@` or a backquote",
    ),
    ("tab character", "indent with spaces"),
    (
        "mapping values are not allowed",
        "quote text that holds `: `, and indent keys that belong together alike",
    ),
    (
        "unknown escape",
        "put a regular expression in single quotes",
    ),
    (
        "expected alphabetic or numeric",
        "quote text that starts with `*` or `&`",
    ),
    (
        "expected ','",
        "close each bracket, and inside brackets quote text that holds `${`, `[` or `,`",
    ),
    (
        "unknown anchor",
        "an anchor serves the rest of its own document, up to the next `---`; quote text that starts with `*`",
    ),
    ("control characters", "save the file as UTF-8 text"),
];

fn syntax(error: serde_yaml::Error) -> Problem {
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    // The library has no line for a character that it cannot read.
    let (cause, offset) = match cause.split_once(" at position ") {
        Some((cause, offset)) => (cause, offset.parse().ok()),
        None => (cause, error.location().map(|location| location.index())),
    };
    let advice = ADVICE.iter().find(|(words, _)| cause.contains(words));
    Problem {
        message: match cause.split_once(LIMIT) {
            Some((_, limit)) => format!("{LIMIT}{limit}"),
            None => format!("this is not valid YAML: {cause}"),
        },
        help: advice.map(|&(_, help)| help.into()),
        place: offset.map_or(Place::Nowhere, Place::Offset),
    }
}

const LIMIT: &str = "past the limit of ";

/// The scanner takes quadratic time over open brackets, before any visitor could stop it.
fn refuse_deep_brackets(text: &str) -> Result<(), Problem> {
    const MAX_OPEN: usize = 1000;
    let mut open = 0_usize;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'[' | b'{' if open == MAX_OPEN => {
                return Err(
                    Problem::new(format!("{LIMIT}{MAX_DEPTH} levels of nesting"))
                        .at(Place::Offset(offset)),
                );
            }
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

#[derive(Default)]
struct Budget {
    nodes: Cell<usize>,
    text: Cell<usize>,
}

#[derive(Clone, Copy)]
struct Shape<'a> {
    document: usize,
    next: &'a Cell<usize>,
    stop_at: Option<usize>,
    depth: usize,
    budget: &'a Budget,
}

impl Shape<'_> {
    fn enter<E: Error>(&self, text: usize) -> Result<Place, E> {
        let index = self.next.replace(self.next.get() + 1);
        self.budget.nodes.update(|nodes| nodes + 1);
        self.budget.text.update(|bytes| bytes + text);
        if self.stop_at == Some(index) {
            Err(E::custom("here"))
        } else if self.depth > MAX_DEPTH {
            Err(E::custom(format!("{LIMIT}{MAX_DEPTH} levels of nesting")))
        } else if self.budget.nodes.get() > MAX_NODES || self.budget.text.get() > MAX_TEXT {
            let megabytes = MAX_TEXT >> 20;
            Err(E::custom(format!(
                "{LIMIT}{MAX_NODES} values or {megabytes} MiB, with aliases expanded"
            )))
        } else {
            Ok(Place::Node {
                document: self.document,
                index,
            })
        }
    }

    fn scalar<E: Error>(self, length: usize) -> Result<Node, E> {
        Ok(Node {
            place: self.enter(length)?,
            value: Value::Scalar(String::new()),
        })
    }

    fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }
}

impl<'de> DeserializeSeed<'de> for Shape<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_as_scalar {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, _: $type) -> Result<Node, E> {
            self.scalar(0)
        }
    )*};
}

impl<'de> Visitor<'de> for Shape<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    visit_as_scalar!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_str<E: Error>(self, text: &str) -> Result<Node, E> {
        self.scalar(text.len())
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node {
            place: self.enter(0)?,
            value: Value::Null(String::new()),
        })
    }

    fn visit_none<E: Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let place = self.enter(0)?;
        let items = std::iter::from_fn(|| access.next_element_seed(self.deeper()).transpose());
        Ok(Node {
            place,
            value: Value::List(items.collect::<Result<_, _>>()?),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let place = self.enter(0)?;
        let inner = self.deeper();
        let entries = std::iter::from_fn(|| access.next_entry_seed(inner, inner).transpose());
        Ok(Node {
            place,
            value: Value::Map(entries.collect::<Result<_, _>>()?),
        })
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _: A) -> Result<Node, A::Error> {
        Err(Error::custom("`!` starts a tag, so quote the text"))
    }
}

/// Fills in the text of a tree whose shape is known.
struct Spelling<'a>(&'a mut Node);

impl<'de> DeserializeSeed<'de> for Spelling<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match &mut self.0.value {
            Value::Null(text) | Value::Scalar(text) => {
                String::deserialize(deserializer).map(|raw| *text = raw)
            }
            Value::List(_) | Value::Map(_) => deserializer.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for Spelling<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the shape that was seen before")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        if let Value::List(items) = &mut self.0.value {
            for item in items {
                access.next_element_seed(Spelling(item))?;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        if let Value::Map(entries) = &mut self.0.value {
            for (key, value) in entries {
                access.next_entry_seed(Spelling(key), Spelling(value))?;
            }
        }
        Ok(())
    }
}
