//! Tests of telling the caller from other voices in their room.

use super::*;

const FLOW: &str = "start: ask\nnodes:
  ask: { collect: { prompt: 'One. Two. Three.', into: x, retries: 9 }, next: reply }
  reply: { say: Noted., next: ask }";

/// Syllables, so many decibels under the usual caller.
fn talk(ms: u64, under_db: f32) -> Vec<i16> {
    let syllable = [vowel(220), vec![0; 640]].concat();
    let gain = 10f32.powf(-under_db / 20.0);
    let samples = syllable.iter().cycle().take(ms as usize * 8);
    samples.map(|it| (f32::from(*it) * gain) as i16).collect()
}

#[test]
fn a_television_neither_stops_a_prompt_nor_answers_it_nor_holds_the_turn_open() {
    for under_db in [17.0, 28.0] {
        let mut test = TestCall::new(FLOW);
        test.words = Some("And now the weather.".into());
        test.sound(&talk(6_000, under_db));
        assert_eq!((test.flushes, test.var("x")), (0, None), "{under_db}");

        test.say("I lost my card.", 900);
        test.sound(&talk(1_500, under_db));
        assert_eq!(test.var("x"), Some("I lost my card"));
        assert!(test.heard_samples < 2 * RATE_HZ as usize);
        assert!(test.call.record.turns[1].latency_ms.unwrap() < 700);
    }
}

#[test]
fn a_quiet_caller_is_heard_whole_and_can_then_stop_a_prompt() {
    let mut test = TestCall::new(FLOW);
    test.sound(&talk(600, 20.0));
    test.until_listening();
    test.words = Some("I lost my card.".into());
    test.sound(&talk(3_000, 20.0));
    test.wait(2_000);
    assert_eq!(test.var("x"), Some("I lost my card"));
    assert!(test.heard_samples > 3 * RATE_HZ as usize && test.is_speaking());
    test.sound(&talk(300, 20.0));
    assert!(!test.is_speaking());
}

#[test]
fn after_two_false_barge_ins_the_prompt_plays_through_but_can_still_be_answered() {
    let mut test = TestCall::new(FLOW);
    let stops = [(); 3].map(|()| {
        test.say("", 200);
        let has_stopped = !test.is_speaking();
        test.wait(700);
        has_stopped
    });
    assert_eq!(stops, [true, true, false]);
    test.say("My bill.", 400);
    test.wait(1_500);
    assert_eq!(test.var("x"), Some("My bill"));
}

#[test]
fn a_quiet_caller_who_talks_through_the_invitation_still_leaves_a_message() {
    let mut test = TestCall::new("nodes: { a: { message: One. Two. Three. } }");
    test.words = Some("Please ring me.".into());
    test.sound(&talk(9_000, 20.0));
    test.wait(4_000);
    assert!(test.saved.last().unwrap().samples.len() > 4 * RATE_HZ as usize);
}

#[test]
fn words_after_a_cough_are_kept() {
    let mut test = TestCall::listening(FLOW);
    test.say("", 1_300);
    test.wait(400);
    test.say("", 2_000);
    test.say("I lost my card.", 300);
    test.wait(1_500);
    assert_eq!(test.var("x"), Some("I lost my card"));
    assert!(test.heard_samples > 2 * RATE_HZ as usize);
}
