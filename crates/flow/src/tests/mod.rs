mod acting;
mod checking;
mod directory;
mod editing;
mod reading;
mod templates;
mod walking;

use std::sync::Arc;

use super::*;
use tipring_language::{Heard, Verdict};
use tipring_site::Site;
use tipring_testing::seeded;

const RECEPTION: &str = include_str!("../../../../flows/reception.yaml");

fn occasion() -> Occasion {
    let began = "2027-01-04T10:00[UTC]".parse().unwrap();
    Occasion {
        caller_number: Some("2025550123".into()),
        ..Occasion::new(Arc::new(Site::default()), "call-1".into(), began)
    }
}

fn walk(source: &str) -> Walk {
    Walk::new(Arc::new(Flow::parse(source, "test").unwrap()), occasion())
}

/// All that a walk did for a caller.
#[derive(Default)]
struct Trip {
    path: Vec<String>,
    said: Vec<String>,
    faults: Vec<String>,
    effects: Vec<Effect>,
    alerts: usize,
    vars: Vars,
    last: Option<Step>,
}

impl Trip {
    fn var(&self, name: &str) -> Option<String> {
        self.vars.get(name).map(|var| text_of(&var.value))
    }

    fn end(&self) -> &str {
        self.path.last().unwrap()
    }
}

/// An answer of `""` is silence, and one that starts with `>` is keys. No intent matches, but "both" is close to two.
fn trip(source: &str, answers: &[&str]) -> Trip {
    trip_of(walk(source), answers)
}

fn trip_of(mut walk: Walk, answers: &[&str]) -> Trip {
    let (mut trip, mut answers) = (Trip::default(), answers.iter());
    while let Some(stride) = walk.step() {
        trip.path.extend(stride.entered);
        trip.faults.extend(stride.faults);
        trip.vars = stride.vars;
        match &stride.step {
            Step::Say(Line {
                wording:
                    Wording::Fixed(text)
                    | Wording::Generated {
                        otherwise: text, ..
                    },
                ..
            }) => trip.said.push(text.clone()),
            Step::Consult(Query::Intent { words, .. }) => {
                walk.found(Ok(Finding::Verdict(match words.as_str() {
                    "both" => Verdict::Between(0, 1),
                    _ => Verdict::None,
                })))
            }
            Step::Consult(_) => walk.found(Err("not available".into())),
            Step::Do(Deed::Alert(_)) => trip.alerts += 1,
            Step::Act { effect, .. } => {
                trip.effects.push((**effect).clone());
                walk.acted(effect::Reply {
                    status: Some(200),
                    body: serde_json::json!({ "echo": "pin=4821", "to": "7001" }),
                    error: None,
                });
            }
            Step::Listen(_) if let Some(answer) = answers.next() => {
                _ = walk.answer(&match answer.strip_prefix('>') {
                    Some(keys) => Answer::Keys(keys.into()),
                    None if answer.is_empty() => Answer::Silence,
                    None => Answer::Words(Heard::typed(answer)),
                })
            }
            Step::Record { .. } if let Some(answer) = answers.next() => {
                walk.recorded(Ok(Some(answer.to_string()).filter(|text| !text.is_empty())))
            }
            _ => {}
        }
        trip.last = Some(stride.step);
    }
    trip
}
