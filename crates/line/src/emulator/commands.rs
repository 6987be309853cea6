//! The emulated modem's AT commands.

use std::sync::LazyLock;

use regex::Regex;

use super::firmware::{Firmware, Stream};
use super::options::{Chipset, Quirk};
use super::samples;
use crate::modem::profile::Codec;

const DEFAULT_FLASH_MS: u64 = 700;

/// One command of a line: a dial string, an extended command, a register or a letter.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"D.*|[-+#!][^;]*|S\d+=\d*|&?[A-Z]\d*|[^; ]").expect("the pattern is valid")
});
/// A flash in `+VTS` that has a length, in units of 10 ms.
static TIMED_FLASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{!,(\d{1,3})\}").expect("the pattern is valid"));

impl Chipset {
    fn identity(self) -> &'static str {
        match self {
            Chipset::Conexant => "CX93001-EIS_V0.2013-V92",
            Chipset::UsRobotics => "U.S. Robotics 56K FAX USB V1.2.23",
            Chipset::Generic => "V.253 MODEM",
        }
    }

    /// The reply to `+VSM=?`, and which of its entries carry audio here.
    fn codecs(self) -> &'static [(&'static str, Option<Codec>)] {
        match self {
            Chipset::Conexant => &[
                ("0,\"SIGNED PCM\",8,0,8000,0,0", None),
                ("1,\"UNSIGNED PCM\",8,0,8000,0,0", Some(Codec::Unsigned)),
                ("129,\"IMA ADPCM\",4,0,8000,0,0", None),
                ("130,\"UNSIGNED PCM\",8,0,8000,0,0", Some(Codec::Unsigned)),
                ("131,\"Mu-Law\",8,0,8000,0,0", Some(Codec::MuLaw)),
                ("132,\"A-Law\",8,0,8000,0,0", None),
                ("133,\"14 bit PCM\",14,0,8000,0,0", None),
            ],
            Chipset::UsRobotics => &[
                (
                    "128,\"8-BIT LINEAR\",(7200,8000,11025)",
                    Some(Codec::Unsigned),
                ),
                ("129,\"16-BIT LINEAR\",(7200,8000,11025)", None),
                ("130,\"8-BIT ALAW\",(8000)", None),
                ("131,\"8-BIT ULAW\",(8000)", Some(Codec::MuLaw)),
                ("132,\"IMA ADPCM\",(7200,8000,11025)", None),
            ],
            Chipset::Generic => &[
                ("0,\"SIGNED PCM\",8,0,(8000),(0),(0)", None),
                (
                    "1,\"UNSIGNED PCM\",8,0,(8000),(0),(0)",
                    Some(Codec::Unsigned),
                ),
            ],
        }
    }
}

impl Firmware {
    /// Runs the commands that follow an `AT`, and gives the result.
    pub fn execute(&mut self, body: &str) {
        let accepted = COMMAND
            .find_iter(body)
            .all(|command| self.run(command.as_str()));
        if !accepted {
            self.say("ERROR");
        } else if self.stream.is_some() {
            self.say("CONNECT");
        } else if self.result.is_none() {
            self.say("OK");
        }
    }

    fn run(&mut self, command: &str) -> bool {
        let chipset = self.options.chipset;
        match command.split_once('=').unwrap_or((command, "")) {
            ("Z" | "Z0" | "&F", _) => self.reset(),
            ("E" | "E0" | "E1", _) => self.settings.no_echo = command != "E1",
            ("V1" | "Q0" | "S0" | "+GCI", _) => {}
            ("&D0" | "&D2", _) => self.settings.obeys_dtr = command == "&D2",
            ("S29" | "-STE", _) => return chipset == Chipset::Conexant,
            ("I3", _) => self.say(chipset.identity()),
            ("H" | "H0", _) => {
                self.line.release();
                self.settings.voice_mode &= chipset != Chipset::UsRobotics;
            }
            ("!4886", "00") => self.settings.caller_id_unlocked = true,
            ("+FCLASS", "0") => self.settings.voice_mode = false,
            ("+FCLASS", "8") if !self.options.has(Quirk::DataOnly) => {
                self.settings.voice_mode = true
            }
            ("+VCID", value @ ("0" | "1")) => self.settings.caller_id = value == "1",
            ("+VCID?", _) => self.say(if self.settings.caller_id { "1" } else { "0" }),
            (name, value) => return self.settings.voice_mode && self.run_voice(name, value),
        }
        true
    }

    fn run_voice(&mut self, name: &str, value: &str) -> bool {
        let codecs = self.options.chipset.codecs();
        let off_hook = self.line.off_hook;
        match (name, value) {
            ("+VSD" | "+VIT" | "+VRN" | "+VGT" | "+VGR", _) => {}
            ("+VSM", "?") => codecs.iter().for_each(|(entry, _)| self.say(entry)),
            ("+VSM", _) => {
                let number = value.split(',').next();
                let found = codecs
                    .iter()
                    .find(|(entry, _)| entry.split(',').next() == number);
                self.settings.codec = found.and_then(|(_, codec)| *codec);
                return found.is_some();
            }
            ("+VLS", "0") => self.line.set_hook(false),
            ("+VLS", "1") => self.pick_up(),
            ("+VTR", "") if self.options.has(Quirk::HalfDuplex) => return false,
            ("+VTR" | "+VTX" | "+VRX", "") if off_hook => {
                let stream = |codec| Stream::new(codec, name != "+VRX", name != "+VTX");
                self.stream = self.settings.codec.map(stream);
                return self.stream.is_some();
            }
            ("+VTS", _) if off_hook && !self.options.has(Quirk::NoVts) => {
                let units = TIMED_FLASH
                    .captures(value)
                    .and_then(|c| c[1].parse::<u64>().ok());
                self.dial(
                    &TIMED_FLASH.replace(value, "!"),
                    units.map_or(DEFAULT_FLASH_MS, |u| u * 10),
                );
            }
            _ if name.starts_with('D') && off_hook && !self.options.has(Quirk::NoDialFlash) => {
                self.dial(&name[1..], DEFAULT_FLASH_MS);
            }
            _ => return false,
        }
        true
    }

    fn pick_up(&mut self) {
        if self.options.has(Quirk::MissedPickUp) {
            self.options
                .quirks
                .retain(|&quirk| quirk != Quirk::MissedPickUp);
            return;
        }
        self.line.set_hook(true);
        if self.options.has(Quirk::FalseHandset) {
            self.codes.push((self.line.now() + samples(50), b'H'));
        }
    }

    fn dial(&mut self, keys: &str, flash_ms: u64) {
        for key in keys.chars() {
            match key {
                '!' => {
                    self.line.flash(samples(flash_ms));
                    self.line.hook_moved_at += samples(flash_ms);
                    self.result = Some((self.line.hook_moved_at, "OK"));
                }
                '0'..='9' | '*' | '#' => self.line.exchange.key(key),
                _ => {}
            }
        }
    }
}
