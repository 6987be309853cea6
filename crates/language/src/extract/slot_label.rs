//! Infers from a slot's name and description its kind, its role and the words that identify it.

use super::{CallerTurn, Slot};
use crate::AnswerKind;
use crate::AnswerKind::*;
use crate::answer::bound::Bound;
use crate::knowledge::stemming::{terms, terms_of};
use crate::words::{self, Word, Words};

/// Words that any slot's description may hold.
const GENERAL: &str = "caller customer client user call number date time day name value given said mentioned \
    wanted requested preferred desired full best total count amount whether asks";

/// People whom a caller speaks of.
const OTHERS: &str = "wife husband partner son daughter child kid baby mother mom mum father dad sister brother friend \
    neighbor neighbour colleague boss landlord tenant doctor dentist lawyer vet pet dog cat recipient spouse";

/// Whether a word names somebody else, as "wife" and "wife's" do.
pub fn is_other(word: &Word) -> bool {
    let single = word.text.strip_suffix('s').unwrap_or(&word.text);
    word.is("he she his her their hes shes") || OTHERS.split(' ').any(|other| other == single)
}

/// What tells a value from others of its kind, as check-in and check-out dates differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotRole {
    Birth,
    Start,
    End,
    People,
    Adults,
    Children,
}

/// Each role, with the words that name it in a slot or a question.
const ROLES: [(SlotRole, &str); 6] = [
    (SlotRole::Birth, "birth, born, dob, birthday, birthdate"),
    (
        SlotRole::End,
        "check out, checkout, checking out, departure, depart, departing, leave, leaving, end, ends, ending, until, till, return, returning, date to, to date, time to",
    ),
    (
        SlotRole::Start,
        "check in, checkin, checking in, arrival, arrive, arrives, arriving, start, starts, starting, begin, beginning, date from, from date, time from",
    ),
    (
        SlotRole::Children,
        "children, child, kids, kid, infants, babies, baby",
    ),
    (SlotRole::Adults, "adults, adult, grown ups"),
    (
        SlotRole::People,
        "people, persons, person, guests, guest, party, diners, covers, attendees, passengers, seats, group, of us, of you",
    ),
];

/// The role that the words name for a value of some kind.
pub fn role(words: &[Word], kind: AnswerKind) -> Option<SlotRole> {
    let roles = match kind {
        Date | Time => &ROLES[..3],
        Number => &ROLES[3..],
        _ => &[],
    };
    let found = roles
        .iter()
        .find(|(_, names)| words::contains(words, names));
    found.map(|(role, _)| *role)
}

pub struct SlotLabel<'a> {
    pub slot: &'a Slot,
    /// The slot's own kind, or for plain text the kind that its name implies.
    pub kind: AnswerKind,
    pub role: Option<SlotRole>,
    /// Set if it asks for a limit, as a deadline does.
    pub bound: Option<Bound>,
    /// The words of its name.
    pub name: Vec<Word>,
    /// The stems that tell it from other slots: those of its name, then of its description.
    pub terms: Vec<String>,
}

impl<'a> SlotLabel<'a> {
    pub fn new(slot: &'a Slot) -> SlotLabel<'a> {
        let name = words::split(&spaced(&slot.name));
        let description = words::split(&slot.description);
        let kind = match slot.expect.kind {
            Text | Name if !slot.expect.choices.is_empty() => Text,
            Text => implied_kind(&name),
            kind => kind,
        };
        let general = terms(GENERAL);
        let mut own = terms(&format!("{} {}", words::written(&name), slot.description));
        own.retain(|term| !general.contains(term));
        let says =
            |phrases| words::contains(&name, phrases) || words::contains(&description, phrases);
        let bounds = [
            ("earliest, not before", Bound::Lower),
            ("latest, deadline, due, needed by, need by", Bound::Upper),
        ];
        SlotLabel {
            bound: bounds
                .into_iter()
                .find_map(|(names, bound)| says(names).then_some(bound)),
            role: role(&name, kind).or_else(|| role(&description, kind)),
            terms: own,
            slot,
            kind,
            name,
        }
    }

    /// Whether it wants the name of someone other than the caller.
    pub fn wants_another_name(&self) -> bool {
        let description = words::split(&self.slot.description);
        let names_other = |word: &Word| is_other(word) && !word.is("their his her he she");
        self.name.iter().chain(&description).any(names_other)
            || words::contains(
                &description,
                "speak to, talk to, to reach, message is for, asked for",
            )
    }

    /// How many of the slot's own terms are among the words.
    pub fn shared_terms(&self, words: &[Word]) -> usize {
        let said = terms_of(words);
        self.terms.iter().filter(|term| said.contains(term)).count()
    }

    /// Whether a turn answers a question that asked for this slot.
    pub fn is_asked(&self, turn: &CallerTurn) -> bool {
        let has = |phrases| words::contains(&turn.asked, phrases);
        let role = role(&turn.asked, self.kind);
        let same_role = role == self.role || role != Some(SlotRole::Birth) && self.role.is_none();
        let names_it = || {
            let (said, name) = (terms_of(&turn.asked), terms_of(&self.name));
            !name.is_empty() && name.iter().all(|term| said.contains(term))
        };
        match self.kind {
            Date => same_role && has("date, day, when, birthday"),
            Time => same_role && has("time, when"),
            Email => has("email, e mail"),
            Phone => has(
                "phone, telephone, mobile, cell, reach you, call you, callback, call back, your number, what number",
            ),
            Name => {
                let other = turn.asked.iter().find(|word| is_other(word));
                let seeks = has(
                    "speak to, speak with, talk to, to see, to reach, message for, looking for, calling for",
                );
                let is_ours = match self.wants_another_name() {
                    true => self.shared_terms(&turn.asked) > 0,
                    false => other.is_none() && !seeks && !has("company, business, street"),
                };
                has("name, who, whom, whos, surname") && is_ours
            }
            Number if self.role.is_some() => role == self.role,
            Number | Digits | Spelling => self.shared_terms(&turn.asked) > 0,
            Text | YesNo => names_it() || self.shared_terms(&turn.asked) > self.terms.len() / 2,
        }
    }
}

/// "callbackNumber" and "callback_number" as two words.
fn spaced(name: &str) -> String {
    let mut text = String::new();
    for c in name.chars() {
        if c.is_uppercase() && text.ends_with(char::is_lowercase) {
            text.push(' ');
        }
        text.push(if c == '_' { ' ' } else { c });
    }
    text
}

/// Authors often give a slot no type, and leave its name to say it.
fn implied_kind(name: &[Word]) -> AnswerKind {
    let has = |phrases| words::contains(name, phrases);
    let of_person = "name surname firstname lastname first last given family full caller callers customer client contact patient guest person user your the";
    if has("email, e mail") {
        Email
    } else if has("phone, telephone, mobile, callback number, call back number, contact number") {
        Phone
    } else if has("name, surname, firstname, lastname") && name.has_only(of_person) {
        Name
    } else if has("date, day, dob, birthday") {
        Date
    } else if has("time") {
        Time
    } else if has(
        "number of, how many, size, count, quantity, people, guests, adults, children, nights",
    ) {
        Number
    } else {
        Text
    }
}
