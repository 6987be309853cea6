//! The errands of the staff's menu, and the greetings that staff put in place of a flow's lines.

use std::collections::VecDeque;

use serde_json::Value;

use super::{Clip, Done, Effect, ReplySource, SpokenText, StaffTask, State, Step, Walk, Wording};
use crate::effect::EffectResult;
use crate::node::Exit;
use crate::phrases::Phrase;
use crate::template::Template;
use crate::vars::{Taint, Var, text_of};
use crate::verbs::StaffAction;
use tipring_language::Kind;
use tipring_site::OverrideKind;

/// The lock-out is the real limit. This keeps one call from using it all up.
const MAX_TRIES: u32 = 3;

/// Who has signed in, and where they are in the menu. No variable holds it, so no flow can forge it.
#[derive(Clone, Default)]
pub(super) struct Session {
    tries: u32,
    person: i64,
    waiting: VecDeque<i64>,
    /// With the words that go before it.
    message: (i64, String),
    /// How many greetings have been gone through, and the last of them.
    greeting: (usize, String),
    /// What this call has recorded or erased, which its copy of the site does not show.
    changed: Vec<(String, bool)>,
}

impl Walk {
    /// Puts what staff have written or recorded in place of a line's own words.
    pub(super) fn greet(&self, line: SpokenText, key: &str) -> SpokenText {
        let greeting = self.site().greetings.get(key);
        let written = greeting.and_then(|it| {
            let template = Template::try_from(it.text.clone()?).ok()?;
            let rendered = template.render(&self.vars).ok()?;
            // The flow may have changed since the greeting was written for it.
            let has_gap = rendered
                .parts
                .iter()
                .any(|part| part.filled && part.text.is_empty())
                && (template.reads_from_flow()).any(|[name, _]| self.vars.get(name).is_none());
            (!has_gap).then_some(rendered)
        });
        let changed = self.session.changed.iter().rfind(|(name, _)| name == key);
        let is_recorded = changed.map_or(
            greeting.is_some_and(|it| it.recording_ms.is_some()),
            |(_, recorded)| *recorded,
        );
        SpokenText {
            wording: written.map_or(line.wording, |text| Wording::Fixed(text.masked())),
            clip: is_recorded.then(|| Clip::Greeting(key.to_owned())),
            ..line
        }
    }

    pub(super) fn run_errand(&mut self, errand: StaffAction) -> Done {
        let (message, greeting) = (self.session.message.0, self.session.greeting.1.clone());
        let task = match errand {
            StaffAction::SignIn => {
                let [keys, pin] = ["call.extension", "call.pin"]
                    .map(|name| self.vars.get(name).cloned().unwrap_or_default());
                StaffTask::SignIn { keys, pin }
            }
            StaffAction::CountMessages => StaffTask::Mailbox {
                person: self.session.person,
            },
            StaffAction::NextMessage => match self.session.waiting.pop_front() {
                Some(id) => StaffTask::Fetch {
                    message: id,
                    language: self.language.clone(),
                },
                None => return self.errand_over(Exit::NotFound),
            },
            StaffAction::MarkHeard => StaffTask::Mark {
                message,
                done: false,
            },
            StaffAction::MarkDone => StaffTask::Mark {
                message,
                done: true,
            },
            StaffAction::KeepDraft => StaffTask::KeepDraft { greeting },
            StaffAction::DropRecording => StaffTask::DropRecording { greeting },
            StaffAction::Close | StaffAction::CloseBriefly | StaffAction::Open => {
                StaffTask::Override {
                    switch: match errand {
                        StaffAction::Close => OverrideKind::CloseForTheDay,
                        StaffAction::CloseBriefly => OverrideKind::CloseUntilNextOpening,
                        _ => OverrideKind::Open,
                    },
                    language: self.language.clone(),
                }
            }
            StaffAction::NextGreeting => return self.next_greeting(),
            StaffAction::RecordGreeting => return self.record(1, false),
            StaffAction::PlayGreeting => return self.play_greeting(&greeting),
            StaffAction::PlayDraft => return self.play(Clip::Draft),
            StaffAction::PlayMessage => {
                return self.play(Clip::Message {
                    id: message,
                    heading: self.session.message.1.clone(),
                });
            }
        };
        self.wait(
            Step::Act {
                effect: Box::new(Effect::Staff(task)),
                filler: None,
            },
            State::Acting,
        );
        Ok(())
    }

    fn errand_over(&mut self, exit: Exit) -> Done {
        self.leave(exit);
        Ok(())
    }

    fn play(&mut self, clip: Clip) -> Done {
        let line = self.phrase_line(Phrase::CannotPlay, &[], ReplySource::Fixed);
        self.speak(SpokenText {
            clip: Some(clip),
            interruptible: true,
            ..line
        });
        self.errand_over(Exit::Next)
    }

    /// Those that this flow names, and then any other that staff have set.
    fn next_greeting(&mut self) -> Done {
        let mut names: indexmap::IndexSet<String> = self.flow.greetings().into_keys().collect();
        names.extend(self.site().greetings.keys().cloned());
        let at = self.session.greeting.0;
        let next = names.into_iter().nth(at).map(|name| (at + 1, name));
        let exit = if next.is_some() {
            Exit::Next
        } else {
            Exit::NotFound
        };
        self.session.greeting = next.unwrap_or_default();
        self.errand_over(exit)
    }

    fn play_greeting(&mut self, key: &str) -> Done {
        let own = self
            .flow
            .greetings()
            .get(key)
            .map(|text| text.render(&self.vars))
            .transpose()?;
        self.fixed(
            Phrase::GreetingNamed.with(&self.language, &[&key.replace(['-', '_', '.'], " ")]),
            ReplySource::Fixed,
        );
        let line = self.plain_line(
            Wording::Fixed(own.unwrap_or_default().masked()),
            ReplySource::Fixed,
        );
        self.speak(SpokenText {
            interruptible: true,
            ..self.greet(line, key)
        });
        self.errand_over(Exit::Next)
    }

    /// Takes the reply to an errand's [`StaffTask`].
    pub(super) fn errand_done(&mut self, errand: StaffAction, reply: EffectResult) {
        let own = |value: &Value| Var::new(value.clone(), Taint::default());
        let body = &reply.body;
        if errand == StaffAction::SignIn {
            self.session = Session {
                tries: self.session.tries + 1,
                ..Session::default()
            };
            ["call.extension", "call.pin"]
                .into_iter()
                .for_each(|name| self.vars.unset(name));
        }
        let exit = match errand {
            _ if let Some(error) = &reply.error => {
                self.fault(error);
                Exit::Failed
            }
            StaffAction::SignIn => match body["person"].as_i64() {
                Some(person) => {
                    self.session.person = person;
                    Exit::Next
                }
                None if body["locked"] == true || self.session.tries >= MAX_TRIES => Exit::Refused,
                None => Exit::NoMatch,
            },
            StaffAction::CountMessages => {
                self.session.waiting = body["waiting"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_i64)
                    .collect();
                self.session.greeting = Default::default();
                self.vars.set("call.new_messages", own(&body["new"]));
                Exit::Next
            }
            // It has been erased meanwhile.
            StaffAction::NextMessage if body.is_null() => {
                return self.attempt(|walk| walk.run_errand(errand));
            }
            StaffAction::NextMessage => {
                self.session.message =
                    (body["id"].as_i64().unwrap_or_default(), self.heading(body));
                Exit::Next
            }
            StaffAction::KeepDraft | StaffAction::DropRecording => {
                self.session.changed.push((
                    self.session.greeting.1.clone(),
                    errand == StaffAction::KeepDraft,
                ));
                Exit::Next
            }
            StaffAction::Close | StaffAction::CloseBriefly | StaffAction::Open
                if body.is_null() =>
            {
                Exit::Refused
            }
            StaffAction::Close | StaffAction::CloseBriefly => {
                self.vars.set("call.sooner", own(&body["sooner"]));
                self.vars.set("call.opening", own(&body["opening"]));
                Exit::Next
            }
            _ => Exit::Next,
        };
        self.leave(exit);
    }

    /// Who left a message, when, and where to call them.
    fn heading(&self, message: &Value) -> String {
        let given = |key: &str| Some(text_of(&message[key])).filter(|text| !text.is_empty());
        let number = |key| given(key).map(|digits| self.expect(Kind::Phone).read_back(&digits));
        let (callback, name) = (number("callback"), given("name"));
        let is_sure = callback.is_some() && message["callback_confirmed"] == true;
        let caller = number("caller").filter(|_| !is_sure);
        let call_back = if is_sure {
            Phrase::CallBackOn
        } else {
            Phrase::UnconfirmedNumber
        };
        let parts = [
            (Phrase::MessageFrom, name),
            (Phrase::MessageLeft, given("left")),
            (call_back, callback),
            (Phrase::CalledFrom, caller),
        ];
        let said = parts
            .into_iter()
            .filter_map(|(phrase, value)| Some(phrase.with(&self.language, &[&value?])));
        Vec::from_iter(said).join(" ")
    }
}
