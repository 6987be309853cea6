//! Gives each recognition job to the large recogniser, or to the small one when the large cannot do it or is behind.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::handle::mismatch;
use super::protocol::{WorkerJob, WorkerOutput};
use super::sizing::{self, Shortfall};
use super::{Engine, EngineError, Engines, JobOptions, Priority};
use tipring_language::{Language, Recognition, RecognitionOptions};
use tipring_models::HearingSize;

/// The languages that Parakeet TDT 0.6B v3 was trained on.
const LARGE_LANGUAGES: &str =
    "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk";
/// Starting a job costs about as much as hearing this many samples, which is a second.
const JOB_OVERHEAD_SAMPLES: usize = 8_000;
/// With this much to hear first, a caller would wait half a second on two quick cores.
const MAX_BACKLOG_SAMPLES: usize = 18 * JOB_OVERHEAD_SAMPLES;

/// What every handle knows of the recognisers.
#[derive(Default)]
pub(super) struct HearingState {
    /// The work that callers are waiting for.
    backlog_samples: AtomicUsize,
    /// Kept by the supervisor. No job goes to the large recogniser until it has loaded, so that no caller waits for that.
    pub is_large_loaded: AtomicBool,
}

/// A job's share of the backlog, given up when it is dropped.
struct Queued<'a>(&'a HearingState, usize);

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        self.0.backlog_samples.fetch_sub(self.1, Relaxed);
    }
}

impl Engines {
    /// Why the large recogniser is not to hear a language. `None` if it is.
    pub fn large_hearing_shortfall(&self, language: Language) -> Option<Shortfall> {
        let choice = &self.setup.choice;
        let own_whisper = match language.is_english() {
            true => &choice.whisper,
            false => &choice.multilingual_whisper,
        };
        match choice.hearing {
            HearingSize::Small => Some(Shortfall::Setting),
            _ if !LARGE_LANGUAGES
                .split(' ')
                .any(|code| code == language.code()) =>
            {
                Some(Shortfall::Language)
            }
            HearingSize::Large => None,
            HearingSize::Auto if own_whisper.is_some() => Some(Shortfall::OwnWhisper),
            HearingSize::Auto if !self.setup.paths().parakeet.exists() => {
                Some(Shortfall::NotPulled)
            }
            HearingSize::Auto => sizing::memory_shortfall(),
        }
    }

    /// Loads the large recogniser, if it is to hear one of these languages. Until it has loaded, the small one hears.
    pub async fn warm_large_hearing(
        &self,
        mut languages: impl Iterator<Item = Language>,
    ) -> Result<(), EngineError> {
        match languages.any(|it| self.large_hearing_shortfall(it).is_none()) {
            true => self.warm(Engine::LargeHearing).await,
            false => Ok(()),
        }
    }

    /// Whether the large recogniser is hearing now.
    pub fn hears_large(&self) -> bool {
        self.hearing.is_large_loaded.load(Relaxed)
    }

    /// Recognises one stretch of 8 kHz speech.
    pub async fn hear(
        &self,
        options: JobOptions,
        samples: Vec<i16>,
        mut listen: RecognitionOptions,
    ) -> Result<Recognition, EngineError> {
        let (state, is_awaited) = (&*self.hearing, options.priority != Priority::Background);
        let share = if is_awaited {
            JOB_OVERHEAD_SAMPLES + samples.len()
        } else {
            0
        };
        let backlog = state.backlog_samples.fetch_add(share, Relaxed);
        let _queued = Queued(state, share);
        // A message is worth its wait, since nobody is waiting for a reply to it.
        let is_behind = is_awaited && backlog > MAX_BACKLOG_SAMPLES && !listen.marks_gaps;
        if is_behind {
            listen.thorough = false;
            listen.other_contexts.clear();
        } else if self.hears_large() && self.large_hearing_shortfall(listen.language).is_none() {
            let large = self.hear_with(options, samples.clone(), listen.clone(), true);
            match large.await {
                // No time is left for the small one.
                result @ (Ok(_) | Err(EngineError::Timeout { .. })) => return result,
                Err(error) => tracing::warn!("{error}"),
            }
        }
        self.hear_with(options, samples, listen, false).await
    }

    async fn hear_with(
        &self,
        options: JobOptions,
        samples: Vec<i16>,
        listen: RecognitionOptions,
        is_large: bool,
    ) -> Result<Recognition, EngineError> {
        match self
            .run(
                options,
                WorkerJob::Hear {
                    samples,
                    listen,
                    is_large,
                },
            )
            .await?
        {
            WorkerOutput::Heard(heard) => Ok(heard),
            _ => Err(mismatch(Engine::Hearing)),
        }
    }
}
