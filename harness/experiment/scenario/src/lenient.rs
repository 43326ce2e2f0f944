//! Widens a JSON Schema to all that the reader accepts.

use schemars::transform::transform_subschemas;
use schemars::{Schema, json_schema};
use serde_json::{Value, json};

const FLAG: &str = "^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$";

/// Grants the liberties that the reader takes.
pub fn be_lenient(schema: &mut Schema) {
    transform_subschemas(&mut be_lenient, schema);
    let types = match schema.get("type") {
        Some(Value::Array(types)) => types.clone(),
        other => other.into_iter().cloned().collect(),
    };
    let is = |name: &str| types.contains(&json!(name));
    // Any scalar is read from its text, which may be quoted or come from a variable.
    let text = |pattern: &str| json!({"type": "string", "pattern": format!(r"\$|{pattern}")});
    let variable = json!({"type": "string", "pattern": r"\$"});
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if is("array") {
        let single = schema.get("items").cloned().unwrap_or(json!(true));
        or_else(schema, single);
    } else if let Some(Value::Array(mut choices)) = schema.remove("oneOf") {
        choices.push(variable);
        schema.insert("anyOf".into(), choices.into());
    } else if schema.get("enum").is_some() {
        or_else(schema, variable);
    } else if is("integer") {
        or_else(schema, text(r"^\s*\+?[0-9]+\s*$"));
    } else if is("number") {
        or_else(schema, text(r"^\s*\+?[0-9.]+([eE][-+]?[0-9]+)?\s*$"));
    } else if is("boolean") {
        or_else(schema, text(FLAG));
    } else if is("string") && schema.get("const").is_none() {
        let scalars = [&types[..], &[json!("number"), json!("boolean")]].concat();
        schema.insert("type".into(), scalars.into());
    } else if is("object")
        && !is("null")
        && schema.get("required").is_none()
        && schema.get("minProperties").is_none()
    {
        // A key whose entries are all commented out.
        schema.insert("type".into(), json!(["object", "null"]));
    }
}

/// Lets the value of one field stand for the whole mapping.
pub fn shorthand(field: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| {
        let alone = schema
            .get("properties")
            .and_then(|fields| fields.get(field))
            .cloned();
        or_else(schema, alone.unwrap_or(json!(false)));
    }
}

fn or_else(schema: &mut Schema, alternative: Value) {
    let description = schema.remove("description");
    *schema = json_schema!({"anyOf": [schema, alternative]});
    if let Some(description) = description {
        schema.insert("description".into(), description);
    }
}
