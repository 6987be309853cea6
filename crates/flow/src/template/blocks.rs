//! Finds a template's tags, and turns `{{ if … }}`, `{{ for … }}` and `{{ end }}` into minijinja's block tags.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::TemplateError;

pub(crate) static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}|\{%.*?%\}").expect("a valid pattern"));
static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^\{\{(-?)\s*(if|else\s+if|elif|else|for|end)(\s.*?)?(-?)\}\}$")
        .expect("a valid pattern")
});

pub(super) fn replace_tags(source: &str, mut replace: impl FnMut(&str) -> String) -> String {
    TAG.replace_all(source, |tag: &Captures| replace(&tag[0]))
        .into_owned()
}

pub(super) fn rewrite(source: &str) -> Result<String, TemplateError> {
    let mut ends = Vec::new();
    let rewritten = replace_tags(source, |tag| {
        let Some(found) = BLOCK.captures(tag) else {
            return tag.to_owned();
        };
        let rest = found.get(3).map_or("", |rest| rest.as_str().trim());
        let keyword = match &found[2] {
            "if" => {
                ends.push("endif");
                "if"
            }
            "for" => {
                ends.push("endfor");
                "for"
            }
            // With no block open, `end` is a variable's name.
            "end" if !rest.is_empty() || ends.is_empty() => return tag.to_owned(),
            "end" => ends.pop().unwrap_or_default(),
            "else" => "else",
            _ => "elif",
        };
        format!("{{%{} {keyword} {rest} {}%}}", &found[1], &found[4])
    });
    match ends.is_empty() {
        true => Ok(rewritten),
        false => Err(TemplateError(
            "an `{{ if }}` or `{{ for }}` has no `{{ end }}`".to_owned(),
        )),
    }
}
