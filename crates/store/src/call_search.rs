//! Searches and counts the call log through its indexes, in a time that hardly grows with the log.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::{Store, StoreError};
use tipring_site::PhoneNumber;

const MAX_SEARCH_WORDS: usize = 12;
/// Shorter prefixes match too many words to be of use.
const MIN_PREFIX_CHARS: usize = 3;
/// The longest suffix of a number that is indexed. It leaves out the country and trunk codes.
const MAX_SUFFIX_DIGITS: usize = 9;
/// The sizes of the groups in which a number is written out, and the most groups.
const GROUP_DIGITS: RangeInclusive<usize> = 2..=7;
const MAX_GROUPS: usize = 5;
const PAGE: usize = 1_000;

/// Which calls are wanted. The default is all.
#[derive(Default)]
pub struct CallFilter {
    pub search: String,
    pub outcome: Option<String>,
    pub from: Option<Date>,
    pub to: Option<Date>,
    /// A call's serial number.
    pub before: Option<i64>,
}

/// The calls of one hour that ended in one way.
pub struct CallCount {
    pub day: String,
    pub hour: u8,
    pub outcome: String,
    pub calls: u32,
}

/// Each way to write digits in up to `most` groups.
fn groupings(digits: &str, most: usize) -> Vec<String> {
    let mut all = vec![digits.to_owned()];
    for size in GROUP_DIGITS.filter(|size| most > 1 && size + GROUP_DIGITS.start() <= digits.len())
    {
        let (first, rest) = digits.split_at(size);
        all.extend(
            groupings(rest, most - 1)
                .iter()
                .map(|rest| format!("{first} {rest}")),
        );
    }
    all
}

/// The phrases under which a whole number may be indexed: as caller ID sends it, or as it was heard.
fn phrases(number: &PhoneNumber) -> Vec<String> {
    let spellings = number.spellings();
    let mut all = Vec::from_iter(spellings.iter().map(|it| it.replace('+', "")));
    all.sort_by_key(String::len);
    // The longer ones have a calling code in front, which is a group of its own.
    for digits in all.clone().iter().take(2).filter(|it| it.len() <= 12) {
        all.extend(groupings(digits, MAX_GROUPS));
        all.push(Vec::from_iter(digits.chars().map(String::from)).join(" "));
    }
    all
}

/// An FTS5 query that holds none of the searcher's own syntax.
fn query(search: &str, number: Option<&PhoneNumber>) -> String {
    let words = search.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_figures = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let term = |word: &&str| match word.chars().count() >= MIN_PREFIX_CHARS && !is_figures(word) {
        true => format!("\"{word}\"*"),
        false => format!("\"{word}\""),
    };
    let terms: Vec<_> = words.iter().take(MAX_SEARCH_WORDS).map(term).collect();
    let (all, digits) = (terms.join(" AND "), words.concat());
    if words.is_empty() {
        return "\"\"".to_owned();
    } else if !is_figures(&digits) {
        return format!("words: ({all})");
    }
    let significant = digits.trim_start_matches('0');
    let end = &significant[significant.len().saturating_sub(MAX_SUFFIX_DIGITS)..];
    let mut others = number.map(phrases).unwrap_or_default();
    others.extend([digits.clone(), end.to_owned()]);
    format!("words: ({all} OR \"{}\")", others.join("\" OR \""))
}

fn days(from: Option<Date>, to: Option<Date>) -> [String; 2] {
    [from.unwrap_or(Date::ZERO), to.unwrap_or(Date::MAX)].map(|day| day.to_string())
}

impl Store {
    /// The serial numbers of the latest `most` calls that match, oldest first.
    pub fn find_calls(&self, filter: &CallFilter, most: usize) -> Result<Vec<i64>, StoreError> {
        let [from, to] = days(filter.from, filter.to);
        let (mut first, mut last) = (0, i64::MAX);
        if filter.from.or(filter.to).is_some() {
            let sql = "SELECT ifnull(min(first), 1), ifnull(max(last), 0) FROM call_counts WHERE day BETWEEN ? AND ?";
            (first, last) = self.calls.tuples(sql, [&from, &to])?[0];
        }
        last = last.min(filter.before.map_or(i64::MAX, |serial| serial - 1));
        // The numbering plan is read only for a search that is a number.
        let number = PhoneNumber::parse(&filter.search, self.country()?);
        let (source, serial, wanted) = match (filter.search.trim(), &filter.outcome) {
            ("", None) => ("calls WHERE ?1 = ''", "serial", String::new()),
            ("", Some(outcome)) => ("calls WHERE outcome = ?1", "serial", outcome.clone()),
            (search, outcome) => (
                "call_words(?1) CROSS JOIN calls WHERE serial = call_words.rowid",
                "call_words.rowid",
                outcome.iter().fold(
                    query(search, number.as_ref().filter(|it| it.is_complete())),
                    |query, outcome| {
                        format!(
                            "{query} AND outcome: \"{}\"",
                            outcome.replace(['_', '"'], "")
                        )
                    },
                ),
            ),
        };
        let sql = format!(
            "SELECT serial FROM {source} AND {serial} BETWEEN ?2 AND ?3
             AND substr(began, 1, 10) BETWEEN ?4 AND ?5 ORDER BY {serial} DESC LIMIT ?6"
        );
        let mut found = Vec::new();
        loop {
            let limit = PAGE.min(most - found.len());
            let values = (&wanted, first, last, &from, &to, limit as u32);
            let page: Vec<i64> = self.calls.column(&sql, values)?;
            found.extend(&page);
            match page.get(PAGE - 1) {
                Some(oldest) => last = oldest - 1,
                None => break,
            }
        }
        if let Some(number) = &number {
            found.extend(self.calls_to_call_back(number, filter)?);
        }
        found.sort();
        found.dedup();
        Ok(found.split_off(found.len().saturating_sub(most)))
    }

    /// The matching calls whose message has this call-back number, or one that ends with it.
    fn calls_to_call_back(
        &self,
        number: &PhoneNumber,
        filter: &CallFilter,
    ) -> Result<Vec<i64>, StoreError> {
        let digits = |text: &str| {
            text.matches(|c: char| c.is_ascii_digit())
                .collect::<String>()
        };
        let ([from, to], sought) = (days(filter.from, filter.to), digits(&filter.search));
        let ending = sought
            .chars()
            .rev()
            .take(6)
            .fold(String::new(), |ending, digit| format!("%{digit}{ending}"));
        let sql =
            "SELECT serial, callback FROM messages CROSS JOIN calls ON calls.id = messages.call
                   WHERE callback LIKE ?1 AND serial < ?2 AND outcome = ifnull(?3, outcome)
                   AND substr(began, 1, 10) BETWEEN ?4 AND ?5";
        let values = (
            ending,
            filter.before.unwrap_or(i64::MAX),
            &filter.outcome,
            from,
            to,
        );
        let mut rows: Vec<(i64, String)> = self.calls.tuples(sql, values)?;
        rows.retain(|(_, callback)| {
            number.is_same_as(callback) || digits(callback).ends_with(&sought)
        });
        Ok(Vec::from_iter(rows.into_iter().map(|(serial, _)| serial)))
    }

    pub fn call_counts(
        &self,
        from: Option<Date>,
        to: Option<Date>,
    ) -> Result<Vec<CallCount>, StoreError> {
        let sql = "SELECT day, hour, outcome, calls FROM call_counts WHERE day BETWEEN ? AND ?";
        self.calls.rows(
            sql,
            days(from, to),
            from_row!(CallCount: day, hour, outcome, calls),
        )
    }
}
