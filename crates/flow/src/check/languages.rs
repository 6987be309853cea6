//! Warns of verbs that do not work fully in a language other than English.

use crate::node::Verb;
use crate::verbs::Input;
use tipring_language::{AnswerKind, Language};

/// A warning for a verb that a call can reach in this language. `is_built_in` is for a hidden node.
pub(super) fn unsupported_warning(
    verb: &Verb,
    language: Language,
    is_built_in: bool,
) -> Option<String> {
    if language.is_english() {
        return None;
    }
    Some(match verb {
        Verb::Collect(collect)
            if collect.input != Input::Keys && !collect.kind.is_spoken_in(language) =>
        {
            match collect.kind {
                AnswerKind::Spelling | AnswerKind::Email => format!(
                    "spelling and email addresses are not understood in `{language}`, so no answer will fit; take a `message` instead"
                ),
                _ => format!(
                    "this kind of answer is not understood by voice in `{language}`; ask for keys, with `input: keys`"
                ),
            }
        }
        Verb::Collect(_) | Verb::Message(_) | Verb::Transfer(_)
            if !language.has_answers() && !is_built_in =>
        {
            format!(
                "tipring has no lines of its own in `{language}`, so its retries, read-backs and apologies will be in English"
            )
        }
        Verb::Extract(_) if !is_built_in => format!(
            "fields are found by English rules, so in `{language}` most will be empty; ask for them with `collect`"
        ),
        _ if verb.generates() && !is_built_in => format!(
            "generated lines can be checked only in English, so in `{language}` the fixed text is spoken"
        ),
        _ => return None,
    })
}
