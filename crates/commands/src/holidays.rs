//! `tipring hours holidays`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Subcommand;
use jiff::ToSpan;
use jiff::civil::{DateTime, Time};
use serde_json::{Value, json};

use super::{CommandIo, SiteData, date_argument, tables};
use tipring_runner::Settings;
use tipring_site::{Holiday, Repeat, read_icalendar};
use tipring_store::Store;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the holidays that are still to come, soonest first
    List,
    /// Add a day, a range of days, or part of a day
    Add {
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
    },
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

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        // The folder may not have been made yet.
        let store = data
            .store()
            .or_else(|_| anyhow::Ok(Store::open(&data.folder()?)?))?;
        let site = Settings::load(&store)?.site;
        let now = store.time(&site);
        let find = |id: &i64| {
            let found = site.holidays.iter().find(|it| it.id == *id).cloned();
            found.with_context(|| {
                format!("there is no holiday {id}; `tipring hours holidays list` shows them")
            })
        };
        let (mut shown, mut notes) = (Vec::new(), Vec::new());
        match self {
            Command::List => shown = data.store()?.holidays()?,
            Command::Add {
                name,
                from,
                to,
                yearly,
                greeting,
            } => {
                let repeat = match yearly.as_deref() {
                    None => Repeat::Never,
                    Some("date") => Repeat::Date,
                    Some("weekday") => Repeat::Weekday,
                    Some(_) => Repeat::LastWeekday,
                };
                let holiday = Holiday {
                    repeat,
                    greeting,
                    ..parse_holiday(&name, &from, to.as_deref())?
                };
                let holiday = holiday.validated().map_err(anyhow::Error::msg)?;
                let first = holiday.from.date();
                let is_last = first.day() + 7 > first.days_in_month();
                ensure!(
                    is_last || repeat != Repeat::LastWeekday,
                    "{first} is not the last {} of its month",
                    first.strftime("%A")
                );
                ensure!(
                    holiday.next_occurrence(now.datetime()).is_some(),
                    "{} has passed; check its year",
                    holiday.name
                );
                shown = data
                    .change(|store| save(store, vec![holiday], &[], now.datetime()))
                    .await?;
            }
            Command::Greeting { id, text } => {
                let holiday = Holiday {
                    greeting: text,
                    ..find(&id)?
                };
                shown = data
                    .change(|store| Ok(store.change_holidays(vec![holiday], &[])?))
                    .await?;
            }
            Command::Remove { id } => {
                id.iter().try_for_each(|id| find(id).map(drop))?;
                data.change(|store| Ok(store.change_holidays(Vec::new(), &id)?))
                    .await?;
            }
            Command::Import {
                file,
                preview,
                encoding,
            } => {
                let read = tables::read(&data.path(&file)?, &encoding)
                    .and_then(|text| read_icalendar(&text, &now).map_err(anyhow::Error::msg));
                let import = read.with_context(|| format!("cannot import {}", file.display()))?;
                notes = import.notes;
                shown = match preview {
                    true => import.holidays,
                    false => {
                        data.change(|store| {
                            save(store, import.holidays, &import.uids, now.datetime())
                        })
                        .await?
                    }
                };
                let done = if preview {
                    "found, and not saved"
                } else {
                    "imported"
                };
                notes.push(format!("holidays {done}: {}", shown.len()));
            }
        }
        let mut coming = Vec::from_iter(
            shown
                .iter()
                .filter_map(|it| Some((it.next_occurrence(now.datetime())?, it))),
        );
        coming.sort_by_key(|(next, _)| *next);
        for (next, it) in coming {
            let when = it.describe(next).to_string();
            let item = json!({ "id": it.id, "name": it.name, "from": next.0, "until": next.1, "repeat": it.repeat, "when": when, "greeting": it.greeting });
            let greeting = it
                .greeting
                .as_ref()
                .map(|text| format!("\n    {text}"))
                .unwrap_or_default();
            let id = if it.id == 0 {
                "-".to_owned()
            } else {
                it.id.to_string()
            };
            console.item(&item, |_: &Value| {
                format!("{id}  {}  {when}{greeting}", it.name)
            })?;
        }
        Ok(notes.iter().try_for_each(|note| console.line(note))?)
    }
}

fn parse_holiday(name: &str, from: &str, to: Option<&str>) -> anyhow::Result<Holiday> {
    let (first, start) = date_argument::parse(from)?;
    let first =
        first.with_context(|| format!("`{from}` needs a date, as in \"2027-12-24 1pm\""))?;
    let (last, end) = to
        .map(date_argument::parse)
        .transpose()?
        .unwrap_or_default();
    let until = match end {
        Some(end) if last.is_some() || end != Time::midnight() => {
            last.unwrap_or(first).to_datetime(end)
        }
        _ => last
            .unwrap_or(first)
            .saturating_add(1.day())
            .to_datetime(Time::midnight()),
    };
    let from = first.to_datetime(start.unwrap_or(Time::midnight()));
    Ok(Holiday {
        from,
        until,
        ..Holiday::days(name, first, first)
    })
}

/// These replace their like and the earlier imports of `uids`, whose greetings they keep. What has passed is dropped.
fn save(
    store: &Store,
    mut holidays: Vec<Holiday>,
    uids: &[String],
    now: DateTime,
) -> anyhow::Result<Vec<Holiday>> {
    let (known, uids) = (store.holidays()?, HashSet::<_>::from_iter(uids));
    let mut seen = HashSet::new();
    holidays.retain(|it| seen.insert((it.name.clone(), it.from)));
    for new in &mut holidays {
        let same = known
            .iter()
            .find(|old| old.from == new.from && old.name == new.name);
        let moved = || {
            known
                .iter()
                .find(|old| old.uid.is_some() && old.uid == new.uid && old.greeting.is_some())
        };
        let greeting = same.or_else(moved).and_then(|old| old.greeting.clone());
        (new.id, new.greeting) = (
            same.map_or(0, |old| old.id),
            new.greeting.take().or(greeting),
        );
    }
    let is_trusted = store.clock().source.is_some();
    let is_over = |old: &Holiday| is_trusted && old.next_occurrence(now).is_none();
    let outdated = known
        .iter()
        .filter(|old| is_over(old) || old.uid.as_ref().is_some_and(|uid| uids.contains(uid)));
    let removed = Vec::from_iter(
        outdated
            .map(|old| old.id)
            .filter(|id| holidays.iter().all(|new| new.id != *id)),
    );
    Ok(store.change_holidays(holidays, &removed)?)
}
