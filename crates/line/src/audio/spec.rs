//! Parses and prints what follows `audio:` in a line's spec: the sound device, and the wiring of its pins.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AudioSpec {
    pub device: String,
    /// `None` for a desk test.
    pub wiring: Option<Wiring>,
}

/// Which control lines of a serial port reach a line interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wiring {
    pub port: String,
    pub hook: Pin<Output>,
    pub ring: Pin<Input>,
    pub loop_current: Option<Pin<Input>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin<Name> {
    pub name: Name,
    /// Whether it is active when not asserted.
    pub inverted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Dtr,
    Rts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Ri,
    Cts,
    Dsr,
    Dcd,
}

const OUTPUTS: [Output; 2] = [Output::Dtr, Output::Rts];
const INPUTS: [Input; 4] = [Input::Ri, Input::Cts, Input::Dsr, Input::Dcd];

impl<Name: Copy + fmt::Debug> Pin<Name> {
    fn parse(text: &str, names: &[Name]) -> Result<Self, String> {
        let pins = |inverted| names.iter().map(move |&name| Pin { name, inverted });
        let found = pins(false)
            .chain(pins(true))
            .find(|pin| pin.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            let names: Vec<_> = pins(false).map(|pin| pin.to_string()).collect();
            format!(
                "in place of `{text}` write one of {}, with `not-` before it to invert it",
                names.join(", ")
            )
        })
    }
}

impl<Name: fmt::Debug> fmt::Display for Pin<Name> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.inverted { "not-" } else { "" };
        write!(f, "{prefix}{}", format!("{:?}", self.name).to_lowercase())
    }
}

impl FromStr for AudioSpec {
    type Err = String;

    fn from_str(target: &str) -> Result<Self, String> {
        // ALSA's own arguments, as in `hw:CARD=X,DEV=0`, are in capitals.
        let is_option =
            |part: &&str| part.starts_with(|c: char| c.is_ascii_lowercase()) && part.contains('=');
        let parts: Vec<_> = target.split(',').collect();
        let first_option = parts
            .iter()
            .skip(1)
            .position(is_option)
            .map_or(parts.len(), |i| i + 1);
        let (device, options) = (parts[..first_option].join(","), &parts[first_option..]);
        if device.is_empty() {
            return Err("give the sound device, as in `audio:default`".into());
        }
        if options.is_empty() {
            return Ok(Self {
                device,
                wiring: None,
            });
        }
        let mut wiring = Wiring {
            port: String::new(),
            hook: Pin::parse("dtr", &OUTPUTS)?,
            ring: Pin::parse("ri", &INPUTS)?,
            loop_current: None,
        };
        for option in options {
            match option.split_once('=') {
                Some(("port", path)) => wiring.port = path.into(),
                Some(("hook", pin)) => wiring.hook = Pin::parse(pin, &OUTPUTS)?,
                Some(("ring", pin)) => wiring.ring = Pin::parse(pin, &INPUTS)?,
                Some(("loop", pin)) => wiring.loop_current = Some(Pin::parse(pin, &INPUTS)?),
                _ => {
                    return Err(format!(
                        "`{option}` is not one of `port=`, `hook=`, `ring=` and `loop=`"
                    ));
                }
            }
        }
        if wiring.port.is_empty() {
            return Err(
                "add the serial port that has these pins, as in `port=/dev/ttyUSB0`".into(),
            );
        }
        if wiring
            .loop_current
            .is_some_and(|pin| pin.name == wiring.ring.name)
        {
            return Err("give `ring=` and `loop=` different pins".into());
        }
        Ok(Self {
            device,
            wiring: Some(wiring),
        })
    }
}

impl fmt::Display for AudioSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.device)?;
        let Some(wiring) = &self.wiring else {
            return Ok(());
        };
        let (port, hook, ring) = (&wiring.port, wiring.hook, wiring.ring);
        write!(f, ",port={port},hook={hook},ring={ring}")?;
        (wiring.loop_current.iter()).try_for_each(|pin| write!(f, ",loop={pin}"))
    }
}
