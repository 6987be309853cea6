//! Tests of reading, checking, editing and walking flows, and a scripted caller for the walks.

mod checking;
mod directory;
mod editing;
mod effects;
mod global_commands;
mod keypad;
mod reading;
mod templates;
mod walking;

use std::sync::Arc;

use tipring_language::{IntentMatch, Recognition};
use tipring_site::Site;
use tipring_testing::seeded;

use super::*;

const RECEPTION: &str = include_str!("../../../../flows/reception.yaml");

fn context() -> CallContext {
    let began = "2027-01-04T10:00[UTC]".parse().unwrap();
    CallContext {
        caller_number: Some("2025550123".into()),
        ..CallContext::new(Arc::new(Site::default()), "call-1".into(), began)
    }
}

fn walk(source: &str, context: CallContext) -> Walk {
    Walk::new(Arc::new(Flow::parse(source, "test").unwrap()), context)
}

/// All that a walk did for a caller.
#[derive(Default)]
struct WalkLog {
    path: Vec<String>,
    said: Vec<String>,
    faults: Vec<String>,
    effects: Vec<Effect>,
    alerts: usize,
    remembered: usize,
    vars: VarsSnapshot,
    last: Option<Step>,
}

impl WalkLog {
    fn var(&self, name: &str) -> Option<String> {
        Some(text_of(&self.vars.unmasked().get(name)?.value))
    }

    fn end(&self) -> &str {
        self.path.last().unwrap()
    }

    fn transferred_to(&self) -> Option<&str> {
        match &self.last {
            Some(Step::Transfer(transfer)) => Some(&transfer.to),
            _ => None,
        }
    }

    fn has_said(&self, words: &str) -> bool {
        self.said.iter().any(|line| line.contains(words))
    }
}

/// An answer of `""` is silence, `!` is speech that is not recognised, and one that starts with `>` is keys.
/// No intent matches, but "both" is close to two.
fn run_flow(source: &str, answers: &[&str]) -> WalkLog {
    run_walk(&mut walk(source, context()), answers)
}

fn run_walk(walk: &mut Walk, answers: &[&str]) -> WalkLog {
    let (mut log, mut answers) = (WalkLog::default(), answers.iter());
    while let Some(traced) = walk.step() {
        log.path.extend(traced.trace.entered);
        log.faults.extend(traced.trace.faults);
        log.vars = traced.vars;
        match &traced.step {
            Step::Say(text) => log.said.push(text.wording.fixed_text().to_owned()),
            Step::Query(Query::Intent { words, .. }) => {
                walk.handle_query_result(Ok(QueryResult::Verdict(match words.as_str() {
                    "both" => IntentMatch::Between(0, 1),
                    _ => IntentMatch::None,
                })))
            }
            Step::Query(_) => walk.handle_query_result(Err("not available".into())),
            Step::Background(BackgroundEffect::Alert(_)) => log.alerts += 1,
            Step::Background(BackgroundEffect::Remember { .. }) => log.remembered += 1,
            Step::Act { effect, .. } => {
                log.effects.push((**effect).clone());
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
                    None if *answer == "!" => CallerAnswer::RecognitionFailed,
                    None => CallerAnswer::Words(Recognition::typed(answer)),
                })
            }
            Step::Record { .. } if let Some(answer) = answers.next() => {
                walk.handle_recording(Ok(Some(answer.to_string()).filter(|text| !text.is_empty())))
            }
            _ => {}
        }
        log.last = Some(traced.step);
    }
    log
}
