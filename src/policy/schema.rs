//! Generates `schema/policy.schema.json` from the types. `UPDATE_DOCS=1 cargo test` rewrites it.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use super::command::{Command, Commands};
use super::expression::Expression;
use super::file::File;
use super::located::Located;

/// For the types that are read by hand.
macro_rules! written_as {
    ($type:ty $(where $inner:ident)?, $schema:expr) => {
        impl$(<$inner: JsonSchema>)? JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                $schema(generator)
            }
        }
    };
}

written_as!(Located<T> where T, T::json_schema);
written_as!(Command, String::json_schema);
written_as!(Expression, String::json_schema);
written_as!(Commands, |_| json_schema!({"type": ["string", "array"], "items": {"type": "string"}}));

/// TOML has no null, and a key that is left out takes its value from another policy file.
fn for_toml(schema: &mut Schema) {
    schema.remove("default");
    schema.remove("format");
    for key in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(choices)) = schema.get_mut(key) {
            choices.retain(|it| !it.is_null() && it != "null" && it["type"] != "null");
        }
    }
    if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        schema.insert("type".into(), only.clone());
    }
}

#[test]
fn the_published_schema_is_that_of_the_types() {
    let mut settings = SchemaSettings::draft07().with_transform(RecursiveTransform(for_toml));
    settings.inline_subschemas = true;
    let mut schema = settings.into_generator().into_root_schema_for::<File>();
    schema.insert("title".into(), "sekisho policy".into());
    let generated = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/schema/policy.schema.json");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(file, &generated).unwrap();
    }
    assert_eq!(std::fs::read_to_string(file).unwrap(), generated);
}
