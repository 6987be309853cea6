//! Compares phone numbers across their spellings (national, international, punctuated), and converts them for dialling.

use std::sync::LazyLock;

use regex::Regex;

use super::numbering_plan::NumberingPlan;
use tipring_signal::Country;

/// A shorter number is an extension or a service's, and has one spelling.
const SHORTEST_LOCAL: usize = 7;
/// With fewer digits than this, a number that ends as another does is not known to be the same.
const NATIONAL_DIGITS: usize = 8;
pub(super) const MAX_DIGITS: usize = 20;

/// A number, as it is understood in the site's country.
#[derive(Clone, Debug)]
pub struct PhoneNumber {
    country: Country,
    /// Its digits as they were written, after any `+`.
    keys: String,
    canonical: String,
    /// Its country is not known, so it may be the national part of any number.
    lacks_country: bool,
}

/// The digits of a number after any `+`. `None` unless it is digits, with the marks that people write among them.
fn number_keys(written: &str) -> Option<String> {
    let written = written.trim().trim_start_matches("tel:");
    let keys = super::dial_string::pasted_number(written).ok()?;
    (keys.len() <= MAX_DIGITS && !keys.contains(['*', '#', ','])).then_some(keys)
}

/// The canonical form, which all spellings share: with `+` and its calling code, unless it is short.
pub(super) fn canonical(keys: &str, plan: &NumberingPlan) -> String {
    let code = &plan.calling_code;
    if let Some(significant) = plan.national_number(keys) {
        return format!("+{code}{significant}");
    }
    match plan.international(keys) {
        _ if keys.len() < SHORTEST_LOCAL => keys.to_owned(),
        Some(digits) => format!("+{digits}"),
        // Some networks leave out the `+`.
        None if keys.len() > 10 && !keys.starts_with('0') => format!("+{keys}"),
        None => format!("+{code}{}", plan.without_trunk(keys)),
    }
}

/// Whether two texts are one phone number.
pub fn same_number(one: &str, other: &str, country: Country) -> bool {
    PhoneNumber::parse(one, country).is_some_and(|number| number.is_same_as(other))
}

/// The listed number that is written as this one is, or else one that is another spelling of it.
pub fn listed_spelling<'a>(
    listed: impl Iterator<Item = &'a str>,
    number: &str,
    country: Country,
) -> Option<&'a str> {
    let fits = listed.filter_map(|own| {
        let is_exact = own.trim_start_matches('+') == number.trim_start_matches('+');
        (is_exact || same_number(own, number, country)).then_some((is_exact, own))
    });
    fits.max().map(|(_, own)| own)
}

/// A number as it is keyed on a phone, where no key gives `+`. Pauses and keys after it are kept.
pub fn keys_to_dial(number: &str, country: Country) -> String {
    let Some(digits) = number.strip_prefix('+') else {
        return number.to_owned();
    };
    let plan = NumberingPlan::of(country);
    match digits.strip_prefix(&plan.calling_code) {
        Some(national) => {
            let significant = national.split([',', '*', '#']).next().unwrap_or_default();
            format!("{}{national}", plan.prefix_for(significant))
        }
        None => format!("{}{digits}", plan.exit_code.unwrap_or("00")),
    }
}

impl PhoneNumber {
    /// `None` unless it is digits, with the marks that people write among them.
    pub fn parse(written: &str, country: Country) -> Option<PhoneNumber> {
        let keys =
            number_keys(written).filter(|keys| keys.trim_start_matches(['+', '0']).len() >= 3)?;
        let plan = NumberingPlan::of(country);
        let is_home = country != Country::Unset && plan.national_number(&keys).is_some();
        Some(PhoneNumber {
            country,
            canonical: canonical(&keys, plan),
            lacks_country: !is_home && plan.international(&keys).is_none(),
            keys,
        })
    }

    pub fn is_same_as(&self, written: &str) -> bool {
        // A home number has been read as one already, so only another country's code can be missing.
        let home = &NumberingPlan::of(self.country).calling_code;
        let is_foreign_code = |code: &str| {
            let country = code.parse().ok().and_then(Country::with_calling_code);
            code != home && country.is_some()
        };
        let adds_country = |whole: &PhoneNumber, part: &PhoneNumber| {
            let national = part.keys.trim_start_matches('0');
            let digits = whole.canonical.trim_start_matches('+');
            let code = digits
                .strip_suffix(national)
                .filter(|code| is_foreign_code(code));
            part.lacks_country && national.len() >= NATIONAL_DIGITS && code.is_some()
        };
        PhoneNumber::parse(written, self.country).is_some_and(|other| {
            other.canonical == self.canonical
                || adds_country(self, &other)
                || adds_country(&other, self)
        })
    }

    /// Whether it is known to be a complete number, and not part of one.
    pub fn is_complete(&self) -> bool {
        let plan = NumberingPlan::of(self.country);
        plan.national_number(&self.keys).is_some()
            || (plan.international(&self.keys).is_some() && self.canonical.len() > NATIONAL_DIGITS)
    }

    /// The ways in which lines send it and people key it, starting with the way that it was written.
    pub fn spellings(&self) -> Vec<String> {
        let plan = NumberingPlan::of(self.country);
        let mut all = indexmap::IndexSet::from([self.keys.clone()]);
        if let Some(digits) = self
            .canonical
            .strip_prefix('+')
            .filter(|_| self.is_complete())
        {
            let prefixes = ["+", "", "00"].into_iter().chain(plan.exit_code);
            all.extend(prefixes.map(|prefix| format!("{prefix}{digits}")));
            if let Some(national) = digits.strip_prefix(&plan.calling_code) {
                let (code, trunk) = (&plan.calling_code, plan.trunk_prefix);
                // The last is what is left of `+44 (0)20 …` without its marks.
                let prefixes = [trunk, "", &format!("{code}{trunk}")];
                all.extend(prefixes.map(|prefix| format!("{prefix}{national}")));
            }
        }
        Vec::from_iter(all)
    }

    /// Whether a text contains this number. A short one is too like any other figure to be searched for.
    pub fn appears_in(&self, text: &str) -> bool {
        static RUN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\+?[0-9](?:[-., ()]{0,3}[0-9]){6,}").expect("a valid pattern")
        });
        RUN.find_iter(text).any(|run| {
            // Another figure may stand right before or after it.
            let parts = run.as_str().split([' ', ',']);
            let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
            let from =
                |start: usize| (start + 1..=parts.len().min(start + 15)).map(move |end| start..end);
            self.keys.len() >= 6
                && (0..parts.len())
                    .flat_map(from)
                    .any(|range| self.is_same_as(&parts[range].concat()))
        })
    }
}

#[cfg(test)]
mod tests {
    use phonenumber::metadata::DATABASE;

    use super::*;
    use crate::is_domestic_mobile;

    #[test]
    fn a_number_is_known_in_any_spelling_and_no_other_is_taken_for_it() {
        let american =
            "2025550123; +1 (202) 555-0123; 1-202-555-0123; 001 202 555 0123; 202.555.0123";
        let british = "07700 900123; +447700900123; +44 (0)7700 900123; 00447700900123";
        for (country, same, others) in [
            (Country::Unset, american, british),
            (Country::Unset, british, american),
            (
                Country::Us,
                american,
                "+912025550123; 5550123; 3035550123; 2025550124",
            ),
            (
                Country::Gb,
                "020 7946 0018; +44 020 7946 0018; 442079460018",
                "+12079460018",
            ),
            (
                Country::Ie,
                "01 234 5678; +353 1 234 5678; 35312345678",
                "+4412345678; 021 234 5678",
            ),
            (
                Country::It,
                "02 1234 5678; +39 02 1234 5678; 390212345678",
                "+39212345678",
            ),
            (
                Country::Ru,
                "8 800 555 35 35; +7 800 555 35 35; 810 7 800 555 35 35",
                "+7005553535",
            ),
            (
                Country::Hu,
                "06 1 234 5678; +36 1 234 5678",
                "+36 6 1234 5678",
            ),
            (
                Country::De,
                "030 / 123456; +49 30 123456; 4930123456",
                "040 123456",
            ),
            (
                Country::Au,
                "+1 202 555 0123; 0011 1 202 555 0123",
                "02 0255 5012",
            ),
        ] {
            for written in same.split("; ") {
                let number = PhoneNumber::parse(written, country).unwrap();
                for it in same.split("; ") {
                    let text = format!("after 5, {}, 2 times", it.replace("/ ", ""));
                    assert!(
                        number.is_same_as(it) && number.appears_in(&text),
                        "{number:?} {it}"
                    );
                }
                assert!(
                    !others.split("; ").any(|it| number.is_same_as(it)),
                    "{number:?}"
                );
            }
        }
        assert!(
            !same_number("1200", "200", Country::Us) && !same_number("0200", "200", Country::Gb)
        );
        for text in ["", "Maria", "%", "00", "1+2345678", "202,555"] {
            assert!(PhoneNumber::parse(text, Country::Us).is_none(), "{text}");
        }
    }

    #[test]
    fn a_number_that_only_ends_as_another_does_is_not_that_one() {
        for country in [Country::Unset, Country::Us] {
            assert!(same_number("020 7946 0018", "+442079460018", country));
            for (one, other) in [
                ("020 7946 0018", "(207) 946-0018"),
                ("2555 0123", "(202) 555-0123"),
                ("025550123", "(302) 555-0123"),
            ] {
                assert!(!same_number(one, other, country), "{one} {other}");
                assert!(!same_number(other, one, country), "{one} {other}");
            }
        }
        assert!(!same_number("7946 0018", "+1 207 946 0018", Country::Gb));
    }

    #[test]
    fn every_country_reads_and_texts_its_own_examples() {
        assert_eq!(
            Country::all().count(),
            DATABASE.iter().filter(|it| it.id() != "001").count()
        );
        for country in Country::all() {
            let data = DATABASE
                .by_id(&country.code().unwrap().to_uppercase())
                .unwrap();
            let (code, kinds) = (data.country_code(), data.descriptors());
            assert_eq!(country.calling_code(), Some(code));
            let main = Country::with_calling_code(code)
                .and_then(Country::code)
                .unwrap();
            assert_eq!(DATABASE.region(&code).unwrap()[0], main.to_uppercase());
            for (kind, is_texted) in [
                (kinds.mobile(), Some(true)),
                (kinds.fixed_line(), None),
                (kinds.premium_rate(), Some(false)),
            ] {
                let Some(example) = kind.and_then(|it| it.example()) else {
                    continue;
                };
                let whole = format!("+{code}{example}");
                let national = keys_to_dial(&whole, country);
                assert!(
                    same_number(&whole, &national, country),
                    "{country:?} {national}"
                );
                let texted = is_domestic_mobile(&national, country);
                assert!(
                    is_texted.is_none_or(|it| it == texted),
                    "{country:?} {national}"
                );
            }
        }
    }

    #[test]
    fn a_plus_is_dialled_as_the_country_dials_it() {
        for (number, country, keys) in [
            ("+12025550123", Country::Us, "12025550123"),
            ("+442079460018,,1", Country::Jm, "011442079460018,,1"),
            ("+35312345678", Country::Ie, "012345678"),
            ("+3531800123456,1", Country::Ie, "1800123456,1"),
            ("+35312345678", Country::Au, "001135312345678"),
        ] {
            assert_eq!(keys_to_dial(number, country), keys);
        }
    }
}
