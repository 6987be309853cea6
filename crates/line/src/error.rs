//! The errors of naming, opening and seizing a line. Each message gives its remedy.

use std::io;

/// Why a line could not be named, opened or seized.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    /// The text is not a line spec.
    #[error("`{spec}` does not name a line: {fault}")]
    Spec { spec: String, fault: String },
    /// Nothing is at the port's path.
    #[error("{0} does not exist: plug the device in, or find its name with `tipring line probe`")]
    Missing(String),
    /// Another program has the device.
    #[error("{0} is busy: stop the program that has it open (another tipring, or ModemManager)")]
    Busy(String),
    /// This user may not open the port.
    #[error("no permission to open {0}: add this user to the `dialout` group and log in again")]
    Forbidden(String),
    /// The port cannot be set up, or failed while in use.
    #[error("{path} does not work as a serial port ({cause}): check the path and the cable")]
    Port { path: String, cause: io::Error },
    /// Nothing on the port replies to commands.
    #[error("no modem answers on {0}: replug it, or find its port with `tipring line probe`")]
    NoModem(String),
    /// The modem cannot carry a call's audio.
    #[error("the modem on {path} {lack}: use a V.253 voice modem, such as a Conexant CX93001")]
    NoVoice { path: String, lack: String },
    /// The modem refused the spec's own command.
    #[error("the modem on {path} refuses `{command}`: correct or remove `init=`")]
    InitRefused { path: String, command: String },
    /// A cellular modem answers, but cannot serve a line.
    #[error("the modem on {path} {fault}")]
    Cellular { path: String, fault: String },
    /// A call that we placed did not get through.
    #[error("the call was not connected: {0}")]
    NotConnected(&'static str),
    /// The port has no hook or ring pins.
    #[error("cannot use the control lines of {path} ({cause}): use a serial adapter that has them")]
    ControlLines { path: String, cause: io::Error },
    /// No sound device has this name.
    #[error("there is no sound device `{name}`: choose one of {}", known.join(" "))]
    UnknownSoundDevice { name: String, known: Vec<String> },
    /// The sound device cannot be set up, or failed while in use.
    #[error(
        "cannot record and play on `{name}` ({cause}): check that it is plugged in and free, and that this user is in the `audio` group"
    )]
    Sound { name: String, cause: String },
    /// A SIP line's address cannot be had.
    #[error("cannot listen on {address} ({cause}): use a free port, on an address of this machine")]
    Listen {
        address: std::net::SocketAddr,
        cause: io::Error,
    },
    /// The line is ringing or off hook.
    #[error("the line is in use: try again when the call has ended")]
    InUse,
    /// The line has no hook.
    #[error("this line cannot place calls: it has no hook control")]
    CannotDial,
    /// The device has failed and is not yet back.
    #[error("the line's device is out of service: check that it is plugged in")]
    OutOfService,
    /// The system refused a thread or a file descriptor.
    #[error("cannot start the line's driver ({0}): check the limits on threads and open files")]
    System(io::Error),
}
