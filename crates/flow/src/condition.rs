//! The conditions on a branch's edges: how they are written, and how they are evaluated.

use std::cmp::Ordering;

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::template::{Template, TemplateError};
use super::vars::{Vars, text_of};
use tipring_language::{CellNumber, Intent, fold};
use tipring_site::PhoneNumber;

const PHONE_VARS: [&str; 2] = ["caller.number", "call.dialled"];

/// A condition as it is written. Several keys in one map must all hold.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Condition")]
struct RawCondition {
    /// What the comparators look at, such as `vars.reason` or `caller.number`.
    var: Option<String>,
    equals: Option<Template>,
    not_equals: Option<Template>,
    contains: Option<Template>,
    /// A regular expression. One that is not valid never matches.
    #[schemars(with = "Option<Template>")]
    matches: Option<String>,
    greater_than: Option<Template>,
    less_than: Option<Template>,
    at_least: Option<Template>,
    at_most: Option<Template>,
    is_set: Option<bool>,
    is_empty: Option<bool>,
    /// A question about the caller's last words.
    intent: Option<String>,
    /// Things that a caller with this intent might say.
    examples: Option<Vec<String>>,
    /// Whether the site is open now.
    open: Option<bool>,
    all: Option<Vec<Condition>>,
    any: Option<Vec<Condition>>,
    not: Option<Box<Condition>>,
}

/// A test of the call's variables or the caller's last words.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "RawCondition")]
#[schemars(with = "RawCondition")]
pub enum Condition {
    Compare { var: Template, test: Comparison },
    Intent(Intent),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
}

/// A comparator with its operand.
#[derive(Clone, Debug)]
pub enum Comparison {
    Equals(Template),
    Contains(Template),
    Matches(Result<Regex, String>),
    /// The value must compare with the operand in one of these ways.
    Order(&'static [Ordering], Template),
    IsSet,
}

impl TryFrom<RawCondition> for Condition {
    type Error = String;

    fn try_from(written: RawCondition) -> Result<Condition, String> {
        use Ordering::{Equal, Greater, Less};
        let order = |orders, operand: Option<Template>| {
            operand.map(|operand| (true, Comparison::Order(orders, operand)))
        };
        let tests = [
            written
                .equals
                .map(|operand| (true, Comparison::Equals(operand))),
            written
                .not_equals
                .map(|operand| (false, Comparison::Equals(operand))),
            written
                .contains
                .map(|operand| (true, Comparison::Contains(operand))),
            written
                .matches
                .map(|pattern| (true, Comparison::Matches(compile(&pattern)))),
            order(&[Greater], written.greater_than),
            order(&[Less], written.less_than),
            order(&[Greater, Equal], written.at_least),
            order(&[Less, Equal], written.at_most),
            written.is_set.map(|wanted| (wanted, Comparison::IsSet)),
            written.is_empty.map(|wanted| (!wanted, Comparison::IsSet)),
        ];
        let var = written.var.map(|path| {
            let path = path.trim().trim_start_matches("{{").trim_end_matches("}}");
            Template::try_from(format!("{{{{ {path} }}}}"))
                .map_err(|_| format!("`{path}` is not a variable"))
        });
        let var = var.transpose()?;
        let mut all = Vec::new();
        for (wanted, test) in tests.into_iter().flatten() {
            let compare = Condition::Compare {
                var: var.clone().ok_or("a comparator needs `var`")?,
                test,
            };
            all.push(if wanted {
                compare
            } else {
                Condition::Not(Box::new(compare))
            });
        }
        if var.is_some() && all.is_empty() {
            return Err("`var` needs a comparator, such as `equals` or `is_set: true`".to_owned());
        }
        match (written.intent, written.examples) {
            (Some(question), _) if question.trim().is_empty() => {
                return Err("`intent` needs a question".to_owned());
            }
            (Some(question), examples) => all.push(Condition::Intent(Intent {
                question,
                examples: examples.unwrap_or_default(),
            })),
            (None, Some(_)) => return Err("`examples` needs `intent`".to_owned()),
            (None, None) => {}
        }
        if let Some(open) = written.open {
            let var = Template::try_from("{{ site.open }}".to_owned())
                .map_err(|error| error.to_string())?;
            all.push(Condition::Compare {
                var,
                test: Comparison::Equals(Template::fixed(&open.to_string())),
            });
        }
        all.extend(written.all.map(Condition::All));
        all.extend(written.any.map(Condition::Any));
        all.extend(written.not.map(Condition::Not));
        match all.len() {
            0 => Err("a condition needs `var`, `intent`, `open`, `all`, `any` or `not`".to_owned()),
            1 => Ok(all.remove(0)),
            _ => Ok(Condition::All(all)),
        }
    }
}

fn compile(pattern: &str) -> Result<Regex, String> {
    let built = RegexBuilder::new(&deunicode::deunicode(pattern))
        .case_insensitive(true)
        .size_limit(1 << 20)
        .build();
    built.map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default();
        cause.trim_start_matches("error: ").to_owned()
    })
}

/// Why a condition has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Undecided {
    #[error("the branch's intents have not been classified yet")]
    NeedsIntent,
    #[error(transparent)]
    Failed(#[from] TemplateError),
}

impl Condition {
    /// `winner` is `None` until the intents are classified, and then holds the one that matched, if any.
    pub fn holds(&self, vars: &Vars, winner: Option<Option<&Intent>>) -> Result<bool, Undecided> {
        let first = |conditions: &[Condition], wanted: bool| {
            let mut results = conditions
                .iter()
                .map(|condition| condition.holds(vars, winner));
            results
                .find(|result| !matches!(result, Ok(held) if *held != wanted))
                .unwrap_or(Ok(!wanted))
        };
        match self {
            Condition::Compare { var, test } => {
                let is_phone = (var.reads().iter()).any(|name| PHONE_VARS.contains(&name.as_str()));
                Ok(test.holds(&var.evaluate(vars)?.value, is_phone, vars)?)
            }
            Condition::Intent(intent) => Ok(winner.ok_or(Undecided::NeedsIntent)? == Some(intent)),
            Condition::All(conditions) => first(conditions, false),
            Condition::Any(conditions) => first(conditions, true),
            Condition::Not(condition) => Ok(!condition.holds(vars, winner)?),
        }
    }

    /// The comparisons and intents inside it.
    pub fn leaves(&self) -> Vec<&Condition> {
        match self {
            Condition::All(conditions) | Condition::Any(conditions) => {
                conditions.iter().flat_map(Condition::leaves).collect()
            }
            Condition::Not(condition) => condition.leaves(),
            leaf => vec![leaf],
        }
    }
}

impl Comparison {
    pub fn operand(&self) -> Option<&Template> {
        match self {
            Comparison::Equals(operand)
            | Comparison::Contains(operand)
            | Comparison::Order(_, operand) => Some(operand),
            Comparison::Matches(_) | Comparison::IsSet => None,
        }
    }

    fn holds(&self, value: &Value, is_phone: bool, vars: &Vars) -> Result<bool, TemplateError> {
        let text = text_of(value);
        let operand = self
            .operand()
            .map(|operand| operand.render(vars))
            .transpose()?
            .unwrap_or_default()
            .text();
        let is_operand =
            |text: &str| same_text(text, &operand) || same_phone(text, &operand, is_phone, vars);
        Ok(match (self, value) {
            (Comparison::Equals(_), Value::Number(_)) => number(&text) == number(&operand),
            (Comparison::Equals(_), _) => is_operand(&text),
            (Comparison::Contains(_), Value::Array(items)) => {
                items.iter().any(|item| is_operand(&text_of(item)))
            }
            (Comparison::Contains(_), _) => match fold(&operand) {
                folded if folded.is_empty() => !operand.is_empty() && text.contains(&operand),
                folded => fold(&text).contains(&folded),
            },
            (Comparison::Matches(_), Value::Null) | (Comparison::Matches(Err(_)), _) => false,
            (Comparison::Matches(Ok(regex)), _) => {
                regex.is_match(&deunicode::deunicode(&text)) || regex.is_match(&fold(&text))
            }
            (Comparison::Order(orders, _), _) => {
                order(&text, &operand).is_some_and(|order| orders.contains(&order))
            }
            (Comparison::IsSet, Value::Array(items)) => !items.is_empty(),
            (Comparison::IsSet, Value::Object(map)) => !map.is_empty(),
            (Comparison::IsSet, _) => !text.trim().is_empty(),
        })
    }
}

/// Bare digits may be an order number, so they count as a phone number only if the other side is surely one.
fn same_phone(a: &str, b: &str, is_phone: bool, vars: &Vars) -> bool {
    let country = vars
        .get("site.country")
        .and_then(|it| it.value.as_str()?.parse().ok());
    let read = |text: &str| PhoneNumber::parse(text, country.unwrap_or_default());
    let is_sure = |text: &str| {
        text.contains(['+', '(', ' ', '-']) && read(text).is_some_and(|it| it.is_complete())
    };
    (is_phone || is_sure(a) || is_sure(b)) && read(a).is_some_and(|number| number.is_same_as(b))
}

/// Whether two texts are the same to a listener. `*`, `#` and a minus sign are not mere punctuation.
pub fn same_text(a: &str, b: &str) -> bool {
    let signs = |text: &str| {
        let keys = text.chars().filter(|c| "*#".contains(*c));
        (text.trim().starts_with('-'), String::from_iter(keys))
    };
    fold(a) == fold(b) && signs(a) == signs(b)
}

fn number(text: &str) -> Option<f64> {
    text.trim()
        .parse()
        .ok()
        .or_else(|| CellNumber::amount(text))
        .filter(|number: &f64| number.is_finite())
}

/// Numbers have an order, and so do dates and times, whose stored forms sort as text.
pub(super) fn order(a: &str, b: &str) -> Option<Ordering> {
    if let (Some(a), Some(b)) = (number(a), number(b)) {
        return a.partial_cmp(&b);
    }
    let moment = |text: &str| {
        let text = text.trim();
        let text = if text.find(':') == Some(1) {
            format!("0{text}")
        } else {
            text.to_owned()
        };
        let shape: String = text
            .chars()
            .map(|c| if c.is_ascii_digit() { '0' } else { c })
            .collect();
        ["0000-00-00", "00:00"]
            .contains(&shape.as_str())
            .then_some((shape, text))
    };
    let ((shape_a, a), (shape_b, b)) = (moment(a)?, moment(b)?);
    (shape_a == shape_b).then(|| a.cmp(&b))
}
