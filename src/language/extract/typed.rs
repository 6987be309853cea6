//! Gives each date, time, address and number that a caller said to the field that it belongs to.

use super::label::{Label, Role, role};
use super::{Turn, spans, whose};
use crate::language::answer::words::{self, Word};
use crate::language::{Expect, Heard, Kind};

/// How many words before a value can say what it is.
const REACH: usize = 5;
/// What a count of people may be followed by, when nothing says what is counted.
const AFTER_COUNT: &str = "at on in for please and with this next tomorrow today tonight from under to is if around instead outside inside outdoors indoors total altogether i we then";

/// One thing that the caller said, with the words around it.
struct Mention<'a> {
    turn: &'a Turn<'a>,
    kind: Kind,
    text: &'a str,
    before: Vec<Word>,
    /// All of its clause that comes before it.
    clause: Vec<Word>,
    after: Vec<Word>,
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
        let after = words::split(&turn.text[range.end..to]).into_iter();
        Mention {
            turn,
            kind: spans[at].kind,
            text: &turn.text[range.clone()],
            clause: clause_before(&turn.text[..range.start]),
            before,
            after: after
                .take_while(|word| !word.starts_clause())
                .take(2)
                .collect(),
        }
    };
    (0..spans.len())
        .map(mention)
        .filter(|mention| !mention.is_denied())
        .collect()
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

    fn is_denied(&self) -> bool {
        let mut before = self.before.clone();
        while before.pop_if(|word| word.is("the on at for")).is_some() {}
        let last = &before[before.len().saturating_sub(2)..];
        last.last().is_some_and(|word| word.is("not except"))
            || words::contains(
                last,
                "instead of, rather than, cant do, cant make, cannot do",
            )
            || words::starts_with(&self.after, "doesnt, wont, isnt, is no, does not").is_some()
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
                !words::contains(&self.before, other)
                    && (asked || !words::contains(&self.turn.asked, other))
            }
            (Kind::Digits, Kind::Number | Kind::Phone) => asked || named > 0,
            (Kind::Time | Kind::Date, Kind::Number) => asked && is_bare && !self.follows("for of"),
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
                    || self.follows("and") && words::contains(&self.before, "me, myself")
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

    fn moment_fit(&self, label: &Label, asked: bool) -> Option<usize> {
        let said = if self.follows("to until till through") {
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
