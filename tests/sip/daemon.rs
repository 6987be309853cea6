//! Tests the real daemon on a SIP line: SIPp's calls, routes by number, and the call limits.

use std::time::Instant;

use tipring_call::CallOutcome;

use super::KEYPAD;
use super::line::proof;
use super::peers::{Appliance, sipp_uac, speech};
use super::phone::{Phone, eventually, until};

const SPOKEN: &str = r#"
start: note
nodes:
  note: { set: { full: "{{ call.keypad_only }}", number: "{{ call.dialled }}" }, next: ask }
  ask: { collect: { prompt: "Ready?", into: ready, as: yes_no, timeout: 30s }, next: end }
  end: { hangup: {} }
"#;

#[test]
fn sipp_completes_its_calls_over_udp_and_tcp() {
    let appliance = Appliance::start("127.0.0.1", KEYPAD);
    assert_eq!(sipp_uac(appliance.address, "-m 20 -r 50 -d 100"), [20, 0]);
    assert_eq!(
        sipp_uac(appliance.address, "-m 20 -r 50 -d 100 -t t1"),
        [20, 0]
    );
    assert_eq!(appliance.finished(40).outcome, CallOutcome::Missed);
    assert!(
        !appliance.daemon.log().contains("INVITE"),
        "messages are logged"
    );
}

#[test]
fn a_number_has_its_own_flow_and_a_full_box_takes_keys_or_is_busy() {
    let [yes] = speech(["Yes, I am."]);
    let appliance = Appliance::start("127.0.0.1", KEYPAD);
    let file = appliance.daemon.data().with_file_name("spoken.yaml");
    std::fs::write(&file, SPOKEN).unwrap();
    appliance.run(&["flow", "save", file.to_str().unwrap()]);
    appliance.run(&["route", "set", "spoken", "--line", "dialled:(202) 555-0100"]);
    appliance.run(&["route", "apply"]);
    appliance.run(&["settings", "set", "sip.spoken_calls", "1"]);
    let asked = |number| {
        let began = Instant::now();
        let phone = Phone::calling(number, appliance.address);
        eventually(|| phone.audio.first_sound_after(began));
        phone
    };
    let (mut first, mut second) = (asked("2025550100"), asked("+12025550100"));
    second.audio.say(&[vec![0; 8000], yes].concat());
    until(|| {
        appliance
            .calls()
            .get(1)
            .is_some_and(|call| call.turns.len() > 1)
    });
    second.audio.press("2");
    second.reply_to("BYE", 200);
    let call = appliance.finished(2);
    assert_eq!(
        [&call.vars["full"], &call.vars["ready"]]
            .map(ToString::to_string)
            .map(|text| text.replace('"', "")),
        ["true", "no"]
    );
    assert!(call.said().any(|line| line.contains("keypad")), "{call:?}");

    appliance.run(&["settings", "set", "sip.when_full", "busy"]);
    assert_eq!(
        Phone::new("127.0.0.1", "2025550100", appliance.address)
            .call("")
            .status(),
        486
    );
    // The line's own flow takes keys only, so it does not count against `sip.spoken_calls`.
    asked("15550111").hang_up();
    assert_eq!(appliance.finished(3).path, ["ask"]);
    first.audio.press("1");
    first.reply_to("BYE", 200);
    let call = appliance.finished(1);
    assert_eq!(
        [&call.vars["number"], &call.vars["ready"]],
        ["2025550100", "yes"]
    );
    assert_eq!(call.vars["full"].to_string().replace('"', ""), "false");
    let mut next = Phone::new("127.0.0.1", "2025550100", appliance.address);
    until(|| next.call("").status() == 200);
}

#[test]
fn a_stored_login_lets_a_gateway_in_and_a_phone_that_registers_is_rung_by_its_number() {
    let appliance = Appliance::start("127.0.0.1", KEYPAD);
    let secret = appliance.daemon.data().with_file_name("secret");
    std::fs::write(&secret, "opensesame").unwrap();
    appliance.run(&[
        "connections",
        "add",
        "line",
        "login",
        "--user",
        "fxo",
        "--secret-file",
        secret.to_str().unwrap(),
    ]);
    appliance.run(&["settings", "set", "sip.gateways", "[line]"]);
    appliance.run(&["settings", "set", "sip.peers", "[127.0.0.3]"]);
    let mut desk = Phone::new("127.0.0.3", "7001", appliance.address);
    until(|| {
        Phone::new("127.0.0.2", "", appliance.address)
            .request("OPTIONS", "", "")
            .status()
            == 403
    });
    assert_eq!(desk.request("REGISTER", "", "").status(), 200);

    let (mut gateway, began) = (
        Phone::new("127.0.0.2", "200", appliance.address),
        Instant::now(),
    );
    let challenge = gateway.call("");
    assert_eq!(
        gateway
            .call(&proof(&challenge, "INVITE", "opensesame"))
            .status(),
        200
    );
    eventually(|| gateway.audio.first_sound_after(began));
    "1#".chars().for_each(|key| gateway.info(key));
    desk.answer();
    assert_eq!(appliance.finished(1).outcome, CallOutcome::Transfer);
    desk.hang_up();
    gateway.reply_to("BYE", 200);
    assert!(!appliance.daemon.log().contains("opensesame"));
}

#[test]
fn the_daemon_places_a_call_and_runs_its_flow() {
    let [hello] = speech(["Hello?"]);
    let appliance = Appliance::start("127.0.0.1", &format!("dial: \"5550199\"{KEYPAD}"));
    let mut callee = Phone::new("127.0.0.1", "", appliance.address);
    appliance.run(&[
        "settings",
        "set",
        "sip.server",
        &callee.address().to_string(),
    ]);
    std::thread::scope(|scope| {
        scope.spawn(|| appliance.run(&["dial", "flow"]));
        let began = Instant::now();
        assert!(callee.answer().0.starts_with("INVITE sip:5550199@"));
        callee.audio.say(&hello);
        eventually(|| callee.audio.first_sound_after(began));
        callee.audio.press("42#");
        callee.reply_to("BYE", 200);
    });
    assert_eq!(appliance.finished(1).vars["code"], "42");
}
