//! Tests of recording a voicemail.

use super::*;
use tipring_signal::tones;

const MESSAGE: &str =
    "nodes: { a: { message: { prompt: Go on., into: note }, next: b }, b: { hangup: Got it. } }";

#[test]
fn a_message_runs_through_pauses_and_is_stored_before_it_is_confirmed() {
    let mut test = TestCall::listening(MESSAGE);
    test.say("Please call me.", 1_500);
    test.wait(2_000);
    assert_eq!(test.saved.last().unwrap().transcript, "Please call me.");
    test.say("It is about my bill.", 1_500);
    test.until_listening();
    assert_eq!(
        test.var("note"),
        Some("Please call me. It is about my bill")
    );
    assert_eq!(test.said(), ["Go on.", "Got it."]);
}

#[test]
fn a_message_is_kept_when_the_caller_hangs_up_in_the_middle() {
    let mut test = TestCall::listening(MESSAGE);
    test.say("My number is", 1_000);
    test.handle(CallEvent::Ended { by_caller: true });
    assert!(test.saved.last().unwrap().samples.len() >= RATE_HZ as usize);
    assert_eq!(
        (test.var("note"), test.call.record.outcome),
        (Some("My number is"), CallOutcome::CallerHungUp)
    );
    assert_eq!(test.call.record.path, ["a"]);
}

#[test]
fn a_busy_tone_ends_the_call_and_is_not_in_the_message() {
    let mut test = TestCall::listening(MESSAGE);
    test.say("Goodbye.", 1_000);
    test.wait(500);
    test.sound(&tones::synthesise(Tone::Busy, Country::Us, 5_000));
    assert_eq!(test.call.record.outcome, CallOutcome::CallerHungUp);
    assert!(
        test.saved
            .iter()
            .all(|part| part.part == 0 && part.samples.len() < 14_000)
    );
}

#[test]
fn a_full_disk_is_admitted() {
    let mut test = TestCall::listening(MESSAGE);
    test.disk_full = true;
    test.say("Please call me.", 1_000);
    test.until_listening();
    assert_eq!(test.said()[1], "Sorry, I could not save your message.");
    assert!(!test.said().contains(&"Got it."));
}

#[test]
fn a_cough_before_the_tone_is_not_the_message() {
    for gap_ms in [600, 750, 900] {
        let mut test = TestCall::new(MESSAGE);
        test.wait(gap_ms);
        test.say("", 120);
        test.wait(5_000);
        test.say("Please call me.", 1_000);
        test.wait(5_000);
        assert_eq!(test.var("note"), Some("Please call me"), "{gap_ms}");
    }
}

#[test]
fn a_message_stops_at_5_minutes_after_a_warning_and_is_kept_whole() {
    let mut test = TestCall::listening(MESSAGE);
    test.words = Some("And more.".into());
    let sentence = [vowel(3_000), vec![0; 8_000]].concat();
    (0..71).for_each(|_| test.sound(&sentence));
    assert_eq!(test.said(), ["Go on."]);
    (0..3).for_each(|_| test.sound(&sentence));
    assert!(test.said()[1].contains("seconds"), "{:?}", test.said());
    assert_eq!(test.var("note"), None);
    (0..2).for_each(|_| test.sound(&sentence));
    assert_eq!(test.said()[2..], ["Got it."]);
    let parts = test.saved.iter().filter(|part| !part.transcript.is_empty());
    let samples: usize = parts.map(|part| part.samples.len()).sum();
    assert!(samples >= 75 * 3 * RATE_HZ as usize, "{samples}");
}

#[test]
fn a_sentence_is_stored_while_it_is_still_being_spoken() {
    let mut test = TestCall::listening(MESSAGE);
    test.say("This goes on and on", 7_000);
    let last = test.saved.last().unwrap();
    assert!(last.part == 0 && last.samples.len() >= 5 * RATE_HZ as usize);
}
