//! Whole calls in real time, through the daemon on an emulated modem.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tipring_demo::ModemHarness;
use tipring_emulators::{HangUpSignal, LineEcho, ModemControls, ModemOptions, Pbx};
use tipring_signal::{CallerId, dtmf};

use super::*;

const KEYED_TRANSFER: &str = "nodes:
  ask: { collect: { prompt: Press one., into: key, input: keys, max_length: 1 }, next: through }
  through: { transfer: { to: '7001', mode: MODE }, busy: engaged, failed: sorry }
  engaged: { hangup: They are busy. }
  sorry: { hangup: That did not work. }";

pub fn answered(flow: &str, options: ModemOptions) -> ModemHarness {
    let harness = ModemHarness::start(program(), flow, options).unwrap();
    harness
        .call(CallerId::new("2025550123", "TEST CALLER"))
        .unwrap();
    harness
}

/// Says each line in turn, and waits for the call to end.
pub fn speak_lines(harness: &ModemHarness, lines: &[&[i16]]) -> CallRecord {
    for line in lines {
        harness.say(line);
    }
    assert!(harness.modem.wait(|modem| !modem.off_hook(), TIMEOUT));
    finished_call(&harness.daemon)
}

#[test]
fn the_reception_transfers_one_caller_and_takes_the_message_of_the_next() {
    let _cores = lock_cores();
    let [name, sales, other, message] = speech([
        "Hello, this is Maria.",
        "I would like to know your prices.",
        "I lost my umbrella.",
        "Please call me back tomorrow.",
    ]);
    let harness = answered(RECEPTION, ModemOptions::default());
    let record = speak_lines(&harness, &[&name, &sales]);
    assert_eq!(
        harness.modem.transferred_to().as_deref(),
        Some("7001"),
        "{record:#?}"
    );
    assert_eq!(
        (record.outcome, record.to.as_deref()),
        (CallOutcome::Transfer, Some("7001"))
    );
    harness.call(CallerId::new("2025550123", "")).unwrap();
    let record = speak_lines(&harness, &[&name, &other, &message]);
    assert_eq!(
        record.path[3..],
        ["route", "take_message", "goodbye", "end"],
        "{record:#?}"
    );

    let calls = tipring(
        &harness.daemon.data(),
        &["calls", "list", "--json", "--data", "."],
    )
    .json();
    assert_eq!(
        (calls.len(), &calls[0]["caller"], &calls[0]["vars"]["name"]),
        (2, &"2025550123".into(), &"Maria".into())
    );
    let turn = &calls[0]["turns"][1];
    assert_eq!(
        (&turn["said"], &turn["source"]),
        (&"Thanks Maria. Sales, or support?".into(), &"fixed".into())
    );
    assert!(turn["latency_ms"].is_u64() && turn["stages"]["hear_ms"].as_u64() > Some(0));
    let inbox = tipring(
        &harness.daemon.data(),
        &["messages", "list", "--json", "--data", "."],
    )
    .json();
    assert!(
        inbox[0]["transcript"]
            .as_str()
            .unwrap()
            .contains("call me back")
            && inbox[0]["audio_ms"].as_u64() > Some(1_000)
    );
    assert!(
        !["Maria", "2025550123", "umbrella"]
            .iter()
            .any(|private| harness.daemon.log().contains(private))
    );
}

#[test]
fn a_transfer_that_cannot_be_made_takes_the_caller_back() {
    for (pbx, mode, last) in [
        (Pbx::Absent, "blind", "sorry"),
        (Pbx::Busy, "blind", "engaged"),
    ] {
        let harness = answered(
            &KEYED_TRANSFER.replace("MODE", mode),
            ModemOptions {
                pbx,
                ..ModemOptions::default()
            },
        );
        let record = speak_lines(&harness, &[&dtmf::dial("1")]);
        assert_eq!(
            (
                record.path.last().unwrap().as_str(),
                harness.modem.flashes()
            ),
            (last, 2)
        );
        assert_eq!(harness.modem.transferred_to(), None);
    }
}

#[test]
fn a_warm_transfer_announces_the_caller_to_whoever_answers() {
    // The call itself recognises no words.
    let [hello] = {
        let _cores = lock_cores();
        speech(["Hello, sales."])
    };
    let harness = answered(
        &KEYED_TRANSFER.replace("MODE", "warm"),
        ModemOptions {
            pbx: Pbx::Answers,
            ..ModemOptions::default()
        },
    );
    harness.modem.say(&dtmf::dial("1"));
    eventually(|| (tipring_signal::decode(&harness.modem.heard()).keys == "7001").then_some(()));
    let ringing_until = harness.modem.now_sample() + 40_000;
    harness
        .modem
        .wait(|modem| modem.now_sample() > ringing_until, TIMEOUT);
    assert!(harness.say(&hello).is_some_and(|delay_ms| delay_ms > 0));
    let record = speak_lines(&harness, &[]);
    assert_eq!(
        (record.outcome, harness.modem.transferred_to().as_deref()),
        (CallOutcome::Transfer, Some("7001"))
    );
}

#[test]
fn on_an_echoing_line_a_message_survives_a_hang_up_by_busy_tone() {
    let _cores = lock_cores();
    let [message] = speech(["The delivery will be late."]);
    let options = ModemOptions {
        echo: Some(LineEcho {
            loss_db: 10.0,
            delay_ms: 60,
        }),
        hang_up: HangUpSignal::BusyTone,
        ..ModemOptions::default()
    };
    let harness = answered(
        "nodes: { a: { say: Nobody can come to the phone., next: b }, b: { message: { into: note } } }",
        options,
    );
    let start = harness.modem.say(&message);
    harness.modem.wait(
        |modem| modem.now_sample() > start + message.len() as u64,
        TIMEOUT,
    );
    harness.modem.hang_up();
    let record = speak_lines(&harness, &[]);
    assert_eq!(
        (record.outcome, record.turns.len()),
        (CallOutcome::CallerHungUp, 2),
        "{record:#?}"
    );
    assert!(
        harness
            .daemon
            .store()
            .unwrap()
            .messages_after(0, &Default::default())
            .unwrap()[0]
            .transcript
            .contains("delivery will be late")
    );
}

#[test]
fn a_call_keeps_its_version_and_the_next_call_takes_the_one_just_saved() {
    let flow = |last: &str| {
        format!(
            "name: desk\nnodes: {{ a: {{ collect: {{ prompt: Go on., into: x, input: keys, length: 1, timeout: 30s }}, next: b }}, b: {{ hangup: {last} }} }}"
        )
    };
    let harness = answered(&flow("First."), ModemOptions::default());
    fs::write(harness.daemon.data().join("new.yaml"), flow("Second.")).unwrap();
    assert!(
        tipring(
            &harness.daemon.data(),
            &["flow", "save", "new.yaml", "--data", "."]
        )
        .out
        .contains("version 2")
    );
    assert_eq!(
        speak_lines(&harness, &[&dtmf::dial("1")]).said().last(),
        Some("First.")
    );
    harness.call(CallerId::default()).unwrap();
    assert_eq!(
        speak_lines(&harness, &[&dtmf::dial("1")]).said().last(),
        Some("Second.")
    );
}

#[test]
fn a_killed_worker_costs_at_most_a_turn_and_sigterm_lets_the_call_finish() {
    let _cores = lock_cores();
    let [yes] = speech(["Yes, please."]);
    let mut harness = answered(
        "nodes: { a: { collect: { prompt: 'Ready?', into: x, as: yes_no, timeout: 30s }, next: b }, b: { hangup: Good. } }",
        ModemOptions::default(),
    );
    let daemon = harness.daemon.process.id();
    let tasks = fs::read_dir(format!("/proc/{daemon}/task")).unwrap();
    let children: String = tasks
        .filter_map(|task| fs::read_to_string(task.ok()?.path().join("children")).ok())
        .collect();
    assert!(!children.is_empty());
    children
        .split_whitespace()
        .for_each(|pid| kill(Pid::from_raw(pid.parse().unwrap()), Signal::SIGKILL).unwrap());
    kill(Pid::from_raw(daemon as i32), Signal::SIGTERM).unwrap();
    assert_eq!(speak_lines(&harness, &[&yes, &yes]).vars["x"], "yes");
    assert!(eventually(|| harness.daemon.process.try_wait().unwrap()).success());
}

#[test]
fn a_busy_port_is_named_and_nothing_is_stored() {
    let harness = ModemHarness::start(
        program(),
        "nodes: { a: { say: Hello. } }",
        ModemOptions::default(),
    )
    .unwrap();
    let (folder, port) = (
        harness.daemon.data(),
        harness.modem.path().display().to_string(),
    );
    let second = tipring(
        &folder,
        &[
            "run",
            "--data",
            "other",
            "--flow",
            "../flow.yaml",
            "--line",
            &format!("modem:{port}"),
        ],
    );
    assert!(
        second.code == 1 && second.err.contains(&port) && second.err.lines().count() == 1,
        "{}",
        second.err
    );
    assert!(!folder.join("other").exists());
    assert!(
        tipring(&folder, &["run", "--data", "."])
            .err
            .contains("another tipring")
    );
}
