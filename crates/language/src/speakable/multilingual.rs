//! Text normalisation for languages other than English. Figures and signs stay, for espeak-ng to read.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::rule::{MAX_WORD_CHARS, starts_with_digit};
use super::scan::append;
use super::{CLAUSE_MARKS, Lexicon};
use crate::locale::Locale;
use crate::{Language, fold};

/// A number with this many digits is dictated, and not counted.
const DICTATED_DIGITS: usize = 7;

/// Each written form that espeak-ng would misread, or else a word.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let amount = "[0-9]{1,9}(?:[.,][0-9]{1,6}){0,3}";
    let forms = [
        r"(?<iso>[0-9]{4}-[0-9]{2}-[0-9]{2})\b".to_owned(),
        r"(?<date>[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4})\b".to_owned(),
        r"(?<hour>[01]?[0-9]|2[0-4])(?:(?::| ?h ?)(?<minute>[0-5][0-9])|\.(?<dotted>[0-5][0-9]) Uhr| ?h)\b".to_owned(),
        format!("(?<currency>[$€£]) ?(?<amount>{amount})"),
        r"(?<digits>0[0-9](?:\.[0-9]{2}){4})".to_owned(),
        r"[0-9]{1,9}(?:[.,][0-9]{1,6}){1,3}".to_owned(),
        r"[0-9]{1,3}(?:(?:er|re|e|ème)\b|[ºª])".to_owned(),
        r"(?<groups>[0-9]+(?:(?:\) ?|[ -]\(?)[0-9]+\b)*)".to_owned(),
        format!(r"[\p{{L}}\p{{M}}']{{1,{MAX_WORD_CHARS}}}"),
        "[$€£%&+@°.?!,;:]".to_owned(),
        // A key, and not Markdown.
        " [#*](?:[ .,?]|$)".to_owned(),
        "(?<other>- |.)".to_owned(),
    ];
    Regex::new(&format!("^(?:{})", forms.join("|"))).expect("a fixed pattern")
});

/// The words of `text`, which has no markup, with each clause mark on the word before it.
pub(super) fn words(language: Language, text: &str, lexicon: &Lexicon) -> Vec<String> {
    let (mut words, mut rest) = (Vec::<String>::new(), text);
    while let Some(found) = TOKEN.captures(rest) {
        let before = words.last().map_or("", String::as_str);
        let own = |locale| in_locale(locale, &found, before, rest);
        let (length, spoken) = match lexicon.longest(rest) {
            Some((length, respelling)) => (
                length,
                self::words(language, respelling, &Lexicon::default()).join(" "),
            ),
            None => (language.locale().and_then(own))
                .unwrap_or_else(|| (found[0].len(), spoken(&found))),
        };
        rest = &rest[length..];
        // The stop in an address ends no clause.
        let is_inner = spoken.starts_with(CLAUSE_MARKS)
            && !found[0].ends_with(' ')
            && rest.starts_with(char::is_lowercase);
        append(&mut words, if is_inner { "" } else { &spoken });
    }
    words
}

/// Expands the forms that need the locale's words. Gives the length in `rest`, and how it is said.
fn in_locale(
    locale: &Locale,
    found: &Captures,
    before: &str,
    rest: &str,
) -> Option<(usize, String)> {
    let (token, after) = rest.split_at(found[0].len());
    let mut shortened = locale
        .abbreviations
        .split(", ")
        .filter_map(|entry| entry.split_once('='));
    let stands = |written: &str, after: &str| {
        !written.ends_with(char::is_alphabetic) || !after.starts_with(char::is_alphabetic)
    };
    if let Some((written, word)) = shortened.find(|(written, _)| {
        rest.strip_prefix(written)
            .is_some_and(|after| stands(written, after))
    }) {
        let ends = written.ends_with('.') && rest.len() == written.len();
        return Some((
            written.len(),
            format!("{word}{}", if ends { "." } else { "" }),
        ));
    }
    if let Some(days) = day_range(locale, rest) {
        return Some(days);
    }
    let opens_figure = |text: &str| {
        let digits = text.chars().take_while(char::is_ascii_digit).count();
        (1..=4).contains(&digits) && !text.starts_with('0') || text.starts_with(['$', '€', '£'])
    };
    let numbers: Vec<usize> = (token.split(['-', '.', '/']))
        .filter_map(|part| part.parse().ok())
        .collect();
    let date = |day: usize, month: usize, year: usize| {
        let month = locale.months.get(month.checked_sub(1)?)?;
        Some([&(locale.day)(day, before), *month, &year.to_string()].join(locale.of))
    };
    let opens_with_month = |text: &str| {
        let word = text.split(|c: char| !c.is_alphabetic()).next().map(fold);
        locale.months.iter().any(|month| Some(fold(month)) == word)
    };
    let spoken = match numbers[..] {
        [year, month, day] if found.name("iso").is_some() => date(day, month, year)?,
        [day, month, year] if found.name("date").is_some() => date(day, month, year)?,
        _ if let Some(hour) = found.name("hour") => {
            let minute = found.name("minute").or(found.name("dotted"));
            let minute = minute.map_or("", |minute| minute.as_str().trim_start_matches('0'));
            let unit = after
                .strip_prefix(' ')
                .and_then(|after| after.strip_prefix(locale.oclock));
            let after = unit
                .filter(|after| !after.starts_with(char::is_alphabetic))
                .unwrap_or(after);
            let hour = (locale.hour)(hour.as_str().parse().ok()?);
            let range = after.trim_start().strip_prefix('-').map(str::trim_start);
            return Some(match range.filter(|end| starts_with_digit(end)) {
                Some(end) => (
                    rest.len() - end.len(),
                    format!("{hour} {minute} {}", locale.to),
                ),
                None => (rest.len() - after.len(), format!("{hour} {minute}")),
            });
        }
        // The stop in "3. März" makes an ordinal.
        [day] if after.strip_prefix(". ").is_some_and(opens_with_month) => {
            return Some((token.len() + 1, (locale.day)(day, before)));
        }
        [from, to]
            if token.contains('-')
                && from < to
                && (to < 100 && token.len() <= 5
                    || from % 10 + to % 10 == 0 && opens_figure(token)) =>
        {
            format!("{from} {} {to}", locale.to)
        }
        [from]
            if opens_figure(token)
                && (after.strip_prefix(" - "))
                    .is_some_and(|to| to.starts_with(char::is_numeric) && opens_figure(to)) =>
        {
            return Some((token.len() + 2, format!("{from} {}", locale.to)));
        }
        _ if token.starts_with('-')
            && (["$", "€", "£"].contains(&before) && opens_figure(after.trim_start())
                || opens_with_month(before) && opens_with_month(after.trim_start())) =>
        {
            locale.to.to_owned()
        }
        _ if token == "." && after.starts_with(char::is_lowercase) => locale.dot.to_owned(),
        _ => return None,
    };
    Some((token.len(), spoken))
}

/// "Montag - Freitag" and "lun.-ven.".
fn day_range(locale: &Locale, text: &str) -> Option<(usize, String)> {
    static RANGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\p{L}{2,10})\.? ?- ?(\p{L}{2,10})\b").expect("a fixed pattern")
    });
    let found = RANGE.captures(text)?;
    let day = |written: &str| {
        let mut days = locale.weekdays.iter();
        days.find(|day| fold(day).starts_with(&fold(written)))
    };
    let (from, to) = (day(&found[1])?, day(&found[2])?);
    let takes_stop = found[0].contains('.') && text[found[0].len()..].starts_with(". ");
    Some((
        found[0].len() + usize::from(takes_stop),
        format!("{from} {} {to}", locale.to),
    ))
}

fn spoken(found: &Captures) -> String {
    if let Some(digits) = found.name("digits").or(found.name("groups")) {
        return figures(digits.as_str());
    }
    if let Some(other) = found.name("other") {
        let is_pause =
            other.as_str() == "- " || other.as_str().starts_with(['(', ')', '|', '、', '،', '।']);
        return if is_pause { "," } else { "" }.to_owned();
    }
    if let Some(amount) = found.name("amount") {
        return format!("{} {}", amount.as_str(), &found["currency"]);
    }
    let mut parts: Vec<&str> = found[0].split(['-', '.', '/', ':']).collect();
    if found.name("iso").is_some() {
        parts.reverse();
    } else if found.name("date").or(found.name("hour")).is_none() {
        return found[0].to_owned();
    }
    let bare = parts.iter().map(|part| part.trim_start_matches('0'));
    bare.collect::<Vec<_>>().join(" ")
}

/// Groups of digits: as quantities, or one by one if they make a code or a telephone number.
fn figures(written: &str) -> String {
    let groups: Vec<&str> = written
        .split(|c: char| !c.is_ascii_digit())
        .filter(|group| !group.is_empty())
        .collect();
    // "2 500" is one number.
    if let Some((thousands, units)) = written.split_once(' ')
        && groups == [thousands, units]
        && (thousands.len(), units.len()) <= (3, 3)
        && units.len() == 3
        && !written.starts_with('0')
    {
        return groups.concat();
    }
    let is_code = groups
        .iter()
        .any(|group| group.len() > 1 && group.starts_with('0'));
    if !is_code && groups.concat().len() < DICTATED_DIGITS {
        return groups.join(" ");
    }
    let runs = groups
        .iter()
        .flat_map(|group| group.as_bytes().chunks(if group.len() > 4 { 3 } else { 4 }));
    let spaced = |run: &[u8]| Vec::from_iter(run.iter().map(|it| char::from(*it).to_string()));
    let spelled = runs.map(|run| spaced(run).join(" "));
    let are_single = groups.iter().all(|group| group.len() == 1);
    spelled
        .collect::<Vec<_>>()
        .join(if are_single { " " } else { ", " })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::speakable::{MAX_PIECE_CHARS, pieces_in};
    use crate::{Language, Lexicon};

    fn pieces(code: &str, text: &str) -> Vec<String> {
        let lexicon = Lexicon::from_iter([("Xola".into(), "Shola".into())]);
        pieces_in(Language::new(code).unwrap(), text, &lexicon)
    }

    #[test]
    fn figures_are_left_for_the_language_to_read() {
        let cases = "\
            es ¿Son 25 o 3,5? => Son 25 o 3,5?
            es Cuesta $1.500, en Xola. => Cuesta 1.500 $,|en Shola.
            es De 09:00 a 14:30 el 2027-03-05 => De 9 a 14 30 el 5 de marzo de 2027
            es Llame al 415-555-0123. => Llame al 4 1 5,|5 5 5,|0 1 2 3.
            es Marque # o **uno** => Marque # o uno
            es Código 042 <b>[[x]]</b> => Código 0 4 2 x
            es La Dra. Ruiz, en ana@sol.es => La doctora Ruiz,|en ana @ sol punto es
            fr Le 1er, 9h-12h30 : 2 500 € => Le 1er,|9 heures à 12 heures 30:|2500 €
            fr Au 01.42.68.53.00 => Au 0 1,|4 2,|6 8,|5 3,|0 0
            fr M. Roy, le 01/08/2027 => monsieur Roy,|le premier août 2027
            de Am 3. März um 13:05 Uhr. => Am dritten März um 13 Uhr 5.
            de 9-17 Uhr, z. B. 8.30 Uhr => 9 bis 17 Uhr,|zum Beispiel 8 Uhr 30
            de Mo.–Fr. 9 – 17 Uhr => Montag bis Freitag 9 bis 17 Uhr
            fr Lundi — vendredi, 50 € — 75 € => lundi à vendredi,|50 € à 75 €
            es Abierto — de 100-200 => Abierto,|de 100 a 200
            it Il 2027-03-05 alle 09:30 => Il 5 3 2027 alle 9 30";
        for case in cases.lines() {
            let (code, case) = case.trim().split_once(' ').unwrap();
            let (text, spoken) = case.split_once(" => ").unwrap();
            assert_eq!(pieces(code, text).join("|"), spoken);
        }
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn any_text_gives_bounded_pieces(code in "es|fr|de|it", text in r"(\PC|[0-9 .,:$h()-]){0,300}") {
            for piece in pieces(&code, &text) {
                prop_assert!((1..=MAX_PIECE_CHARS).contains(&piece.chars().count()), "{piece}");
            }
        }
    }
}
