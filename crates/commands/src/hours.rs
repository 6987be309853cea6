//! `tipring hours`: the week's opening hours, and closing or opening the office now in spite of them.

use jiff::ZonedDateTime;
use jiff::civil::Time;
use tipring_runner::Settings;
use tipring_site::{Hours, HoursOverride, OverrideKind, Site, spoken_opening, tidy_greeting};
use tipring_store::Store;

use crate::date_argument::{self, with_offset};
use crate::holidays;
use crate::prelude::*;

const END_OF_DAY: &str = "end of day";
const NEXT_OPENING: &str = "next opening";

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show the hours, whether the office is open, and when it next opens
    Show,
    /// Set the week's hours, such as "Mon-Fri 9-12:30, 2-5pm; Sat 9-1", or "always"
    Set {
        #[arg(required = true)]
        hours: Vec<String>,
    },
    /// Close now, by default for the rest of the day
    Close {
        /// Such as "3pm", "tomorrow 1pm", "Monday", "2027-01-11", "next opening" or "end of day"
        #[arg(long, value_name = "WHEN")]
        until: Option<String>,
        /// What callers are told, as with a holiday
        #[arg(long, value_name = "TEXT")]
        greeting: Option<String>,
    },
    /// Open now. Outside the hours it lasts until midnight, or until the next opening if that is sooner
    Open {
        /// Stay open until then instead
        #[arg(long, value_name = "WHEN")]
        until: Option<String>,
    },
    /// Undo `close` or `open`, and follow the hours and holidays again
    Resume,
    /// List, add and import the days on which the office is closed
    #[command(subcommand)]
    Holidays(holidays::Command),
}

#[derive(Serialize, JsonSchema)]
struct HoursStatus {
    hours: String,
    week: Hours,
    spoken: String,
    time_zone: Option<String>,
    /// `None` if the clock is not trusted. The office then counts as open.
    now: Option<String>,
    open: bool,
    holiday: Option<String>,
    r#override: Option<ActiveOverride>,
    if_closed: Option<Reopening>,
    next_opening: Option<String>,
    next_opening_spoken: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct ActiveOverride {
    open: bool,
    until: String,
    greeting: Option<String>,
}

/// When the office would open again, if it closed now for the day, or only until its next opening.
#[derive(Serialize, JsonSchema)]
struct Reopening {
    until: String,
    sooner: Option<String>,
}

handlers!(Command, |data, out| {
    Desk: Show -> HoursStatus => show(data, out)?,
    Desk: Set { hours } -> HoursStatus => {
        let hours: Hours = hours.join(" ").parse().map_err(anyhow::Error::msg)?;
        let hours = serde_json::to_value(hours)?;
        data.change(|store| Ok(store.set_setting("site.hours", Some(&hours))?)).await?;
        show(data, out)?
    },
    Desk: Close { until, greeting } -> HoursStatus => {
        let until = match until {
            None if out.can_ask() => Some(ask_until(&data.store()?, out)?),
            given => given,
        };
        data.change(|store| set_override(store, false, until, greeting)).await?;
        show(data, out)?
    },
    Desk: Open { until } -> HoursStatus => {
        data.change(|store| set_override(store, true, until, None)).await?;
        show(data, out)?
    },
    Desk: Resume -> HoursStatus => {
        data.change(|store| Ok(store.override_hours(None)?)).await?;
        show(data, out)?
    },
}, groups: Holidays);

fn known_time(store: &Store, site: &Site) -> Result<ZonedDateTime> {
    store.trusted_time(site).context(advised(
        "the time is not known, so this could never lapse",
        "give it with `tipring clock set`",
    ))
}

fn ask_until(store: &Store, out: &mut CommandIo) -> Result<String> {
    let site = Settings::load(store)?.site;
    let now = known_time(store, &site)?;
    if let Some((usual, sooner)) = site.reopenings(&now) {
        for (answer, opening) in [(END_OF_DAY, Some(usual)), (NEXT_OPENING, sooner)] {
            if let Some(opening) = opening {
                let opening = spoken_opening(&opening, &now, "en");
                out.line(format_args!("With `{answer}`, the office opens {opening}."))?;
            }
        }
    }
    let question = "Closed until when? A time or a date will do too";
    out.ask(question, END_OF_DAY, |answer| {
        override_until(&site, &now, false, Some(answer)).map(|_| answer.to_owned())
    })
}

fn set_override(
    store: &Store,
    open: bool,
    until: Option<String>,
    greeting: Option<String>,
) -> Result<()> {
    let site = Settings::load(store)?.site;
    let greeting = tidy_greeting(greeting).map_err(anyhow::Error::msg)?;
    let new = override_until(&site, &known_time(store, &site)?, open, until.as_deref())?;
    Ok(store.override_hours(new.map(|new| HoursOverride { greeting, ..new }).as_ref())?)
}

fn override_until(
    site: &Site,
    now: &ZonedDateTime,
    open: bool,
    until: Option<&str>,
) -> Result<Option<HoursOverride>> {
    let words = until.map(|until| until.trim().to_lowercase().replace(['-', '_'], " "));
    let kind = match (words.as_deref(), open) {
        (None, true) => Some(OverrideKind::Open),
        (None | Some(END_OF_DAY | "tomorrow"), false) => Some(OverrideKind::CloseForTheDay),
        (Some(NEXT_OPENING), false) => Some(OverrideKind::CloseUntilNextOpening),
        _ => None,
    };
    if let Some(kind) = kind {
        return Ok(site.override_from(now, kind));
    }
    let (written, tomorrow) = (until.unwrap_or_default(), now.date().tomorrow()?);
    let (date, time) = date_argument::parse_upcoming(written, now.datetime())?;
    let time = time.unwrap_or(Time::midnight());
    // After noon, a morning time with no date means tomorrow morning.
    let is_overnight = now.hour() >= 12 && time.hour() < 12;
    let date = date.unwrap_or(if is_overnight { tomorrow } else { now.date() });
    let until = now.time_zone().to_timestamp(date.to_datetime(time))?;
    ensure!(
        until > now.timestamp(),
        "`{written}` has passed; give a date too, as in \"2027-01-11 9am\""
    );
    ensure!(
        until.duration_since(now.timestamp()).as_hours() <= 366 * 24,
        "`{written}` is over a year away"
    );
    Ok(Some(HoursOverride {
        open,
        until,
        greeting: None,
    }))
}

fn show(data: &SiteData, out: &mut Output<HoursStatus>) -> Result<()> {
    let store = data.store()?;
    let site = Settings::load(&store)?.site;
    let (now, zone) = (store.trusted_time(&site), site.zone());
    let now = now.as_ref();
    let opening = now.and_then(|now| site.next_opening(now));
    let holiday = now.and_then(|now| site.holiday_at(now.datetime()));
    let active = now.and_then(|now| site.override_at(now));
    let end_of = |it: &HoursOverride| it.until.to_zoned_datetime(zone.clone());
    let status = HoursStatus {
        hours: site.hours.to_string(),
        week: site.hours.clone(),
        spoken: site.hours.spoken("en"),
        time_zone: zone.iana_name().map(str::to_owned),
        now: now.map(with_offset),
        open: now.is_none_or(|now| site.is_open(now)),
        holiday: holiday.map(|it| it.name.clone()),
        r#override: active.map(|it| ActiveOverride {
            open: it.open,
            until: with_offset(&end_of(it)),
            greeting: it.greeting.clone(),
        }),
        if_closed: (now.and_then(|now| site.reopenings(now))).map(|(usual, sooner)| Reopening {
            until: with_offset(&usual),
            sooner: sooner.as_ref().map(with_offset),
        }),
        next_opening: opening.as_ref().map(with_offset),
        next_opening_spoken: (opening.zip(now)).map(|(at, now)| spoken_opening(&at, now, "en")),
    };
    let state = if status.open { "open" } else { "closed" };
    let why = match (now, active, holiday) {
        (None, ..) => ", since the time is not known; give it with `tipring clock set`".to_owned(),
        (_, Some(it), _) => format!(" by staff until {}", end_of(it).strftime("%a %F %H:%M")),
        (_, _, Some(holiday)) => format!(" for {}", holiday.name),
        _ => String::new(),
    };
    let zone = zone.iana_name().unwrap_or("local time");
    let mut text = format!("hours: {} ({zone})\nnow: {state}{why}", site.hours);
    text.extend((status.next_opening_spoken.iter()).map(|next| format!("\nnext opening: {next}")));
    Ok(out.item(&status, |_| text)?)
}
