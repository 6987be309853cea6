//! Finds the places in a flow that may name somebody in the directory, following variables to their sources.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::outline::{self, children, step_pointers};
use crate::template::{TAG, Template};
use crate::vars::strip_vars_prefix;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    /// It may be what a transfer dials.
    Dialled,
    /// Whom a message is for, or what a condition compares with.
    Named,
    /// Callers say it, and then it is dialled, so it cannot be reworded for them.
    Offered,
}

/// A scalar of the flow that may hold a name.
pub(super) struct NameReference {
    /// A JSON pointer.
    pub pointer: String,
    pub text: String,
    pub usage: Usage,
}

/// The variables, or parts of them, that say whom a flow reaches.
pub type RecipientVars = BTreeSet<String>;

struct Search<'a> {
    document: &'a Value,
    references: Vec<NameReference>,
}

impl Search<'_> {
    fn text(&self, pointer: &str) -> Option<String> {
        outline::text(self.document.pointer(pointer)?)
    }

    fn add(&mut self, pointer: String, usage: Usage) {
        if let Some(text) = self.text(&pointer) {
            self.references.push(NameReference {
                pointer,
                text,
                usage,
            });
        }
    }

    fn add_all(&mut self, pointer: String, usage: Usage) {
        for (inner, _) in children(self.document, &pointer) {
            self.add_all(inner, usage);
        }
        self.add(pointer, usage);
    }

    /// What a map of assignments gives to any of `variables`.
    fn add_assigned(&mut self, pointer: &str, variables: &RecipientVars) {
        for (inner, name) in children(self.document, pointer) {
            let rests = variables
                .iter()
                .filter_map(|path| path.strip_prefix(strip_vars_prefix(&name)));
            for rest in rests.filter(|rest| rest.is_empty() || rest.starts_with('.')) {
                self.add_all(format!("{inner}{}", rest.replace('.', "/")), Usage::Dialled);
            }
        }
    }

    fn is_among(&self, pointer: &str, variables: &RecipientVars) -> bool {
        self.text(pointer)
            .is_some_and(|name| variables.contains(strip_vars_prefix(&name)))
    }

    fn add_compared(&mut self, condition: String, variables: &RecipientVars) {
        if self.is_among(&format!("{condition}/var"), variables) {
            for test in ["equals", "not_equals", "contains"] {
                self.add(format!("{condition}/{test}"), Usage::Named);
            }
        }
        for (inner, key) in children(self.document, &condition) {
            if ["all", "any", "not"].contains(&&*key) || key.parse::<usize>().is_ok() {
                self.add_compared(inner, variables);
            }
        }
    }
}

/// The references, and the variables that lead to them. `given` are those of the flows that share its calls.
pub(super) fn find(document: &Value, given: &RecipientVars) -> (Vec<NameReference>, RecipientVars) {
    let (steps, mut variables) = (step_pointers(document), given.clone());
    // A variable may be set from another, which is then searched for too.
    loop {
        let mut search = Search {
            document,
            references: Vec::new(),
        };
        let known = variables.clone();
        search.add("/freeform/transfer".to_owned(), Usage::Dialled);
        search.add_assigned("/vars", &known);
        for step in &steps {
            let at = |rest: &str| format!("{step}/{rest}");
            for key in ["transfer", "transfer/to", "converse/transfer"] {
                search.add(at(key), Usage::Dialled);
            }
            for key in ["message/for", "email/to", "sms/to"] {
                search.add_all(at(key), Usage::Named);
            }
            let found = ["directory", "directory/into"].map(|key| search.text(&at(key)));
            for name in found.iter().flatten() {
                variables.insert(strip_vars_prefix(name).to_owned());
            }
            search.add_assigned(&at("set"), &known);
            search.add_assigned(&at("run/with"), &known);
            search.add_compared(at("when"), &known);
            if search.is_among(&at("collect/into"), &known) {
                search.add_all(at("collect/choices"), Usage::Offered);
            }
        }
        let templates = search
            .references
            .iter()
            .flat_map(|it| Template::try_from(it.text.clone()));
        variables.extend(templates.flat_map(|template| template.reads().to_vec()));
        if variables == known {
            return (search.references, variables);
        }
    }
}

/// A part of a template that can be its whole output, and so may be a name.
pub(super) struct NameCandidate<'a> {
    pub text: &'a str,
    /// With its quotes, if it has any.
    pub span: Range<usize>,
    pub is_quoted: bool,
}

/// The whole of a plain text, what stands between an `if` and its `end`, and a fallback such as `who or 'Sales'`.
pub(super) fn name_candidates(template: &str) -> Vec<NameCandidate<'_>> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\{%|^\{\{-?\s*(?:if|else|elif|end)\b").expect("a valid pattern")
    });
    static DEFAULT_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:^\{\{-?|\bor|\belse|\bdefault\s*\()\s*('[^']*'|"[^"]*")"#)
            .expect("a valid pattern")
    });
    let (mut found, mut start, mut follows_value) = (Vec::new(), 0, false);
    let plain = |span: Range<usize>| {
        let start = span.end - template[span.clone()].trim_start().len();
        let text = template[span].trim();
        NameCandidate {
            text,
            span: start..start + text.len(),
            is_quoted: false,
        }
    };
    for tag in TAG.find_iter(template) {
        let is_value = !BLOCK.is_match(tag.as_str());
        found.extend((!is_value && !follows_value).then(|| plain(start..tag.start())));
        let literals = DEFAULT_LITERAL
            .captures_iter(tag.as_str())
            .filter(|_| is_value);
        let literals = literals.filter_map(|it| it.get(1));
        found.extend(literals.map(|literal| NameCandidate {
            text: &literal.as_str()[1..literal.len() - 1],
            span: tag.start() + literal.start()..tag.start() + literal.end(),
            is_quoted: true,
        }));
        (start, follows_value) = (tag.end(), is_value);
    }
    found.extend((!follows_value).then(|| plain(start..template.len())));
    found.retain(|words| !words.text.is_empty());
    found
}

/// The table and the column of each look-up that fills one of `variables`.
pub(super) fn columns(document: &Value, variables: &RecipientVars) -> Vec<(String, String)> {
    let mut columns = Vec::new();
    for step in step_pointers(document) {
        let text = |key| outline::text(document.pointer(&format!("{step}/lookup/{key}"))?);
        if let (Some(table), Some(into)) = (text("table"), text("into")) {
            let paths = variables.iter().filter_map(|path| path.split_once('.'));
            let parts = paths.filter(|(name, _)| *name == strip_vars_prefix(&into));
            let names = parts.filter_map(|(_, rest)| rest.rsplit('.').next());
            columns.extend(names.map(|column| (table.clone(), column.to_owned())));
        }
    }
    columns
}
