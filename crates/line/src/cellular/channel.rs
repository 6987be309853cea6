//! Shares a cellular modem's one AT channel between SMS, which may take seconds, and calls, whose audio cannot
//! wait.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::TextError;
use super::device::{Device, NETWORK_TIMEOUT, TIMEOUT};
use super::pdu::Pdu;
use super::report::{self, ListedCall};
use crate::LineError;
use crate::at::AtResponse;
use crate::driver::{Origin, Seizure};

/// The `+CMS ERROR` causes that a retry will not mend: no such number, barred, rejected, not subscribed to, or
/// malformed.
const FINAL_CAUSES: [&str; 9] = ["1", "8", "10", "21", "28", "29", "50", "96", "304"];
/// The network did not say whether it took the message.
const TIMED_OUT: &str = "332";

/// A number to call, and where the leg goes.
pub type Dial = (String, Seizure);

pub struct OutgoingSms {
    pub parts: VecDeque<Pdu>,
    /// Whether any of it may have reached the network.
    pub maybe_sent: bool,
    pub done: oneshot::Sender<Result<(), TextError>>,
}

impl OutgoingSms {
    /// Gives up, and tells the sender whether a retry could send any of it twice.
    pub fn fail(self, why: &str) {
        let _ = self.done.send(Err(match self.maybe_sent {
            true => TextError::Unknown(format!("{why}, and some or all of the text may have gone")),
            false => TextError::Later(why.into()),
        }));
    }
}

/// The response that is outstanding.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaited {
    Calls,
    Part,
}

pub struct Channel<'a> {
    pub device: Device,
    texts: &'a Receiver<OutgoingSms>,
    dials: &'a Receiver<Dial>,
    text: Option<OutgoingSms>,
    awaited: Option<Awaited>,
    /// When the calls were last listed. `None` asks for a new list at once.
    pub listed_at: Option<Instant>,
}

impl<'a> Channel<'a> {
    pub fn new(
        device: Device,
        texts: &'a Receiver<OutgoingSms>,
        dials: &'a Receiver<Dial>,
    ) -> Self {
        Self {
            device,
            texts,
            dials,
            text: None,
            awaited: None,
            listed_at: None,
        }
    }

    /// Sleeps until something happens, and sends the next part of any SMS. About once a `period` it gives the
    /// modem's calls, which also shows that the modem is alive.
    pub fn poll(&mut self, period: Duration) -> Result<Option<Vec<ListedCall>>, LineError> {
        let now = Instant::now();
        let list_at = self.listed_at.map_or(now, |at| at + period);
        if self.awaited.is_none() {
            if now >= list_at {
                self.device.begin("AT+CLCC", None, TIMEOUT)?;
                (self.awaited, self.listed_at) = (Some(Awaited::Calls), Some(now));
            } else {
                self.begin_part()?;
            }
        }
        self.receive(self.awaited.map_or(list_at, |_| now + period))
    }

    /// Refuses any request to dial, since a call is in progress.
    pub fn refuse_dials(&self) {
        for (_, seizure) in self.dials.try_iter() {
            Origin::Seized(seizure).refuse(LineError::InUse);
        }
    }

    /// Runs a command as soon as the modem is free for it. No audio flows meanwhile.
    pub fn command(&mut self, command: &str, timeout: Duration) -> Result<AtResponse, LineError> {
        while self.awaited.is_some() {
            self.receive(Instant::now() + timeout)?;
        }
        self.device.command(command, timeout)
    }

    fn receive(&mut self, deadline: Instant) -> Result<Option<Vec<ListedCall>>, LineError> {
        let Some(reply) = self.device.receive(deadline)? else {
            return Ok(None);
        };
        match self.awaited.take() {
            Some(Awaited::Calls) if reply.is_ok() => return Ok(Some(report::calls(&reply))),
            Some(Awaited::Calls) => {
                return Err(self.device.unusable("has lost its SIM: replug it"));
            }
            Some(Awaited::Part) => self.end_part(&reply),
            None => {}
        }
        Ok(None)
    }

    fn begin_part(&mut self) -> Result<(), LineError> {
        if self.text.is_none() {
            self.text = self.texts.try_iter().find(|text| !text.done.is_closed());
        }
        let Some(part) = self.text.as_ref().and_then(|text| text.parts.front()) else {
            return Ok(());
        };
        self.awaited = Some(Awaited::Part);
        let command = format!("AT+CMGS={}", part.octets());
        (self.device).begin(&command, Some(part.hex()), NETWORK_TIMEOUT)
    }

    fn end_part(&mut self, reply: &AtResponse) {
        let Some(mut text) = self.text.take() else {
            return;
        };
        if reply.is_ok() {
            text.parts.pop_front();
            text.maybe_sent = true;
            match text.parts.is_empty() {
                true => drop(text.done.send(Ok(()))),
                false => self.text = Some(text),
            }
            return;
        }
        let cause = reply.fields("+CMS ERROR").next();
        let cause = cause.map_or("unknown", |row| row[0]);
        let why = format!("the network did not take the text (cause {cause})");
        text.maybe_sent |= cause == TIMED_OUT;
        match FINAL_CAUSES.contains(&cause) && !text.maybe_sent {
            true => drop(text.done.send(Err(TextError::Refused(why)))),
            false => text.fail(&why),
        }
    }
}

impl Drop for Channel<'_> {
    fn drop(&mut self) {
        if let Some(mut text) = self.text.take() {
            text.maybe_sent |= self.awaited == Some(Awaited::Part) && !self.device.is_body_unsent();
            text.fail("the modem went out of service");
        }
    }
}
