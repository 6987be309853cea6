//! A voice modem's serial port and AT commands: reset, set-up, hook control, and starting and stopping streams.

use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::decoder::{Decoder, Report};
use super::dle::{CAN, DLE, ETX};
use super::profile::{self, Codec, Profile};
use super::spec::ModemSpec;
use crate::LineError;
use crate::at::{AtResponse, ResultCode};
use crate::serial::Serial;
use crate::thread::Waker;
use tipring_signal::Country;

/// How long a modem may take over a command.
const TIMEOUT: Duration = Duration::from_secs(2);
/// How long it may take to play out its buffer and leave a stream.
const STOP_TIMEOUT: Duration = Duration::from_millis(700);
/// A port that has been quiet for this long holds no stale reply.
const QUIET: Duration = Duration::from_millis(100);
/// The modem must never answer by itself, and must hang up when DTR drops, as it does if we die.
const ON_HOOK: &[&str] = &["ATS0=0", "AT&D2"];

/// The three ways in which a modem carries audio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Duplex,
    Receive,
    Transmit,
}

impl Stream {
    fn command(self) -> &'static str {
        match self {
            Stream::Duplex => "AT+VTR",
            Stream::Receive => "AT+VRX",
            Stream::Transmit => "AT+VTX",
        }
    }

    fn stop_code(self) -> u8 {
        match self {
            Stream::Duplex => b'^',
            Stream::Receive => b'!',
            Stream::Transmit => ETX,
        }
    }
}

/// A modem that has been found to have a voice mode.
pub struct Device {
    /// What the modem has said besides replies to commands, oldest first.
    pub reports: VecDeque<Report>,
    pub identity: String,
    pub profile: &'static Profile,
    pub codec: Codec,
    pub has_caller_id: bool,
    pub country: Country,
    codec_number: u8,
    /// Some Conexant units obey a stop code only after three DLEs.
    needs_three_dles: bool,
    decoder: Decoder,
    serial: Serial,
    waker: Arc<Waker>,
}

impl Device {
    /// Takes the modem from any state to on hook and listening for rings.
    pub fn open(spec: &ModemSpec, country: Country, waker: Arc<Waker>) -> Result<Self, LineError> {
        let mut device = Self {
            reports: VecDeque::new(),
            identity: String::new(),
            profile: Profile::of(""),
            codec: Codec::MuLaw,
            has_caller_id: false,
            country,
            codec_number: 0,
            needs_three_dles: false,
            decoder: Decoder::default(),
            serial: Serial::open(&spec.path)?,
            waker,
        };
        (device.serial.drop_pins_on_close(true)).map_err(|cause| device.serial.fault(cause))?;
        if !device.reset()? && !device.reset()? {
            return Err(device.unresponsive());
        }
        device.optional(ON_HOOK)?;
        device.identify()?;
        device.set_country(country)?;
        device.optional(device.profile.on_reset)?;
        if let Some(command) = &spec.init
            && !device.command(command)?.is_ok()
        {
            return Err(LineError::InitRefused {
                path: spec.path.clone(),
                command: command.clone(),
            });
        }
        device.stand_by()?;
        Ok(device)
    }

    /// Ends any stream that a crashed host left running, and resets. False if nothing answers.
    fn reset(&mut self) -> Result<bool, LineError> {
        for code in [CAN, ETX, b'^', b'!'] {
            self.write(&[DLE, code, DLE, DLE, DLE, code])?;
        }
        self.write(b"\r")?;
        let give_up = Instant::now() + STOP_TIMEOUT;
        let mut quiet_at = Instant::now() + QUIET;
        while Instant::now() < quiet_at.min(give_up) {
            if self.receive(quiet_at)? {
                quiet_at = Instant::now() + QUIET;
            }
        }
        self.decoder = Decoder::default();
        self.reports.clear();
        // A stored profile may silence the reply to the reset itself.
        self.attempt("ATZ", TIMEOUT / 2)?;
        let reply = self.attempt("ATE0V1Q0", TIMEOUT / 2)?;
        Ok(reply.is_some_and(|reply| reply.is_ok()))
    }

    fn identify(&mut self) -> Result<(), LineError> {
        let mut words = self.command("ATI3")?.lines;
        words.extend(self.command("AT+GMI")?.values().map(str::to_owned));
        self.identity = words.join(" ");
        self.profile = Profile::of(&self.identity);
        if !self.command("AT+FCLASS=8")?.is_ok() {
            return Err(self.lacks("has no voice mode"));
        }
        let chosen = Codec::choose(self.command("AT+VSM=?")?.values());
        (self.codec, self.codec_number) =
            chosen.ok_or_else(|| self.lacks("offers neither mu-law nor 8-bit linear audio"))?;
        Ok(())
    }

    pub fn set_country(&mut self, country: Country) -> Result<(), LineError> {
        self.country = country;
        if let Some(code) = profile::country_code(country) {
            // A change of country resets some modems, which brings their echo and defaults back.
            self.optional(&[&format!("AT+GCI={code}"), "ATE0V1Q0"])?;
            self.optional(ON_HOOK)?;
        }
        Ok(())
    }

    /// Waits for calls in data mode, where caller ID works on the most modems.
    fn stand_by(&mut self) -> Result<(), LineError> {
        self.command("AT+FCLASS=0")?;
        self.has_caller_id = self.command("AT+VCID=1")?.is_ok();
        Ok(())
    }

    /// Checks that the modem still answers, and has not restarted and lost its settings.
    pub fn check_health(&mut self) -> Result<(), LineError> {
        let forgot = self.command("AT+VCID?")?.values().any(|value| value == "0");
        if forgot && self.has_caller_id {
            return Err(self
                .serial
                .fault(std::io::Error::other("the modem lost its settings")));
        }
        Ok(())
    }

    /// Goes off hook in voice mode. False if the modem will not, as on a line that is in use.
    pub fn pick_up(&mut self) -> Result<bool, LineError> {
        for command in ["AT+FCLASS=8", &format!("AT+VSM={},8000", self.codec_number)] {
            if !self.command(command)?.is_ok() {
                return Err(self.lacks(&format!("refuses {command}")));
            }
        }
        self.optional(self.profile.on_call)?;
        Ok(self.command("AT+VLS=1")?.is_ok())
    }

    pub fn hang_up(&mut self) -> Result<(), LineError> {
        self.reports.clear();
        self.optional(&["AT+VLS=0", "ATH"])?;
        self.stand_by()
    }

    /// Flashes the hook, outside a stream. False if the modem will not.
    pub fn flash(&mut self, length: Duration) -> Result<bool, LineError> {
        let units = (length.as_millis() / 10).to_string();
        for template in self.profile.flashes {
            let reply = self.attempt(&template.replace('#', &units), length + TIMEOUT)?;
            if reply.ok_or_else(|| self.unresponsive())?.is_ok() {
                return Ok(true);
            }
        }
        let ends = Instant::now() + length;
        if !self.command("AT+VLS=0")?.is_ok() {
            return Ok(false);
        }
        std::thread::sleep(ends.saturating_duration_since(Instant::now()));
        Ok(self.command("AT+VLS=1")?.is_ok())
    }

    /// Starts a stream. False if the modem refuses, which no query tells reliably beforehand.
    pub fn start(&mut self, stream: Stream) -> Result<bool, LineError> {
        if stream != Stream::Transmit {
            self.decoder.expect_stream();
        }
        Ok(self.command(stream.command())?.result == ResultCode::Connect)
    }

    /// Ends a stream, once the modem has played what it holds.
    pub fn stop(&mut self, stream: Stream) -> Result<(), LineError> {
        for timeout in [STOP_TIMEOUT, TIMEOUT] {
            let stop = [DLE, DLE, DLE, stream.stop_code()];
            self.write(if self.needs_three_dles {
                &stop
            } else {
                &stop[2..]
            })?;
            if self.reply(timeout)?.is_some() {
                return Ok(());
            }
            self.needs_three_dles = true;
        }
        Err(self.unresponsive())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), LineError> {
        self.serial.write(bytes)
    }

    /// Sleeps until bytes arrive, the driver is woken or the deadline. True if bytes arrived.
    pub fn receive(&mut self, deadline: Instant) -> Result<bool, LineError> {
        if !self.waker.sleep(Some(self.serial.as_fd()), deadline) {
            return Ok(false);
        }
        let mut buffer = [0; 4096];
        let count = self.serial.read(&mut buffer)?;
        self.decoder.push(&buffer[..count], &mut self.reports);
        Ok(count > 0)
    }

    pub fn unresponsive(&self) -> LineError {
        LineError::NoModem(self.serial.path.clone())
    }

    pub fn lacks(&self, lack: &str) -> LineError {
        LineError::NoVoice {
            path: self.serial.path.clone(),
            lack: lack.into(),
        }
    }

    /// Sends commands that a modem is free to refuse.
    fn optional(&mut self, commands: &[&str]) -> Result<(), LineError> {
        commands
            .iter()
            .try_for_each(|command| self.command(command).map(drop))
    }

    fn command(&mut self, command: &str) -> Result<AtResponse, LineError> {
        self.attempt(command, TIMEOUT)?
            .ok_or_else(|| self.unresponsive())
    }

    fn attempt(
        &mut self,
        command: &str,
        timeout: Duration,
    ) -> Result<Option<AtResponse>, LineError> {
        self.reports
            .retain(|report| !matches!(report, Report::Text(_) | Report::Result(_)));
        self.write(format!("{command}\r").as_bytes())?;
        let reply = self.reply(timeout)?;
        tracing::trace!("{command}: {reply:?}");
        Ok(reply)
    }

    /// Picks the next reply out of the reports, leaving rings, keys and samples in their order.
    fn reply(&mut self, timeout: Duration) -> Result<Option<AtResponse>, LineError> {
        let deadline = Instant::now() + timeout;
        let mut lines = Vec::new();
        let mut next = 0;
        loop {
            match self.reports.get(next) {
                Some(Report::Text(line)) => lines.push(line.clone()),
                Some(&Report::Result(result)) => {
                    self.reports.remove(next);
                    return Ok(Some(AtResponse { lines, result }));
                }
                Some(_) => {}
                None if Instant::now() >= deadline => return Ok(None),
                None => {
                    self.receive(deadline)?;
                    continue;
                }
            }
            next += 1;
        }
    }
}
