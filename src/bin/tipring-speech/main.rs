//! The worker that hears, speaks and embeds. tipring starts and supervises it.

#[allow(clippy::result_large_err, reason = "ort's errors carry their builder")]
mod embed;
mod piper;
mod whisper;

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

#[derive(Default)]
struct Speech {
    whisper: Option<Whisper>,
    voice: Option<Voice>,
    embedder: Option<Embedder>,
}

impl Worker for Speech {
    type Error = anyhow::Error;

    fn load(&mut self, engine: Engine, paths: &Paths, threads: usize) -> Result<()> {
        match engine {
            Engine::Hearing => self.whisper = Some(Whisper::load(&paths.whisper, threads)?),
            Engine::Voice => {
                start_onnxruntime(&paths.onnxruntime)?;
                self.voice = Some(Voice::load(&paths.voice, threads)?);
            }
            Engine::Embedder => {
                start_onnxruntime(&paths.onnxruntime)?;
                let (model, tokenizer) = (&paths.embedder, &paths.embedder_tokenizer);
                self.embedder = Some(Embedder::load(model, tokenizer, threads)?);
            }
            Engine::Llm => bail!("this worker has no {engine}"),
        }
        Ok(())
    }

    fn run(&mut self, work: Work, cancelled: &dyn Fn() -> bool) -> Result<Output> {
        Ok(
            match (work, &mut self.whisper, &mut self.voice, &mut self.embedder) {
                (Work::Hear { samples, listen }, Some(whisper), _, _) => {
                    Output::Heard(whisper.hear(&samples, &listen, cancelled)?)
                }
                (Work::Speak(piece), _, Some(voice), _) => {
                    Output::Samples(voice.speak(&piece)?.into())
                }
                (Work::Embed(texts), _, _, Some(embedder)) => {
                    Output::Vectors(embedder.embed(&texts)?)
                }
                (work, ..) => bail!("the {} is not loaded", work.engine()),
            },
        )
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
