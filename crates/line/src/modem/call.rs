//! One call through a voice modem, from off hook to on hook.

use std::time::{Duration, Instant};

use super::decoder::Report;
use super::device::{Device, Stream};
use super::pacer::Pacer;
use crate::driver::{DriverLink, HOOK_SETTLE, Origin};
use crate::leg::{Playback, Reporter};
use crate::{LegEnd, LineError};
use tipring_signal::{FRAME_MS, RATE_HZ};

/// Moving the hook can look like a polarity reversal or a lifted handset for this long.
const LINE_SETTLE: Duration = Duration::from_millis(600);
/// A stream that brings no sample for this long is dead.
const STALL_TIMEOUT: Duration = Duration::from_secs(2);
/// A half-duplex modem keeps transmitting over shorter pauses, since each turnaround clips the audio.
const TURNAROUND: Duration = Duration::from_millis(120);
/// Most replies are decided on the frame just heard. Filler silence waits this long, so as not to delay one.
const REPLY_GRACE: Duration = Duration::from_millis(3);
const SAMPLE: Duration = Duration::from_micros(1_000_000 / RATE_HZ as u64);

/// Goes off hook and carries a call. False if the modem would not take the line.
pub fn run(device: &mut Device, link: &mut DriverLink, origin: Origin) -> Result<bool, LineError> {
    device.reports.clear();
    let stream = if device.pick_up()? {
        listen(device, Stream::Duplex)?
    } else {
        None
    };
    let Some(stream) = stream else {
        tracing::warn!("the modem would not take the line, which may be in use or unplugged");
        origin.refuse(LineError::InUse);
        device.hang_up()?;
        return Ok(false);
    };
    let tones_end_call = matches!(origin, Origin::Answered(_));
    let (reporter, playback) = link.connect(origin);
    let now = Instant::now();
    let mut call = Call {
        pacer: Pacer::new(device.codec),
        device,
        reporter,
        playback,
        stream,
        tones_end_call,
        hook_moved: now,
        clocked: now,
        last_speech: now,
        silence_due: None,
        dropped_out: None,
    };
    let end = call.carry(link)?;
    let Call {
        reporter, stream, ..
    } = call;
    reporter.end(end);
    device.stop(stream)?;
    device.hang_up()?;
    Ok(true)
}

/// Starts `wanted`, or plain reception on a modem that refuses it.
fn listen(device: &mut Device, wanted: Stream) -> Result<Option<Stream>, LineError> {
    if device.start(wanted)? {
        return Ok(Some(wanted));
    }
    Ok(device.start(Stream::Receive)?.then_some(Stream::Receive))
}

struct Call<'a> {
    device: &'a mut Device,
    reporter: Reporter,
    playback: Playback,
    pacer: Pacer,
    stream: Stream,
    /// Whether a tone or a reversal means a hang-up. Once we dial or flash, they are call progress.
    tones_end_call: bool,
    hook_moved: Instant,
    /// The time up to which audio has been reported.
    clocked: Instant,
    last_speech: Instant,
    silence_due: Option<Instant>,
    /// When the modem last ended the stream by itself.
    dropped_out: Option<Instant>,
}

impl Call<'_> {
    fn carry(&mut self, link: &mut DriverLink) -> Result<LegEnd, LineError> {
        loop {
            if let Some(end) = self.take_reports()? {
                return Ok(end);
            }
            if !link.may_continue(&self.reporter) || self.reporter.is_finished() {
                return Ok(LegEnd::DeviceLost);
            }
            if self.reporter.is_flash_due() {
                self.flash(link.settings.flash())?;
            } else if let Some(stream) = self.turnaround() {
                self.device.stop(self.stream)?;
                self.resume(stream)?;
            } else {
                self.send()?;
                self.wait()?;
            }
        }
    }

    fn take_reports(&mut self) -> Result<Option<LegEnd>, LineError> {
        let now = Instant::now();
        let since_hook = now - self.hook_moved;
        let settled = since_hook > LINE_SETTLE;
        while let Some(report) = self.device.reports.pop_front() {
            match report {
                Report::Sample(byte) => {
                    self.reporter
                        .sample(self.device.codec.decode(byte), self.pacer.tick());
                    self.clocked = now;
                }
                Report::Key(key) => self.reporter.key(key),
                Report::Underrun => self.pacer.underran(),
                Report::LoopBreak if since_hook > HOOK_SETTLE => {
                    return Ok(Some(LegEnd::CallerHungUp));
                }
                Report::Reversal if settled && self.tones_end_call => {
                    return Ok(Some(LegEnd::CallerHungUp));
                }
                Report::Tone if self.tones_end_call => return Ok(Some(LegEnd::CallerHungUp)),
                Report::HandsetLifted if settled => return Ok(Some(LegEnd::HandsetLifted)),
                Report::Result(_) => self.drop_out()?,
                _ => {}
            }
        }
        // A modem that only transmits sends no samples to keep time by.
        while self.stream == Stream::Transmit && self.clocked + SAMPLE <= now {
            self.reporter.sample(0, self.pacer.tick());
            self.clocked += SAMPLE;
        }
        Ok(None)
    }

    /// The modem has left the stream by itself, on a timer that it was told not to run.
    fn drop_out(&mut self) -> Result<(), LineError> {
        match self.dropped_out.replace(Instant::now()) {
            Some(last) if last.elapsed() < STALL_TIMEOUT => {
                Err(self.device.lacks("keeps ending its stream"))
            }
            _ => self.resume(self.stream),
        }
    }

    /// The stream that a half-duplex modem should change to.
    fn turnaround(&mut self) -> Option<Stream> {
        if self.reporter.has_audio() {
            self.last_speech = Instant::now();
            return (self.stream == Stream::Receive).then_some(Stream::Transmit);
        }
        let over = self.stream == Stream::Transmit && self.last_speech.elapsed() > TURNAROUND;
        over.then_some(Stream::Receive)
    }

    fn send(&mut self) -> Result<(), LineError> {
        if self.stream == Stream::Receive {
            // This takes no audio, but frees the slots of audio that was flushed.
            self.playback.take(&mut []);
            return Ok(());
        }
        let now = Instant::now();
        let mut bytes = self.pacer.speech(|out| self.playback.take(out));
        let due = self.silence_due.unwrap_or(now + REPLY_GRACE);
        if now >= due {
            bytes.extend(self.pacer.silence());
        }
        self.silence_due = self.pacer.needs_silence().then_some(due);
        self.device.write(&bytes)
    }

    fn wait(&mut self) -> Result<(), LineError> {
        let pause = match self.stream {
            Stream::Transmit => Duration::from_millis(FRAME_MS / 2),
            Stream::Duplex | Stream::Receive => STALL_TIMEOUT,
        };
        let arrived = self
            .device
            .receive(self.silence_due.unwrap_or(self.clocked + pause))?;
        if !arrived && self.stream != Stream::Transmit && self.clocked.elapsed() >= STALL_TIMEOUT {
            return Err(self.device.unresponsive());
        }
        Ok(())
    }

    fn flash(&mut self, length: Duration) -> Result<(), LineError> {
        self.device.stop(self.stream)?;
        let ok = self.device.flash(length)?;
        self.hook_moved = Instant::now();
        self.tones_end_call &= !ok;
        self.resume(self.stream)?;
        self.reporter.flashed(ok);
        Ok(())
    }

    /// Starts a stream after the last one has ended.
    fn resume(&mut self, stream: Stream) -> Result<(), LineError> {
        // The old stream's last samples go with the old buffer's echo reference.
        let (mut clocked, codec) = (self.clocked, self.device.codec);
        self.device.reports.retain(|report| {
            let &Report::Sample(byte) = report else {
                return true;
            };
            self.reporter.sample(codec.decode(byte), self.pacer.tick());
            clocked += SAMPLE;
            false
        });
        if !self.device.start(stream)? {
            return Err(self.device.lacks("stopped carrying audio"));
        }
        self.reporter.skip(clocked.elapsed());
        self.silence_due = None;
        (self.stream, self.pacer, self.clocked) = (stream, Pacer::new(codec), Instant::now());
        Ok(())
    }
}
