//! `tipring init`.

mod place;

pub(super) use place::Place;

pub(super) const WEB_PORT: u16 = 8080;
