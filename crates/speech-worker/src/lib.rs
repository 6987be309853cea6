//! The worker that hears, speaks and embeds. tipring starts and supervises it.

mod accent;
mod embed;
mod onnx;
mod piper;
mod whisper;

use std::collections::HashMap;

use anyhow::{Result, bail};
use tipring_engines::Engine;
use tipring_engines::worker::{self, Output, Work, Worker};
use tipring_models::Paths;

use embed::Embedder;
use piper::Voice;
use whisper::Whisper;

enum Loaded {
    Whisper(Box<Whisper>),
    Voice(Box<Voice>),
    Embedder(Box<Embedder>),
}

#[derive(Default)]
struct Speech(HashMap<Engine, Loaded>);

impl Worker for Speech {
    type Error = anyhow::Error;

    fn system_info(&self) -> String {
        whisper_rs::print_system_info().to_owned()
    }

    fn load(&mut self, engine: Engine, paths: &Paths, threads: usize) -> Result<()> {
        let whisper = |model| Whisper::load(model, threads).map(Box::new);
        let embedder = |model, tokenizer| {
            onnx::start(&paths.onnxruntime)?;
            Embedder::load(model, tokenizer, threads).map(Box::new)
        };
        let loaded = match engine {
            Engine::Hearing => Loaded::Whisper(whisper(&paths.whisper)?),
            Engine::MultilingualHearing => Loaded::Whisper(whisper(&paths.multilingual_whisper)?),
            Engine::Voice | Engine::OtherVoice(_) => {
                onnx::start(&paths.onnxruntime)?;
                Loaded::Voice(Box::new(Voice::load(&paths.voice, threads)?))
            }
            Engine::Embedder => {
                Loaded::Embedder(embedder(&paths.embedder, &paths.embedder_tokenizer)?)
            }
            Engine::MultilingualEmbedder => Loaded::Embedder(embedder(
                &paths.multilingual_embedder,
                &paths.multilingual_tokenizer,
            )?),
            Engine::Llm => bail!("this worker has no {engine}"),
        };
        self.0.insert(engine, loaded);
        Ok(())
    }

    fn run(&mut self, work: Work, cancelled: &dyn Fn() -> bool) -> Result<Output> {
        let engine = work.engine();
        Ok(match (work, self.0.get_mut(&engine)) {
            (Work::Hear { samples, listen }, Some(Loaded::Whisper(whisper))) => {
                Output::Heard(whisper.hear(&samples, &listen, cancelled)?)
            }
            (
                Work::Speak {
                    language, piece, ..
                },
                Some(Loaded::Voice(voice)),
            ) => Output::Samples(voice.speak(&piece, language)?.into()),
            (Work::Embed { texts, .. }, Some(Loaded::Embedder(embedder))) => {
                Output::Vectors(embedder.embed(&texts)?)
            }
            _ => bail!("the {engine} is not loaded"),
        })
    }

    fn rest(&mut self) {
        for loaded in self.0.values_mut() {
            // A state that cannot be replaced still works.
            if let Loaded::Whisper(whisper) = loaded
                && let Err(error) = whisper.rest()
            {
                eprintln!("{error:#}");
            }
        }
    }
}

/// Runs jobs until the daemon closes the pipe.
pub fn serve() -> Result<()> {
    Ok(worker::serve(Speech::default())?)
}
