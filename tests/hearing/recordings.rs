//! Human speech from Debian's `asterisk-core-sounds` packages (CC BY-SA 3.0), which are studio
//! recordings of Allison Smith (English, Spanish) and June Wallack (French).

use std::fs::{self, File};
use std::io;

use flate2::read::GzDecoder;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tipring_signal::{g711, level, wav};

const MISSING: &str = "these tests need asterisk-core-sounds, which `scripts/test` installs";
const SPEECH_DBM0: f32 = -20.0;

fn path(language: &str, name: &str) -> String {
    format!("/usr/share/asterisk/sounds/{language}/{name}.wav")
}

/// One recording, by its name in the package, such as `digits/4`.
pub fn recording(language: &str, name: &str) -> Vec<i16> {
    wav::decode(fs::read(path(language, name)).expect(MISSING)).unwrap()
}

/// English recordings of single words, said one after another.
pub fn joined(names: impl IntoIterator<Item = String>) -> Vec<i16> {
    let words = names.into_iter().map(|name| recording("en", &name));
    words.flatten().collect()
}

/// A seeded sample of the prompts that are one plain sentence, each with its script.
pub fn sentences(language: &str, count: usize) -> Vec<(Vec<i16>, String)> {
    let scripts =
        format!("/usr/share/doc/asterisk-core-sounds-{language}/core-sounds-{language}.txt.gz");
    let scripts = io::read_to_string(GzDecoder::new(File::open(scripts).expect(MISSING))).unwrap();
    let is_plain = |script: &str| {
        let script = script.trim_end_matches('.');
        (5..=14).contains(&script.split_whitespace().count())
            && (script.chars()).all(|c| c.is_alphabetic() || " ,'".contains(c))
    };
    let prompts: Vec<_> = (scripts.lines().filter_map(|row| row.split_once(": ")))
        .filter(|(name, script)| is_plain(script) && fs::exists(path(language, name)).unwrap())
        .collect();
    assert!(prompts.len() >= count, "{MISSING}");
    let sample = prompts.sample(&mut StdRng::seed_from_u64(1), count);
    sample
        .map(|(name, script)| (recording(language, name), (*script).to_owned()))
        .collect()
}

/// The speech as a phone line delivers it: at its usual level, over white noise, in mu-law.
pub fn on_line(speech: &[i16], snr_db: f32) -> Vec<i16> {
    let gain = level::rms(SPEECH_DBM0) / level::rms(level::dbm0(speech));
    let noise_peak = level::rms(SPEECH_DBM0 - snr_db) * 3f32.sqrt();
    let mut random = StdRng::seed_from_u64(2);
    let heard = speech.iter().map(|sample| {
        let sample = f32::from(*sample) * gain + random.random_range(-noise_peak..noise_peak);
        g711::mulaw_decode(g711::mulaw_encode(sample as i16))
    });
    heard.collect()
}
