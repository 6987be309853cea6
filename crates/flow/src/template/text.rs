//! `Text`: a template for the caller to hear, in one language or several.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};

use super::Template;
use crate::yaml::{TEXT, is_language};

/// One template, or one for each language.
#[derive(Clone, Debug)]
pub enum Text {
    Any(Template),
    ByLanguage(IndexMap<String, Template>),
}

impl Text {
    /// The text in this language, or else the first one written.
    pub fn pick(&self, language: &str) -> &Template {
        match self {
            Text::Any(template) => template,
            Text::ByLanguage(map) => map.get(language).unwrap_or(&map[0]),
        }
    }

    /// The language of what [`Text::pick`] gives.
    pub fn language<'a>(&'a self, wanted: &'a str) -> &'a str {
        match self {
            Text::ByLanguage(map) if !map.contains_key(wanted) => {
                map.keys().next().map_or(wanted, String::as_str)
            }
            _ => wanted,
        }
    }

    pub fn templates(&self) -> Vec<&Template> {
        match self {
            Text::Any(template) => vec![template],
            Text::ByLanguage(map) => map.values().collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_newtype_struct(TEXT, TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text, or a map from languages to text")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Text, E> {
        Template::try_from(text.to_owned())
            .map(Text::Any)
            .map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Text, A::Error> {
        let mut map = IndexMap::new();
        while let Some(language) = entries.next_key::<String>()? {
            if !is_language(&language) {
                return Err(Error::custom(format!(
                    "`{language}` is not a language code such as `en` or `es`"
                )));
            }
            map.insert(language, entries.next_value()?);
        }
        if map.is_empty() {
            Err(Error::custom("expected text, found an empty map"))
        } else {
            Ok(Text::ByLanguage(map))
        }
    }
}

impl JsonSchema for Text {
    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let template = generator.subschema_for::<Template>();
        json_schema!({
            "description": "A template, or one for each language.",
            "anyOf": [template, { "type": "object", "propertyNames": { "pattern": "^[a-z]{2}$" }, "additionalProperties": template }]
        })
    }
}
