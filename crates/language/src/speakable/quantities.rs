//! Expands quantities, codes, and web and email addresses for speech.

use std::sync::LazyLock;

use regex::Captures;

use super::cues::{counts_something, is_code, unit};
use super::date_names::is_month;
use super::numbers::{amount, cardinal, grouped, ordinal, year};
use super::rule::{Around, Rule};
use super::{abbreviations, listed, phones};

const AMOUNT: &str = r"(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?";

/// Emails and web addresses, which may hold any of the other forms.
pub(super) static ADDRESSES: LazyLock<[Rule; 3]> = LazyLock::new(|| {
    let path = r"(?:/(?:[\w./~%?=&#+-]*\w)?)?";
    let known = "com|org|net|edu|gov|info|biz|io|ai|us|ie|nl|ch|mx|br|dev|app|co|uk|ca|au|nz|de|fr|es|eu|example";
    [
        Rule::new(r"[a-z\d][\w.+-]*@[a-z\d-]+(?:\.[a-z\d-]+)+", address),
        Rule::new(
            &format!(r"(?:https?://|www\.)[a-z\d-]+(?:[.:][a-z\d-]+)*{path}"),
            address,
        ),
        Rule::new(
            &format!(r"(?:[a-z\d][a-z\d-]*\.)+(?-i:{known})\b{path}"),
            address,
        ),
    ]
});

pub(super) static RULES: LazyLock<[Rule; 6]> = LazyLock::new(|| {
    [
        Rule::new(r"(\d{1,15})(?:st|nd|rd|th)\b", |found, _| {
            Some(ordinal(found[1].parse().ok()?))
        }),
        Rule::new(r"(\d\d)?(\d0)'?s\b", |found, _| {
            let decade = year(found[0].trim_end_matches(['\'', 's', 'S']).parse().ok()?);
            Some(match decade.strip_suffix('y') {
                Some(stem) => format!("{stem}ies"),
                None => format!("{decade}s"),
            })
        }),
        Rule::new(r"(?:(\d{1,3}) )?(\d\d?)/(\d\d?)\b", fraction),
        Rule::new(r"[a-z](?:\.(?<short>[a-z]))+\b", |found, _| {
            Some(abbreviations::dotted(&found[0]))
        }),
        Rule::new(
            r"[a-z]+\d[a-z\d]*(?:-[a-z]*\d[a-z\d]*)*|(?-i:[A-Z]{1,4})(?:-\d[a-z\d]*)+|\d+[a-z]+\d[a-z\d]*",
            code,
        ),
        Rule::new(&format!(r"({AMOUNT})([a-z]*)"), quantity),
    ]
});

fn address(found: &Captures, _: &Around) -> Option<String> {
    let written = found[0].rsplit("://").next()?.trim_end_matches('/');
    let mut spoken = String::new();
    for run in written.as_bytes().chunk_by(|a, b| {
        a.is_ascii_digit() && b.is_ascii_digit()
            || a.is_ascii_alphabetic() && b.is_ascii_alphabetic()
    }) {
        let run = std::str::from_utf8(run).ok()?;
        let unsayable = !run.contains(|c| "aeiouyAEIOUY".contains(c))
            || listed("uk au ca eu io de es ai us ie", run);
        spoken.push(' ');
        spoken += &match run {
            "@" => ", at".to_owned(),
            "/" => ", slash".to_owned(),
            "." => "dot".to_owned(),
            "-" => "dash".to_owned(),
            "_" => "underscore".to_owned(),
            "+" => "plus".to_owned(),
            ":" => "colon".to_owned(),
            "?" => "question mark".to_owned(),
            "=" => "equals".to_owned(),
            "&" => "ampersand".to_owned(),
            "#" => "hash".to_owned(),
            "%" => "percent".to_owned(),
            "~" => "tilde".to_owned(),
            _ if unsayable || run.len() == 1 || run.len() > 30 => grouped(run),
            _ => run.to_lowercase(),
        };
    }
    Some(spoken)
}

fn fraction(found: &Captures, around: &Around) -> Option<String> {
    let (above, below): (u64, u64) = (found[2].parse().ok()?, found[3].parse().ok()?);
    let part = match (above, below) {
        // "On 1/4" is a date.
        _ if above >= below || listed("on by until from", around.previous()) => return None,
        (_, 2) => "half".to_owned(),
        (_, 4) => "quarter".to_owned(),
        (_, 3 | 8) => ordinal(below),
        _ => return None,
    };
    let whole = found.get(1).map(|whole| amount(whole.as_str()) + " and");
    let plural = if above == 1 { "" } else { "s" };
    Some(format!(
        "{} {} {part}{plural}",
        whole.unwrap_or_default(),
        cardinal(above)
    ))
}

/// Letters and digits together. A word among them, as in "Room12", stays a word.
fn code(found: &Captures, _: &Around) -> Option<String> {
    let written = &found[0];
    let (word, rest) = written.split_at(written.find(|c: char| !c.is_ascii_alphabetic())?);
    let (word, rest) = match word {
        _ if listed("x ext", word) && rest.len() > 1 && word != "X" => ("extension", rest),
        _ if (4..20).contains(&word.len()) && word.contains(char::is_lowercase) => (word, rest),
        _ => ("", written),
    };
    let groups: Vec<_> = rest.split('-').map(grouped).collect();
    Some(format!("{word} {}", groups.join(", ")))
}

/// Whether this is the next in a list of numbers that are read digit by digit: "999, 112 or 988".
fn continues_digits(around: &Around) -> bool {
    let is_digit = |word: &&String| {
        listed(
            "zero one two three four five six seven eight nine",
            word.trim_end_matches(','),
        )
    };
    around.earlier_in_list().filter(is_digit).count() == 3 && !counts_something(around)
}

fn quantity(found: &Captures, around: &Around) -> Option<String> {
    let (written, suffix) = (&found[1], &found[2]);
    if let Some(unit) = unit(suffix, written == "1") {
        return Some(format!("{} {unit}", amount(written)));
    }
    let previous = around.previous();
    let spoken = match written.parse::<u64>() {
        _ if written.contains(['.', ',']) => amount(written),
        _ if written.starts_with('0')
            || is_code(around) && (written.len() > 2 || listed("extension", previous)) =>
        {
            grouped(written)
        }
        Ok(10..) if suffix.is_empty() && phones::is_short_number(written, around) => {
            grouped(written)
        }
        Ok(100..) if listed("or to", previous) && continues_digits(around) => grouped(written),
        Ok(n) if n < 1000 || counts_something(around) || previous == "minus" => amount(written),
        Ok(n @ 1900..2100) => year(n),
        Ok(n @ 1000..1900) if listed("in since", previous) || is_month(previous) => year(n),
        // Round figures are amounts, and the rest are likelier to be names of things.
        Ok(n) if n % 100 == 0 && written.len() < 7 => cardinal(n),
        _ => grouped(written),
    };
    let suffix = if suffix.len() > 2 && suffix.len() < 20 {
        suffix.to_owned()
    } else {
        grouped(suffix)
    };
    Some(format!("{spoken} {suffix}"))
}
