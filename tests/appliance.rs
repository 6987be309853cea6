//! The box as an installer sets it up, and as disks, power and workers fail under it.

#[path = "appliance/console.rs"]
mod console;
#[path = "appliance/crashes.rs"]
mod crashes;
#[path = "appliance/faults.rs"]
mod faults;
#[path = "appliance/service.rs"]
mod service;
#[path = "appliance/sites.rs"]
mod sites;
#[path = "appliance/upgrade.rs"]
mod upgrade;
#[path = "support/wait.rs"]
mod wait;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use tempfile::TempDir;
use tipring_emulators::{EmulatedModem, ModemOptions};
use tipring_signal::CallerId;
use tipring_store::Store;
use wait::{TIMEOUT, poll_until};

const PROGRAM: &str = env!("CARGO_BIN_EXE_tipring");

/// It speaks in keys, which a test hears exactly: 1 to greet, 9 once the message is kept,
/// 8 once the mail is in the outbox, and 7 if the message failed.
const FLOW: &str = "name: keys
nodes:
  greet: { press: '1', next: take }
  take: { message: { prompt: Go. }, next: kept, failed: lost }
  kept: { press: '9', next: mail }
  mail: { email: { to: desk@example.com, subject: A message, text: '{{ call.id }}' }, next: posted, failed: end }
  posted: { press: '8', next: end }
  lost: { press: '7', next: end }
  end: { hangup: {} }
";

/// A data folder and a modem, which outlast any one daemon.
struct Site {
    daemon: Option<Child>,
    modem: EmulatedModem,
    folder: TempDir,
}

impl Site {
    fn empty() -> Site {
        Site {
            daemon: None,
            modem: EmulatedModem::open(ModemOptions::default()).unwrap(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    fn with_flow(flow: &str) -> Site {
        let site = Site::empty();
        site.provision(flow);
        site
    }

    fn provision(&self, flow: &str) {
        fs::write(self.path("flow.yaml"), flow).unwrap();
        self.ok(&["flow", "save", "flow.yaml"]);
        self.store()
            .route("*", &self.store().flows().unwrap()[0].name)
            .unwrap();
        self.ok(&["settings", "set", "line.rings", "1"]);
        self.ok(&["line", "add", &self.line()]);
    }

    fn line(&self) -> String {
        format!("modem:{}", self.modem.path().display())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn store(&self) -> Store {
        Store::open(&self.path("data")).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env("TIPRING_DATA", self.path("data"))
            .stdin(Stdio::null());
        command
    }

    /// What it printed, or else why it failed.
    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let ran = self.command(PROGRAM).args(arguments).output().unwrap();
        let [out, err] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        if ran.status.success() {
            Ok(out)
        } else {
            Err(out + &err)
        }
    }

    #[track_caller]
    fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).unwrap()
    }

    fn spawn(&mut self, command: &mut Command) {
        self.kill();
        self.daemon = Some(
            command
                .stderr(File::create(self.path("log")).unwrap())
                .spawn()
                .unwrap(),
        );
    }

    fn start(&mut self) {
        self.spawn(self.command(PROGRAM).arg("run"));
    }

    /// Starts it in namespaces of its own, once a shell has prepared them.
    fn start_inside(&mut self, prepare: &str, arguments: &[&str]) {
        let script = format!("ip link set lo up && {prepare} && exec \"$@\"");
        let inside = [
            "--map-root-user",
            "--mount",
            "--net",
            "sh",
            "-c",
            &script,
            "-",
            PROGRAM,
            "run",
        ];
        self.spawn(self.command("unshare").args(inside).args(arguments));
    }

    fn kill(&mut self) {
        if let Some(mut daemon) = self.daemon.take() {
            let _gone = daemon.kill().and_then(|()| daemon.wait());
        }
    }

    fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    #[track_caller]
    fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let held = poll_until(|| holds().then_some(()));
        assert!(held.is_some(), "{what} never came:\n{}", self.log());
    }

    #[track_caller]
    fn logs(&self, text: &str) {
        self.until(text, || self.log().contains(text));
    }

    /// Rings until it is answered, and gives the position from which to listen.
    #[track_caller]
    fn ring(&self) -> u64 {
        self.logs("answering");
        self.until("a modem that is set up", || {
            self.modem.ready() && !self.modem.off_hook()
        });
        let from = self.modem.now_sample();
        self.modem.ring(CallerId::new("2025550123", ""));
        self.until("the answer", || self.modem.streaming());
        from
    }

    #[track_caller]
    fn ring_for_beep(&self) -> u64 {
        // 800 Hz is its own opposite five samples on.
        let is_beep = |sound: &[i16]| {
            let sums = sound
                .windows(6)
                .map(|it| (i32::from(it[0]) + i32::from(it[5])).abs());
            sound.iter().any(|sample| *sample > 1_000) && sums.max() < Some(400)
        };
        let from = self.ring();
        self.until("the beep", || {
            self.modem
                .heard()
                .get(from as usize..)
                .unwrap_or_default()
                .chunks_exact(400)
                .any(is_beep)
        });
        from
    }

    fn keys_since(&self, from: u64) -> String {
        tipring_signal::decode(self.modem.heard().get(from as usize..).unwrap_or_default()).keys
    }

    /// Leaves a message with [`FLOW`], and gives the keys that were heard.
    #[track_caller]
    fn leave_message(&self) -> String {
        let (speech, from) = (speech(), self.ring_for_beep());
        self.modem.say(speech);
        self.until("the end of the call", || !self.modem.off_hook());
        self.keys_since(from)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A short message after the beep, and the key that ends it.
fn speech() -> &'static [i16] {
    static SPEECH: std::sync::LazyLock<Vec<i16>> = std::sync::LazyLock::new(|| {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let spoken = runtime.block_on(tipring_demo::clear_speech(
            &["Please call me back."],
            <[i16]>::to_vec,
        ));
        [
            vec![0; 4_000],
            spoken.unwrap().remove(0),
            tipring_signal::dtmf::dial("#"),
        ]
        .concat()
    });
    &SPEECH
}

/// Most tests here wait on real time and can share the cores. One that needs quick replies takes them all.
static CORES: RwLock<()> = RwLock::new(());

fn shared_cores() -> RwLockReadGuard<'static, ()> {
    CORES.read().unwrap_or_else(PoisonError::into_inner)
}
