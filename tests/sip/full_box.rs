//! Tests the real daemon with more spoken calls than it has places for, on `init`'s receptionist.

use super::peers::{Appliance, speech};
use super::phone::{Phone, eventually, until};

const INIT: &str = include_str!("../../crates/commands/src/init/reception.yaml");

impl Appliance {
    /// Waits until a call, counting from 1, has said this and is listening.
    #[track_caller]
    fn await_prompt(&self, number: usize, words: &str) {
        until(|| {
            let call = self.calls().into_iter().nth(number - 1);
            call.is_some_and(|call| call.said().any(|line| line.contains(words)))
        });
    }
}

#[test]
fn a_full_box_takes_a_message_by_keys_hears_it_later_and_gives_speech_back() {
    let [danger, request] = speech([
        "Please come quickly, my husband is not breathing.",
        "I would like to leave a message.",
    ]);
    let appliance = Appliance::start("127.0.0.1", INIT);
    appliance.run(&["settings", "set", "sip.spoken_calls", "1"]);
    let store = appliance.daemon.store().unwrap();
    // The first caller keeps the one place by talking on.
    let mut first = Phone::calling("100", appliance.address);
    appliance.await_prompt(1, "how can I help?");
    first.audio.say(&request.repeat(40));

    let mut second = Phone::calling("100", appliance.address);
    appliance.await_prompt(2, "To leave a message, press 1.");
    second.audio.press("1");
    appliance.await_prompt(2, "after the tone");
    second.audio.say(&[vec![0; 8_000], danger].concat());
    second.reply_to("BYE", 200);
    let call = appliance.finished(2);
    assert!(!call.said().any(|line| line.contains('?')), "{call:?}");
    let message = eventually(|| {
        let inbox = store.messages_after(0, &Default::default()).unwrap();
        inbox
            .into_iter()
            .find(|it| it.transcript.contains("not breathing"))
    });
    assert!(message.urgent);
    until(|| appliance.calls()[1].transcript().contains("not breathing"));
    assert!(
        appliance
            .daemon
            .log()
            .contains("a caller may need help at once")
    );

    let third = Phone::calling("100", appliance.address);
    appliance.await_prompt(3, "To leave a message, press 1.");
    first.hang_up();
    appliance.await_prompt(3, "how can I help?");
    third.audio.say(&request);
    appliance.await_prompt(3, "May I have your name?");
}
