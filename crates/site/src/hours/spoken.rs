//! Puts the opening hours and the next opening into words for a caller. A language that is not here gets English.

use jiff::ZonedDateTime;
use jiff::civil::Time;

use super::week::{Hours, TimeRange, twelve_hour};
use tipring_language::calendar_names;

/// One language's wording. Each `{}` stands for a day or a time.
struct HoursWording {
    days: [&'static str; 7],
    months: [&'static str; 12],
    time: fn(Time) -> String,
    and: &'static str,
    time_range: &'static str,
    all_day: &'static str,
    always: &'static str,
    /// One day of the week, a run of them, and all seven.
    weekly: [&'static str; 3],
    /// Yesterday, today and tomorrow.
    near: [&'static str; 3],
    weekday: &'static str,
    /// With the weekday, and then `{day}` and `{month}`.
    date: &'static str,
    at: &'static str,
}

fn wording(language: &str) -> HoursWording {
    let (months, days) = calendar_names(language);
    match language {
        "es" => HoursWording {
            days,
            months,
            time: spanish_time,
            and: "y",
            time_range: "de {} a {}",
            all_day: "todo el día",
            always: "a todas horas",
            weekly: ["el {}", "de {} a {}", "todos los días"],
            near: ["ayer", "hoy", "mañana"],
            weekday: "el {}",
            date: "el {} {day} de {month}",
            at: "a",
        },
        "fr" => HoursWording {
            days,
            months,
            time: |time| match time.hour() {
                0 => with_minutes("minuit", time),
                1 => with_minutes("une heure", time),
                12 => with_minutes("midi", time),
                21 => with_minutes("vingt et une heures", time),
                hour => with_minutes(&format!("{hour} heures"), time),
            },
            and: "et",
            time_range: "de {} à {}",
            all_day: "toute la journée",
            always: "à toute heure",
            weekly: ["le {}", "du {} au {}", "tous les jours"],
            near: ["hier", "aujourd'hui", "demain"],
            weekday: "{}",
            date: "le {} {day} {month}",
            at: "à",
        },
        "de" => HoursWording {
            days,
            months,
            time: |time| match time.hour() {
                1 => with_minutes("ein Uhr", time),
                hour => with_minutes(&format!("{hour} Uhr"), time),
            },
            and: "und",
            time_range: "von {} bis {}",
            all_day: "den ganzen Tag",
            always: "rund um die Uhr",
            weekly: ["am {}", "{} bis {}", "täglich"],
            near: ["gestern", "heute", "morgen"],
            weekday: "am {}",
            date: "am {}, den {day}. {month}",
            at: "um",
        },
        _ => HoursWording {
            days,
            months,
            time: |time| match (time.hour(), time.minute()) {
                (0, 0) => "midnight".to_owned(),
                (12, 0) => "noon".to_owned(),
                _ => twelve_hour(time, " "),
            },
            and: "and",
            time_range: "from {} to {}",
            all_day: "all day",
            always: "at all hours",
            weekly: ["{}", "{} to {}", "every day"],
            near: ["yesterday", "today", "tomorrow"],
            weekday: "on {}",
            date: "on {}, {month} {day}",
            at: "at",
        },
    }
}

fn with_minutes(hour: &str, time: Time) -> String {
    match time.minute() {
        0 => hour.to_owned(),
        minute => format!("{hour} {minute}"),
    }
}

fn spanish_time(time: Time) -> String {
    let hour = match time.hour() % 12 {
        0 => "las 12".to_owned(),
        1 => "la una".to_owned(),
        hour => format!("las {hour}"),
    };
    let minutes = match time.minute() {
        0 => String::new(),
        15 => " y cuarto".to_owned(),
        30 => " y media".to_owned(),
        minute => format!(" y {minute}"),
    };
    let part = match time.hour() {
        1..=5 => "de la madrugada",
        6..=11 => "de la mañana",
        12 => "del mediodía",
        13..=20 => "de la tarde",
        _ => "de la noche",
    };
    format!("{hour}{minutes} {part}")
}

fn fill(form: &str, values: &[&str]) -> String {
    values
        .iter()
        .fold(form.to_owned(), |text, value| text.replacen("{}", value, 1))
}

impl Hours {
    /// Follows "We are open".
    pub fn spoken(&self, language: &str) -> String {
        let words = wording(language);
        let and = format!(" {} ", words.and);
        let range = |range: &TimeRange| match range.is_whole_day() {
            true => words.all_day.to_owned(),
            false => fill(
                words.time_range,
                &[&(words.time)(range.from), &(words.time)(range.until)],
            ),
        };
        let run = |(first, last, ranges): (usize, usize, &[TimeRange])| {
            let ([one, run, all], ends) = (words.weekly, [first, last].map(|day| words.days[day]));
            let days = match last - first {
                0 => fill(one, &ends),
                1 => ends.map(|day| fill(one, &[day])).join(&and),
                6 => all.to_owned(),
                _ => fill(run, &ends),
            };
            format!(
                "{days} {}",
                Vec::from_iter(ranges.iter().map(range)).join(&and)
            )
        };
        let mut runs = Vec::from_iter(self.runs().into_iter().map(run));
        match runs.pop() {
            None => words.always.to_owned(),
            Some(only) if runs.is_empty() => only,
            Some(last) => format!("{},{and}{last}", runs.join(", ")),
        }
    }
}

/// The day as it is named from `now`. A weekday alone names one that is less than a week away.
fn day(moment: &ZonedDateTime, now: &ZonedDateTime, words: &HoursWording) -> String {
    let weekday = words.days[moment.weekday().to_monday_zero_offset() as usize];
    match moment.date().duration_since(now.date()).as_hours() / 24 {
        days @ -1..=1 => words.near[(days + 1) as usize].to_owned(),
        -6..=6 => fill(words.weekday, &[weekday]),
        _ => fill(words.date, &[weekday])
            .replace("{day}", &moment.day().to_string())
            .replace("{month}", words.months[moment.month() as usize - 1]),
    }
}

/// Such as "yesterday at 2 pm".
pub fn spoken_moment(moment: &ZonedDateTime, now: &ZonedDateTime, language: &str) -> String {
    let words = wording(language);
    format!(
        "{} {} {}",
        day(moment, now, &words),
        words.at,
        (words.time)(moment.time())
    )
}

/// Follows "We open again".
pub fn spoken_opening(opening: &ZonedDateTime, now: &ZonedDateTime, language: &str) -> String {
    // "Tomorrow at midnight" would be taken for the end of that day.
    match opening.time() == Time::midnight() {
        true => day(opening, now, &wording(language)),
        false => spoken_moment(opening, now, language),
    }
}
