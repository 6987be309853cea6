//! The country and the time zone.

use anyhow::Context;
use clap::Args;
use jiff::tz::{self, TimeZone};

use crate::admin::Console;
use crate::runner::{Settings, calling_code};
use crate::signal::Country;
use crate::store::Store;

#[derive(Args, Default)]
pub(in crate::admin) struct Place {
    /// us (also for Canada), gb, de, fr, es, in, au, br or jp
    #[arg(long, value_parser = country)]
    country: Option<Country>,
    /// Such as Europe/London, or just its city
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    time_zone: Option<TimeZone>,
}

/// Each with other ways to write it, and its time zone if it has only one.
const COUNTRIES: [(Country, &str, Option<&str>); 9] = [
    (Country::Us, "usa, united states, ca, canada", None),
    (Country::Gb, "uk, united kingdom", Some("Europe/London")),
    (Country::De, "germany", Some("Europe/Berlin")),
    (Country::Fr, "france", Some("Europe/Paris")),
    (Country::Es, "spain", Some("Europe/Madrid")),
    (Country::In, "india", Some("Asia/Kolkata")),
    (Country::Au, "australia", None),
    (Country::Br, "brazil", None),
    (Country::Jp, "japan", Some("Asia/Tokyo")),
];

fn country(text: &str) -> anyhow::Result<Country> {
    let named = COUNTRIES.iter().find(|(_, names, _)| {
        names
            .split(", ")
            .any(|name| name.eq_ignore_ascii_case(text))
    });
    Ok(named.map_or_else(|| text.parse(), |(country, ..)| Ok(*country))?)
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

fn code(country: Country) -> String {
    format!("{country:?}").to_lowercase()
}

impl Place {
    /// Asks for what was not given. With nobody to ask, what the site has stands.
    pub fn complete(self, store: &Store, console: &mut Console) -> anyhow::Result<Place> {
        let settings = Settings::load(store)?;
        let country = match self.country {
            None if console.can_ask() => console.ask(
                "Country (us, gb, de, fr, es, in, au, br or jp)",
                &code(settings.line.country),
                country,
            )?,
            given => given
                .or(settings.site.calling_code.map(|_| settings.line.country))
                .context("give --country, as in us or gb")?,
        };
        let only = COUNTRIES
            .iter()
            .find(|(it, ..)| *it == country)
            .and_then(|(.., zone)| TimeZone::get((*zone)?).ok());
        // A new box is on UTC, wherever it stands.
        let system = Some(TimeZone::system())
            .filter(|zone| zone.iana_name().is_some_and(|name| !name.contains("UTC")));
        let usual = settings.site.time_zone.clone().or(only).or(system);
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
        Ok(Place {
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
        Settings::change(store, "line.country", self.country.map(code).as_deref())?;
        // It chooses the emergency number that callers are told, so it is never guessed.
        let calling = self
            .country
            .map(|country| calling_code(country).to_string());
        Settings::change(store, "site.calling_code", calling.as_deref())?;
        Ok(Settings::change(
            store,
            "site.time_zone",
            Some(self.zone_name()),
        )?)
    }
}
