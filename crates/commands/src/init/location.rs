//! The country and the time zone.

use anyhow::{Context, ensure};
use clap::Args;
use jiff::tz::{self, TimeZone};

use crate::CommandIo;
use crate::countries::{country_of_zone, describe, zone_of_country};
use tipring_runner::Settings;
use tipring_signal::Country;
use tipring_store::Store;

#[derive(Args, Default)]
pub struct SiteLocation {
    /// Its name or its two letters, such as Ireland or ie
    #[arg(long)]
    country: Option<Country>,
    /// Such as Europe/London, or just its city
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    time_zone: Option<TimeZone>,
}

fn zone(text: &str) -> anyhow::Result<TimeZone> {
    let wanted = text.trim().replace(' ', "_");
    let city = format!("/{}", wanted.to_lowercase());
    let by_city = || {
        tz::db()
            .available()
            .find(|name| name.as_str().to_lowercase().ends_with(&city))
    };
    let found = TimeZone::get(&wanted)
        .ok()
        .or_else(|| TimeZone::get(by_city()?.as_str()).ok());
    found.with_context(|| {
        format!("`{text}` is not a time zone; give one such as America/Chicago, or a large city")
    })
}

impl SiteLocation {
    /// Asks for what was not given. With nobody to ask, what the site has stands.
    pub fn complete(self, store: &Store, console: &mut CommandIo) -> anyhow::Result<SiteLocation> {
        let (stored, site) = (store.country()?, Settings::load(store)?.site);
        let stored = Some(stored).filter(|it| *it != Country::Unset);
        // A new box is on UTC, wherever it stands.
        let system = Some(TimeZone::system())
            .filter(|zone| zone.iana_name().is_some_and(|name| !name.contains("UTC")));
        let known_zone = [&self.time_zone, &site.time_zone, &system]
            .into_iter()
            .flatten()
            .next();
        let suggested = stored.or_else(|| country_of_zone(known_zone?.iana_name()?));
        let country = match self.country {
            None if console.can_ask() => {
                let usual = suggested.and_then(Country::name).unwrap_or_default();
                console.ask("Country", usual, |answer| {
                    ensure!(!answer.is_empty(), "give its name, or its two letters");
                    Ok(answer.parse()?)
                })?
            }
            // It chooses the emergency number that callers are told, so it is never guessed.
            given => given.or(stored).with_context(|| {
                let example = suggested.and_then(Country::code);
                format!(
                    "give --country, as in {}",
                    example.as_deref().unwrap_or("us or gb")
                )
            })?,
        };
        console.line(format_args!("The site is in {}.", describe(country)))?;
        if country.emergency_number().is_none() {
            console.line("Callers in danger are told to call their local emergency number. To name it, set `site.emergency_instruction`.")?;
        }
        let only = zone_of_country(country).and_then(|name| TimeZone::get(&name).ok());
        let has_moved = stored.is_some_and(|stored| stored != country);
        let own = site.time_zone.clone();
        let usual = if has_moved {
            only.or(own)
        } else {
            own.or(only)
        }
        .or(system);
        let time_zone = match self.time_zone {
            None if console.can_ask() => console.ask(
                "Time zone, or a large city in it",
                usual
                    .as_ref()
                    .and_then(TimeZone::iana_name)
                    .unwrap_or_default(),
                zone,
            )?,
            given => given
                .or(usual)
                .context("give --time-zone, as in America/Chicago")?,
        };
        Ok(SiteLocation {
            country: Some(country),
            time_zone: Some(time_zone),
        })
    }

    pub fn zone_name(&self) -> &str {
        self.time_zone
            .as_ref()
            .and_then(TimeZone::iana_name)
            .unwrap_or("UTC")
    }

    pub fn save(&self, store: &Store) -> anyhow::Result<()> {
        let code = self.country.and_then(Country::code);
        Settings::change(store, "line.country", code.as_deref())?;
        Settings::change(store, "site.calling_code", None)?;
        Ok(Settings::change(
            store,
            "site.time_zone",
            Some(self.zone_name()),
        )?)
    }
}
