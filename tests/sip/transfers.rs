//! Tests the real daemon's blind and warm transfers, with the scripted phone as the caller and as the PBX.

use std::time::Instant;

use tipring_call::CallOutcome;
use tipring_signal::{Country, Tone, decode, tones};

use super::KEYPAD;
use super::peers::{Appliance, speech};
use super::phone::{Phone, eventually, until};

/// An appliance whose own calls go to the phone.
fn with_desk() -> (Appliance, Phone) {
    let appliance = Appliance::start("127.0.0.1", KEYPAD);
    let desk = Phone::new("127.0.0.1", "", appliance.address);
    appliance.run(&["settings", "set", "sip.server", &desk.address().to_string()]);
    (appliance, desk)
}

fn calling(appliance: &Appliance, keys: &str) -> Phone {
    let began = Instant::now();
    let caller = Phone::calling("200", appliance.address);
    eventually(|| caller.audio.first_sound_after(began));
    caller.audio.press(keys);
    caller
}

/// Presses keys once the first call has come back from so many transfers. Sound does not show
/// that, since it may be the ringing, over which keys are not taken.
fn choose_after(appliance: &Appliance, failures: usize, caller: &Phone, keys: &str) {
    appliance.await_var(1, "exits", |exits| {
        exits.split_whitespace().count() == failures
    });
    caller.audio.press(keys);
}

fn assert_bridged(one: &Phone, other: &Phone) {
    for (from, to, key) in [(one, other, "4"), (other, one, "5")] {
        // A key that is sent as an event must arrive as one.
        from.audio.press("9");
        from.audio
            .sound_key_until(key, || decode(&to.audio.samples()).keys.contains(key));
        until(|| {
            to.audio
                .state()
                .heard
                .iter()
                .any(|heard| heard.payload_type == 101 && heard.payload[0] == 9)
        });
    }
}

#[test]
fn a_blind_transfer_is_referred_or_else_bridged_and_each_failure_keeps_the_caller() {
    let (appliance, mut desk) = with_desk();
    let mut caller = calling(&appliance, "1#");
    for (status, failures) in [486, 480, 404].into_iter().zip(1..) {
        assert_eq!(
            caller.reply_to("REFER", 202).header("Refer-To"),
            format!("<sip:7001@{}>", desk.address())
        );
        caller.notify(100);
        caller.notify(status);
        choose_after(&appliance, failures, &caller, "1#");
    }
    caller.reply_to("REFER", 501);
    desk.reply_to("INVITE", 486);
    choose_after(&appliance, 4, &caller, "1#");
    // A gateway that has answered passes on the number's congestion tone.
    caller.reply_to("REFER", 501);
    desk.answer();
    desk.audio
        .say(&tones::synthesise(Tone::Congestion, Country::Us, 3_000));
    desk.reply_to("BYE", 200);
    until(|| desk.audio.is_idle());
    choose_after(&appliance, 5, &caller, "1#");
    caller.reply_to("REFER", 202);
    caller.notify(200);
    caller.reply_to("BYE", 200);
    let call = appliance.finished(1);
    assert_eq!(
        (call.outcome, call.to.as_deref()),
        (CallOutcome::Transfer, Some("7001"))
    );
    assert_eq!(
        call.vars["exits"].as_str().unwrap().trim(),
        "busy no_answer failed busy failed"
    );

    let mut caller = calling(&appliance, "1#");
    caller.reply_to("REFER", 202);
    caller.hang_up();
    assert_eq!(appliance.finished(2).outcome, CallOutcome::Transfer);

    // A peer that demands a password which we do not have has refused, too.
    let mut caller = calling(&appliance, "1#");
    caller.reply_to("REFER", 407);
    assert!(desk.answer().header("From").contains("sip:5550123@"));
    assert_eq!(appliance.finished(3).outcome, CallOutcome::Transfer);
    assert_bridged(&caller, &desk);
    desk.hang_up();
    caller.reply_to("BYE", 200);

    let mut caller = calling(&appliance, "1#");
    caller.reply_to("REFER", 405);
    desk.reply_to("INVITE", 180);
    eventually(|| {
        caller
            .audio
            .first_sound_after(Instant::now() - super::audio::PERIOD * 2)
    });
    caller.hang_up();
    desk.reply_to("CANCEL", 200);
    assert_eq!(appliance.finished(4).outcome, CallOutcome::Abandoned);
}

#[test]
fn a_warm_transfer_is_announced_and_then_replaces_our_leg_or_is_bridged() {
    let [hello] = speech(["Hello?"]);
    let (appliance, mut desk) = with_desk();
    let mut caller = calling(&appliance, "2#");
    desk.answer();
    desk.hang_up();
    choose_after(&appliance, 1, &caller, "2#");
    let invite = desk.answer();
    let began = Instant::now();
    // A gateway that has answered passes on the number's ringing.
    desk.audio
        .say(&tones::synthesise(Tone::Ringback, Country::Us, 3_000));
    until(|| desk.audio.is_idle());
    assert_eq!(desk.audio.first_sound_after(began), None);
    desk.audio.say(&hello);
    let refer = caller.reply_to("REFER", 202);
    assert!(
        desk.audio.first_sound_after(began).is_some(),
        "there was no announcement"
    );
    let our_tag = invite.header("From").split("tag=").nth(1).unwrap();
    let replaces = format!("{}%3Bto-tag%3Dphone%3Bfrom-tag%3D{our_tag}", desk.call_id);
    assert_eq!(
        refer.header("Refer-To"),
        format!("<sip:5550123@{}?Replaces={replaces}>", desk.address())
    );
    desk.hang_up();
    caller.notify(200);
    caller.reply_to("BYE", 200);
    let call = appliance.finished(1);
    assert_eq!(
        (call.outcome, call.vars["exits"].as_str().unwrap().trim()),
        (CallOutcome::Transfer, "busy")
    );

    let mut caller = calling(&appliance, "2#");
    desk.answer();
    desk.audio.say(&hello);
    caller.reply_to("REFER", 403);
    appliance.finished(2);
    assert_bridged(&caller, &desk);
    caller.hang_up();
    desk.reply_to("BYE", 200);
}
