//! The `tipring-speech` worker: recognition (Parakeet and whisper), synthesis (Piper) and sentence embeddings. The daemon starts
//! and supervises it.

mod accent;
mod embed;
mod favoured;
mod mel;
mod onnx;
mod parakeet;
mod piper;
mod recogniser;
mod spectrum;
mod tokens;
mod whisper;

use std::collections::HashMap;

use anyhow::{Result, bail};
use tipring_engines::Engine;
use tipring_engines::worker::{self, Worker, WorkerJob, WorkerOutput};
use tipring_models::ModelPaths;

use embed::Embedder;
use parakeet::Parakeet;
use piper::PiperVoice;
use recogniser::Recogniser;
use spectrum::Analyser;
use whisper::Whisper;

struct SpeechWorker {
    analyser: Analyser,
    parakeet: Option<Parakeet>,
    whispers: HashMap<Engine, Whisper>,
    voices: HashMap<Engine, PiperVoice>,
    embedders: HashMap<Engine, Embedder>,
}

impl Worker for SpeechWorker {
    type Error = anyhow::Error;

    fn system_info(&self) -> String {
        whisper_rs::print_system_info().to_owned()
    }

    fn load(&mut self, engine: Engine, paths: &ModelPaths, threads: usize) -> Result<()> {
        if !matches!(engine, Engine::Hearing | Engine::MultilingualHearing) {
            onnx::start(&paths.onnxruntime)?;
        }
        let whisper = |model| Whisper::load(model, threads);
        let embedder = |model, tokenizer| Embedder::load(model, tokenizer, threads);
        match engine {
            Engine::LargeHearing => self.parakeet = Some(Parakeet::load(&paths.parakeet, threads)?),
            Engine::Hearing => self.whispers.extend([(engine, whisper(&paths.whisper)?)]),
            Engine::MultilingualHearing => self
                .whispers
                .extend([(engine, whisper(&paths.multilingual_whisper)?)]),
            Engine::Voice | Engine::OtherVoice(_) => {
                self.voices
                    .insert(engine, PiperVoice::load(&paths.voice, threads)?);
            }
            Engine::Embedder => {
                self.embedders.insert(
                    engine,
                    embedder(&paths.embedder, &paths.embedder_tokenizer)?,
                );
            }
            Engine::MultilingualEmbedder => {
                self.embedders.insert(
                    engine,
                    embedder(&paths.multilingual_embedder, &paths.multilingual_tokenizer)?,
                );
            }
            Engine::Llm => bail!("this worker has no {engine}"),
        }
        Ok(())
    }

    fn run(&mut self, work: WorkerJob, cancelled: &dyn Fn() -> bool) -> Result<WorkerOutput> {
        let engine = work.engine();
        Ok(match work {
            WorkerJob::Hear {
                samples,
                listen,
                is_large,
            } => {
                let mut recogniser = Recogniser {
                    parakeet: self.parakeet.as_mut().filter(|_| is_large),
                    whisper: self
                        .whispers
                        .get_mut(&Engine::Hearing.for_language(listen.language)),
                    analyser: &self.analyser,
                };
                WorkerOutput::Heard(recogniser.hear(&samples, &listen, cancelled)?)
            }
            WorkerJob::Speak {
                language, piece, ..
            } if let Some(voice) = self.voices.get_mut(&engine) => {
                WorkerOutput::Samples(voice.speak(&piece, language)?.into())
            }
            WorkerJob::Embed { texts, .. }
                if let Some(embedder) = self.embedders.get_mut(&engine) =>
            {
                WorkerOutput::Vectors(embedder.embed(&texts)?)
            }
            _ => bail!("the {engine} is not loaded"),
        })
    }

    fn idle(&mut self) {
        for whisper in self.whispers.values_mut() {
            // A state that cannot be replaced still works.
            if let Err(error) = whisper.shrink() {
                eprintln!("{error:#}");
            }
        }
    }
}

/// Runs jobs until the daemon closes the pipe.
pub fn serve() -> Result<()> {
    Ok(worker::serve(SpeechWorker {
        analyser: Analyser::new(),
        parakeet: None,
        whispers: HashMap::new(),
        voices: HashMap::new(),
        embedders: HashMap::new(),
    })?)
}
