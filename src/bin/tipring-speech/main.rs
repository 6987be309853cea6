//! The worker that hears, speaks and embeds. tipring starts and supervises it.

mod accent;
#[allow(clippy::result_large_err, reason = "ort's errors carry their builder")]
mod embed;
mod piper;
mod whisper;

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use nix::libc;
use tipring::engines::Engine;
use tipring::engines::worker::{self, Output, Work, Worker};
use tipring::models::Paths;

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
            start_onnxruntime(&paths.onnxruntime)?;
            Embedder::load(model, tokenizer, threads).map(Box::new)
        };
        let loaded = match engine {
            Engine::Hearing => Loaded::Whisper(whisper(&paths.whisper)?),
            Engine::MultilingualHearing => Loaded::Whisper(whisper(&paths.multilingual_whisper)?),
            Engine::Voice | Engine::OtherVoice(_) => {
                start_onnxruntime(&paths.onnxruntime)?;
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
}

/// Does nothing after its first success.
fn start_onnxruntime(library: &Path) -> Result<()> {
    // ort needs the library in order to report that the library would not load, and deadlocks.
    let name = CString::new(library.as_os_str().as_bytes())?;
    // SAFETY: the name is a C string, and the file has been checked against its pin.
    if unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) }.is_null() {
        // SAFETY: after a failed `dlopen`, `dlerror` gives this thread a C string.
        let cause = unsafe { CStr::from_ptr(libc::dlerror()) };
        bail!("{}", cause.to_string_lossy());
    }
    let runtime = ort::init_from(library).context("cannot start ONNX Runtime")?;
    runtime.with_telemetry(false).commit();
    Ok(())
}

fn main() -> Result<()> {
    Ok(worker::serve(Speech::default())?)
}
