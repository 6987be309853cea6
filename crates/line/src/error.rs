//! What can go wrong with a line, each with its remedy.

use std::io;

/// Why a line could not be named, opened or seized.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    /// The text is not a line spec.
    #[error("`{spec}` does not name a line: {fault}")]
    Spec {
        /// The text as given.
        spec: String,
        /// What is wrong, and what would be right.
        fault: String,
    },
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
    Port {
        /// The port.
        path: String,
        /// What the system said.
        cause: io::Error,
    },
    /// Nothing on the port replies to commands.
    #[error("no modem answers on {0}: replug it, or find its port with `tipring line probe`")]
    NoModem(String),
    /// The modem cannot carry a call's audio.
    #[error("the modem on {path} {lack}: use a V.253 voice modem, such as a Conexant CX93001")]
    NoVoice {
        /// The port.
        path: String,
        /// What it cannot do.
        lack: String,
    },
    /// The modem refused the spec's own command.
    #[error("the modem on {path} refuses `{command}`: correct or remove `init=`")]
    InitRefused {
        /// The port.
        path: String,
        /// The command.
        command: String,
    },
    /// A cellular modem answers, but cannot serve a line.
    #[error("the modem on {path} {fault}")]
    Cellular {
        /// The port.
        path: String,
        /// What is wrong, and the remedy.
        fault: String,
    },
    /// A call that we placed did not get through.
    #[error("the call was not connected: {0}")]
    NotConnected(&'static str),
    /// The port has no hook or ring pins.
    #[error("cannot use the control lines of {path} ({cause}): use a serial adapter that has them")]
    ControlLines {
        /// The port.
        path: String,
        /// What the system said.
        cause: io::Error,
    },
    /// No sound device has this name.
    #[error("there is no sound device `{name}`: choose one of {}", known.join(" "))]
    UnknownSoundDevice {
        /// The name as given.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// The sound device cannot be set up, or failed while in use.
    #[error(
        "cannot record and play on `{name}` ({cause}): check that it is plugged in and free, and that this user is in the `audio` group"
    )]
    Sound {
        /// The device.
        name: String,
        /// What went wrong.
        cause: String,
    },
    /// A SIP line's address cannot be had.
    #[error("cannot listen on {address} ({cause}): use a free port, on an address of this machine")]
    Listen {
        /// The address.
        address: std::net::SocketAddr,
        /// What the system said.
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
