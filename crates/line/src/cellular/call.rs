//! One call through a cellular modem, from answering or dialling to hanging up.

use std::time::{Duration, Instant};

use super::device::{NETWORK_PATIENCE, PATIENCE};
use super::report::{Listed, Report, State, holds_call};
use super::setup::AUDIO_ON;
use super::station::Station;
use crate::audio::Card;
use crate::driver::{Link, Origin, Seizure};
use crate::{End, LineError};
use tipring_signal::CallerId;

/// Not every end of a call is reported, so the modem is asked this often.
const LIST_PERIOD: Duration = Duration::from_millis(500);
/// No report says that the far end has answered.
const DIALLING_PERIOD: Duration = Duration::from_millis(100);
const LONGEST_RINGING: Duration = Duration::from_secs(60);

/// Answers the call that is ringing, and carries it.
pub fn answer(
    station: &mut Station,
    link: &mut Link,
    card: &str,
    caller: CallerId,
) -> Result<(), LineError> {
    let card = open_audio(station, link, card)?;
    // It is refused if the caller has just given up.
    if !station.command("ATA", NETWORK_PATIENCE)?.is_ok() {
        return Ok(());
    }
    let carried = carry(station, link, card, Origin::Answered(caller));
    hang_up(station, carried)
}

/// Calls a number, and carries the call if it is answered.
pub fn dial(
    station: &mut Station,
    link: &mut Link,
    card: &str,
    number: &str,
    seizure: Seizure,
) -> Result<(), LineError> {
    let carried = match ring(station, link, card, number, &seizure) {
        Ok(card) => carry(station, link, card, Origin::Seized(seizure)),
        Err(error @ LineError::NotConnected(_)) => {
            Origin::Seized(seizure).refuse(error);
            Ok(())
        }
        Err(fault) => Err(fault),
    };
    hang_up(station, carried)
}

/// A call whose sound card has failed must end too, or the caller would be left in silence.
fn hang_up(station: &mut Station, carried: Result<(), LineError>) -> Result<(), LineError> {
    if matches!(carried, Ok(()) | Err(LineError::Sound { .. })) {
        if holds_call(&station.command("AT+CLCC", PATIENCE)?) {
            station.command("AT+CHUP", NETWORK_PATIENCE)?;
        }
        station.device.reports.clear();
    }
    carried
}

/// The card is open only in a call, since it need not run outside one.
fn open_audio(station: &mut Station, link: &Link, card: &str) -> Result<Card, LineError> {
    // Some firmware carries no audio from its second call on, unless this is done again.
    station.command("AT+QPCMV=0", PATIENCE)?;
    station.command(AUDIO_ON, PATIENCE)?;
    station.device.reports.clear();
    Card::open(card, link.waker.clone())
}

fn ring(
    station: &mut Station,
    link: &mut Link,
    card: &str,
    number: &str,
    seizure: &Seizure,
) -> Result<Card, LineError> {
    // The card is tried now, so that nobody is called for nothing.
    drop(open_audio(station, link, card)?);
    // The semicolon asks for a voice call.
    station.command(&format!("ATD{number};"), NETWORK_PATIENCE)?;
    let (started, mut why) = (Instant::now(), "it was refused or not answered");
    while link.is_open() && !seizure.is_closed() && started.elapsed() < LONGEST_RINGING {
        station.refuse_dials();
        let calls = station.work(DIALLING_PERIOD)?;
        if (station.device.reports.drain(..)).any(|it| it == Report::Cleared { busy: true }) {
            why = "the number is busy";
        }
        match calls {
            Some(calls) if has(&calls, State::Connected) => {
                return Card::open(card, link.waker.clone());
            }
            Some(calls) if !has(&calls, State::Dialling) => break,
            _ => {}
        }
    }
    Err(LineError::NotConnected(why))
}

fn has(calls: &[Listed], state: State) -> bool {
    calls.iter().any(|call| call.state == state)
}

fn carry(
    station: &mut Station,
    link: &mut Link,
    mut card: Card,
    origin: Origin,
) -> Result<(), LineError> {
    while !card.is_settled() {
        station.work(LIST_PERIOD)?;
        card.pump(|_, _| ())?;
    }
    let (mut reporter, playback) = link.connect(origin);
    card.play_from(playback)?;
    let mut played_out = None;
    while link.may_continue(&reporter) && played_out.is_none_or(|at| Instant::now() < at) {
        let calls = station.work(LIST_PERIOD)?;
        let lost = card.pump(|heard, played| reporter.sample(heard, played))?;
        reporter.skip(lost);
        for report in station.device.reports.drain(..) {
            match report {
                Report::Key(key) => reporter.key(key),
                Report::Cleared { .. } => station.listed_at = None,
                Report::Ring => {}
            }
        }
        if calls.is_some_and(|calls| !has(&calls, State::Connected)) {
            reporter.end(End::CallerHungUp);
            break;
        }
        if !reporter.is_released() {
            station.refuse_dials();
        }
        if reporter.is_flash_due() {
            reporter.flashed(false);
        }
        if reporter.is_finished() {
            played_out.get_or_insert(Instant::now() + card.output_delay());
        }
    }
    Ok(())
}
