//! Speech synthesis: text to phonemes by espeak-ng, to audio by Piper, and then trimmed and levelled for the line.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ort::session::Session;
use piper_rs::{ModelConfig, Piper};
use tipring_language::Language;
use tipring_language::speakable::{CLAUSE_MARKS, MAX_PIECE_CHARS};
use tipring_models::convert;
use tipring_signal::{RATE_HZ, level, resample};

use crate::{accent, onnx};

const ESPEAK_VARIABLE: &str = "PIPER_ESPEAKNG_DATA_DIRECTORY";

const SPEECH_DBM0: f32 = -18.0;
/// Surely speech, and not a breath or a click.
const LOUD_DBM0: f32 = -32.0;
/// The faintest consonant. Below this is the model's own hiss.
const FAINT_DBM0: f32 = -51.0;
/// A fainter opening consonant is lifted to this, so that it is heard over the line's noise.
const ONSET_DBM0: f32 = -42.0;
/// Below the telephone band, where sound would use up level without reaching the caller.
const HIGH_PASS_HZ: f32 = 150.0;
const PEAK: f32 = 28_000.0;

const MS: usize = RATE_HZ as usize / 1000;
const WINDOW: usize = 10 * MS;

/// A loaded Piper voice.
pub struct PiperVoice {
    piper: Piper,
    /// The espeak-ng voice that it was trained with.
    espeak_voice: String,
    /// The voice was trained on letters and not on phonemes.
    reads_letters: bool,
}

impl PiperVoice {
    /// Loads an `.onnx` voice with its `.onnx.json` beside it. Of several speakers, the first speaks.
    pub fn load(path: &Path, threads: usize) -> Result<PiperVoice> {
        let settings = path.with_added_extension("json");
        let name = settings.display();
        let damaged = || format!("{name} is not a Piper voice's settings file");
        let json = std::fs::read(&settings)
            .with_context(|| format!("cannot read {name}, which must be beside the voice"))?;
        let mut json: serde_json::Map<_, _> =
            serde_json::from_slice(&json).with_context(damaged)?;
        // Older voices leave this out.
        json.entry("speaker_id_map")
            .or_insert(serde_json::json!({}));
        let reads_letters = json.get("phoneme_type").is_some_and(|kind| kind == "text");
        let config: ModelConfig = serde_json::from_value(json.into()).with_context(damaged)?;
        ensure!(
            (4_000..=192_000).contains(&config.audio.sample_rate),
            damaged()
        );
        find_espeak_data()?;
        let session = session(path, threads)
            .map_err(|error| anyhow!("cannot load the voice {}: {error}", path.display()))?;
        let espeak_voice = config.espeak.voice.clone();
        Ok(PiperVoice {
            piper: Piper::from_session(session, config),
            espeak_voice,
            reads_letters,
        })
    }

    /// Speaks at 8 kHz and telephone level, with no leading silence, and a pause after that suits the punctuation.
    pub fn speak(&mut self, piece: &str, language: Language) -> Result<Vec<i16>> {
        ensure!(
            piece.chars().count() <= 2 * MAX_PIECE_CHARS,
            "the piece is too long to speak at once"
        );
        let phonemes = self.phonemes(piece, language)?;
        if phonemes.is_empty() {
            return Ok(Vec::new());
        }
        let (audio, rate_hz) = self.piper.create(&phonemes, true, None, None, None, None)?;
        let mut samples = to_line_level(resample::convert(&audio, rate_hz, RATE_HZ));
        samples.resize(samples.len() + pause_ms(piece) * MS, 0);
        Ok(samples)
    }

    /// espeak-ng drops the punctuation, from which the voice takes its intonation, so it is put back.
    fn phonemes(&self, piece: &str, language: Language) -> Result<String> {
        let mut clauses = Vec::new();
        let mut rest = piece;
        while !rest.is_empty() {
            // Punctuation inside a number ends no clause.
            let mut ends = rest.match_indices(CLAUSE_MARKS).map(|(at, _)| at + 1);
            let end = ends.find(|end| !rest[*end..].starts_with(|c: char| c.is_ascii_digit()));
            let clause;
            (clause, rest) = rest.split_at(end.unwrap_or(rest.len()));
            let words = clause.trim_end_matches(CLAUSE_MARKS);
            let mark = &clause[words.len()..];
            let words = words.replace(|c: char| c.is_control() || "[]<>".contains(c), " ");
            let phonemes = self.phonemise(&words, language)?;
            if !phonemes.trim().is_empty() {
                clauses.push(format!("{}{mark}", phonemes.trim()));
            }
        }
        Ok(clauses.join(" "))
    }

    /// The phonemes of words in their own language, whichever the voice was trained on.
    fn phonemise(&self, words: &str, language: Language) -> Result<String> {
        if self.reads_letters {
            return Ok(words.to_lowercase());
        }
        let is_native = accent::is_native(&self.espeak_voice, language);
        let espeak_voice = if is_native {
            self.espeak_voice.as_str()
        } else {
            accent::espeak_voice(&language)
        };
        let words = if language.is_english() {
            name_letters(words)
        } else {
            words.to_owned()
        };
        let phonemes = espeak_rs::text_to_phonemes(&words, espeak_voice, None)?.join(" ");
        Ok(
            if !is_native && accent::is_native(&self.espeak_voice, Language::ENGLISH) {
                accent::for_english_voice(&phonemes)
            } else {
                phonemes
            },
        )
    }
}

fn session(path: &Path, threads: usize) -> Result<Session> {
    let model = convert::slim_voice(&std::fs::read(path)?)?;
    Ok(onnx::session(threads)?.commit_from_memory(&model)?)
}

/// espeak-ng's built-in path points into the build folder, so it is shown the system's data.
fn find_espeak_data() -> Result<()> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let system = [
        &multiarch,
        "/usr/share",
        "/usr/lib64",
        "/usr/lib",
        "/usr/local/share",
    ];
    let mut folders = env::var_os(ESPEAK_VARIABLE)
        .map(PathBuf::from)
        .into_iter()
        .chain(system.map(PathBuf::from));
    let Some(folder) = folders.find(|folder| folder.join("espeak-ng-data/phontab").exists()) else {
        bail!("espeak-ng's data is missing: install the package espeak-ng-data");
    };
    // SAFETY: the worker runs one job at a time, so no engine's C code is reading the environment,
    // and Rust code takes the standard library's lock.
    unsafe { env::set_var(ESPEAK_VARIABLE, folder) };
    Ok(())
}

/// espeak-ng takes a lone "A" for the article. Among letters and digits it is the letter.
fn name_letters(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let spelled = |word: &&str| word.len() == 1 && *word != "a";
    let named = words.iter().enumerate().map(|(at, word)| {
        let is_letter = *word == "A" && (at > 0 || words.get(1).is_none_or(spelled));
        if is_letter { "A-" } else { word }
    });
    named.collect::<Vec<_>>().join(" ")
}

fn pause_ms(piece: &str) -> usize {
    match piece.trim_end().chars().next_back() {
        Some('.' | '?' | '!') => 280,
        Some(';' | ':') => 200,
        Some(',') => 130,
        _ => 10,
    }
}

fn rms(samples: &[f32]) -> f32 {
    (samples.iter().map(|s| s * s).sum::<f32>() / samples.len().max(1) as f32).sqrt()
}

/// Filters, levels and trims 8 kHz audio of any scale.
fn to_line_level(mut audio: Vec<f32>) -> Vec<i16> {
    high_pass(&mut audio);
    let frames: Vec<_> = audio.chunks(WINDOW).map(rms).collect();
    let loudest = frames.iter().copied().fold(0.0, f32::max);
    if loudest < 1e-4 {
        return Vec::new();
    }
    // Frames within 30 dB of the loudest are the active speech.
    let active: Vec<_> = frames
        .into_iter()
        .filter(|frame| *frame > loudest / 32.0)
        .collect();
    let peak = audio.iter().fold(0.0, |peak, s| s.abs().max(peak));
    let gain = (level::rms(SPEECH_DBM0) / rms(&active)).min(PEAK / peak);
    audio.iter_mut().for_each(|s| *s *= gain);

    audio.reverse();
    audio.drain(..onset(&audio));
    audio.reverse();
    audio.drain(..onset(&audio));
    let opening = rms(&audio[..WINDOW.min(audio.len())]);
    let lift = (level::rms(ONSET_DBM0) / opening).clamp(1.0, 4.0);
    let length = audio.len();
    let shaped = audio.iter().enumerate().map(|(at, sample)| {
        let lifted = 1.0 - (at.saturating_sub(WINDOW) as f32 / WINDOW as f32).min(1.0);
        // A millisecond's fade at each end keeps the cuts from clicking.
        let fade = ((at + 1).min(length - at) as f32 / MS as f32).min(1.0);
        (sample * (1.0 + (lift - 1.0) * lifted) * fade).clamp(-PEAK, PEAK) as i16
    });
    shaped.collect()
}

/// Where speech starts: the first loud sound, and the faint consonants that lead into it.
fn onset(audio: &[f32]) -> usize {
    /// The silence inside a cluster such as "st".
    const CLOSURE_MS: usize = 50;
    let levels: Vec<_> = audio.windows(WINDOW).step_by(MS).map(rms).collect();
    let mut start_ms = levels
        .iter()
        .position(|level| *level > level::rms(LOUD_DBM0))
        .unwrap_or(0);
    for at_ms in (start_ms.saturating_sub(200)..start_ms).rev() {
        if levels[at_ms] > level::rms(FAINT_DBM0) && start_ms - at_ms <= CLOSURE_MS {
            start_ms = at_ms;
        }
    }
    start_ms * MS
}

/// Two one-pole sections.
fn high_pass(audio: &mut [f32]) {
    let keep = 1.0 / (1.0 + std::f32::consts::TAU * HIGH_PASS_HZ / RATE_HZ as f32);
    for _ in 0..2 {
        let (mut input, mut output) = (0.0, 0.0);
        for sample in audio.iter_mut() {
            output = keep * (output + *sample - input);
            (input, *sample) = (*sample, output);
        }
    }
}

#[cfg(test)]
mod tests {
    use tipring_models::{ModelCache, ModelChoice};

    use super::*;

    fn tone(length_ms: usize, amplitude: f32) -> Vec<f32> {
        (0..length_ms * MS)
            .map(|at| amplitude * (at as f32 * 0.8).sin())
            .collect()
    }

    #[test]
    fn silence_and_clicks_go_and_a_faint_consonant_stays() {
        for scale in [0.05, 1.0] {
            let parts = [
                (5, 0.02),
                (300, 0.0),
                (60, 0.02),
                (30, 0.0),
                (400, 0.6),
                (500, 0.0),
            ];
            let audio = parts.map(|(length_ms, amplitude)| tone(length_ms, amplitude * scale));
            let samples = to_line_level(audio.concat());
            assert!(
                (485..515).contains(&(samples.len() / MS)),
                "{}",
                samples.len() / MS
            );
            assert!(level::dbm0(&samples[..WINDOW]) > -45.0);
            assert!((level::dbm0(&samples[120 * MS..450 * MS]) - SPEECH_DBM0).abs() < 1.5);
        }
    }

    #[test]
    fn the_default_voice_starts_at_once_and_pauses_by_its_mark() {
        let paths = ModelCache::locate().unwrap().paths(&ModelChoice::default());
        ort::init_from(&paths.onnxruntime).unwrap().commit();
        let mut voice = PiperVoice::load(&paths.voice, 2).unwrap();
        for piece in [
            "Three.",
            "Thank you for calling,",
            "Sales or support?",
            "Hello",
        ] {
            let samples = voice.speak(piece, Language::ENGLISH).unwrap();
            let silence = samples
                .iter()
                .rev()
                .take_while(|sample| **sample == 0)
                .count();
            assert!(level::dbm0(&samples[..WINDOW]) > -45.0, "{piece}");
            assert!(
                (level::dbm0(&samples[..samples.len() - silence]) - SPEECH_DBM0).abs() < 3.0,
                "{piece}"
            );
            assert!((silence / MS).abs_diff(pause_ms(piece)) < 10, "{piece}");
        }
        assert!(voice.speak(" ,", Language::ENGLISH).unwrap().is_empty());
        let phonemes = voice
            .phonemes("Maria, is it nine A M?", Language::ENGLISH)
            .unwrap();
        assert!(
            phonemes.contains(", ") && phonemes.contains("eɪ") && phonemes.ends_with('?'),
            "{phonemes}"
        );
    }

    #[test]
    fn no_sound_gives_no_samples() {
        assert!(to_line_level(vec![0.0; 500]).is_empty());
        assert!(to_line_level(Vec::new()).is_empty());
    }
}
