//! Tests of what is kept of a caller's words when they hang up, and of the call's outcome.

use super::*;

const ASKS: &str = "nodes: { a: { say: Welcome., next: b }, b: { collect: { prompt: 'How can I help?', into: reason }, next: c },
    c: { message: Go on. } }";

fn words(test: &TestCall) -> Vec<String> {
    let parts = test.call.request().into_iter().flat_map(|it| it.parts);
    parts.map(|part| part.words).collect()
}

fn hang_up(test: &mut TestCall) {
    test.handle(CallEvent::Ended { by_caller: true });
}

#[test]
fn words_are_kept_with_their_sound_however_soon_the_caller_hangs_up() {
    for pause_ms in [0, 60, 200, 500, 900, 1_500, 4_000] {
        let mut test = TestCall::listening(ASKS);
        test.say("Please call me back.", 1_500);
        test.wait(pause_ms);
        hang_up(&mut test);
        assert_eq!(words(&test), ["Please call me back."], "{pause_ms}");
        assert!(test.call.request().unwrap().parts[0].samples.len() >= 1_500 * 8);
        let record = test.call.record();
        assert_eq!(
            (record.outcome, record.turns.len()),
            (CallOutcome::Missed, 2)
        );
    }
}

#[test]
fn words_over_the_greeting_and_before_the_tone_are_kept() {
    let mut test = TestCall::new(ASKS);
    test.say("My boiler is leaking.", 700);
    test.wait(700);
    hang_up(&mut test);
    assert_eq!(words(&test), ["My boiler is leaking."]);

    let mut test = TestCall::new(
        "nodes: { a: { message: 'We are closed. Sorry. Do leave a message. Speak now.' } }",
    );
    test.say("My boiler is leaking.", 1_000);
    test.until_listening();
    hang_up(&mut test);
    assert_eq!(words(&test), ["My boiler is leaking."]);
}

#[test]
fn speech_that_could_not_be_recognised_is_kept_as_sound() {
    let mut test = TestCall::listening(ASKS);
    test.words = None;
    test.say("", 1_500);
    hang_up(&mut test);
    assert!(test.call.request().unwrap().parts[0].samples.len() >= 1_500 * 8);
}

#[test]
fn last_words_raise_an_alert_and_set_nothing_else_going() {
    let mut test = TestCall::listening(ASKS);
    test.say("My husband is not breathing", 1_500);
    hang_up(&mut test);
    assert!(test.call.request().unwrap().urgent && test.alerts == 1);

    let mut test = TestCall::listening(
        "nodes: { a: { collect: { prompt: 'Order it?', into: x, as: yes_no }, next: b }, b: { write: { table: t, values: { x: y } } } }",
    );
    test.say("Yes", 400);
    hang_up(&mut test);
    assert_eq!(test.call.record.actions, [""; 0]);
}

#[test]
fn a_caller_who_gives_up_on_a_transfer_is_logged_with_its_number_and_length() {
    let mut test = TestCall::listening(
        "nodes: { a: { collect: { prompt: 'Why?', into: x }, next: b }, b: { transfer: '7001' } }",
    );
    test.is_ringing_out = true;
    test.say("I have a question about my bill.", 1_500);
    test.wait(2_000);
    test.handle(CallEvent::TimePassed {
        at_sample: 30 * 8_000,
    });
    hang_up(&mut test);
    let record = test.call.record();
    assert_eq!(record.outcome, CallOutcome::Abandoned);
    assert_eq!(record.to.as_deref(), Some("7001"));
    assert_eq!(record.duration_ms / 1_000, 30);
    assert_eq!(
        test.call.request().unwrap().recipient.as_deref(),
        Some("7001")
    );
}

#[test]
fn a_silent_caller_is_missed_and_leaves_nothing() {
    let mut test = TestCall::listening(ASKS);
    hang_up(&mut test);
    assert_eq!(
        (test.call.record.outcome, test.call.request()),
        (CallOutcome::Missed, None)
    );
}

#[test]
fn a_spoken_copy_of_a_secret_is_in_neither_the_request_nor_the_recording() {
    let mut test = TestCall::listening(
        "nodes: { r: { record: start, next: a }, a: { collect: { prompt: 'PIN?', into: pin, as: digits, length: 6, secret: true }, next: b },
            b: { collect: { prompt: 'Why?', into: reason }, next: c }, c: { collect: { prompt: 'And?', into: more } } }",
    );
    test.press("480913");
    test.until_listening();
    test.wait(3_000);
    test.say(
        "I said four eight zero nine one three and I want my balance.",
        6_500,
    );
    test.wait(2_500);
    hang_up(&mut test);
    assert_eq!(words(&test), ["I said **** and I want my balance."]);
    assert!(test.call.request().unwrap().parts[0].samples.is_empty());
    assert!(
        test.recording.len() > 10 * 8_000 && test.recording.iter().all(|sample| sample.abs() < 100)
    );
}
