//! Expands phone numbers for speech, digit by digit in the groups that they are written in.

use std::sync::LazyLock;

use regex::Regex;

use super::cues::{PRICE_CUES, counts_something, is_code, unit};
use super::listed;
use super::numbers::{grouped, is_number_word};
use super::rule::{Around, anchored};

/// Words after which a number is one to call.
const CALL_CUES: &str = "call calling dial dialling dialing ring phone telephone text sms fax mobile cell whatsapp \
    freephone freecall line helpline hotline lifeline switchboard number emergency emergencies nhs police ambulance";
/// Words after which a number is a quantity, whatever came before them.
const QUANTITY_CUES: &str = "about around over under than of only nearly almost all have has minus";
/// Emergency, health and information lines of North America, Europe and Australasia.
const SERVICES: &str = "111 112 211 311 411 511 611 711 811 911 988 999";
/// More such lines, whose numbers are as often a temperature, a count or a road.
const LESSER_SERVICES: &str = "101 105 106 110 113 116 117 118 119";
/// E.164's limit, with room for a dialling prefix or a card's number.
const MAX_DIGITS: usize = 19;

static FIRST: LazyLock<Regex> =
    LazyLock::new(|| anchored(r"()(\(\+?\d{2,5}\)|\(\+\d\)|\+ ?\(\d{1,3}\)|\+?\d{1,19})"));
static NEXT: LazyLock<Regex> =
    LazyLock::new(|| anchored(r"( ?(?:[-/]|(?u:[·•])) ?|[. ]?)(\(\d{1,5}\)|\d{1,19})"));
static LETTERS: LazyLock<Regex> =
    LazyLock::new(|| anchored(r"([-. ]?)([a-z][a-z\d]{0,15}(?:-[a-z\d]{1,15}){0,3})\b"));
static EXTENSION: LazyLock<Regex> = LazyLock::new(|| anchored(r",? ?x\.? ?(\d{1,6})\b"));

struct Group<'a> {
    separator: &'a str,
    digits: &'a str,
    /// Its end in the text, in bytes.
    end: usize,
}

fn digit_count(groups: &[Group]) -> usize {
    groups.iter().map(|group| group.digits.len()).sum()
}

/// The groups of digits that `text` starts with, as far as they can be one number.
fn groups(text: &str) -> Vec<Group<'_>> {
    let is_international =
        text.starts_with('+') || text.starts_with("(+") || text.starts_with("00");
    let enough = if is_international { 10 } else { 7 };
    let (mut groups, mut end) = (Vec::<Group>::new(), 0);
    while let Some(found) = (if end == 0 { &FIRST } else { &NEXT }).captures(&text[end..]) {
        let (_, [separator, written]) = found.extract();
        let so_far = digit_count(&groups);
        // What follows a whole number, after a wider gap than it has itself, is something else.
        let is_wider = separator.len() > 1 && separator.contains(' ')
            || separator == " "
                && groups
                    .last()
                    .is_some_and(|last| listed("- .", last.separator));
        let is_fraction = separator.contains('/') && !text.starts_with(['0', '+', '(']);
        if so_far >= enough && is_wider || is_fraction || so_far >= MAX_DIGITS {
            break;
        }
        end += found[0].len();
        // The trunk prefix in "+44 (0)20" is not dialled after a country's code.
        if !(is_international && written == "(0)") {
            let digits = written.trim_matches(|c: char| !c.is_ascii_digit());
            groups.push(Group {
                separator,
                digits,
                end,
            });
        }
    }
    groups
}

/// The length in bytes of the phone number or grouped code that `around.after` starts with, and its words.
pub(super) fn read(around: &Around) -> Option<(usize, String)> {
    let text = around.after;
    let groups = groups(text);
    let after = |count: usize| around.with_after(&text[groups[count - 1].end..]);
    let fits = |count: &usize| {
        let rest = after(*count).after;
        let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || c == '%')
            || (rest.strip_prefix([':', ','])).is_some_and(|on| on.starts_with(char::is_numeric));
        (!goes_on || EXTENSION.is_match(rest))
            && is_number(
                &text[..groups[count - 1].end],
                &groups[..*count],
                &after(*count),
            )
    };
    let mut counts = (1..=groups.len()).rev().filter(fits);
    let (count, tail) = match counts.next() {
        // In "0123 456789 24 hours a day", the last group counts the hours.
        Some(count) if groups[count - 1].digits.len() <= 2 && counts_something(&after(count)) => {
            (counts.next().unwrap_or(count), None)
        }
        Some(count) if count == groups.len() && digit_count(&groups) >= 10 => (count, None),
        count => match vanity(&groups, &text[groups.last()?.end..]) {
            Some(letters) => (groups.len(), Some(letters)),
            None => (count?, None),
        },
    };
    let extension = || {
        let found = EXTENSION.captures(after(count).after)?;
        Some((found[0].len(), format!("extension {}", grouped(&found[1]))))
    };
    let (more, tail) = tail.or_else(extension).unzip();
    let spoken = groups[..count].iter().map(|group| grouped(group.digits));
    let plus = if text.trim_start_matches('(').starts_with('+') {
        "plus "
    } else {
        ""
    };
    let is_spelled = count == 3 && digit_count(&groups[..count]) == 3;
    let pause = if is_spelled { " " } else { ", " };
    Some((
        groups[count - 1].end + more.unwrap_or(0),
        format!("{plus}{}", Vec::from_iter(spoken.chain(tail)).join(pause)),
    ))
}

/// Whether groups have a phone number's shape, or follow a word such as "call" or "account".
fn is_number(written: &str, groups: &[Group], around: &Around) -> bool {
    let sizes: Vec<_> = groups.iter().map(|group| group.digits.len()).collect();
    let (first, is_long) = (groups[0].digits, digit_count(groups) >= 7);
    let is_called = around.follows(CALL_CUES, 4) && !counts_something(around);
    let all = |test: fn(&str) -> bool| groups.iter().all(|group| test(group.digits));
    let is_round = all(|digits| digits.ends_with("00"))
        || all(|digits| digits.ends_with('0')) && counts_something(around);
    let is_range = written.contains(" - ") || listed("extensions rooms", around.previous());
    match sizes[..] {
        _ if written.starts_with('+') || written.starts_with("(+") => is_long,
        [_] => is_long && EXTENSION.is_match(around.after),
        [_, _] if written.contains('.') => is_long && is_called,
        _ if is_long && (first.starts_with('0') || written.contains('(')) => true,
        [_, _] if is_range => false,
        _ if is_long && is_called
            || is_code(around) && (is_long || !written.contains([' ', '.'])) =>
        {
            true
        }
        // Europe's 116 123, and Australia's 13 11 14.
        [3, 3] | [2, 2, 2] | [2, 4] => {
            (first == "116" || first.starts_with("13") || is_called)
                && !is_round
                && !counts_something(around)
        }
        // "9-1-1".
        [1, 1, 1] if listed(SERVICES, &written.replace('-', "")) => true,
        [3, 4] => !is_round,
        [4, 4] => {
            !all(|digits| digits.starts_with("19") || digits.starts_with("20"))
                && !all(|digits| digits.ends_with('0'))
        }
        [3, 3, 4] | [1, 3, 3, 4] | [5, 4] | [4, 3, 3] | [4, 4..=6, 4..=6, ..] => true,
        [_, _, _, ..] if !written.contains(' ') => is_long,
        [_, _, _, ..] => {
            digit_count(groups) >= 8
                && !written.ends_with("000")
                && !written.contains(['.', '-'])
                && all(|digits| digits.len() > 1)
        }
        _ => false,
    }
}

/// The length and the words of letters that finish a number, as in "1-800-FLOWERS".
fn vanity(groups: &[Group], after: &str) -> Option<(usize, String)> {
    let found = LETTERS.captures(after)?;
    let (_, [separator, letters]) = found.extract();
    let digits: Vec<_> = groups.iter().map(|group| group.digits).collect();
    let is_capital = !letters.contains(char::is_lowercase);
    let keys = digit_count(groups) + letters.replace('-', "").len();
    let is_joined = separator != " ";
    let is_vanity = match digits[..] {
        ["1", code, ..] if code.len() == 3 => keys >= 11 && (is_capital || separator == "-"),
        ["1300" | "1800" | "0800" | "0508", ..] => is_capital && keys >= 10,
        ["13"] => is_capital && keys == 6 && is_joined,
        [code, _, ..] if code.len() == 3 => is_capital && keys >= 7 && (is_joined || keys == 10),
        [code] if code.len() == 3 => {
            let is_marked = separator == "-" || groups[0].end > code.len();
            is_capital && is_marked && (keys == 7 || keys >= 10)
        }
        _ => false,
    };
    let is_whole = digit_count(groups) >= 7 && !is_joined;
    let runs = (letters.as_bytes())
        .chunk_by(|a, b| {
            a.is_ascii_alphabetic() == b.is_ascii_alphabetic() && *a != b'-' && *b != b'-'
        })
        .filter_map(|run| str::from_utf8(run).ok());
    let words = runs.map(|run| match run.contains(|c| "aeiouyAEIOUY".contains(c)) {
        true => run.to_lowercase(),
        false => grouped(run),
    });
    (is_vanity && !is_whole).then(|| (found[0].len(), Vec::from_iter(words).join(" ")))
}

/// Whether a lone number is one to call, as "988" and "text 60300" are.
pub(super) fn is_short_number(digits: &str, around: &Around) -> bool {
    let previous = around.previous();
    let is_service = listed(SERVICES, digits)
        || listed(LESSER_SERVICES, digits) && around.follows(CALL_CUES, usize::MAX);
    let is_in_range = around.after.starts_with('-')
        && !around.after[1..].starts_with(char::is_alphabetic)
        || previous == "to" && around.sentence().nth(1).is_some_and(is_number_word);
    let is_quantity = counts_something(around)
        || is_in_range
        || listed(QUANTITY_CUES, previous)
        || around.follows(PRICE_CUES, 3)
        || !is_service
            && around.after.starts_with(' ')
            && listed("a an per each plus", around.next());
    let is_year = digits.len() == 4 && listed("in since", previous);
    let is_dialled = listed("call ring dial text", previous);
    let is_house = around.after.starts_with(' ') && around.next().starts_with(char::is_uppercase);
    let is_cued = match digits.len() {
        2 => is_dialled && unit(around.next(), true).is_none(),
        // "Line 400" and "number 120" are places in a list.
        3 if listed("line number", previous) => false,
        // "Call us at 250 Park Avenue".
        3 if !is_dialled && is_house => false,
        _ => around.follows(CALL_CUES, 4),
    };
    is_service && is_dialled || !is_quantity && !is_year && (is_service || is_cued)
}

/// Whether a slash stands between two service numbers: "999/112".
pub(super) fn are_alternatives(before: &str, after: &str) -> bool {
    let is_mark = |c: char| !c.is_ascii_digit();
    let ends = [
        before.trim_end().rsplit(is_mark).next(),
        after.trim_start().split(is_mark).next(),
    ];
    ends.into_iter()
        .flatten()
        .all(|digits| listed(SERVICES, digits) || listed(LESSER_SERVICES, digits))
}
