//! Measures whether this box has the memory and the speed for the large recogniser.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::{Engine, EngineError, Engines, JobOptions};

/// A box that is sold with 2 GB has this much. The large recogniser takes 0.7 GB, and the rest of tipring 0.5.
const MIN_MEMORY_MB: u64 = 1_700;
/// Past this, callers wait longer for the large recogniser than its accuracy is worth.
const MAX_SENTENCE: Duration = Duration::from_millis(500);
/// The large recogniser's time on three seconds of speech, over the intent model's on the trial text.
const TRIAL_FACTOR: u32 = 12;
const TRIAL_WORDS: usize = 120;
/// The quickest of these counts, since other programs only ever slow a trial.
const TRIALS: usize = 10;

/// Why the small recogniser hears everything.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortfall {
    #[error("`models.hearing` is `small`")]
    Setting,
    #[error("the large one does not know the language")]
    Language,
    #[error("this site has a whisper model of its own")]
    OwnWhisper,
    #[error("the large one has not been pulled")]
    NotPulled,
    #[error("this box has {0} MB of memory, and the large one needs {MIN_MEMORY_MB}")]
    Memory(u64),
    #[error("the large one would take about {} ms over a sentence on this box, and {} is the limit", .0.as_millis(), MAX_SENTENCE.as_millis())]
    Speed(Duration),
}

/// The box's memory, or a container's share of it.
static MEMORY_MB: LazyLock<u64> = LazyLock::new(|| {
    let whole = nix::sys::sysinfo::sysinfo().map_or(0, |box_| box_.ram_total());
    let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
    let limit = limit.and_then(|text| text.trim().parse().ok());
    whole.min(limit.unwrap_or(u64::MAX)) >> 20
});

pub(super) fn memory_shortfall() -> Option<Shortfall> {
    (*MEMORY_MB < MIN_MEMORY_MB).then_some(Shortfall::Memory(*MEMORY_MB))
}

impl Engines {
    /// Whether this box suits the large recogniser, and the measurements in words if it does.
    ///
    /// It is timed on the intent model, which runs on the same 8-bit kernels, so nothing large need be fetched first.
    pub async fn measure_box(&self) -> Result<Result<String, Shortfall>, EngineError> {
        if let Some(shortfall) = memory_shortfall() {
            return Ok(Err(shortfall));
        }
        self.warm(Engine::Embedder).await?;
        let mut quickest = Duration::MAX;
        for _ in 0..TRIALS {
            let began = Instant::now();
            self.embed(JobOptions::BACKGROUND, vec!["word ".repeat(TRIAL_WORDS)])
                .await?;
            quickest = quickest.min(began.elapsed());
        }
        Ok(match quickest * TRIAL_FACTOR {
            sentence if sentence > MAX_SENTENCE => Err(Shortfall::Speed(sentence)),
            sentence => Ok(format!(
                "this box has {} MB of memory, and takes about {} ms over a sentence",
                *MEMORY_MB,
                sentence.as_millis()
            )),
        })
    }
}
