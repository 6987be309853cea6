//! Setting variables: by `set`, `append` and `increment`, from the caller's words, and from outside data.

use serde_json::Value;
use tipring_language::DialogAct;

use super::{BackgroundEffect, NodeResult, Walk};
use crate::secrets::mask_secret_vars;
use crate::template::TemplateError;
use crate::vars::{Taint, Var, text_of};
use crate::verbs::Assignments;

/// A list that is appended to on every call keeps its latest items.
const MAX_ITEMS: usize = 1_000;

impl Walk {
    /// A variable under `contact.` is also stored for the caller's next call, unless their number is withheld.
    pub(super) fn set_var(&mut self, name: &str, var: Var) {
        self.vars.set(name, var.clone());
        if let Some(name) = name.strip_prefix("contact.").map(str::to_owned)
            && let Some(number) = self.context.caller_number.clone()
        {
            self.push_background(BackgroundEffect::Remember { number, name, var });
        }
    }

    pub(super) fn set(&mut self, values: &Assignments) -> NodeResult {
        self.update(values, |_, new| Ok(new))
    }

    pub(super) fn append(&mut self, values: &Assignments) -> NodeResult {
        self.update(values, |old, new| {
            let mut items = match old.value {
                Value::Null => Vec::new(),
                Value::Array(items) => items,
                one => vec![one],
            };
            items.extend(Some(new.value).filter(|value| !value.is_null()));
            items.drain(..items.len().saturating_sub(MAX_ITEMS));
            Ok(Var::new(items, old.taint | new.taint))
        })
    }

    pub(super) fn increment(&mut self, values: &Assignments) -> NodeResult {
        let number = |var: &Var| match var.value {
            Value::Null => Some(0.0),
            _ => text_of(&var.value).trim().parse::<f64>().ok(),
        };
        self.update(values, |old, new| {
            let sum = number(&old).zip(number(&new)).map(|(old, step)| old + step);
            let sum = match sum.filter(|sum| sum.is_finite()) {
                Some(sum) if sum == sum as i64 as f64 => Value::from(sum as i64),
                Some(sum) => Value::from(sum),
                None => return Err(TemplateError::new("`increment` needs numbers")),
            };
            Ok(Var::new(sum, old.taint | new.taint))
        })
    }

    /// Gives each variable what `combine` makes of its old value and the one written.
    fn update(
        &mut self,
        values: &Assignments,
        combine: impl Fn(Var, Var) -> NodeResult<Var>,
    ) -> NodeResult {
        for (name, data) in &values.0 {
            let old = self.vars.get(&name.0).cloned().unwrap_or_default();
            let new = combine(old, data.evaluate(&self.vars)?)?;
            self.set_var(&name.0, new.within_limit()?);
        }
        Ok(())
    }

    /// Sets `call.words` and what it means, from the caller's latest answer. `None` is keys, silence or a secret.
    pub(super) fn set_last_words(&mut self, words: Option<&str>) {
        self.dialogue.note_words(words);
        let words = self.dialogue.last_words().map(str::to_owned);
        let analysis = words
            .as_ref()
            .map_or_else(Default::default, |it| self.analyse(it));
        let vars = &mut self.vars;
        vars.set_from_caller("call.words", words);
        vars.set_from_caller("call.yes_no", analysis.yes_no.clone());
        vars.set_from_caller("call.asked", analysis.is_question);
        vars.set_from_caller("call.wish", analysis.dialog_act.map(DialogAct::name));
    }

    /// Sets a variable from a reply or a table, which may repeat a secret that it was sent.
    pub(super) fn set_from_outside(&mut self, name: String, value: Value) {
        let mut masked = value.clone();
        mask_secret_vars(&mut masked, &self.vars);
        self.set_var(&name, Var::new(masked, Taint::OUTSIDE));
        self.vars
            .keep_for_conditions(name, Var::new(value, Taint::OUTSIDE));
    }
}
