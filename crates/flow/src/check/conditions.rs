//! Finds branch conditions that are unfinished, or can never hold.

use super::is_blank;
use crate::condition::{Comparison, Condition, order};

/// The first thing wrong with a condition, worded to follow "edge 1".
pub(super) fn condition_fault(condition: &Condition) -> Option<String> {
    match condition {
        Condition::All(inner) | Condition::Any(inner) if inner.is_empty() => {
            Some("has an empty list of conditions; add one".to_owned())
        }
        Condition::All(inner) | Condition::Any(inner) => inner.iter().find_map(condition_fault),
        Condition::Not(inner) => condition_fault(inner),
        Condition::Intent(intent) => (intent.examples.iter().any(|example| is_blank(example)))
            .then(|| "has a blank example; fill it in, or remove it".to_owned()),
        Condition::Compare { test, var: _ } => test_fault(test),
    }
}

fn test_fault(test: &Comparison) -> Option<String> {
    let operand = match test {
        Comparison::Equals(operand)
        | Comparison::Contains(operand)
        | Comparison::Order(_, operand) => operand.literal()?,
        Comparison::Matches(pattern) => pattern.as_ref().ok()?.as_str(),
        Comparison::IsSet => return None,
    };
    if is_blank(operand) {
        return Some("compares with a blank value; fill it in, or test for `is_empty`".to_owned());
    }
    (matches!(test, Comparison::Order(..)) && order(operand, operand).is_none()).then(|| {
        format!("compares with `{operand}`, which is not a number, a date such as 2027-01-31, or a time such as 17:30")
    })
}
