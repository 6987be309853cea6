//! Asks for the site's country and time zone, and saves them.

use jiff::tz::{self, TimeZone};
use tipring_runner::Settings;
use tipring_signal::Country;
use tipring_store::Store;

use crate::countries::{country_of_zone, describe, zone_of_country};
use crate::prelude::*;

#[derive(Args, Default)]
pub struct SiteLocation {
    /// Its name or its two letters, such as Ireland or ie
    #[arg(long)]
    country: Option<Country>,
    /// Such as Europe/London, or just its city
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    time_zone: Option<TimeZone>,
}

fn zone(text: &str) -> Result<TimeZone> {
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
    /// Asks for what was not given. With nobody to ask, the site keeps what it has.
    pub fn complete(self, store: &Store, out: &mut CommandIo) -> Result<SiteLocation> {
        let (stored, site) = (store.country()?, Settings::load(store)?.site);
        let stored = Some(stored).filter(|it| *it != Country::Unset);
        // A new box is on UTC, wherever it is.
        let system = Some(TimeZone::system())
            .filter(|zone| zone.iana_name().is_some_and(|name| !name.contains("UTC")));
        let known_zone = [&self.time_zone, &site.time_zone, &system]
            .into_iter()
            .flatten()
            .next();
        let suggested = stored.or_else(|| country_of_zone(known_zone?.iana_name()?));
        let country = match self.country {
            None if out.can_ask() => {
                let default = suggested.and_then(Country::name).unwrap_or_default();
                out.ask("Country", default, |answer| {
                    ensure!(!answer.is_empty(), "give its name, or its two letters");
                    Ok(answer.parse()?)
                })?
            }
            // It chooses the emergency number that callers are told, so it is never guessed.
            given => given.or(stored).with_context(|| {
                let example = suggested.and_then(Country::code);
                let example = example.as_deref().unwrap_or("us or gb");
                CommandError::at("country", "choose a country")
                    .on_command_line(format!("give --country, as in {example}"))
            })?,
        };
        out.line(format_args!("The site is in {}.", describe(country)))?;
        if country.emergency_number().is_none() {
            out.line("Callers in danger are told to call their local emergency number. To name it, set `site.emergency_instruction`.")?;
        }
        let only = zone_of_country(country).and_then(|name| TimeZone::get(&name).ok());
        let has_moved = stored.is_some_and(|stored| stored != country);
        let own = site.time_zone.clone();
        let preferred = if has_moved { [only, own] } else { [own, only] };
        let default = preferred.into_iter().flatten().next().or(system);
        let time_zone = match self.time_zone {
            None if out.can_ask() => {
                let name = default.as_ref().and_then(TimeZone::iana_name);
                let question = "Time zone, or a large city in it";
                out.ask(question, name.unwrap_or_default(), zone)?
            }
            given => given.or(default).context(
                CommandError::at("time_zone", "choose a time zone")
                    .on_command_line("give --time-zone, as in America/Chicago"),
            )?,
        };
        Ok(SiteLocation {
            country: Some(country),
            time_zone: Some(time_zone),
        })
    }

    pub fn zone_name(&self) -> &str {
        let zone = self.time_zone.as_ref();
        zone.and_then(TimeZone::iana_name).unwrap_or("UTC")
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let code = self.country.and_then(Country::code);
        Settings::change(store, "line.country", code.as_deref())?;
        Settings::change(store, "site.calling_code", None)?;
        Settings::change(store, "site.time_zone", Some(self.zone_name()))?;
        Ok(())
    }
}
