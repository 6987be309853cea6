//! The private socket on which commands reach a running daemon: a JSON line each way.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{Mutex, Notify, watch};

use super::{Dial, Orders, dial, prepare};
use tipring_runner::{Office, Settings};
use tipring_store::Store;

const MAX_REQUEST_BYTES: u64 = 1 << 20;
const RESTART_POLL: Duration = Duration::from_millis(300);
const RESTART_PATIENCE: Duration = Duration::from_secs(600);

/// What a daemon can be asked.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Flows, routes or settings have changed in the store.
    Reload,
    Dial(Dial),
    /// Start again, once the calls in progress have ended.
    Restart,
    /// A message is due to be announced.
    Announce,
    Alarms,
    /// The lines' states, and the calls in progress.
    Glance,
    /// Clears the alarm with this key.
    Clear(String),
    /// Replies `true` if a call was waiting on this approval.
    Decide {
        id: i64,
        approved: bool,
    },
}

/// Calls `with` on a short path to the socket, since a socket's path is limited to 108 bytes.
fn at_socket<T>(data: &Path, with: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(data)?;
    with(format!("/proc/self/fd/{}/control.sock", folder.as_raw_fd()).into())
}

/// The caller holds the folder's lock, so a socket already there is a dead daemon's.
pub(super) fn listen(data: &Path) -> anyhow::Result<UnixListener> {
    let listener = at_socket(data, |path| {
        let _absent = fs::remove_file(&path);
        let listener = UnixListener::bind(&path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600)).map(|()| listener)
    });
    listener.with_context(|| format!("cannot make the control socket in {}", data.display()))
}

/// Gives the daemon's reply, or `None` if none is running on this folder.
pub async fn ask(data: &Path, request: &Request) -> anyhow::Result<Option<String>> {
    let Ok(stream) = at_socket(data, std::os::unix::net::UnixStream::connect) else {
        return Ok(None);
    };
    stream.set_nonblocking(true)?;
    let mut stream = UnixStream::from_std(stream)?;
    stream
        .write_all(format!("{}\n", serde_json::to_string(request)?).as_bytes())
        .await?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await?;
    let reply: Result<String, String> =
        serde_json::from_str(&reply).context("the daemon stopped before it replied")?;
    reply.map(Some).map_err(anyhow::Error::msg)
}

/// A running daemon, as commands reach it. A clone is cheap.
#[derive(Clone)]
pub struct Control {
    offices: watch::Sender<Office>,
    pub(super) orders: Orders,
    restart: Arc<Notify>,
    /// Held from reading the settings to publishing them, so that older ones never replace newer.
    reloading: Arc<Mutex<()>>,
}

impl Control {
    pub(super) fn new(offices: watch::Sender<Office>, orders: Orders) -> Control {
        Control {
            offices,
            orders,
            restart: Arc::default(),
            reloading: Arc::default(),
        }
    }

    /// Changes when settings do.
    pub fn office(&self) -> watch::Receiver<Office> {
        self.offices.subscribe()
    }

    /// Each line, and whether it can take a call.
    pub fn lines(&self) -> Vec<(String, bool)> {
        let (open, closing) = (
            self.offices.borrow().board.glance().lines,
            *self.orders.closing.borrow(),
        );
        let state = |name: String| (open.get(&name) == Some(&None) && !closing, name);
        self.orders
            .roster
            .names()
            .into_iter()
            .map(state)
            .map(|(is_up, name)| (name, is_up))
            .collect()
    }

    /// In Prometheus's text format. It reads the store.
    pub fn metrics(&self, data: &Path) -> String {
        let (office, tally) = (
            self.offices.borrow().clone(),
            self.orders.tally.borrow().clone(),
        );
        tally.exposition(&office, &self.lines(), data)
    }

    pub(super) async fn restart_wanted(&self) {
        self.restart.notified().await;
        // Whoever asked is told first.
        tokio::time::sleep(RESTART_POLL).await;
        // Lines go on answering until there is a moment with no call, so that nobody is cut off.
        let (board, began) = (self.offices.borrow().board.clone(), Instant::now());
        while !board.glance().calls.is_empty() && began.elapsed() < RESTART_PATIENCE {
            tokio::time::sleep(RESTART_POLL).await;
        }
    }

    pub(super) async fn serve(self, listener: UnixListener) {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(self.clone().reply(stream));
        }
    }

    async fn reply(self, mut stream: UnixStream) -> io::Result<()> {
        let mut request = String::new();
        BufReader::new((&mut stream).take(MAX_REQUEST_BYTES))
            .read_line(&mut request)
            .await?;
        let reply = async { self.carry_out(&serde_json::from_str(&request)?).await };
        let reply = reply.await.map_err(|error| format!("{error:#}"));
        stream.write_all(&serde_json::to_vec(&reply)?).await
    }

    pub async fn carry_out(&self, request: &Request) -> anyhow::Result<String> {
        let office = self.offices.borrow().clone();
        match request {
            Request::Reload => self.reload(office).await.map(|()| String::new()),
            Request::Dial(wanted) => dial::place(wanted.clone(), &self.orders).await,
            Request::Restart => {
                self.restart.notify_one();
                Ok(String::new())
            }
            Request::Announce => {
                office.bells.messages.notify_one();
                Ok(String::new())
            }
            Request::Alarms => Ok(serde_json::to_string(&*office.alarms.borrow())?),
            Request::Glance => Ok(serde_json::to_string(&office.board.glance())?),
            Request::Clear(key) => Ok(office.all_clear(key).to_string()),
            &Request::Decide { id, approved } => Ok(office.board.decide(id, approved).to_string()),
        }
    }

    async fn reload(&self, mut office: Office) -> anyhow::Result<()> {
        let reloading = self.reloading.lock().await;
        let by_sound = office.settings.site.directory.is_indexed();
        // Calls keep the old directory until the new one is as ready.
        let load = move |store: &Store| {
            Settings::load(store).inspect(|it| it.site.directory.prepare(by_sound))
        };
        office.settings = Arc::new(office.store.run(load).await?);
        office.connect.wake();
        self.offices.send_replace(office);
        drop(reloading);
        prepare::routed(&self.orders).await
    }
}
