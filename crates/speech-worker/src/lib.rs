//! The `tipring-speech` worker: recognition (whisper), synthesis (Piper) and sentence embeddings. The daemon starts
//! and supervises it.

mod accent;
mod embed;
mod onnx;
mod piper;
mod whisper;

use std::collections::HashMap;

use anyhow::{Result, bail};
use tipring_engines::Engine;
use tipring_engines::worker::{self, Worker, WorkerJob, WorkerOutput};
use tipring_models::ModelPaths;

use embed::Embedder;
use piper::PiperVoice;
use whisper::Whisper;

enum Loaded {
    Whisper(Box<Whisper>),
    Voice(Box<PiperVoice>),
    Embedder(Box<Embedder>),
}

#[derive(Default)]
struct SpeechWorker(HashMap<Engine, Loaded>);

impl Worker for SpeechWorker {
    type Error = anyhow::Error;

    fn system_info(&self) -> String {
        whisper_rs::print_system_info().to_owned()
    }

    fn load(&mut self, engine: Engine, paths: &ModelPaths, threads: usize) -> Result<()> {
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
                Loaded::Voice(Box::new(PiperVoice::load(&paths.voice, threads)?))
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

    fn run(&mut self, work: WorkerJob, cancelled: &dyn Fn() -> bool) -> Result<WorkerOutput> {
        let engine = work.engine();
        Ok(match (work, self.0.get_mut(&engine)) {
            (WorkerJob::Hear { samples, listen }, Some(Loaded::Whisper(whisper))) => {
                WorkerOutput::Heard(whisper.hear(&samples, &listen, cancelled)?)
            }
            (
                WorkerJob::Speak {
                    language, piece, ..
                },
                Some(Loaded::Voice(voice)),
            ) => WorkerOutput::Samples(voice.speak(&piece, language)?.into()),
            (WorkerJob::Embed { texts, .. }, Some(Loaded::Embedder(embedder))) => {
                WorkerOutput::Vectors(embedder.embed(&texts)?)
            }
            _ => bail!("the {engine} is not loaded"),
        })
    }

    fn idle(&mut self) {
        for loaded in self.0.values_mut() {
            // A state that cannot be replaced still works.
            if let Loaded::Whisper(whisper) = loaded
                && let Err(error) = whisper.shrink()
            {
                eprintln!("{error:#}");
            }
        }
    }
}

/// Runs jobs until the daemon closes the pipe.
pub fn serve() -> Result<()> {
    Ok(worker::serve(SpeechWorker::default())?)
}
