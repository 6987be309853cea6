//! Detects values that a caller mentions in passing: another person's, or about another occasion.

use super::slot_label::{SlotLabel, SlotRole, is_other};
use crate::words::{self, Word};
use crate::{AnswerKind, Prefer};

const WANTS: &str = "want, wants, need, needs, like, hoping, wondering, looking, thinking, prefer, prefers, book, booked, \
    booking, reserve, reserved, reservation, table, room, could, can, will, would";
/// Verbs about the past.
const PAST: &str = "called, rang, phoned, emailed, wrote, said, told, asked, was, were, came, went, had, sent, ordered, left, \
    saw, spoke, talked, got, bought, paid, started, began, broke, happened, received, since";
const UNABLE: &str =
    "cant, cannot, away, busy, closed, unavailable, on holiday, on vacation, out of town";

/// The last clause of `all`.
pub fn last_clause(all: &[Word]) -> &[Word] {
    let mut clauses =
        all.chunk_by(|_, next| !next.starts_clause() && !next.is("but and so because"));
    clauses.next_back().unwrap_or_default()
}

/// Whether a value that ends `clause` belongs to another person or occasion than the slot's.
pub fn is_aside(label: &SlotLabel, clause: &[Word]) -> bool {
    let has = |phrases| words::contains(clause, phrases);
    let about = words::split(&format!(
        "{} {}",
        words::written(&label.name),
        label.slot.description
    ));
    let is_for_other = about
        .iter()
        .any(|word| is_other(word) || word.is("patient patients"));
    let anothers = clause.iter().any(is_other) && !is_for_other;
    match label.kind {
        AnswerKind::Phone | AnswerKind::Email => {
            anothers || has("call from, called from, called me, text from, email from")
        }
        AnswerKind::Date if label.role == Some(SlotRole::Birth) => anothers,
        AnswerKind::Date | AnswerKind::Time => {
            let looks_back =
                label.slot.expect.prefer == Prefer::Past || words::contains(&about, PAST);
            let elsewhen = (anothers || has(PAST) && !looks_back) && !has(WANTS);
            (elsewhen || has(UNABLE) && !has("cant we, cant i, cant you"))
                && label.shared_terms(clause) == 0
        }
        _ => false,
    }
}
