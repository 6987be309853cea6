//! Assigns each date, time, email address and number that a caller said to its slot.

use super::slot_label::{SlotLabel, SlotRole, role};
use super::{CallerTurn, relevance, spans};
use crate::AnswerKind;
use crate::AnswerKind::*;
use crate::answer::availability;
use crate::answer::bound;
use crate::words::{self, Word};

/// How many words before a value can say what it is.
const CONTEXT_WORDS: usize = 5;
/// What a count of people may be followed by, when nothing says what is counted.
const AFTER_COUNT: &str = "at on in for please and with this next tomorrow today tonight from under to is if around instead outside inside outdoors indoors total altogether i we then";

/// With one of these, "from Monday to Friday" is no range.
const CHANGES: &str = "change, changed, changing, move, moved, moving, switch, push, pushed, reschedule, rescheduled, \
    amend, modify, update, increase, reduce";

/// How a mention relates to the one beside it.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    /// "Monday or Tuesday".
    Choice,
    /// The start or the end of a range.
    Range(SlotRole),
}

/// One value that the caller said, with the words around it.
struct ValueMention<'a> {
    turn: &'a CallerTurn<'a>,
    kind: AnswerKind,
    text: &'a str,
    before: Vec<Word>,
    /// All of its clause that comes before it.
    clause: Vec<Word>,
    after: Vec<Word>,
    /// All of its clause that comes after it, up to the next mention.
    rest: Vec<Word>,
    relation: Option<Relation>,
}

/// A value or none for each slot. One mention fills one slot, and a later one corrects an earlier.
pub fn values(labels: &[SlotLabel], turns: &[CallerTurn]) -> Vec<Option<String>> {
    let mentions: Vec<ValueMention> = turns.iter().flat_map(mentions).collect();
    let mut fits = Vec::new();
    for (slot, label) in labels.iter().enumerate() {
        for (at, mention) in mentions.iter().enumerate() {
            // What is said in passing fills a slot only as the answer to its question, and at the lowest score.
            let aside = relevance::is_aside(label, &mention.clause);
            if let Some(fit) = mention.fit(label)
                && (!aside || label.is_asked(mention.turn))
                && let Some(value) = mention.read(label)
            {
                fits.push((at, if aside { 0 } else { fit }, slot, value));
            }
        }
    }
    fits.sort_by_key(|(at, fit, slot, _)| (*at, std::cmp::Reverse(*fit), *slot));
    let mut values: Vec<Option<(usize, String)>> = vec![None; labels.len()];
    for rivals in fits.chunk_by(|a, b| a.0 == b.0) {
        let mention = &mentions[rivals[0].0];
        let best = rivals.iter().take_while(|rival| rival.1 == rivals[0].1);
        let (_, fit, slot, value) = best
            .min_by_key(|rival| values[rival.2].is_some())
            .unwrap_or(&rivals[0]);
        if mention.corrects() || values[*slot].as_ref().is_none_or(|(held, _)| fit >= held) {
            values[*slot] = Some((*fit, value.clone()));
        }
    }
    values
        .into_iter()
        .map(|value| value.map(|(_, value)| value))
        .collect()
}

fn mentions<'a>(turn: &'a CallerTurn<'a>) -> Vec<ValueMention<'a>> {
    let spans = spans::find(turn.text);
    let mention = |at: usize| {
        let range = spans[at].range.clone();
        let from = at
            .checked_sub(1)
            .map_or(0, |at| spans[at].range.end)
            .min(range.start);
        let to = spans
            .get(at + 1)
            .map_or(turn.text.len(), |next| next.range.start)
            .max(range.end);
        let mut before = words::split(&turn.text[from..range.start]);
        before.drain(..before.len().saturating_sub(CONTEXT_WORDS));
        let mut rest = words::split(&turn.text[range.end..to]);
        rest.truncate(
            rest.iter()
                .position(Word::starts_clause)
                .unwrap_or(rest.len()),
        );
        ValueMention {
            turn,
            kind: spans[at].kind,
            text: &turn.text[range.clone()],
            clause: clause_before(&turn.text[..range.start]),
            before,
            after: rest.iter().take(2).cloned().collect(),
            rest,
            relation: None,
        }
    };
    let mut all: Vec<ValueMention> = (0..spans.len()).map(mention).collect();
    let is_change = words::contains(&turn.words, CHANGES);
    for at in 1..all.len() {
        let gap = turn
            .text
            .get(spans[at - 1].range.end..spans[at].range.start);
        if let Some(ties) = relations(&all[at - 1], gap.unwrap_or_default(), &all[at], is_change) {
            all[at - 1].relation.get_or_insert(ties[0]);
            all[at].relation = Some(ties[1]);
        }
    }
    all.retain(|mention| !availability::rules_out(&mention.before, &mention.rest));
    all
}

/// The relation that the text between two mentions gives them.
fn relations(
    first: &ValueMention,
    gap: &str,
    second: &ValueMention,
    is_change: bool,
) -> Option<[Relation; 2]> {
    let kinds = [first.kind, second.kind];
    if kinds.iter().any(|kind| matches!(kind, Phone | Email))
        || (first.kind != second.kind && !kinds.contains(&Number))
    {
        return None;
    }
    let range = [SlotRole::Start, SlotRole::End].map(Relation::Range);
    let mut links = words::split(gap);
    links.retain(|word| !word.is(bound::LEAD_INS));
    match &links[..] {
        [] if gap.contains(['-', '–']) && !gap.contains(' ') => Some(range),
        [link] if link.is("or") => Some([Relation::Choice; 2]),
        [link] if link.is(bound::THROUGH) && !is_change => Some(range),
        // "Arriving between two and four" gives no time of leaving.
        [link] if link.is("and") && first.follows("between") => {
            Some(role(&first.before, Date).map_or(range, |_| [Relation::Choice; 2]))
        }
        _ => None,
    }
}

fn clause_before(text: &str) -> Vec<Word> {
    const MAX_BYTES: usize = 200;
    let start = text.ceil_char_boundary(text.len().saturating_sub(MAX_BYTES));
    // A word stands in for the mention, which may itself open a clause.
    let all = words::split(&format!("{} x", &text[start..]));
    relevance::last_clause(&all)
        .split_last()
        .map_or(Vec::new(), |(_, clause)| clause.to_vec())
}

impl ValueMention<'_> {
    fn follows(&self, list: &str) -> bool {
        let mut before = self.before.iter().rev().skip_while(|word| word.is("the a"));
        before.next().is_some_and(|word| word.is(list))
    }

    fn corrects(&self) -> bool {
        words::contains(
            &self.before,
            "actually, sorry, i mean, make that, make it, no, change, instead, rather",
        )
    }

    /// Scores how well the mention's context matches a slot. `None` if it cannot fill that slot.
    fn fit(&self, label: &SlotLabel) -> Option<usize> {
        let asked = label.is_asked(self.turn);
        let is_bare = self.after.first().is_none_or(|word| word.is(AFTER_COUNT));
        let (named, counted) = (
            label.shared_terms(&self.before),
            label.shared_terms(&self.after),
        );
        let belongs = match (label.kind, self.kind) {
            (Date, Date) | (Time, Time) => {
                return self.date_or_time_fit(label, asked);
            }
            (Email, Email) => true,
            (Phone, Phone) => {
                let other =
                    "account, order, reference, card, policy, invoice, member, id, tracking";
                let mut sentences = self
                    .before
                    .chunk_by(|_, next| !next.gap.contains(['.', '?', '!']));
                !words::contains(sentences.next_back().unwrap_or_default(), other)
                    && (asked || !words::contains(&self.turn.asked, other))
            }
            (Digits, Number | Phone) => asked || named > 0,
            (Time | Date, Number) => {
                asked && is_bare && !self.follows("for of") && !self.is_open_for(label)
            }
            (Number, Number) if self.relation.is_some() || self.limits_quantity() => false,
            (Number, Number) => {
                let counts = role(&self.after, Number);
                let is_party = is_bare
                    && (self.follows("for")
                        || words::contains(
                            &self.before,
                            "party of, table of, group of, seating, family of, there are, there will be, we are, well be, we will be",
                        ));
                // "Two adults and a child" and "me and three others" state no total, and none is worked out.
                let is_part = self.follows("add adding plus another remove")
                    || words::contains(&self.before, "me and, myself and, myself with")
                    || words::contains(&self.rest, "and me, and myself, plus me, plus myself")
                    || words::contains(&self.after, "other, others, more, extra, plus")
                    || counts != Some(SlotRole::People)
                        && counts.is_some()
                        && role(&self.turn.words, Number) == Some(SlotRole::Children);
                match label.role {
                    Some(SlotRole::People) if is_part => false,
                    Some(own) if counts == Some(own) => return Some(4),
                    Some(SlotRole::People) if counts == Some(SlotRole::Adults) || is_party => true,
                    Some(own) => {
                        counts.is_none()
                            && is_bare
                            && (asked
                                || role(&self.before, Number) == Some(own)
                                    && self.follows("is are"))
                    }
                    None if counted > 0 && !is_bare => return Some(3 + counted),
                    None => is_bare && (asked || named > 0 && !self.follows("for")),
                }
            }
            _ => false,
        };
        belongs.then_some(1 + named.min(1) + usize::from(asked))
    }

    fn limits_quantity(&self) -> bool {
        bound::limits_quantity(&self.before, &self.rest) && !self.follows("to")
    }

    /// Whether it is only a limit, an alternative or one end of a range, which the slot does not ask for.
    fn is_open_for(&self, label: &SlotLabel) -> bool {
        let limit = bound::of_date_or_time(&self.before, &self.rest);
        match self.relation {
            Some(Relation::Choice) => true,
            Some(Relation::Range(end)) => label.role != Some(end),
            None if limit.is_some() => label.bound != limit,
            None => {
                self.follows("by until till between")
                    && label.role.is_none()
                    && label.bound.is_none()
            }
        }
    }

    fn date_or_time_fit(&self, label: &SlotLabel, asked: bool) -> Option<usize> {
        if self.is_open_for(label) {
            return None;
        }
        let said = if let Some(Relation::Range(end)) = self.relation {
            Some(end)
        } else if self.follows("to until till through") {
            Some(SlotRole::End)
        } else if self.follows("from between") {
            Some(SlotRole::Start)
        } else {
            role(&self.before, self.kind).or_else(|| role(&self.turn.asked, self.kind))
        };
        match (label.role, said) {
            (Some(own), Some(said)) => (own == said).then_some(3),
            (Some(SlotRole::Birth | SlotRole::End), None) | (None, Some(SlotRole::Birth)) => None,
            _ => Some(1 + usize::from(asked)),
        }
    }

    fn read(&self, label: &SlotLabel) -> Option<String> {
        let expect = &label.slot.expect;
        let value = expect.read_as(label.kind, self.text)?;
        // A slot with no type keeps a date or a time in the caller's words.
        let as_said = expect.kind == Text && matches!(label.kind, Date | Time);
        Some(if as_said { self.text.to_owned() } else { value })
    }
}
