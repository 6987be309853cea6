//! An emulated Quectel EC25 on a pseudo-terminal, with a network behind it. It has no sound card: a
//! call's audio goes through whichever one the line's spec names.

use std::io;
use std::path::Path;
use std::time::Duration;

use tipring_line::emulator::{PtyDevice, PtyHost, result_text, wait};

/// These end a text's body: one sends it, and the other drops it.
const SEND: u8 = 0x1A;
const ESCAPE: u8 = 0x1B;

/// In steps of 10 ms. It is faster than any real network.
const RING_PERIOD_STEPS: u32 = 200;
/// How long the network takes over a message.
const SENDING_STEPS: u32 = 30;

/// The states of a call, as `+CLCC` numbers them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Active = 0,
    Alerting = 3,
    Incoming = 4,
}

#[derive(Default)]
struct Module {
    to_host: Vec<u8>,
    typed: Vec<u8>,
    /// What a restart clears.
    settings: Settings,
    call: Option<(State, String)>,
    rung_steps: u32,
    /// The length that was given for the message now being typed.
    prompted_octets: Option<usize>,
    /// The message with the network, and the steps until its result.
    sending: Option<(String, u32)>,
    texts: Vec<String>,
    dialled: Vec<String>,
    /// How many more messages the network takes, and its cause for refusing the rest.
    refusal: Option<(usize, u16)>,
    lacks_sim: bool,
    lacks_network: bool,
    /// The modem sends nothing, and ignores the host.
    stuck: bool,
}

#[derive(Default)]
struct Settings {
    no_echo: bool,
    shows_number: bool,
    reports_keys: bool,
    audio: bool,
}

impl Module {
    fn say(&mut self, line: &str) {
        self.to_host.extend(result_text(line));
    }

    fn is(&self, wanted: State) -> bool {
        (self.call.as_ref()).is_some_and(|(state, _)| *state == wanted)
    }

    fn connect(&mut self) {
        (self.call.iter_mut()).for_each(|(state, _)| *state = State::Active);
    }

    fn execute(&mut self, command: &str) {
        if let Some(octets) = command.strip_prefix("+CMGS=") {
            self.prompted_octets = octets.parse().ok();
            return self.to_host.extend(b"\r\n> ");
        }
        match command {
            "E0V1Q0" => self.settings.no_echo = true,
            "+CLIP=1" => self.settings.shows_number = true,
            "+QTONEDET=1" => self.settings.reports_keys = true,
            "+QPCMV=1,2" | "+QPCMV=0" => self.settings.audio = command != "+QPCMV=0",
            "S0=0" | "+CMGF=0" => {}
            "+CGMI" => self.say("Quectel"),
            "+CGMM" => self.say("EC25"),
            "+CPIN?" if self.lacks_sim => return self.say("+CME ERROR: 10"),
            "+CPIN?" => self.say("+CPIN: READY"),
            "+CREG?" => self.say("+CREG: 0,0"),
            "+CEREG?" if self.lacks_network => self.say("+CEREG: 0,2"),
            "+QLTS=1" => {
                let now = jiff::Timestamp::now().strftime("%Y/%m/%d,%H:%M:%S");
                self.say(&format!("+QLTS: \"{now}+32,0\""));
            }
            "+CEREG?" => self.say("+CEREG: 0,1"),
            "+CSQ" => self.say("+CSQ: 21,99"),
            "+QPCMV?" => self.say("+QPCMV: 0,0"),
            "+CLCC" => self.list_calls(),
            "+CHUP" => self.call = None,
            "A" if self.is(State::Incoming) => self.connect(),
            "A" => return self.say("NO CARRIER"),
            _ => match command
                .strip_prefix('D')
                .and_then(|it| it.strip_suffix(';'))
            {
                Some(number) if self.call.is_none() => {
                    self.dialled.push(number.into());
                    self.call = Some((State::Alerting, number.into()));
                }
                _ => return self.say("ERROR"),
            },
        }
        self.say("OK");
    }

    fn list_calls(&mut self) {
        // On LTE the data connection is listed too.
        self.say("+CLCC: 1,1,0,1,0,\"\",128");
        if let Some((state, number)) = self.call.clone() {
            let (incoming, party) = (u8::from(state != State::Alerting), party(&number));
            self.say(&format!("+CLCC: 2,{incoming},{},0,0,{party}", state as u8));
        }
    }
}

fn party(number: &str) -> String {
    let kind = if number.starts_with('+') { 145 } else { 129 };
    format!("\"{number}\",{kind}")
}

impl PtyDevice for Module {
    fn step(&mut self) {
        if self.stuck {
            return;
        }
        if let Some((State::Incoming, number)) = self.call.clone() {
            if self.rung_steps.is_multiple_of(RING_PERIOD_STEPS) {
                self.say("RING");
                if self.settings.shows_number {
                    self.say(&format!("+CLIP: {}", party(&number)));
                }
            }
            self.rung_steps += 1;
        }
        (self.sending.iter_mut()).for_each(|(_, steps)| *steps -= 1);
        let Some((hex, _)) = self.sending.take_if(|(_, steps)| *steps == 0) else {
            return;
        };
        match self.refusal {
            Some((0, cause)) => self.say(&format!("+CMS ERROR: {cause}")),
            _ => {
                (self.refusal.iter_mut()).for_each(|(left, _)| *left -= 1);
                self.texts.push(hex);
                self.say(&format!("+CMGS: {}\r\n\r\nOK", self.texts.len()));
            }
        }
    }

    fn receive(&mut self, byte: u8) {
        // A modem that waits for the network takes no command.
        if self.sending.is_some() || self.stuck {
            return;
        }
        if !self.settings.no_echo {
            self.to_host.push(byte);
        }
        if !matches!(
            (byte, self.prompted_octets),
            (b'\r', None) | (SEND | ESCAPE, Some(_))
        ) {
            self.typed.push(byte);
            return;
        }
        let typed = String::from_utf8_lossy(&std::mem::take(&mut self.typed)).into_owned();
        match (self.prompted_octets.take(), typed.split_once("AT")) {
            (Some(_), _) if byte == ESCAPE => self.say("OK"),
            (Some(octets), _) if typed.len() == 2 * (octets + 1) => {
                self.sending = Some((typed, SENDING_STEPS));
            }
            (Some(_), _) => self.say("+CMS ERROR: 304"),
            (None, Some((_, command))) => self.execute(command),
            (None, None) => {}
        }
    }

    fn output(&mut self) -> &mut Vec<u8> {
        &mut self.to_host
    }
}

/// The emulator, and the controls of the network behind it.
pub struct CellularModem(PtyHost<Module>);

impl CellularModem {
    /// Plugs in a new modem.
    pub fn open() -> io::Result<Self> {
        PtyHost::open(Box::default()).map(Self)
    }

    /// The modem's AT port.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Whether a host has set the modem up, and it now waits for a call.
    pub fn ready(&self) -> bool {
        self.0.with(|m| m.settings.audio && m.call.is_none())
    }

    /// Whether a call is connected, with its audio on the sound card.
    pub fn in_call(&self) -> bool {
        self.0.with(|m| m.settings.audio && m.is(State::Active))
    }

    /// Rings until the host answers or the caller hangs up. An empty number is withheld.
    pub fn ring(&self, number: &str) {
        let call = Some((State::Incoming, number.into()));
        self.0.with(|m| (m.call, m.rung_steps) = (call, 0));
    }

    /// Whoever the host is calling picks up.
    pub fn answer(&self) {
        self.0.with(Module::connect);
    }

    /// Presses a key that the network carries out of band.
    pub fn press(&self, key: char) {
        if self.0.with(|m| m.settings.reports_keys) {
            self.report(&format!("+QTONEDET: {}", u32::from(key)));
        }
    }

    /// The far end leaves, with a report such as `NO CARRIER` or `BUSY`, or an empty one.
    pub fn hang_up(&self, report: &str) {
        self.0.with(|m| {
            m.call = None;
            m.say(report);
        });
    }

    /// Sends a line unasked.
    pub fn report(&self, line: &str) {
        self.0.with(|m| m.say(line));
    }

    /// Every number that the host has called.
    pub fn dialled(&self) -> Vec<String> {
        self.0.with(|m| m.dialled.clone())
    }

    /// Every message that the network has taken, as the hex that the host wrote.
    pub fn texts(&self) -> Vec<String> {
        self.0.with(|m| m.texts.clone())
    }

    /// Has the network take `count` more messages, and refuse the rest with a `+CMS ERROR` cause.
    pub fn refuse_texts_after(&self, count: usize, cause: u16) {
        self.0.with(|m| m.refusal = Some((count, cause)));
    }

    /// Takes the SIM out.
    pub fn remove_sim(&self) {
        self.0.with(|m| m.lacks_sim = true);
    }

    /// Has the modem lose the network, or find it again.
    pub fn set_coverage(&self, covered: bool) {
        self.0.with(|m| m.lacks_network = !covered);
    }

    /// Hangs the modem, while any call stays up, or lets it go on.
    pub fn set_stuck(&self, stuck: bool) {
        self.0.with(|m| m.stuck = stuck);
    }

    /// Pulls the modem out: its port fails and its path disappears.
    pub fn unplug(&self) -> io::Result<()> {
        self.0.unplug()?;
        self.0.with(|m| {
            (m.settings, m.call, m.prompted_octets, m.sending) = Default::default();
        });
        Ok(())
    }

    /// Puts an unplugged modem back at the same path.
    pub fn replug(&self) -> io::Result<()> {
        self.0.replug()
    }

    /// Blocks until `condition` holds. False if it does not within `limit`.
    pub fn wait(&self, mut condition: impl FnMut(&Self) -> bool, limit: Duration) -> bool {
        wait(|| condition(self), limit)
    }
}
