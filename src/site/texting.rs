//! Which callers may be texted back. Caller ID is easily forged, so a costly number never is.

/// North American area codes that are premium, or that belong to other countries.
const COSTLY_NANP: &str = "242 246 264 268 284 345 441 473 500 521 522 533 544 566 577 588 649 658 664 700 721 758 767 \
    784 809 829 849 868 869 876 900 976";

/// The digits of a home number without its country code or trunk prefix.
pub(super) fn national(number: &str, home_code: u16) -> Option<&str> {
    let national = match number
        .strip_prefix('+')
        .or_else(|| number.strip_prefix("00"))
    {
        Some(international) => international.strip_prefix(&home_code.to_string()),
        None if home_code == 1 => Some(number.strip_prefix('1').unwrap_or(number)),
        None => Some(number.strip_prefix('0').unwrap_or(number)),
    };
    national.filter(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()))
}

/// A home mobile's number with its country code, as gateways want it. Any other is left as it is.
pub fn for_texting(number: String, home_code: u16) -> String {
    let whole = national(&number, home_code)
        .filter(|digits| digits.len() > 7 && is_domestic_mobile(&number, home_code));
    whole
        .map(|digits| format!("+{home_code}{digits}"))
        .unwrap_or(number)
}

/// Whether a number is an ordinary one, able to take a text, in the country with this telephone code.
pub fn is_domestic_mobile(number: &str, home_code: u16) -> bool {
    let Some(national) = national(number, home_code) else {
        return false;
    };
    let starts = |prefixes: &str| {
        prefixes
            .split(' ')
            .any(|prefix| national.starts_with(prefix))
    };
    match (home_code, national.len()) {
        (1, 7) => !starts("0 1 976"),
        (1, 10) => !starts("0 1") && !starts(COSTLY_NANP) && &national[3..6] != "976",
        (33, 9) | (34, 9) => starts("6 71 72 73 74") || (home_code == 33 && starts("7")),
        (44, 10) => starts("71 72 73 74 75 77 78 79"),
        (49, 10 | 11) => starts("15 16 17"),
        (55, 11) => !starts("0") && &national[2..3] == "9",
        (61, 9) => starts("4"),
        (81, 10) => starts("70 80 90"),
        (91, 10) => starts("6 7 8 9"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ordinary_home_numbers_are_texted() {
        for (number, code) in [
            ("2025550123", 1),
            ("+12025550123", 1),
            ("07700900123", 44),
            ("+447700900123", 44),
        ] {
            assert!(is_domestic_mobile(number, code), "{number}");
        }
        for (number, code) in [
            ("19005550123", 1),
            ("8765550123", 1),
            ("+447700900123", 1),
            ("0114477009001", 1),
            ("09098790123", 44),
            ("07000900123", 44),
            ("7001", 1),
        ] {
            assert!(!is_domestic_mobile(number, code), "{number}");
        }
    }
}
