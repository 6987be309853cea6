//! Does the work that a call asks for.

use std::sync::Arc;
use std::time::Duration;

use super::{Office, Seat, Shared};
use tipring_call::{Job, MessagePart, Output, Urgency};
use tipring_engines::{Priority, Ticket};
use tipring_signal::{RATE_HZ, g711};
use tipring_site::Site;
use tipring_store::{CallHead, NewPart};

/// How long a caller is kept waiting for any one result, on the slowest box.
const LIMIT: Duration = Duration::from_secs(10);
/// A clause has fixed text to fall back on, so it gets less.
const CLAUSE_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Jobs {
    pub office: Office,
    pub head: Arc<CallHead>,
    /// False for a typed call, which needs no sound.
    pub voiced: bool,
    pub seat: Seat,
    pub shared: Arc<Shared>,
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

impl Jobs {
    pub async fn run(self, job: Job, turn: u32, urgency: Urgency) -> Result<Output, String> {
        let is_dear = matches!(
            job,
            Job::Hear { .. } | Job::Prefill(_) | Job::Generate { .. }
        );
        if is_dear && self.seat.is_keypad_only() && urgency != Urgency::Nobody {
            return Err("the engines were full, so this call took keys only".into());
        }
        let priority = match urgency {
            Urgency::Now => Priority::Live,
            Urgency::Guess => Priority::Speculative,
            Urgency::Nobody => Priority::Background,
        };
        let result = self
            .work(
                job,
                Ticket {
                    turn,
                    priority,
                    limit: LIMIT,
                },
            )
            .await;
        result
            .map_err(|error| error.to_string())
            .inspect_err(|error| tracing::warn!("call {}: {error}", self.head.id))
    }

    async fn work(&self, job: Job, ticket: Ticket) -> anyhow::Result<Output> {
        let engines = &self.office.engines;
        Ok(match job {
            Job::Hear { samples, listen } => {
                let limit = LIMIT + Duration::from_secs((samples.len() / RATE_HZ as usize) as u64);
                Output::Heard(
                    engines
                        .hear(Ticket { limit, ..ticket }, samples, listen)
                        .await?,
                )
            }
            Job::Consult(query) => Output::Finding(self.consult(query, ticket).await?),
            Job::Act(effect) => Output::Reply(self.act(*effect, true).await),
            Job::Speak(..) if !self.voiced => Output::Speech(Arc::new([])),
            Job::Speak(piece, voice) => {
                Output::Speech(engines.with_voice(voice).speak(ticket, &piece).await?)
            }
            Job::Fetch(clip, voice) => Output::Speech(self.fetch(clip, &voice).await?),
            Job::Prefill(prompt) => engines
                .prefill(ticket, prompt)
                .await
                .map(|()| Output::Done)?,
            Job::Generate { prompt, said } => Output::Clause(
                engines
                    .generate(
                        Ticket {
                            limit: CLAUSE_LIMIT,
                            ..ticket
                        },
                        prompt,
                        said,
                    )
                    .await?,
            ),
            Job::SaveMessage(part) => self.save(part).await.map(|()| Output::Done)?,
        })
    }

    async fn save(&self, part: MessagePart) -> anyhow::Result<()> {
        if part.envelope.is_draft {
            super::effects::lock(&self.shared.draft).add(part);
            return Ok(());
        }
        let (head, site) = (self.head.clone(), self.office.settings.site.clone());
        let saved = self.office.store.run(move |store| {
            let (recipient, person) = addressee(&site, part.envelope.recipient.as_deref());
            store.save_message_part(
                &head,
                &NewPart {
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
