//! Human speech from Debian's `asterisk-core-sounds` packages (CC BY-SA 3.0), which are studio
//! recordings of Allison Smith (English, Spanish) and June Wallack (French).

use std::fs::{self, File};
use std::io;

use flate2::read::GzDecoder;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use tipring_evaluation::{Clip, Line, SPEECH_DBM0};
use tipring_signal::{RATE_HZ, wav};

const MISSING: &str = "these tests need asterisk-core-sounds, which `scripts/test` installs";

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

/// A line whose white noise is this far under the caller.
pub fn line(snr_db: f32) -> Line {
    Line::new(SPEECH_DBM0, SPEECH_DBM0 - snr_db)
}

/// The speech as the line delivers it, with a second of its noise on each side.
pub fn on_line(speech: &[i16], line: &Line) -> Vec<i16> {
    let (clip, second) = (
        Clip::new("a recording", "", speech).unwrap(),
        RATE_HZ as usize,
    );
    let before = line.background(0, second);
    let after = line.background(second + speech.len(), second);
    [before, line.deliver(&clip, second).unwrap(), after].concat()
}
