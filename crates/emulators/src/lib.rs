//! Emulated modems for tests and benchmarks. No program links this crate.
//!
//! [`ModemOptions`] opens an [`EmulatedModem`] with a choice of chipset, faults, echo and PBX, and
//! [`ModemControls`] then drives those. [`CellularModem`] emulates a Quectel EC25.

mod cellular;
mod voice;

pub use cellular::CellularModem;
pub use tipring_line::emulator::EmulatedModem;
pub use voice::controls::ModemControls;
pub use voice::options::{Chipset, HangUpSignal, LineEcho, ModemOptions, Pbx, Quirk};
