//! Runs the jobs that a call starts, such as recognition, synthesis and saving voicemail, and limits the wait for an engine.

mod effects;
mod emergency;
mod staff_menu;

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{EngineSlot, Services, lock};
use tipring_call::{CallJob, CallRecord, JobOutput, MessagePart, Urgency};
use tipring_engines::{JobOptions, Priority};
use tipring_flow::effect::EffectResult;
use tipring_signal::{RATE_HZ, g711};
use tipring_site::Site;
use tipring_store::{CallHeader, NewMessagePart};

/// How long a caller is kept waiting for any one result, on the slowest box.
const JOB_TIMEOUT: Duration = Duration::from_secs(10);
/// A clause has fixed text to fall back on, so it gets less.
const CLAUSE_TIMEOUT: Duration = Duration::from_secs(5);

/// The results of a simulated call's effects. Each list is used in order.
#[derive(Default)]
pub struct ScriptedResults {
    pub replies: VecDeque<EffectResult>,
    /// `None`, like an approval that is not scripted, is nobody deciding.
    pub approvals: VecDeque<Option<bool>>,
}

/// What a call's tasks share.
#[derive(Default)]
pub(super) struct CallShared {
    pub script: Option<Mutex<ScriptedResults>>,
    /// The actions and faults of the background work.
    pub background: Mutex<CallRecord>,
    pub draft: Mutex<GreetingDraft>,
    /// How many background walks have been started.
    pub runs: AtomicU32,
}

impl CallShared {
    pub fn new(script: Option<ScriptedResults>) -> CallShared {
        CallShared {
            script: script.map(Mutex::new),
            ..CallShared::default()
        }
    }
}

/// The greeting that was last recorded in a call. It is stored only if staff keep it.
#[derive(Default)]
pub(super) struct GreetingDraft {
    message: u32,
    parts: BTreeMap<u32, Vec<i16>>,
}

impl GreetingDraft {
    fn add(&mut self, part: MessagePart) {
        if std::mem::replace(&mut self.message, part.message) != part.message {
            self.parts.clear();
        }
        self.parts.insert(part.part, part.samples);
    }

    pub fn samples(&self) -> Vec<i16> {
        self.parts.values().flatten().copied().collect()
    }
}

/// What any task needs to do work for one call. A clone is cheap.
#[derive(Clone)]
pub(super) struct JobRunner {
    pub services: Services,
    pub head: Arc<CallHeader>,
    /// False for a typed call, which needs no sound.
    pub needs_audio: bool,
    pub engine_slot: EngineSlot,
    pub shared: Arc<CallShared>,
}

/// Whom a message is for, as staff see it, and their id if they are in the directory.
pub(super) fn addressee<'a>(
    site: &'a Site,
    written: Option<&'a str>,
) -> (Option<&'a str>, Option<i64>) {
    let found = written.and_then(|written| site.directory.find(written));
    let person = found.map(|person| person.id);
    let label = person.and_then(|id| site.directory.label(id));
    (label.or(written), person)
}

impl JobRunner {
    pub async fn run(self, job: CallJob, turn: u32, urgency: Urgency) -> Result<JobOutput, String> {
        let is_costly = matches!(
            job,
            CallJob::Hear { .. } | CallJob::Prefill(_) | CallJob::Generate { .. }
        );
        if is_costly && self.engine_slot.is_keypad_only() && urgency != Urgency::Background {
            return Err(
                "the engines were full, so speech was not recognised during the call".into(),
            );
        }
        let priority = match urgency {
            Urgency::Now => Priority::Live,
            Urgency::Speculative => Priority::Speculative,
            Urgency::Background => Priority::Background,
        };
        let options = JobOptions {
            turn,
            priority,
            timeout: JOB_TIMEOUT,
        };
        let result = self.work(job, options).await;
        result
            .map_err(|error| error.to_string())
            .inspect_err(|error| tracing::warn!("call {}: {error}", self.head.id))
    }

    /// Notes a fault of the background work, for the call's log.
    pub fn log_fault(&self, fault: String) {
        lock(&self.shared.background).faults.push(fault);
    }

    async fn work(&self, job: CallJob, mut options: JobOptions) -> anyhow::Result<JobOutput> {
        let engines = &self.services.engines;
        Ok(match job {
            CallJob::Hear {
                samples,
                options: how,
            } => {
                options.timeout += Duration::from_secs((samples.len() / RATE_HZ as usize) as u64);
                JobOutput::Heard(engines.hear(options, samples, how).await?)
            }
            CallJob::Query(query) => JobOutput::Query(self.run_query(query, options).await?),
            CallJob::Effect(effect) => JobOutput::Effect(self.run_effect(*effect, true).await),
            CallJob::Speak(..) if !self.needs_audio => JobOutput::Speech(Arc::new([])),
            CallJob::Speak(piece, voice) => {
                JobOutput::Speech(engines.with_voice(voice).speak(options, &piece).await?)
            }
            CallJob::FetchClip(clip, voice) => {
                JobOutput::Speech(self.fetch_clip(clip, &voice).await?)
            }
            CallJob::Prefill(prompt) => {
                engines.prefill(options, prompt).await?;
                JobOutput::Done
            }
            CallJob::Generate { prompt, said } => {
                options.timeout = CLAUSE_TIMEOUT;
                JobOutput::Clause(engines.generate(options, prompt, said).await?)
            }
            CallJob::SaveMessage(part) => {
                self.save_message_part(part).await?;
                JobOutput::Done
            }
        })
    }

    async fn save_message_part(&self, part: MessagePart) -> anyhow::Result<()> {
        if part.details.is_draft {
            lock(&self.shared.draft).add(part);
            return Ok(());
        }
        let (head, site) = (self.head.clone(), self.services.settings.site.clone());
        let saved = self.services.store.run(move |store| {
            let (recipient, person) = addressee(&site, part.details.recipient.as_deref());
            let new_part = NewMessagePart {
                number_in_call: part.message,
                part: part.part,
                recipient,
                person,
                name: part.details.name.as_deref(),
                callback: part.details.callback.as_deref(),
                transcript: &part.transcript,
                mulaw: &g711::to_mulaw(&part.samples),
                pending: part.pending.as_ref(),
                has_voice: part.has_voice,
            };
            store.save_message_part(&head, &new_part)
        });
        Ok(saved.await?)
    }
}
