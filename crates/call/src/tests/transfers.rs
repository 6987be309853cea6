//! Tests of transfers by hook flash, outbound calls, and answer detection.

use super::*;
use tipring_flow::Exit;
use tipring_signal::tones::{COUNTRIES, synthesise};

const FLOW: &str = "nodes:
  ask: { collect: { into: key, input: keys, length: 1 }, next: through }
  through: { transfer: { to: '7001', mode: MODE }, busy: busy, no_answer: no_answer, failed: failed }
  busy: { collect: { into: x } }
  no_answer: { collect: { into: x } }
  failed: { collect: { into: x } }";

/// A call that has flashed the hook, heard dial tone and begun to dial.
fn dialled(mode: &str, country: Country) -> TestCall {
    dialled_in(&FLOW.replace("MODE", mode), country)
}

fn dialled_in(flow: &str, country: Country) -> TestCall {
    let can_refer = false;
    let mut test = TestCall::on(flow, LineCapabilities { country, can_refer }, None);
    test.until_listening();
    test.press("1");
    test.handle(CallEvent::Flashed { ok: true });
    for frame in synthesise(Tone::Dial, country, 3_000).chunks(FRAME_SAMPLES) {
        if !test.is_speaking() {
            test.sound(frame);
        }
    }
    assert!(test.is_speaking(), "{country:?}");
    test
}

/// Answers any flash that takes the caller back, and gives the node that the call has come to.
fn last_node(mut test: TestCall) -> String {
    test.handle(CallEvent::Flashed { ok: true });
    test.call.record.path.last().unwrap().clone()
}

#[test]
fn dial_tone_that_goes_on_or_comes_back_after_the_number_takes_the_caller_back() {
    for (mode, gap_ms) in [("blind", 0), ("blind", 1_500), ("warm", 6_000)] {
        for country in [Country::Us, Country::Es] {
            let mut test = dialled(mode, country);
            test.wait(gap_ms);
            test.sound(&synthesise(Tone::Dial, country, 5_000));
            assert_eq!(last_node(test), "failed", "{mode} {gap_ms} {country:?}");
        }
    }
}

#[test]
fn ringing_ends_a_blind_transfer_and_after_25_s_a_warm_one() {
    for country in COUNTRIES {
        let mut test = dialled("blind", country);
        test.wait(1_000);
        test.sound(&synthesise(Tone::Ringback, country, 2_500));
        assert_eq!(
            test.call.record.outcome,
            CallOutcome::Transfer,
            "{country:?}"
        );
    }
    // A ring that is a tenth too long is still not dial tone.
    let slow_ring = [synthesise(Tone::Dial, Country::Es, 1_650), vec![0; 24_000]].concat();
    let mut test = dialled("warm", Country::Es);
    test.wait(1_000);
    test.sound(&slow_ring.repeat(6));
    assert_eq!(last_node(test), "no_answer");
}

#[test]
fn a_caller_who_left_during_a_failed_transfer_does_not_hold_the_line() {
    let mut test = dialled("blind", Country::Us);
    test.sound(&synthesise(Tone::Dial, Country::Us, 3_000));
    test.handle(CallEvent::Flashed { ok: true });
    test.sound(&synthesise(Tone::Dial, Country::Us, 2_500));
    assert_eq!(test.call.record.ending, CallOutcome::CallerHungUp);
}

impl TestCall {
    fn finish_playing(&mut self) {
        while self.is_speaking() {
            self.wait(10);
        }
    }
}

#[test]
fn a_refusal_before_the_last_digit_stops_the_dialling_and_takes_the_caller_back() {
    let flow = FLOW.replace("MODE", "blind").replace("7001", "9,,5550123");
    for (tone, exit) in [(Tone::Congestion, "failed"), (Tone::Busy, "busy")] {
        let mut test = dialled_in(&flow, Country::Us);
        let flushes = test.flushes;
        test.wait(200);
        test.sound(&synthesise(tone, Country::Us, 2_700));
        assert!(!test.is_speaking() && test.flushes == flushes + 1);
        test.sound(&synthesise(tone, Country::Us, 8_000));
        assert_eq!(last_node(test), exit);
    }
}

#[test]
fn a_blind_transfer_waits_for_a_late_refusal_and_no_longer() {
    for country in COUNTRIES {
        for (tone, skipped_ms) in [(Tone::Busy, 0), (Tone::Busy, 750), (Tone::Congestion, 250)] {
            let mut test = dialled("blind", country);
            test.finish_playing();
            test.wait(2_900);
            test.sound(&synthesise(tone, country, 5_500)[skipped_ms * 8..]);
            let node = last_node(test);
            assert!(node == "busy" || node == "failed", "{country:?} {tone:?}");
        }
        let mut test = dialled("blind", country);
        test.finish_playing();
        test.wait(7_600);
        assert_eq!(test.call.record.outcome, CallOutcome::Transfer);
    }
}

/// The shortest sound that a caller's turn would take for a word.
fn click() -> Vec<i16> {
    let is_word = |sound: &Vec<i16>| {
        let (mut detectors, mut utterance) = (Detectors::new(Country::Us), Utterance::default());
        for frame in [&[0; 8_000], &sound[..], &[0; 800]].concat().as_chunks().0 {
            let sound = detectors.push(frame, &[0; _]);
            utterance.push(&sound, Room::new().push(&sound, false), None);
        }
        utterance.has_words()
    };
    (1..30)
        .map(|frames| vowel(frames * FRAME_MS))
        .find(is_word)
        .unwrap()
}

#[test]
fn a_voice_answers_a_transfer_and_a_click_does_not() {
    for mode in ["blind", "warm"] {
        let mut test = dialled(mode, Country::Us);
        test.finish_playing();
        test.wait(1_000);
        test.sound(&click());
        test.wait(700);
        assert!(!test.is_speaking() && !test.call.is_over(), "{mode}");
        test.sound(&vowel(400));
        test.wait(700);
        assert_eq!(test.is_speaking(), mode == "warm");
        test.finish_playing();
        assert_eq!(test.call.record.outcome, CallOutcome::Transfer, "{mode}");
    }
}

#[test]
fn congestion_over_the_announcement_takes_the_caller_back() {
    let mut test = dialled("warm", Country::Us);
    test.finish_playing();
    test.wait(1_000);
    test.sound(&vowel(400));
    // The tone is recognised 0.8 s into the announcement.
    test.sound(&synthesise(Tone::Congestion, Country::Us, 1_000));
    assert!(test.is_speaking());
    test.sound(&synthesise(Tone::Congestion, Country::Us, 2_000));
    assert_eq!(last_node(test), "failed");
}

#[test]
fn after_a_take_back_a_tone_that_goes_on_frees_the_line_and_its_tail_does_not() {
    for (tone, after_ms, is_over) in [
        (Tone::Congestion, 1_500, true),
        (Tone::Busy, 3_000, true),
        (Tone::Congestion, 500, false),
        (Tone::Dial, 1_000, false),
    ] {
        let mut test = dialled("blind", Country::Us);
        test.finish_playing();
        test.sound(&synthesise(tone, Country::Us, 3_000));
        test.handle(CallEvent::Flashed { ok: true });
        test.sound(&synthesise(tone, Country::Us, after_ms));
        test.wait(1_500);
        let expected = match is_over {
            true => CallOutcome::CallerHungUp,
            false => CallOutcome::Unfinished,
        };
        assert_eq!(test.call.record.ending, expected, "{tone:?} {after_ms}");
    }
}

#[test]
fn a_call_that_a_gateway_answered_begins_after_a_greeting_or_silence_and_never_over_tones() {
    let hearing = |sounds: &[Vec<i16>]| {
        let flow = "nodes: { a: { say: Your order is ready. } }";
        let mut test = TestCall::on(flow, Default::default(), Some(OutboundStart::Connected));
        test.sound(&sounds.concat());
        (test.sent_samples > 0, test.call.record.outcome)
    };
    let tone = |tone, ms| synthesise(tone, Country::Us, ms);
    let silence = |ms: usize| vec![0; ms * 8];
    let ringing = [
        tone(Tone::Dial, 2_000),
        silence(2_000),
        tone(Tone::Ringback, 9_000),
    ]
    .concat();
    assert!(!hearing(&[ringing.clone(), vowel(600)]).0);
    assert!(hearing(&[ringing.clone(), vowel(600), silence(600)]).0);
    assert!(hearing(&[silence(5_100)]).0);
    for unanswered in [tone(Tone::Busy, 3_000), [ringing, silence(13_000)].concat()] {
        assert_eq!(hearing(&[unanswered]), (false, CallOutcome::NotAnswered));
    }
}

#[test]
fn dial_tone_frees_the_line_within_1_65_s_and_ringing_does_not() {
    for country in COUNTRIES {
        let mut test = TestCall::listening(&FLOW.replace("MODE", "blind"));
        test.sound(&synthesise(Tone::Ringback, country, 3_000));
        assert!(!test.call.is_over(), "{country:?}");
        test.wait(100);
        test.sound(&synthesise(Tone::Dial, country, 1_650));
        assert!(test.call.is_over(), "{country:?}");
    }
}

/// What comes of a second leg that carries this sound and then silence, and when.
fn picked_up(country: Country, sound: &[i16]) -> (Result<(), Exit>, u64) {
    let (mut far_end, silence) = (AnswerDetector::new(country), [0; FRAME_SAMPLES]);
    let (frames, _) = sound.as_chunks();
    let frames = frames.iter().chain(std::iter::repeat(&silence));
    let mut results = frames.map(|frame| far_end.push(frame, &silence)).zip(1..);
    let (result, count) = results.find(|(result, _)| *result != Ok(false)).unwrap();
    (result.map(drop), count * FRAME_MS)
}

#[test]
fn a_second_leg_is_spoken_to_after_its_greeting_and_never_while_it_rings() {
    for country in COUNTRIES {
        let ringing = |ms| [vec![0; 24_000], synthesise(Tone::Ringback, country, ms)].concat();
        let unanswered = picked_up(country, &ringing(6_000));
        assert_eq!(unanswered, (Err(Exit::NoAnswer), 25_000), "{country:?}");
        let (result, at_ms) = picked_up(country, &[ringing(8_500), vowel(600)].concat());
        assert!(
            result.is_ok() && (12_400..12_700).contains(&at_ms),
            "{country:?} {at_ms}"
        );
    }
    let busy = synthesise(Tone::Busy, Country::Us, 4_000);
    assert_eq!(picked_up(Country::Us, &busy).0, Err(Exit::Busy));
    assert_eq!(picked_up(Country::Us, &[]), (Ok(()), 5_000));
}
