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

/// Property tests that try the same cases on every run.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..proptest::test_runner::Config::with_cases(cases)
    }
}
