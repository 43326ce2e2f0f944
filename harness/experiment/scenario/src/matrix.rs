//! `matrix`: one scenario for each combination of its values.

use indexmap::IndexMap;

use crate::template::{RUN_VARIABLES, is_name};
use crate::yaml::{self, Node, Problem, Value, Verbatim};

pub const MAX_SCENARIOS: usize = 10_000;

/// The memory that all the copies of a document may take together.
const MAX_BYTES: usize = 64 << 20;

/// A value for each variable.
type Point = Vec<(String, String)>;

pub fn too_many() -> Problem {
    Problem::new(format!(
        "past the limit of {MAX_SCENARIOS} scenarios in a file"
    ))
}

/// The document without its matrix, and the points at which to read it.
pub fn split(document: &Node) -> Result<(Node, Vec<Point>), Problem> {
    let mut rest = document.clone();
    let Some(node) = document.get("matrix") else {
        return Ok((rest, vec![Point::new()]));
    };
    if let Value::Map(entries) = &mut rest.value {
        entries.retain(|(key, _)| key.text() != Some("matrix"));
    }
    let axes: IndexMap<String, Vec<String>> = yaml::read(node, &Verbatim)?;
    let (mut count, mut bytes) = (1, size(&rest));
    for (name, values) in &axes {
        count *= values.len();
        bytes += VALUE_BYTES + name.len() + values.iter().map(String::len).max().unwrap_or(0);
        let problem = if !is_name(name) || RUN_VARIABLES.contains(&name.as_str()) {
            Problem::new(format!("`{name}` cannot be a matrix variable"))
                .help("use letters, digits and `_`, and no name that a run defines itself")
        } else if values.is_empty() {
            Problem::new(format!("`{name}` has no values"))
        } else if count > MAX_SCENARIOS {
            too_many()
        } else if count * bytes > MAX_BYTES {
            let megabytes = MAX_BYTES >> 20;
            Problem::new(format!(
                "past the limit of {megabytes} MiB for all the scenarios of a matrix"
            ))
        } else {
            continue;
        };
        return Err(problem.at(node.place_of(&[name])));
    }
    // The last variable changes fastest.
    let point = |index: usize| {
        let mut stride = count;
        let choose = |(name, values): (&String, &Vec<String>)| {
            stride /= values.len();
            (name.clone(), values[index / stride % values.len()].clone())
        };
        axes.iter().map(choose).collect()
    };
    Ok((rest, (0..count).map(point).collect()))
}

/// What a value takes in memory, beside its text.
const VALUE_BYTES: usize = size_of::<String>();

fn size(node: &Node) -> usize {
    VALUE_BYTES
        + match &node.value {
            Value::Null(text) | Value::Scalar(text) => text.len(),
            Value::List(items) => items.iter().map(size).sum(),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, value)| size(key) + size(value))
                .sum(),
        }
}
