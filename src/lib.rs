//! tipring answers an office's phone, offline. `ARCHITECTURE.md` maps these modules.

pub mod engines;
pub mod language;
pub mod line;
pub mod models;
pub mod signal;
