//! Wrapper types that ask the deserialiser for more than serde can express, each by a reserved newtype name.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};

use super::Position;

pub(super) const LOCATED: &str = "$located";
pub(super) const SHORTHAND: &str = "$shorthand";
pub(super) const KEEP_SPELLING: &str = "$keep_spelling";
/// Asks for a scalar's spelling, or for a map.
pub(crate) const TEXT: &str = "$text";

/// A value with the position at which it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub position: Position,
    pub value: T,
}

/// A map that may be written as the value of its first key alone.
#[derive(Clone, Debug)]
pub struct Shorthand<T>(pub T);

/// For the schema of a list, which may be written as its one item.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

/// Reads free-form data, keeping as text each number whose spelling would change.
pub fn keep_spelling<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    reader: D,
) -> Result<T, D::Error> {
    reader.deserialize_newtype_struct(KEEP_SPELLING, Inner(PhantomData))
}

struct Inner<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Inner<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, reader: D) -> Result<T, D::Error> {
        T::deserialize(reader)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(items))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let (line, column, value) =
            reader.deserialize_newtype_struct(LOCATED, Inner(PhantomData))?;
        Ok(Position { line, column }.locate(value))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Shorthand<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader
            .deserialize_newtype_struct(SHORTHAND, Inner(PhantomData))
            .map(Shorthand)
    }
}

impl Position {
    pub(crate) fn locate<T>(self, value: T) -> Located<T> {
        let position = self;
        Located { position, value }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Deref for Shorthand<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = generator.subschema_for::<T>();
        // A located string is always a link. The editor offers the flow's nodes for it.
        if T::schema_id() == String::schema_id() {
            schema.insert("format".to_owned(), "node".into());
        }
        schema
    }
}

impl<T: JsonSchema> JsonSchema for Shorthand<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Short{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        // The one use of `template` here: a shorthand is a `Text`, and the schema must refer to its definition.
        let text = generator.subschema_for::<crate::Text>();
        json_schema!({ "anyOf": [generator.subschema_for::<T>(), text, { "type": "null" }] })
    }
}
