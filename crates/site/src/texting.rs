//! Which callers may be sent an SMS. Caller ID is easily forged, so a costly or foreign number never is.

use super::numbering_plan::NumberingPlan;
use tipring_signal::Country;

/// A home mobile's number with its country code, as gateways want it. Any other is left as it is.
pub fn for_texting(number: String, country: Country) -> String {
    let plan = NumberingPlan::of(country);
    match plan.national_number(&number) {
        Some(digits) if plan.is_mobile(digits) => format!("+{}{digits}", plan.calling_code),
        _ => number,
    }
}

/// Whether a number is an ordinary one of the country, able to take a text.
pub fn is_domestic_mobile(number: &str, country: Country) -> bool {
    let plan = NumberingPlan::of(country);
    match plan.national_number(number) {
        Some(significant) => plan.is_mobile(significant),
        None => plan.is_local(number),
    }
}

#[cfg(test)]
mod tests {
    use super::Country::*;
    use super::*;

    #[test]
    fn only_ordinary_home_numbers_are_texted() {
        for (number, country) in [
            ("2025550123", Us),
            ("+12025550123", Us),
            ("07700900123", Gb),
            ("4165550123", Us),
            ("5550123", Us),
            ("0851234567", Ie),
            ("+64211234567", Nz),
            ("8762101234", Jm),
            ("+447700900123", Gb),
        ] {
            assert!(is_domestic_mobile(number, country), "{number}");
        }
        for (number, country) in [
            ("19005550123", Us),
            ("8765550123", Us),
            ("+447700900123", Us),
            ("0114477009001", Us),
            ("09098790123", Gb),
            ("07000900123", Gb),
            ("7001", Us),
            ("9761234", Us),
            ("2029761234", Us),
            ("5005550123", Ca),
            ("8095550123", Us),
            ("02079460018", Gb),
            ("01632960123", Gb),
            ("012345678", Ie),
            ("1550123456", Ie),
            ("+447700900123", Ie),
            ("2025550123", Jm),
        ] {
            assert!(!is_domestic_mobile(number, country), "{number}");
        }
    }
}
