//! `tipring hours holidays`: the days on which the office is closed, typed in or imported from iCalendar.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::civil::{DateTime, Time};
use jiff::{ToSpan, ZonedDateTime};
use tipring_documents::calendar::read_icalendar;
use tipring_runner::Settings;
use tipring_site::{Holiday, Repeat};
use tipring_store::Store;

use crate::prelude::*;
use crate::{date_argument, tables};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the holidays that are still to come, soonest first
    List,
    /// Add a day, a range of days, or part of a day
    Add(NewHoliday),
    /// Change what callers are told on a holiday. With no text, it has no greeting
    Greeting { id: i64, text: Option<String> },
    /// Remove holidays
    Remove {
        #[arg(required = true)]
        id: Vec<i64>,
    },
    /// Close for every coming event of an iCalendar file. Events imported before are brought up to date
    Import {
        #[arg(value_name = "FILE.ics")]
        file: PathBuf,
        /// Only show what it holds
        #[arg(long)]
        preview: bool,
        /// The file's encoding, unless it starts with a byte order mark
        #[arg(long, default_value = "utf-8")]
        encoding: String,
    },
}

#[derive(Args)]
pub(crate) struct NewHoliday {
    name: String,
    /// Its first day, with a time if it begins during the day: 2027-12-24, or "2027-12-24 1pm"
    from: String,
    /// Its last day, or the time at which it ends, or both
    to: Option<String>,
    /// Every year: on the same `date`, the same `weekday` of the month, or its `last-weekday`
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "date", value_parser = ["date", "weekday", "last-weekday"])]
    yearly: Option<String>,
    /// What callers are told
    #[arg(long, value_name = "TEXT")]
    greeting: Option<String>,
}

/// A holiday, with the times of its next occurrence.
#[derive(Serialize, JsonSchema)]
struct UpcomingHoliday {
    /// 0 until it is saved.
    id: i64,
    name: String,
    #[schemars(with = "String")]
    from: DateTime,
    #[schemars(with = "String")]
    until: DateTime,
    repeat: Repeat,
    when: String,
    greeting: Option<String>,
}

handlers!(Command, |data, out| {
    Desk: List -> UpcomingHoliday => show(data.store()?.holidays()?, &site_time(data)?, out)?,
    Desk: Add(new) -> UpcomingHoliday => {
        let now = site_time(data)?;
        let holiday = new.validated(now.datetime())?;
        show(data.change(|store| save(store, vec![holiday], &[], now.datetime())).await?, &now, out)?
    },
    Desk: Greeting { id, text } -> UpcomingHoliday => {
        let holiday = Holiday { greeting: text, ..find(id, data)? };
        let saved = data.change(|store| Ok(store.change_holidays(vec![holiday], &[])?)).await?;
        show(saved, &site_time(data)?, out)?
    },
    Desk: Remove { id } => {
        id.iter().try_for_each(|id| find(*id, data).map(drop))?;
        data.change(|store| Ok(store.change_holidays(Vec::new(), &id)?)).await?;
    },
    Desk: Import { file, preview, encoding } -> UpcomingHoliday => {
        import(&file, preview, &encoding, data, out).await?
    },
});

/// The store, even if its folder has not been made yet.
fn open_store(data: &SiteData) -> Result<Store> {
    data.store().or_else(|_| Ok(Store::open(&data.folder()?)?))
}

fn site_time(data: &SiteData) -> Result<ZonedDateTime> {
    let store = open_store(data)?;
    Ok(store.time(&Settings::load(&store)?.site))
}

fn find(id: i64, data: &SiteData) -> Result<Holiday> {
    let mut holidays = open_store(data)?.holidays()?.into_iter();
    holidays.find(|it| it.id == id).with_context(|| {
        advised(
            format!("there is no holiday {id}"),
            "`tipring hours holidays list` shows them",
        )
    })
}

/// Prints those that are still to come, soonest first.
fn show(
    holidays: Vec<Holiday>,
    now: &ZonedDateTime,
    out: &mut Output<UpcomingHoliday>,
) -> Result<()> {
    let mut upcoming = Vec::from_iter(holidays.into_iter().filter_map(|it| {
        let (from, until) = it.next_occurrence(now.datetime())?;
        let when = it.describe((from, until)).to_string();
        Some(UpcomingHoliday {
            id: it.id,
            name: it.name,
            from,
            until,
            repeat: it.repeat,
            when,
            greeting: it.greeting,
        })
    }));
    upcoming.sort_by_key(|it| (it.from, it.until));
    Ok(out.list(upcoming, |it| {
        let id = match it.id {
            0 => "-".to_owned(),
            id => id.to_string(),
        };
        let greeting = String::from_iter(it.greeting.iter().map(|text| format!("\n    {text}")));
        format!("{id}  {}  {}{greeting}", it.name, it.when)
    })?)
}

async fn import(
    file: &Path,
    preview: bool,
    encoding: &str,
    data: &SiteData,
    out: &mut Output<UpcomingHoliday>,
) -> Result<()> {
    let now = site_time(data)?;
    let calendar = tables::read(&data.path(file)?, encoding)
        .and_then(|text| read_icalendar(&text, &now).map_err(anyhow::Error::msg))
        .with_context(|| format!("cannot import {}", file.display()))?;
    let (mut holidays, mut done) = (calendar.holidays, "found, and not saved");
    if !preview {
        let saved = data.change(|store| save(store, holidays, &calendar.uids, now.datetime()));
        (holidays, done) = (saved.await?, "imported");
    }
    let count = format!("holidays {done}: {}", holidays.len());
    show(holidays, &now, out)?;
    Ok((calendar.notes.iter().chain([&count])).try_for_each(|note| out.line(note))?)
}

impl NewHoliday {
    fn validated(self, now: DateTime) -> Result<Holiday> {
        let repeat = match self.yearly.as_deref() {
            None => Repeat::Never,
            Some("date") => Repeat::Date,
            Some("weekday") => Repeat::Weekday,
            Some(_) => Repeat::LastWeekday,
        };
        let (first, start) = date_argument::parse(&self.from)?;
        let first = first
            .with_context(|| format!("`{}` needs a date, as in \"2027-12-24 1pm\"", self.from))?;
        let (last, end) = (self.to.as_deref()).map_or(Ok((None, None)), date_argument::parse)?;
        let last_day = last.unwrap_or(first);
        let holiday = Holiday {
            from: first.to_datetime(start.unwrap_or(Time::midnight())),
            until: match end {
                Some(end) if last.is_some() || end != Time::midnight() => last_day.to_datetime(end),
                _ => last_day.saturating_add(1.day()).into(),
            },
            repeat,
            greeting: self.greeting,
            ..Holiday::days(&self.name, first, first)
        };
        let holiday = holiday.validated().map_err(anyhow::Error::msg)?;
        ensure!(
            repeat != Repeat::LastWeekday || first.day() + 7 > first.days_in_month(),
            "{first} is not the last {} of its month",
            first.strftime("%A")
        );
        ensure!(
            holiday.next_occurrence(now).is_some(),
            "{} has passed; check its year",
            holiday.name
        );
        Ok(holiday)
    }
}

/// Saves holidays in place of those with the same name and start, and of earlier imports of `uids`, whose greetings
/// they keep. Holidays that have passed are removed.
fn save(
    store: &Store,
    mut holidays: Vec<Holiday>,
    uids: &[String],
    now: DateTime,
) -> Result<Vec<Holiday>> {
    let (known, uids) = (store.holidays()?, HashSet::<_>::from_iter(uids));
    let mut seen = HashSet::new();
    holidays.retain(|it| seen.insert((it.name.clone(), it.from)));
    for new in &mut holidays {
        let same = (known.iter()).find(|old| old.from == new.from && old.name == new.name);
        let mut same_event = (known.iter()).filter(|old| old.uid.is_some() && old.uid == new.uid);
        let greeting = match same {
            Some(same) => same.greeting.clone(),
            None => same_event.find_map(|old| old.greeting.clone()),
        };
        new.id = same.map_or(0, |old| old.id);
        new.greeting = new.greeting.take().or(greeting);
    }
    let is_trusted = store.clock().source.is_some();
    let is_over = |old: &Holiday| is_trusted && old.next_occurrence(now).is_none();
    let is_reimported = |old: &Holiday| old.uid.as_ref().is_some_and(|uid| uids.contains(uid));
    let outdated = (known.iter()).filter(|old| is_over(old) || is_reimported(old));
    let mut removed = Vec::from_iter(outdated.map(|old| old.id));
    removed.retain(|id| holidays.iter().all(|new| new.id != *id));
    Ok(store.change_holidays(holidays, &removed)?)
}
