//! The real recogniser and embedder, on human speech and on sounds that are not speech.

#[path = "hearing/recordings.rs"]
mod recordings;
#[path = "hearing/speech.rs"]
mod speech;

use std::f32::consts::TAU;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tipring_engines::{Engines, JobOptions, Priority};
use tipring_language::{AnswerKind, Expect, Intent, IntentMatch, ParsedAnswer, fold};
use tipring_models::{ModelCache, ModelChoice};
use tipring_signal::{Country, Tone, tones};
use tokio::sync::{Mutex, MutexGuard};

const LIVE: JobOptions = JobOptions {
    turn: 1,
    priority: Priority::Live,
    timeout: Duration::from_secs(120),
};

/// Held by each test, since each one's workers take every core.
static CORES: Mutex<()> = Mutex::const_new(());

async fn engines() -> (Engines, MutexGuard<'static, ()>) {
    let cache = ModelCache::locate().unwrap();
    assert!(
        cache.is_filled(),
        "these tests need the models: run `tipring models pull`"
    );
    let turn = CORES.lock().await;
    (Engines::new(&cache, &ModelChoice::default()), turn)
}

async fn read(engines: &Engines, kind: AnswerKind, samples: Vec<i16>) -> ParsedAnswer {
    let expect = Expect {
        kind,
        ..Expect::default()
    };
    expect.read(
        &engines
            .hear(LIVE, samples, expect.recognition_options())
            .await
            .unwrap(),
    )
}

#[tokio::test]
async fn speech_longer_than_the_encoder_is_heard_to_its_end() {
    let (engines, _turn) = engines().await;
    let mut samples = Vec::new();
    for name in ["vm-newpassword", "vm-nobodyavail", "dir-nomore"] {
        samples.extend(recordings::recording("en", name));
        samples.extend([0; 12 * 8000]);
    }
    let text = fold(
        &read(&engines, AnswerKind::Text, samples)
            .await
            .value
            .unwrap(),
    );
    for word in ["password", "available", "directory"] {
        assert_eq!(text.matches(word).count(), 1, "{text}");
    }
}

#[tokio::test]
async fn sounds_that_are_not_speech_give_no_words() {
    let (engines, _turn) = engines().await;
    let mut random = StdRng::seed_from_u64(1);
    let hiss: Vec<i16> = (0..12_000)
        .map(|_| random.random_range(-3000..3000))
        .collect();
    let rumble = hiss.iter().scan(0.0, |level, sample| {
        *level = 0.95 * *level + f32::from(*sample) / 3.0;
        Some(*level as i16)
    });
    let tune = [262.0, 330.0, 392.0, 294.0, 349.0]
        .into_iter()
        .flat_map(|hz| {
            (0..2400).map(move |at| {
                let partial = |n: i32| (TAU * hz * (n * at) as f32 / 8000.0).sin() / n as f32;
                (2000.0 * (1..6).map(partial).sum::<f32>() * (-at as f32 / 2000.0).exp()) as i16
            })
        });
    let busy = tones::synthesise(Tone::Busy, Country::Us, 2000);
    let sounds = [
        vec![],
        vec![0; 8000],
        rumble.collect(),
        tune.collect(),
        hiss,
        busy,
    ];
    for (index, sound) in sounds.iter().enumerate() {
        for kind in [AnswerKind::Text, AnswerKind::YesNo, AnswerKind::Digits] {
            assert_eq!(
                read(&engines, kind, sound.clone()).await.value,
                None,
                "sound {index} as {kind:?}"
            );
        }
    }
}

#[tokio::test]
async fn intents_take_what_is_theirs_and_refuse_the_rest() {
    let (engines, _turn) = engines().await;
    let intent = |question: &str, examples: &[&str]| Intent {
        question: question.into(),
        examples: examples.iter().map(|example| (*example).into()).collect(),
    };
    let sales = intent(
        "does the caller want sales?",
        &[
            "I'd like to buy something",
            "who do I talk to about pricing",
        ],
    );
    let menu = [
        sales,
        intent("does the caller want support?", &[]),
        intent("does the caller want to cancel an order?", &[]),
    ];
    engines.prepare(&menu).await.unwrap();
    for (intents, said, wanted) in [
        (1, "Sales, please.", Some(0)),
        (1, "How much does it cost?", Some(0)),
        (1, "Support.", None),
        (1, "Billing, please.", None),
        (1, "I need support.", None),
        (1, "I want to leave a message.", None),
        (3, "Not sales, support.", Some(1)),
        (3, "Please cancel my order.", Some(2)),
        (3, "I don't want to cancel.", None),
        (3, "Will it rain tomorrow?", None),
    ] {
        let matched = match engines.judge(LIVE, said, &menu[..intents]).await.unwrap() {
            IntentMatch::Match { index, .. } => Some(index),
            IntentMatch::None => None,
            tie => panic!("{said}: {tie:?}"),
        };
        assert_eq!(matched, wanted, "{said}");
    }
    let twins = [menu[0].clone(), menu[0].clone()];
    assert_eq!(
        engines.judge(LIVE, "Sales.", &twins).await.unwrap(),
        IntentMatch::Between(0, 1)
    );
}
