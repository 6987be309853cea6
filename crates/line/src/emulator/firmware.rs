//! The emulated modem's streams and reports. Bytes and frames go in, and bytes come out.

use std::collections::VecDeque;

use jiff::ZonedDateTime;
use jiff::civil::DateTime;

use super::analog_line::AnalogLine;
use super::options::{ModemOptions, Quirk};
use super::port::PtyDevice;
use super::samples;
use crate::modem::dle::{self, CAN, DLE, ETX, Token, Unshield};
use crate::modem::profile::Codec;
use tipring_signal::{FRAME_SAMPLES, Frame};

/// With this much unread by the host, further samples are lost.
const OVERRUN_BYTES: usize = 8000;
const CALLER_ID_AFTER_MS: u64 = 600;
const SECOND_BURST_MS: u64 = 400;

/// What a reset forgets.
#[derive(Default)]
pub struct Settings {
    pub no_echo: bool,
    pub voice_mode: bool,
    pub caller_id: bool,
    pub caller_id_unlocked: bool,
    pub obeys_dtr: bool,
    pub codec: Option<Codec>,
}

/// A running stream.
pub struct Stream {
    codec: Codec,
    transmits: bool,
    receives: bool,
    buffer: VecDeque<u8>,
    pub stopping: bool,
    underrun: bool,
}

impl Stream {
    pub fn new(codec: Codec, transmits: bool, receives: bool) -> Self {
        Self {
            codec,
            transmits,
            receives,
            buffer: VecDeque::new(),
            stopping: false,
            underrun: false,
        }
    }

    fn stop_code(&self) -> u8 {
        match (self.transmits, self.receives) {
            (true, true) => b'^',
            (true, false) => ETX,
            (false, _) => b'!',
        }
    }
}

pub struct Firmware {
    pub options: ModemOptions,
    pub line: AnalogLine,
    pub settings: Settings,
    pub stream: Option<Stream>,
    pub to_host: Vec<u8>,
    /// Shielded codes, each with the position at which it is due.
    pub codes: Vec<(u64, u8)>,
    /// The result of a command that takes time, and when it is due.
    pub result: Option<(u64, &'static str)>,
    pub commands: Vec<String>,
    /// Deaf and dumb until it is reset.
    pub stuck: bool,
    /// The exchange's time, unless it is this machine's.
    pub clock: Option<DateTime>,
    unshield: Unshield,
    after_data_dle: bool,
    typed: Vec<u8>,
    /// The frame now on the line, which the host gets when it is over.
    arriving: Frame,
}

impl Firmware {
    pub fn new(options: ModemOptions) -> Self {
        let mut line = AnalogLine::new(&options);
        let left_streaming = options.has(Quirk::LeftStreaming);
        line.set_hook(left_streaming);
        Self {
            options,
            line,
            settings: Settings::default(),
            stream: left_streaming.then(|| Stream::new(Codec::MuLaw, true, true)),
            to_host: Vec::new(),
            codes: Vec::new(),
            result: None,
            commands: Vec::new(),
            stuck: false,
            clock: None,
            unshield: Unshield::default(),
            after_data_dle: false,
            typed: Vec::new(),
            arriving: [0; FRAME_SAMPLES],
        }
    }

    pub fn reset(&mut self) {
        self.line.release();
        self.settings = Settings::default();
        (self.stream, self.result, self.stuck) = (None, None, false);
    }

    pub fn say(&mut self, line: &str) {
        self.to_host.extend(format!("\r\n{line}\r\n").bytes());
    }

    fn type_in(&mut self, byte: u8) {
        if !self.settings.no_echo && !self.stuck {
            dle::shield(byte, &mut self.to_host);
        }
        if byte != b'\r' {
            self.typed.push(byte);
            return;
        }
        let line = String::from_utf8_lossy(&std::mem::take(&mut self.typed)).to_uppercase();
        if let Some((_, body)) = line.split_once("AT")
            && (!self.stuck || body == "Z")
        {
            self.commands.push(format!("AT{body}"));
            self.execute(body);
        }
    }

    fn step_stream(&mut self) -> Frame {
        let Some(stream) = &mut self.stream else {
            return [0; FRAME_SAMPLES];
        };
        if stream.receives && self.to_host.len() < OVERRUN_BYTES {
            for sample in self.arriving {
                dle::shield(stream.codec.encode(sample), &mut self.to_host);
            }
        }
        if stream.stopping && stream.buffer.is_empty() {
            if stream.receives {
                self.to_host.extend([DLE, ETX]);
            }
            self.stream = None;
            self.say("OK");
            return [0; FRAME_SAMPLES];
        }
        let dry = stream.transmits && !stream.stopping && stream.buffer.len() < FRAME_SAMPLES;
        if dry && !stream.underrun {
            self.to_host.extend([DLE, b'u']);
        }
        stream.underrun = dry;
        std::array::from_fn(|_| {
            stream
                .buffer
                .pop_front()
                .map_or(0, |b| stream.codec.decode(b))
        })
    }

    fn report_ringing(&mut self) {
        let Some((caller, since)) = self.line.ringing.clone() else {
            return;
        };
        let (first_ring, caller_id_at) = match self.options.has(Quirk::CallerIdFirst) {
            true => (samples(CALLER_ID_AFTER_MS), 0),
            false => (0, samples(CALLER_ID_AFTER_MS)),
        };
        let elapsed = self.line.now() - since;
        let period = samples(self.options.ring_period_ms).max(1);
        let bursts = [
            Some(0),
            self.options
                .has(Quirk::DoubleRing)
                .then(|| samples(SECOND_BURST_MS)),
        ];
        let rings = bursts.into_iter().flatten().any(|burst| {
            elapsed
                .checked_sub(first_ring + burst)
                .is_some_and(|t| t % period < FRAME_SAMPLES as u64)
        });
        if rings && !self.options.has(Quirk::NoRing) {
            match self.settings.voice_mode {
                true => self.to_host.extend([DLE, b'R']),
                false => self.say("RING"),
            }
        }
        let locked = self.options.has(Quirk::CallerIdLocked) && !self.settings.caller_id_unlocked;
        if elapsed == caller_id_at && self.settings.caller_id && !locked {
            let number = caller.number.as_deref().unwrap_or("P");
            let name = caller.name.as_deref().unwrap_or("O");
            let now = self
                .clock
                .unwrap_or_else(|| ZonedDateTime::now().datetime());
            let stamp = now.strftime("DATE = %m%d\r\nTIME = %H%M");
            self.say(&format!("{stamp}\r\nNMBR = {number}\r\nNAME = {name}"));
        }
    }
}

impl PtyDevice for Firmware {
    fn step(&mut self) {
        let now = self.line.now();
        let played = self.step_stream();
        if let Some((_, result)) = self.result.take_if(|(due, _)| *due <= now) {
            self.say(result);
        }
        for (_, code) in self.codes.extract_if(.., |(due, _)| *due <= now) {
            if self.settings.voice_mode && !self.stuck {
                self.to_host.extend([DLE, code]);
            }
        }
        if !self.stuck && !self.line.off_hook {
            self.report_ringing();
        }
        self.arriving = self.line.step(&played, &self.options);
    }

    fn receive(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            for token in self.unshield.push(byte) {
                let heeded = self.after_data_dle || !self.options.has(Quirk::ThreeDles);
                self.after_data_dle = token == Token::Data(DLE);
                match (&mut self.stream, token) {
                    (None, Token::Data(byte)) => self.type_in(byte),
                    (Some(stream), Token::Data(byte)) if stream.transmits && !stream.stopping => {
                        stream.buffer.push_back(byte);
                    }
                    (Some(stream), Token::Code(CAN)) => stream.buffer.clear(),
                    (Some(stream), Token::Code(code)) => {
                        stream.stopping |= heeded && code == stream.stop_code();
                    }
                    _ => {}
                }
            }
        }
    }

    fn output(&mut self) -> &mut Vec<u8> {
        &mut self.to_host
    }

    fn dtr_dropped(&mut self) {
        if self.settings.obeys_dtr && !self.stuck {
            self.line.release();
            (self.stream, self.result) = (None, None);
        }
    }

    fn power_off(&mut self) {
        self.reset();
    }
}
