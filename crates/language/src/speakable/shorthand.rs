//! Expands office shorthand for speech: sizes, ratios, slashed words, and the parts of a postal address.

use std::sync::LazyLock;

use regex::Captures;

use super::cues::CODE_CUES;
use super::numbers::{amount, cardinal, grouped, is_number_word, ordinal, spelled};
use super::rule::{Around, Rule};
use super::{listed, look_up};

const SLASHED: &str = "w/=with w/o=without n/a=not_applicable c/o=care_of b/c=because";
const COMPASS_POINTS: &str =
    "N=North S=South E=East W=West NE=Northeast NW=Northwest SE=Southeast SW=Southwest";
const STREETS: &str = "Street Avenue Road Drive Boulevard Lane Court Place";
const STATES: &str = "AL=Alabama AK=Alaska AZ=Arizona AR=Arkansas CA=California CO=Colorado CT=Connecticut \
    DE=Delaware DC=D_C FL=Florida GA=Georgia HI=Hawaii ID=Idaho IL=Illinois IN=Indiana IA=Iowa KS=Kansas \
    KY=Kentucky LA=Louisiana ME=Maine MD=Maryland MA=Massachusetts MI=Michigan MN=Minnesota MS=Mississippi \
    MO=Missouri MT=Montana NE=Nebraska NV=Nevada NH=New_Hampshire NJ=New_Jersey NM=New_Mexico NY=New_York \
    NC=North_Carolina ND=North_Dakota OH=Ohio OK=Oklahoma OR=Oregon PA=Pennsylvania PR=Puerto_Rico \
    RI=Rhode_Island SC=South_Carolina SD=South_Dakota TN=Tennessee TX=Texas UT=Utah VT=Vermont VA=Virginia \
    WA=Washington WV=West_Virginia WI=Wisconsin WY=Wyoming";
/// Words after which capitals such as "II" are a number.
const NUMBERED: &str =
    "phase part level class type stage title schedule chapter section grade tier war";
const ROMAN: &str = "II III IV V VI VII VIII IX X XI XII";

pub(super) static RULES: LazyLock<[Rule; 15]> = LazyLock::new(|| {
    [
        Rule::new(r"(?:w/o|n/a|c/o|b/c)\b|w/ ", |found, _| {
            look_up(SLASHED, found[0].trim_end())
        }),
        Rule::new(r"p\.? ?o\.? box\b", |_, _| Some("P O Box".to_owned())),
        Rule::new(r"(?<short>ph\.?d)\b", |_, _| Some("P H D".to_owned())),
        Rule::new(
            r"(?-i:([A-Z]{2})) (\d{5})(?:-(\d{4}))?\b",
            |found, around| {
                let town = around.before.last()?.strip_suffix(',')?;
                let state =
                    look_up(STATES, &found[1]).filter(|_| town.starts_with(char::is_uppercase))?;
                let extra = found
                    .get(3)
                    .map(|extra| format!(", {}", spelled(extra.as_str())));
                Some(format!(
                    "{state}, {}{}",
                    spelled(&found[2]),
                    extra.unwrap_or_default()
                ))
            },
        ),
        Rule::new(r"(?-i:([NS][EW]?|[EW]))\b(\. )?", compass),
        Rule::new(
            r"(?-i:[EMP][SD]?T|C[SD]T|A[ECW][SD]T|CEST|GMT|UTC|BST|CET)\b",
            |found, around| listed("M noon o'clock", around.previous()).then(|| spelled(&found[0])),
        ),
        Rule::new(r"(?-i:[IVX]{1,4})\b", |found, around| {
            let value = (2..)
                .zip(ROMAN.split(' '))
                .find(|(_, name)| *name == &found[0])?
                .0;
            let is_letter = found[0].len() == 1;
            (listed(NUMBERED, around.previous()) && !is_letter).then(|| cardinal(value))
        }),
        Rule::new(r"\d{1,3}(?:\.\d{1,3}){2,3}\b", |found, around| {
            let parts: Vec<_> = found[0].split('.').map(spelled).collect();
            let goes_on = (around.after.strip_prefix(['.', ',']))
                .is_some_and(|after| after.starts_with(|c: char| c.is_ascii_alphanumeric()));
            (!goes_on && !found[0].starts_with('0')).then(|| parts.join(" dot "))
        }),
        Rule::new(r#"(\d)' ?(\d\d?)""#, |found, _| {
            Some(format!("{} foot {}", amount(&found[1]), amount(&found[2])))
        }),
        Rule::new(r"(?u:°) ?(?-i:([FC]))\b", |found, _| {
            look_up("F=degrees_Fahrenheit C=degrees_Celsius", &found[1])
        }),
        Rule::new(r"(?<short>sq\.? ?(ft|m|mi|km))\b", |found, _| {
            let unit = look_up("ft=feet m=meters mi=miles km=kilometers", &found[2])?;
            Some(format!("square {unit}"))
        }),
        Rule::new(
            r"([1-9]\d?(?:\.\d)?)(?: ?x ?(\d\d?(?:\.\d)?)|(?-i:x))\b",
            |found, _| {
                let rest = found
                    .get(2)
                    .map(|other| format!("by {}", amount(other.as_str())));
                Some(format!(
                    "{} {}",
                    amount(&found[1]),
                    rest.as_deref().unwrap_or("times")
                ))
            },
        ),
        Rule::new(r"(\d\d?):(\d)\b", |found, _| {
            Some(format!("{} to {}", amount(&found[1]), amount(&found[2])))
        }),
        Rule::new(
            r"(\d\d?)(?:st|nd|rd|th)-(\d\d?)(?:st|nd|rd|th)\b",
            |found, _| {
                Some(format!(
                    "{} to {}",
                    ordinal(found[1].parse().ok()?),
                    ordinal(found[2].parse().ok()?)
                ))
            },
        ),
        Rule::new(
            r"v(\d{1,3}(?:\.\d{1,3}){1,3})\b|(40[13])\(([kb])\)",
            |found, _| {
                Some(match found.get(1) {
                    Some(version) => {
                        let parts: Vec<_> = version.as_str().split('.').map(amount).collect();
                        format!("version {}", parts.join(" point "))
                    }
                    None => format!(
                        "{} {}",
                        spelled(&found[2]).replace("zero", "oh"),
                        grouped(&found[3])
                    ),
                })
            },
        ),
    ]
});

/// "12 N. Main Street" and "Elm Avenue NW".
fn compass(found: &Captures, around: &Around) -> Option<String> {
    let (previous, next) = (around.previous(), around.next());
    // A letter with no stop may be part of a code.
    let (is_pair, has_stop) = (found[1].len() == 2, found.get(2).is_some());
    let is_name = next.len() > 1 && next.starts_with(char::is_uppercase);
    let point = look_up(COMPASS_POINTS, &found[1])?;
    if is_number_word(previous)
        && (is_pair || has_stop)
        && is_name
        && !around
            .before
            .iter()
            .rev()
            .take(5)
            .any(|word| listed(CODE_CUES, word))
    {
        return Some(point);
    }
    (listed(STREETS, previous) && is_pair).then(|| point + if has_stop { "." } else { "" })
}
