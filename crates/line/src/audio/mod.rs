//! `audio:` drives a line interface through a sound card and a few control lines. With no control
//! lines it is a desk test: one call on a microphone and a speaker.

mod align;
mod call;
mod card;
mod control;
mod convert;
mod debounce;

use std::time::{Duration, Instant};

use cpal::traits::DeviceTrait;

use super::driver::{DriverLink, Origin, Waker};
use super::ringing::Ringing;
use super::{DriverCapabilities, Line, LineError, LineSettings, ProbedDevice};
pub(super) use card::SoundCard;
pub(super) use control::SerialControl;
pub use control::{ControlLines, LineInputs};
use debounce::RingDetector;
use tipring_signal::{CallerId, caller_id};

/// How often the control lines are read. No ring frequency has a period that divides it.
const POLL: Duration = Duration::from_millis(7);

/// Starts a desk test.
pub(super) fn open_desk_test(device: &str, settings: LineSettings) -> Result<Line, LineError> {
    let waker = Waker::new()?;
    let mut card = SoundCard::open(device, waker.clone())?;
    Line::start(
        DriverCapabilities::default(),
        settings,
        waker,
        move |mut link| {
            if let Err(fault) = serve_desk_test(&mut card, &mut link) {
                tracing::warn!("the desk test has ended: {fault}");
            }
        },
    )
}

fn serve_desk_test(card: &mut SoundCard, link: &mut DriverLink) -> Result<(), LineError> {
    // The one call must not be spent before its owner and the device are ready for it.
    while link.is_open() {
        card.pump(|_, _| ())?;
        if link.is_accepting && card.is_settled() {
            return call::run(card, None, link, Origin::Answered(CallerId::default()));
        }
        link.waker.sleep(None, Instant::now() + POLL);
    }
    Ok(())
}

/// Starts answering on a sound device and its control lines.
pub(super) fn open(
    device: &str,
    mut control: Box<dyn ControlLines>,
    settings: LineSettings,
) -> Result<Line, LineError> {
    control.set_hook(false)?;
    let waker = Waker::new()?;
    let mut card = SoundCard::open(device, waker.clone())?;
    let device = device.to_owned();
    Line::start(
        DriverCapabilities::ANALOG,
        settings,
        waker.clone(),
        move |mut link| {
            while let Err(fault) = serve(&mut card, &mut *control, &mut link) {
                // If this is the part that failed, it is tried again below.
                let _ = control.set_hook(false);
                drop(card);
                let reopen = |_: &_| {
                    control
                        .set_hook(false)
                        .and_then(|()| SoundCard::open(&device, waker.clone()))
                };
                match link.recover(fault, reopen) {
                    Some(reopened) => card = reopened,
                    None => return,
                }
            }
        },
    )
}

/// Answers calls until the line is dropped or a device fails.
fn serve(
    card: &mut SoundCard,
    control: &mut dyn ControlLines,
    link: &mut DriverLink,
) -> Result<(), LineError> {
    while let Some(origin) = wait_on_hook(card, control, link)? {
        call::run(card, Some(&mut *control), link, origin)?;
    }
    Ok(())
}

/// Waits on hook for a reason to go off hook. `None` once the line is dropped.
fn wait_on_hook(
    card: &mut SoundCard,
    control: &mut dyn ControlLines,
    link: &mut DriverLink,
) -> Result<Option<Origin>, LineError> {
    let started = Instant::now();
    let mut ringing = Ringing::default();
    let mut bell = RingDetector::default();
    let mut decoder = caller_id::Decoder::new();
    let mut heard = Vec::new();
    while link.is_open() {
        let now = started.elapsed();
        card.pump(|sample, _| heard.push(sample))?;
        let (frames, rest) = heard.as_chunks();
        for message in frames.iter().filter_map(|frame| decoder.push(frame)) {
            ringing.identify(now, link.status.take_time(message));
        }
        heard.drain(..heard.len() - rest.len());
        if bell.push(now, control.sense()?.ring) && ringing.ring(now, link.answer_on()) {
            return Ok(Some(Origin::Answered(ringing.caller())));
        }
        if let Some(origin) = link.seizure(ringing.is_active(now)) {
            return Ok(Some(origin));
        }
        link.waker.sleep(None, Instant::now() + POLL);
    }
    Ok(None)
}

/// Checks that a sound device exists, without opening it.
pub(super) fn check_present(device: &str) -> Result<(), LineError> {
    card::find(device).map(drop)
}

/// The name of every sound device.
pub(super) fn device_names() -> Vec<String> {
    card::devices().into_iter().map(|(name, _)| name).collect()
}

/// The sound devices that can both record and play.
pub(super) fn probe() -> Vec<ProbedDevice> {
    let describe = |(name, device): (String, cpal::Device)| {
        let input = device.default_input_config().ok()?;
        device.default_output_config().ok()?;
        let (rate_hz, channels) = (input.sample_rate(), input.channels());
        let about = format!(
            "sound device \"{device}\" ({rate_hz} Hz, {channels} ch): a desk test, or a line with `,port=`"
        );
        Some(ProbedDevice {
            spec: format!("audio:{name}"),
            usable: true,
            about,
        })
    };
    // ALSA's other names are aliases and filters, which print errors when they are tried.
    let is_distinct = |(name, _): &(String, _)| {
        name.starts_with("hw:") || matches!(name.as_str(), "default" | "pulse" | "pipewire")
    };
    card::devices()
        .into_iter()
        .filter(is_distinct)
        .filter_map(describe)
        .collect()
}
