//! The `cellular:` driver, for a Quectel EC25-class modem: calls and SMS by AT commands, and audio through the
//! modem's own USB sound card.

mod call;
mod channel;
mod device;
mod pdu;
mod report;
mod setup;
pub(super) mod spec;

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::audio::SoundCard;
use super::driver::{DriverLink, Origin};
use super::ringing::Ringing;
use super::thread::Waker;
use super::{DriverCapabilities, Gains, Leg, Line, LineError, LineSettings, LineState};
use channel::{Channel, Dial, OutgoingSms};
use device::Device;
use report::{CallState, Urc};
use spec::CellularSpec;

/// How often an idle modem is checked. With a command's timeout, one that was stuck is back
/// within 10 s.
const HEALTH_PERIOD: Duration = Duration::from_secs(4);
/// How often an idle modem is asked for its registration and the network's time.
const NETWORK_PERIOD: Duration = Duration::from_secs(12);
const OUT_OF_SERVICE: &str = "the modem is out of service";

/// Why a text was not sent. The reason never quotes the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    /// Nothing was sent, and a retry may work.
    #[error("{0}")]
    Later(String),
    /// The network will never accept it.
    #[error("{0}")]
    Refused(String),
    /// Some or all of it may have been sent.
    #[error("{0}")]
    Unknown(String),
}

/// What a cellular line can do besides answering. A clone is cheap.
#[derive(Clone, Debug)]
pub struct CellularLine {
    texts: Sender<OutgoingSms>,
    dials: Sender<Dial>,
    /// The concatenation reference, which tells the parts of one long SMS from those of the next.
    reference: Arc<AtomicU8>,
    gains: Gains,
    waker: Arc<Waker>,
}

impl CellularLine {
    /// Sends a text, also during a call. Ends when the network has taken all of it.
    pub async fn send_text(&self, to: &str, text: &str) -> Result<(), TextError> {
        let parts = pdu::submit(to, text, self.reference.fetch_add(1, SeqCst))?;
        let (done, result) = oneshot::channel();
        // A driver that has ended drops the text, which is reported below.
        let _ = self.texts.send(OutgoingSms {
            parts: parts.into(),
            maybe_sent: false,
            done,
        });
        self.waker.wake();
        (result.await).unwrap_or_else(|_| Err(TextError::Later(OUT_OF_SERVICE.into())))
    }

    /// Calls a number, and gives the leg once it is answered. Dropping the future stops the ringing.
    pub async fn dial(&self, number: &str) -> Result<Leg, LineError> {
        if pdu::digits(number).is_none() {
            return Err(LineError::NotConnected(
                "a number is up to 20 digits, with or without a leading `+`",
            ));
        }
        let (seizure, leg) = oneshot::channel();
        let _ = self.dials.send((number.to_owned(), seizure));
        self.waker.wake();
        let mut leg = leg.await.map_err(|_| LineError::OutOfService)??;
        leg.claim(self.gains);
        Ok(leg)
    }
}

/// The driver's end of a [`CellularLine`].
struct Driver {
    spec: CellularSpec,
    texts: Receiver<OutgoingSms>,
    dials: Receiver<Dial>,
}

/// Sets the modem up, and starts its driver.
pub(super) fn open(
    spec: &CellularSpec,
    gains: Gains,
    settings: LineSettings,
) -> Result<Line, LineError> {
    let waker = Waker::new()?;
    let found = bring_up(spec, &waker)?;
    let ((texts, text_inbox), (dials, dial_inbox)) = (mpsc::channel(), mpsc::channel());
    let driver = Driver {
        spec: spec.clone(),
        texts: text_inbox,
        dials: dial_inbox,
    };
    let drive = move |link| driver.drive(found, link);
    let mut line = Line::start(
        DriverCapabilities::default(),
        settings,
        waker.clone(),
        drive,
    )?;
    line.cellular = Some(CellularLine {
        texts,
        dials,
        reference: Arc::new(rand::random::<u8>().into()),
        gains,
        waker,
    });
    Ok(line)
}

/// Says what the modem on a port is. `None` unless a cellular modem answers there.
pub(super) fn probe(path: &str) -> Option<Result<String, LineError>> {
    let mut device = Device::open(path, Waker::new().ok()?).ok()?;
    let signal = device.command("AT+CSQ", device::TIMEOUT).ok()?;
    let is_cellular = signal.fields("+CSQ").next().is_some();
    is_cellular.then(|| setup::describe(&mut device))
}

/// Gives a modem that is ready for calls, and the name of its sound card.
fn bring_up(spec: &CellularSpec, waker: &Arc<Waker>) -> Result<(Device, String), LineError> {
    let mut device = Device::open(&spec.path, waker.clone())?;
    let about = setup::describe(&mut device)?;
    setup::prepare(&mut device)?;
    let card = (spec.audio.clone()).map_or_else(|| setup::find_card(&device), Ok)?;
    drop(SoundCard::open(&card, waker.clone())?);
    tracing::info!("{}: {about}", spec.path);
    Ok((device, card))
}

impl Driver {
    fn drive(self, (mut device, mut card): (Device, String), mut link: DriverLink) {
        while let Err(fault) = self.serve(device, &card, &mut link) {
            let reopen = |link: &DriverLink| {
                (self.texts.try_iter()).for_each(|text| text.fail(OUT_OF_SERVICE));
                self.dials.try_iter().for_each(drop);
                bring_up(&self.spec, &link.waker)
            };
            match link.recover(fault, reopen) {
                Some(found) => (device, card) = found,
                None => return,
            }
        }
    }

    /// Answers calls until the line is dropped or the modem fails.
    fn serve(&self, device: Device, card: &str, link: &mut DriverLink) -> Result<(), LineError> {
        let mut channel = Channel::new(device, &self.texts, &self.dials);
        let (started, mut ringing, mut is_due) = (Instant::now(), Ringing::default(), false);
        let mut check_at = started;
        while link.is_open() {
            let calls = channel.poll(HEALTH_PERIOD)?;
            if calls.as_ref().is_some_and(Vec::is_empty) && Instant::now() >= check_at {
                setup::check_network(&mut channel.device, &link.status)?;
                check_at = Instant::now() + NETWORK_PERIOD;
            }
            let now = started.elapsed();
            for report in channel.device.reports.drain(..) {
                match report {
                    Urc::Ring => is_due |= ringing.ring(now, link.answer_on()),
                    Urc::Cleared { .. } => (ringing, is_due) = (Ringing::default(), false),
                    Urc::Key(_) => continue,
                }
                channel.listed_at = None;
            }
            // The list says whether the caller is still there, and who they are.
            let incoming =
                calls.map(|all| all.into_iter().find(|it| it.state == CallState::Ringing));
            if let (Some(Some(incoming)), true) = (incoming, is_due) {
                link.status.set(LineState::Ready);
                call::answer(&mut channel, link, card, incoming.caller)?;
                (ringing, is_due) = (Ringing::default(), false);
            }
            is_due &= ringing.is_active(now);
            while let Ok((number, seizure)) = self.dials.try_recv() {
                match ringing.is_active(now) {
                    true => Origin::Seized(seizure).refuse(LineError::InUse),
                    false => call::dial(&mut channel, link, card, &number, seizure)?,
                }
            }
        }
        Ok(())
    }
}
