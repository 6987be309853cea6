//! Expands ranges and lists of weekdays for speech ("Mon-Fri", "M/W/F"), where even initials are clear.

use std::sync::LazyLock;

use super::cues::counts_something;
use super::date_names::WEEKDAYS;
use super::rule::{Around, anchored};
use regex::Regex;

/// A weekday's name in full, or in three letters or more.
pub(super) const DAY: &str =
    "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)";

static NAME: LazyLock<Regex> =
    LazyLock::new(|| anchored(&format!(r"(?:{DAY}|(?-i:Mo|Tu|We|Th|Fr|Sa|Su|[MTWF]))\b")));
static LINK: LazyLock<Regex> =
    LazyLock::new(|| anchored(r"\.?(?: ?([-/&+~]) ?| (to|thru|through|and) )"));
/// "MWF" and "TTh".
static INITIALS: LazyLock<Regex> = LazyLock::new(|| anchored(r"(?-i:MWF|MTWT?h?F|TuTh|TTh)\b"));
/// The start of a range of times.
static HOURS: LazyLock<Regex> =
    LazyLock::new(|| anchored(r"\.?:? ?\d\d?(?:[:.h]\d\d)? ?(?:[ap]m?|h)? ?- ?\d+"));

/// The day that starts so, counted from Monday, with its name.
fn day(written: &str) -> Option<(usize, String)> {
    let start = written[..written.len().min(2)].to_lowercase();
    let mut names = WEEKDAYS.split(' ').enumerate();
    let (index, name) = names.find(|(_, name)| name.to_lowercase().starts_with(&start))?;
    let plural = if written.len() > name.len() { "s" } else { "" };
    Some((index, format!("{name}{plural}")))
}

/// The length in bytes of the run of days that `around.after` starts with, and its words.
pub(super) fn read(around: &Around) -> Option<(usize, String)> {
    let text = around.after;
    if let Some(found) = INITIALS.find(text) {
        let days = match found.as_str() {
            "MWF" => "Monday, Wednesday and Friday",
            "TuTh" | "TTh" => "Tuesday and Thursday",
            _ => "Monday to Friday",
        };
        return Some((found.end(), days.to_owned()));
    }
    let mut names = vec![NAME.find(text)?.as_str()];
    let (mut links, mut end) = (Vec::new(), names[0].len());
    while let Some(link) = LINK.captures(&text[end..])
        && let Some(name) = NAME.find(&text[end + link[0].len()..])
    {
        // In "Sat - We open at ten", the dash is a pause.
        let is_alike = (name.len() > 2) == (names[0].len() > 2);
        if link[0].contains(' ') && !is_alike
            || link.get(2).is_some() && (name.len() < 2 || text.starts_with(char::is_lowercase))
        {
            break;
        }
        links.push(link.get(1).or(link.get(2))?.as_str());
        names.push(name.as_str());
        end += link[0].len() + name.len();
    }
    let days: Vec<_> = names.iter().map(|name| day(name)).collect::<Option<_>>()?;
    let rest = around.with_after(&text[end..]);
    let is_plain = match names[..] {
        [alone] => HOURS.find(rest.after).is_some_and(|hours| {
            // "We sat 2-3 people".
            let is_verb = alone.starts_with(char::is_lowercase)
                && counts_something(&rest.with_after(&rest.after[hours.end()..]));
            (2..=5).contains(&alone.len()) && !is_verb
        }),
        _ if names.iter().all(|name| name.len() > 1) => true,
        // Letters may be a spelling, and "M/F" is male or female.
        _ => {
            let previous = around.previous();
            days.is_sorted_by(|a, b| a.0 < b.0)
                && !text.starts_with("M/F")
                && (previous.len() != 1 || previous == "M")
                && !(rest.after.strip_prefix('-'))
                    .is_some_and(|on| on.starts_with(char::is_alphabetic))
        }
    };
    if !is_plain {
        return None;
    }
    let mut spoken = days[0].1.clone();
    for (at, (link, (_, name))) in links.iter().zip(&days[1..]).enumerate() {
        let link = match link.to_lowercase().as_str() {
            "-" | "~" | "to" => " to",
            "thru" | "through" => " through",
            "/" if links
                .get(at + 1)
                .is_some_and(|next| "/&+and".contains(next)) =>
            {
                ","
            }
            _ => " and",
        };
        spoken += &format!("{link} {name}");
    }
    let is_short = names.last()?.len() < 6;
    Some((
        end + usize::from(is_short && rest.stop_is_abbreviation()),
        spoken,
    ))
}
