//! A serde deserialiser over a [`Tree`]. The wanted type decides how a scalar is read, so `0123` can be text.

use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};
use serde_json::Number;

use super::tree::{Shape, Tree};
use super::wrappers::{KEEP_SPELLING, LOCATED, SHORTHAND, TEXT};
use super::{YamlError, nearest};

/// Whether this is a language code that a text map may use.
pub fn is_language(code: &str) -> bool {
    tipring_language::Language::new(code).is_ok()
}

impl de::Error for YamlError {
    fn custom<T: Display>(message: T) -> Self {
        Self {
            position: None,
            message: message.to_string(),
        }
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        match nearest(field, expected.iter().copied()) {
            Some(near) => Self::custom(format!("unknown key `{field}`; did you mean `{near}`?")),
            None => Self::custom(format!("unknown key `{field}`; none is allowed here")),
        }
    }

    fn missing_field(field: &'static str) -> Self {
        Self::custom(format!("`{field}` is missing"))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::custom(format!(
            "`{variant}` is not one of: {}",
            expected.join(", ")
        ))
    }
}

impl Tree {
    /// Deserialises this value.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, YamlError> {
        Reader::read(self, false, std::marker::PhantomData)
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    tree: &'a Tree,
    /// Text may stand for a map that holds only its first key.
    shorthand: bool,
    /// A number whose spelling would change, such as `1.50`, stays text.
    keep_spelling: bool,
}

impl<'a> Reader<'a> {
    fn read<'de, S: DeserializeSeed<'de>>(
        tree: &Tree,
        keep_spelling: bool,
        seed: S,
    ) -> Result<S::Value, YamlError> {
        let reader = Reader {
            tree,
            shorthand: false,
            keep_spelling,
        };
        seed.deserialize(reader)
            .map_err(|error| error.or_at(tree.position))
    }

    fn children<I>(self, trees: I) -> Children<I> {
        Children {
            trees,
            keep_spelling: self.keep_spelling,
        }
    }

    fn type_error(&self, wanted: &str) -> YamlError {
        let found = match &*self.tree.shape {
            Shape::Scalar { text, .. } if text.is_empty() => "nothing".to_owned(),
            Shape::Scalar { text, .. } => {
                format!("`{}`", text.chars().take(40).collect::<String>())
            }
            Shape::List(_) => "a list".to_owned(),
            Shape::Map(_) => "a map".to_owned(),
        };
        let message = format!("expected {wanted}, found {found}");
        YamlError::at(self.tree.position, message)
    }

    fn scalar<T>(
        &self,
        wanted: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, YamlError> {
        self.tree
            .text()
            .and_then(parse)
            .ok_or_else(|| self.type_error(wanted))
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        entries: &[(Tree, Tree)],
        visitor: V,
    ) -> Result<V::Value, YamlError> {
        visitor.visit_map(self.children(entries.iter().flat_map(|(key, value)| [key, value])))
    }

    fn is_spoken_text(&self) -> bool {
        match &*self.tree.shape {
            Shape::Scalar { .. } => !self.tree.is_null(),
            Shape::Map(entries) => {
                !entries.is_empty()
                    && entries
                        .iter()
                        .all(|(key, _)| key.text().is_some_and(is_language))
            }
            Shape::List(_) => false,
        }
    }
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
            visitor.visit_i64(self.scalar("a whole number", |text| text.parse().ok())?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = YamlError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match &*self.tree.shape {
            Shape::List(_) => self.deserialize_seq(visitor),
            Shape::Map(_) => self.deserialize_map(visitor),
            Shape::Scalar { .. } if self.tree.is_null() => visitor.visit_unit(),
            Shape::Scalar { text, plain: false } => visitor.visit_str(text),
            Shape::Scalar { text, .. } if text == "true" || text == "false" => {
                visitor.visit_bool(text == "true")
            }
            Shape::Scalar { text, .. } => match text.parse::<Number>() {
                Ok(number) if !self.keep_spelling || number.to_string() == *text => {
                    number.deserialize_any(visitor).map_err(de::Error::custom)
                }
                _ => visitor.visit_str(text),
            },
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        visitor.visit_bool(self.scalar(
            "true or false",
            |text| match text.to_lowercase().as_str() {
                "true" | "yes" | "on" => Some(true),
                "false" | "no" | "off" => Some(false),
                _ => None,
            },
        )?)
    }

    whole_numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i32 deserialize_i64);

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        visitor.visit_str(self.scalar("text", Some)?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        self.deserialize_str(visitor)
    }

    /// A key with nothing after it, as in `hangup:`, is still present.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        if self.tree.plain() == Some("null") {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, YamlError> {
        match name {
            SHORTHAND => visitor.visit_newtype_struct(Reader {
                shorthand: true,
                ..self
            }),
            KEEP_SPELLING => visitor.visit_newtype_struct(Reader {
                keep_spelling: true,
                ..self
            }),
            TEXT if matches!(*self.tree.shape, Shape::Map(_)) => self.deserialize_map(visitor),
            TEXT => self.deserialize_str(visitor),
            LOCATED => {
                let at = self.tree.position;
                let [line, column] =
                    [at.line, at.column].map(|n| Tree::scalar(at, n.to_string(), true));
                visitor.visit_seq(self.children([&line, &column, self.tree].into_iter()))
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    /// One scalar stands for a list of one.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        let items = match &*self.tree.shape {
            Shape::List(items) => items.as_slice(),
            Shape::Scalar { .. } if self.tree.is_null() => &[],
            Shape::Scalar { .. } => std::slice::from_ref(self.tree),
            Shape::Map(_) => return Err(self.type_error("a list")),
        };
        visitor.visit_seq(self.children(items.iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match &*self.tree.shape {
            Shape::Map(entries) => self.visit_entries(entries, visitor),
            _ if self.tree.is_null() => self.visit_entries(&[], visitor),
            _ => Err(self.type_error("a map of keys to values")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, YamlError> {
        match fields.first() {
            // `hangup: true` means to hang up, not to say "true".
            Some(_) if self.shorthand && self.tree.plain() == Some("true") => {
                self.visit_entries(&[], visitor)
            }
            Some(first) if self.shorthand && self.is_spoken_text() => {
                let key = Tree::scalar(self.tree.position, (*first).to_owned(), true);
                self.visit_entries(&[(key, self.tree.clone())], visitor)
            }
            _ => self.deserialize_map(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, YamlError> {
        let text = self.scalar(&format!("one of: {}", variants.join(", ")), Some)?;
        let known = variants
            .iter()
            .find(|variant| variant.eq_ignore_ascii_case(text));
        visitor.visit_enum(StrDeserializer::new(known.unwrap_or(&text)))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct ignored_any
    }
}

/// A list's items, or a map's keys and values in turn.
struct Children<I> {
    trees: I,
    keep_spelling: bool,
}

impl<'a, 'de, I: Iterator<Item = &'a Tree>> de::SeqAccess<'de> for Children<I> {
    type Error = YamlError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, YamlError> {
        let read = |tree| Reader::read(tree, self.keep_spelling, seed);
        self.trees.next().map(read).transpose()
    }
}

impl<'a, 'de, I: Iterator<Item = &'a Tree>> de::MapAccess<'de> for Children<I> {
    type Error = YamlError;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, YamlError> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, YamlError> {
        let value = self.trees.next().expect("each key has a value");
        Reader::read(value, self.keep_spelling, seed)
    }
}
