//! Transcribes, after its call, each part of a message that could not be recognised during it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::Services;
use tipring_engines::{EngineError, JobOptions, Priority};
use tipring_flow::MessageUrgency;
use tipring_language::{Recognition, RecognitionOptions};
use tipring_signal::g711;
use tipring_store::{LateWords, PendingPart, Store};

/// How long the waiting parts give way to callers. One may tell of an emergency, so they then take their turn among them.
const BACKGROUND_WAIT: Duration = Duration::from_secs(15);
const TIMEOUT: Duration = Duration::from_secs(120);
/// The wait after a failure doubles, since the audio may be what stops the worker.
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(600);
const LOG_POLL: Duration = Duration::from_millis(250);

/// The state of late transcription. What is still to be transcribed is in the store.
#[derive(Default)]
pub struct Transcriber {
    /// For each message that has failed: when, and how long it waits.
    failures: HashMap<i64, (Instant, Duration)>,
    /// These wait for their calls' after-call work, which writes the whole log again.
    unlogged: Vec<LateWords>,
}

impl Transcriber {
    /// Transcribes what is due, and says how soon to run again if no call ends meanwhile.
    pub async fn run(&mut self, services: &Services) -> Duration {
        match self.transcribe_due(services).await {
            Ok(()) if !self.unlogged.is_empty() => LOG_POLL,
            Ok(()) if self.failures.is_empty() => LONGEST_RETRY,
            Ok(()) => FIRST_RETRY,
            Err(error) => {
                tracing::warn!("messages are not being transcribed: {error:#}");
                TIMEOUT
            }
        }
    }

    async fn transcribe_due(&mut self, services: &Services) -> anyhow::Result<()> {
        let gives_way_until = Instant::now() + BACKGROUND_WAIT;
        loop {
            self.log_words(services).await?;
            let pending = services.store.run(Store::pending_messages).await?;
            self.failures.retain(|id, _| pending.contains(id));
            let is_due =
                |id: &i64| (self.failures.get(id)).is_none_or(|(at, wait)| at.elapsed() >= *wait);
            // One that has not failed comes first.
            let due = pending.into_iter().filter(is_due);
            let Some(id) = due.min_by_key(|id| self.failures.get(id).copied()) else {
                return Ok(());
            };
            if let Err(error) = self.transcribe_message(services, id, gives_way_until).await {
                tracing::warn!("message {id} will be transcribed later: {error:#}");
                let wait = self.failures.get(&id).map_or(FIRST_RETRY, |it| it.1 * 2);
                (self.failures).insert(id, (Instant::now(), wait.min(LONGEST_RETRY)));
                let release = move |store: &Store| store.stop_awaiting(id);
                services.store.run(release).await?;
            }
            services.wakeups.messages.notify_one();
        }
    }

    /// A part that fails does not hold up the rest.
    async fn transcribe_message(
        &mut self,
        services: &Services,
        id: i64,
        gives_way_until: Instant,
    ) -> anyhow::Result<()> {
        let parts = services
            .store
            .run(move |store| store.pending_parts(id))
            .await?;
        anyhow::ensure!(!parts.is_empty(), "its sound cannot be read");
        let mut outcome = Ok(());
        for part in parts {
            match services.recognise_late(&part, gives_way_until).await {
                Ok(heard) => self
                    .unlogged
                    .push(services.keep_late_words(part, &heard).await?),
                Err(error) => outcome = Err(error.into()),
            }
        }
        outcome
    }

    async fn log_words(&mut self, services: &Services) -> anyhow::Result<()> {
        let unfinished = services.live_state.unfinished();
        while let Some(at) = (self.unlogged.iter()).position(|it| !unfinished.contains(&it.call)) {
            let late = self.unlogged[at].clone();
            let log = move |store: &Store| store.log_late_words(&late);
            services.store.run(log).await?;
            self.unlogged.remove(at);
        }
        Ok(())
    }
}

impl Services {
    async fn recognise_late(
        &self,
        part: &PendingPart,
        gives_way_until: Instant,
    ) -> Result<Recognition, EngineError> {
        let hear = |priority, timeout| {
            let options = JobOptions {
                priority,
                timeout,
                ..JobOptions::BACKGROUND
            };
            let how = RecognitionOptions::for_message(part.rules.language);
            (self.engines).hear(options, g711::from_mulaw(&part.mulaw), how)
        };
        let wait = gives_way_until.saturating_duration_since(Instant::now());
        match hear(Priority::Background, wait).await {
            Err(EngineError::Timeout { .. }) => hear(Priority::Speculative, TIMEOUT).await,
            heard => heard,
        }
    }

    /// Acts on the words before it stores them, so that a daemon that dies between the two does both again.
    pub(crate) async fn keep_late_words(
        &self,
        part: PendingPart,
        heard: &Recognition,
    ) -> anyhow::Result<LateWords> {
        let (id, words) = (
            part.message,
            part.rules.transcript_of(heard, part.has_voice),
        );
        let read = move |store: &Store| {
            let whole = store.transcript_with(&part, &words)?;
            anyhow::Ok((store.message(id)?.caller, whole, part, words))
        };
        let (caller, whole, part, words) = self.store.run(read).await?;
        let urgency = part.rules.urgency(&self.settings.site, &whole);
        if let Some(MessageUrgency::Emergency(phrase)) = &urgency
            && !self.has_notified_emergency(&part.call).await?
        {
            self.raise_emergency_alarm(&part.call);
            let what = format!(
                "said something like \"{phrase}\", which was understood only after the call, so they were given no instruction"
            );
            (self.notify_emergency(&part.call, caller.as_deref(), &what)).await?;
        }
        let has_secrets = !part.can_mask || !part.rules.secrets.is_empty();
        let is_clear =
            part.can_mask && words == heard.text.trim() && !words.contains(Recognition::GAP);
        let keep = move |store: &Store| {
            if urgency.is_some() {
                store.mark_urgent(id)?;
            }
            let words = if part.can_mask {
                &words
            } else {
                Recognition::GAP
            };
            store.transcribe_part(&part, words, has_secrets && !is_clear)
        };
        Ok(self.store.run(keep).await?)
    }
}
