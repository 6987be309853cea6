//! Human speech through whole calls: voice detection, endpointing, recognition and reading.
//!
//! Each floor is a little under what was measured, since another CPU rounds differently.

use std::fs;
use std::process::Command;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tipring_evaluation::WordErrors;
use tipring_language::Language;
use tipring_signal::wav;

use crate::CORES;
use crate::recordings::{joined, line, on_line, recording, sentences};

const CLEAN_SNR_DB: f32 = 40.0;
const NOISY_SNR_DB: f32 = 15.0;

/// What `collect` stores for each clip in a call of its own, with no second try.
/// A read-back is agreed to, so that the value is the one that was first understood.
fn stored(language: &str, mut collect: Value, clips: &[Vec<i16>]) -> Vec<String> {
    let _cores = CORES.blocking_lock();
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: Vec<u8>| fs::write(folder.path().join(name), bytes).unwrap();
    (collect["into"], collect["retries"]) = (json!("x"), json!(0));
    let nodes = json!({ "ask": { "collect": collect, "next": "end" }, "end": { "hangup": {} } });
    let flow = json!({ "language": language, "start": "ask", "nodes": nodes });
    let cases = clips.iter().enumerate().map(|(index, clip)| {
        let name = format!("{index}.wav");
        write(&name, wav::encode(clip));
        json!({ "name": name, "caller": [{ "audio": name }, { "say": "yes" }] })
    });
    write("cases.yaml", Value::from_iter(cases).to_string().into());
    write("flow.yaml", flow.to_string().into());
    let ran = Command::new(env!("CARGO_BIN_EXE_tipring"))
        .args("--data . --json flow test flow.yaml cases.yaml".split(' '))
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");
    let calls = serde_json::Deserializer::from_slice(&ran.stdout).into_iter::<Value>();
    let values: Vec<_> = calls
        .map(|call| call.unwrap()["vars"]["x"].as_str().unwrap_or("").to_owned())
        .collect();
    assert_eq!(values.len(), clips.len());
    values
}

/// Says 20 seeded answers, each made of recorded words, of which `floor` must be stored exactly.
fn assert_answers(
    collect: Value,
    floor: usize,
    answer: impl Fn(&mut StdRng) -> (Vec<String>, String),
) {
    let (mut random, line) = (StdRng::seed_from_u64(3), line(CLEAN_SNR_DB));
    let answers = (0..20).map(|_| answer(&mut random));
    let (clips, wanted): (Vec<_>, Vec<_>) = answers
        .map(|(words, value)| (on_line(&joined(words), &line), value))
        .unzip();
    let pairs = wanted.iter().zip(stored("en", collect, &clips));
    let misses: Vec<_> = pairs
        .filter(|(wanted, got)| !got.eq_ignore_ascii_case(wanted))
        .collect();
    println!(
        "{} of {} right: {misses:?}",
        clips.len() - misses.len(),
        clips.len()
    );
    assert!(clips.len() - misses.len() >= floor);
}

fn assert_word_errors(language: &str, snr_db: f32, ceiling_percent: u8) {
    let line = line(snr_db);
    let (clips, scripts): (Vec<_>, Vec<_>) = (sentences(language, 20).into_iter())
        .map(|(speech, script)| (on_line(&speech, &line), script))
        .unzip();
    let heard = stored(language, json!({ "end_silence": "2s" }), &clips);
    let mut errors = WordErrors::default();
    for (script, heard) in scripts.iter().zip(&heard) {
        errors.add(Language::new(language).unwrap(), script, heard);
    }
    println!("{errors}: {heard:#?}");
    assert!(errors.percent() <= ceiling_percent.into());
}

fn digits(text: &str) -> Vec<String> {
    text.chars()
        .map(|digit| format!("digits/{digit}"))
        .collect()
}

#[test]
fn a_no_is_heard_and_other_words_are_not_taken_for_an_answer() {
    let line = line(CLEAN_SNR_DB);
    let clips = ["vm-no", "digits/9", "digits/tomorrow", "vm-password"]
        .map(|name| on_line(&recording("en", name), &line));
    let heard = stored("en", json!({ "as": "yes_no" }), &clips);
    assert_eq!(heard, ["no", "", "", ""]);
}

#[test]
fn codes_are_heard() {
    assert_answers(json!({ "as": "digits", "length": 4 }), 17, |random| {
        let code = format!("{:04}", random.random_range(0..10_000));
        (digits(&code), code)
    });
}

#[test]
fn phone_numbers_are_heard() {
    assert_answers(json!({ "as": "phone" }), 17, |random| {
        let number = format!("202{}", random.random_range(2_200_000..10_000_000));
        (digits(&number), number)
    });
}

#[test]
fn dates_are_heard() {
    assert_answers(json!({ "as": "date", "prefer": "past" }), 13, |random| {
        let (month, day) = (random.random_range(0..12), random.random_range(1..=20));
        let (decade, year) = (10 * random.random_range(4..10), random.random_range(1..10));
        let words = format!("mon-{month} h-{day} 19 {decade} {year}");
        (
            words
                .split(' ')
                .map(|word| format!("digits/{word}"))
                .collect(),
            format!("19{}-{:02}-{day:02}", decade + year, month + 1),
        )
    });
}

#[test]
fn spelled_letters_are_heard() {
    assert_answers(json!({ "as": "spelling" }), 16, |random| {
        let letters = String::from_iter((0..5).map(|_| random.random_range('a'..='z')));
        let words = letters.chars().map(|letter| format!("letters/{letter}"));
        (words.collect(), letters)
    });
}

#[test]
fn english_sentences_are_heard() {
    assert_word_errors("en", CLEAN_SNR_DB, 9);
}

#[test]
fn english_sentences_are_heard_in_noise() {
    assert_word_errors("en", NOISY_SNR_DB, 14);
}

#[test]
fn spanish_sentences_are_heard() {
    assert_word_errors("es", CLEAN_SNR_DB, 19);
}

#[test]
fn french_sentences_are_heard() {
    assert_word_errors("fr", CLEAN_SNR_DB, 23);
}
