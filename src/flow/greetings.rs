//! The lines of a flow that staff may write or record for themselves.

use indexmap::IndexMap;

use super::document::Flow;
use super::node::Verb;
use super::template::Template;

impl Flow {
    /// What a greeting is stored as. One recorded in the flow's first language must not stand in for another.
    pub(super) fn greeting_key(&self, name: &str, language: &str) -> String {
        match language == self.language {
            true => name.to_owned(),
            false => format!("{name}.{language}"),
        }
    }

    /// Each greeting that it names, in each of its languages, with its own text.
    pub fn greetings(&self) -> IndexMap<String, &Template> {
        let (mut all, languages) = (IndexMap::new(), self.languages());
        for say in self.verbs().filter_map(Verb::say) {
            for (name, text) in say.greeting.iter().zip(&say.text) {
                for language in &languages {
                    all.entry(self.greeting_key(name, language))
                        .or_insert(text.pick(language));
                }
            }
        }
        all
    }
}
