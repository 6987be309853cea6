//! `tipring decode` and `tipring say`, and the reading and writing of WAV files for other commands.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tipring_language::speakable::MAX_UTTERANCE_CHARS;
use tipring_language::{Language, Voice, speakable};
use tipring_runner::Settings;
use tipring_signal::{CallerId, RATE_HZ, Tone, g711, wav};

use crate::is_plain_name;
use crate::prelude::*;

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

pub fn read_wav(file: &Path) -> Result<Vec<i16>> {
    let samples = fs::read(file)
        .map_err(anyhow::Error::from)
        .and_then(|bytes| Ok(wav::decode(bytes)?));
    samples.with_context(|| format!("cannot read {}", file.display()))
}

fn write_wav(file: &Path, samples: &[i16]) -> Result<()> {
    fs::write(file, wav::encode(samples))
        .with_context(|| format!("cannot write {}", file.display()))
}

pub(super) fn write_mulaw(file: &Path, mulaw: Vec<u8>) -> Result<()> {
    let samples = Vec::from_iter(mulaw.into_iter().map(g711::mulaw_decode));
    write_wav(file, &samples)
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct DecodedFile {
    file: String,
    keys: String,
    #[schemars(with = "Vec<String>")]
    tones: Vec<Tone>,
    #[schemars(with = "serde_json::Value")]
    caller_id: Option<CallerId>,
}

impl DecodedFile {
    fn line(&self) -> String {
        let caller = self.caller_id.as_ref().map_or("none".to_owned(), |id| {
            let number = id.number.as_deref().unwrap_or("withheld");
            format!("{number} {}", id.name.as_deref().unwrap_or_default())
        });
        let (file, keys, tones, caller) =
            (&self.file, &self.keys, json!(self.tones), caller.trim());
        format!("{file}: keys \"{keys}\", tones {tones}, caller ID {caller}")
    }
}

impl Decode {
    /// A file that cannot be read does not stop the others.
    pub fn execute(self, out: &mut Output<DecodedFile>) -> Result<()> {
        for file in &self.files {
            let found = match read_wav(file) {
                Ok(samples) => tipring_signal::decode(&samples),
                Err(error) => {
                    eprintln!("tipring: {error:#}");
                    out.fail();
                    continue;
                }
            };
            let decoded = DecodedFile {
                file: file.display().to_string(),
                keys: found.keys,
                tones: found.tones,
                caller_id: found.caller_id,
            };
            out.item(&decoded, DecodedFile::line)?;
        }
        Ok(())
    }
}

impl Say {
    pub async fn execute(self, data: &SiteData, out: &mut CommandIo) -> Result<()> {
        if data.access() < Access::Shell {
            ensure!(
                self.text.chars().count() <= MAX_CONSOLE_CHARS,
                "a console previews at most {MAX_CONSOLE_CHARS} characters; try a part of the text"
            );
            ensure!(
                self.voice.iter().all(|name| is_plain_name(Path::new(name))),
                CommandError::at(
                    "voice",
                    "give the name of a voice in the cache, and no path"
                )
                .on_command_line(
                    "from a console, --voice takes the name of a voice in the cache, and no path"
                )
            );
        }
        let store = data.store()?;
        let lexicon = &Settings::load(&store)?.site.lexicon;
        let words = speakable::pieces_in(self.language, &self.text, lexicon).join(" ");
        ensure!(
            words.chars().count() <= MAX_UTTERANCE_CHARS || self.words && self.out.is_none(),
            "written out in words, the text is over the limit of {MAX_UTTERANCE_CHARS} characters; try a part of it"
        );
        if self.words {
            out.line(words)?;
        }
        let Some(file) = self.out.or_else(|| (!self.words).then(|| "say.wav".into())) else {
            return Ok(());
        };
        let voice = Voice {
            language: self.language,
            name: self.voice,
        };
        let samples = data.services()?.preview(&self.text, &voice).await?;
        ensure!(!samples.is_empty(), "the text holds nothing to say");
        write_wav(&data.path(&file)?, &samples)?;
        if !self.words {
            let seconds = samples.len() as f32 / RATE_HZ as f32;
            out.line(format_args!("wrote {}: {seconds:.1} s", file.display()))?;
        }
        Ok(())
    }
}
