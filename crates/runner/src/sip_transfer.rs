//! A transfer on a SIP line: by REFER where the peer will, and by a bridge where it will not.
//! The caller's own leg is kept until the other party has them.

use std::time::Duration;

use super::Services;
use tipring_call::AnswerDetector;
use tipring_flow::verbs::Mode;
use tipring_flow::{Exit, MASK, TransferRequest};
use tipring_line::sip::{DialFailure, ReferResult, SipSession};
use tipring_line::{Leg, LegEnd, LegEvent};
use tipring_signal::{CallerId, Country, FRAME_SAMPLES, Tone, tones};

/// Most transfers are over before the caller needs ringing to listen to.
const QUIET_FRAMES: usize = 50;
/// A whole number of every country's ringing cycles.
const RINGING_MS: u64 = 60_000;
/// The longest that anyone is kept waiting for a person who has put us on hold.
const LONGEST_ANNOUNCEMENT: Duration = Duration::from_secs(60);
/// A hang-up is heard a moment before the signalling that says it completed a transfer.
const SIGNALLING_LAG: Duration = Duration::from_millis(200);
/// A bridge that has fallen 200 ms behind drops what waits.
const BRIDGE_LAG_SAMPLES: usize = 1_600;
const LONGEST_BRIDGE: Duration = Duration::from_secs(4 * 3600);

pub(super) enum TransferResult {
    /// With the other party's leg, if the two must be bridged.
    Done(Option<Box<Leg>>),
    Failed(Exit),
    Ended(LegEnd),
}

/// How transfers have used the caller's leg, unseen by the call.
#[derive(Default)]
pub(super) struct LegUsage {
    /// The ringback that was played to the caller.
    pub played_samples: u64,
    /// The last frame that was taken from the leg.
    pub at_sample: u64,
}

pub(super) async fn transfer(
    services: &Services,
    leg: &mut Leg,
    transfer: &TransferRequest,
    usage: &mut LegUsage,
) -> TransferResult {
    let Some(session) = leg.session.clone() else {
        return TransferResult::Failed(Exit::Failed);
    };
    let mut connecting = std::pin::pin!(connect_target(
        services,
        &session,
        transfer,
        leg.caller.clone()
    ));
    let outcome = tokio::select! {
        biased;
        outcome = &mut connecting => outcome,
        end = play_ringback(leg, services.settings.line.country, usage) => {
            return match tokio::time::timeout(SIGNALLING_LAG, connecting).await {
                Ok(Ok(None)) => TransferResult::Done(None),
                _ => TransferResult::Ended(end),
            };
        }
    };
    leg.flush();
    match outcome {
        Ok(other) => TransferResult::Done(other.map(Box::new)),
        Err(DialFailure::Busy) => TransferResult::Failed(Exit::Busy),
        Err(DialFailure::NoAnswer) => TransferResult::Failed(Exit::NoAnswer),
        Err(DialFailure::Failed(cause)) => {
            // The SIP stack may quote an address.
            let numbers = leg.caller.number.iter().chain([&transfer.to]);
            let cause = numbers.fold(cause, |cause, number| cause.replace(number, MASK));
            tracing::warn!("a transfer failed: {cause}");
            TransferResult::Failed(Exit::Failed)
        }
    }
}

/// Gives the other party's leg, unless the peer has joined the two itself.
async fn connect_target(
    services: &Services,
    session: &SipSession,
    transfer: &TransferRequest,
    caller: CallerId,
) -> Result<Option<Leg>, DialFailure> {
    let country = services.settings.line.country;
    if transfer.mode == Mode::Blind {
        return match session.refer(&transfer.to).await {
            ReferResult::Done => Ok(None),
            ReferResult::Failed(dial_failure) => Err(dial_failure),
            ReferResult::Refused => {
                let mut other = session.place(&transfer.to, caller).await?;
                await_ringback(&mut other, country)
                    .await
                    .map(|()| Some(other))
            }
        };
    }
    let speech = async {
        let speech = services.synthesise_in(&transfer.announcement, &transfer.voice);
        let warn = |error: &_| tracing::warn!("a transfer goes unannounced: {error}");
        Ok(speech.await.inspect_err(warn).unwrap_or_default())
    };
    let (mut other, speech) = tokio::try_join!(session.place(&transfer.to, caller), speech)?;
    let announcing = announce(&mut other, &speech, country);
    tokio::time::timeout(LONGEST_ANNOUNCEMENT, announcing)
        .await
        .unwrap_or(Err(DialFailure::NoAnswer))?;
    let Some(replaced) = other.session.clone() else {
        return Ok(Some(other));
    };
    let mut referral = std::pin::pin!(session.refer_replacing(&replaced));
    tokio::select! {
        biased;
        referral = &mut referral => Ok((referral != ReferResult::Done).then_some(other)),
        // Being replaced ends this leg, and so does its owner's hanging up.
        () = async { while !matches!(other.next().await, LegEvent::Ended(_)) {} } => match referral.await {
            ReferResult::Done => Ok(None),
            _ => Err(DialFailure::NoAnswer),
        },
    }
}

/// Plays ringing to the caller until their leg ends.
async fn play_ringback(leg: &mut Leg, country: Country, usage: &mut LegUsage) -> LegEnd {
    let ringing = tones::synthesise(Tone::Ringback, country, RINGING_MS);
    let (mut frames, mut waited) = (ringing.chunks(FRAME_SAMPLES).cycle(), 0);
    loop {
        match leg.next().await {
            LegEvent::Ended(end) => return end,
            LegEvent::Audio { at_sample, .. } => {
                usage.at_sample = at_sample;
                waited += 1;
                // The first frames go together, as a lead that rides out jitter.
                let count = match waited {
                    ..QUIET_FRAMES => 0,
                    QUIET_FRAMES => 20,
                    _ => 1,
                };
                for frame in frames.by_ref().take(count) {
                    usage.played_samples += leg.play(frame) as u64;
                }
            }
            _ => {}
        }
    }
}

fn dial_failure(exit: Exit) -> DialFailure {
    match exit {
        Exit::NoAnswer => DialFailure::NoAnswer,
        Exit::Busy => DialFailure::Busy,
        _ => DialFailure::Failed("a tone answered".into()),
    }
}

/// Waits until a leg that a gateway may have answered is known not to carry a busy tone.
async fn await_ringback(leg: &mut Leg, country: Country) -> Result<(), DialFailure> {
    let mut far_end = AnswerDetector::new(country);
    while !far_end.is_reached() {
        match leg.next().await {
            // A gateway that hears the busy tone first hangs up.
            LegEvent::Ended(_) => return Err(DialFailure::Busy),
            LegEvent::Audio { heard, played, .. } => {
                far_end.push(&heard, &played).map_err(dial_failure)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Lets the person who answered finish their greeting, and then says who is calling.
async fn announce(leg: &mut Leg, speech: &[i16], country: Country) -> Result<(), DialFailure> {
    let (mut far_end, mut is_due, mut sent) = (AnswerDetector::new(country), false, 0);
    loop {
        match leg.next().await {
            // Hanging up on the announcement turns the call down.
            LegEvent::Ended(_) => return Err(DialFailure::Busy),
            LegEvent::Audio {
                heard,
                played,
                taken_samples,
                ..
            } => {
                is_due |= match far_end.push(&heard, &played) {
                    Ok(is_due) => is_due,
                    Err(Exit::NoAnswer) if is_due => true,
                    Err(exit) => return Err(dial_failure(exit)),
                };
                if is_due {
                    sent += leg.play(&speech[sent..]);
                    if taken_samples >= speech.len() as u64 {
                        return Ok(());
                    }
                }
            }
            _ => {}
        }
    }
}

/// Carries sound and keys both ways until either party hangs up.
pub(super) async fn bridge(mut legs: [Leg; 2]) {
    let carry = async {
        loop {
            let [first, second] = &mut legs;
            let (event, to) = tokio::select! {
                event = first.next() => (event, second),
                event = second.next() => (event, first),
            };
            match event {
                LegEvent::Audio { heard, .. } => {
                    if to.queued_samples() > BRIDGE_LAG_SAMPLES {
                        to.flush();
                    }
                    to.play(&heard);
                }
                LegEvent::Key(key) => to.session.iter().for_each(|session| session.press(key)),
                LegEvent::Flashed { .. } => {}
                LegEvent::Ended(_) => return,
            }
        }
    };
    let _overlong = tokio::time::timeout(LONGEST_BRIDGE, carry).await;
}
