use super::*;
use crate::flow::Exit;
use crate::signal::tones::{COUNTRIES, synthesise};

const FLOW: &str = "nodes:
  ask: { collect: { into: key, input: keys, length: 1 }, next: through }
  through: { transfer: { to: '7001', mode: MODE }, busy: busy, no_answer: no_answer, failed: failed }
  busy: { collect: { into: x } }
  no_answer: { collect: { into: x } }
  failed: { collect: { into: x } }";

/// A call that has flashed the hook, heard dial tone and dialled.
fn dialled(mode: &str, country: Country) -> Bench {
    let mut bench = Bench::listening(&FLOW.replace("MODE", mode));
    bench.call.wire.refer = false;
    bench.press("1");
    bench.handle(Event::Flashed { ok: true });
    for frame in synthesise(Tone::Dial, country, 3_000).chunks(FRAME_SAMPLES) {
        if !bench.is_speaking() {
            bench.sound(frame);
        }
    }
    assert!(bench.is_speaking(), "{country:?}");
    bench
}

/// Answers any flash that takes the caller back, and gives the node that the call has come to.
fn last_node(mut bench: Bench) -> String {
    bench.handle(Event::Flashed { ok: true });
    bench.call.record().path.last().unwrap().clone()
}

#[test]
fn dial_tone_that_goes_on_or_comes_back_after_the_number_takes_the_caller_back() {
    for (mode, gap_ms) in [("blind", 0), ("blind", 1_500), ("warm", 6_000)] {
        for country in [Country::Us, Country::Es] {
            let mut bench = dialled(mode, country);
            bench.wait(gap_ms);
            bench.sound(&synthesise(Tone::Dial, country, 5_000));
            assert_eq!(last_node(bench), "failed", "{mode} {gap_ms} {country:?}");
        }
    }
}

#[test]
fn ringing_ends_a_blind_transfer_and_after_25_s_a_warm_one() {
    for country in COUNTRIES {
        let mut bench = dialled("blind", country);
        bench.wait(1_000);
        bench.sound(&synthesise(Tone::Ringback, country, 2_500));
        assert_eq!(
            bench.call.record().outcome,
            Outcome::Transfer,
            "{country:?}"
        );
    }
    // A ring that is a tenth too long is still not dial tone.
    let slow_ring = [synthesise(Tone::Dial, Country::Es, 1_650), vec![0; 24_000]].concat();
    let mut bench = dialled("warm", Country::Es);
    bench.wait(1_000);
    bench.sound(&slow_ring.repeat(6));
    assert_eq!(last_node(bench), "no_answer");
}

#[test]
fn a_caller_who_left_during_a_failed_transfer_does_not_hold_the_line() {
    let mut bench = dialled("blind", Country::Us);
    bench.sound(&synthesise(Tone::Dial, Country::Us, 3_000));
    bench.handle(Event::Flashed { ok: true });
    bench.sound(&synthesise(Tone::Dial, Country::Us, 2_500));
    assert_eq!(bench.call.record().outcome, Outcome::CallerHungUp);
}

#[test]
fn dial_tone_frees_the_line_within_1_65_s_and_ringing_does_not() {
    for country in COUNTRIES {
        let mut bench = Bench::listening(&FLOW.replace("MODE", "blind"));
        bench.sound(&synthesise(Tone::Ringback, country, 3_000));
        assert!(!bench.call.is_over(), "{country:?}");
        bench.wait(100);
        bench.sound(&synthesise(Tone::Dial, country, 1_650));
        assert!(bench.call.is_over(), "{country:?}");
    }
}

/// What comes of a second leg that carries this sound and then silence, and when.
fn picked_up(country: Country, sound: &[i16]) -> (Result<(), Exit>, u64) {
    let (mut far_end, silence) = (PickUp::new(country), [0; FRAME_SAMPLES]);
    let frames = sound
        .as_chunks()
        .0
        .iter()
        .chain(std::iter::repeat(&silence));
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
