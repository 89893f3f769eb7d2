//! A tool's JSON Schema, in the few keywords that every host accepts.

use serde_json::{Map, Value, json};

use super::definition::{Param, Shape, Tool, flatten};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Without the arguments marked rare.
    Brief,
    Full,
}

impl Tool {
    pub fn schema(&self, detail: Detail) -> Map<String, Value> {
        let mut schema = object(&self.params, detail);
        // A connection takes `root` off every call before the tool sees it.
        if detail == Detail::Full {
            schema["properties"]["root"] = json!({ "type": "string" });
        }
        schema
    }
}

fn object(params: &[Param], detail: Detail) -> Map<String, Value> {
    let listed: Vec<&Param> = flatten(params).into_iter().filter(|p| detail == Detail::Full || !p.rare).collect();
    let property = |param: &&Param| {
        let mut schema = of_shape(&param.shape, detail);
        if let Some(hint) = param.hint {
            schema["description"] = hint.into();
        }
        (param.name.clone(), schema)
    };
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), listed.iter().map(property).collect());
    let required: Vec<&str> = listed.iter().filter(|param| param.required).map(|param| param.name.as_str()).collect();
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

fn of_shape(shape: &Shape, detail: Detail) -> Value {
    match shape {
        Shape::Text | Shape::TextOrObject => json!({ "type": "string" }),
        Shape::Integer => json!({ "type": "integer" }),
        Shape::Boolean => json!({ "type": "boolean" }),
        Shape::Choice(words) => json!({ "type": "string", "enum": words }),
        Shape::List(item) => json!({ "type": "array", "items": of_shape(item, detail) }),
        Shape::Fields(params) => object(params, detail).into(),
        Shape::Object => json!({ "type": "object" }),
    }
}
