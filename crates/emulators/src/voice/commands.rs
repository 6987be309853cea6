//! The AT commands in which chipsets and quirks differ from the plain firmware, and the flash commands.

use std::sync::LazyLock;

use regex::Regex;
use tipring_line::emulator::{Codec, samples, split_commands};

use super::TestModem;
use super::options::{Chipset, Quirk};

const DEFAULT_FLASH_MS: u64 = 700;

/// A flash in `+VTS` that has a length, in units of 10 ms.
static TIMED_FLASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{!,(\d{1,3})\}").expect("the pattern is valid"));

impl Chipset {
    /// The reply to `+VSM=?`, and which of its entries carry audio here.
    fn codecs(self) -> &'static [(&'static str, Option<Codec>)] {
        use Codec::{MuLaw, Unsigned};
        match self {
            Chipset::Conexant => &[
                ("0,\"SIGNED PCM\",8,0,8000,0,0", None),
                ("1,\"UNSIGNED PCM\",8,0,8000,0,0", Some(Unsigned)),
                ("129,\"IMA ADPCM\",4,0,8000,0,0", None),
                ("130,\"UNSIGNED PCM\",8,0,8000,0,0", Some(Unsigned)),
                ("131,\"Mu-Law\",8,0,8000,0,0", Some(MuLaw)),
                ("132,\"A-Law\",8,0,8000,0,0", None),
                ("133,\"14 bit PCM\",14,0,8000,0,0", None),
            ],
            Chipset::UsRobotics => &[
                ("128,\"8-BIT LINEAR\",(7200,8000,11025)", Some(Unsigned)),
                ("129,\"16-BIT LINEAR\",(7200,8000,11025)", None),
                ("130,\"8-BIT ALAW\",(8000)", None),
                ("131,\"8-BIT ULAW\",(8000)", Some(MuLaw)),
                ("132,\"IMA ADPCM\",(7200,8000,11025)", None),
            ],
            Chipset::Generic => &[
                ("0,\"SIGNED PCM\",8,0,(8000),(0),(0)", None),
                ("1,\"UNSIGNED PCM\",8,0,(8000),(0),(0)", Some(Unsigned)),
            ],
        }
    }
}

impl TestModem {
    /// Runs the commands that follow an `AT`, and sends the result code unless a flash delays it.
    pub(super) fn execute(&mut self, body: &str) {
        self.commands.push(format!("AT{body}"));
        let accepted = split_commands(body).all(|command| self.run(command));
        if !accepted || self.volatile.ok_at.is_none() {
            self.firmware.finish(accepted);
        }
    }

    fn run(&mut self, command: &str) -> bool {
        let (chipset, modem) = (self.options.chipset, &mut self.firmware);
        let voice_mode = modem.settings.voice_mode;
        let in_call = voice_mode && modem.line.off_hook;
        let has = |quirk| self.options.has(quirk);
        match command.split_once('=').unwrap_or((command, "")) {
            ("Z" | "Z0" | "&F", _) => self.reset(),
            ("&D0" | "&D2", _) => self.volatile.obeys_dtr = command == "&D2",
            ("S29" | "-STE", _) => return chipset == Chipset::Conexant,
            ("I3", _) if chipset == Chipset::Generic => modem.say("V.253 MODEM"),
            ("I3", _) if chipset == Chipset::UsRobotics => {
                modem.say("U.S. Robotics 56K FAX USB V1.2.23")
            }
            ("H" | "H0", _) => {
                modem.settings.voice_mode &= chipset != Chipset::UsRobotics;
                self.move_hook(|f| f.line.release());
            }
            ("!4886", "00") => self.volatile.caller_id_unlocked = true,
            ("+FCLASS", "8") if has(Quirk::DataOnly) => return false,
            ("+VTR", "") if has(Quirk::HalfDuplex) => return false,
            ("+VSM", "?") if voice_mode => chipset.codecs().iter().for_each(|it| modem.say(it.0)),
            ("+VSM", value) if voice_mode => {
                let (number, mut codecs) = (value.split(',').next(), chipset.codecs().iter());
                let found = codecs.find(|(entry, _)| entry.split(',').next() == number);
                modem.settings.codec = found.and_then(|(_, codec)| *codec);
                return found.is_some();
            }
            ("+VLS", "1") if voice_mode => self.pick_up(),
            ("+VTS", value) if in_call && !has(Quirk::NoVts) => {
                let units = TIMED_FLASH.captures(value).and_then(|c| c[1].parse().ok());
                let flash_ms = units.map_or(DEFAULT_FLASH_MS, |units: u64| units * 10);
                self.dial(&TIMED_FLASH.replace(value, "!"), flash_ms);
            }
            (name, _) if name.starts_with('D') && in_call && !has(Quirk::NoDialFlash) => {
                self.dial(&name[1..], DEFAULT_FLASH_MS);
            }
            _ => return self.move_hook(|f| f.run(command)),
        }
        true
    }

    fn pick_up(&mut self) {
        if self.options.has(Quirk::MissedPickUp) {
            return self.options.quirks.retain(|&it| it != Quirk::MissedPickUp);
        }
        self.move_hook(|f| f.line.pick_up());
        if self.options.has(Quirk::FalseHandset) {
            self.codes
                .push((self.firmware.line.now() + samples(50), b'H'));
        }
    }

    fn dial(&mut self, keys: &str, flash_ms: u64) {
        for key in keys.chars() {
            match key {
                '!' => {
                    self.flash(samples(flash_ms));
                    self.hook_moved_at = self.firmware.line.now() + samples(flash_ms);
                    self.volatile.ok_at = Some(self.hook_moved_at);
                }
                '0'..='9' | '*' | '#' => self.exchange.key(key),
                _ => {}
            }
        }
    }
}
