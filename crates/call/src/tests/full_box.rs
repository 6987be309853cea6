//! Tests of a call on a full box, and of messages whose words are not known.

use super::*;

const INIT: &str = include_str!("../../../commands/src/init/reception.yaml");

fn on_full_box(flow: &str) -> TestCall {
    let began = "2027-01-04T10:00[UTC]".parse().unwrap();
    let mut context = CallContext::new(Default::default(), "call-1".into(), began);
    context.keypad_only = true;
    let mut test = TestCall::new(flow);
    let walk = Walk::new(Flow::parse(flow, "test").unwrap().into(), context);
    test.call = Call::new(walk, test.call.line, None);
    (test.words, test.sent_samples) = (None, 0);
    test.run_actions();
    test.until_listening();
    test
}

#[test]
fn the_message_key_leads_straight_to_the_tone_and_the_message_waits_for_its_words() {
    let mut test = on_full_box(INIT);
    let before = test.said().len();
    test.handle(CallEvent::Key('1'));
    assert!(test.said()[before].contains("after the tone"));
    test.until_listening();
    assert!(matches!(test.call.state, CallState::Voicemail(_)));
    test.say("", 2_000);
    test.until_listening();
    let part = test.saved.last().unwrap();
    assert!(part.pending.is_some() && part.transcript == Recognition::GAP);
    assert!(test.said().last().unwrap().contains("I have your message"));
}

#[test]
fn the_emergency_key_works_over_the_menu() {
    let mut test = on_full_box(RECEPTION);
    test.say("", 1_000);
    test.wait(2_000);
    assert!(test.is_speaking());
    test.press("9");
    test.until_listening();
    assert!(test.alerts == 1 && test.call.request().unwrap().urgent);
}

#[test]
fn speech_comes_back_in_the_same_call() {
    let mut test = on_full_box(RECEPTION);
    test.words = Some(String::new());
    test.handle(CallEvent::SpeechRestored);
    test.wait(6_000);
    test.until_listening();
    assert_eq!(test.said().last(), Some(&"May I have your name?"));
    test.say("Maria", 500);
    test.wait(2_000);
    assert_eq!(test.var("name"), Some("Maria"));
}

#[test]
fn a_gap_is_marked_where_recognition_failed_or_a_second_of_voice_gave_no_words() {
    let mut test = TestCall::listening(
        "nodes: { a: { message: { into: note }, next: b }, b: { hangup: {} } }",
    );
    let stretches = [
        (Some("One."), 1_500),
        (Some(""), 1_500),
        (Some(""), 300),
        (Some("Two."), 1_500),
        (None, 1_500),
    ];
    let mut pending = Vec::new();
    for (words, ms) in stretches {
        test.words = words.map(str::to_owned);
        test.sound(&vowel(ms));
        test.wait(2_000);
        pending.push(test.saved.last().unwrap().pending.is_some());
    }
    test.until_listening();
    assert_eq!(test.var("note"), Some("One. [unclear] Two. [unclear]"));
    assert_eq!(pending, [false, false, false, false, true]);
}
