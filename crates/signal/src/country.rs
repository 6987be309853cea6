//! Parses a country from its code or name, and looks up its calling code, emergency number and date order.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Country;
use super::countries::COUNTRIES;

const OTHER_NAMES: [(Country, &str); 7] = [
    (Country::Us, "USA, America, United States of America"),
    (
        Country::Gb,
        "UK, Britain, Great Britain, England, Scotland, Wales, Northern Ireland",
    ),
    (Country::Ie, "Republic of Ireland, Eire"),
    (Country::Nl, "Holland"),
    (Country::Cz, "Czech Republic"),
    (Country::Tr, "Turkey"),
    (Country::Ae, "UAE"),
];

/// Neither a country's code nor its name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a country; give its name in English, or its two letters, such as ie; `tipring countries` lists them"
)]
pub struct UnknownCountry(String);

impl Country {
    pub fn all() -> impl Iterator<Item = Country> {
        COUNTRIES.iter().map(|row| row.0)
    }

    /// The country with a calling code, or the main one if several share it.
    pub fn with_calling_code(code: u16) -> Option<Country> {
        Country::all().find(|country| country.calling_code() == Some(code))
    }

    /// The ISO code in lower case, such as `ie`.
    pub fn code(self) -> Option<String> {
        Some(COUNTRIES.get(self as usize)?.1.to_lowercase())
    }

    pub fn name(self) -> Option<&'static str> {
        Some(COUNTRIES.get(self as usize)?.2)
    }

    pub fn calling_code(self) -> Option<u16> {
        Some(COUNTRIES.get(self as usize)?.3)
    }

    /// What to call when a life is in danger, if that is known.
    pub fn emergency_number(self) -> Option<&'static str> {
        Some(COUNTRIES.get(self as usize)?.4).filter(|number| !number.is_empty())
    }

    /// Whether 03/04 is in March, as it also is where dates start with the year.
    pub fn is_month_first(self) -> bool {
        use Country::*;
        let as_in_the_us = [Unset, Us, Ca, As, Gu, Mp, Pr, Vi, Ph, Fm, Mh, Pw];
        let year_first = [Cn, Hu, Jp, Kp, Kr, Lt, Mn, Tw];
        as_in_the_us.contains(&self) || year_first.contains(&self)
    }
}

/// A name without its case, accents and small words.
fn normalise(name: &str) -> String {
    let name = deunicode::deunicode(name).to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !["the", "and"].contains(word));
    words.collect::<String>().replace("saint", "st")
}

impl FromStr for Country {
    type Err = UnknownCountry;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        let by_code = (COUNTRIES.iter()).find(|row| row.1.eq_ignore_ascii_case(written.trim()));
        let by_name = || {
            let wanted = normalise(written);
            let mut names = COUNTRIES
                .iter()
                .map(|row| (row.0, row.2))
                .chain(OTHER_NAMES);
            names.find(|(_, names)| names.split(", ").any(|name| normalise(name) == wanted))
        };
        let found = by_code.map(|row| row.0).or_else(|| Some(by_name()?.0));
        found.ok_or_else(|| UnknownCountry(written.to_owned()))
    }
}

impl Serialize for Country {
    fn serialize<S: Serializer>(&self, writer: S) -> Result<S::Ok, S::Error> {
        self.code().serialize(writer)
    }
}

impl<'de> Deserialize<'de> for Country {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        let written = Option::<String>::deserialize(reader)?;
        written.map_or(Ok(Country::Unset), |it| {
            it.parse().map_err(serde::de::Error::custom)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_country_is_read_from_its_code_or_name() {
        for country in Country::all() {
            assert_eq!(country.code().unwrap().parse(), Ok(country));
            assert_eq!(country.name().unwrap().to_uppercase().parse(), Ok(country));
        }
        for (written, meant) in [
            ("U.K.", Country::Gb),
            ("the Netherlands", Country::Nl),
            ("St Kitts & Nevis", Country::Kn),
            ("Cote d'Ivoire", Country::Ci),
        ] {
            assert_eq!(written.parse(), Ok(meant));
        }
        assert!(
            ["Narnia", "", "unset"]
                .iter()
                .all(|it| it.parse::<Country>().is_err())
        );
    }
}
