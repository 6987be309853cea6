//! The caller's name, where it was asked for or they gave it as theirs.

use super::Turn;
use super::label::Label;
use crate::language::answer::words::{self, Word};
use crate::language::knowledge::terms::telling;
use crate::language::speakable::{is_month, is_weekday};
use crate::language::{Expect, Heard, Kind};

/// A name follows these, however it is written.
const INTRODUCTIONS: &str = "my name is, my names, my full name is, my first name is, my last name is, my surname is, \
    under the name of, under the name, in the name of, by the name of";
/// These introduce much besides, so a name after them must be written as one.
const WEAK_INTRODUCTIONS: &str = "this is, im, i am, its, it is, under, the name is, the names, first name is, last name is, \
    surname is, call me, the name, on name, named me";
/// In talk of these, a full name after "for" or "by" is whose they are.
const BOOKINGS: &str = "booking, booked, reservation, reserved, appointment, table, order";

/// The last name given, or the part of it that the field wants.
pub fn value(label: &Label, turns: &[Turn]) -> Option<String> {
    let expect = Expect {
        kind: Kind::Name,
        ..label.field.expect.clone()
    };
    let read = |text: &str| expect.read(&Heard::typed(text)).value;
    let wanted = part(&label.name);
    let names = turns.iter().filter_map(|turn| {
        let asked = label.is_asked(turn);
        let said = introduced(&turn.words).and_then(|name| read(&words::written(name)));
        let whole = || read(turn.text).filter(|_| asked);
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
            (Some(Part::Last), _) => last = Some(name),
            (_, Some((own, family))) => {
                (first, last) = (Some(own.to_owned()), Some(family.to_owned()))
            }
            (_, None) if first.as_ref() == Some(&name) => {}
            (Some(Part::First), None) => first = Some(name),
            (None, None) => (first, last) = (Some(name), None),
        }
    }
    match (wanted, first, last) {
        (Some(Part::First), first, _) => first,
        (Some(Part::Last), _, last) => last,
        (None, Some(first), Some(last)) => Some(format!("{first} {last}")),
        (None, first, last) => first.or(last),
    }
}

#[derive(Clone, Copy)]
enum Part {
    First,
    Last,
}

fn part(words: &[Word]) -> Option<Part> {
    let first = words::contains(words, "first name, firstname, given name, first and");
    match (
        first,
        words::contains(words, "last name, lastname, surname, family name"),
    ) {
        (true, false) => Some(Part::First),
        (false, true) => Some(Part::Last),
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
        // "His name is Rex" and "my dog's name is Rex" give no caller's name.
        let is_anothers =
            at > 0 && (all[at - 1].is("his her their") || all[at - 1].raw.ends_with("'s"));
        let ahead = || {
            let name = capitalised(&all[at..]).filter(|_| at == 0 || all[at].starts_clause())?;
            words::starts_with(
                &all[at + name.len()..],
                "here, speaking, is my name, that is my name, is the name",
            )
            .map(|_| name)
        };
        let holder = || {
            let name = after("for, by")
                .and_then(capitalised)
                .filter(|name| name.len() == 2);
            name.or_else(|| uncapitalised(after("under")?))
                .filter(|_| words::contains(all, BOOKINGS))
        };
        after(WEAK_INTRODUCTIONS)
            .filter(|_| !is_anothers)
            .and_then(capitalised)
            .or_else(ahead)
            .or_else(holder)
    })
}

/// One or two words, typed in lower case, that are all there is before a pause or a small word.
fn uncapitalised(all: &[Word]) -> Option<&[Word]> {
    let is_name = |(at, word): &(usize, &Word)| {
        (*at == 0 || !word.starts_clause())
            && !word.is_figure()
            && !word.is("name warranty")
            && !telling(&word.raw).is_empty()
    };
    let length = all.iter().enumerate().take_while(is_name).count();
    (1..=2).contains(&length).then(|| &all[..length])
}

/// The words at the start that are written as a person's name is.
fn capitalised(all: &[Word]) -> Option<&[Word]> {
    let is_name = |(at, word): &(usize, &Word)| {
        word.raw.starts_with(char::is_uppercase)
            && word.raw.chars().any(char::is_lowercase)
            && !word.raw.ends_with("'s")
            && !is_weekday(&word.text)
            && !word.is("im ive id ill hi hello mon tue wed thu fri sat")
            && (*at == 0 || !word.starts_clause() || all[at - 1].is("mr mrs ms dr"))
    };
    let name = &all[..all.iter().enumerate().take_while(is_name).count()];
    let is_date = matches!(name, [only] if is_month(&only.text) || only.is("may march"));
    (!is_date && !telling(&words::written(name)).is_empty()).then_some(name)
}
