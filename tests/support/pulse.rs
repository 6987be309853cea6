//! A private PulseAudio server whose two null sinks make a telephone line.
//!
//! A process that is given [`Pulse::env`] finds the line as its default sound device. Include this
//! file with `#[path = "support/pulse.rs"] mod pulse;`.

#![allow(dead_code, reason = "each test crate uses a part of it")]

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The caller plays into this sink, and the appliance records from its monitor.
const INBOUND: &str = "inbound";
/// The appliance plays into this sink, and the caller records from its monitor.
const OUTBOUND: &str = "outbound";
const TIMEOUT: Duration = Duration::from_secs(30);
const LINE_FORMAT: [&str; 5] = [
    "--raw",
    "--format=s16le",
    "--rate=8000",
    "--channels=1",
    "--latency-msec=20",
];

/// A child process that ends with its owner.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The server, which runs until this is dropped, and the caller's end of its line. The caller's
/// audio is 8 kHz mono.
pub struct Pulse {
    server: Option<Owned>,
    folder: PathBuf,
    rate_hz: u32,
    channels: u16,
    _temporary: Option<tempfile::TempDir>,
}

fn address(folder: &Path) -> String {
    format!("unix:{}/socket", folder.display())
}

fn environment(folder: &Path) -> [(&'static str, String); 3] {
    [
        ("PULSE_SERVER", address(folder)),
        ("PULSE_SINK", OUTBOUND.into()),
        ("PULSE_SOURCE", format!("{INBOUND}.monitor")),
    ]
}

fn serve(folder: &Path, rate_hz: u32, channels: u16) -> Owned {
    let socket = folder.join("socket");
    // Without rewinds a null sink renders 50 ms at a time, not 2 s, and so starts streams promptly.
    let sink = |name| {
        format!(
            "--load=module-null-sink sink_name={name} rate={rate_hz} channels={channels} norewinds=1"
        )
    };
    let server = Command::new("pulseaudio")
        .args([
            "-n",
            "--daemonize=no",
            "--exit-idle-time=60",
            "--use-pid-file=no",
            "--disable-shm",
        ])
        .args([sink(INBOUND), sink(OUTBOUND)])
        .arg(format!(
            "--load=module-native-protocol-unix auth-anonymous=1 socket={}",
            socket.display()
        ))
        .envs(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"].map(|name| (name, folder)))
        .stderr(Stdio::null())
        .spawn()
        .expect(
            "these tests need the packages pulseaudio, pulseaudio-utils and libasound2-plugins",
        );
    let server = Owned(server);
    assert!(wait(|| socket.exists()), "PulseAudio did not start");
    server
}

fn wait(mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > TIMEOUT {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

impl Pulse {
    /// Starts a server whose sinks run at this rate and channel count.
    pub fn start(rate_hz: u32, channels: u16) -> Pulse {
        let temporary = tempfile::tempdir().unwrap();
        let mut pulse = Self::start_in(temporary.path().into(), rate_hz, channels);
        pulse._temporary = Some(temporary);
        pulse
    }

    /// For a test that opens the sound device itself, since changing one's own environment is not
    /// safe. Runs the calling test again in a child and gives `None`; in the child, gives the line.
    pub fn in_child(rate_hz: u32, channels: u16) -> Option<Pulse> {
        const FOLDER: &str = "TEST_PULSE_FOLDER";
        if let Some(folder) = std::env::var_os(FOLDER) {
            return Some(Self::start_in(folder.into(), rate_hz, channels));
        }
        let folder = tempfile::tempdir().unwrap();
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap()])
            .env(FOLDER, folder.path())
            .envs(environment(folder.path()))
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            report.contains("ok. 1 passed"),
            "{report}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        None
    }

    fn start_in(folder: PathBuf, rate_hz: u32, channels: u16) -> Pulse {
        let mut pulse = Pulse {
            server: None,
            folder,
            rate_hz,
            channels,
            _temporary: None,
        };
        pulse.replug();
        pulse
    }

    /// The environment that makes this line a process's default sound device.
    pub fn env(&self) -> [(&'static str, String); 3] {
        environment(&self.folder)
    }

    /// Makes the sound device vanish.
    pub fn unplug(&mut self) {
        self.server = None;
        std::fs::remove_file(self.folder.join("socket")).unwrap();
    }

    /// Brings the sound device back.
    pub fn replug(&mut self) {
        self.server = Some(serve(&self.folder, self.rate_hz, self.channels));
    }

    /// Plays into the line, and returns when that is done.
    pub fn say(&self, samples: &[i16]) {
        let mut player = Owned(
            self.tool("pacat", INBOUND)
                .stdin(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        let bytes: Vec<u8> = samples
            .iter()
            .flat_map(|sample| sample.to_le_bytes())
            .collect();
        player.0.stdin.take().unwrap().write_all(&bytes).unwrap();
        assert!(player.0.wait().unwrap().success(), "pacat failed");
    }

    /// Starts recording what the appliance plays, and returns once audio flows.
    pub fn record(&self) -> Recording {
        let mut command = self.tool("parec", &format!("{OUTBOUND}.monitor"));
        let mut recorder = Owned(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut output = recorder.0.stdout.take().unwrap();
        let samples = Arc::<Mutex<Vec<i16>>>::default();
        let shared = samples.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 160];
            while output.read_exact(&mut bytes).is_ok() {
                let pairs = bytes.as_chunks().0.iter();
                shared
                    .lock()
                    .unwrap()
                    .extend(pairs.map(|&pair| i16::from_le_bytes(pair)));
            }
        });
        let recording = Recording {
            samples,
            _recorder: recorder,
        };
        assert!(
            recording.wait(|heard| !heard.is_empty()),
            "parec recorded nothing"
        );
        recording
    }

    fn tool(&self, program: &str, device: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(["--server", &address(&self.folder), "--device", device])
            .args(LINE_FORMAT);
        command
    }
}

/// What has reached the caller. It grows until this is dropped.
pub struct Recording {
    samples: Arc<Mutex<Vec<i16>>>,
    _recorder: Owned,
}

impl Recording {
    /// All of it so far.
    pub fn heard(&self) -> Vec<i16> {
        self.samples.lock().unwrap().clone()
    }

    /// Blocks until `condition` holds of it. False if it does not within 30 s.
    pub fn wait(&self, mut condition: impl FnMut(&[i16]) -> bool) -> bool {
        wait(|| condition(&self.heard()))
    }
}
