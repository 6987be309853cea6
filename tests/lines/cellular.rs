//! Tests the `cellular:` driver against its emulator, with PulseAudio as the modem's sound card.

use tipring_call::{CallOutcome, CallRecord};
use tipring_demo::DaemonProcess;
use tipring_emulators::CellularModem;
use tipring_line::{
    DriverCapabilities, LegEnd, Line, LineError, LineState, NetworkTime, TextError,
};
use tipring_signal::dtmf;

use crate::pulse::Pulse;
use crate::{Call, TIMEOUT, carries, on_ring, soon};

const TO: &str = "+15551234567";
const HELLO: &str = "0001000B915155214365F7000005E8329BFD06";

fn open(modem: &CellularModem) -> Result<Line, LineError> {
    let spec = format!("cellular:{},audio=default", modem.path().display());
    Line::open(&spec.parse().unwrap(), on_ring(1))
}

/// In the child process, a line in service.
fn plugged_in() -> Option<(Pulse, CellularModem, Line)> {
    let pulse = Pulse::in_child(8000, 1)?;
    let modem = CellularModem::open().unwrap();
    let line = open(&modem).unwrap();
    Some((pulse, modem, line))
}

#[tokio::test]
async fn a_call_carries_audio_keys_and_a_text_and_ends_from_either_side() {
    let Some((pulse, modem, mut line)) = plugged_in() else {
        return;
    };
    let (recording, cellular) = (pulse.record(), line.cellular().unwrap().clone());
    assert_eq!(line.capabilities(), DriverCapabilities::default());
    modem.ring(TO);
    let mut call = Call::accept(&mut line).await;
    assert_eq!(call.leg.caller.number.as_deref(), Some(TO));
    assert!(modem.in_call());
    pulse.say(&[vec![0; 1600], dtmf::dial("42")].concat());
    call.until_heard("42").await;

    // A second caller who gives up, while a text is with the network, ends neither.
    let meanwhile = async {
        call.listen(150).await;
        modem.report("NO CARRIER");
        modem.press('#');
        call.until(|call| call.keys == "#").await;
    };
    let (sent, ()) = tokio::join!(cellular.send_text(TO, "hello"), meanwhile);
    assert_eq!((sent, modem.texts()), (Ok(()), vec![HELLO.to_owned()]));
    assert!(matches!(cellular.dial("7").await, Err(LineError::InUse)));
    assert!(!call.flash().await);
    call.dial("987").await;
    drop(call);
    assert!(modem.wait(CellularModem::ready, TIMEOUT));
    assert!(recording.wait(|heard| carries(heard, "987")));

    for report in ["NO CARRIER", ""] {
        modem.ring("");
        let mut call = Call::accept(&mut line).await;
        assert_eq!(call.leg.caller.number, None);
        modem.hang_up(report);
        assert_eq!(call.ended().await, LegEnd::CallerHungUp);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_is_placed_and_one_that_fails_says_why() {
    let Some((_pulse, modem, line)) = plugged_in() else {
        return;
    };
    let dial = |number: &'static str| {
        let (cellular, before) = (line.cellular().unwrap().clone(), modem.dialled().len());
        let call = tokio::spawn(async move { cellular.dial(number).await });
        assert!(modem.wait(|modem| modem.dialled().len() > before, TIMEOUT));
        call
    };
    let busy = dial("5550100");
    modem.hang_up("BUSY");
    let error = soon(busy).await.unwrap().unwrap_err();
    assert!(error.to_string().contains("busy"), "{error}");

    dial("5550101").abort();
    assert!(modem.wait(CellularModem::ready, TIMEOUT));

    let answered = dial(TO);
    modem.answer();
    Call::new(soon(answered).await.unwrap().unwrap())
        .listen(200)
        .await;
    assert!(modem.wait(CellularModem::ready, TIMEOUT));
    assert!(line.cellular().unwrap().dial("1;+CFUN=0").await.is_err());
    assert_eq!(modem.dialled(), ["5550100", "5550101", TO]);
}

#[tokio::test]
async fn a_text_that_fails_says_whether_it_may_be_tried_again() {
    let Some((_pulse, modem, line)) = plugged_in() else {
        return;
    };
    let (cellular, long) = (line.cellular().unwrap(), "ж".repeat(150));
    assert_eq!(soon(cellular.send_text(TO, &long)).await, Ok(()));
    assert_eq!(modem.texts().len(), 3);
    let fail = async |taken, cause| {
        modem.refuse_texts_after(taken, cause);
        soon(cellular.send_text(TO, &long)).await.unwrap_err()
    };
    assert!(matches!(fail(0, 331).await, TextError::Later(_)));
    assert!(matches!(fail(0, 1).await, TextError::Refused(_)));
    assert!(matches!(fail(0, 332).await, TextError::Unknown(_)));
    assert!(matches!(fail(1, 331).await, TextError::Unknown(_)));
}

#[tokio::test]
async fn a_modem_or_its_sound_card_that_vanishes_in_a_call_comes_back() {
    let Some((mut pulse, modem, mut line)) = plugged_in() else {
        return;
    };
    modem.ring(TO);
    let mut call = Call::accept(&mut line).await;
    modem.unplug().unwrap();
    assert_eq!(call.ended().await, LegEnd::DeviceLost);
    let unsent = soon(line.cellular().unwrap().send_text(TO, "hello")).await;
    assert!(matches!(unsent, Err(TextError::Later(_))));
    modem.replug().unwrap();
    assert!(modem.wait(CellularModem::ready, TIMEOUT));

    modem.ring(TO);
    let mut call = Call::accept(&mut line).await;
    pulse.unplug();
    assert_eq!(call.ended().await, LegEnd::DeviceLost);
    assert!(modem.wait(|modem| !modem.in_call(), TIMEOUT));
    pulse.replug();
    modem.ring(TO);
    Call::accept(&mut line).await.listen(100).await;
    assert!(modem.texts().is_empty());
}

#[tokio::test]
async fn a_modem_that_sticks_or_has_no_network_is_down_and_comes_back() {
    let Some((_pulse, modem, mut line)) = plugged_in() else {
        return;
    };
    let told = soon(line.time().wait_for(Option::is_some))
        .await
        .unwrap()
        .unwrap();
    assert!(matches!(told.time, NetworkTime::Cellular(time) if time <= jiff::Timestamp::now()));
    let mut state = line.state();
    let mut down = async |words| {
        let is_down = |it: &_| matches!(it, LineState::Down(cause) if cause.contains(words));
        soon(state.wait_for(is_down)).await.unwrap();
    };
    modem.ring(TO);
    let mut call = Call::accept(&mut line).await;
    modem.set_stuck(true);
    assert_eq!(call.ended().await, LegEnd::DeviceLost);
    down("no modem answers").await;
    modem.set_coverage(false);
    modem.set_stuck(false);
    down("not on a network").await;
    assert!(!modem.in_call());
    modem.set_coverage(true);
    modem.ring(TO);
    Call::accept(&mut line).await.listen(100).await;
    assert_eq!(*line.state().borrow(), LineState::Ready);
}

#[test]
fn a_missing_sim_is_named() {
    let modem = CellularModem::open().unwrap();
    modem.remove_sim();
    let error = open(&modem).unwrap_err().to_string();
    assert!(error.contains("no SIM"), "{error}");
}

const BOOKING: &str = "name: booking
dial: '5550199'
nodes:
  ask: { collect: { prompt: Key your code., into: code, input: keys, length: 2, timeout: 30s }, next: through }
  through: { transfer: { to: '7001' }, failed: text }
  text: { sms: { text: hello, via: cellular }, next: bye }
  bye: { hangup: Goodbye. }";

#[test]
fn the_daemon_takes_a_whole_call_texts_the_caller_and_places_a_call() {
    let (pulse, modem) = (Pulse::start(8000, 1), CellularModem::open().unwrap());
    let recording = pulse.record();
    let spec = format!("cellular:{},audio=default", modem.path().display());
    let program = env!("CARGO_BIN_EXE_tipring").as_ref();
    let daemon = DaemonProcess::start(program, &spec, BOOKING, &pulse.env()).unwrap();
    modem.ring(TO);
    assert!(recording.wait(|heard| heard.iter().any(|sample| sample.unsigned_abs() > 500)));
    modem.press('4');
    pulse.say(&[vec![0; 1600], dtmf::dial("2")].concat());
    let is_over = |modem: &CellularModem| {
        modem.ready()
            && daemon
                .last_call()
                .is_ok_and(|it| it.outcome == CallOutcome::Hangup)
    };
    assert!(modem.wait(is_over, TIMEOUT), "{}", daemon.log());
    let record = daemon.last_call().unwrap();
    assert_eq!(record.vars["code"], "42");
    assert_eq!(record.said().last(), Some("Goodbye."));
    let is_sent = |modem: &CellularModem| modem.texts() == [HELLO];
    assert!(modem.wait(is_sent, TIMEOUT), "{record:#?}");

    std::thread::scope(|scope| {
        scope.spawn(|| crate::daemon::run(&daemon, &["dial", "booking"]));
        assert!(modem.wait(|modem| modem.dialled() == ["5550199"], TIMEOUT));
        modem.answer();
        let is_asking =
            |call: CallRecord| call.outcome == CallOutcome::Unfinished && call.path == ["ask"];
        assert!(modem.wait(|_| daemon.last_call().is_ok_and(is_asking), TIMEOUT));
        "73".chars().for_each(|key| modem.press(key));
    });
    assert_eq!(daemon.last_call().unwrap().vars["code"], "73");
    assert!(modem.wait(CellularModem::ready, TIMEOUT));
}
