//! Measures whether this box has the memory and the speed for the large recogniser.

use std::fs::read_to_string;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::{Engine, EngineError, Engines, JobOptions};

/// A box that is sold with 2 GB has this much. The large recogniser takes 0.7 GB, and the rest of tipring 0.5.
const MIN_MEMORY_MB: u64 = 1_700;
const MIN_FREE_MB: u64 = 850;
/// Past this, callers wait longer for the large recogniser than its accuracy is worth.
const MAX_SENTENCE: Duration = Duration::from_millis(500);
/// The large recogniser's time on three seconds of speech, over the intent model's on the trial text.
const TRIAL_FACTOR: u32 = 15;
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

/// The box's memory, or the least that a container or a service is held to.
static MEMORY_MB: LazyLock<u64> = LazyLock::new(|| {
    let own = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = own.lines().find_map(|line| line.strip_prefix("0::/"));
    let limits = Path::new(own.unwrap_or_default()).ancestors().map(|group| {
        let limit = read_to_string(Path::new("/sys/fs/cgroup").join(group).join("memory.max"));
        Some(limit.ok()?.trim().parse::<u64>().ok()? >> 20)
    });
    limits.flatten().fold(meminfo_mb("MemTotal:"), u64::min)
});

fn meminfo_mb(label: &str) -> u64 {
    let info = read_to_string("/proc/meminfo").unwrap_or_default();
    let line = info.lines().find_map(|line| line.strip_prefix(label));
    let kilobytes = line.and_then(|it| it.split_whitespace().next()?.parse::<u64>().ok());
    kilobytes.unwrap_or(0) >> 10
}

/// A command beside the daemon loads a copy of its own, which must not get the daemon's worker killed.
pub(super) fn check_free_memory() -> Result<(), String> {
    match meminfo_mb("MemAvailable:") {
        MIN_FREE_MB.. => Ok(()),
        free => Err(format!(
            "{free} MB of memory is free, and it needs {MIN_FREE_MB}"
        )),
    }
}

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
