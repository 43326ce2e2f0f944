//! A document as a tree.

use super::{Place, Problem};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub place: Place,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A null keeps its spelling, since `~` is also a path.
    Null(String),
    /// A scalar stays as written: `12.10` is not `12.1`, and `no` is not `false`.
    Scalar(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub fn scalar(text: impl Into<String>) -> Self {
        Value::Scalar(text.into()).into()
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Value::List(items.into_iter().collect()).into()
    }

    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Value::Map(
            entries
                .into_iter()
                .map(|(key, value)| (Self::scalar(key), value))
                .collect(),
        )
        .into()
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self) -> &[(Self, Self)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()
            .iter()
            .find(|(name, _)| name.text() == Some(key))
            .map(|(_, value)| value)
    }

    /// The place of the deepest of these keys that is there.
    pub fn place_of(&self, keys: &[&str]) -> Place {
        let child = keys
            .split_first()
            .and_then(|(key, rest)| Some((self.get(key)?, rest)));
        child.map_or(self.place, |(child, rest)| child.place_of(rest))
    }

    /// Refuses repeated keys and applies merge keys (`<<`), throughout the tree.
    pub(super) fn settle(&mut self) -> Result<(), Problem> {
        match &mut self.value {
            Value::List(items) => items.iter_mut().try_for_each(Self::settle),
            Value::Map(entries) => {
                entries
                    .iter_mut()
                    .try_for_each(|(_, value)| value.settle())?;
                *entries = merge(std::mem::take(entries))?;
                Ok(())
            }
            Value::Scalar(text) if text.contains('\0') => {
                Err(Problem::new("no program can be given a null character")
                    .help("in single quotes, `\\0` stays as it is")
                    .at(self.place))
            }
            _ => Ok(()),
        }
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self {
            place: Place::Nowhere,
            value,
        }
    }
}

fn merge(entries: Vec<(Node, Node)>) -> Result<Vec<(Node, Node)>, Problem> {
    let mut seen = std::collections::HashSet::new();
    let mut own = Vec::new();
    let mut sources = Vec::new();
    for (key, value) in entries {
        let Some(name) = key.text() else {
            return Err(Problem::new("a key must be a name")
                .help("quote text that holds `: ` or starts with `{`")
                .at(key.place));
        };
        if !seen.insert(name.to_owned()) {
            return Err(Problem::new(format!("`{name}` is given twice")).at(key.place));
        }
        match (name, value.value) {
            ("<<", Value::List(maps)) => sources = maps,
            ("<<", other) => {
                sources = vec![Node {
                    place: key.place,
                    value: other,
                }]
            }
            (_, other) => own.push((
                key,
                Node {
                    place: value.place,
                    value: other,
                },
            )),
        }
    }
    let mut merged = Vec::new();
    for source in sources {
        let Value::Map(inherited) = source.value else {
            return Err(Problem::new("`<<` takes a mapping, or a list of them").at(source.place));
        };
        let is_new = |(key, _): &(Node, Node)| seen.insert(key.text().unwrap_or_default().into());
        merged.extend(inherited.into_iter().filter(is_new));
    }
    merged.append(&mut own);
    Ok(merged)
}
