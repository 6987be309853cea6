//! Parses and prints a line's spec: the text that names its driver and device, such as `modem:/dev/ttyACM0`.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use super::audio::spec::AudioSpec;
use super::cellular::spec::CellularSpec;
use super::modem::spec::ModemSpec;
use super::{Gains, LineError};

/// Names a line's driver and device. `docs/lines.md` gives the syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineSpec(pub(super) DriverSpec, Gains);

impl LineSpec {
    pub fn gains(&self) -> Gains {
        self.1
    }

    /// The same line with other gains.
    pub fn with_gains(&self, gains: Gains) -> Self {
        Self(self.0.clone(), gains)
    }

    pub fn is_sip(&self) -> bool {
        matches!(self.0, DriverSpec::Sip(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum DriverSpec {
    Modem(ModemSpec),
    Cellular(CellularSpec),
    Sip(SocketAddr),
    Audio(AudioSpec),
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
        Some(("modem", target)) => target.parse().map(DriverSpec::Modem),
        Some(("cellular", target)) => target.parse().map(DriverSpec::Cellular),
        Some(("audio", target)) => target.parse().map(DriverSpec::Audio),
        Some(("sip", _)) if gains != Gains::default() => Err("a SIP line takes no gains".into()),
        Some(("sip", target)) => sip(target).map(DriverSpec::Sip),
        _ => {
            Err("write `modem:PORT`, `cellular:PORT`, `audio:DEVICE` or `sip:ADDRESS:PORT`".into())
        }
    };
    Ok(LineSpec(kind?, gains))
}

fn sip(target: &str) -> Result<SocketAddr, String> {
    let with_usual_port = |address: IpAddr| SocketAddr::new(address, super::sip::DEFAULT_PORT);
    let address = target
        .parse()
        .or_else(|_| target.parse().map(with_usual_port));
    address.map_err(|_| "give the address to listen on, as in `sip:0.0.0.0:5060`; a PBX or an account goes in the `sip` settings".into())
}

impl fmt::Display for LineSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gains = self.1;
        match &self.0 {
            DriverSpec::Modem(spec) => write!(f, "modem:{spec}{gains}"),
            DriverSpec::Cellular(spec) => write!(f, "cellular:{spec}{gains}"),
            DriverSpec::Sip(address) => write!(f, "sip:{address}{gains}"),
            DriverSpec::Audio(spec) => write!(f, "audio:{spec}{gains}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::audio::spec::{Input, Output, Wiring};

    #[test]
    fn a_device_name_keeps_its_colons_commas_and_equals_signs() {
        let text = "hw:CARD=X,DEV=0,port=/dev/ttyUSB0,hook=not-RTS";
        let AudioSpec { device, wiring } = text.parse().unwrap();
        let Wiring { hook, ring, .. } = wiring.unwrap();
        assert_eq!(device, "hw:CARD=X,DEV=0");
        assert_eq!((hook.name, hook.inverted), (Output::Rts, true));
        assert_eq!((ring.name, ring.inverted), (Input::Ri, false));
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
