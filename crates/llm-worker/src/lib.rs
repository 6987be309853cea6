//! The `tipring-llm` worker, which generates replies with llama.cpp. The daemon starts and supervises it.

mod llama;

use anyhow::{Result, bail};
use tipring_engines::Engine;
use tipring_engines::worker::{self, Worker, WorkerJob, WorkerOutput};
use tipring_models::ModelPaths;

use llama::Llm;

struct LlmWorker(Option<Llm>);

impl Worker for LlmWorker {
    type Error = anyhow::Error;

    fn system_info(&self) -> String {
        unsafe extern "C" {
            fn llama_print_system_info() -> *const std::ffi::c_char;
        }
        // SAFETY: it takes nothing, and gives a static string. llama-cpp-2 links it and does not wrap it.
        unsafe { std::ffi::CStr::from_ptr(llama_print_system_info()) }
            .to_string_lossy()
            .into_owned()
    }

    fn load(&mut self, _: Engine, paths: &ModelPaths, threads: usize) -> Result<()> {
        self.0 = Some(Llm::load(&paths.llm, threads)?);
        Ok(())
    }

    fn run(&mut self, work: WorkerJob, cancelled: &dyn Fn() -> bool) -> Result<WorkerOutput> {
        match (work, &mut self.0) {
            (WorkerJob::Prefill(prompt), Some(llm)) => {
                llm.prefill(&prompt, cancelled).map(|()| WorkerOutput::Done)
            }
            (WorkerJob::Generate { prompt, said }, Some(llm)) => llm
                .generate(&prompt, &said, cancelled)
                .map(WorkerOutput::Clause),
            (work, _) => bail!("the {} is not loaded", work.engine()),
        }
    }
}

/// Runs jobs until the daemon closes the pipe.
pub fn serve() -> Result<()> {
    Ok(worker::serve(LlmWorker(None))?)
}
