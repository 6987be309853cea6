//! tipring answers an office's phone, offline. `ARCHITECTURE.md` maps these modules.

pub mod admin;
pub mod call;
pub mod connect;
pub mod daemon;
pub mod demo;
pub mod documents;
pub mod engines;
pub mod flow;
pub mod language;
pub mod line;
pub mod models;
pub mod runner;
pub mod signal;
pub mod site;
pub mod store;
