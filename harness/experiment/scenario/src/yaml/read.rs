//! Trees to types. The type asked for decides what a scalar means.
//!
//! Three liberties are taken for the writer's sake: any scalar will do as text, a single value
//! will do as a list, and variables are expanded, except for a type that asks for "any" value.

use std::slice;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, Error, IntoDeserializer, Unexpected, Visitor};

use super::{Node, Place, Problem, Value};

/// A struct of this name can be written as the value of its first field alone.
const SHORTHAND: &str = "shorthand";

/// A newtype of this name gets its text checked, and not yet expanded.
pub const TEMPLATE: &str = "template";

/// A newtype of this name is a mapping, in which `name` alone stands for `name: {}`.
pub const NAMED: &str = "named";

pub trait Expander {
    fn expand(&self, text: &str) -> Result<String, Problem>;
    /// Whether the text can be expanded later.
    fn check(&self, text: &str) -> Result<(), Problem>;
}

/// Leaves text as it is.
pub struct Verbatim;

impl Expander for Verbatim {
    fn expand(&self, text: &str) -> Result<String, Problem> {
        Ok(text.into())
    }

    fn check(&self, _: &str) -> Result<(), Problem> {
        Ok(())
    }
}

pub fn read<'a, T: Deserialize<'a>>(
    node: &'a Node,
    expander: &'a dyn Expander,
) -> Result<T, Problem> {
    T::deserialize(Reader { node, expander }).map_err(|problem| problem.at(node.place))
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    expander: &'a dyn Expander,
}

impl<'a> Reader<'a> {
    fn on(self, node: &'a Node) -> Self {
        Self { node, ..self }
    }

    fn placed<T>(self, read: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
        read().map_err(|problem| problem.at(self.node.place))
    }

    fn raw(self, expected: &str) -> Result<&'a str, Problem> {
        match &self.node.value {
            Value::Scalar(text) => Ok(text),
            Value::Null(text) if text == "~" => Ok(text),
            Value::Null(_) => Err(Problem::invalid_type(Unexpected::Unit, &expected)),
            Value::List(_) => Err(Problem::invalid_type(Unexpected::Seq, &expected)),
            Value::Map(_) => Err(Problem::invalid_type(Unexpected::Map, &expected)),
        }
    }

    fn expanded(self, expected: &str) -> Result<String, Problem> {
        self.expander.expand(self.raw(expected)?)
    }

    fn parsed<T>(self, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, Problem> {
        let text = self.expanded(expected)?;
        parse(text.trim()).ok_or_else(|| Problem::invalid_type(Unexpected::Str(&text), &expected))
    }

    fn list<V: Visitor<'a>>(self, items: &'a [Node], visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_seq(SeqDeserializer::new(items.iter().map(|item| self.on(item))))
    }
}

impl<'a> IntoDeserializer<'a, Problem> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! deserialize_numbers {
    ($($method:ident => $visit:ident: $expected:literal,)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
            self.placed(|| visitor.$visit(self.parsed($expected, |text| text.parse().ok())?))
        }
    )*};
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.placed(|| match &self.node.value {
            Value::Null(_) => visitor.visit_unit(),
            Value::Scalar(text) => visitor.visit_str(text),
            Value::List(items) => self.list(items, visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        })
    }

    deserialize_numbers! {
        deserialize_u8 => visit_u8: "a whole number from 0 to 255",
        deserialize_u32 => visit_u32: "a whole number",
        deserialize_u64 => visit_u64: "a whole number",
        deserialize_f64 => visit_f64: "a number",
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
        let parse = |text: &str| match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        };
        self.placed(|| visitor.visit_bool(self.parsed("`true` or `false`", parse)?))
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.placed(|| visitor.visit_string(self.expanded("text")?))
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.placed(|| match self.node.value {
            Value::Null(_) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        static NOTHING: Node = Node {
            place: Place::Nowhere,
            value: Value::Null(String::new()),
        };
        self.placed(|| match (name, &self.node.value) {
            (TEMPLATE, _) => {
                let text = self.raw("text")?;
                self.expander.check(text)?;
                visitor.visit_str(text)
            }
            (NAMED, Value::Scalar(_)) => visitor.visit_map(MapDeserializer::new(
                [(self, self.on(&NOTHING))].into_iter(),
            )),
            (NAMED, _) => self.deserialize_any(visitor),
            _ => visitor.visit_newtype_struct(self),
        })
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.placed(|| match &self.node.value {
            Value::List(items) => self.list(items, visitor),
            Value::Null(_) => Err(Problem::invalid_type(
                Unexpected::Unit,
                &"a value or a list",
            )),
            _ => self.list(slice::from_ref(self.node), visitor),
        })
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.placed(|| match &self.node.value {
            Value::Scalar(text) => Err(Problem::invalid_type(
                Unexpected::Str(text),
                &"`key: value` pairs",
            )),
            Value::List(_) => Err(Problem::invalid_type(
                Unexpected::Seq,
                &"`key: value` pairs",
            )),
            Value::Map(_) | Value::Null(_) => {
                let entries = self.node.entries().iter();
                let entries = entries.map(|(key, value)| (self.on(key), self.on(value)));
                visitor.visit_map(MapDeserializer::new(entries))
            }
        })
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        match (&self.node.value, fields.first()) {
            (Value::Scalar(_) | Value::List(_), Some(&first)) if name == SHORTHAND => {
                self.placed(|| visitor.visit_map(MapDeserializer::new([(first, self)].into_iter())))
            }
            _ => self.deserialize_map(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.placed(|| visitor.visit_enum(self.expanded("a name")?.into_deserializer()))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 u16 f32 char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}
