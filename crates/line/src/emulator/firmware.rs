//! The emulated modem's firmware: its V.253 commands, audio streams, ring reports and caller ID.

use std::collections::VecDeque;
use std::sync::LazyLock;

use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use regex::Regex;
use tipring_signal::{CallerId, FRAME_SAMPLES, Frame};

use super::analog_line::{AnalogLine, samples};
use super::pty::PtyDevice;
use crate::modem::dle::{self, CAN, DLE, ETX, Token, Unshield};
use crate::modem::profile::Codec;

/// With this much unread by the host, further samples are lost.
const OVERRUN_BYTES: usize = 8000;
/// Faster than any real exchange.
pub const RING_PERIOD_MS: u64 = 2000;
pub const CALLER_ID_AFTER_MS: u64 = 600;

/// Splits what follows `AT` into dial strings, extended commands, registers and letters.
pub fn split_commands(body: &str) -> impl Iterator<Item = &str> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"D.*|[-+#!][^;]*|S\d+=\d*|&?[A-Z]\d*|[^; ]").expect("the pattern is valid")
    });
    COMMAND.find_iter(body).map(|command| command.as_str())
}

/// A line of text as any modem sends it (V.250).
pub fn result_text(line: &str) -> Vec<u8> {
    format!("\r\n{line}\r\n").into_bytes()
}

/// What a reset clears.
#[derive(Default)]
pub struct Settings {
    pub no_echo: bool,
    pub voice_mode: bool,
    pub caller_id: bool,
    pub codec: Option<Codec>,
}

/// A running audio stream.
pub struct Stream {
    codec: Codec,
    transmits: bool,
    receives: bool,
    buffer: VecDeque<u8>,
    pub stopping: bool,
    underrun: bool,
}

#[derive(Default)]
pub struct Firmware {
    pub line: AnalogLine,
    pub settings: Settings,
    pub stream: Option<Stream>,
    pub to_host: Vec<u8>,
    pub unshield: Unshield,
    /// The frame now on the line, which the host gets when the frame is over.
    pub arriving: Vec<f32>,
    typed: Vec<u8>,
}

impl Firmware {
    pub fn reset(&mut self) {
        self.line.release();
        (self.settings, self.stream) = Default::default();
    }

    pub fn say(&mut self, line: &str) {
        self.to_host.extend(result_text(line));
    }

    /// Takes a token from the host. If it ends a command line, gives what follows the `AT`.
    pub fn accept(&mut self, token: Token) -> Option<String> {
        match (&mut self.stream, token) {
            (None, Token::Data(byte)) => return self.type_in(byte),
            (Some(stream), Token::Data(byte)) if stream.transmits && !stream.stopping => {
                stream.buffer.push_back(byte);
            }
            (Some(stream), Token::Code(CAN)) => stream.buffer.clear(),
            (Some(stream), Token::Code(code)) => {
                let state = (stream.transmits, stream.receives, code);
                stream.stopping |= matches!(
                    state,
                    (true, true, b'^') | (_, false, ETX) | (false, _, b'!')
                );
            }
            _ => {}
        }
        None
    }

    fn type_in(&mut self, byte: u8) -> Option<String> {
        if !self.settings.no_echo {
            dle::shield(byte, &mut self.to_host);
        }
        if byte != b'\r' {
            self.typed.push(byte);
            return None;
        }
        let line = String::from_utf8_lossy(&std::mem::take(&mut self.typed)).to_uppercase();
        Some(line.split_once("AT")?.1.to_owned())
    }

    /// Runs one command. False if it is refused.
    pub fn run(&mut self, command: &str) -> bool {
        match command.split_once('=').unwrap_or((command, "")) {
            ("Z" | "Z0" | "&F", _) => self.reset(),
            ("E" | "E0" | "E1", _) => self.settings.no_echo = command != "E1",
            ("V1" | "Q0" | "S0" | "+GCI" | "&D0" | "&D2" | "S29" | "-STE", _) => {}
            ("I3", _) => self.say("CX93001-EIS_V0.2013-V92"),
            ("H" | "H0", _) => self.line.release(),
            ("+FCLASS", class @ ("0" | "8")) => self.settings.voice_mode = class == "8",
            ("+VCID", value @ ("0" | "1")) => self.settings.caller_id = value == "1",
            ("+VCID?", _) => self.say(if self.settings.caller_id { "1" } else { "0" }),
            _ if !self.settings.voice_mode => return false,
            ("+VSD" | "+VIT" | "+VRN" | "+VGT" | "+VGR", _) => {}
            ("+VSM", "?") => self.say("131,\"Mu-Law\",8,0,8000,0,0"),
            ("+VSM", "131,8000") => self.settings.codec = Some(Codec::MuLaw),
            ("+VLS", "0") => self.line.off_hook = false,
            ("+VLS", "1") => self.line.pick_up(),
            ("+VTR" | "+VTX" | "+VRX", "") if self.line.off_hook => {
                self.stream = self.settings.codec.map(|codec| Stream {
                    codec,
                    transmits: command != "+VRX",
                    receives: command != "+VTX",
                    buffer: VecDeque::new(),
                    stopping: false,
                    underrun: false,
                });
                return self.stream.is_some();
            }
            _ => return false,
        }
        true
    }

    /// Sends the result code of a command line.
    pub fn finish(&mut self, accepted: bool) {
        self.say(match accepted {
            true if self.stream.is_some() => "CONNECT",
            true => "OK",
            false => "ERROR",
        });
    }

    /// Sends the host the last frame from the line, and gives the next frame to play.
    pub fn step_stream(&mut self) -> Frame {
        let Some(stream) = &mut self.stream else {
            return [0; FRAME_SAMPLES];
        };
        if stream.receives && self.to_host.len() < OVERRUN_BYTES {
            for sample in &self.arriving {
                let byte = stream.codec.encode(sample.round() as i16);
                dle::shield(byte, &mut self.to_host);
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
        let underrun = stream.transmits && !stream.stopping && stream.buffer.len() < FRAME_SAMPLES;
        if underrun && !stream.underrun {
            self.to_host.extend([DLE, b'u']);
        }
        stream.underrun = underrun;
        let decode = |byte| stream.codec.decode(byte);
        std::array::from_fn(|_| stream.buffer.pop_front().map_or(0, decode))
    }

    pub fn report_ring(&mut self) {
        match self.settings.voice_mode {
            true => self.to_host.extend([DLE, b'R']),
            false => self.say("RING"),
        }
    }

    /// `time` is the exchange's, and defaults to this machine's.
    pub fn report_caller(&mut self, caller: &CallerId, time: Option<DateTime>) {
        if self.settings.caller_id {
            let number = caller.number.as_deref().unwrap_or("P");
            let name = caller.name.as_deref().unwrap_or("O");
            let time = time.unwrap_or_else(|| ZonedDateTime::now().datetime());
            let time = time.strftime("DATE = %m%d\r\nTIME = %H%M");
            self.say(&format!("{time}\r\nNMBR = {number}\r\nNAME = {name}"));
        }
    }
}

impl PtyDevice for Firmware {
    fn step(&mut self) {
        let played = self.step_stream();
        if let Some((caller, since)) = self.line.ringing.clone() {
            let elapsed = self.line.now() - since;
            if elapsed.is_multiple_of(samples(RING_PERIOD_MS)) {
                self.report_ring();
            } else if elapsed == samples(CALLER_ID_AFTER_MS) {
                self.report_caller(&caller, None);
            }
        }
        self.arriving = self.line.step(&played).into();
    }

    fn receive(&mut self, byte: u8) {
        for token in self.unshield.push(byte) {
            if let Some(body) = self.accept(token) {
                let accepted = split_commands(&body).all(|command| self.run(command));
                self.finish(accepted);
            }
        }
    }

    fn output(&mut self) -> &mut Vec<u8> {
        &mut self.to_host
    }

    /// Hangs up, so that the caller does not wait on a daemon that has died.
    fn dtr_dropped(&mut self) {
        self.line.release();
        self.stream = None;
    }
}
