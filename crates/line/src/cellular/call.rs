//! One call through a cellular modem, from answering or dialling to hanging up.

use std::time::{Duration, Instant};

use super::channel::Channel;
use super::device::{NETWORK_TIMEOUT, TIMEOUT};
use super::report::{CallState, ListedCall, Urc, has_own_call};
use super::setup::AUDIO_ON;
use crate::audio::SoundCard;
use crate::driver::{DriverLink, Origin, Seizure};
use crate::{LegEnd, LineError};
use tipring_signal::CallerId;

/// The modem does not report every hang-up, so its calls are listed this often.
const LIST_PERIOD: Duration = Duration::from_millis(500);
/// The modem never reports an answer, so its calls are listed this often while we dial.
const DIALLING_PERIOD: Duration = Duration::from_millis(100);
const RING_TIMEOUT: Duration = Duration::from_secs(60);

/// Answers the call that is ringing, and carries it.
pub fn answer(
    channel: &mut Channel,
    link: &mut DriverLink,
    card: &str,
    caller: CallerId,
) -> Result<(), LineError> {
    let card = open_audio(channel, link, card)?;
    // `ATA` is refused if the caller has just given up.
    if !channel.command("ATA", NETWORK_TIMEOUT)?.is_ok() {
        return Ok(());
    }
    let carried = carry(channel, link, card, Origin::Answered(caller));
    hang_up(channel, carried)
}

/// Calls a number, and carries the call if it is answered.
pub fn dial(
    channel: &mut Channel,
    link: &mut DriverLink,
    card: &str,
    number: &str,
    seizure: Seizure,
) -> Result<(), LineError> {
    let carried = match ring(channel, link, card, number, &seizure) {
        Ok(card) => carry(channel, link, card, Origin::Seized(seizure)),
        Err(error @ LineError::NotConnected(_)) => {
            Origin::Seized(seizure).refuse(error);
            Ok(())
        }
        Err(fault) => Err(fault),
    };
    hang_up(channel, carried)
}

/// A call whose sound card has failed must end too, or the caller would be left in silence.
fn hang_up(channel: &mut Channel, carried: Result<(), LineError>) -> Result<(), LineError> {
    if matches!(carried, Ok(()) | Err(LineError::Sound { .. })) {
        if has_own_call(&channel.command("AT+CLCC", TIMEOUT)?) {
            channel.command("AT+CHUP", NETWORK_TIMEOUT)?;
        }
        channel.device.reports.clear();
    }
    carried
}

/// The card is open only in a call, since it need not run outside one.
fn open_audio(
    channel: &mut Channel,
    link: &DriverLink,
    card: &str,
) -> Result<SoundCard, LineError> {
    // Some firmware carries no audio from its second call on, unless this is done again.
    channel.command("AT+QPCMV=0", TIMEOUT)?;
    channel.command(AUDIO_ON, TIMEOUT)?;
    channel.device.reports.clear();
    SoundCard::open(card, link.waker.clone())
}

fn ring(
    channel: &mut Channel,
    link: &mut DriverLink,
    card: &str,
    number: &str,
    seizure: &Seizure,
) -> Result<SoundCard, LineError> {
    // The card is tried now, so that nobody is called for nothing.
    drop(open_audio(channel, link, card)?);
    // The semicolon asks for a voice call.
    channel.command(&format!("ATD{number};"), NETWORK_TIMEOUT)?;
    let (started, mut why) = (Instant::now(), "it was refused or not answered");
    while link.is_open() && !seizure.is_closed() && started.elapsed() < RING_TIMEOUT {
        channel.refuse_dials();
        let calls = channel.poll(DIALLING_PERIOD)?;
        if (channel.device.reports.drain(..)).any(|it| it == Urc::Cleared { busy: true }) {
            why = "the number is busy";
        }
        match calls {
            Some(calls) if has(&calls, CallState::Connected) => {
                return SoundCard::open(card, link.waker.clone());
            }
            Some(calls) if !has(&calls, CallState::Dialling) => break,
            _ => {}
        }
    }
    Err(LineError::NotConnected(why))
}

fn has(calls: &[ListedCall], state: CallState) -> bool {
    calls.iter().any(|call| call.state == state)
}

fn carry(
    channel: &mut Channel,
    link: &mut DriverLink,
    mut card: SoundCard,
    origin: Origin,
) -> Result<(), LineError> {
    while !card.is_settled() {
        channel.poll(LIST_PERIOD)?;
        card.pump(|_, _| ())?;
    }
    let (mut reporter, playback) = link.connect(origin);
    card.play_from(playback)?;
    let mut played_out = None;
    while link.may_continue(&reporter) && played_out.is_none_or(|at| Instant::now() < at) {
        let calls = channel.poll(LIST_PERIOD)?;
        let lost = card.pump(|heard, played| reporter.sample(heard, played))?;
        reporter.skip(lost);
        for report in channel.device.reports.drain(..) {
            match report {
                Urc::Key(key) => reporter.key(key),
                Urc::Cleared { .. } => channel.listed_at = None,
                Urc::Ring => {}
            }
        }
        if calls.is_some_and(|calls| !has(&calls, CallState::Connected)) {
            reporter.end(LegEnd::CallerHungUp);
            break;
        }
        if !reporter.is_released() {
            channel.refuse_dials();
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
