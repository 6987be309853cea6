//! `tipring demo`: a spoken call through the real daemon, on an emulated modem. The doctor and the tests reuse its parts.

mod harness;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use tokio::task::block_in_place;

pub use harness::{DaemonProcess, ModemHarness};
use tipring_call::{CallOutcome, CallRecord};
use tipring_engines::JobOptions;
use tipring_language::RecognitionOptions;
use tipring_line::emulator::Firmware;
use tipring_models::{ModelCache, ModelChoice};
use tipring_runner::Services;
use tipring_signal::{CallerId, RATE_HZ, resample, wav};
use tipring_store::Store;

const FLOW: &str = include_str!("../../../flows/reception.yaml");
const CALLER: [&str; 3] = [
    "Hello, this is Maria.",
    "I left my umbrella in the waiting room.",
    "It is a red one. Please keep it for me.",
];

/// Shows the conversation through `show`, and leaves its sound at `out`.
pub async fn run(out: &Path, mut show: impl FnMut(String) -> io::Result<()>) -> anyhow::Result<()> {
    let speech = clear_speech(&CALLER, deeper).await?;
    block_in_place(|| {
        let harness = ModemHarness::start(&env::current_exe()?, FLOW, Firmware::default())?;
        show("ringing...".to_owned())?;
        let began = harness.call(CallerId::new("2025550123", ""))?;
        let mut shown = 0;
        let mut new_prompts = || {
            let call = harness.daemon.last_call()?;
            let prompts = Vec::from_iter(call.said().skip(shown));
            shown += prompts.len();
            anyhow::Ok(prompts.join(" "))
        };
        show(format!("tipring: {}", new_prompts()?))?;
        for (words, samples) in CALLER.iter().zip(&speech) {
            show(format!(" caller: {words}"))?;
            let delay_ms = harness.say(samples).context("the daemon did not reply")?;
            show(format!(
                "tipring: {}   [after {delay_ms} ms]",
                new_prompts()?
            ))?;
        }
        // The inbox is whole once the call is logged as over.
        let is_logged = |call: CallRecord| call.outcome != CallOutcome::Unfinished;
        let (daemon, modem) = (&harness.daemon, &harness.modem);
        let is_over = |_: &_| !modem.off_hook() && daemon.last_call().is_ok_and(is_logged);
        let has_hung_up = modem.wait(is_over, Duration::from_secs(20));
        ensure!(has_hung_up, "the daemon did not hang up");
        for message in daemon.store()?.messages_after(0, &Default::default())? {
            show(format!("  inbox: \"{}\"", message.transcript))?;
        }
        show("The last delay includes the pause of 3 s that ends a message.".to_owned())?;
        let both = modem.heard().into_iter().zip(modem.spoken());
        let both = both.map(|(ours, theirs)| ours.saturating_add(theirs));
        let both: Vec<i16> = both.skip(began as usize).collect();
        fs::write(out, wav::encode(&both))
            .with_context(|| format!("cannot write {}", out.display()))?;
        Ok(show(format!("The call is in {}.", out.display()))?)
    })
}

/// Sentences for a caller to say, in the default voice as `alter` changes it, and the same on every run.
/// Some renderings slur, so each is taken at the first pace at which it is recognised clearly.
pub async fn clear_speech(
    sentences: &[&str],
    alter: fn(&[i16]) -> Vec<i16>,
) -> anyhow::Result<Vec<Vec<i16>>> {
    const PACES: [f32; 4] = [1.1, 1.25, 1.0, 1.4];
    const CLEAR: f32 = 0.6;
    let letters = |text: &str| {
        text.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "")
    };
    let mut best = vec![(-1.0, Vec::new()); sentences.len()];
    for pace in PACES {
        let folder = tempfile::tempdir()?;
        let (store, voice) = (Store::empty(), steady_voice(folder.path(), pace)?);
        store.set_setting("models.voice", Some(&json!(voice)))?;
        let services = Services::new(store)?;
        let renderings = sentences.iter().zip(&mut best);
        for (sentence, best) in renderings.filter(|(_, best)| best.0 < CLEAR) {
            let samples = alter(&services.synthesise(sentence).await?);
            let padded = [&[0; 1_600], &samples[..]].concat();
            let (engines, options) = (&services.engines, RecognitionOptions::default());
            let heard = engines
                .hear(JobOptions::BACKGROUND, padded, options)
                .await?;
            let clarity = if letters(&heard.text) == letters(sentence) {
                heard.confidence
            } else {
                0.0
            };
            if clarity > best.0 {
                *best = (clarity, samples);
            }
        }
    }
    Ok(best.into_iter().map(|(_, samples)| samples).collect())
}

/// Puts the default voice in `folder` without its random variation, and gives its path.
pub fn steady_voice(folder: &Path, length_scale: f32) -> anyhow::Result<PathBuf> {
    let usual = ModelCache::locate()?.paths(&ModelChoice::default()).voice;
    let voice = folder.join("caller.onnx");
    let config = fs::read(usual.with_added_extension("json"))
        .context("the voice is missing; run `tipring models pull`")?;
    let mut config: Value = serde_json::from_slice(&config)?;
    config["inference"] = json!({ "noise_scale": 0, "noise_w": 0, "length_scale": length_scale });
    fs::write(voice.with_added_extension("json"), config.to_string())?;
    std::os::unix::fs::symlink(usual, &voice)?;
    Ok(voice)
}

/// The one voice, slowed and lowered, so that the caller can be told from the receptionist.
fn deeper(samples: &[i16]) -> Vec<i16> {
    let samples: Vec<f32> = samples.iter().copied().map(f32::from).collect();
    resample::convert(&samples, RATE_HZ, 9_000)
        .into_iter()
        .map(|sample| sample as i16)
        .collect()
}
