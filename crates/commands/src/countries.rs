//! `tipring countries`, and the lookups between countries and time zones, from the system's tz database.

use std::collections::BTreeMap;
use std::fs;

use tipring_signal::Country;

use crate::prelude::*;

const ZONE_FOLDER: &str = "/usr/share/zoneinfo";

#[derive(Args)]
pub(super) struct Countries {
    /// Only the country of this time zone
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ListedCountry {
    code: String,
    name: &'static str,
    calling_code: Option<u16>,
    emergency_number: Option<&'static str>,
}

/// Empty if the file is missing, so that no country or zone is suggested.
fn zone_file(name: &str) -> String {
    fs::read_to_string(format!("{ZONE_FOLDER}/{name}")).unwrap_or_default()
}

/// Each zone's country.
fn zones() -> BTreeMap<String, Country> {
    let row = |line: &str| {
        let mut columns = line.split('\t');
        let country = columns
            .next()
            .filter(|code| code.len() == 2)?
            .parse()
            .ok()?;
        Some((columns.nth(1)?.to_owned(), country))
    };
    zone_file("zone.tab").lines().filter_map(row).collect()
}

pub(super) fn country_of_zone(name: &str) -> Option<Country> {
    let zones = zones();
    // Browsers give some zones by an older name, such as Asia/Calcutta.
    let by_link = || {
        let (source, ending) = (zone_file("tzdata.zi"), format!(" {name}"));
        let mut links = source.lines().filter_map(|line| line.strip_prefix("L "));
        zones.get(links.find_map(|link| link.strip_suffix(&ending))?)
    };
    zones.get(name).or_else(by_link).copied()
}

/// The country's time zone, if nearly all of it keeps one time.
pub(super) fn zone_of_country(country: Country) -> Option<String> {
    let own = Vec::from_iter(zones().into_iter().filter(|(_, it)| *it == country));
    match (country, &own[..]) {
        (Country::De, _) => Some("Europe/Berlin".to_owned()),
        (Country::Es, _) => Some("Europe/Madrid".to_owned()),
        (_, [(only, _)]) => Some(only.clone()),
        _ => None,
    }
}

impl Countries {
    pub fn execute(self, out: &mut Output<ListedCountry>) -> Result<()> {
        let mut countries = match self.time_zone {
            Some(zone) => Vec::from_iter(country_of_zone(&zone)),
            None => Vec::from_iter(Country::all()),
        };
        countries.sort_by_cached_key(|it| it.name().map(deunicode::deunicode));
        for country in countries {
            let listed = ListedCountry {
                code: country.code().unwrap_or_default(),
                name: country.name().unwrap_or_default(),
                calling_code: country.calling_code(),
                emergency_number: country.emergency_number(),
            };
            out.item(&listed, |it| format!("{}  {}", it.code, describe(country)))?;
        }
        Ok(())
    }
}

/// Such as "Ireland (+353, emergency number 999)".
pub(super) fn describe(country: Country) -> String {
    format!(
        "{} (+{}, emergency number {})",
        country.name().unwrap_or_default(),
        country.calling_code().unwrap_or_default(),
        country.emergency_number().unwrap_or("not known")
    )
}
