//! The `audio:` driver: a line interface on a sound card and a few control lines. With no control lines it is a
//! desk test: one call on a microphone and a speaker.

mod align;
mod call;
mod card;
mod control;
mod convert;
mod debounce;
pub(super) mod spec;

use std::time::{Duration, Instant};

use cpal::traits::DeviceTrait;

use super::driver::{DriverLink, Origin};
use super::ringing::Ringing;
use super::thread::Waker;
use super::{DriverCapabilities, Line, LineError, LineSettings};
pub(super) use card::SoundCard;
use control::SerialControl;
pub use control::{ControlLines, LineInputs};
use debounce::RingDetector;
use spec::AudioSpec;
use tipring_signal::{CallerId, RATE_HZ, caller_id};

const PERIOD_MS: u32 = 20;
/// A sound device's period in line samples. It buffers two.
const PERIOD_SAMPLES: usize = (RATE_HZ * PERIOD_MS / 1000) as usize;
/// How often the control lines are read. No ring frequency has a period that divides it.
const POLL: Duration = Duration::from_millis(7);

pub(super) fn open(spec: &AudioSpec, settings: LineSettings) -> Result<Line, LineError> {
    let Some(wiring) = &spec.wiring else {
        return open_desk_test(&spec.device, settings);
    };
    // Opening the port takes an uninverted hook off for a moment, which retries must not repeat.
    if !wiring.hook.inverted {
        card::find(&spec.device)?;
    }
    let control = Box::new(SerialControl::open(wiring)?);
    open_wired(&spec.device, control, settings)
}

fn open_desk_test(device: &str, settings: LineSettings) -> Result<Line, LineError> {
    let waker = Waker::new()?;
    let mut card = SoundCard::open(device, waker.clone())?;
    let drive = move |mut link| {
        if let Err(fault) = serve_desk_test(&mut card, &mut link) {
            tracing::warn!("the desk test has ended: {fault}");
        }
    };
    Line::start(DriverCapabilities::default(), settings, waker, drive)
}

fn serve_desk_test(card: &mut SoundCard, link: &mut DriverLink) -> Result<(), LineError> {
    // A desk test has only one call, so it waits until `Line::accept` and the device are both ready.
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
pub(super) fn open_wired(
    device: &str,
    mut control: Box<dyn ControlLines>,
    settings: LineSettings,
) -> Result<Line, LineError> {
    control.set_hook(false)?;
    let waker = Waker::new()?;
    let mut card = SoundCard::open(device, waker.clone())?;
    let device = device.to_owned();
    let drive = move |mut link| {
        while let Err(fault) = serve(&mut card, &mut *control, &mut link) {
            // If this is the part that failed, it is tried again below.
            let _ = control.set_hook(false);
            drop(card);
            let reopen = |link: &DriverLink| {
                control.set_hook(false)?;
                SoundCard::open(&device, link.waker.clone())
            };
            match link.recover(fault, reopen) {
                Some(reopened) => card = reopened,
                None => return,
            }
        }
    };
    Line::start(DriverCapabilities::ANALOG, settings, waker, drive)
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
    let mut ring_detector = RingDetector::default();
    let mut decoder = caller_id::Decoder::default();
    let mut heard = Vec::new();
    while link.is_open() {
        let now = started.elapsed();
        card.pump(|sample, _| heard.push(sample))?;
        let (frames, rest) = heard.as_chunks();
        for message in frames.iter().filter_map(|frame| decoder.push(frame)) {
            ringing.identify(now, link.status.take_time(message));
        }
        heard.drain(..heard.len() - rest.len());
        if ring_detector.push(now, control.sense()?.ring) && ringing.ring(now, link.answer_on()) {
            return Ok(Some(Origin::Answered(ringing.caller())));
        }
        if let Some(origin) = link.seizure(ringing.is_active(now)) {
            return Ok(Some(origin));
        }
        link.waker.sleep(None, Instant::now() + POLL);
    }
    Ok(None)
}

/// The name of every sound device.
pub(super) fn device_names() -> Vec<String> {
    card::devices().into_iter().map(|(name, _)| name).collect()
}

/// The name and description of each sound device that can both record and play.
pub(super) fn probe() -> Vec<(String, String)> {
    let describe = |(name, device): (String, cpal::Device)| {
        let input = device.default_input_config().ok()?;
        device.default_output_config().ok()?;
        let (rate_hz, channels) = (input.sample_rate(), input.channels());
        let about = format!(
            "sound device \"{device}\" ({rate_hz} Hz, {channels} ch): a desk test, or a line with `,port=`"
        );
        Some((name, about))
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
