//! Decides whether a dash is a range or a pause: "9am - 5pm", but "Saturday - 9am".

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::days::DAY;
use super::money::with_point;
use super::rule::anchored;

/// What stands at one side of a dash.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Money,
    Time,
    Date,
    Month,
    /// A number with a unit, or of things.
    Measure,
    Number,
}

const MONTH: &str = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|\
                     sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const NTH: &str = "(?:st|nd|rd|th)";
const UNIT: &str = "(?:sec|second|min|minute|hr|hour|day|night|wk|week|month|yr|year|kg|g|lb|oz|km|m|cm|mm|mile|ft|ml|l)s?";
/// No end of a range is longer.
const END_BYTES: usize = 48;

fn at_end(pattern: &str) -> Regex {
    Regex::new(&format!("(?i-u:{pattern})$")).expect("a fixed pattern")
}

static LEFT: LazyLock<[(Operand, Regex); 6]> = LazyLock::new(|| {
    [
        (Operand::Money, r"(?:(?u:[$£€¥₹])|\b(?-i:[A-Z]{2}D|EUR|GBP|CHF)) ?[\d.,']+[km]?|\d ?(?:(?u:[£€¢])|euros?|eur|chf|kr)|\d\d[pc]".to_owned()),
        (Operand::Time, r"\d ?(?:[ap]\.?m\.?|h)|\d[ap]|\d[:h]\d\d|\d{4} ?hrs|noon|midday|midnight|o'clock".to_owned()),
        (Operand::Date, format!(r"\b{MONTH}\.? \d\d?{NTH}?(?:,? \d{{4}})?|\d{NTH}? (?:of )?{MONTH}\.?(?: \d{{4}})?|\d/\d+|\d{NTH}|\d{{4}}-\d\d-\d\d|\d\.\d\d?\.\d{{4}}")),
        (Operand::Month, format!(r"\b{MONTH}\.?(?: \d{{4}})?")),
        (Operand::Measure, format!(r"\d ?{UNIT}\.?|(?u:°) ?[cf]?")),
        (Operand::Number, r"[\d%]|(?u:[½¼¾])".to_owned()),
    ]
    .map(|(end, pattern)| (end, at_end(&pattern)))
});

static RIGHT: LazyLock<[(Operand, Regex); 6]> = LazyLock::new(|| {
    let day = format!(r"(?:{DAY}\.?,? )?");
    [
        (Operand::Money, r"(?:(?-i:[A-Z]{0,2})(?u:[$£€¥₹])|(?-i:[A-Z]{2}D|EUR|GBP|CHF)) ?[\d.]|\d\d[pc]\b".to_owned()),
        (Operand::Date, format!(r"{day}(?:{MONTH}\.? \d\d?{NTH}?\b|\d\d?{NTH}? (?:of )?{MONTH}\b|\d\d?{NTH}\b|\d+/\d|\d{{4}}-\d\d-\d\d|\d\d?\.\d\d?\.\d{{4}})")),
        (Operand::Time, format!(r"{day}(?:\d[\d:.]* ?(?:[ap]\.?m|h)\b|\d[\d.]*[ap]\b|\d\d?[:h]\d\d|\d{{4}} ?hrs|(?:12 ?)?(?:noon|midday|midnight)\b)|(?:close|closing|late|dusk)(?:[,.;)]|$| (?:{DAY}|daily|on|every)\b)")),
        (Operand::Month, format!(r"{MONTH}\b")),
        (Operand::Measure, format!(r"\d[\d.,]*(?:[ -]?{UNIT}\b|(?-i: [a-z]{{3,}}s\b))")),
        (Operand::Number, r"\d".to_owned()),
    ]
    .map(|(end, pattern)| (end, anchored(&pattern)))
});

/// What comes before is whole already: a range, a phone number, or a numbered thing.
static COMPLETE_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    at_end(
        r"(?:(?:\d|\d ?[ap]\.?m?\.?|\dh|noon) ?-| to) ?(?u:[$£€])?\d[\d:.,h]*(?: ?[ap]\.?m?\.?)?|\d[ )]\d{3,}|\d{7}|\b(?:option|step|press|room|suite|level|floor|line|zone|band|tier|plan|ext\.?|extension) \d+",
    )
});
/// What comes after is a range of its own.
static RANGE_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    anchored(&format!(
        r"(?:{DAY}\.? )?(?u:[$£€])?\d[\d:.,h]*(?: ?[ap]\.?m?\.?)?(?:-| to )(?u:[$£€])?\d"
    ))
});
/// "Surnames A-K".
static LETTER: LazyLock<Regex> =
    LazyLock::new(|| at_end(r"\b(?:(?:sur)?names|letters|rows|from) (?-i:[A-Y])"));

/// The figures at the two sides of a dash. One with a scale, or in pence, cannot be compared as it is written.
static LAST_FIGURE: LazyLock<Regex> =
    LazyLock::new(|| at_end(r"(\d(?:[\d.,']| \d{3})*)(?: ?(?u:[£€%])| [a-z]+)?"));
static FIRST_FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    anchored(r"(?u:\D*)(\d(?:[.,']?\d| \d{3})*)(?<scale> ?(?:k|m|bn|thousand|million|billion)\b)?")
});

/// Whether the second figure is the smaller, as in "$25 - $10 of it is refundable".
fn descends(before: &str, after: &str, left: Operand, right: Operand) -> Option<bool> {
    let value = |found: Captures| with_point(&found[1], true).parse::<f64>().ok();
    let from = value(LAST_FIGURE.captures(before)?)?;
    let until = value((FIRST_FIGURE.captures(after)).filter(|it| it.name("scale").is_none())?)?;
    // Hours begin again, and a year may lose its century.
    let wraps = (left, right) == (Operand::Number, Operand::Number)
        && (from <= 24.0 || from >= 1900.0 && until > from % 100.0 && until < 100.0);
    Some(until < from && !wraps)
}

/// Whether the dash between `before` and `after` is said as "to".
pub(super) fn joins(before: &str, after: &str) -> bool {
    let is_tight = !before.ends_with(' ') && !after.starts_with(' ');
    let (before, after) = (before.trim_end(), after.trim_start());
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(END_BYTES))..];
    let after = &after[..after.floor_char_boundary(END_BYTES)];
    let kind = |kinds: &[(Operand, Regex)], text| {
        let found = kinds.iter().find(|(_, pattern)| pattern.is_match(text));
        found.map(|(end, _)| *end)
    };
    let Some((left, right)) = kind(&*LEFT, before).zip(kind(&*RIGHT, after)) else {
        let word = after.split(|c: char| !c.is_alphanumeric()).next();
        return LETTER.is_match(before) && word.is_some_and(|word| word.len() == 1);
    };
    match (left, right) {
        (Operand::Date | Operand::Month, Operand::Date | Operand::Month) => true,
        (Operand::Month, _) | (_, Operand::Month) => false,
        _ if is_tight => left != Operand::Measure || right != Operand::Money,
        _ if COMPLETE_BEFORE.is_match(before) || RANGE_AFTER.is_match(after) => false,
        (Operand::Number | Operand::Money, Operand::Number | Operand::Money | Operand::Measure)
            if descends(before, after, left, right) == Some(true) =>
        {
            false
        }
        (Operand::Time | Operand::Money, Operand::Number)
            if after.split(' ').take(1).any(|word| word.contains('%')) =>
        {
            false
        }
        // "1/2 - 1 tablet" and "12/24 - 26".
        (Operand::Date, Operand::Number) => {
            before.rsplit(' ').take(1).any(|word| word.contains('/'))
        }
        (Operand::Number, _) => right != Operand::Money,
        (Operand::Time | Operand::Money, Operand::Number) => true,
        _ => left == right,
    }
}
