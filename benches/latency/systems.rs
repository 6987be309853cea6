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
use tipring_evaluation::heard;
use tipring_models::{ModelCache, ModelChoice};
use tipring_signal::CallerId;

use crate::caller::{Caller, Turn};
use crate::clips::Script;
use crate::lines::{CallerEnd, LineKind, ModemCall, SipCall, open_modem};
use crate::peers::{Program, free_address};
use crate::process_tree::usage;

const TIMEOUT: Duration = Duration::from_secs(90);
/// For the work that follows a start or a call.
const SETTLE: Duration = Duration::from_secs(1);
/// What `peer.py` writes before the words of each turn.
const PEER_HEARD: &str = "heard: ";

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
    /// The words of every turn, as the system logged them.
    #[serde(default)]
    pub heard: String,
    pub turns: Vec<Turn>,
}

pub struct Tipring<'a> {
    pub program: &'a Path,
    pub line: LineKind,
    pub idle: Duration,
}

impl Tipring<'_> {
    pub fn call(&self, script: &Script) -> Result<MeasuredCall> {
        let start = |line: String| {
            DaemonProcess::start::<&str>(self.program, &line, script.scenario.flow(), &[])
        };
        match self.line {
            LineKind::Modem => {
                let modem = open_modem()?;
                let mut daemon = start(format!("modem:{}", modem.path().display()))?;
                let call = call_modem(&modem, &mut daemon.process, script);
                modem.hang_up();
                self.finish(call, &daemon)
            }
            LineKind::Sip => {
                let address = free_address("127.0.0.1");
                let mut daemon = start(format!("sip:{address}"))?;
                sleep(SETTLE);
                let mut line = SipCall::place(address, &script.line);
                let call = converse(&mut line, 0, &mut daemon.process, script);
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
            let is_before = |turn: &Turn| greeting.at_ms + turn.at_ms <= logged.at_ms;
            // Noise may be answered before the caller's first turn.
            let index = call.turns.iter().rposition(is_before).unwrap_or(0);
            call.turns[index].logged.push(logged.clone());
        }
        call.heard = heard(replies);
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

    pub fn call(&self, script: &Script) -> Result<MeasuredCall> {
        let modem = open_modem()?;
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/latency/peer/peer.py");
        let gguf = path::absolute(ModelCache::locate()?.paths(&ModelChoice::default()).llm)?;
        let mut command = Command::new(&self.python);
        command
            .args(["-B", program, &script.scenario.to_string()])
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
        let (call, log) = (call_modem(&modem, &mut peer.child, script), peer.log());
        let heard = log.lines().filter_map(|line| line.strip_prefix(PEER_HEARD));
        Ok(MeasuredCall {
            heard: Vec::from_iter(heard).join(" "),
            ..call.map_err(|error| with_log(&error, &log))?
        })
    }
}

fn with_log(error: &anyhow::Error, log: &str) -> anyhow::Error {
    anyhow!("{error:#}. Its output:\n{log}")
}

fn call_modem(modem: &EmulatedModem, process: &mut Child, script: &Script) -> Result<MeasuredCall> {
    let mut line = ModemCall::new(modem, &script.line);
    let mut reaches = |state: fn(&EmulatedModem) -> bool| {
        let is_done = |modem: &EmulatedModem| {
            line.queue_background();
            state(modem) || !is_running(process)
        };
        modem.wait(is_done, TIMEOUT) && state(modem)
    };
    ensure!(reaches(EmulatedModem::ready), "it did not set the modem up");
    sleep(SETTLE);
    let rang_at = modem.now_sample();
    modem.ring(CallerId::new("2025550123", ""));
    ensure!(reaches(EmulatedModem::streaming), "it did not answer");
    converse(&mut line, rang_at, process, script)
}

fn converse(
    line: &mut dyn CallerEnd,
    rang_at: u64,
    process: &mut Child,
    script: &Script,
) -> Result<MeasuredCall> {
    let mut caller = Caller::greeted(line, rang_at)?;
    let (began, before_ms) = (Instant::now(), usage(process.id()).cpu_ms);
    let (mut turns, mut pss_kb) = (Vec::new(), 0);
    for clip in &script.clips {
        turns.push(caller.take_turn(clip)?);
        ensure!(is_running(process), "it exited during the call");
        pss_kb = pss_kb.max(usage(process.id()).pss_kb);
    }
    Ok(MeasuredCall {
        pss_mb: pss_kb as f64 / 1024.0,
        cpu_s: cpu_s_since(before_ms, process),
        call_s: began.elapsed().as_secs_f64(),
        idle_cpu_percent: None,
        heard: String::new(),
        turns,
    })
}

fn cpu_s_since(before_ms: u64, process: &Child) -> f64 {
    usage(process.id()).cpu_ms.saturating_sub(before_ms) as f64 / 1000.0
}

fn is_running(process: &mut Child) -> bool {
    matches!(process.try_wait(), Ok(None))
}
