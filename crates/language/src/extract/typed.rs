//! Gives each date, time, address and number that a caller said to the field that it belongs to.

use super::label::{Label, Role, role};
use super::{Turn, spans, whose};
use crate::answer::bound;
use crate::answer::offer;
use crate::answer::words::{self, Word};
use crate::{Expect, Heard, Kind};

/// How many words before a value can say what it is.
const REACH: usize = 5;
/// What a count of people may be followed by, when nothing says what is counted.
const AFTER_COUNT: &str = "at on in for please and with this next tomorrow today tonight from under to is if around instead outside inside outdoors indoors total altogether i we then";

/// With one of these, "from Monday to Friday" is no range.
const CHANGES: &str = "change, changed, changing, move, moved, moving, switch, push, pushed, reschedule, rescheduled, \
    amend, modify, update, increase, reduce";

/// How a mention is tied to the one beside it.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// "Monday or Tuesday".
    Choice,
    /// The start or the end of a range.
    Range(Role),
}

/// One thing that the caller said, with the words around it.
struct Mention<'a> {
    turn: &'a Turn<'a>,
    kind: Kind,
    text: &'a str,
    before: Vec<Word>,
    /// All of its clause that comes before it.
    clause: Vec<Word>,
    after: Vec<Word>,
    /// All of its clause that comes after it, up to the next mention.
    rest: Vec<Word>,
    tie: Option<Tie>,
}

/// A value or none for each field. One mention fills one field, and a later one corrects an earlier.
pub fn values(labels: &[Label], turns: &[Turn]) -> Vec<Option<String>> {
    let mentions: Vec<Mention> = turns.iter().flat_map(mentions).collect();
    let mut fits = Vec::new();
    for (field, label) in labels.iter().enumerate() {
        for (at, mention) in mentions.iter().enumerate() {
            // What is said in passing fills a field only as the answer to its question, and then last.
            let aside = whose::is_aside(label, &mention.clause);
            if let Some(fit) = mention.fit(label)
                && (!aside || label.is_asked(mention.turn))
                && let Some(value) = mention.read(label)
            {
                fits.push((at, if aside { 0 } else { fit }, field, value));
            }
        }
    }
    fits.sort_by_key(|(at, fit, field, _)| (*at, std::cmp::Reverse(*fit), *field));
    let mut values: Vec<Option<(usize, String)>> = vec![None; labels.len()];
    for rivals in fits.chunk_by(|a, b| a.0 == b.0) {
        let mention = &mentions[rivals[0].0];
        let best = rivals.iter().take_while(|rival| rival.1 == rivals[0].1);
        let (_, fit, field, value) = best
            .min_by_key(|rival| values[rival.2].is_some())
            .unwrap_or(&rivals[0]);
        if mention.corrects() || values[*field].as_ref().is_none_or(|(held, _)| fit >= held) {
            values[*field] = Some((*fit, value.clone()));
        }
    }
    values
        .into_iter()
        .map(|value| value.map(|(_, value)| value))
        .collect()
}

fn mentions<'a>(turn: &'a Turn<'a>) -> Vec<Mention<'a>> {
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
        before.drain(..before.len().saturating_sub(REACH));
        let mut rest = words::split(&turn.text[range.end..to]);
        rest.truncate(
            rest.iter()
                .position(Word::starts_clause)
                .unwrap_or(rest.len()),
        );
        Mention {
            turn,
            kind: spans[at].kind,
            text: &turn.text[range.clone()],
            clause: clause_before(&turn.text[..range.start]),
            before,
            after: rest.iter().take(2).cloned().collect(),
            rest,
            tie: None,
        }
    };
    let mut all: Vec<Mention> = (0..spans.len()).map(mention).collect();
    let is_change = words::contains(&turn.words, CHANGES);
    for at in 1..all.len() {
        let gap = turn
            .text
            .get(spans[at - 1].range.end..spans[at].range.start);
        if let Some(ties) = ties(&all[at - 1], gap.unwrap_or_default(), &all[at], is_change) {
            all[at - 1].tie.get_or_insert(ties[0]);
            all[at].tie = Some(ties[1]);
        }
    }
    all.retain(|mention| !offer::rules_out(&mention.before, &mention.rest));
    all
}

/// What the text between two mentions makes of them.
fn ties(first: &Mention, gap: &str, second: &Mention, is_change: bool) -> Option<[Tie; 2]> {
    let kinds = [first.kind, second.kind];
    if kinds
        .iter()
        .any(|kind| matches!(kind, Kind::Phone | Kind::Email))
        || (first.kind != second.kind && !kinds.contains(&Kind::Number))
    {
        return None;
    }
    let range = [Role::Start, Role::End].map(Tie::Range);
    let mut links = words::split(gap);
    links.retain(|word| !word.is(bound::LEAD_INS));
    match &links[..] {
        [] if gap.contains(['-', '–']) && !gap.contains(' ') => Some(range),
        [link] if link.is("or") => Some([Tie::Choice; 2]),
        [link] if link.is(bound::THROUGH) && !is_change => Some(range),
        // "Arriving between two and four" gives no time of leaving.
        [link] if link.is("and") && first.follows("between") => {
            Some(role(&first.before, Kind::Date).map_or(range, |_| [Tie::Choice; 2]))
        }
        _ => None,
    }
}

fn clause_before(text: &str) -> Vec<Word> {
    const MOST_BYTES: usize = 200;
    let start = text.ceil_char_boundary(text.len().saturating_sub(MOST_BYTES));
    // A word stands in for the mention, which may itself open a clause.
    let all = words::split(&format!("{} x", &text[start..]));
    whose::last_clause(&all)
        .split_last()
        .map_or(Vec::new(), |(_, clause)| clause.to_vec())
}

impl Mention<'_> {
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

    /// How strongly the words around it tie it to a field. `None` if it is not that field's.
    fn fit(&self, label: &Label) -> Option<usize> {
        let asked = label.is_asked(self.turn);
        let is_bare = self.after.first().is_none_or(|word| word.is(AFTER_COUNT));
        let (named, counted) = (label.shared(&self.before), label.shared(&self.after));
        let belongs = match (label.kind, self.kind) {
            (Kind::Date, Kind::Date) | (Kind::Time, Kind::Time) => {
                return self.moment_fit(label, asked);
            }
            (Kind::Email, Kind::Email) => true,
            (Kind::Phone, Kind::Phone) => {
                let other =
                    "account, order, reference, card, policy, invoice, member, id, tracking";
                let mut sentences = self
                    .before
                    .chunk_by(|_, next| !next.gap.contains(['.', '?', '!']));
                !words::contains(sentences.next_back().unwrap_or_default(), other)
                    && (asked || !words::contains(&self.turn.asked, other))
            }
            (Kind::Digits, Kind::Number | Kind::Phone) => asked || named > 0,
            (Kind::Time | Kind::Date, Kind::Number) => {
                asked && is_bare && !self.follows("for of") && !self.is_open_for(label)
            }
            (Kind::Number, Kind::Number) if self.tie.is_some() || self.limits_quantity() => false,
            (Kind::Number, Kind::Number) => {
                let counts = role(&self.after, Kind::Number);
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
                    || counts != Some(Role::People)
                        && counts.is_some()
                        && role(&self.turn.words, Kind::Number) == Some(Role::Children);
                match label.role {
                    Some(Role::People) if is_part => false,
                    Some(own) if counts == Some(own) => return Some(4),
                    Some(Role::People) if counts == Some(Role::Adults) || is_party => true,
                    Some(own) => {
                        counts.is_none()
                            && is_bare
                            && (asked
                                || role(&self.before, Kind::Number) == Some(own)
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

    /// Whether it is only a limit, a choice or one end of a range, and the field asks for no such thing.
    fn is_open_for(&self, label: &Label) -> bool {
        let limit = bound::of_moment(&self.before, &self.rest);
        match self.tie {
            Some(Tie::Choice) => true,
            Some(Tie::Range(end)) => label.role != Some(end),
            None if limit.is_some() => label.bound != limit,
            None => {
                self.follows("by until till between")
                    && label.role.is_none()
                    && label.bound.is_none()
            }
        }
    }

    fn moment_fit(&self, label: &Label, asked: bool) -> Option<usize> {
        if self.is_open_for(label) {
            return None;
        }
        let said = if let Some(Tie::Range(end)) = self.tie {
            Some(end)
        } else if self.follows("to until till through") {
            Some(Role::End)
        } else if self.follows("from between") {
            Some(Role::Start)
        } else {
            role(&self.before, self.kind).or_else(|| role(&self.turn.asked, self.kind))
        };
        match (label.role, said) {
            (Some(own), Some(said)) => (own == said).then_some(3),
            (Some(Role::Birth | Role::End), None) | (None, Some(Role::Birth)) => None,
            _ => Some(1 + usize::from(asked)),
        }
    }

    fn read(&self, label: &Label) -> Option<String> {
        let expect = &label.field.expect;
        let typed = Expect {
            kind: label.kind,
            ..expect.clone()
        };
        let value = typed.read(&Heard::typed(self.text)).value?;
        // A field with no type keeps a date or a time in the caller's words.
        let as_said = expect.kind == Kind::Text && matches!(label.kind, Kind::Date | Kind::Time);
        Some(if as_said { self.text.to_owned() } else { value })
    }
}
