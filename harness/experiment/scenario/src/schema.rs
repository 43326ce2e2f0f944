//! The JSON Schema of a scenario, from its types and the catalogue.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};
use shakedown_faults::{Definition, Kind, Presence, Timing, catalogue};

use crate::fault_entry::Trigger;
use crate::{FaultEntry, Spec};

const FLAG: &str = "^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$";

pub fn schema() -> Schema {
    // Draft 7 is the newest that every editor knows.
    let mut schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<Spec>();
    be_lenient(&mut schema);
    schema
}

/// Grants the liberties that the reader takes.
fn be_lenient(schema: &mut Schema) {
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
pub(crate) fn shorthand(field: &'static str) -> impl FnMut(&mut Schema) {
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

impl JsonSchema for FaultEntry {
    fn schema_name() -> Cow<'static, str> {
        "Fault".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let bare = catalogue().filter(|fault| required(fault).is_empty());
        let bare: Vec<_> = bare
            .map(|fault| json!({"const": fault.name, "description": fault.summary}))
            .collect();
        let full = catalogue().map(|fault| (fault.name.to_owned(), options(fault, generator)));
        json_schema!({"anyOf": [
            {"oneOf": bare},
            {"type": "object", "properties": full.collect::<Map<_, _>>(), "additionalProperties": false,
             "patternProperties": {r"\$": true}, "minProperties": 1, "maxProperties": 1},
        ]})
    }
}

fn required(fault: &Definition) -> Vec<&'static str> {
    let own = fault
        .options
        .iter()
        .filter(|option| option.presence == Presence::Required);
    own.map(|option| option.name)
        .chain((fault.timing == Timing::Moment).then_some("when"))
        .collect()
}

fn options(fault: &Definition, generator: &mut SchemaGenerator) -> Value {
    let mut properties = Map::new();
    for option in fault.options {
        let mut property = match option.kind {
            Kind::Choice(choices) => json!({"enum": choices}),
            Kind::Flag => json!({"type": "boolean"}),
            Kind::AtLeast(least) => json!({"type": "integer", "minimum": least}),
            // YAML reads `~` as null.
            Kind::Path => json!({"type": ["string", "null"]}),
            _ => json!({"type": "string"}),
        };
        property["description"] = option.help.into();
        if let Presence::Default(default) = option.presence {
            property["default"] = default.into();
        }
        properties.insert(option.name.into(), property);
    }
    let count = |help: &str| json!({"type": "integer", "minimum": 1, "description": help});
    for &name in fault.timing.options() {
        let property = match name {
            "rank" => {
                json!({"type": "array", "items": {"type": "integer", "minimum": 0}, "description": "Only this rank, or these."})
            }
            "nth" => count("From the Nth such call on."),
            "times" => count("Only so many times."),
            _ => {
                json!({"allOf": [generator.subschema_for::<Trigger>()], "description": "Start late."})
            }
        };
        properties.insert(name.into(), property);
    }
    let mut options = json!({"description": fault.summary, "type": "object",
                             "properties": properties, "additionalProperties": false});
    if let required @ [_, ..] = &required(fault)[..] {
        options["required"] = required.into();
    }
    options
}
