//! Does the work that a call asks for.

use std::sync::Arc;
use std::time::Duration;

use super::{CallShared, EngineSlot, Services};
use tipring_call::{CallJob, JobOutput, MessagePart, Urgency};
use tipring_engines::{JobOptions, Priority};
use tipring_signal::{RATE_HZ, g711};
use tipring_site::Site;
use tipring_store::{CallHeader, NewMessagePart};

/// How long a caller is kept waiting for any one result, on the slowest box.
const JOB_TIMEOUT: Duration = Duration::from_secs(10);
/// A clause has fixed text to fall back on, so it gets less.
const CLAUSE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct JobRunner {
    pub services: Services,
    pub head: Arc<CallHeader>,
    /// False for a typed call, which needs no sound.
    pub needs_audio: bool,
    pub engine_slot: EngineSlot,
    pub shared: Arc<CallShared>,
}

pub(super) fn mulaw(samples: &[i16]) -> Vec<u8> {
    samples.iter().copied().map(g711::mulaw_encode).collect()
}

pub(super) fn linear(mulaw: &[u8]) -> Vec<i16> {
    mulaw.iter().copied().map(g711::mulaw_decode).collect()
}

/// Whom a message is for, as staff see it, and their id if they are in the directory.
pub(super) fn addressee<'a>(
    site: &'a Site,
    written: Option<&'a str>,
) -> (Option<&'a str>, Option<i64>) {
    let person = written
        .and_then(|written| site.directory.find(written))
        .map(|it| it.id);
    (
        person.and_then(|id| site.directory.label(id)).or(written),
        person,
    )
}

impl JobRunner {
    pub async fn run(self, job: CallJob, turn: u32, urgency: Urgency) -> Result<JobOutput, String> {
        let is_dear = matches!(
            job,
            CallJob::Hear { .. } | CallJob::Prefill(_) | CallJob::Generate { .. }
        );
        if is_dear && self.engine_slot.is_keypad_only() && urgency != Urgency::Background {
            return Err("the engines were full, so this call took keys only".into());
        }
        let priority = match urgency {
            Urgency::Now => Priority::Live,
            Urgency::Speculative => Priority::Speculative,
            Urgency::Background => Priority::Background,
        };
        let result = self
            .work(
                job,
                JobOptions {
                    turn,
                    priority,
                    timeout: JOB_TIMEOUT,
                },
            )
            .await;
        result
            .map_err(|error| error.to_string())
            .inspect_err(|error| tracing::warn!("call {}: {error}", self.head.id))
    }

    async fn work(&self, job: CallJob, options: JobOptions) -> anyhow::Result<JobOutput> {
        let engines = &self.services.engines;
        Ok(match job {
            CallJob::Hear { samples, listen } => {
                let timeout =
                    JOB_TIMEOUT + Duration::from_secs((samples.len() / RATE_HZ as usize) as u64);
                JobOutput::Heard(
                    engines
                        .hear(JobOptions { timeout, ..options }, samples, listen)
                        .await?,
                )
            }
            CallJob::Consult(query) => JobOutput::Finding(self.run_query(query, options).await?),
            CallJob::Act(effect) => JobOutput::Reply(self.run_effect(*effect, true).await),
            CallJob::Speak(..) if !self.needs_audio => JobOutput::Speech(Arc::new([])),
            CallJob::Speak(piece, voice) => {
                JobOutput::Speech(engines.with_voice(voice).speak(options, &piece).await?)
            }
            CallJob::FetchClip(clip, voice) => {
                JobOutput::Speech(self.fetch_clip(clip, &voice).await?)
            }
            CallJob::Prefill(prompt) => engines
                .prefill(options, prompt)
                .await
                .map(|()| JobOutput::Done)?,
            CallJob::Generate { prompt, said } => JobOutput::Clause(
                engines
                    .generate(
                        JobOptions {
                            timeout: CLAUSE_TIMEOUT,
                            ..options
                        },
                        prompt,
                        said,
                    )
                    .await?,
            ),
            CallJob::SaveMessage(part) => self
                .save_message_part(part)
                .await
                .map(|()| JobOutput::Done)?,
        })
    }

    async fn save_message_part(&self, part: MessagePart) -> anyhow::Result<()> {
        if part.envelope.is_draft {
            super::effects::lock(&self.shared.draft).add(part);
            return Ok(());
        }
        let (head, site) = (self.head.clone(), self.services.settings.site.clone());
        let saved = self.services.store.run(move |store| {
            let (recipient, person) = addressee(&site, part.envelope.recipient.as_deref());
            store.save_message_part(
                &head,
                &NewMessagePart {
                    number_in_call: part.message,
                    part: part.part,
                    recipient,
                    person,
                    name: part.envelope.name.as_deref(),
                    callback: part.envelope.callback.as_deref(),
                    transcript: &part.transcript,
                    mulaw: &mulaw(&part.samples),
                },
            )
        });
        Ok(saved.await?)
    }
}
