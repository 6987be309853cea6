//! Tests the DTMF receiver against Q.24's AT&T column, and the Mitel CM7291 tests that can be synthesised.

use super::*;
use crate::testing::{babble, floats, hear, keys, mix, silence, sines, white_noise};

/// One key, with each tone moved by a share of its frequency and at its own level.
fn tones(key: usize, offsets: [f32; 2], dbm0: [f32; 2], ms: u64) -> Vec<f32> {
    let hz = |part: usize| TONES_HZ[tones_of(key)[part]] * (1.0 + offsets[part]);
    sines(&[(hz(0), dbm0[0]), (hz(1), dbm0[1])], ms)
}

fn press(key: usize, ms: u64) -> Vec<f32> {
    tones(key, [0.0; 2], [-10.0; 2], ms)
}

/// How often each key is heard in `sound(key)`, tried at several positions within a frame.
#[track_caller]
fn expect(times: usize, case: &str, sound: impl Fn(usize) -> Vec<f32>) {
    for shift in [0, 13, 27, 39, 58, 79] {
        let mut samples = vec![0.0; shift];
        for key in 0..16 {
            samples.extend([sound(key), silence(80)].concat());
            samples.resize(samples.len().next_multiple_of(FRAME_SAMPLES) + shift, 0.0);
        }
        let wanted: String = KEYS.iter().flat_map(|&k| vec![k as char; times]).collect();
        assert_eq!(keys(&hear(&samples)), wanted, "{case}, shifted by {shift}");
    }
}

#[test]
fn an_offset_of_1_5_percent_is_accepted_even_at_the_other_limits() {
    for offsets in [
        [1., 1.],
        [1., -1.],
        [-1., 1.],
        [-1., -1.],
        [0., 1.],
        [-1., 0.],
    ] {
        for dbm0 in [[-17.0, -25.0], [-25.0, -21.0]] {
            let sound = |key| tones(key, offsets.map(|sign| sign * 0.015), dbm0, 40);
            expect(1, &format!("{offsets:?} {dbm0:?}"), sound);
        }
    }
}

#[test]
fn an_offset_of_3_5_percent_in_either_tone_is_refused() {
    for offset in [-0.05, -0.035, 0.035, 0.05] {
        for offsets in [[offset, 0.0], [0.0, offset]] {
            let sound = |key| tones(key, offsets, [-17.0; 2], 100);
            expect(0, &format!("{offsets:?}"), sound);
        }
    }
}

#[test]
fn levels_from_0_to_minus_38_dbm0_are_accepted_and_minus_55_is_refused() {
    // Two tones at 0 dBm0 each overload G.711, and are clipped.
    for (times, dbm0) in [(1, 0.0), (1, -3.0), (1, -25.0), (1, -38.0), (0, -55.0)] {
        let sound = |key| tones(key, [0.0; 2], [dbm0; 2], 50);
        expect(times, &format!("{dbm0} dBm0"), sound);
    }
}

#[test]
fn twist_is_accepted_from_minus_8_to_4_db_and_refused_far_beyond() {
    for (times, twist_db) in [(1, -8.0), (1, 4.0), (0, -12.0), (0, 8.0)] {
        let sound = |key| tones(key, [0.0; 2], [-12.0, -12.0 + twist_db], 50);
        expect(times, &format!("{twist_db} dB"), sound);
    }
}

#[test]
fn a_tone_of_40_ms_or_more_counts_once_and_one_of_23_ms_does_not() {
    for (times, ms) in [(1, 40), (1, 700), (0, 23), (0, 10)] {
        expect(times, &format!("{ms} ms"), |key| press(key, ms));
    }
}

#[test]
fn a_pause_of_40_ms_parts_two_presses_and_a_dropout_does_not() {
    for (times, gap_ms) in [(2, 40), (2, 53), (1, 10), (1, 26)] {
        let sound = |key| [press(key, 40), silence(gap_ms), press(key, 53)].concat();
        expect(times, &format!("a gap of {gap_ms} ms"), sound);
    }
}

#[test]
fn a_key_is_reported_within_45_ms_and_is_never_speech() {
    for shift in 0..FRAME_SAMPLES {
        let start = 800 + shift;
        let sounds = hear(&[vec![0.0; start], press(shift % 16, 80)].concat());
        let frame = sounds.iter().position(|s| s.key.is_some()).unwrap();
        assert!((frame + 1) * FRAME_SAMPLES - start <= samples_in(45));
        assert!(sounds[frame..frame + 4].iter().all(|sound| sound.key_down));
        assert!(!sounds.last().unwrap().key_down);
        assert!(sounds.iter().all(|sound| !sound.speech), "{shift}");
    }
}

#[test]
fn a_thousand_keys_are_heard_15_db_above_white_noise() {
    let burst = [tones(0, [0.0; 2], [-17.0; 2], 50), silence(51)].concat();
    let noise = white_noise(-14.0 - 15.0, 101_000, 1);
    let heard = keys(&hear(&mix(&burst.repeat(1000), &noise)));
    assert_eq!(heard, "1".repeat(1000));
}

#[test]
fn keys_are_heard_10_db_above_dial_tone() {
    let dial_tone = sines(&[(350.0, -25.0), (440.0, -25.0)], 50);
    let sound = |key| mix(&tones(key, [0.0; 2], [-15.0; 2], 50), &dial_tone);
    expect(1, "over dial tone", sound);
}

#[test]
fn speech_and_noise_are_not_keys() {
    assert_eq!(keys(&hear(&babble(-15.0, 30_000, 1))), "");
    assert_eq!(keys(&hear(&white_noise(-15.0, 10_000, 1))), "");
}

#[test]
fn dialling_pauses_at_a_comma_and_skips_punctuation() {
    let samples = dial("9,(555) a#");
    assert_eq!(samples.len(), samples_in(6 * 200 + 1000));
    assert_eq!(keys(&hear(&floats(&samples))), "9555A#");
}
