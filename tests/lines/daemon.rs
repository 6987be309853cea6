//! Tests when the real daemon answers an analog line, and when it hangs up.

use std::process::Command;

use tipring_call::{CallOutcome, CallRecord};
use tipring_demo::{DaemonProcess, ModemHarness};
use tipring_emulators::{EmulatedModem, ModemControls, ModemOptions};
use tipring_line::emulator::Firmware;
use tipring_signal::{CallerId, dtmf};

use crate::TIMEOUT;

const TRANSFER: &str = "nodes:
  ask: { collect: { prompt: Go., into: key, input: keys, length: 1, timeout: 30s }, next: through }
  through: { transfer: '7001' }";

fn start(flow: &str) -> ModemHarness {
    let program = env!("CARGO_BIN_EXE_tipring").as_ref();
    ModemHarness::start(program, flow, ModemOptions::default()).unwrap()
}

/// Runs a command on the daemon's data.
pub fn run(daemon: &DaemonProcess, words: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
    let output = command.arg("--data").arg(daemon.data()).args(words);
    let output = output.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn ring(harness: &ModemHarness, number: &str) {
    assert!(harness.modem.wait(EmulatedModem::ready, TIMEOUT));
    harness.modem.ring(CallerId::new(number, ""));
    assert!(
        harness.modem.wait(EmulatedModem::streaming, TIMEOUT),
        "{}",
        harness.daemon.log()
    );
}

/// The latest call, once this holds of it.
fn logged(harness: &ModemHarness, holds: impl Fn(&CallRecord) -> bool) -> CallRecord {
    let is_logged = |_: &EmulatedModem| harness.daemon.last_call().is_ok_and(|call| holds(&call));
    assert!(
        harness.modem.wait(is_logged, TIMEOUT),
        "{:#?}",
        harness.daemon.last_call()
    );
    harness.daemon.last_call().unwrap()
}

#[test]
fn a_transfer_that_rings_back_goes_to_a_message_and_a_killed_daemon_frees_the_line() {
    let mut harness = start(TRANSFER);
    ring(&harness, "2025550123");
    harness.modem.press('1');
    logged(&harness, |call| call.outcome == CallOutcome::Transfer);
    assert!(
        harness
            .modem
            .wait(|_| harness.daemon.log().contains("ended in"), TIMEOUT)
    );
    ring(&harness, "7001");
    let call = logged(&harness, |call| {
        call.outcome == CallOutcome::Unfinished && call.said().count() > 0
    });
    assert!(!call.path.contains(&"ask".into()), "{call:#?}");
    assert!(
        call.said().any(|line| line.contains("message")),
        "{call:#?}"
    );

    assert!(harness.modem.off_hook());
    harness.daemon.process.kill().unwrap();
    assert!(harness.modem.wait(|modem| !modem.off_hook(), TIMEOUT));
}

#[test]
fn the_demo_s_modem_survives_a_transfer_and_hangs_up_when_the_daemon_dies() {
    let program = env!("CARGO_BIN_EXE_tipring").as_ref();
    let mut harness = ModemHarness::start(program, TRANSFER, Firmware::default()).unwrap();
    ring(&harness, "2025550123");
    harness.modem.say(&dtmf::dial("1"));
    logged(&harness, |call| {
        call.said().any(|line| line.contains("message"))
    });
    assert!(harness.modem.off_hook());
    harness.daemon.process.kill().unwrap();
    assert!(harness.modem.wait(|it| !it.off_hook(), TIMEOUT / 10));
}

#[test]
fn a_closed_office_answers_on_its_own_ring() {
    let harness = start(TRANSFER);
    run(&harness.daemon, &["settings", "set", "line.rings", "20"]);
    run(
        &harness.daemon,
        &["settings", "set", "site.rings_when_closed", "1"],
    );
    harness.modem.ring(CallerId::default());
    let after_three_rings = harness.modem.now_sample() + 5 * 8000;
    assert!(
        harness
            .modem
            .wait(|modem| modem.now_sample() > after_three_rings, TIMEOUT)
    );
    assert!(!harness.modem.off_hook());
    let another_day = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(72);
    let hours = format!("{{ {}: 09:00-17:00 }}", another_day.strftime("%a")).to_lowercase();
    run(&harness.daemon, &["settings", "set", "site.hours", &hours]);
    // The twentieth ring would come after 38 s.
    assert!(harness.modem.wait(EmulatedModem::streaming, TIMEOUT / 2));
}
