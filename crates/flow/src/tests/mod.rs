mod checking;
mod directory;
mod editing;
mod effects;
mod reading;
mod templates;
mod walking;

use std::sync::Arc;

use super::*;
use tipring_language::{IntentMatch, Recognition};
use tipring_site::Site;
use tipring_testing::seeded;

const RECEPTION: &str = include_str!("../../../../flows/reception.yaml");

fn context() -> CallContext {
    let began = "2027-01-04T10:00[UTC]".parse().unwrap();
    CallContext {
        caller_number: Some("2025550123".into()),
        ..CallContext::new(Arc::new(Site::default()), "call-1".into(), began)
    }
}

fn walk(source: &str) -> Walk {
    Walk::new(Arc::new(Flow::parse(source, "test").unwrap()), context())
}

/// All that a walk did for a caller.
#[derive(Default)]
struct WalkLog {
    path: Vec<String>,
    said: Vec<String>,
    faults: Vec<String>,
    effects: Vec<Effect>,
    alerts: usize,
    vars: VarsSnapshot,
    last: Option<Step>,
}

impl WalkLog {
    fn var(&self, name: &str) -> Option<String> {
        self.vars
            .unmasked()
            .get(name)
            .map(|var| text_of(&var.value))
    }

    fn end(&self) -> &str {
        self.path.last().unwrap()
    }
}

/// An answer of `""` is silence, and one that starts with `>` is keys. No intent matches, but "both" is close to two.
fn run_flow(source: &str, answers: &[&str]) -> WalkLog {
    run_walk(walk(source), answers)
}

fn run_walk(mut walk: Walk, answers: &[&str]) -> WalkLog {
    let (mut trip, mut answers) = (WalkLog::default(), answers.iter());
    while let Some(stride) = walk.step() {
        trip.path.extend(stride.trace.entered);
        trip.faults.extend(stride.trace.faults);
        trip.vars = stride.vars;
        match &stride.step {
            Step::Say(SpokenText {
                wording:
                    Wording::Fixed(text)
                    | Wording::Generated {
                        otherwise: text, ..
                    },
                ..
            }) => trip.said.push(text.clone()),
            Step::Query(Query::Intent { words, .. }) => {
                walk.handle_query_result(Ok(QueryResult::Verdict(match words.as_str() {
                    "both" => IntentMatch::Between(0, 1),
                    _ => IntentMatch::None,
                })))
            }
            Step::Query(_) => walk.handle_query_result(Err("not available".into())),
            Step::Background(BackgroundEffect::Alert(_)) => trip.alerts += 1,
            Step::Act { effect, .. } => {
                trip.effects.push((**effect).clone());
                walk.handle_effect_result(effect::EffectResult {
                    status: Some(200),
                    body: serde_json::json!({ "echo": "pin=4821", "to": "7001" }),
                    error: None,
                });
            }
            Step::Listen(_) if let Some(answer) = answers.next() => {
                _ = walk.handle_answer(&match answer.strip_prefix('>') {
                    Some(keys) => CallerAnswer::Keys(keys.into()),
                    None if answer.is_empty() => CallerAnswer::Silence,
                    None => CallerAnswer::Words(Recognition::typed(answer)),
                })
            }
            Step::Record { .. } if let Some(answer) = answers.next() => {
                walk.handle_recording(Ok(Some(answer.to_string()).filter(|text| !text.is_empty())))
            }
            _ => {}
        }
        trip.last = Some(stride.step);
    }
    trip
}
