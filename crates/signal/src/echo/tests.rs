//! Tests echo cancellation and double-talk on simulated hybrids of varied loss, delay and drift.

use crate::testing::{babble, echo, floats, keys, line, listen, mix, silence, vowel};
use crate::{Country, FrameAnalysis, Tone, dtmf, level, samples_in, tones};

/// Return loss in dB, and delay in ms.
const LINES: [(f32, u64); 6] = [
    (6., 0),
    (6., 300),
    (9., 47),
    (12., 130),
    (18., 220),
    (25., 15),
];

fn prompt(ms: u64, seed: u64) -> Vec<f32> {
    babble(-18.0, ms, seed)
}

/// A call on each of [`LINES`] in which we play `played` and the caller sends `caller`.
fn calls(played: &[f32], caller: &[f32]) -> impl Iterator<Item = (String, Vec<FrameAnalysis>)> {
    LINES.into_iter().map(move |(loss_db, delay_ms)| {
        let heard = mix(&echo(played, loss_db, delay_ms, delay_ms), caller);
        let sounds = listen(Country::Us, &heard, played);
        (format!("{loss_db} dB, {delay_ms} ms"), sounds)
    })
}

fn clean(sounds: &[FrameAnalysis]) -> Vec<i16> {
    sounds.iter().flat_map(|sound| sound.clean).collect()
}

fn first_event(sounds: &[FrameAnalysis]) -> Option<usize> {
    let event = |s: &FrameAnalysis| s.speech || s.key_down || s.key.is_some() || s.tone.is_some();
    sounds.iter().position(event)
}

#[test]
fn nothing_that_we_play_is_taken_for_the_caller() {
    let dialled = floats(&dtmf::dial("7001,"));
    let busy = floats(&tones::synthesise(Tone::Busy, Country::Us, 3000));
    for played in [
        [prompt(2000, 1), silence(600), dialled.clone(), busy.clone()],
        [dialled, prompt(1500, 2), silence(600), prompt(500, 3)],
        [busy, prompt(1000, 4), silence(200), prompt(500, 5)],
    ] {
        for (case, sounds) in calls(&played.concat(), &[]) {
            assert_eq!(first_event(&sounds), None, "{case}");
        }
    }
}

#[test]
fn echo_is_down_near_the_noise_after_a_second() {
    for (case, sounds) in calls(&prompt(2500, 1), &[]) {
        let left_dbm0 = level::dbm0(&clean(&sounds[130..250]));
        assert!(left_dbm0 < -50.0, "{case}: {left_dbm0}");
    }
}

#[test]
fn keys_over_a_prompt_count_once() {
    let pressed: Vec<f32> = floats(&dtmf::dial(",1590#1"))
        .iter()
        .map(|s| s / 4.0)
        .collect();
    for (case, sounds) in calls(&prompt(2500, 2), &pressed) {
        assert_eq!(keys(&sounds), "1590#1", "{case}");
    }
}

#[test]
fn a_caller_who_talks_over_a_prompt_is_heard_within_100_ms() {
    let caller = [silence(1500), vowel(-22.0, 300, 7), babble(-22.0, 700, 7)].concat();
    for (case, sounds) in calls(&prompt(2500, 3), &caller) {
        let first = first_event(&sounds);
        assert!(matches!(first, Some(150..160)), "{case}: {first:?}");
        assert!(
            sounds[150..180].iter().filter(|s| s.voiced).count() >= 6,
            "{case}"
        );
    }
}

#[test]
fn most_words_at_the_very_start_of_a_call_are_heard() {
    let heard_on_lines = |seed| {
        let caller = [silence(300), vowel(-20.0, 400, seed)].concat();
        let firsts = Vec::from_iter(calls(&prompt(800, 3), &caller).map(|it| first_event(&it.1)));
        firsts
            .iter()
            .filter(|it| matches!(it, Some(30..55)))
            .count()
    };
    let heard: usize = (7..12).map(heard_on_lines).sum();
    assert!(heard >= 20, "{heard} of 30");
}

#[test]
fn a_second_reflection_is_not_the_caller() {
    for seed in 0..5 {
        let played = prompt(2000, seed);
        let far = echo(&played, 25.0, 100 + 20 * seed, seed + 1);
        let heard = mix(&echo(&played, 12.0, 10, seed), &far);
        assert_eq!(first_event(&listen(Country::Us, &heard, &played)), None);
    }
}

#[test]
fn a_caller_who_goes_on_as_the_next_prompt_starts_is_heard() {
    let played = [prompt(2000, 3), silence(1000), prompt(1500, 4)].concat();
    let caller = [silence(3050), babble(-22.0, 1000, 7)].concat();
    for ((case, sounds), (_, delay_ms)) in calls(&played, &caller).zip(LINES) {
        // The path is relied on only once the new prompt's echo has come round.
        let by = 305 + delay_ms as usize / 10 + 25;
        let first = first_event(&sounds);
        assert!(
            first.is_some_and(|at| (305..by).contains(&at)),
            "{case}: {first:?}"
        );
    }
}

#[test]
fn a_busy_tone_is_heard_under_a_prompt() {
    let busy = floats(&tones::synthesise(Tone::Busy, Country::Us, 3000));
    for (case, sounds) in calls(&prompt(4000, 4), &[silence(1000), busy].concat()) {
        let heard = sounds.iter().find_map(|sound| sound.tone);
        assert_eq!(heard.map(|heard| heard.tone), Some(Tone::Busy), "{case}");
    }
}

#[test]
fn a_line_without_echo_is_left_untouched_in_double_talk() {
    for seed in 0..5 {
        let caller = [silence(200 * seed), babble(-20.0, 3000, 10 + seed)].concat();
        let sounds = listen(Country::Us, &caller, &prompt(4000, seed));
        assert!(line(&caller).starts_with(&clean(&sounds)), "{seed}");
        // In the first half second of a call, a voice with our pitch could still be echo.
        let speech_frames = sounds.iter().filter(|sound| sound.speech).count();
        assert!(
            200 * seed < 500 || speech_frames > 200,
            "{seed}: {speech_frames}"
        );
    }
}

#[test]
fn a_delay_that_changes_between_prompts_is_not_speech_and_is_learnt_again() {
    for (before_ms, after_ms) in [(40, 120), (120, 40), (60, 61), (250, 0)] {
        let (first, second) = (prompt(2000, 5), prompt(3000, 6));
        let mut played = first.clone();
        played.resize(samples_in(3000), 0.0);
        let moved = [silence(3000), echo(&second, 8.0, after_ms, 1)].concat();
        let heard = mix(&echo(&first, 8.0, before_ms, 1), &moved);
        let sounds = listen(Country::Us, &heard, &[played, second].concat());
        assert_eq!(first_event(&sounds), None, "{before_ms} to {after_ms} ms");
        assert!(level::dbm0(&clean(&sounds[500..600])) < -50.0);
    }
}

#[test]
fn an_echo_that_drifts_by_50_ppm_is_not_a_voice() {
    for ppm in [-50.0, 50.0] {
        let prompts = (0..6).flat_map(|seed| [prompt(2000, seed), silence(2500)].concat());
        let played = Vec::from_iter(prompts);
        let steady = echo(&played, 9.0, 60, 3);
        let drifted = (0..played.len()).map(|n| {
            let at = n as f64 * (1.0 + ppm / 1e6);
            let (before, share) = (at as usize, at.fract() as f32);
            steady[before] * (1.0 - share) + steady[before + 1] * share
        });
        let sounds = listen(Country::Us, &Vec::from_iter(drifted), &played);
        let voiced = sounds.iter().filter(|sound| sound.voiced).count();
        assert!(voiced < 8, "{ppm} ppm: {voiced} frames");
    }
}
