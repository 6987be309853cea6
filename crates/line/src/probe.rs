//! `tipring line probe`: lists the serial and sound devices that could be a line.

use std::fmt;

use super::{audio, cellular, modem};

/// A device on this machine.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct ProbedDevice {
    /// The spec that would open it, or the part of one that names it.
    pub spec: String,
    /// Whether it can serve a line as it is.
    pub usable: bool,
    /// What it is and can do, or why it cannot be used.
    pub about: String,
}

impl fmt::Display for ProbedDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.usable { "" } else { "not usable: " };
        write!(f, "{}\n    {verdict}{}", self.spec, self.about)
    }
}

/// Lists serial and sound devices. It blocks for a few seconds on each modem port that is silent.
///
/// Only modems' ports are opened. Opening another could seize a line that is wired to its pins.
pub fn probe() -> Vec<ProbedDevice> {
    let ports = serialport::available_ports().unwrap_or_default();
    let mut paths: Vec<_> = ports.into_iter().map(|port| port.port_name).collect();
    paths.sort();
    let serial =
        paths.iter().map(
            |path| {
                match path.contains("ttyACM") || is_quectel_at_port(path) {
        true => probe_modem(path),
        false => ProbedDevice {
            spec: format!("port={path}"),
            usable: true,
            about: "serial port, not opened: its pins can be the hook and ring of an `audio:` line"
                .into(),
        },
    }
            },
        );
    let sound = audio::probe()
        .into_iter()
        .map(|(name, about)| ProbedDevice {
            spec: format!("audio:{name}"),
            usable: true,
            about,
        });
    serial.chain(sound).collect()
}

/// Of a Quectel modem's four ports, the third takes AT commands.
fn is_quectel_at_port(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let says = |file: &str, value: &str| {
        let text = std::fs::read_to_string(format!("/sys/class/tty/{name}/device/{file}"));
        text.is_ok_and(|text| text.trim() == value)
    };
    says("../../idVendor", "2c7c") && says("../bInterfaceNumber", "02")
}

/// Says what the modem on one port can do. A voice modem is reset, and stays on hook.
pub fn probe_modem(path: &str) -> ProbedDevice {
    let (kind, about, can_do) = match cellular::probe(path) {
        Some(about) => (
            "cellular",
            about,
            "answers, dials and sends texts, but cannot transfer",
        ),
        None => ("modem", modem::probe(path), "answers, dials and flashes"),
    };
    ProbedDevice {
        spec: format!("{kind}:{path}"),
        usable: about.is_ok(),
        about: about.map_or_else(|error| error.to_string(), |it| format!("{it}: {can_do}")),
    }
}
