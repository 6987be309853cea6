//! Finds and counts calls, in a time that hardly grows with the log.

use jiff::civil::Date;

use super::{Store, StoreError};

const MAX_SEARCH_WORDS: usize = 12;
/// Shorter beginnings fit too many words to be of use.
const SHORTEST_PREFIX: usize = 3;
/// The longest end of a number that is indexed. It leaves out the country and trunk codes.
const NUMBER_END: usize = 9;
const PAGE: usize = 1_000;

/// Which calls are wanted. The default is all.
#[derive(Default)]
pub struct CallFilter {
    pub search: String,
    pub outcome: Option<String>,
    pub from: Option<Date>,
    pub to: Option<Date>,
    /// A place in the log.
    pub before: Option<i64>,
}

/// The calls of one hour that ended in one way.
pub struct CallCount {
    pub day: String,
    pub hour: u8,
    pub outcome: String,
    pub calls: u32,
}

/// An FTS5 query that holds none of the searcher's own syntax.
fn query(search: &str) -> String {
    let words = search.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_figures = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let term = |word: &&str| match word.chars().count() >= SHORTEST_PREFIX && !is_figures(word) {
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
    let digits = digits.trim_start_matches('0');
    let end = &digits[digits.len().saturating_sub(NUMBER_END)..];
    format!("words: ({all} OR \"{}\" OR \"{end}\")", words.concat())
}

fn days(from: Option<Date>, to: Option<Date>) -> [String; 2] {
    [from.unwrap_or(Date::ZERO), to.unwrap_or(Date::MAX)].map(|day| day.to_string())
}

impl Store {
    /// The places in the log of the latest `most` calls that fit, oldest first.
    pub fn find_calls(&self, filter: &CallFilter, most: usize) -> Result<Vec<i64>, StoreError> {
        let [from, to] = days(filter.from, filter.to);
        let (mut first, mut last) = (0, i64::MAX);
        if filter.from.or(filter.to).is_some() {
            let sql = "SELECT ifnull(min(first), 1), ifnull(max(last), 0) FROM call_counts WHERE day BETWEEN ? AND ?";
            (first, last) = self.calls.rows(sql, [&from, &to], |row| row.try_into())?[0];
        }
        last = last.min(filter.before.map_or(i64::MAX, |serial| serial - 1));
        let (source, serial, wanted) = match (filter.search.trim(), &filter.outcome) {
            ("", None) => ("calls WHERE ?1 = ''", "serial", String::new()),
            ("", Some(outcome)) => ("calls WHERE outcome = ?1", "serial", outcome.clone()),
            (search, outcome) => (
                "call_words(?1) CROSS JOIN calls WHERE serial = call_words.rowid",
                "call_words.rowid",
                outcome.iter().fold(query(search), |query, outcome| {
                    format!(
                        "{query} AND outcome: \"{}\"",
                        outcome.replace(['_', '"'], "")
                    )
                }),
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
            let page: Vec<i64> = self.calls.rows(&sql, values, |row| row.get(0))?;
            found.extend(&page);
            match page.get(PAGE - 1) {
                Some(oldest) => last = oldest - 1,
                None => break,
            }
        }
        found.reverse();
        Ok(found)
    }

    pub fn call_counts(
        &self,
        from: Option<Date>,
        to: Option<Date>,
    ) -> Result<Vec<CallCount>, StoreError> {
        let sql = "SELECT day, hour, outcome, calls FROM call_counts WHERE day BETWEEN ? AND ?";
        self.calls.rows(sql, days(from, to), |row| {
            let (day, hour, outcome, calls) = row.try_into()?;
            Ok(CallCount {
                day,
                hour,
                outcome,
                calls,
            })
        })
    }
}
