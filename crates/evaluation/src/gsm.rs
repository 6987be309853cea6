//! GSM 06.10, the full-rate codec of mobile calls, by way of `sox`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) const BLOCK_SAMPLES: usize = 160;

/// The sound after it has been encoded and decoded.
pub(crate) fn round_trip(samples: &[i16]) -> Result<Vec<i16>> {
    let folder = tempfile::tempdir()?;
    let raw = folder.path().join("sound.s16");
    let bytes = samples.iter().flat_map(|sample| sample.to_ne_bytes());
    fs::write(&raw, Vec::from_iter(bytes))?;
    // Dither is random, so -D turns it off.
    for arguments in [
        "-D -r 8000 -c 1 sound.s16 sound.gsm",
        "-D sound.gsm sound.s16",
    ] {
        let ran = (Command::new("sox").args(arguments.split(' ')))
            .current_dir(&folder)
            .output()
            .context("the GSM codec needs sox, which cannot be run; install the package `sox`")?;
        let complaint = String::from_utf8_lossy(&ran.stderr);
        ensure!(ran.status.success(), "sox failed: {}", complaint.trim());
    }
    let bytes = fs::read(raw)?;
    let (pairs, _) = bytes.as_chunks();
    let mut decoded = Vec::from_iter(pairs.iter().copied().map(i16::from_ne_bytes));
    decoded.resize(samples.len(), 0);
    Ok(decoded)
}
