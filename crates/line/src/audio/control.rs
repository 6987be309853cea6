//! Sets the hook and reads the ring and loop-current inputs of a line interface, on a serial port's pins.

use serialport::SerialPort;

use super::spec::{Input, Output, Pin, Wiring};
use crate::LineError;
use crate::serial::Serial;

/// The part of a line interface that a sound card does not reach.
pub trait ControlLines: Send {
    /// Moves the hook. After any error it is asked to go on hook, each second until that works.
    fn set_hook(&mut self, off_hook: bool) -> Result<(), LineError>;
    /// Reads the inputs as they are at this instant. The driver debounces them.
    fn sense(&mut self) -> Result<LineInputs, LineError>;
}

/// The inputs of a line interface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineInputs {
    /// Ring voltage is present. A raw detector follows each cycle of it.
    pub ring: bool,
    /// Loop current flows. Always false where that is not wired.
    pub loop_current: bool,
}

/// Control lines on the pins of a serial port, which is reopened after it fails.
pub struct SerialControl {
    wiring: Wiring,
    serial: Option<Serial>,
}

impl SerialControl {
    pub fn open(wiring: &Wiring) -> Result<Self, LineError> {
        let mut lines = Self {
            wiring: wiring.clone(),
            serial: None,
        };
        // Linux asserts DTR and RTS on opening. Undone at once, that is too brief to seize a line.
        lines.set_hook(false)?;
        Ok(lines)
    }

    fn with_port<T>(
        &mut self,
        act: impl FnOnce(&mut Serial, &Wiring) -> std::io::Result<T>,
    ) -> Result<T, LineError> {
        let mut serial = self
            .serial
            .take()
            .map_or_else(|| Serial::open(&self.wiring.port), Ok)?;
        let value = act(&mut serial, &self.wiring).map_err(|cause| LineError::ControlLines {
            path: self.wiring.port.clone(),
            cause,
        })?;
        self.serial = Some(serial);
        Ok(value)
    }
}

impl ControlLines for SerialControl {
    fn set_hook(&mut self, off_hook: bool) -> Result<(), LineError> {
        self.with_port(|serial, Wiring { hook, .. }| {
            let level = off_hook != hook.inverted;
            match hook.name {
                Output::Dtr => serial.port.write_data_terminal_ready(level)?,
                Output::Rts => serial.port.write_request_to_send(level)?,
            }
            // Dropping the pins on close frees the line after a crash, but would seize one whose hook is inverted.
            serial.drop_pins_on_close(!hook.inverted)
        })
    }

    fn sense(&mut self) -> Result<LineInputs, LineError> {
        self.with_port(|serial, wiring| {
            let mut read = |pin: Pin<Input>| {
                let level = match pin.name {
                    Input::Ri => serial.port.read_ring_indicator(),
                    Input::Cts => serial.port.read_clear_to_send(),
                    Input::Dsr => serial.port.read_data_set_ready(),
                    Input::Dcd => serial.port.read_carrier_detect(),
                };
                level.map(|level| level != pin.inverted)
            };
            Ok(LineInputs {
                ring: read(wiring.ring)?,
                loop_current: wiring.loop_current.map_or(Ok(false), read)?,
            })
        })
    }
}
