//! Which callers may be texted back. Caller ID is easily forged, so a costly number never is.

use super::numbering_plan::NumberingPlan;
use tipring_signal::Country;

/// A home mobile's number with its country code, as gateways want it. Any other is left as it is.
pub fn for_texting(number: String, country: Country) -> String {
    let numbering = NumberingPlan::of(country);
    let mobile = numbering
        .national_number(&number)
        .filter(|it| numbering.is_mobile(it));
    let whole = mobile.map(|digits| format!("+{}{digits}", numbering.calling_code));
    whole.unwrap_or(number)
}

/// Whether a number is an ordinary one of the country, able to take a text.
pub fn is_domestic_mobile(number: &str, country: Country) -> bool {
    let numbering = NumberingPlan::of(country);
    match numbering.national_number(number) {
        Some(significant) => numbering.is_mobile(significant),
        None => numbering.is_local(number),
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
