//! Templates (`Hello {{ name }}`), and their rendered text, which keeps the taint of each part.

mod blocks;
mod data;
mod engine;
mod filters;
mod text;

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::vars::{MASK, Taint, Var, Vars, strip_vars_prefix};
pub(crate) use blocks::TAG;
pub use data::Data;
pub use engine::MAX_OUTPUT_BYTES;
use engine::with_stack;
pub use text::Text;

/// Why a template cannot be read or filled in. It never quotes a value, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TemplateError(String);

impl TemplateError {
    pub(super) fn new(cause: impl ToString) -> TemplateError {
        TemplateError(cause.to_string())
    }
}

impl Var {
    /// Refuses a value that has grown past what a template may make.
    pub(super) fn within_limit(self) -> Result<Var, TemplateError> {
        engine::bounded_json(&self.value).map(|_| self)
    }
}

/// Text with `{{ values }}` in it, known to be well formed.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    source: String,
    /// The variables that it reads, without `vars.`, such as `name` or `reply.items`.
    reads: Vec<String>,
}

impl TryFrom<String> for Template {
    type Error = TemplateError;

    fn try_from(source: String) -> Result<Self, TemplateError> {
        if !has_tags(&source) {
            return Ok(Template {
                source,
                reads: Vec::new(),
            });
        }
        let source = blocks::rewrite(&source)?;
        let mut reads: Vec<_> = with_stack(&source, || engine::reads(&source))?
            .iter()
            .map(|path| strip_vars_prefix(path).to_owned())
            .collect();
        reads.sort();
        Ok(Template { source, reads })
    }
}

fn has_tags(source: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|tag| source.contains(tag))
}

impl Template {
    /// A template for built-in text, which has no tags.
    pub(super) fn fixed(text: &str) -> Template {
        Template {
            source: text.replace('{', "("),
            reads: Vec::new(),
        }
    }

    /// The text, if nothing in it varies.
    pub fn literal(&self) -> Option<&str> {
        (!has_tags(&self.source)).then_some(&self.source)
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn reads(&self) -> &[String] {
        &self.reads
    }

    /// Whether it has conditions or loops, which may be what guards a read.
    pub fn has_blocks(&self) -> bool {
        self.source.contains("{%")
    }

    pub fn render(&self, vars: &Vars) -> Result<Rendered, TemplateError> {
        match self.literal() {
            Some(text) => Ok(Rendered::fixed(text)),
            None => with_stack(&self.source, || {
                engine::render(&self.source, self.has_blocks(), vars)
            }),
        }
    }

    /// A template that is one expression gives that value, with its type. Any other gives text.
    pub fn evaluate(&self, vars: &Vars) -> Result<Var, TemplateError> {
        let inner = self
            .source
            .strip_prefix("{{")
            .and_then(|rest| rest.strip_suffix("}}"));
        match inner.filter(|inner| {
            !inner.contains("}}") && !inner.starts_with('-') && !inner.ends_with('-')
        }) {
            Some(expression) => with_stack(expression, || engine::evaluate(expression, vars)),
            None => self.render(vars).map(|rendered| {
                // A value that only chose among the author's texts is not in the result, but a secret still shows through.
                let secret = Taint {
                    secret: rendered.taint.secret,
                    ..Taint::default()
                };
                let parts = rendered.parts.iter();
                let taint = parts.fold(secret, |taint, part| taint | part.taint);
                Var::new(rendered.text(), taint)
            }),
        }
    }

    /// Renders the values that are `known`, with `gap` for each of the others.
    pub(super) fn render_known(&self, known: &Vars, gap: &str) -> String {
        blocks::replace_tags(&self.source, |tag| {
            let value = Template::try_from(tag.to_owned())
                .ok()
                .filter(|tag| tag.reads.iter().all(|path| known.get(path).is_some()));
            match value.map(|tag| tag.render(known)) {
                _ if tag.starts_with("{%") => " ".to_owned(),
                Some(Ok(rendered)) => rendered.text(),
                _ => gap.to_owned(),
            }
        })
    }
}

impl JsonSchema for Template {
    fn schema_name() -> Cow<'static, str> {
        "Template".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "Text that may hold {{ values }}.", "type": ["string", "number", "boolean"] })
    }
}

/// A part of a template's output.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderedPart {
    pub text: String,
    /// It came from a value, and not from the author's text.
    pub filled: bool,
    pub taint: Taint,
}

/// A rendered template, with the origin of each part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rendered {
    pub parts: Vec<RenderedPart>,
    /// The taint of everything that the template read.
    pub taint: Taint,
}

impl Rendered {
    pub fn fixed(text: &str) -> Rendered {
        let part = RenderedPart {
            text: text.to_owned(),
            filled: false,
            taint: Taint::default(),
        };
        Rendered {
            parts: vec![part],
            taint: Taint::default(),
        }
    }

    /// The whole text, secrets included.
    pub fn text(&self) -> String {
        self.join(|part| Cow::from(&part.text))
    }

    pub fn masked(&self) -> String {
        self.join(|part| Cow::from(if part.taint.secret { MASK } else { &part.text }))
    }

    /// With each secret part replaced by the mask.
    pub fn without_secrets(mut self) -> Rendered {
        for part in self.parts.iter_mut().filter(|part| part.taint.secret) {
            (part.text, part.taint.secret) = (MASK.to_owned(), false);
        }
        self.taint.secret = false;
        self
    }

    /// Joins the parts as `write` gives each.
    pub fn join<'a>(&'a self, write: impl FnMut(&'a RenderedPart) -> Cow<'a, str>) -> String {
        self.parts.iter().map(write).collect()
    }
}
