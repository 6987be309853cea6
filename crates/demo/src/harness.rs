//! A harness for whole calls: the daemon in a process of its own, and a caller on its emulated modem.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use tempfile::TempDir;

use tipring_call::CallRecord;
use tipring_line::emulator::{EmulatedModem, VoiceModem};
use tipring_signal::{CallerId, FRAME_MS, FRAME_SAMPLES, level};
use tipring_store::Store;

const TIMEOUT: Duration = Duration::from_secs(60);
const AUDIBLE_DBM0: f32 = -45.0;
/// Longer than any pause inside a reply.
const QUIET_FRAMES: usize = 120;

/// `tipring run` on a data folder of its own. Dropping it kills the daemon and removes the folder.
pub struct DaemonProcess {
    pub process: Child,
    folder: TempDir,
}

impl DaemonProcess {
    /// Returns once it is answering.
    pub fn start<V: AsRef<OsStr>>(
        program: &Path,
        line: &str,
        flow: &str,
        env: &[(&str, V)],
    ) -> anyhow::Result<DaemonProcess> {
        Self::start_on(program, &[line.to_owned()], flow, env)
    }

    /// The same, on several lines.
    pub fn start_on<V: AsRef<OsStr>>(
        program: &Path,
        lines: &[String],
        flow: &str,
        env: &[(&str, V)],
    ) -> anyhow::Result<DaemonProcess> {
        Self::start_in(tempfile::tempdir()?, program, lines, flow, env)
    }

    /// The same, on whatever site is in `folder/data` already.
    pub fn start_in<V: AsRef<OsStr>>(
        folder: TempDir,
        program: &Path,
        lines: &[String],
        flow: &str,
        env: &[(&str, V)],
    ) -> anyhow::Result<DaemonProcess> {
        let inside = |name: &str| folder.path().join(name);
        fs::write(inside("flow.yaml"), flow)?;
        let mut command = Command::new(program);
        command
            .arg("run")
            .args(lines.iter().flat_map(|line| ["--line", line]))
            .arg("--data")
            .arg(inside("data"))
            .arg("--flow")
            .arg(inside("flow.yaml"));
        command
            .env_remove("TIPRING_CONSOLE")
            .env_remove("TIPRING_RESTARTED")
            .envs(env.iter().map(|(name, value)| (name, value)))
            .stdin(Stdio::null())
            .stderr(File::create(inside("log"))?);
        let mut daemon = DaemonProcess {
            process: command.spawn()?,
            folder,
        };
        let began = Instant::now();
        while !daemon.data().join("control.sock").exists() {
            ensure!(
                daemon.process.try_wait()?.is_none() && began.elapsed() < TIMEOUT,
                "the daemon did not start: {}",
                daemon.log()
            );
            sleep(Duration::from_millis(20));
        }
        Ok(daemon)
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// What it has written to its standard error.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    pub fn store(&self) -> anyhow::Result<Store> {
        Ok(Store::open(&self.data())?)
    }

    /// The latest call, as far as it is logged.
    pub fn last_call(&self) -> anyhow::Result<CallRecord> {
        let store = self.store()?;
        let call = store
            .calls_after(store.serial_before_last(1)?)?
            .pop()
            .context("no call is logged")?;
        Ok(serde_json::from_str(&call.record)?)
    }
}

impl Drop for DaemonProcess {
    fn drop(&mut self) {
        let _gone = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// A daemon that answers an emulated modem.
pub struct ModemHarness {
    pub daemon: DaemonProcess,
    pub modem: EmulatedModem,
}

impl ModemHarness {
    pub fn start(
        program: &Path,
        flow: &str,
        modem: impl Into<Box<dyn VoiceModem>>,
    ) -> anyhow::Result<ModemHarness> {
        let modem = EmulatedModem::open(modem)?;
        let line = format!("modem:{}", modem.path().display());
        let daemon = DaemonProcess::start::<&str>(program, &line, flow, &[])?;
        Ok(ModemHarness { daemon, modem })
    }

    /// Rings, and listens to the greeting. Gives the position at which the greeting began.
    pub fn call(&self, caller: CallerId) -> anyhow::Result<u64> {
        ensure!(
            self.modem.wait(EmulatedModem::ready, TIMEOUT),
            "the modem was not set up: {}",
            self.daemon.log()
        );
        let rang = self.modem.now_sample();
        self.modem.ring(caller);
        ensure!(
            self.modem.wait(EmulatedModem::streaming, TIMEOUT),
            "the call was not answered: {}",
            self.daemon.log()
        );
        self.hear_reply(rang).context("there was no greeting")
    }

    /// Speaks, and listens to the whole reply. Gives the time from the last sound of one to the first of the other.
    pub fn say(&self, samples: &[i16]) -> Option<i64> {
        let start = self.modem.say(samples);
        let last_audible = samples.chunks(FRAME_SAMPLES).rposition(audible);
        let frames = last_audible.map_or(0, |last| last + 1);
        let reply_frames = (self.hear_reply(start)? - start) as usize / FRAME_SAMPLES;
        Some((reply_frames as i64 - frames as i64) * FRAME_MS as i64)
    }

    /// Waits until sound that begins after `from` has ended, or the line is hung up. Gives its first position.
    fn hear_reply(&self, from: u64) -> Option<u64> {
        let mut onset = None;
        let ended = |modem: &EmulatedModem| {
            sleep(Duration::from_millis(30));
            let heard = modem.heard();
            let since = heard.get(from as usize..).unwrap_or_default();
            let frames = since.chunks_exact(FRAME_SAMPLES);
            onset = frames.clone().position(audible);
            !modem.off_hook() || (onset.is_some() && !frames.rev().take(QUIET_FRAMES).any(audible))
        };
        self.modem.wait(ended, TIMEOUT);
        onset.map(|frames| from + (frames * FRAME_SAMPLES) as u64)
    }
}

fn audible(frame: &[i16]) -> bool {
    level::dbm0(frame) > AUDIBLE_DBM0
}
