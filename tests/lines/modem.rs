//! Tests the `modem:` driver against the emulator, with each chipset and quirk.

use std::path::Path;

use tipring_emulators::{
    Chipset, EmulatedModem, LineEcho, ModemControls, ModemOptions, Pbx, Quirk,
};
use tipring_line::{
    LegEnd, Line, LineError, LineSettings, LineState, NetworkTime, QUEUE_SAMPLES, probe_modem,
};
use tipring_signal::caller_id::CallerIdTime;
use tipring_signal::{CallerId, Country, Tone, dtmf};

use crate::{Call, TIMEOUT, carries, on_ring, onset, soon};

fn caller() -> CallerId {
    CallerId::new("2025550123", "RING OK LTD")
}

fn with(quirks: &[Quirk]) -> ModemOptions {
    ModemOptions {
        quirks: quirks.into(),
        ..ModemOptions::default()
    }
}

fn open(target: impl AsRef<Path>, settings: LineSettings) -> Result<Line, LineError> {
    Line::open(
        &format!("modem:{}", target.as_ref().display())
            .parse()
            .unwrap(),
        settings,
    )
}

fn plug_in(options: ModemOptions, rings: u32) -> (EmulatedModem, Line) {
    let modem = EmulatedModem::open(options).unwrap();
    let line = open(modem.path(), on_ring(rings)).unwrap();
    (modem, line)
}

async fn ring(modem: &EmulatedModem, line: &mut Line) -> Call {
    assert!(
        modem.wait(EmulatedModem::ready, TIMEOUT),
        "{:?}",
        modem.commands()
    );
    await_calls(line).await;
    modem.ring(caller());
    Call::accept(line).await
}

/// Tells the line that somebody is ready for calls.
async fn await_calls(line: &mut Line) {
    let none = tokio::time::timeout(std::time::Duration::ZERO, line.accept());
    assert!(none.await.is_err());
}

fn pass(modem: &EmulatedModem, ms: u64) {
    let until = modem.now_sample() + ms * 8;
    assert!(modem.wait(|modem| modem.now_sample() >= until, TIMEOUT));
}

/// Answers, hears a key, and transfers by flash.
async fn transfers(options: ModemOptions) {
    let (modem, mut line) = plug_in(options, 1);
    let mut call = ring(&modem, &mut line).await;
    modem.press('5');
    call.until_heard("5").await;
    assert!(call.flash().await);
    call.dial("71").await;
    assert_eq!(call.keys, "5");
    drop(call);
    assert!(modem.wait(EmulatedModem::ready, TIMEOUT));
    let mut number: Vec<char> = modem
        .transferred_to()
        .expect("no transfer")
        .chars()
        .collect();
    number.dedup();
    assert_eq!((number, modem.flashes()), (vec!['7', '1'], 1));
}

#[tokio::test]
async fn a_call_is_answered_on_the_set_ring_and_carries_audio_both_ways() {
    let (modem, mut line) = plug_in(with(&[Quirk::DoubleRing]), 2);
    let rang_at = modem.now_sample();
    modem.set_clock(jiff::civil::date(2027, 10, 15).at(13, 10, 0, 0));
    let mut call = ring(&modem, &mut line).await;
    assert!(modem.now_sample() - rang_at >= 16_000);
    assert_eq!(call.leg.caller, caller());
    let told = line.time().borrow().map(|told| told.time);
    assert_eq!(
        told,
        CallerIdTime::parse(b"10151310").map(NetworkTime::CallerId)
    );
    modem.say(&dtmf::dial("42"));
    call.dial("987").await;
    call.until_heard("42").await;
    call.until(|call| call.taken == call.accepted).await;
    modem.hang_up();
    assert_eq!(call.ended().await, LegEnd::CallerHungUp);
    assert!(modem.wait(EmulatedModem::ready, TIMEOUT));
    assert!(carries(&modem.heard(), "987") && carries(&call.played, "987"));
}

#[tokio::test]
async fn the_echo_reference_is_never_later_than_its_echo() {
    let echo = Some(LineEcho {
        loss_db: 0.0,
        delay_ms: 0,
    });
    let (modem, mut line) = plug_in(
        ModemOptions {
            echo,
            ..ModemOptions::default()
        },
        1,
    );
    let mut call = ring(&modem, &mut line).await;
    call.listen(100).await;
    call.dial("1").await;
    call.until_heard("1").await;
    assert!(onset(&call.played) <= onset(&call.heard));
}

#[tokio::test]
async fn a_flush_drops_queued_audio_and_counts_it_as_taken() {
    let (modem, mut line) = plug_in(ModemOptions::default(), 1);
    let mut call = ring(&modem, &mut line).await;
    let late_key = [vec![0; QUEUE_SAMPLES - 800], dtmf::dial("12")].concat();
    assert_eq!(call.leg.play(&late_key), QUEUE_SAMPLES);
    call.leg.flush();
    call.dial("3").await;
    call.until(|call| call.taken == call.accepted + QUEUE_SAMPLES as u64)
        .await;
    drop((call, line));
    assert!(carries(&modem.heard(), "3"));
}

#[tokio::test]
async fn a_stream_that_the_modem_ends_by_itself_is_restarted() {
    let (modem, mut line) = plug_in(ModemOptions::default(), 1);
    let mut call = ring(&modem, &mut line).await;
    modem.end_stream();
    call.listen(200).await;
    modem.press('8');
    call.until_heard("8").await;
}

#[tokio::test]
async fn a_conexant_transfers() {
    transfers(ModemOptions::default()).await;
}

#[tokio::test]
async fn a_usrobotics_with_a_false_handset_and_repeated_keys_transfers() {
    transfers(ModemOptions {
        chipset: Chipset::UsRobotics,
        ..with(&[Quirk::FalseHandset, Quirk::RepeatedKeys])
    })
    .await;
}

#[tokio::test]
async fn a_half_duplex_modem_with_linear_audio_transfers() {
    transfers(ModemOptions {
        chipset: Chipset::Generic,
        ..with(&[Quirk::HalfDuplex])
    })
    .await;
}

#[tokio::test]
async fn a_modem_left_streaming_that_needs_three_dles_and_has_no_vts_transfers() {
    transfers(with(&[
        Quirk::LeftStreaming,
        Quirk::ThreeDles,
        Quirk::NoVts,
    ]))
    .await;
}

#[tokio::test]
async fn a_modem_that_misses_a_pick_up_and_has_no_flash_command_transfers() {
    transfers(with(&[
        Quirk::MissedPickUp,
        Quirk::NoVts,
        Quirk::NoDialFlash,
    ]))
    .await;
}

#[tokio::test]
async fn half_duplex_reports_keys_over_a_prompt_and_listens_after_it() {
    let (modem, mut line) = plug_in(with(&[Quirk::HalfDuplex]), 1);
    let mut call = ring(&modem, &mut line).await;
    call.dial("123").await;
    modem.press('9');
    call.until(|call| call.keys == "9" && call.taken == call.accepted)
        .await;
    assert!(modem.wait(
        |m| m.streaming() && m.commands().last().unwrap() == "AT+VRX",
        TIMEOUT
    ));
    call.heard.clear();
    modem.say(&dtmf::dial("46"));
    call.until_heard("46").await;
    assert!(carries(&modem.heard(), "123"));
}

#[tokio::test]
async fn a_busy_extension_is_heard_and_the_caller_taken_back() {
    let (modem, mut line) = plug_in(
        ModemOptions {
            pbx: Pbx::Busy,
            ..ModemOptions::default()
        },
        1,
    );
    let mut call = ring(&modem, &mut line).await;
    assert!(call.flash().await);
    call.dial("7").await;
    // The modem's own report of the tone must not end a call that is being transferred.
    modem.report(b'b');
    soon(async {
        while !tipring_signal::decode(&call.heard)
            .tones
            .contains(&Tone::Busy)
        {
            call.listen(500).await;
        }
    })
    .await;
    assert!(call.flash().await);
    drop((call, line));
    assert_eq!((modem.dialled().len(), modem.transferred_to()), (1, None));
}

#[tokio::test]
async fn a_lifted_handset_or_a_reported_tone_frees_the_line() {
    let (modem, mut line) = plug_in(ModemOptions::default(), 1);
    let mut call = ring(&modem, &mut line).await;
    modem.lift_handset();
    assert_eq!(call.ended().await, LegEnd::HandsetLifted);
    let mut call = ring(&modem, &mut line).await;
    modem.report(b'b');
    assert_eq!(call.ended().await, LegEnd::CallerHungUp);
    assert!(modem.wait(EmulatedModem::ready, TIMEOUT));
}

#[tokio::test]
async fn a_call_that_stops_ringing_is_never_answered() {
    let (modem, mut line) = plug_in(
        ModemOptions {
            ring_period_ms: 60_000,
            ..ModemOptions::default()
        },
        2,
    );
    await_calls(&mut line).await;
    modem.ring(caller());
    pass(&modem, 1000);
    modem.hang_up();
    line.configure(on_ring(1));
    pass(&modem, 1000);
    assert!(matches!(soon(line.seize()).await, Err(LineError::InUse)));
    assert!(!modem.commands().contains(&"AT+VLS=1".into()));
}

#[tokio::test]
async fn a_line_is_left_on_hook_until_somebody_is_ready_for_calls() {
    let (modem, mut line) = plug_in(ModemOptions::default(), 1);
    modem.ring(caller());
    pass(&modem, 1000);
    assert!(!modem.commands().contains(&"AT+VLS=1".into()));
    Call::accept(&mut line).await.listen(100).await;
}

#[tokio::test]
async fn a_modem_that_reports_no_ring_is_not_answered_on_caller_id_alone() {
    let (modem, mut line) = plug_in(with(&[Quirk::NoRing]), 1);
    await_calls(&mut line).await;
    modem.ring(caller());
    pass(&modem, 1500);
    assert!(modem.ready());
}

#[tokio::test]
async fn caller_id_is_unlocked_by_the_specs_command_and_kept_from_before_the_first_ring() {
    let modem = EmulatedModem::open(with(&[Quirk::CallerIdLocked, Quirk::CallerIdFirst])).unwrap();
    let settings = LineSettings {
        country: Country::Gb,
        ..on_ring(1)
    };
    let mut line = open(modem.path(), settings).unwrap();
    assert_eq!(
        ring(&modem, &mut line).await.leg.caller,
        CallerId::default()
    );
    drop(line);
    let mut line = open(
        format!("{},init=AT!4886=00", modem.path().display()),
        settings,
    )
    .unwrap();
    assert_eq!(ring(&modem, &mut line).await.leg.caller, caller());
    assert!(modem.commands().contains(&"AT+GCI=B4".into()));
}

#[tokio::test]
async fn a_seized_line_has_dial_tone_and_is_put_on_hook_when_dropped() {
    let (modem, mut line) = plug_in(ModemOptions::default(), 1);
    drop(soon(line.seize()).await.unwrap());
    let mut call = Call::new(soon(line.seize()).await.unwrap());
    assert!(matches!(soon(line.seize()).await, Err(LineError::InUse)));
    call.listen(1800).await;
    assert_eq!(tipring_signal::decode(&call.heard).tones, [Tone::Dial]);
    drop(line);
    assert!(!modem.off_hook());
    assert_eq!(call.ended().await, LegEnd::DeviceLost);
}

#[tokio::test]
async fn a_modem_that_is_unplugged_or_sticks_in_a_call_comes_back() {
    let (modem, mut line) = plug_in(ModemOptions::default(), 1);
    let mut call = ring(&modem, &mut line).await;
    modem.unplug().unwrap();
    assert_eq!(call.ended().await, LegEnd::DeviceLost);
    assert!(matches!(
        soon(line.seize()).await,
        Err(LineError::OutOfService)
    ));
    let mut state = line.state();
    let is_missing =
        |it: &_| matches!(it, LineState::Down(cause) if cause.contains("plug the device in"));
    soon(state.wait_for(is_missing)).await.unwrap();
    modem.replug().unwrap();
    let mut call = ring(&modem, &mut line).await;
    assert_eq!(*state.borrow(), LineState::Ready);
    modem.stick();
    assert_eq!(call.ended().await, LegEnd::DeviceLost);
    ring(&modem, &mut line).await.listen(100).await;
}

#[tokio::test]
async fn an_idle_modem_that_sticks_or_restarts_comes_back() {
    let mut lines = [EmulatedModem::stick, EmulatedModem::restart].map(|fail| {
        let (modem, line) = plug_in(ModemOptions::default(), 1);
        fail(&modem);
        assert!(!modem.ready());
        (modem, line)
    });
    for (modem, line) in &mut lines {
        ring(modem, line).await.listen(100).await;
    }
}

#[test]
fn a_port_that_cannot_serve_gets_one_clear_error() {
    let error = |path: &Path| open(path, on_ring(1)).unwrap_err();
    let (modem, _line) = plug_in(ModemOptions::default(), 1);
    assert!(matches!(error(modem.path()), LineError::Busy(_)));
    assert!(matches!(
        error(&modem.path().with_file_name("absent")),
        LineError::Missing(_)
    ));
    assert!(matches!(
        error(tempfile::NamedTempFile::new().unwrap().path()),
        LineError::Port { .. }
    ));
    let data_only = EmulatedModem::open(with(&[Quirk::DataOnly])).unwrap();
    assert!(
        error(data_only.path())
            .to_string()
            .contains("has no voice mode")
    );
    let silent = nix::pty::openpty(None, None).unwrap();
    assert!(matches!(
        error(&nix::unistd::ttyname(&silent.slave).unwrap()),
        LineError::NoModem(_)
    ));
    let fussy = EmulatedModem::open(ModemOptions::default()).unwrap();
    let target = format!("{},init=AT+NONE", fussy.path().display());
    assert!(matches!(
        error(target.as_ref()),
        LineError::InitRefused { .. }
    ));
}

#[test]
fn probing_finds_each_profile_and_its_codec() {
    for (chipset, expected) in [
        (Chipset::Conexant, "Conexant profile, mu-law"),
        (Chipset::UsRobotics, "USRobotics profile, mu-law"),
        (Chipset::Generic, "generic V.253 profile, 8-bit linear"),
    ] {
        let modem = EmulatedModem::open(ModemOptions {
            chipset,
            ..ModemOptions::default()
        })
        .unwrap();
        let found = probe_modem(modem.path().to_str().unwrap());
        assert!(
            found.usable && found.to_string().contains(expected),
            "{found}"
        );
    }
}
