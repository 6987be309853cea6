//! Expands prices for speech, as each country writes them.

use std::sync::LazyLock;

use regex::Captures;

use super::cues::{PRICE_CUES, unit};
use super::numbers::{amount, cardinal};
use super::rule::{Around, Rule, starts_with_digit};
use super::{listed, look_up};

/// The ways to write each currency, and then its unit and its hundredth, each for one and for many.
const CURRENCIES: [(&str, [&str; 4]); 13] = [
    ("$ USD", ["dollar", "dollars", "cent", "cents"]),
    ("£ GBP", ["pound", "pounds", "penny", "pence"]),
    ("€ EUR euro euros", ["euro", "euros", "cent", "cents"]),
    ("US$", ["U S dollar", "U S dollars", "cent", "cents"]),
    (
        "A$ AU$ AUD AUD$",
        ["Australian dollar", "Australian dollars", "cent", "cents"],
    ),
    (
        "C$ CA$ CAD CAD$",
        ["Canadian dollar", "Canadian dollars", "cent", "cents"],
    ),
    (
        "NZ$ NZD NZD$",
        ["New Zealand dollar", "New Zealand dollars", "cent", "cents"],
    ),
    ("CHF", ["franc", "francs", "centime", "centimes"]),
    ("kr DKK NOK", ["krone", "kroner", "øre", "øre"]),
    ("SEK", ["krona", "kronor", "öre", "öre"]),
    ("zł PLN", ["zloty", "zloty", "grosz", "groszy"]),
    ("₹ INR", ["rupee", "rupees", "paisa", "paise"]),
    ("¥ JPY", ["yen", "yen", "sen", "sen"]),
];
/// Where these are used, "1.500" is a thousand and a half.
const STOP_GROUPS_THOUSANDS: &str = "euros francs kroner kronor zloty";
const RATES: &str = "pp=per_person pppn=per_person_per_night pn=per_night ph=per_hour pd=per_day pw=per_week \
                     pm=per_month pcm=per_calendar_month pa=per_year ea=each";

pub(super) static RULES: LazyLock<[Rule; 6]> = LazyLock::new(|| {
    let figure = r"\d{1,3}(?:(?:,\d\d)*[,.']\d{3})+(?:[.,]\d\d?)?\b|\d+(?:\.\d+|,\d\d?\b)?|\.\d+";
    let spaced = format!(r"[1-9]\d{{0,2}}(?: \d{{3}})+(?:[.,]\d\d?)?\b|{figure}");
    let continental = r"(?u:€)|EUR|CHF|DKK|NOK|SEK|PLN|(?-i:kr)";
    let other = r"(?-i:(?:US|AUD?|A|CAD?|C|NZD?)\$|AUD|CAD|NZD|INR|JPY)|(?u:[$£¥₹])|USD|GBP";
    let rate = r"(?: ?(?<short>(?-i:pppn|pcm|p[/.]?[pnhdwma]|ea))\b)?";
    let prefixed = |currency: &str, figure: &str| {
        format!(
            r"(?<currency>{currency}) ?(?<low>{figure})(?:[.,]-+\B|-(?<high>{figure}))?(?<scale> ?(?:thousand|million|billion)\b|(?:k|m|bn)\b)?(?<code> ?(?-i:AUD|CAD|NZD|USD)\b)?{rate}"
        )
    };
    let suffixed = |currency: &str, figure: &str| {
        format!(r"(?<low>{figure})(?:[.,]-+)? ?(?<currency>{currency}){rate}")
    };
    [
        Rule::new(&prefixed(continental, &spaced), price),
        Rule::new(&prefixed(other, figure), price),
        Rule::new(
            &suffixed(
                r"(?u:€|zł)|(?:euros?|EUR|CHF|DKK|NOK|SEK|PLN|kr)\b",
                &spaced,
            ),
            suffixed_price,
        ),
        Rule::new(
            &suffixed(r"(?u:[£$])|(?:USD|GBP|(?-i:AUD|CAD|NZD))\b", figure),
            suffixed_price,
        ),
        Rule::new(r"(\d\d?) ?(?u:¢)|(\d[05]|99)(?-i:c)\b", |found, around| {
            let cents = found.get(1).or(found.get(2))?.as_str();
            let is_house = around.next().starts_with(char::is_uppercase)
                && around.after.starts_with(' ')
                || listed("flat unit apartment room suite", around.previous());
            let plural = if cents == "1" { "" } else { "s" };
            (found.get(1).is_some() || !is_house).then(|| format!("{} cent{plural}", amount(cents)))
        }),
        // A decimal comma. With nothing to show it, "1,2" is a list.
        Rule::new(r"(\d{1,3}(?:\.\d{3})+|\d+),\d\d?\b", |found, around| {
            let next = around.next();
            let is_measure = around.after.trim_start().starts_with(['%', '°'])
                || unit(next, true).is_some()
                || listed(
                    "m l g hours litres liters metres meters kilos percent",
                    next,
                );
            let is_decimal = found[1].contains('.') || is_measure || around.follows(PRICE_CUES, 3);
            (is_decimal && !around.after.starts_with(','))
                .then(|| amount(&with_point(&found[0], true)))
        }),
    ]
});

/// Whether a spoken word names a currency.
pub(super) fn is_unit(word: &str) -> bool {
    CURRENCIES.iter().any(|(_, names)| names.contains(&word))
}

/// Drops a figure's thousands separators, and writes its decimal mark as a point.
pub(super) fn with_point(written: &str, stop_groups_thousands: bool) -> String {
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let Some(at) = written.rfind(['.', ',']) else {
        return digits(written);
    };
    let (whole, last) = (&written[..at], &written[at + 1..]);
    let groups = written[at..].starts_with(',') || stop_groups_thousands || whole.contains('.');
    match last.len() == 3 && groups && !matches!(whole, "" | "0") {
        true => digits(written),
        false => format!("{}.{last}", digits(whole)),
    }
}

/// In "2 £5 notes", the sign belongs to the next figure.
fn suffixed_price(found: &Captures, around: &Around) -> Option<String> {
    let is_spaced =
        found[0].contains(' ') && found["currency"].len() == 3 && found["currency"].is_ascii();
    let after = if is_spaced {
        around.after.trim_start()
    } else {
        around.after
    };
    price(found, around).filter(|_| !starts_with_digit(after))
}

fn price(found: &Captures, around: &Around) -> Option<String> {
    let written = found
        .name("code")
        .or(found.name("currency"))?
        .as_str()
        .trim();
    let (_, names) = CURRENCIES
        .iter()
        .find(|(signs, _)| listed(signs, written))?;
    // Fuel is priced to a tenth of a cent.
    let by_litre = ["/l", "/L", " per lit", " a lit"]
        .iter()
        .any(|unit| around.after.starts_with(unit));
    let figure = |name| {
        let groups = listed(STOP_GROUPS_THOUSANDS, names[1]) && !by_litre;
        Some(with_point(found.name(name)?.as_str(), groups))
    };
    let (low, scale) = (
        figure("low")?,
        found.name("scale").map(|it| it.as_str().trim()),
    );
    let spoken = match figure("high") {
        Some(high) => format!("{} to {}", amount(&low), sum(*names, &high, scale, around)?),
        None => sum(*names, &low, scale, around)?,
    };
    let rate = (found.name("short"))
        .and_then(|rate| look_up(RATES, &rate.as_str().replace(['/', '.'], "")));
    Some(format!("{spoken} {}", rate.unwrap_or_default()))
}

fn sum(names: [&str; 4], written: &str, scale: Option<&str>, around: &Around) -> Option<String> {
    let [unit, units, cent, cents] = names;
    // "$5 dollars" names its unit once.
    let (unit, units) = if around.next() == units {
        ("", "")
    } else {
        (unit, units)
    };
    let (whole, fraction) = written.split_once('.').unwrap_or((written, ""));
    if scale.is_some() || fraction.len() > 2 || units.is_empty() {
        let scale = match scale.unwrap_or("").to_lowercase().as_str() {
            "k" => "thousand".to_owned(),
            "m" => "million".to_owned(),
            "bn" => "billion".to_owned(),
            word => word.to_owned(),
        };
        return Some(format!("{} {scale} {units}", amount(written)));
    }
    let small: u64 = format!("{fraction:0<2}").parse().ok()?;
    let large = format!(
        "{} {}",
        amount(whole),
        if whole == "1" { unit } else { units }
    );
    let change = format!(
        "{} {}",
        cardinal(small),
        if small == 1 { cent } else { cents }
    );
    Some(match (whole.trim_matches('0'), small) {
        (_, 0) => large,
        ("", _) => change,
        _ => format!("{large} and {change}"),
    })
}
