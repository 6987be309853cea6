//! Times each feature on a usual site, and on one of ten times its size.
//!
//! `cargo bench --bench scale -- [make] [commands] [calls] [simulated] [maintenance] [usual|large]`
//!
//! The sites are made once, and kept in `target/tmp/scale`.

#![allow(
    dead_code,
    reason = "the tests use the rest of what is shared with them"
)]

#[path = "../../tests/sip/audio.rs"]
mod audio;
#[path = "../../tests/sip/peers.rs"]
mod peers;
#[path = "../../tests/sip/phone.rs"]
mod phone;
#[path = "../support/process_tree.rs"]
mod process_tree;

mod call_log;
mod calls;
mod commands;
mod consoles;
mod contents;
mod maintenance;
mod simulated;
mod site;

use std::time::{Duration, Instant};

use anyhow::Result;
use site::Site;

type Part = fn(&Site) -> Result<()>;

const SIZES: [(&str, usize); 2] = [("usual", 1), ("large", 10)];
const PARTS: [(&str, Part); 5] = [
    ("make", |_| Ok(())),
    ("commands", commands::time),
    ("calls", calls::time),
    ("simulated", simulated::time),
    ("maintenance", maintenance::time),
];

/// The entries that the command line names, or else all.
fn chosen<T: Copy>(all: &[(&'static str, T)]) -> Vec<(&'static str, T)> {
    let is_named = |name: &str| std::env::args().any(|word| word == name);
    let is_any_named = all.iter().any(|(name, _)| is_named(name));
    let wanted = all
        .iter()
        .filter(|(name, _)| !is_any_named || is_named(name));
    wanted.copied().collect()
}

fn main() -> Result<()> {
    for (size, scale) in chosen(&SIZES) {
        let site = Site::open_or_make(size, scale)?;
        for (part, time) in chosen(&PARTS) {
            println!("\n{size}: {part}");
            time(&site)?;
        }
    }
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let began = Instant::now();
    work().map(|_| began.elapsed())
}

fn median(rounds: usize, measure: impl FnMut(usize) -> Result<Duration>) -> Result<Duration> {
    let mut times = (0..rounds).map(measure).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[rounds / 2])
}

fn show(what: &str, times: &[Duration]) {
    let times = times.iter().map(|time| time.as_secs_f64() * 1e3);
    let cells = String::from_iter(times.map(|ms| format!("{ms:>10.1}")));
    println!("{what:<52}{cells} ms");
}
