//! A voice modem for tests: the shipped firmware, wrapped with quirks, hook flashes, echo and a PBX.

mod commands;
pub mod controls;
mod exchange;
pub mod options;

use jiff::civil::DateTime;
use tipring_line::emulator::{CALLER_ID_AFTER_MS, CAN, Codec, DLE, Token, samples};
use tipring_line::emulator::{Firmware, PtyDevice, VoiceModem};
use tipring_signal::FRAME_SAMPLES;

use exchange::Exchange;
use options::{ModemOptions, Quirk};

const SECOND_BURST_MS: u64 = 400;
/// An exchange takes a longer time on hook for the end of the call, and a shorter one for a flash.
const MAX_FLASH_MS: u64 = 1250;

#[derive(Default)]
pub struct TestModem {
    firmware: Firmware,
    options: ModemOptions,
    exchange: Exchange,
    volatile: Volatile,
    /// Shielded codes, each with the position at which it is due.
    codes: Vec<(u64, u8)>,
    commands: Vec<String>,
    /// The exchange's time, unless it is this machine's.
    clock: Option<DateTime>,
    hook_moved_at: u64,
    flashes: usize,
    after_data_dle: bool,
}

/// What a reset clears.
#[derive(Default)]
struct Volatile {
    caller_id_unlocked: bool,
    obeys_dtr: bool,
    /// The modem sends nothing, and ignores all but a reset.
    stuck: bool,
    /// When the `OK` of a flash command is due.
    ok_at: Option<u64>,
}

impl From<ModemOptions> for Box<dyn VoiceModem> {
    fn from(options: ModemOptions) -> Self {
        let mut modem = TestModem {
            exchange: Exchange::new(&options),
            options,
            ..TestModem::default()
        };
        modem.firmware.line.noise_dbm0 = modem.options.noise_dbm0;
        if modem.options.has(Quirk::LeftStreaming) {
            modem.move_hook(|f| {
                f.line.pick_up();
                (f.settings.voice_mode, f.settings.codec) = (true, Some(Codec::MuLaw));
                assert!(f.run("+VTR"));
                f.settings = Default::default();
            });
        }
        Box::new(modem)
    }
}

impl TestModem {
    /// Acts on the firmware, and tells the exchange of any change of hook state.
    fn move_hook<T>(&mut self, act: impl FnOnce(&mut Firmware) -> T) -> T {
        let line = &self.firmware.line;
        let (was_off_hook, was_held, was_ringing) =
            (line.off_hook, line.is_held, line.ringing.is_some());
        let result = act(&mut self.firmware);
        let line = &self.firmware.line;
        let (off_hook, now) = (line.off_hook, line.now());
        match (was_held, line.is_held) {
            (false, true) => self.exchange.off_hook(was_ringing),
            (true, false) => self.exchange.on_hook(),
            _ if off_hook && !was_off_hook => self.flash(now.saturating_sub(self.hook_moved_at)),
            _ => {}
        }
        if off_hook != was_off_hook {
            self.hook_moved_at = now;
        }
        result
    }

    fn flash(&mut self, length_samples: u64) {
        self.flashes += 1;
        if length_samples >= samples(self.options.shortest_flash_ms) {
            self.exchange.flash();
        }
    }

    fn reset(&mut self) {
        self.move_hook(Firmware::reset);
        self.volatile = Volatile::default();
    }

    fn report_ringing(&mut self) {
        let Some((caller, since)) = self.firmware.line.ringing.clone() else {
            return;
        };
        let has = |quirk| self.options.has(quirk);
        let (first_ring, caller_id_at) = match has(Quirk::CallerIdFirst) {
            true => (samples(CALLER_ID_AFTER_MS), 0),
            false => (0, samples(CALLER_ID_AFTER_MS)),
        };
        let elapsed = self.firmware.line.now() - since;
        let period = samples(self.options.ring_period_ms).max(1);
        let rings = |after_ms| {
            let elapsed = elapsed.checked_sub(first_ring + samples(after_ms));
            elapsed.is_some_and(|elapsed| elapsed % period < FRAME_SAMPLES as u64)
        };
        if (rings(0) || has(Quirk::DoubleRing) && rings(SECOND_BURST_MS)) && !has(Quirk::NoRing) {
            self.firmware.report_ring();
        }
        let locked = has(Quirk::CallerIdLocked) && !self.volatile.caller_id_unlocked;
        if elapsed == caller_id_at && !locked {
            self.firmware.report_caller(&caller, self.clock);
        }
    }
}

impl VoiceModem for TestModem {
    fn firmware(&mut self) -> &mut Firmware {
        &mut self.firmware
    }
}

impl PtyDevice for TestModem {
    fn step(&mut self) {
        let now = self.firmware.line.now();
        let played = self.firmware.step_stream();
        if self.volatile.ok_at.take_if(|due| *due <= now).is_some() {
            self.firmware.say("OK");
        }
        for (_, code) in self.codes.extract_if(.., |(due, _)| *due <= now) {
            if self.firmware.settings.voice_mode && !self.volatile.stuck {
                self.firmware.to_host.extend([DLE, code]);
            }
        }
        let is_on_hook = !self.firmware.line.off_hook;
        if is_on_hook && !self.volatile.stuck {
            self.report_ringing();
        }
        if is_on_hook && now > self.hook_moved_at + samples(MAX_FLASH_MS) {
            self.move_hook(|f| f.line.release());
        }
        let Firmware { line, arriving, .. } = &mut self.firmware;
        line.to_speak
            .resize(line.to_speak.len().max(FRAME_SAMPLES), 0);
        for (speech, tone) in line.to_speak.iter_mut().zip(self.exchange.step(&played)) {
            *speech = speech.saturating_add(tone);
        }
        *arriving = line.step(&played).into();
        for (position, sample) in (now..).zip(arriving) {
            if let Some(echo) = self.options.echo
                && let Some(source) = position.checked_sub(samples(echo.delay_ms))
            {
                *sample +=
                    f32::from(line.heard[source as usize]) * 10f32.powf(-echo.loss_db / 20.0);
            }
        }
    }

    fn receive(&mut self, byte: u8) {
        for token in self.firmware.unshield.push(byte) {
            let ignores_stop = self.options.has(Quirk::ThreeDles) && !self.after_data_dle;
            self.after_data_dle = token == Token::Data(DLE);
            if !(ignores_stop && matches!(token, Token::Code(code) if code != CAN))
                && let Some(body) = self.firmware.accept(token)
                && (!self.volatile.stuck || body == "Z")
            {
                self.execute(&body);
            }
        }
    }

    fn output(&mut self) -> &mut Vec<u8> {
        self.firmware.output()
    }

    fn dtr_dropped(&mut self) {
        if self.volatile.obeys_dtr && !self.volatile.stuck {
            self.move_hook(|f| f.line.release());
            (self.firmware.stream, self.volatile.ok_at) = (None, None);
        }
    }
}
