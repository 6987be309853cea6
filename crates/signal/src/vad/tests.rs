//! Tests the VAD: the edges of words, the noise floor's tracking, and sounds that are not a voice.

use crate::testing::{
    at_level, babble, floats, hear, mix, pink_noise, silence, sines, vowel, white_noise,
};
use crate::{Country, FrameAnalysis, Tone, dtmf, tones};

fn voiced_frames(sounds: &[FrameAnalysis]) -> usize {
    sounds.iter().filter(|sound| sound.voiced).count()
}

fn speech_end_ms(sounds: &[FrameAnalysis]) -> usize {
    10 * sounds.iter().rposition(|s| s.speech).map_or(0, |at| at + 1)
}

fn hum(mains_hz: f32, dbm0: f32, ms: u64) -> Vec<f32> {
    let harmonic = |n: u8| (mains_hz * f32::from(n), -20.0 - f32::from(n));
    at_level(&sines(&(1..20).map(harmonic).collect::<Vec<_>>(), ms), dbm0)
}

#[test]
fn a_word_is_caught_from_the_first_frame_and_ends_without_hangover() {
    for seed in 0..20 {
        for dbm0 in [-10.0, -20.0, -38.0] {
            let sounds = hear(&vowel(dbm0, 200, seed));
            assert!(sounds[..6].iter().any(|sound| sound.speech));
            assert!(voiced_frames(&sounds) >= 6, "{seed} at {dbm0}");
            assert!((180..=210).contains(&speech_end_ms(&sounds)));
        }
    }
}

#[test]
fn a_weak_final_hiss_is_speech_and_a_breath_is_not() {
    for (dbm0, end_ms) in [(-40.0, 450), (-52.0, 250)] {
        let word = [vowel(-20.0, 250, 1), white_noise(dbm0, 200, 1)].concat();
        assert!(speech_end_ms(&hear(&word)).abs_diff(end_ms) <= 10);
    }
}

#[test]
fn a_quiet_word_keeps_an_ending_that_is_just_above_the_noise() {
    let word = [vowel(-38.0, 250, 1), white_noise(-53.0, 150, 1)].concat();
    assert!(speech_end_ms(&hear(&word)).abs_diff(400) <= 20);
}

#[test]
fn noise_that_comes_and_goes_with_the_word_does_not_lengthen_it() {
    let word = [silence(200), vowel(-20.0, 300, 1)].concat();
    let gated = mix(&word, &white_noise(-40.0, 1000, 1));
    let end_ms = speech_end_ms(&hear(&[silence(500), gated].concat()));
    assert!(end_ms.abs_diff(1000) <= 20, "{end_ms}");
}

#[test]
fn the_floor_follows_steady_noise_up_and_down() {
    let noises = [
        white_noise(-30.0, 3000, 1),
        pink_noise(-30.0, 3000, 1),
        hum(60.0, -30.0, 3000),
    ];
    for noise in noises {
        let over = mix(&noise, &[silence(2000), vowel(-16.0, 300, 1)].concat());
        let sounds = hear(&[silence(500), over, silence(100), vowel(-38.0, 300, 2)].concat());
        assert!(speech_end_ms(&sounds[..250]) <= 1500);
        assert!(voiced_frames(&sounds[250..280]) >= 6);
        assert_eq!(speech_end_ms(&sounds[282..360]), 0);
        assert!(voiced_frames(&sounds[360..]) >= 6);
    }
}

#[test]
fn a_long_utterance_does_not_raise_the_floor() {
    let word = [vowel(-20.0, 250, 1), white_noise(-40.0, 200, 1)].concat();
    let sounds = hear(&[babble(-20.0, 20_000, 1), word].concat());
    let longest_pause = sounds[..2040].split(|s| s.speech).map(<[_]>::len).max();
    assert!(longest_pause <= Some(16), "{longest_pause:?}");
    assert!(speech_end_ms(&sounds).abs_diff(20_450) <= 10);
}

#[test]
fn other_sounds_are_not_a_voice() {
    let mut others = vec![
        [vec![20_000.0], silence(30)].concat().repeat(5),
        floats(&dtmf::dial("159#")),
        hum(50.0, -25.0, 1000),
        hum(60.0, -25.0, 1000),
    ];
    for seed in 0..10 {
        others.extend([white_noise(-20.0, 400, seed), pink_noise(-20.0, 400, seed)]);
    }
    for country in [Country::Us, Country::Gb, Country::In, Country::Au] {
        for tone in [
            Tone::Dial,
            Tone::Busy,
            Tone::Ringback,
            Tone::Fax,
            Tone::Special,
        ] {
            others.push(floats(&tones::synthesise(tone, country, 2500)));
        }
    }
    for (index, other) in others.into_iter().enumerate() {
        let frames = voiced_frames(&hear(&[silence(203), other].concat()));
        assert!(frames <= 2, "sound {index} has {frames} voiced frames");
    }
}
