//! Fills a name slot, from an answer to a question or from a caller's introduction.

use super::CallerTurn;
use super::slot_label::{SlotLabel, is_other};
use crate::AnswerKind;
use crate::knowledge::stemming::content_words;
use crate::speakable::{is_month, is_weekday};
use crate::words::{self, Word};

/// A name follows these, however it is written.
const INTRODUCTIONS: &str = "my name is, my names, my full name is, my first name is, my last name is, my surname is, \
    under the name of, under the name, in the name of, by the name of";
/// These also come before other things, so a name after them must be capitalised.
const WEAK_INTRODUCTIONS: &str = "this is, im, i am, its, it is, under, the name is, the names, first name is, last name is, \
    surname is, call me, the name, on name, named me";
/// When one of these is mentioned, a full name after "for" or "by" is the booking's holder.
const BOOKINGS: &str = "booking, booked, reservation, reserved, appointment, table, order";

/// The name given most recently, or the part of it that the slot wants.
pub fn value(label: &SlotLabel, turns: &[CallerTurn]) -> Option<String> {
    let read = |text: &str| label.slot.expect.read_as(AnswerKind::Name, text);
    let wanted = part(&label.name);
    // A booking's holder is taken for the caller only if the caller gives no name of their own.
    let is_named = |turn: &CallerTurn| label.is_asked(turn) || introduced(&turn.words).is_some();
    let own_only = turns.iter().any(is_named) || label.slot.description.contains("caller");
    let names = turns.iter().filter_map(|turn| {
        let asked = label.is_asked(turn);
        let said = match label.wants_another_name() {
            true => related(label, &turn.words),
            false => introduced(&turn.words)
                .or_else(|| holder(&turn.words).filter(|_| asked || !own_only)),
        };
        let said = said.and_then(|name| read(&words::written(name)));
        let is_theirs = label.wants_another_name()
            || !turn
                .words
                .iter()
                .any(|word| is_other(word) && !is_written_as_name(word));
        let whole = || read(turn.text).filter(|_| asked && is_theirs);
        // A spelling that follows the name is in the whole turn only.
        let name = match (said, whole()) {
            (Some(said), Some(whole)) if whole.split(' ').count() == said.split(' ').count() => {
                whole
            }
            (said, whole) => said.or(whole)?,
        };
        Some((
            part(&turn.words).or(part(&turn.asked).filter(|_| asked)),
            name,
        ))
    });
    let (mut first, mut last) = (None, None);
    for (given, name) in names {
        match (given, name.split_once(' ')) {
            (Some(NamePart::Last), _) => last = Some(name),
            (_, Some((own, family))) => {
                (first, last) = (Some(own.to_owned()), Some(family.to_owned()))
            }
            (_, None) if first.as_ref() == Some(&name) => {}
            (Some(NamePart::First), None) => first = Some(name),
            (None, None) => (first, last) = (Some(name), None),
        }
    }
    match (wanted, first, last) {
        (Some(NamePart::First), first, _) => first,
        (Some(NamePart::Last), _, last) => last,
        (None, Some(first), Some(last)) => Some(format!("{first} {last}")),
        (None, first, last) => first.or(last),
    }
}

#[derive(Clone, Copy)]
enum NamePart {
    First,
    Last,
}

fn part(words: &[Word]) -> Option<NamePart> {
    let first = words::contains(words, "first name, firstname, given name, first and");
    match (
        first,
        words::contains(words, "last name, lastname, surname, family name"),
    ) {
        (true, false) => Some(NamePart::First),
        (false, true) => Some(NamePart::Last),
        _ => None,
    }
}

fn introduced(all: &[Word]) -> Option<&[Word]> {
    (0..all.len()).rev().find_map(|at| {
        let after =
            |phrases| words::starts_with(&all[at..], phrases).map(|length| &all[at + length..]);
        if let Some(rest) = after(INTRODUCTIONS) {
            let clause = rest.chunk_by(|_, next| !next.starts_clause()).next();
            return capitalised(rest).or(clause);
        }
        // "His name is Rex" and "my dentist, it's Dr. Lee" give no caller's name.
        let earlier = &all[at.saturating_sub(4)..at];
        let is_anothers = earlier.iter().any(is_other) && !all[at].is("im i")
            || earlier
                .last()
                .is_some_and(|word| word.raw.ends_with("'s") && !word.is("its thats"))
            || after("under dr, under doctor").is_some();
        let ahead = || {
            let name = capitalised(&all[at..]).filter(|_| at == 0 || all[at].starts_clause())?;
            words::starts_with(
                &all[at + name.len()..],
                "here, speaking, is my name, that is my name, is the name",
            )
            .map(|_| name)
        };
        after(WEAK_INTRODUCTIONS)
            .filter(|_| !is_anothers)
            .and_then(capitalised)
            .or_else(ahead)
    })
}

/// The name that a booking is for.
fn holder(all: &[Word]) -> Option<&[Word]> {
    let name = (0..all.len()).rev().find_map(|at| {
        let rest = &all[at + 1..];
        match all[at].text.as_str() {
            _ if rest.first()?.is("dr doctor") => None,
            "for" | "by" => capitalised(rest).filter(|name| name.len() == 2),
            "under" => uncapitalised(rest),
            _ => None,
        }
    });
    name.filter(|_| words::contains(all, BOOKINGS))
}

/// The name in "my son Tom" or "my son's name is Tom", for a slot about that person.
fn related<'a>(label: &SlotLabel, all: &'a [Word]) -> Option<&'a [Word]> {
    (0..all.len()).rev().find_map(|at| {
        let fits = is_other(&all[at]) && label.shared_terms(&all[at..=at]) > 0;
        let rest = words::after_leading(&all[at + 1..], "name, is, called, named");
        capitalised(rest).filter(|_| fits)
    })
}

fn is_written_as_name(word: &Word) -> bool {
    word.is_capitalised() && !word.is("his her their hes shes she")
}

/// One or two words, typed in lower case, that are all there is before a pause or a stop word.
fn uncapitalised(all: &[Word]) -> Option<&[Word]> {
    let is_name = |(at, word): &(usize, &Word)| {
        (*at == 0 || !word.starts_clause())
            && !word.is_figure()
            && !word.is("name warranty")
            && !content_words(&word.raw).is_empty()
    };
    let length = all.iter().enumerate().take_while(is_name).count();
    (1..=2).contains(&length).then(|| &all[..length])
}

/// The words at the start that are written as a person's name is.
fn capitalised(all: &[Word]) -> Option<&[Word]> {
    let is_name = |(at, word): &(usize, &Word)| {
        word.is_capitalised()
            && word.raw.chars().any(char::is_lowercase)
            && !word.raw.ends_with("'s")
            && !is_weekday(&word.text)
            && !word.is("im ive id ill is was hi hello mon tue wed thu fri sat")
            && (*at == 0 || !word.starts_clause() || all[at - 1].is("mr mrs ms dr"))
    };
    let name = &all[..all.iter().enumerate().take_while(is_name).count()];
    let is_date = matches!(name, [only] if is_month(&only.text) || only.is("may march"));
    // "This is Anna Lee's husband."
    let owns = all.get(name.len()).is_some_and(|next| {
        next.raw.ends_with("'s") && next.is_capitalised() && !next.starts_clause()
    });
    (!is_date && !owns && !content_words(&words::written(name)).is_empty()).then_some(name)
}
