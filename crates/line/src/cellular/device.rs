//! A cellular modem's AT port: sends one command at a time, and separates responses from unsolicited codes (URCs).

use std::collections::VecDeque;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::report::Urc;
use crate::LineError;
use crate::at::{AtResponse, LineSplitter, ResultCode};
use crate::serial::Serial;
use crate::thread::Waker;

/// How long the modem may take over a local command.
pub const TIMEOUT: Duration = Duration::from_secs(3);
/// How long it may take over a command that waits for the network.
pub const NETWORK_TIMEOUT: Duration = Duration::from_secs(30);
/// These end a text's body: one sends it, and the other drops it.
const SEND: u8 = 0x1A;
const ESCAPE: u8 = 0x1B;

/// A command whose result has not come.
struct Pending {
    lines: Vec<String>,
    /// What to send at the modem's prompt.
    body: Option<String>,
    /// The command makes a call, so `BUSY` or `NO CARRIER` is its result and not only a URC.
    connects: bool,
    deadline: Instant,
}

pub struct Device {
    /// The URCs that have not been handled yet, oldest first.
    pub reports: VecDeque<Urc>,
    pending: Option<Pending>,
    lines: LineSplitter,
    serial: Serial,
    waker: Arc<Waker>,
}

impl Device {
    /// Opens the port, and checks that a modem answers on it.
    pub fn open(path: &str, waker: Arc<Waker>) -> Result<Self, LineError> {
        let mut device = Self {
            reports: VecDeque::new(),
            pending: None,
            lines: LineSplitter::default(),
            serial: Serial::open(path)?,
            waker,
        };
        // A host that crashed may have left it in the middle of a text or a command.
        device.serial.write(&[ESCAPE, b'\r'])?;
        let drained = Instant::now() + Duration::from_millis(150);
        while Instant::now() < drained {
            device.receive(drained)?;
        }
        device.command("ATE0V1Q0", TIMEOUT)?;
        device.reports.clear();
        Ok(device)
    }

    /// Sends a command. [`Device::receive`] gives its reply.
    pub fn begin(
        &mut self,
        command: &str,
        body: Option<String>,
        timeout: Duration,
    ) -> Result<(), LineError> {
        self.pending = Some(Pending {
            lines: Vec::new(),
            body,
            connects: command == "ATA" || command.starts_with("ATD"),
            deadline: Instant::now() + timeout,
        });
        self.serial.write(format!("{command}\r").as_bytes())
    }

    /// Sends a command, and waits for its reply.
    pub fn command(&mut self, command: &str, timeout: Duration) -> Result<AtResponse, LineError> {
        self.begin(command, None, timeout)?;
        loop {
            if let Some(reply) = self.receive(Instant::now() + timeout)? {
                return Ok(reply);
            }
        }
    }

    /// Whether the latest command's body has yet to go to the modem.
    pub fn is_body_unsent(&self) -> bool {
        (self.pending.as_ref()).is_some_and(|pending| pending.body.is_some())
    }

    /// Sleeps until bytes arrive, the driver is woken or the deadline. Gives any response that is now complete.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<AtResponse>, LineError> {
        let overdue = self.pending.as_ref().map(|pending| pending.deadline);
        let deadline = overdue.map_or(deadline, |overdue| overdue.min(deadline));
        let mut buffer = [0; 1024];
        let count = match self.waker.sleep(Some(self.serial.as_fd()), deadline) {
            true => self.serial.read(&mut buffer)?,
            false => 0,
        };
        let mut reply = None;
        for &byte in &buffer[..count] {
            if let Some(line) = self.lines.push(byte) {
                reply = self.line(line).or(reply);
            } else if self.lines.take_prompt()
                && let Some(body) = self.pending.as_mut().and_then(|it| it.body.take())
            {
                self.serial.write(&[body.as_bytes(), &[SEND]].concat())?;
            }
        }
        if reply.is_none() && overdue.is_some_and(|overdue| Instant::now() >= overdue) {
            return Err(LineError::NoModem(self.serial.path.clone()));
        }
        Ok(reply)
    }

    /// The error for a modem that answers, but cannot serve a line.
    pub fn unusable(&self, fault: &str) -> LineError {
        LineError::Cellular {
            path: self.serial.path.clone(),
            fault: fault.into(),
        }
    }

    fn line(&mut self, line: String) -> Option<AtResponse> {
        let report = Urc::of(&line);
        self.reports.extend(report);
        let pending = self.pending.as_mut()?;
        let result = ResultCode::of(&line).filter(|_| report.is_none() || pending.connects);
        if report.is_none() && result != Some(ResultCode::Ok) {
            pending.lines.push(line);
        }
        let result = result?;
        let lines = self.pending.take()?.lines;
        Some(AtResponse { lines, result })
    }
}
