//! The text that names a line, such as `modem:/dev/ttyACM0`.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use super::{Gains, LineError};

/// Names a line's driver and device. `docs/lines.md` gives the syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineSpec(pub(super) DriverSpec, Gains);

impl LineSpec {
    /// What is done to the line's audio.
    pub fn gains(&self) -> Gains {
        self.1
    }

    /// The same line with other gains.
    pub fn with_gains(&self, gains: Gains) -> Self {
        Self(self.0.clone(), gains)
    }

    /// Whether it names a SIP line.
    pub fn is_sip(&self) -> bool {
        matches!(self.0, DriverSpec::Sip(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum DriverSpec {
    Modem(ModemSpec),
    Cellular(CellularSpec),
    Sip(SocketAddr),
    Audio {
        device: String,
        wiring: Option<Wiring>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ModemSpec {
    pub path: String,
    /// The user's own command, sent after every reset.
    pub init: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct CellularSpec {
    pub path: String,
    /// The modem's sound card, if it is not to be found by its name.
    pub audio: Option<String>,
}

/// Which control lines of a serial port reach a line interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Wiring {
    pub port: String,
    pub hook: Pin<Output>,
    pub ring: Pin<Input>,
    pub loop_current: Option<Pin<Input>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pin<Name> {
    pub name: Name,
    /// Whether it is active when not asserted.
    pub inverted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Output {
    Dtr,
    Rts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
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

impl FromStr for LineSpec {
    type Err = LineError;

    fn from_str(text: &str) -> Result<Self, LineError> {
        parse(text).map_err(|fault| LineError::Spec {
            spec: text.escape_debug().to_string(),
            fault,
        })
    }
}

fn parse(text: &str) -> Result<LineSpec, String> {
    if text.contains(char::is_control) {
        return Err("remove its control characters".into());
    }
    let (gains, rest) = Gains::extract(text)?;
    let kind = match rest.split_once(':') {
        Some(("modem", target)) => modem(target).map(DriverSpec::Modem),
        Some(("cellular", target)) => cellular(target).map(DriverSpec::Cellular),
        Some(("audio", target)) => audio(target),
        Some(("sip", _)) if gains != Gains::default() => Err("a SIP line takes no gains".into()),
        Some(("sip", target)) => sip(target).map(DriverSpec::Sip),
        _ => {
            Err("write `modem:PORT`, `cellular:PORT`, `audio:DEVICE` or `sip:ADDRESS:PORT`".into())
        }
    };
    Ok(LineSpec(kind?, gains))
}

fn cellular(target: &str) -> Result<CellularSpec, String> {
    let (path, audio) = target
        .split_once(",audio=")
        .map_or((target, None), |(path, name)| (path, Some(name)));
    if path.is_empty() {
        return Err("give the modem's AT port, as in `cellular:/dev/ttyUSB2`".into());
    }
    if path.contains(',') || audio == Some("") {
        return Err("its options are `audio=` with a sound device, `rx=` and `tx=`".into());
    }
    Ok(CellularSpec {
        path: path.into(),
        audio: audio.map(str::to_owned),
    })
}

fn modem(target: &str) -> Result<ModemSpec, String> {
    let (path, option) = target
        .split_once(',')
        .map_or((target, None), |(a, b)| (a, Some(b)));
    if path.is_empty() {
        return Err("give the modem's port, as in `modem:/dev/ttyACM0`".into());
    }
    let init = option.map(|option| {
        let command = option
            .strip_prefix("init=")
            .filter(|c| c.to_uppercase().starts_with("AT"));
        command
            .map(str::to_owned)
            .ok_or("a modem's options are `init=` with an AT command, `rx=` and `tx=`")
    });
    Ok(ModemSpec {
        path: path.into(),
        init: init.transpose()?,
    })
}

fn sip(target: &str) -> Result<SocketAddr, String> {
    let with_usual_port = |address: IpAddr| SocketAddr::new(address, 5060);
    let address = target
        .parse()
        .or_else(|_| target.parse().map(with_usual_port));
    address.map_err(|_| "give the address to listen on, as in `sip:0.0.0.0:5060`; a PBX or an account goes in the `sip` settings".into())
}

fn audio(target: &str) -> Result<DriverSpec, String> {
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
        return Ok(DriverSpec::Audio {
            device,
            wiring: None,
        });
    }
    let mut wiring = Wiring {
        port: String::new(),
        hook: Pin {
            name: Output::Dtr,
            inverted: false,
        },
        ring: Pin {
            name: Input::Ri,
            inverted: false,
        },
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
        return Err("add the serial port that has these pins, as in `port=/dev/ttyUSB0`".into());
    }
    if wiring
        .loop_current
        .is_some_and(|pin| pin.name == wiring.ring.name)
    {
        return Err("give `ring=` and `loop=` different pins".into());
    }
    Ok(DriverSpec::Audio {
        device,
        wiring: Some(wiring),
    })
}

impl fmt::Display for LineSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0, self.1)
    }
}

impl fmt::Display for DriverSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DriverSpec::Cellular(CellularSpec { path, audio }) => {
                write!(f, "cellular:{path}")?;
                audio.iter().try_for_each(|name| write!(f, ",audio={name}"))
            }
            DriverSpec::Sip(address) => write!(f, "sip:{address}"),
            DriverSpec::Modem(ModemSpec { path, init }) => {
                write!(f, "modem:{path}")?;
                init.iter().try_for_each(|init| write!(f, ",init={init}"))
            }
            DriverSpec::Audio {
                device,
                wiring: None,
            } => write!(f, "audio:{device}"),
            DriverSpec::Audio {
                device,
                wiring:
                    Some(Wiring {
                        port,
                        hook,
                        ring,
                        loop_current,
                    }),
            } => {
                write!(f, "audio:{device},port={port},hook={hook},ring={ring}")?;
                loop_current
                    .iter()
                    .try_for_each(|pin| write!(f, ",loop={pin}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_device_name_keeps_its_colons_commas_and_equals_signs() {
        let spec: LineSpec = "audio:hw:CARD=X,DEV=0,port=/dev/ttyUSB0,hook=not-RTS"
            .parse()
            .unwrap();
        let DriverSpec::Audio {
            device,
            wiring: Some(wiring),
        } = spec.0
        else {
            panic!("{spec:?}")
        };
        assert_eq!(device, "hw:CARD=X,DEV=0");
        assert_eq!(
            wiring.hook,
            Pin {
                name: Output::Rts,
                inverted: true
            }
        );
        assert_eq!(
            wiring.ring,
            Pin {
                name: Input::Ri,
                inverted: false
            }
        );
    }

    #[test]
    fn each_fault_names_its_remedy() {
        for (text, remedy) in [
            ("/dev/ttyACM0", "`modem:PORT`"),
            ("modem:", "modem:/dev/ttyACM0"),
            ("modem:/dev/x,baud=9600", "`init=`"),
            ("modem:/dev/x,init=AT\rATA", "control characters"),
            ("modem:/dev/x,rx=20", "from -12 to 12"),
            ("cellular:", "cellular:/dev/ttyUSB2"),
            ("cellular:/dev/x,card=1", "`audio=`"),
            ("audio:", "audio:default"),
            ("sip:200@pbx.example", "sip:0.0.0.0:5060"),
            ("audio:default,hook=dtr", "port=/dev/ttyUSB0"),
            ("audio:default,port=/dev/x,hook=ri", "dtr, rts"),
            ("audio:default,prot=/dev/x", "`port=`"),
            ("audio:default,port=/dev/x,loop=ri", "different pins"),
        ] {
            let error = text.parse::<LineSpec>().unwrap_err().to_string();
            assert!(error.contains(remedy), "{error}");
        }
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn whatever_parses_is_written_back_the_same(
            text in "(modem|audio|cellular):[a-zA-Z0:=é/,]{0,9}(,port=/[a-z]|,hook=(not-)?rts|,ring=cts|,loop=dcd|,init=ATZ,1|,rx=-3|,tx=0|,audio=hw:A,B=0){0,3}",
        ) {
            if let Ok(spec) = text.parse::<LineSpec>() {
                prop_assert_eq!(spec.to_string().parse::<LineSpec>().unwrap(), spec);
            }
        }
    }
}
