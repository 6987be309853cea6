//! Tests of calls that have only the keypad, because the box is full or recognition has failed.

use super::directory::{context_at, site};
use super::*;

const INIT: &str = include_str!("../../../commands/src/init/reception.yaml");
const CONVERSE: &str = "nodes: { a: { converse: { greeting: 'This is Acme. What can I do for you?', gather: { name: their name } } } }";
const DIRECTORY: &str = "nodes: { a: { directory: { prompt: 'Who?', into: who }, next: b }, b: { transfer: '{{ who }}' } }";
const FLOWS: [&str; 4] = [INIT, CONVERSE, RECEPTION, DIRECTORY];

fn on_full_box(site: Site, source: &str) -> Walk {
    let context = CallContext {
        keypad_only: true,
        ..context_at(site)
    };
    walk(source, context)
}

fn full(source: &str, answers: &[&str]) -> WalkLog {
    run_walk(&mut on_full_box(site(), source), answers)
}

fn one_question(collect: &str) -> String {
    format!(
        "nodes: {{ a: {{ collect: {{ prompt: 'Well?', into: x, retries: 0, {collect} }}, next: b }}, b: {{ hangup: {{}} }} }}"
    )
}

impl WalkLog {
    fn is_recording(&self) -> bool {
        matches!(self.last, Some(Step::Record(_)))
    }
}

#[test]
fn the_menu_names_its_keys_and_each_does_what_it_says() {
    for flow in FLOWS {
        let log = full(flow, &[">1"]);
        for line in ["emergency, press 9", "message, press 1", "someone, press 0"] {
            assert!(log.has_said(line), "{:?}", log.said);
        }
        assert!(log.is_recording() && !log.has_said("?"), "{:?}", log.said);
        assert_eq!(full(flow, &[">0"]).transferred_to(), Some("200"));
        let log = full(flow, &[">9"]);
        assert!(log.has_said("call 999") && log.alerts == 1);
        assert_eq!(log.transferred_to(), Some("205"));
    }
    assert_eq!(full(CONVERSE, &[]).said[0], "This is Acme.");
    assert_eq!(full(INIT, &[">203"]).transferred_to(), Some("203"));
    assert!(full(INIT, &[">*"]).has_said("Enter your extension"));
    assert!(full(INIT, &[">5"]).has_said("not a valid entry"));
}

#[test]
fn with_nobody_to_ring_the_emergency_key_leaves_an_urgent_message() {
    for (has_phrases, flow) in [(true, INIT), (false, INIT), (true, CONVERSE)] {
        let mut site = Site::default();
        if !has_phrases {
            site.emergency_phrases.0 = Vec::new().into();
        }
        let mut walk = on_full_box(site, flow);
        let log = run_walk(&mut walk, &[">9"]);
        assert!(log.is_recording() && !log.has_said("press 0"));
        assert_eq!(log.alerts, usize::from(has_phrases));
        assert!(walk.request().unwrap().urgent);
    }
}

#[test]
fn the_menu_leaves_the_flow_its_own_keys() {
    let flow = "nodes: { a: { collect: { prompt: 'Press 1 or 9.', into: x }, next: b },
        b: { branch: [{ when: { var: x, equals: 1 }, next: c }, { when: { var: x, equals: 9 }, next: c }] }, c: { hangup: Chosen. } }";
    let log = full(flow, &[">9"]);
    for line in [
        "Press 1 or 9.",
        "emergency, press 8",
        "message, press 2",
        "Chosen.",
    ] {
        assert!(log.has_said(line), "{:?}", log.said);
    }
    assert_eq!(full(flow, &[">8"]).alerts, 1);
    let all = one_question("choices: [1, 2, 3, 4, 5, 6, 7, 8, 9]");
    for key in ["1", "9"] {
        let log = full(&all, &[&format!(">{key}")]);
        assert_eq!(log.var("x").as_deref(), Some(key));
        assert!(!log.has_said("emergency"), "{:?}", log.said);
        assert!(!log.has_said("message"), "{:?}", log.said);
    }
}

#[test]
fn a_question_that_keys_can_answer_says_which() {
    for (collect, instruction, keys, value) in [
        ("as: yes_no", "1 for yes", ">2", "no"),
        ("as: digits, length: 2", "number keys.", ">19", "19"),
        ("as: number", "hash key", ">9#", "9"),
        ("as: date", "the day, the month", ">0502#", "2027-02-05"),
        ("as: time", "four digits", ">1430", "14:30"),
    ] {
        let flow = one_question(collect);
        let failed = run_walk(&mut walk(&flow, context_at(site())), &["!", keys]);
        for log in [full(&flow, &[keys]), failed] {
            assert!(
                log.has_said("Well?") && log.has_said(instruction),
                "{:?}",
                log.said
            );
            assert_eq!(log.var("x").as_deref(), Some(value));
        }
    }
    assert_eq!(full(&one_question("input: keys"), &[]).said, ["Well?"]);
}

#[test]
fn a_caller_who_is_stuck_at_an_entry_gets_the_menu_and_then_the_tone() {
    for collect in [
        "as: date",
        "as: number",
        "as: digits, length: 4, secret: true",
    ] {
        let flow = one_question(collect);
        assert!(!full(&flow, &[]).has_said("emergency"));
        assert_eq!(full(&flow, &["!", ">9"]).alerts, 1);
        assert!(full(&flow, &["!", ">1"]).is_recording());
        assert!(full(&flow, &["!", "!"]).is_recording());
    }
    let number = one_question("as: number");
    for (keys, value) in [(">9#", "9"), (">19", "19")] {
        assert_eq!(full(&number, &["!", keys]).var("x").as_deref(), Some(value));
    }
    let digit = full(&one_question("as: digits, length: 1"), &["!", ">9"]);
    assert_eq!(digit.var("x").as_deref(), Some("9"));
}

#[test]
fn the_menu_works_at_every_choice_and_is_named_once() {
    let flow = "nodes: { a: { collect: { prompt: 'One?', into: x, as: yes_no }, next: b },
        b: { collect: { prompt: 'Two?', into: y, as: yes_no } } }";
    let log = full(flow, &[">1", ">9"]);
    let named = log.said.iter().filter(|line| line.contains("press 9"));
    assert_eq!((log.alerts, named.count()), (1, 1));
}

#[test]
fn a_failure_brings_the_menu_and_recognised_words_end_it() {
    for flow in FLOWS {
        let log = run_walk(&mut walk(flow, context_at(site())), &["!", ">1"]);
        assert!(log.has_said("emergency, press 9") && log.is_recording());
    }
    let log = run_flow(RECEPTION, &["!", "Maria"]);
    assert_eq!(log.said.last().unwrap(), "Thanks Maria. Sales, or support?");
    // A message's own questions give way to the tone.
    assert!(run_flow("nodes: { a: { message: { ask: [name, number] } } }", &["!"]).is_recording());
}

#[test]
fn a_caller_who_only_speaks_gets_the_tone() {
    for flow in [INIT, CONVERSE, RECEPTION] {
        assert!(full(flow, &["!", "!"]).is_recording());
    }
}

#[test]
fn the_question_is_asked_once_there_is_room_and_the_named_keys_still_work() {
    let restored = |answers| {
        let mut walk = on_full_box(site(), RECEPTION);
        run_walk(&mut walk, &[]);
        walk.restore_speech();
        walk.handle_answer(&answers);
        run_walk(&mut walk, &[])
    };
    let log = restored(CallerAnswer::Silence);
    assert_eq!(
        log.said,
        ["I can understand speech again.", "May I have your name?"]
    );
    assert_eq!(log.var("call.keypad_only").as_deref(), Some("false"));
    let log = restored(CallerAnswer::Words(Recognition::typed("Hello there")));
    assert_eq!(log.said, ["May I have your name?"]);
    assert_eq!(restored(CallerAnswer::Keys("9".into())).alerts, 1);
}

#[test]
fn the_menu_is_in_the_language_of_the_call_and_is_rendered_ahead() {
    for (language, line) in [
        ("es", "pulse 9"),
        ("fr", "appuyez sur 9"),
        ("de", "drücken Sie die 9"),
    ] {
        let flow = format!("language: {language}\n{}", one_question("as: name"));
        assert!(full(&flow, &[]).has_said(line));
        let pieces = Flow::parse(&flow, "test")
            .unwrap()
            .requirements(&site())
            .fixed_speech;
        assert!(pieces.iter().any(|(_, piece)| piece.contains(line)));
    }
}
