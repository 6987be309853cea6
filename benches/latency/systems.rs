//! Runs tipring or Pipecat in a process of its own, calls it, and measures its latency, memory and CPU time.

use std::path::{self, Path, PathBuf};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use tipring_call::{CallOutcome, CallRecord};
use tipring_demo::DaemonProcess;
use tipring_emulators::{EmulatedModem, ModemControls};
use tipring_models::{ModelCache, ModelChoice};
use tipring_signal::CallerId;

use crate::caller::{Caller, Turn};
use crate::clips::Clip;
use crate::lines::{CallerEnd, LineKind, SipCall, open_modem};
use crate::peers::{Program, free_address};
use crate::process_tree::usage;
use crate::scenario::Scenario;

const TIMEOUT: Duration = Duration::from_secs(90);
/// For the work that follows a start or a call.
const SETTLE: Duration = Duration::from_secs(1);

/// What one call showed.
#[derive(Serialize, Deserialize)]
pub struct MeasuredCall {
    /// The largest after any turn.
    pub pss_mb: f64,
    /// From the end of the greeting to the end of the last reply, as is `call_s`.
    pub cpu_s: f64,
    pub call_s: f64,
    /// Of one core, after the call. The peer answers only one, so it has no such figure.
    pub idle_cpu_percent: Option<f64>,
    pub turns: Vec<Turn>,
}

pub struct Tipring<'a> {
    pub program: &'a Path,
    pub line: LineKind,
    pub idle: Duration,
}

impl Tipring<'_> {
    pub fn call(&self, scenario: Scenario, clips: &[Clip]) -> Result<MeasuredCall> {
        let start =
            |line: String| DaemonProcess::start::<&str>(self.program, &line, scenario.flow(), &[]);
        match self.line {
            LineKind::Modem => {
                let mut modem = open_modem()?;
                let mut daemon = start(format!("modem:{}", modem.path().display()))?;
                let call = call_modem(&mut modem, &mut daemon.process, clips);
                modem.hang_up();
                self.finish(call, &daemon)
            }
            LineKind::Sip => {
                let address = free_address("127.0.0.1");
                let mut daemon = start(format!("sip:{address}"))?;
                sleep(SETTLE);
                let mut line = SipCall::place(address);
                let call = converse(&mut line, 0, &mut daemon.process, clips);
                if call.is_ok() {
                    line.phone.hang_up();
                }
                self.finish(call, &daemon)
            }
        }
    }

    /// Adds what only tipring can give: its log of the call, and its load when idle.
    fn finish(&self, call: Result<MeasuredCall>, daemon: &DaemonProcess) -> Result<MeasuredCall> {
        let mut call = call.map_err(|error| with_log(&error, &daemon.log()))?;
        let record = finished_call(daemon)?;
        let (greeting, replies) = record.turns.split_first().context("no turn is logged")?;
        for logged in replies {
            let is_before = |turn: &&mut Turn| greeting.at_ms + turn.at_ms <= logged.at_ms;
            let turn = call.turns.iter_mut().rfind(is_before);
            let turn = turn.context("it replied before the caller spoke")?;
            turn.logged.push(logged.clone());
        }
        sleep(SETTLE);
        let before_ms = usage(daemon.process.id()).cpu_ms;
        sleep(self.idle);
        let used_s = cpu_s_since(before_ms, &daemon.process);
        call.idle_cpu_percent = Some(100.0 * used_s / self.idle.as_secs_f64());
        Ok(call)
    }
}

fn finished_call(daemon: &DaemonProcess) -> Result<CallRecord> {
    let began = Instant::now();
    loop {
        let record = daemon.last_call()?;
        if record.outcome != CallOutcome::Unfinished {
            return Ok(record);
        }
        ensure!(began.elapsed() < TIMEOUT, "the call's end is not logged");
        sleep(Duration::from_millis(100));
    }
}

pub struct Pipecat {
    home: PathBuf,
    python: PathBuf,
}

impl Pipecat {
    pub fn find(folder: &Path) -> Result<Pipecat> {
        let home = path::absolute(folder)?;
        let python = home.join("venv/bin/python");
        ensure!(
            python.exists(),
            "there is no peer in {0}; run `benches/latency/peer/setup {0}`",
            home.display()
        );
        Ok(Pipecat { home, python })
    }

    pub fn call(&self, scenario: Scenario, clips: &[Clip]) -> Result<MeasuredCall> {
        let mut modem = open_modem()?;
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/latency/peer/peer.py");
        let gguf = path::absolute(ModelCache::locate()?.paths(&ModelChoice::default()).llm)?;
        let mut command = Command::new(&self.python);
        command
            .args(["-B", script, &scenario.to_string()])
            .args([modem.path(), &self.home, &gguf])
            .envs([
                ("HF_HUB_OFFLINE", "1"),
                ("HF_HUB_DISABLE_TELEMETRY", "1"),
                ("ORT_DISABLE_TELEMETRY", "1"),
                // Whisper gets both cores, and NumPy no threads that would spin against it.
                ("OMP_NUM_THREADS", "2"),
                ("OPENBLAS_NUM_THREADS", "1"),
                ("LOGURU_LEVEL", "WARNING"),
                ("no_proxy", "127.0.0.1"),
            ]);
        let mut peer = Program::start(&mut command, tempfile::tempdir()?);
        call_modem(&mut modem, &mut peer.child, clips).map_err(|it| with_log(&it, &peer.log()))
    }
}

fn with_log(error: &anyhow::Error, log: &str) -> anyhow::Error {
    anyhow!("{error:#}. Its output:\n{log}")
}

fn call_modem(
    modem: &mut EmulatedModem,
    process: &mut Child,
    clips: &[Clip],
) -> Result<MeasuredCall> {
    let mut reaches = |state: fn(&EmulatedModem) -> bool| {
        modem.wait(|modem| state(modem) || !is_running(process), TIMEOUT) && state(modem)
    };
    ensure!(reaches(EmulatedModem::ready), "it did not set the modem up");
    sleep(SETTLE);
    let rang_at = modem.now_sample();
    modem.ring(CallerId::new("2025550123", ""));
    ensure!(reaches(EmulatedModem::streaming), "it did not answer");
    converse(modem, rang_at, process, clips)
}

fn converse(
    line: &mut dyn CallerEnd,
    rang_at: u64,
    process: &mut Child,
    clips: &[Clip],
) -> Result<MeasuredCall> {
    let mut caller = Caller::greeted(line, rang_at)?;
    let (began, before_ms) = (Instant::now(), usage(process.id()).cpu_ms);
    let (mut turns, mut pss_kb) = (Vec::new(), 0);
    for clip in clips {
        turns.push(caller.take_turn(clip)?);
        ensure!(is_running(process), "it exited during the call");
        pss_kb = pss_kb.max(usage(process.id()).pss_kb);
    }
    Ok(MeasuredCall {
        pss_mb: pss_kb as f64 / 1024.0,
        cpu_s: cpu_s_since(before_ms, process),
        call_s: began.elapsed().as_secs_f64(),
        idle_cpu_percent: None,
        turns,
    })
}

fn cpu_s_since(before_ms: u64, process: &Child) -> f64 {
    usage(process.id()).cpu_ms.saturating_sub(before_ms) as f64 / 1000.0
}

fn is_running(process: &mut Child) -> bool {
    matches!(process.try_wait(), Ok(None))
}
