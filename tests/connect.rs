//! Connections, the outbox and the site's data, against real peers on loopback.

#[path = "connect/approvals.rs"]
mod approvals;
#[path = "connect/commands.rs"]
mod commands;
#[path = "connect/delivery.rs"]
mod delivery;
#[allow(dead_code, reason = "the call tests use the rest")]
#[path = "support/http.rs"]
mod http;
#[path = "connect/mail.rs"]
mod mail;
#[path = "connect/mcp.rs"]
mod mcp;
#[path = "connect/outbox.rs"]
mod outbox;
#[path = "connect/requests.rs"]
mod requests;
#[path = "connect/store.rs"]
mod store;
#[path = "connect/tables.rs"]
mod tables;
#[path = "connect/vendors.rs"]
mod vendors;
#[path = "support/wait.rs"]
mod wait;

use std::io::{BufRead, BufReader, Lines, Write};
use std::net::TcpListener;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use tipring_connect::{Connect, ConnectError};
use tipring_emulators::{EmulatedModem, ModemControls, ModemOptions};
use tipring_flow::effect::{EffectResult, HttpBody, HttpRequest, Method, Outgoing};
use tipring_flow::{Rendered, Taint, Template, Var, Vars};
use tipring_store::{OutboxItem, Store};
use tokio::runtime::Runtime;
use wait::eventually;

/// Generous, because it only ever runs out in a test that fails.
const TIMEOUT_MS: u64 = wait::TIMEOUT.as_millis() as u64;
const PIN: &str = "pin-739154";
/// A caller's words, with something special to every place where they can land.
const WORDS: &str = "Zoë \"O'Neil\" & <b>/..?a=1#x\\ %41+{{ pin }}";
const SECRET: Taint = Taint {
    secret: true,
    ..Taint::CALLER
};

/// A template, filled in with `words` from a caller and a secret `pin`.
fn text_with(source: &str, words: &str) -> Rendered {
    let mut vars = Vars::default();
    vars.set("words", Var::new(words, Taint::CALLER));
    vars.set("pin", Var::new(PIN, SECRET));
    let template = Template::try_from(source.to_owned()).unwrap();
    template.render(&vars).unwrap()
}

fn text(source: &str) -> Rendered {
    text_with(source, WORDS)
}

fn request(method: Method, url: &str) -> HttpRequest {
    HttpRequest {
        method,
        url: text(url),
        headers: Vec::new(),
        query: Vec::new(),
        body: HttpBody::None,
        via: None,
        timeout_ms: TIMEOUT_MS,
        read_only: method == Method::Get,
    }
}

fn sms(to: &str, text: &str) -> Outgoing {
    Outgoing::Sms {
        to: to.into(),
        from: None,
        text: text.into(),
        to_caller: true,
        via: None,
    }
}

fn notice(source: &str, fields: Value) -> Outgoing {
    Outgoing::Notice {
        text: text(source),
        fields,
        via: None,
    }
}

/// A port that is ours, and refuses connections until it is opened.
struct ClosedPort(tokio::net::TcpSocket);

impl ClosedPort {
    fn new() -> ClosedPort {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        ClosedPort(socket)
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.0.local_addr().unwrap())
    }

    fn open(self, site: &Site) -> TcpListener {
        let _inside = site.runtime.enter();
        let listener = self.0.listen(128).unwrap().into_std().unwrap();
        listener.set_nonblocking(false).unwrap();
        listener
    }
}

/// A process that is killed when this is dropped.
struct Peer {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    fn start(command: &mut Command) -> Peer {
        let spawned = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.expect("a test peer is missing; scripts/test installs them");
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Peer { child, lines }
    }

    fn line(&mut self) -> String {
        let line = self.lines.next();
        line.expect("the peer ended; scripts/test installs what it needs")
            .unwrap()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _already_ended = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn peer_script(name: &str) -> String {
    format!("{}/tests/connect/peers/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A data folder, with the library and the program both working on it.
struct Site {
    runtime: Runtime,
    connect: Connect,
    store: Store,
    folder: TempDir,
}

impl Site {
    fn new() -> Site {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap();
        // The commands know a site by its settings file, which is made on first use.
        store.settings().unwrap();
        Site {
            runtime: Runtime::new().unwrap(),
            connect: Connect::new(store.clone()),
            store,
            folder,
        }
    }

    /// With its outbox running.
    fn sending() -> Site {
        let site = Site::new();
        site.run_outbox();
        site
    }

    fn run_outbox(&self) {
        self.runtime.spawn(self.connect.clone().run_outbox());
    }

    /// The program's output, or its error. As with a daemon, the outbox is then woken.
    fn run(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
        command
            .current_dir(&self.folder)
            .args(["--data", "."])
            .args(arguments);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let _unread = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        self.connect.wake();
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout).unwrap()),
            false => Err(String::from_utf8(output.stderr).unwrap()),
        }
    }

    /// The real daemon, in place of [`Site::run_outbox`]. Dropping it kills it.
    fn start_daemon(&self) -> Peer {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tipring"));
        let arguments = ["--data", ".", "run", "--web", "127.0.0.1:0"];
        let daemon = Peer::start(command.current_dir(&self.folder).args(arguments));
        eventually(|| (self.status()["running"] == true).then_some(()));
        daemon
    }

    /// A line that this flow answers at the first ring.
    fn add_modem(&self, flow: &str) -> EmulatedModem {
        let modem = EmulatedModem::open(ModemOptions::default()).unwrap();
        std::fs::write(self.folder.path().join("front.yaml"), flow).unwrap();
        self.tipring("flow save front.yaml").unwrap();
        self.store.route("*", "front").unwrap();
        self.tipring("settings set line.rings 1").unwrap();
        let line = format!("modem:{}", modem.path().display());
        self.store.set_lines(&[line]).unwrap();
        modem
    }

    fn status(&self) -> Value {
        serde_json::from_str(&self.tipring("status --json").unwrap()).unwrap()
    }

    /// For arguments with no space in them.
    fn tipring(&self, line: &str) -> Result<String, String> {
        self.run(&line.split(' ').collect::<Vec<_>>(), "")
    }

    fn add(&self, connection: &str, secret: &str) {
        let line = format!("connections add {connection}");
        let arguments: Vec<_> = line.split(' ').collect();
        self.run(&arguments, &format!("{secret}\n")).unwrap();
    }

    fn request(&self, request: &HttpRequest) -> EffectResult {
        self.runtime
            .block_on(self.connect.request("call-1", request))
    }

    fn post(&self, outgoing: Outgoing) -> Result<(), ConnectError> {
        self.runtime.block_on(self.connect.post("call-1", outgoing))
    }

    /// The newest item, once an attempt has left it in this state.
    fn last_item(&self, state: &str) -> OutboxItem {
        let last = || self.store.outbox().unwrap().pop();
        eventually(|| {
            last().filter(|it| it.state == state && (state == "sent" || it.note.is_some()))
        })
    }

    fn calls_db(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.folder.path().join("calls.db")).unwrap()
    }

    /// Moves every time in the outbox into the past.
    fn pass_hours(&self, hours: i64) {
        let sql = "UPDATE outbox SET posted_ms = posted_ms - ?1, due_ms = due_ms - ?1, expires_ms = expires_ms - ?1";
        self.calls_db().execute(sql, [hours * 3_600_000]).unwrap();
    }

    /// Searches every file, and all that the commands show.
    fn assert_nowhere(&self, secret: &str) {
        let mut places = vec![
            self.tipring("outbox list --json").unwrap(),
            self.tipring("connections list --json").unwrap(),
        ];
        for file in std::fs::read_dir(&self.folder).unwrap() {
            // A child reads it: closing a file here would drop this process's SQLite locks on it.
            let read = Command::new("cat").arg(file.unwrap().path()).output();
            places.push(String::from_utf8_lossy(&read.unwrap().stdout).into_owned());
        }
        assert!(
            !places.iter().any(|it| it.contains(secret)),
            "{secret} is exposed"
        );
    }
}

#[track_caller]
fn assert_has(text: impl std::fmt::Debug, wanted: &str) {
    let text = format!("{text:?}");
    assert!(text.contains(wanted), "`{wanted}` is not in {text}");
}
