//! Tells staff of each message once its call is over, and again if it stays unheard.

use std::time::Duration;

use jiff::SignedDuration;

use super::Services;
use super::effects::lock;
use super::jobs::linear;
use tipring_engines::{JobOptions, Priority};
use tipring_language::{Language, RecognitionOptions};
use tipring_store::{Message, Notice, Store};

impl Services {
    /// Puts in the inbox what calls left when their daemon died, or their disk failed.
    async fn close_lost_calls(&self) -> anyhow::Result<()> {
        let wakeups = self.wakeups.clone();
        let close = move |store: &Store| {
            // A call that ends after this is read closes itself.
            let live = lock(&wakeups.live).clone();
            let lost = store.unclosed_calls()?.into_iter();
            lost.filter(|(call, _)| !live.contains(call) && !lock(&wakeups.live).contains(call))
                .try_for_each(|(call, request)| store.close_call(&call, request.as_ref()))
        };
        Ok(self.store.run(close).await?)
    }

    /// Announces what is due, and writes nothing if nothing is.
    pub async fn announce_messages(&self) -> anyhow::Result<()> {
        self.close_lost_calls().await?;
        let mut due = self.store.run(Store::unannounced_messages).await?;
        if let Some(now) = self.trusted_now() {
            // No working day is shorter than this, even when the clocks go forward.
            let left_by = now
                .timestamp()
                .saturating_sub(SignedDuration::from_hours(23))
                .unwrap_or_default();
            let (site, zone) = (self.settings.site.clone(), now.time_zone().clone());
            let is_overdue = move |message: &Message| {
                let due = site.working_day_after(&message.left_at.to_zoned_datetime(zone.clone()));
                due.is_some_and(|due| due <= now)
            };
            let overdue = move |store: &Store| {
                let old = store.unheard_messages(left_by)?.into_iter();
                anyhow::Ok(Vec::from_iter(old.filter(is_overdue)))
            };
            due.extend(self.store.run(overdue).await?);
        }
        // One that cannot be announced does not hold up the rest.
        let mut outcome = Ok(());
        for message in due {
            let announced = async {
                self.notify_staff(self.message_notice(&message)).await?;
                Ok(self
                    .store
                    .run(move |store| store.note_announced(&message))
                    .await?)
            };
            outcome = outcome.and(announced.await);
        }
        outcome
    }

    fn message_notice(&self, message: &Message) -> Notice {
        // What a flow wrote after `for` may be the caller's words, so only the directory's name is bare.
        let owner = message
            .person
            .and_then(|id| self.settings.site.directory.label(id));
        let owner = owner.map(|name| format!(" for {name}")).unwrap_or_default();
        let left_at = message
            .left_at
            .to_zoned_datetime(self.now().time_zone().clone());
        let caller_id = [&message.caller, &message.caller_name]
            .into_iter()
            .flatten();
        let caller_id = Vec::from_iter(caller_id.map(String::as_str)).join(" ");
        let lines = [
            ("From", message.name.clone()),
            ("Call back on", message.callback_shown()),
            (
                "Caller ID",
                Some(if caller_id.is_empty() {
                    "withheld".to_owned()
                } else if message.caller_declined {
                    format!("{caller_id} (not the number to call)")
                } else {
                    caller_id
                }),
            ),
            ("For", message.recipient.clone()),
            (
                "Left",
                self.trusted_now()
                    .map(|_| left_at.strftime("%a %-d %b %Y, %H:%M").to_string()),
            ),
            (
                "Message",
                Some(format!(
                    "{}, {} s",
                    message.id,
                    (message.audio_ms + 500) / 1000
                )),
            ),
        ];
        let lines = lines
            .into_iter()
            .filter_map(|(label, value)| Some(format!("{label}: {}\n", value?)));
        let words = match message.transcript.as_str() {
            "" if !message.voicemail && message.audio_ms == 0 => {
                "The caller gave no reason.".to_owned()
            }
            "" => "There is no transcript.".to_owned(),
            words => format!("As transcribed, perhaps with mistakes:\n{words}"),
        };
        Notice {
            summary: match message.announced {
                0 if !message.voicemail => format!("There is a missed call{owner}."),
                0 => format!("There is a new message{owner}."),
                _ => format!("A message{owner} is still unheard after a working day."),
            },
            details: format!("{}\n{words}", String::from_iter(lines)),
            person: message.person,
            urgent: message.urgent && message.announced == 0 && message.state == "new",
            call: Some(message.call.clone()),
            message: Some(message.id),
        }
    }

    /// Transcribes what a daemon that was killed had only stored.
    pub async fn recover_messages(&self) -> anyhow::Result<()> {
        let options = JobOptions {
            turn: 0,
            priority: Priority::Background,
            timeout: Duration::from_secs(120),
        };
        self.close_lost_calls().await?;
        for Message { id, call, .. } in self.store.run(Store::unannounced_messages).await? {
            let language = move |store: &Store| {
                let flow = store.latest_flow(&store.call(&call).ok()?.head.flow).ok()?;
                Language::new(&store.flow(&flow).ok()?.language).ok()
            };
            let language = self.store.run(language).await.unwrap_or_default();
            for (part, mulaw) in self
                .store
                .run(move |store| store.untranscribed_parts(id))
                .await?
            {
                let engines = self.engines.in_language(language);
                engines.warm(tipring_engines::Engine::Hearing).await?;
                let heard = engines
                    .hear(
                        options,
                        linear(&mulaw),
                        RecognitionOptions::freely(language),
                    )
                    .await?;
                self.store
                    .run(move |store| store.transcribe_part(id, part, &heard.text))
                    .await?;
            }
        }
        Ok(())
    }
}
