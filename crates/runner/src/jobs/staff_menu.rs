//! The store's side of the staff phone menu (sign-in, mailbox, greetings, hours), and the clips that a call plays.

use std::sync::Arc;

use serde_json::{Value, json};

use super::JobRunner;
use crate::lock;
use tipring_flow::{Clip, StaffTask, Var, text_of};
use tipring_language::Voice;
use tipring_signal::{RATE_HZ, g711};
use tipring_site::{Person, spoken_moment, spoken_opening};
use tipring_store::{MessageState, Notice, PinCheck, Secret, Store};

const PAUSE_AFTER_HEADING: [i16; RATE_HZ as usize / 2] = [0; RATE_HZ as usize / 2];

impl JobRunner {
    pub(super) async fn fetch_clip(&self, clip: Clip, voice: &Voice) -> anyhow::Result<Arc<[i16]>> {
        let store = &self.services.store;
        let samples = match clip {
            _ if !self.needs_audio => Vec::new(),
            Clip::Draft => lock(&self.shared.draft).samples(),
            Clip::Greeting(name) => {
                g711::from_mulaw(&store.run(move |store| store.greeting_audio(&name)).await?)
            }
            Clip::Message { id, heading } => {
                let audio = store.run(move |store| store.message_audio(id)).await?;
                // A request that was keyed, or that outlived its daemon, has only words.
                let heading = match audio.is_empty() {
                    true => format!(
                        "{heading} {}",
                        store.run(move |store| store.message(id)).await?.transcript
                    ),
                    false => heading,
                };
                // With no voice, the message is still worth hearing.
                let heading = self.services.synthesise_in(&heading, voice).await;
                let (heading, audio) = (heading.unwrap_or_default(), g711::from_mulaw(&audio));
                [&heading[..], &PAUSE_AFTER_HEADING, &audio].concat()
            }
        };
        Ok(samples.into())
    }

    pub(super) async fn run_staff_task(&self, task: StaffTask) -> anyhow::Result<Value> {
        if let StaffTask::SignIn { keys, pin } = task {
            return self.sign_in(keys, pin).await;
        }
        let (services, shared) = (self.services.clone(), self.shared.clone());
        // All in one step, so that a hang-up cannot come between a change and waking the daemon for it.
        self.services.store.run(move |store| {
            let (site, now) = (&services.settings.site, services.trusted_now());
            let changed = |reply| {
                services.wakeups.site.notify_one();
                Ok(reply)
            };
            match task {
                StaffTask::SignIn { .. } => unreachable!("it is served above"),
                StaffTask::Mailbox { person } => {
                    let (waiting, is_new): (Vec<i64>, Vec<bool>) = store.mailbox(person)?.into_iter().unzip();
                    Ok(json!({ "waiting": waiting, "new": is_new.into_iter().filter(|new| *new).count() }))
                }
                StaffTask::Fetch { message, language } => Ok(store.message(message).map_or(Value::Null, |it| {
                    let left = now.map(|now| spoken_moment(&it.left_at.to_zoned_datetime(site.zone()), &now, &language));
                    json!({ "id": it.id, "name": it.name, "callback": it.callback, "callback_confirmed": it.callback_confirmed, "caller": it.caller, "left": left })
                })),
                StaffTask::Mark { message, done } => {
                    store.mark_message(message, if done { MessageState::Done } else { MessageState::Heard })?;
                    store.note_picked_up(message)?;
                    Ok(Value::Null)
                }
                StaffTask::KeepDraft { greeting } => {
                    store.record_greeting(&greeting, &g711::to_mulaw(&lock(&shared.draft).samples()))?;
                    changed(Value::Null)
                }
                StaffTask::DropRecording { greeting } => {
                    store.remove_greeting(&greeting, true)?;
                    changed(Value::Null)
                }
                StaffTask::Override { to, language } => {
                    let Some(now) = now else {
                        return Ok(Value::Null);
                    };
                    let mut site = tipring_site::Site::clone(site);
                    site.overridden = site.override_from(&now, to);
                    store.override_hours(site.overridden.as_ref())?;
                    let spoken = |opening| spoken_opening(&opening, &now, &language);
                    let sooner = site.reopenings(&now).and_then(|(_, sooner)| sooner);
                    changed(json!({ "opening": site.next_opening(&now).map(spoken), "sooner": sooner.map(spoken) }))
                }
            }
        }).await
    }

    async fn sign_in(&self, keys: Var, pin: Var) -> anyhow::Result<Value> {
        let (keys, pin) = (text_of(&keys.value), Secret(text_of(&pin.value)));
        let site = self.services.settings.site.clone();
        let checked = self.services.store.run(move |store: &Store| {
            let pins = store.pins()?.into_iter();
            let mut holders = pins.filter_map(|(id, _)| site.directory.person(id));
            let has_keys = |person: &&Person| person.sign_in_keys().as_ref() == Some(&keys);
            let person = holders.find(has_keys).cloned();
            let check = store.check_pin(person.as_ref().map(|it| it.id), &pin)?;
            anyhow::Ok((person, check))
        });
        let (person, check) = checked.await?;
        if check == PinCheck::WrongAndNowLocked {
            let whose = person
                .as_ref()
                .map(|it| format!(", the last for {}", it.name))
                .unwrap_or_default();
            let notice = Notice {
                summary: format!("Signing in by phone is locked after too many wrong PINs{whose}."),
                details:
                    "It unlocks by itself within a day, or at once with `tipring pins unlock`."
                        .to_owned(),
                ..Notice::default()
            };
            if let Err(error) = self.services.notify_staff(notice).await {
                tracing::warn!("staff cannot be told of a lock-out: {error:#}");
            }
        }
        let person = person.filter(|_| check == PinCheck::Right).map(|it| it.id);
        Ok(
            json!({ "person": person, "locked": matches!(check, PinCheck::WrongAndNowLocked | PinCheck::Locked) }),
        )
    }
}
