//! The verbs that change variables, and the walk's memory of what was said.

use std::sync::Arc;

use serde_json::Value;

use super::{BackgroundEffect, Done, Step, Walk};
use crate::scalars::Name;
use crate::template::TemplateError;
use crate::vars::{Taint, Var, text_of};
use crate::verbs::Assignments;
use tipring_language::{DialogAct, Expect, Kind, Recognition, fold, is_question};

/// A list that is appended to on every call keeps its latest items.
const MAX_ITEMS: usize = 1_000;
const MAX_TURNS: usize = 200;
const PLAIN: &str = "yes yeah yep yup no nope nah sure okay ok alright please thanks thank you very much um uh oh well i id im would \
    like love to do dont not that thats it is all be fine good great of course certainly why now right really today for so think go ahead \
    correct";

impl Walk {
    /// Sets a variable. One under `contact.` is also remembered, unless the number is withheld.
    pub(super) fn keep(&mut self, name: &Name, var: Var) {
        self.vars.set(&name.0, var.clone());
        if let (Some(name), Some(number)) = (
            name.0.strip_prefix("contact."),
            self.context.caller_number.clone(),
        ) {
            self.push(Step::Background(BackgroundEffect::Remember {
                number,
                name: name.to_owned(),
                var,
            }));
        }
    }

    pub(super) fn assign(&mut self, values: &Assignments) -> Done {
        self.combine(values, |_, new| Ok(new))
    }

    pub(super) fn append(&mut self, values: &Assignments) -> Done {
        self.combine(values, |old, new| {
            let mut items = match old {
                Value::Null => Vec::new(),
                Value::Array(items) => items.clone(),
                one => vec![one.clone()],
            };
            items.extend(Some(new.value).filter(|value| !value.is_null()));
            items.drain(..items.len().saturating_sub(MAX_ITEMS));
            Ok(Var::new(items, new.taint))
        })
    }

    pub(super) fn increment(&mut self, values: &Assignments) -> Done {
        self.combine(values, |old, new| {
            let number = |value: &Value| {
                if value.is_null() {
                    Some(0.0)
                } else {
                    text_of(value).trim().parse::<f64>().ok()
                }
            };
            let sum = number(old)
                .zip(number(&new.value))
                .map(|(old, step)| old + step)
                .filter(|sum| sum.is_finite());
            let sum = sum.ok_or_else(|| TemplateError::new("`increment` needs numbers"))?;
            Ok(Var::new(
                if sum == sum as i64 as f64 {
                    Value::from(sum as i64)
                } else {
                    Value::from(sum)
                },
                new.taint,
            ))
        })
    }

    /// Gives each variable what `make` makes of its old value and the one written.
    fn combine(
        &mut self,
        values: &Assignments,
        make: impl Fn(&Value, Var) -> Result<Var, TemplateError>,
    ) -> Done {
        let replaces = matches!(self.current().verb, crate::node::Verb::Set(_));
        for (name, data) in &values.0 {
            let old = self
                .vars
                .get(&name.0)
                .filter(|_| !replaces)
                .cloned()
                .unwrap_or_default();
            let mut new = make(&old.value, data.evaluate(&self.vars)?)?;
            new.taint |= old.taint;
            self.keep(name, new.within_limit()?);
        }
        Ok(())
    }

    /// The yes or no of words that say nothing else. `said` has been glossed.
    pub(super) fn plain_yes_no(&self, said: &str) -> Option<String> {
        let yes_no = Expect {
            kind: Kind::YesNo,
            ..Expect::default()
        }
        .read(&Recognition::typed(said))
        .value;
        let folded = fold(said).replace('\'', "");
        let only = |list: &[&str]| {
            folded
                .split(|c: char| !c.is_alphanumeric())
                .all(|word| word.is_empty() || list.contains(&word))
        };
        // "No, I need an appointment" is a request, and "okay, thanks" is no yes.
        let thanks = folded.contains("thank") && !folded.starts_with("ye");
        let plain = only(&PLAIN.split(' ').collect::<Vec<_>>())
            && !(thanks && yes_no.as_deref() == Some("yes"));
        yes_no.filter(|_| plain)
    }

    /// Notes the caller's latest answer: its words, or `None` for keys, silence or a secret.
    pub(super) fn note_words(&mut self, words: Option<String>) {
        let words = words.map(|words| self.secrets.masked(&words));
        let said = &self
            .language()
            .to_english(words.as_deref().unwrap_or_default());
        self.vars
            .set("call.words", Var::new(words.clone(), Taint::CALLER));
        self.vars.set(
            "call.yes_no",
            Var::new(self.plain_yes_no(said), Taint::CALLER),
        );
        self.vars
            .set("call.asked", Var::new(is_question(said), Taint::CALLER));
        let wish = words
            .as_deref()
            .and_then(DialogAct::of)
            .map(DialogAct::name);
        self.vars.set("call.wish", Var::new(wish, Taint::CALLER));
        if let Some(words) = &words {
            let turns = &mut Arc::make_mut(&mut self.dialogue).turns;
            turns.drain(..turns.len().saturating_sub(MAX_TURNS - 1));
            turns.push((self.last_line.clone(), words.clone()));
        }
        self.last_words = words;
    }

    /// Takes something from outside the call as a variable. It may repeat a secret that it was sent.
    pub(super) fn take_in(&mut self, name: String, value: Value) {
        let mut scrubbed = value.clone();
        self.vars.scrub(&mut scrubbed);
        self.keep(&Name(name.clone()), Var::new(scrubbed, Taint::OUTSIDE));
        self.vars
            .note_unscrubbed(name, Var::new(value, Taint::OUTSIDE));
    }
}
