//! Tests that each country's call-progress tones are detected once and in time, and that speech and keys are not.

use super::plans::plan;
use super::*;
use crate::testing::{babble, floats, listen, mix, silence, sines, white_noise};
use crate::{FRAME_MS, decode, dtmf};
use Tone::{Busy, Congestion, Dial, Fax, Ringback, Special};

/// Each tone that is heard, with the times at which it was reported and is said to have begun.
fn tones_in(country: Country, samples: &[f32]) -> Vec<(Tone, u64, u64)> {
    let sounds = listen(country, samples, &[]).into_iter().zip(1..);
    let heard = sounds.filter_map(|(sound, frame)| Some((sound.tone?, frame * FRAME_MS)));
    heard
        .map(|(t, at_ms)| (t.tone, at_ms, at_ms - t.began_ms_ago))
        .collect()
}

fn kinds(country: Country, samples: &[f32]) -> Vec<Tone> {
    tones_in(country, samples).iter().map(|t| t.0).collect()
}

fn cycle_ms(tone: Tone, country: Country) -> u64 {
    plan(tone, country).iter().map(|s| s.on_ms + s.off_ms).sum()
}

fn pulses(parts: &[(f32, f32)], on_ms: u64, off_ms: u64, count: usize) -> Vec<f32> {
    [sines(parts, on_ms), silence(off_ms)]
        .concat()
        .repeat(count)
}

#[test]
fn every_tone_is_heard_once_and_in_time_in_its_own_country() {
    for country in COUNTRIES {
        for tone in [Dial, Busy, Congestion, Ringback, Fax, Special] {
            let cycle_ms = cycle_ms(tone, country);
            let sent = synthesise(
                tone,
                country,
                cycle_ms * if cycle_ms > 2000 { 2 } else { 5 },
            );
            let heard = tones_in(country, &[babble(-20.0, 503, 1), floats(&sent)].concat());
            let case = format!("{tone:?} in {country:?}: {heard:?}");
            let [(kind, at_ms, began_ms)] = heard[..] else {
                panic!("{case}");
            };
            // Japan has one tone for both.
            let same = (tone, country) == (Congestion, Country::Jp);
            assert_eq!(kind, if same { Busy } else { tone }, "{case}");
            assert!(began_ms.abs_diff(503) <= 50, "{case}");
            let limit_ms = match tone {
                Busy | Congestion => 3 * cycle_ms + 120,
                _ => cycle_ms + 100,
            };
            assert!(at_ms - 503 <= limit_ms, "{case}");
        }
    }
}

#[test]
fn a_tone_that_starts_in_mid_cycle_is_heard_within_three_cycles_and_400_ms() {
    for country in COUNTRIES {
        for tone in [Busy, Congestion] {
            let cycle_ms = cycle_ms(tone, country);
            let sent = floats(&synthesise(tone, country, 6 * cycle_ms));
            for skipped_ms in (30..plan(tone, country)[0].on_ms).step_by(45) {
                let heard = tones_in(country, &sent[samples_in(skipped_ms)..]);
                assert!(
                    matches!(heard[..], [(Busy | Congestion, at_ms, _), ..] if at_ms <= 3 * cycle_ms + 400),
                    "{tone:?} in {country:?} from {skipped_ms} ms: {heard:?}"
                );
            }
        }
    }
}

#[test]
fn another_country_s_tones_are_heard_too() {
    for country in COUNTRIES {
        let heard = |tone, ms| kinds(Country::De, &floats(&synthesise(tone, country, ms)));
        assert_eq!(heard(Dial, 2500), [Dial], "{country:?}");
        assert_eq!(heard(Ringback, 3000), [Ringback], "{country:?}");
        let busy = heard(Busy, 5000);
        assert!(
            matches!(busy[..], [Busy | Congestion]),
            "{country:?} {busy:?}"
        );
        let recorded = decode(&synthesise(Busy, country, 5000));
        assert_eq!(recorded.tones, [Busy], "{country:?}");
    }
}

#[test]
fn the_own_country_settles_a_shared_cadence() {
    let shared = pulses(&[(425.0, -20.0)], 245, 245, 6);
    assert_eq!(kinds(Country::Br, &shared), [Busy]);
    assert_eq!(kinds(Country::De, &shared), [Congestion]);
}

#[test]
fn a_weak_noisy_mistuned_busy_tone_is_heard() {
    for (on_ms, off_ms, tuning) in [(450, 550, 1.015), (550, 450, 0.985)] {
        let parts = [(480.0 * tuning, -36.0), (620.0 * tuning, -33.0)];
        let noisy = mix(
            &pulses(&parts, on_ms, off_ms, 4),
            &white_noise(-46.0, 4000, 1),
        );
        assert_eq!(kinds(Country::Us, &noisy), [Busy]);
    }
}

#[test]
fn stutter_and_the_steady_tone_after_it_are_one_dial_tone() {
    for parts in [&[(350.0, -18.0), (440.0, -18.0)][..], &[(425.0, -18.0)]] {
        let samples = [pulses(parts, 100, 100, 3), sines(parts, 3000)].concat();
        let heard = tones_in(Country::Us, &samples);
        assert!(matches!(heard[..], [(Dial, ..600, _)]), "{heard:?}");
    }
}

#[test]
fn a_tone_that_comes_back_is_reported_again() {
    let twice = pulses(&[(350.0, -18.0), (440.0, -18.0)], 800, 600, 2);
    assert_eq!(kinds(Country::Us, &twice), [Dial, Dial]);
}

#[test]
fn north_america_s_special_information_tones_are_heard() {
    for notes in [[(913.8, 274), (1370.6, 274)], [(985.2, 380), (1428.5, 380)]] {
        let notes = [notes[0], notes[1], (1776.7, 380)];
        let samples = notes.map(|(hz, ms)| sines(&[(hz, -24.0)], ms)).concat();
        assert_eq!(kinds(Country::Us, &samples), [Special]);
    }
}

#[test]
fn speech_rhythmic_keys_and_beeps_are_not_tones() {
    let samples = [
        babble(-18.0, 20_000, 2),
        floats(&dtmf::dial("11111111")),
        pulses(&[(697.0, -10.0), (1209.0, -10.0)], 500, 500, 5),
        pulses(&[(697.0, -10.0), (1209.0, -18.0)], 250, 250, 5),
        pulses(&[(1000.0, -15.0)], 500, 500, 5),
        pulses(&[(440.0, -15.0)], 300, 2000, 2),
    ];
    assert_eq!(kinds(Country::Us, &samples.concat()), []);
}

#[test]
fn a_country_with_tones_of_its_own_hears_them() {
    use Country::*;
    for country in [
        Ie, Nz, It, Cz, Gr, Cn, Fi, Ru, Sg, Se, Be, Za, Mx, Tw, My, Cl, Jm, Ke,
    ] {
        for tone in [Dial, Busy, Congestion, Ringback] {
            let heard = kinds(country, &floats(&synthesise(tone, country, 5000)));
            let refusals = [Busy, Congestion];
            let is_right =
                |it: &Tone| *it == tone || (refusals.contains(it) && refusals.contains(&tone));
            assert!(
                !heard.is_empty() && heard.iter().all(is_right),
                "{tone:?} in {country:?}: {heard:?}"
            );
        }
    }
    assert_eq!(synthesise(Ringback, Ie, 500), synthesise(Ringback, Gb, 500));
    assert_eq!(synthesise(Busy, Ca, 500), synthesise(Busy, Us, 500));
}
