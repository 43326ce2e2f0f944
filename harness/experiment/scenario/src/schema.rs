//! The JSON Schema of a scenario, from its types and the catalogue.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};
use shakedown_faults::{Definition, Kind, Presence, Timing, catalogue};

use crate::fault_entry::Trigger;
use crate::lenient::be_lenient;
use crate::{FaultEntry, Spec};

pub fn schema() -> Schema {
    // Draft 7 is the newest that every editor knows.
    let mut schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<Spec>();
    be_lenient(&mut schema);
    schema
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
