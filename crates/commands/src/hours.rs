//! `tipring hours`.

use anyhow::{Context, ensure};
use clap::Subcommand;
use jiff::ZonedDateTime;
use jiff::civil::Time;
use serde_json::{Value, json};

use super::{CommandIo, SiteData, date_argument, holidays};
use tipring_runner::Settings;
use tipring_site::{Hours, HoursOverride, OverrideKind, Site, spoken_opening};
use tipring_store::Store;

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

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            Command::Show => {}
            Command::Holidays(command) => return command.execute(data, console).await,
            Command::Set { hours } => {
                let hours: Hours = hours.join(" ").parse().map_err(anyhow::Error::msg)?;
                data.change(|store| Ok(store.set_setting("site.hours", Some(&json!(hours)))?))
                    .await?
            }
            Command::Close { until, greeting } => {
                let until = match until {
                    None if console.can_ask() => Some(ask_until(&data.store()?, console)?),
                    given => given,
                };
                data.change(|store| set_override(store, false, until, greeting))
                    .await?
            }
            Command::Open { until } => {
                data.change(|store| set_override(store, true, until, None))
                    .await?
            }
            Command::Resume => data.change(|store| Ok(store.override_hours(None)?)).await?,
        }
        show(&data.store()?, console)
    }
}

fn known_time(store: &Store, site: &Site) -> anyhow::Result<ZonedDateTime> {
    store.trusted_time(site).context(
        "the time is not known, so this could never lapse; give it with `tipring clock set`",
    )
}

fn ask_until(store: &Store, console: &mut CommandIo) -> anyhow::Result<String> {
    let site = Settings::load(store)?.site;
    let now = known_time(store, &site)?;
    if let Some((usual, sooner)) = site.reopenings(&now) {
        for (answer, opening) in [(END_OF_DAY, Some(usual)), (NEXT_OPENING, sooner)] {
            if let Some(opening) = opening {
                let opening = spoken_opening(&opening, &now, "en");
                console.line(format_args!("With `{answer}`, the office opens {opening}."))?;
            }
        }
    }
    let question = "Closed until when? A time or a date will do too";
    console.ask(question, END_OF_DAY, |answer| {
        override_until(&site, &now, false, Some(answer)).map(|_| answer.to_owned())
    })
}

fn set_override(
    store: &Store,
    open: bool,
    until: Option<String>,
    greeting: Option<String>,
) -> anyhow::Result<()> {
    let site = Settings::load(store)?.site;
    let greeting = tipring_site::tidy_greeting(greeting).map_err(anyhow::Error::msg)?;
    let said = override_until(&site, &known_time(store, &site)?, open, until.as_deref())?;
    Ok(store.override_hours(said.map(|said| HoursOverride { greeting, ..said }).as_ref())?)
}

fn override_until(
    site: &Site,
    now: &ZonedDateTime,
    open: bool,
    until: Option<&str>,
) -> anyhow::Result<Option<HoursOverride>> {
    let words = until.map(|until| until.trim().to_lowercase().replace(['-', '_'], " "));
    let switch = match (words.as_deref(), open) {
        (None, true) => Some(OverrideKind::Open),
        (None | Some(END_OF_DAY | "tomorrow"), false) => Some(OverrideKind::CloseForTheDay),
        (Some(NEXT_OPENING), false) => Some(OverrideKind::CloseUntilNextOpening),
        _ => None,
    };
    if let Some(switch) = switch {
        return Ok(site.override_from(now, switch));
    }
    let (written, tomorrow) = (until.unwrap_or_default(), now.date().tomorrow()?);
    let (date, time) = date_argument::parse_upcoming(written, now.datetime())?;
    let time = time.unwrap_or(Time::midnight());
    // After noon, a morning's time is the coming morning's.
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

fn show(store: &Store, console: &mut CommandIo) -> anyhow::Result<()> {
    let site = Settings::load(store)?.site;
    let (now, zone) = (store.trusted_time(&site), site.zone());
    let stamp = |time: &ZonedDateTime| time.strftime("%FT%T%:z").to_string();
    let opening = now
        .as_ref()
        .and_then(|now| Some((site.next_opening(now)?, now)));
    let said = now.as_ref().and_then(|now| site.override_at(now));
    let shown = json!({
        "hours": site.hours.to_string(),
        "week": site.hours,
        "spoken": site.hours.spoken("en"),
        "time_zone": zone.iana_name(),
        "now": now.as_ref().map(stamp),
        "open": now.as_ref().is_none_or(|now| site.is_open(now)),
        "holiday": now.as_ref().and_then(|now| site.holiday_at(now.datetime())).map(|it| &it.name),
        "override": said.map(|it| json!({ "open": it.open, "until": stamp(&it.until.to_zoned_datetime(zone.clone())), "greeting": it.greeting })),
        "if_closed": now.as_ref().and_then(|now| site.reopenings(now)).map(|(usual, sooner)| json!({ "until": stamp(&usual), "sooner": sooner.as_ref().map(stamp) })),
        "next_opening": opening.as_ref().map(|(opening, _)| stamp(opening)),
        "next_opening_spoken": opening.as_ref().map(|(opening, now)| spoken_opening(opening, now, "en")),
    });
    Ok(console.item(&shown, |shown: &Value| {
        let state = if shown["open"] == true {
            "open"
        } else {
            "closed"
        };
        let why = match (said, shown["holiday"].as_str()) {
            _ if now.is_none() => {
                ", since the time is not known; give it with `tipring clock set`".to_owned()
            }
            (Some(said), _) => format!(
                " by staff until {}",
                said.until
                    .to_zoned_datetime(zone.clone())
                    .strftime("%a %F %H:%M")
            ),
            (None, Some(holiday)) => format!(" for {holiday}"),
            (None, None) => String::new(),
        };
        let next = shown["next_opening_spoken"]
            .as_str()
            .map(|next| format!("\nnext opening: {next}"));
        format!(
            "hours: {} ({})\nnow: {state}{why}{}",
            site.hours,
            zone.iana_name().unwrap_or("local time"),
            next.unwrap_or_default()
        )
    })?)
}
