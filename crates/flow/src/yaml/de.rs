//! Serde over the tree. The wanted type, not the scalar's look, decides how a scalar is read.

use std::fmt::Display;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Visitor};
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

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    tree: &'a Tree,
    /// Text may stand for a map that holds only its first key.
    short: bool,
    /// A number whose spelling would change, such as `1.50`, stays text.
    spelled: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn new(tree: &'a Tree) -> Self {
        Self {
            tree,
            short: false,
            spelled: false,
        }
    }

    fn child<'de, S: DeserializeSeed<'de>>(
        &self,
        tree: &Tree,
        seed: S,
    ) -> Result<S::Value, YamlError> {
        seed.deserialize(Reader {
            tree,
            short: false,
            spelled: self.spelled,
        })
        .map_err(|error| error.or_at(tree.position))
    }

    fn wrong(&self, wanted: &str) -> YamlError {
        let found = match &*self.tree.shape {
            Shape::Scalar { text, .. } if text.is_empty() => "nothing".to_owned(),
            Shape::Scalar { text, .. } => {
                format!("`{}`", text.chars().take(40).collect::<String>())
            }
            Shape::List(_) => "a list".to_owned(),
            Shape::Map(_) => "a map".to_owned(),
        };
        YamlError::at(
            self.tree.position,
            format!("expected {wanted}, found {found}"),
        )
    }

    fn scalar<T>(
        &self,
        wanted: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, YamlError> {
        self.tree
            .text()
            .and_then(parse)
            .ok_or_else(|| self.wrong(wanted))
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        entries: &[(Tree, Tree)],
        visitor: V,
    ) -> Result<V::Value, YamlError> {
        visitor.visit_map(Entries {
            parent: self,
            entries: entries.iter(),
            value: None,
        })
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
                Ok(number) if !self.spelled || number.to_string() == *text => {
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
                short: true,
                ..self
            }),
            KEEP_SPELLING => visitor.visit_newtype_struct(Reader {
                spelled: true,
                ..self
            }),
            TEXT if matches!(*self.tree.shape, Shape::Map(_)) => self.deserialize_map(visitor),
            TEXT => self.deserialize_str(visitor),
            LOCATED => {
                let mark = self.tree.position;
                let number = |n: usize| {
                    Tree::new(
                        mark,
                        Shape::Scalar {
                            text: n.to_string(),
                            plain: true,
                        },
                    )
                };
                let items = [number(mark.line), number(mark.column), self.tree.clone()];
                visitor.visit_seq(Items {
                    parent: self,
                    items: items.iter(),
                })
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
            Shape::Map(_) => return Err(self.wrong("a list")),
        };
        visitor.visit_seq(Items {
            parent: self,
            items: items.iter(),
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, YamlError> {
        match &*self.tree.shape {
            Shape::Map(entries) => self.visit_entries(entries, visitor),
            _ if self.tree.is_null() => self.visit_entries(&[], visitor),
            _ => Err(self.wrong("a map of keys to values")),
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
            Some(_) if self.short && self.tree.plain() == Some("true") => {
                self.visit_entries(&[], visitor)
            }
            Some(usual) if self.short && self.is_spoken_text() => {
                let key = Tree::new(
                    self.tree.position,
                    Shape::Scalar {
                        text: (*usual).to_owned(),
                        plain: true,
                    },
                );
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

struct Items<'a> {
    parent: Reader<'a>,
    items: std::slice::Iter<'a, Tree>,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = YamlError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, YamlError> {
        self.items
            .next()
            .map(|item| self.parent.child(item, seed))
            .transpose()
    }
}

struct Entries<'a> {
    parent: Reader<'a>,
    entries: std::slice::Iter<'a, (Tree, Tree)>,
    value: Option<&'a Tree>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = YamlError;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, YamlError> {
        let Some((key, value)) = self.entries.next() else {
            return Ok(None);
        };
        self.value = Some(value);
        self.parent.child(key, seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, YamlError> {
        self.parent.child(
            self.value
                .take()
                .expect("serde reads a key before its value"),
            seed,
        )
    }
}
