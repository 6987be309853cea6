//! `tipring decode` and `tipring say`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use serde_json::json;

use super::site_data::is_plain_name;
use super::{Access, CommandIo, SiteData};
use tipring_language::speakable::MAX_UTTERANCE_CHARS;
use tipring_language::{Language, Voice, speakable};
use tipring_runner::Settings;
use tipring_signal::{RATE_HZ, wav};

/// About two minutes of speech.
const MAX_CONSOLE_CHARS: usize = 2_000;

#[derive(Args)]
pub(super) struct Decode {
    #[arg(required = true, value_name = "FILE.wav")]
    files: Vec<PathBuf>,
}

#[derive(Args)]
pub(super) struct Say {
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Where to write the sound [default: say.wav, unless --words is given]
    #[arg(long, value_name = "FILE.wav")]
    out: Option<PathBuf>,
    /// Print the words that would be spoken
    #[arg(long)]
    words: bool,
    /// The language of the text
    #[arg(long, value_name = "CODE", default_value = "en", value_parser = Language::new)]
    language: Language,
    /// A Piper voice, by its name in the cache or, in the shell, its file's full path [default: the site's]
    #[arg(long)]
    pub voice: Option<String>,
}

pub fn read_wav(file: &Path) -> anyhow::Result<Vec<i16>> {
    let samples = fs::read(file)
        .map_err(anyhow::Error::from)
        .and_then(|bytes| Ok(wav::decode(bytes)?));
    samples.with_context(|| format!("cannot read {}", file.display()))
}

fn write_wav(file: &Path, samples: &[i16]) -> anyhow::Result<()> {
    fs::write(file, wav::encode(samples))
        .with_context(|| format!("cannot write {}", file.display()))
}

pub(super) fn write_mulaw(file: &Path, mulaw: Vec<u8>) -> anyhow::Result<()> {
    write_wav(
        file,
        &mulaw
            .into_iter()
            .map(tipring_signal::g711::mulaw_decode)
            .collect::<Vec<_>>(),
    )
}

impl Decode {
    /// A file that cannot be read does not stop the others.
    pub fn execute(self, console: &mut CommandIo) -> anyhow::Result<bool> {
        let mut all_read = true;
        for file in &self.files {
            let tipring_signal::Decoded {
                keys,
                tones,
                caller_id,
            } = match read_wav(file) {
                Ok(samples) => tipring_signal::decode(&samples),
                Err(error) => {
                    eprintln!("tipring: {error:#}");
                    all_read = false;
                    continue;
                }
            };
            if console.is_json {
                console.json(&json!({ "file": file.to_string_lossy(), "keys": keys, "tones": tones, "caller_id": caller_id }))?;
            } else {
                let caller = caller_id.map_or("none".to_owned(), |id| {
                    format!(
                        "{} {}",
                        id.number.as_deref().unwrap_or("withheld"),
                        id.name.unwrap_or_default()
                    )
                });
                console.line(format_args!(
                    "{}: keys \"{keys}\", tones {}, caller ID {}",
                    file.display(),
                    json!(tones),
                    caller.trim()
                ))?;
            }
        }
        Ok(all_read)
    }
}

impl Say {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        if data.access() < Access::Shell {
            anyhow::ensure!(
                self.text.chars().count() <= MAX_CONSOLE_CHARS,
                "a console previews at most {MAX_CONSOLE_CHARS} characters; try a part of the text"
            );
            anyhow::ensure!(
                self.voice.iter().all(|name| is_plain_name(Path::new(name))),
                "from a console, --voice takes the name of a voice in the cache, and no path"
            );
        }
        let store = data.store()?;
        let lexicon = &Settings::load(&store)?.site.lexicon;
        let words = speakable::pieces_in(self.language, &self.text, lexicon).join(" ");
        anyhow::ensure!(
            words.chars().count() <= MAX_UTTERANCE_CHARS || self.words && self.out.is_none(),
            "written out in words, the text is over the limit of {MAX_UTTERANCE_CHARS} characters; try a part of it"
        );
        if self.words {
            console.line(words)?;
        }
        let Some(out) = self.out.or_else(|| (!self.words).then(|| "say.wav".into())) else {
            return Ok(());
        };
        let voice = Voice {
            language: self.language,
            name: self.voice,
        };
        let samples = data.services()?.preview(&self.text, &voice).await?;
        anyhow::ensure!(!samples.is_empty(), "the text holds nothing to say");
        write_wav(&data.path(&out)?, &samples)?;
        if !self.words {
            console.line(format_args!(
                "wrote {}: {:.1} s",
                out.display(),
                samples.len() as f32 / RATE_HZ as f32
            ))?;
        }
        Ok(())
    }
}
