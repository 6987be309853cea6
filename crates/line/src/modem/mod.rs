//! The `modem:` driver, for an ITU-T V.253 voice modem, whose audio travels in its serial stream.

mod call;
mod caller_id;
mod decoder;
mod device;
pub(super) mod dle;
mod pacer;
pub(super) mod profile;
pub(super) mod spec;

use std::time::{Duration, Instant};

use super::driver::{DriverLink, Origin};
use super::ringing::Ringing;
use super::thread::Waker;
use super::{DriverCapabilities, Line, LineError, LineSettings};
use decoder::Report;
use device::Device;
use spec::ModemSpec;

/// How often an idle modem is checked. With a command's timeout and a reset, one that is stuck is
/// back within 10 s.
const HEALTH_PERIOD: Duration = Duration::from_secs(4);

/// Sets the modem up, and starts its driver.
pub(super) fn open(spec: &ModemSpec, settings: LineSettings) -> Result<Line, LineError> {
    let waker = Waker::new()?;
    let device = Device::open(spec, settings.country, waker.clone())?;
    tracing::info!("{}: {}", spec.path, describe(&device));
    let spec = spec.clone();
    Line::start(DriverCapabilities::ANALOG, settings, waker, move |link| {
        drive(device, &spec, link)
    })
}

/// Resets the modem on a port, and says what it is.
pub(super) fn probe(path: &str) -> Result<String, LineError> {
    let spec = ModemSpec {
        path: path.into(),
        init: None,
    };
    let device = Device::open(&spec, Default::default(), Waker::new()?)?;
    Ok(describe(&device))
}

fn describe(device: &Device) -> String {
    let no = if device.has_caller_id { "" } else { "no " };
    let (profile, codec) = (device.profile.name, device.codec.name());
    format!(
        "voice modem \"{}\" ({profile} profile, {codec}, {no}caller ID)",
        device.identity
    )
}

fn drive(mut device: Device, spec: &ModemSpec, mut link: DriverLink) {
    while let Err(fault) = serve(&mut device, &mut link) {
        // Closed first, so that a replugged modem gets its old name back.
        drop(device);
        let reopen =
            |link: &DriverLink| Device::open(spec, link.settings.country, link.waker.clone());
        match link.recover(fault, reopen) {
            Some(reopened) => device = reopened,
            None => return,
        }
    }
}

/// Answers calls until the line is dropped or the modem fails.
fn serve(device: &mut Device, link: &mut DriverLink) -> Result<(), LineError> {
    let started = Instant::now();
    let mut ringing = Ringing::default();
    let mut next_check = started + HEALTH_PERIOD;
    while link.is_open() {
        let now = started.elapsed();
        let mut answer = false;
        for report in device.reports.drain(..) {
            match report {
                Report::Ring => answer |= ringing.ring(now, link.answer_on()),
                Report::Caller(part) => ringing.identify(now, link.status.take_time(part)),
                Report::HandsetLifted => (answer, ringing) = (false, Ringing::default()),
                _ => {}
            }
        }
        let origin = answer.then(|| Origin::Answered(ringing.caller()));
        if let Some(origin) = origin.or_else(|| link.seizure(ringing.is_active(now))) {
            // After a refusal the count stands, so the next ring brings another try.
            if call::run(device, link, origin)? {
                ringing = Ringing::default();
            }
            next_check = Instant::now() + HEALTH_PERIOD;
        } else if device.country != link.settings.country && !ringing.is_active(now) {
            device.set_country(link.settings.country)?;
        } else if Instant::now() < next_check {
            device.receive(next_check)?;
        } else {
            // A command could make the modem miss the caller ID.
            if !ringing.is_active(now) {
                device.check_health()?;
            }
            next_check = Instant::now() + HEALTH_PERIOD;
        }
    }
    Ok(())
}
