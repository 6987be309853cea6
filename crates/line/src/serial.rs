//! A raw, exclusive serial port, whose errors name the port.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::time::Duration;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::termios::{self, ControlFlags, SetArg};
use serialport::{ClearBuffer, SerialPort, TTYPort};

use super::LineError;

/// Nominal on USB, and enough for mu-law both ways on a real UART.
const BAUD: u32 = 115_200;
/// A device that takes no byte for this long is stuck.
const WRITE_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Serial {
    pub port: TTYPort,
    pub path: String,
}

impl Serial {
    pub fn open(path: &str) -> Result<Self, LineError> {
        let opened = serialport::new(path, BAUD)
            .timeout(WRITE_TIMEOUT)
            .open_native();
        let path = path.to_owned();
        let port = match opened {
            Ok(port) => port,
            Err(error) => {
                return Err(match error.kind() {
                    serialport::ErrorKind::NoDevice => LineError::Busy(path),
                    serialport::ErrorKind::Io(ErrorKind::NotFound) => LineError::Missing(path),
                    serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                        LineError::Forbidden(path)
                    }
                    _ => LineError::Port {
                        path,
                        cause: error.into(),
                    },
                });
            }
        };
        let serial = Self { port, path };
        // Otherwise a write that fits only in part would block past its timeout.
        fcntl(&serial, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).map_err(|e| serial.fault(e))?;
        Ok(serial)
    }

    /// Sets whether the kernel drops DTR and RTS when the port closes, as it does if we are killed.
    pub fn drop_pins_on_close(&self, drops: bool) -> io::Result<()> {
        let mut mode = termios::tcgetattr(self)?;
        if mode.control_flags.contains(ControlFlags::HUPCL) != drops {
            mode.control_flags.toggle(ControlFlags::HUPCL);
            termios::tcsetattr(self, SetArg::TCSANOW, &mode)?;
        }
        Ok(())
    }

    /// Reads what has arrived, from a port that polled as ready.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LineError> {
        match self.port.read(buffer) {
            Ok(0) => Err(self.fault(ErrorKind::UnexpectedEof)),
            Err(e) if matches!(e.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => Ok(0),
            result => result.map_err(|e| self.fault(e)),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), LineError> {
        self.port.write_all(bytes).map_err(|e| self.fault(e))
    }

    pub fn fault(&self, cause: impl Into<io::Error>) -> LineError {
        LineError::Port {
            path: self.path.clone(),
            cause: cause.into(),
        }
    }
}

impl AsFd for Serial {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the port keeps this descriptor open until it is dropped, which the borrow prevents.
        unsafe { BorrowedFd::borrow_raw(self.port.as_raw_fd()) }
    }
}

impl Drop for Serial {
    fn drop(&mut self) {
        // Closing would wait up to 30 s for a stuck device to take unsent bytes.
        let _ = self.port.clear(ClearBuffer::Output);
    }
}
