//! What the caller says: the same clips, in the same order, on every run.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};
use tipring_demo::clear_speech;
use tipring_evaluation::read_set;
use tipring_signal::{FRAME_SAMPLES, RATE_HZ, dtmf, level, wav};

use crate::scenario::Scenario;

const SPEECH_DBM0: f32 = -20.0;
/// A shorter sound is a click.
const SPEECH_FRAMES: usize = 3;
const SENTENCE_WORDS: usize = 3;
const SENTENCE_SAMPLES: usize = 6 * RATE_HZ as usize;
const YES_OR_NO: [&str; 8] = [
    "Yes.",
    "No.",
    "Yes, please.",
    "No, thanks.",
    "Yeah.",
    "Nope.",
    "That's right.",
    "No, it isn't.",
];

#[derive(Clone)]
pub struct Clip {
    pub name: String,
    pub samples: Vec<i16>,
    /// Latency counts from this sample: the end of speech, or the start of a key.
    pub timed_from: usize,
}

/// A clip for each turn. They repeat only when there are too few.
pub fn script(scenario: Scenario, recordings: Option<&Path>, turns: usize) -> Result<Vec<Clip>> {
    let clips = match (scenario, recordings) {
        (Scenario::Keys, _) => ('0'..='9').map(Clip::key).collect(),
        (Scenario::YesNo, None) => spoken(YES_OR_NO, turns)?,
        (Scenario::YesNo, Some(folder)) => {
            let said = |word| recorded(folder, "speech_commands", Some(word), 1);
            let pairs = said("yes")?.into_iter().zip(said("no")?);
            pairs.flat_map(<[Clip; 2]>::from).collect()
        }
        (Scenario::Dictation, None) => {
            let numbers: Vec<_> = (0..turns as u64).map(phone_number).collect();
            spoken(numbers.iter().map(String::as_str), turns)?
        }
        (Scenario::Dictation, Some(folder)) => recorded(folder, "an4", Some("phone_number"), 1)?,
        (Scenario::Intent | Scenario::Generated, None) => {
            spoken(include_str!("sentences.txt").lines(), turns)?
        }
        (Scenario::Intent | Scenario::Generated, Some(folder)) => {
            let mut clips = Vec::new();
            for (set, label) in [("harper_valley", None), ("asterisk_prompts", Some("en"))] {
                if clips.len() < turns {
                    clips.extend(recorded(folder, set, label, SENTENCE_WORDS)?);
                    clips.retain(|clip| clip.samples.len() < SENTENCE_SAMPLES);
                }
            }
            clips
        }
    };
    ensure!(!clips.is_empty(), "no recording suits {scenario}");
    Ok(clips.into_iter().cycle().take(turns).collect())
}

/// Ordered by the SHA-256 of the file's name, which mixes the speakers.
fn recorded(folder: &Path, set: &str, label: Option<&str>, min_words: usize) -> Result<Vec<Clip>> {
    let manifest = format!("{set}/manifest.tsv");
    let mut rows = read_set(folder, &manifest, &["file", "transcript", "label"])?;
    rows.retain(|row| {
        label.is_none_or(|label| row["label"] == label)
            && row["transcript"].split_whitespace().count() >= min_words
    });
    rows.sort_by_cached_key(|row| Sha256::digest(&row["file"]).to_vec());
    let clip = |name: &str| {
        let file = folder.join(set).join(name);
        let read = || Clip::speech(name, &wav::decode(fs::read(&file)?)?);
        read().with_context(|| format!("cannot use {}", file.display()))
    };
    rows.iter().map(|row| clip(&row["file"])).collect()
}

fn spoken<'a>(lines: impl IntoIterator<Item = &'a str>, max: usize) -> Result<Vec<Clip>> {
    let lines: Vec<_> = lines.into_iter().take(max).collect();
    eprintln!("rendering {} lines for the caller...", lines.len());
    let runtime = tokio::runtime::Runtime::new()?;
    let speech = runtime.block_on(clear_speech(&lines, <[i16]>::to_vec))?;
    let clips = lines.iter().zip(&speech);
    clips.map(|(line, it)| Clip::speech(line, it)).collect()
}

/// Ten digits in North America's three groups, the same for each seed.
fn phone_number(seed: u64) -> String {
    const DIGITS: [&str; 10] = [
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine",
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let [area, exchange, line] =
        [200..1000, 200..1000, 0..10_000].map(|it| random.random_range(it));
    let number = format!("{area} {exchange} {line:04}");
    let groups = number.split(' ').map(|group| {
        let words = group.bytes().map(|digit| DIGITS[usize::from(digit - b'0')]);
        words.collect::<Vec<_>>().join(" ")
    });
    groups.collect::<Vec<_>>().join(", ") + "."
}

impl Clip {
    fn key(key: char) -> Clip {
        let name = key.to_string();
        Clip {
            samples: dtmf::dial(&name),
            name,
            timed_from: 0,
        }
    }

    /// Brings the frames within 20 dB of the loudest to the usual level of speech.
    fn speech(name: &str, samples: &[i16]) -> Result<Clip> {
        let frames = samples.chunks_exact(FRAME_SAMPLES);
        let peak = frames.clone().map(level::dbm0).fold(f32::MIN, f32::max);
        let active = frames.filter(|frame| level::dbm0(frame) > peak - 20.0);
        let active: Vec<i16> = active.flatten().copied().collect();
        let gain = level::rms(SPEECH_DBM0) / level::rms(level::dbm0(&active));
        let scale = |&sample: &i16| (f32::from(sample) * gain).round() as i16;
        let samples: Vec<i16> = samples.iter().map(scale).collect();
        Ok(Clip {
            name: name.to_owned(),
            timed_from: speech_end(&samples).context("it holds no speech")?,
            samples,
        })
    }
}

/// Speech is within 30 dB of the clip's peak and 10 dB over its noise, or else within 15 dB of the peak.
/// tipring's own detector is not used, since it is part of what is measured.
fn speech_end(samples: &[i16]) -> Option<usize> {
    let frames = samples.chunks_exact(FRAME_SAMPLES);
    let levels: Vec<f32> = frames.map(level::dbm0).collect();
    let mut ranked = levels.clone();
    ranked.sort_by(f32::total_cmp);
    let (peak, noise) = (*ranked.last()?, ranked[ranked.len() / 10]);
    let floor = (noise + 10.0).clamp(peak - 30.0, peak - 15.0);
    let is_speech = |run: &[f32]| run.iter().all(|&level| level > floor);
    let last = levels.windows(SPEECH_FRAMES).rposition(is_speech)?;
    (peak > level::dbm0(&[])).then_some((last + SPEECH_FRAMES) * FRAME_SAMPLES)
}
