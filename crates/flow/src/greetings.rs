//! Lists and checks a flow's greetings: the lines that staff may rewrite or record for themselves.

use std::sync::Arc;

use indexmap::IndexMap;

use super::document::Flow;
use super::node::Verb;
use super::template::Template;
use super::vars::Vars;

const USUAL_VALUES: &str = "{{ site.name }}, {{ site.hours }} and {{ site.next_opening }}";

impl Flow {
    /// What a greeting is stored as. One recorded in the flow's first language must not stand in for another.
    pub(super) fn greeting_key(&self, name: &str, language: &str) -> String {
        match language == self.language {
            true => name.to_owned(),
            false => format!("{name}.{language}"),
        }
    }

    /// Whether a variable may have a value at each step that speaks the greeting.
    fn sets_before(&self, greeting: &str, [name, root]: [&str; 2]) -> bool {
        let is_read = |written: &str| written == name || written == root;
        let speaks = |verb: &Verb| {
            let own = verb.say().and_then(|say| say.greeting.as_ref());
            own.is_some_and(|own| {
                self.languages()
                    .iter()
                    .any(|language| self.greeting_key(own, language) == greeting)
            })
        };
        let sets = |verb: &Verb| verb.writes().iter().any(|written| is_read(written));
        let mut nodes = self.nodes.values().zip(self.may_follow(sets));
        self.vars.0.keys().any(|given| is_read(&given.0))
            || nodes.all(|(node, is_set)| {
                !node.verbs().any(speaks) || is_set == Some(true) || node.verbs().any(sets)
            })
    }

    /// Refuses a greeting's text if it would be spoken with a hole in it, in any of the `flows` that name it.
    pub fn check_greeting(flows: &[Arc<Flow>], greeting: &str, text: &str) -> Result<(), String> {
        let template = Template::try_from(text.to_owned())
            .map_err(|error| format!("the text cannot be used: {error}"))?;
        let is_unset = |read: &[&str; 2]| {
            flows.is_empty() || flows.iter().any(|flow| !flow.sets_before(greeting, *read))
        };
        if let Some([name, _]) = template.reads_from_flow().find(is_unset) {
            return Err(format!(
                "`{name}` has no value when this greeting is spoken, so callers would hear a gap; write the words themselves, or use one of {USUAL_VALUES}"
            ));
        }
        let fixed = template.render_known(&Vars::default(), "");
        match fixed.contains(['{', '}']) {
            true => Err(format!(
                "a value needs two braces on each side, as in {USUAL_VALUES}"
            )),
            false => Ok(()),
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
