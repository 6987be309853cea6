//! The office's weekly opening hours.

use jiff::civil::{DateTime, Time};
use serde::{Deserialize, Serialize};

/// For each day, the stretches in which the office is open. With none at all, it always is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hours {
    mon: Vec<Stretch>,
    tue: Vec<Stretch>,
    wed: Vec<Stretch>,
    thu: Vec<Stretch>,
    fri: Vec<Stretch>,
    sat: Vec<Stretch>,
    sun: Vec<Stretch>,
}

/// Written as `09:00-17:30`. One that ends before it starts runs past midnight.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Stretch {
    from: Time,
    until: Time,
}

impl TryFrom<String> for Stretch {
    type Error = String;

    fn try_from(text: String) -> Result<Stretch, String> {
        let time = |text: &str| Time::strptime("%H:%M", text.trim().replace("24:00", "00:00")).ok();
        let stretch = text.split_once('-').and_then(|(from, until)| {
            Some(Stretch {
                from: time(from)?,
                until: time(until)?,
            })
        });
        stretch.ok_or_else(|| {
            format!("`{text}` is not a stretch of a 24-hour day, such as 09:00-17:30")
        })
    }
}

impl From<Stretch> for String {
    fn from(stretch: Stretch) -> String {
        format!(
            "{}-{}",
            stretch.from.strftime("%H:%M"),
            stretch.until.strftime("%H:%M")
        )
    }
}

impl Hours {
    /// `now` is the time on the office's own clock.
    pub fn is_open(&self, now: DateTime) -> bool {
        let days = [
            &self.mon, &self.tue, &self.wed, &self.thu, &self.fri, &self.sat, &self.sun,
        ];
        let (day, time) = (now.weekday().to_monday_zero_offset() as usize, now.time());
        days.iter().all(|day| day.is_empty())
            || days[day]
                .iter()
                .any(|open| open.from <= time && (time < open.until || open.until <= open.from))
            || days[(day + 6) % 7]
                .iter()
                .any(|open| open.until <= open.from && time < open.until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_can_be_split_or_run_past_midnight() {
        let hours: Hours = serde_json::from_str(
            r#"{ "mon": ["9:00-12:00", "13:00-17:30"], "sun": ["22:00-02:00"] }"#,
        )
        .unwrap();
        let open = |when: &str| hours.is_open(format!("2027-01-{when}").parse().unwrap());
        assert!(
            ["04T09:00", "04T17:29", "03T23:00", "04T01:59"]
                .into_iter()
                .all(open)
        );
        assert!(
            !["04T08:59", "04T12:30", "04T17:30", "05T10:00", "03T01:00"]
                .into_iter()
                .any(open)
        );
        assert!(Hours::default().is_open(DateTime::default()));
    }
}
