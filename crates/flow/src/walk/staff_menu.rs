//! The actions behind the `staff` menu (`scripts/staff.yaml`), and the greetings that staff put in place
//! of a flow's own.

use std::collections::VecDeque;

use indexmap::IndexSet;
use serde_json::Value;
use tipring_language::AnswerKind;
use tipring_site::OverrideKind;

use super::{Clip, Effect, NodeResult, SpokenText, StaffTask, VoicemailKind, Walk, Wording};
use crate::effect::EffectResult;
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::template::Template;
use crate::vars::text_of;
use crate::verbs::StaffAction;

/// The lock-out is the real limit. This keeps one call from using it all up.
const MAX_SIGN_IN_TRIES: u32 = 3;
const SIGN_IN_VARS: [&str; 2] = ["call.extension", "call.pin"];

/// Who has signed in, and where they are in the menu. No variable holds it, so no flow can forge it.
#[derive(Clone, Default)]
pub(super) struct StaffSession {
    sign_in_tries: u32,
    person: i64,
    waiting_messages: VecDeque<i64>,
    message: i64,
    /// What is said before that message.
    heading: String,
    greeting: String,
    /// How many greetings have been gone through.
    greetings_seen: usize,
    /// Whether each greeting that this call has changed now has a recording. Its copy of the site does not show that.
    changed_greetings: Vec<(String, bool)>,
}

impl Walk {
    /// Puts what staff have written or recorded under `key` in place of the flow's words.
    pub(super) fn with_staff_greeting(&self, spoken: SpokenText, key: &str) -> SpokenText {
        let greeting = self.site().greetings.get(key);
        let written = greeting.and_then(|it| {
            let template = Template::try_from(it.text.clone()?).ok()?;
            let rendered = template.render(&self.vars).ok()?;
            // The flow may have changed since the greeting was written for it.
            let has_gap = (rendered.parts.iter()).any(|part| part.filled && part.text.is_empty())
                && (template.reads_from_flow()).any(|[name, _]| self.vars.get(name).is_none());
            (!has_gap).then_some(rendered)
        });
        let is_recorded = match self.staff.changed_greetings.iter().rfind(|it| it.0 == key) {
            Some((_, is_recorded)) => *is_recorded,
            None => greeting.is_some_and(|it| it.recording_ms.is_some()),
        };
        SpokenText {
            wording: written.map_or(spoken.wording, |text| Wording::Fixed(text.masked())),
            clip: is_recorded.then(|| Clip::Greeting(key.to_owned())),
            ..spoken
        }
    }

    pub(super) fn run_staff_action(&mut self, action: StaffAction) -> NodeResult {
        let StaffSession {
            person, message, ..
        } = self.staff;
        let (greeting, language) = (self.staff.greeting.clone(), self.language.clone());
        let override_hours = |to, language| StaffTask::Override { to, language };
        let task = match action {
            StaffAction::SignIn => {
                let [keys, pin] =
                    SIGN_IN_VARS.map(|it| self.vars.get(it).cloned().unwrap_or_default());
                StaffTask::SignIn { keys, pin }
            }
            StaffAction::CountMessages => StaffTask::Mailbox { person },
            StaffAction::NextMessage => match self.staff.waiting_messages.pop_front() {
                Some(message) => StaffTask::Fetch { message, language },
                None => {
                    self.leave(Exit::NotFound);
                    return Ok(());
                }
            },
            StaffAction::MarkHeard | StaffAction::MarkDone => {
                let done = action == StaffAction::MarkDone;
                StaffTask::Mark { message, done }
            }
            StaffAction::KeepDraft => StaffTask::KeepDraft { greeting },
            StaffAction::DropRecording => StaffTask::DropRecording { greeting },
            StaffAction::Close => override_hours(OverrideKind::CloseForTheDay, language),
            StaffAction::CloseBriefly => {
                override_hours(OverrideKind::CloseUntilNextOpening, language)
            }
            StaffAction::Open => override_hours(OverrideKind::Open, language),
            StaffAction::NextGreeting => return self.next_greeting(),
            StaffAction::RecordGreeting => return self.record(1, VoicemailKind::Requested),
            StaffAction::PlayGreeting => return self.play_greeting(&greeting),
            StaffAction::PlayDraft => return self.play_clip(Clip::Draft),
            StaffAction::PlayMessage => {
                let (id, heading) = (message, self.staff.heading.clone());
                return self.play_clip(Clip::Message { id, heading });
            }
        };
        self.start_effect(Ok(Effect::Staff(task)))
    }

    /// Staff may cut it short, whatever the flow's `barge_in`.
    fn play(&mut self, mut spoken: SpokenText) -> NodeResult {
        spoken.interruptible = true;
        self.speak(spoken);
        self.leave(Exit::Next);
        Ok(())
    }

    fn play_clip(&mut self, clip: Clip) -> NodeResult {
        let mut spoken = self.spoken_phrase(Phrase::CannotPlay, &[]);
        spoken.clip = Some(clip);
        self.play(spoken)
    }

    /// Those that this flow names, and then any other that staff have set.
    fn next_greeting(&mut self) -> NodeResult {
        let mut names: IndexSet<String> = self.flow().greetings().into_keys().collect();
        names.extend(self.site().greetings.keys().cloned());
        let (seen, greeting, exit) = match names.into_iter().nth(self.staff.greetings_seen) {
            Some(name) => (self.staff.greetings_seen + 1, name, Exit::Next),
            None => (0, String::new(), Exit::NotFound),
        };
        (self.staff.greetings_seen, self.staff.greeting) = (seen, greeting);
        self.leave(exit);
        Ok(())
    }

    fn play_greeting(&mut self, key: &str) -> NodeResult {
        let greetings = self.flow().greetings();
        let own = greetings.get(key).map(|it| it.render(&self.vars));
        let own = own.transpose()?.unwrap_or_default().masked();
        let name = key.replace(['-', '_', '.'], " ");
        self.say_words(&Phrase::GreetingNamed.with(&self.language, &[&name]));
        self.play(self.with_staff_greeting(self.spoken(&own, &self.language), key))
    }

    /// Takes the result of an action's [`StaffTask`].
    pub(super) fn handle_staff_result(&mut self, action: StaffAction, result: EffectResult) {
        use StaffAction::*;
        let body = &result.body;
        if action == SignIn {
            self.staff = StaffSession {
                sign_in_tries: self.staff.sign_in_tries + 1,
                ..StaffSession::default()
            };
            SIGN_IN_VARS.iter().for_each(|name| self.vars.unset(name));
        }
        if let Some(error) = result.error {
            self.fault(error);
            return self.leave(Exit::Failed);
        }
        match action {
            SignIn => match body["person"].as_i64() {
                Some(person) => self.staff.person = person,
                None if body["locked"] == true || self.staff.sign_in_tries >= MAX_SIGN_IN_TRIES => {
                    return self.leave(Exit::Refused);
                }
                None => return self.leave(Exit::NoMatch),
            },
            CountMessages => {
                let waiting = body["waiting"].as_array().into_iter().flatten();
                self.staff.waiting_messages = waiting.filter_map(Value::as_i64).collect();
                (self.staff.greetings_seen, self.staff.greeting) = Default::default();
                self.vars
                    .set_plain("call.new_messages", body["new"].clone());
            }
            // It has been erased meanwhile.
            NextMessage if body.is_null() => {
                return self.attempt(|walk| walk.run_staff_action(action));
            }
            NextMessage => {
                self.staff.message = body["id"].as_i64().unwrap_or_default();
                self.staff.heading = self.heading(body);
            }
            KeepDraft | DropRecording => {
                let change = (self.staff.greeting.clone(), action == KeepDraft);
                self.staff.changed_greetings.push(change);
            }
            Close | CloseBriefly | Open if body.is_null() => return self.leave(Exit::Refused),
            Close | CloseBriefly => {
                self.vars.set_plain("call.sooner", body["sooner"].clone());
                self.vars.set_plain("call.opening", body["opening"].clone());
            }
            _ => {}
        }
        self.leave(Exit::Next);
    }

    /// Who left a message, when, and where to call them.
    fn heading(&self, message: &Value) -> String {
        let given = |key: &str| Some(text_of(&message[key])).filter(|text| !text.is_empty());
        let number =
            |key| given(key).map(|digits| self.expect(AnswerKind::Phone).read_back(&digits));
        let callback = number("callback");
        let (call_back, caller) = match callback.is_some() && message["callback_confirmed"] == true
        {
            true => (Phrase::CallBackOn, None),
            false => (Phrase::UnconfirmedNumber, number("caller")),
        };
        let parts = [
            (Phrase::MessageFrom, given("name")),
            (Phrase::MessageLeft, given("left")),
            (call_back, callback),
            (Phrase::CalledFrom, caller),
        ];
        let say = |(phrase, value): (Phrase, Option<String>)| {
            Some(phrase.with(&self.language, &[&value?]))
        };
        Vec::from_iter(parts.into_iter().filter_map(say)).join(" ")
    }
}
