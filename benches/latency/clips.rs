//! What the caller says: the same clips, in the same order, on every run.

use anyhow::{Result, ensure};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};
use tipring_demo::clear_speech;
use tipring_evaluation::{
    AN4, CALLS, COMMANDS, Clip, Line, NOISE_DBM0, Recordings, SPEECH_DBM0, TALKERS,
};
use tipring_signal::{RATE_HZ, dtmf};

use crate::scenario::Scenario;

const SENTENCES: &str = include_str!("sentences.txt");
const SENTENCE_SAMPLES: usize = 6 * RATE_HZ as usize;
/// The sentences in a long turn, in rotation.
const LONG_TURNS: [usize; 2] = [3, 4];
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

/// All that one call's caller does. Latency counts from the end of each clip's `speech`.
pub struct Script {
    pub scenario: Scenario,
    pub line: Line,
    /// One for each turn. They repeat only when there are too few.
    pub clips: Vec<Clip>,
}

impl Script {
    pub fn new(
        scenario: Scenario,
        recordings: Option<&Recordings>,
        turns: usize,
    ) -> Result<Script> {
        let clips = match recordings {
            Some(recordings) => recorded_turns(scenario, recordings)?,
            None => synthetic_turns(scenario, turns)?,
        };
        ensure!(!clips.is_empty(), "no recording suits {scenario}");
        let mut line = Line::new(SPEECH_DBM0, NOISE_DBM0);
        if scenario == Scenario::Noisy {
            line = line.noisy(&recordings.map_or_else(synthetic_talkers, Recordings::talkers)?)?;
        }
        Ok(Script {
            scenario,
            line,
            clips: clips.into_iter().cycle().take(turns).collect(),
        })
    }
}

fn synthetic_turns(scenario: Scenario, turns: usize) -> Result<Vec<Clip>> {
    match scenario {
        Scenario::Keys => Ok(keys()),
        Scenario::YesNo => spoken(YES_OR_NO, turns),
        Scenario::Dictation => {
            let numbers: Vec<_> = (0..turns as u64).map(phone_number).collect();
            spoken(numbers.iter().map(String::as_str), turns)
        }
        Scenario::Intent | Scenario::Generated | Scenario::Noisy => {
            spoken(SENTENCES.lines(), turns)
        }
        Scenario::ManySentences => {
            let needed = LONG_TURNS.iter().cycle().take(turns).sum();
            Ok(long_turns(&spoken(SENTENCES.lines(), needed)?))
        }
    }
}

fn recorded_turns(scenario: Scenario, recordings: &Recordings) -> Result<Vec<Clip>> {
    let labelled = |set, label| {
        let speakers = recordings.by_speaker(set, |row| row["label"] == label)?;
        anyhow::Ok(mixed(speakers.concat()))
    };
    let sentences = |into_turns: fn(&[Clip]) -> Vec<Clip>| {
        let mut speakers = recordings.sentences(CALLS)?;
        for own in &mut speakers {
            own.retain(|clip| clip.samples.len() < SENTENCE_SAMPLES);
        }
        let turns = speakers.iter().flat_map(|own| into_turns(own));
        Ok(mixed(turns.collect()))
    };
    match scenario {
        Scenario::Keys => Ok(keys()),
        Scenario::YesNo => {
            let pairs = labelled(COMMANDS, "yes")?
                .into_iter()
                .zip(labelled(COMMANDS, "no")?);
            Ok(pairs.flat_map(<[Clip; 2]>::from).collect())
        }
        Scenario::Dictation => labelled(AN4, "phone_number"),
        Scenario::Intent | Scenario::Generated | Scenario::Noisy => sentences(<[Clip]>::to_vec),
        Scenario::ManySentences => sentences(long_turns),
    }
}

/// Ordered by the SHA-256 of the name, which mixes the speakers.
fn mixed(mut clips: Vec<Clip>) -> Vec<Clip> {
    clips.sort_by_cached_key(|clip| Sha256::digest(&clip.name).to_vec());
    clips
}

/// One speaker's sentences, joined with the pauses that people leave within a turn.
fn long_turns(mut sentences: &[Clip]) -> Vec<Clip> {
    let next = |&count: &usize| Some(Clip::join(sentences.split_off(..count)?, 500..801));
    LONG_TURNS.iter().cycle().map_while(next).collect()
}

fn synthetic_talkers() -> Result<Vec<Clip>> {
    let sentences = spoken(SENTENCES.lines().rev(), 2 * TALKERS)?;
    Ok(sentences.chunks(2).map(Clip::without_a_stop).collect())
}

/// A key has no words, and is timed from its start.
fn keys() -> Vec<Clip> {
    let key = |digit: u8| Clip {
        name: digit.to_string(),
        samples: dtmf::dial(&digit.to_string()),
        ..Clip::default()
    };
    (0..10).map(key).collect()
}

fn spoken<'a>(lines: impl IntoIterator<Item = &'a str>, max: usize) -> Result<Vec<Clip>> {
    let lines: Vec<_> = lines.into_iter().take(max).collect();
    eprintln!("rendering {} lines for the caller...", lines.len());
    let runtime = tokio::runtime::Runtime::new()?;
    let speech = runtime.block_on(clear_speech(&lines, <[i16]>::to_vec))?;
    let clips = lines.iter().zip(&speech);
    clips.map(|(line, it)| Clip::new(line, line, it)).collect()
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
