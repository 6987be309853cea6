//! Announces each message to staff once its call is over, and again if it stays unheard.

use jiff::SignedDuration;

use super::Services;
use tipring_store::{Message, Notice, Store};

/// How long an announcement waits for words that are still being recognised.
const TRANSCRIPT_WAIT_MS: i64 = 30_000;

impl Services {
    /// Moves to the inbox what calls left behind when their daemon died, or their disk failed.
    async fn close_lost_calls(&self) -> anyhow::Result<()> {
        let (live_state, wakeups) = (self.live_state.clone(), self.wakeups.clone());
        let close = move |store: &Store| {
            // A call that ends after this is read closes itself.
            let mut live = live_state.unfinished();
            let unclosed = store.unclosed_calls()?.into_iter();
            live.extend(live_state.unfinished());
            unclosed
                .filter(|(call, _)| !live.contains(call))
                .try_for_each(|(call, request)| {
                    let closed = store.close_call(&call, request.as_ref());
                    closed.map(|()| wakeups.transcripts.notify_one())
                })
        };
        Ok(self.store.run(close).await?)
    }

    /// Announces what is due, and writes nothing if nothing is.
    pub async fn announce_messages(&self) -> anyhow::Result<()> {
        self.close_lost_calls().await?;
        let mut due = self.store.run(Store::unannounced_messages).await?;
        if !due.is_empty() {
            let awaited = |store: &Store| store.awaited_messages(TRANSCRIPT_WAIT_MS);
            let awaited = self.store.run(awaited).await?;
            due.retain(|message| message.urgent || !awaited.contains(&message.id));
        }
        if let Some(now) = self.trusted_now() {
            // No working day is shorter than this, even when the clocks go forward.
            let day = SignedDuration::from_hours(23);
            let left_by = now.timestamp().saturating_sub(day).unwrap_or_default();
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
                let noted = self.store.run(move |store| store.note_announced(&message));
                Ok(noted.await?)
            };
            outcome = outcome.and(announced.await);
        }
        outcome
    }

    fn message_notice(&self, message: &Message) -> Notice {
        // A flow's `for` may hold the caller's words, so the summary uses only the directory's name.
        let directory = &self.settings.site.directory;
        let owner = message.person.and_then(|id| directory.label(id));
        let owner = owner.map(|name| format!(" for {name}")).unwrap_or_default();
        let left_at = self.trusted_now().map(|now| {
            let left_at = message.left_at.to_zoned_datetime(now.time_zone().clone());
            left_at.strftime("%a %-d %b %Y, %H:%M").to_string()
        });
        let caller_id = message.caller.iter().chain(&message.caller_name);
        let caller_id = match Vec::from_iter(caller_id.map(String::as_str)).join(" ") {
            id if id.is_empty() => "withheld".to_owned(),
            id if message.caller_declined => format!("{id} (not the number to call)"),
            id => id,
        };
        let seconds = (message.audio_ms + 500) / 1000;
        let lines = [
            ("From", message.name.clone()),
            ("Call back on", message.callback_shown()),
            ("Caller ID", Some(caller_id)),
            ("For", message.recipient.clone()),
            ("Left", left_at),
            ("Message", Some(format!("{}, {seconds} s", message.id))),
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
}
