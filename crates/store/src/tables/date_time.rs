//! Parses dates and times of day in cells, which a spreadsheet saves as its locale writes them.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use regex::Regex;

/// No date or time is written longer.
const MAX_BYTES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DateOrTime {
    /// With the order that it shows, as `31/01/2027` does.
    Date(Date, Option<DateOrder>),
    /// `04/01/2027`, read with its day first. Only its column can tell whether that is right.
    EitherDate(Date),
    Time(Time),
}

impl DateOrTime {
    pub fn read(cell: &str) -> Option<DateOrTime> {
        static FIGURES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^([0-9]{1,4})([-/.])([0-9]{1,2})[-/.]([0-9]{1,4})(?:[ T]0?0:00(?::00)?)?$")
                .expect("a valid pattern")
        });
        if cell.len() > MAX_BYTES
            || !cell.ends_with(|c: char| c.is_ascii_digit() || "mM".contains(c))
        {
            return None;
        }
        if let Some(parts) = FIGURES.captures(cell) {
            let (_, [first, mark, middle, last]) = parts.extract();
            let date = |year: &str, month: &str, day: &str| {
                let year = Some(year).filter(|it| it.len() == 4)?.parse().ok()?;
                Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()
            };
            // No locale that writes points puts the month first.
            let month_first = date(last, first, middle).filter(|_| mark != ".");
            return match (date(last, middle, first), month_first) {
                (Some(one), Some(other)) if one == other => Some(DateOrTime::Date(one, None)),
                (Some(date), Some(_)) => Some(DateOrTime::EitherDate(date)),
                (Some(date), None) => Some(DateOrTime::Date(date, Some(DateOrder::DayFirst))),
                (None, Some(date)) => Some(DateOrTime::Date(date, Some(DateOrder::MonthFirst))),
                (None, None) => Some(DateOrTime::Date(date(first, middle, last)?, None)),
            };
        }
        if cell.contains(':') {
            let formats = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"];
            let time = formats
                .iter()
                .find_map(|format| Time::strptime(format, cell).ok());
            return time.map(DateOrTime::Time);
        }
        if !cell.contains([' ', '-']) || !cell.contains(char::is_alphabetic) {
            return None;
        }
        let formats = ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"];
        let date = formats
            .iter()
            .find_map(|format| Date::strptime(format, cell).ok());
        // A year of two digits may be in either century.
        date.filter(|date| date.year() > 999)
            .map(|date| DateOrTime::Date(date, None))
    }

    pub fn order(self) -> Option<DateOrder> {
        match self {
            DateOrTime::Date(_, order) => order,
            _ => None,
        }
    }

    /// The index key. It is in capitals, which no cell's own key has.
    pub fn key(self) -> String {
        match self {
            DateOrTime::Date(date, _) => format!("DATE {date}"),
            DateOrTime::EitherDate(date) => format!("EITHER {date}"),
            DateOrTime::Time(time) => format!("TIME {time}"),
        }
    }

    /// A date as it is indexed where it is written in this order, and shows no order itself.
    pub fn written_in(self, order: DateOrder) -> Option<DateOrTime> {
        let DateOrTime::Date(date, _) = self else {
            return None;
        };
        match order {
            DateOrder::DayFirst => Some(date),
            DateOrder::MonthFirst => Date::new(date.year(), date.day(), date.month()).ok(),
        }
        .map(DateOrTime::EitherDate)
    }
}

impl DateOrder {
    /// The index key that marks a column as having a date in this order. The variants' names are stored.
    pub fn key(self) -> String {
        format!("ORDER {self:?}")
    }
}
