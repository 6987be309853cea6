//! Tests that a caller's request reaches the inbox, whichever step of `init`'s receptionist they hang up at.

use std::process::{Command, Stdio};
use std::time::Instant;

use tipring_call::{CallOutcome, CallRecord};
use tipring_store::Message;

use super::peers::{Appliance, speech};
use super::phone::{Phone, eventually, until};

const FLOW: &str = include_str!("../../crates/commands/src/init/reception.yaml");
const PACKETS_A_SECOND: usize = 50;

struct Receptionist(Appliance);

impl Receptionist {
    /// Also gives the phone that its transfers ring.
    fn start(is_open: bool) -> (Receptionist, Phone) {
        let folder = tempfile::tempdir().unwrap();
        let people = folder.path().join("people.csv");
        std::fs::write(
            &people,
            "Name,Extension\nMaria Lopez,200\nRobert Smith,201\n",
        )
        .unwrap();
        let made = Command::new(env!("CARGO_BIN_EXE_tipring"))
            .arg("--data")
            .arg(folder.path().join("data"))
            .args([
                "init",
                "--name",
                "Acme",
                "--country",
                "us",
                "--time-zone",
                "UTC",
            ])
            .args(["--hours", "always", "--operator", "Maria Lopez", "--people"])
            .arg(people)
            .stdin(Stdio::null())
            .output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        let appliance = Appliance::start_in(folder, "127.0.0.1", FLOW);
        let desk = Phone::new("127.0.0.1", "", appliance.address);
        appliance.run(&["settings", "set", "sip.server", &desk.address().to_string()]);
        if !is_open {
            let until = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(48);
            appliance.run(&[
                "hours",
                "close",
                "--until",
                &until.strftime("%F 9am").to_string(),
            ]);
        }
        (Receptionist(appliance), desk)
    }

    fn ring(&self) -> Caller<'_> {
        let (began, number) = (Instant::now(), self.0.calls().len() + 1);
        let phone = Phone::calling("100", self.0.address);
        eventually(|| phone.audio.first_sound_after(began));
        Caller {
            phone,
            appliance: &self.0,
            number,
        }
    }
}

struct Caller<'a> {
    phone: Phone,
    appliance: &'a Appliance,
    /// Which of the office's calls, from 1.
    number: usize,
}

impl Caller<'_> {
    fn hear(self, words: &str) -> Self {
        until(|| {
            let call = self.appliance.calls().into_iter().nth(self.number - 1);
            call.is_some_and(|call| call.said().last().is_some_and(|line| line.contains(words)))
        });
        until(|| {
            let state = self.phone.audio.state();
            state
                .heard
                .iter()
                .rev()
                .take(PACKETS_A_SECOND / 5)
                .all(|it| !it.is_audible())
        });
        self
    }

    fn say(self, samples: &[i16]) -> Self {
        self.phone.audio.say(samples);
        until(|| self.phone.audio.is_idle());
        self
    }

    fn press(self, keys: &str) -> Self {
        self.phone.audio.press(keys);
        self
    }

    /// Gives the call's record, and its message in the inbox, if any, once that has been announced.
    fn hang_up(mut self) -> (CallRecord, Option<Message>) {
        self.phone.hang_up();
        let record = self.appliance.finished(self.number);
        let store = self.appliance.daemon.store().unwrap();
        let id = store
            .calls_after(0)
            .unwrap()
            .remove(self.number - 1)
            .head
            .id;
        let mut left = store.left_by_call(&id).unwrap().0;
        assert!(left.len() <= 1, "{record:#?}");
        let announced =
            |id| eventually(|| Some(store.message(id).unwrap()).filter(|it| it.announced == 1));
        (record, left.pop().map(announced))
    }
}

#[track_caller]
fn assert_message(
    (record, message): (CallRecord, Option<Message>),
    outcome: CallOutcome,
    words: &str,
) -> Message {
    let message = message.unwrap_or_else(|| panic!("{record:#?}"));
    assert!(
        record.outcome == outcome && message.transcript.contains(words),
        "{record:#?} {message:#?}"
    );
    message
}

#[test]
fn while_closed_the_inbox_has_a_caller_who_hangs_up_at_any_step() {
    let [request, name, voicemail] = speech([
        "Please call me back about my invoice.",
        "My name is Maria.",
        "The total is wrong.",
    ]);
    let (receptionist, _desk) = Receptionist::start(false);
    let (record, message) = receptionist.ring().hang_up();
    assert!(record.outcome == CallOutcome::Missed && message.is_none());

    let asked = || receptionist.ring().hear("how can I help").say(&request);
    let message = assert_message(asked().hang_up(), CallOutcome::Missed, "invoice");
    assert!(message.audio_ms > 1_000 && message.caller.as_deref() == Some("5550123"));
    let message = assert_message(
        asked().hear("your name").hang_up(),
        CallOutcome::Missed,
        "invoice",
    );
    assert_eq!(message.recipient.as_deref(), Some("Maria Lopez"));

    let named = || asked().hear("your name").say(&name).hear("calling from");
    let message = assert_message(named().hang_up(), CallOutcome::Missed, "invoice");
    assert_eq!(message.name.as_deref(), Some("Maria"));

    let numbered = || {
        named()
            .press("2")
            .hear("What number")
            .press("2025550188#")
            .hear("Is that right")
    };
    let message = assert_message(numbered().hang_up(), CallOutcome::Missed, "invoice");
    assert_eq!(
        message.callback_shown().unwrap(),
        "2025550188 (unconfirmed)"
    );

    let at_tone = || named().press("1").hear("tone");
    let message = assert_message(at_tone().hang_up(), CallOutcome::Missed, "invoice");
    assert!(message.callback_confirmed && !message.voicemail);
    let message = assert_message(
        at_tone().say(&voicemail).hang_up(),
        CallOutcome::CallerHungUp,
        "total is wrong",
    );
    assert!(message.voicemail && message.transcript.contains("invoice"));
}

#[test]
fn while_open_the_inbox_has_a_caller_who_hangs_up_at_any_step() {
    let [request, name] = speech(["Can I speak to Robert Smith, please?", "My name is Maria."]);
    let (receptionist, mut desk) = Receptionist::start(true);
    let asked = || receptionist.ring().hear("how can I help");
    let (record, message) = asked().hang_up();
    assert!(record.outcome == CallOutcome::Missed && message.is_none());
    // The transfer may or may not have been decided by then.
    let (record, message) = asked().say(&request).hang_up();
    assert!([CallOutcome::Missed, CallOutcome::Abandoned].contains(&record.outcome));
    assert_eq!(message.unwrap().recipient.as_deref(), Some("Robert Smith"));

    let caller = asked().say(&request);
    desk.reply_to("INVITE", 180);
    let ringing = caller.phone.audio.state().heard.len();
    until(|| caller.phone.audio.state().heard.len() > ringing + 4 * PACKETS_A_SECOND);
    let heard_ms = caller.phone.audio.state().heard.len() as u64 * 20;
    let (record, message) = caller.hang_up();
    desk.reply_to("CANCEL", 200);
    assert!(
        record.to.as_deref() == Some("201") && record.duration_ms + 1_500 > heard_ms,
        "{record:#?}"
    );
    assert_message((record, message), CallOutcome::Abandoned, "Robert Smith");

    let mut refused = || {
        let caller = asked().press("201");
        desk.reply_to("INVITE", 486);
        caller.hear("your name")
    };
    let message = assert_message(refused().hang_up(), CallOutcome::Missed, "");
    assert_eq!(message.recipient.as_deref(), Some("Robert Smith"));
    let at_tone = refused()
        .say(&name)
        .hear("calling from")
        .press("1")
        .hear("tone");
    assert_eq!(
        assert_message(at_tone.hang_up(), CallOutcome::Missed, "")
            .name
            .as_deref(),
        Some("Maria")
    );
}
