//! The control socket, on which commands reach a running daemon (a JSON line each way), and the handler of their requests.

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

use super::{DaemonContext, DialRequest, dial, housekeeping, warm_up};
use tipring_runner::{Services, Settings};
use tipring_store::Store;

const MAX_REQUEST_BYTES: u64 = 1 << 20;
const ANNOUNCE_WAIT: Duration = Duration::from_secs(3);
const RESTART_POLL: Duration = Duration::from_millis(300);
const RESTART_TIMEOUT: Duration = Duration::from_secs(600);

/// What a daemon can be asked.
#[derive(Debug, Serialize, Deserialize)]
pub enum ControlRequest {
    /// Flows, routes or settings have changed in the store.
    Reload,
    Dial(DialRequest),
    /// Start again, once the calls in progress have ended.
    Restart,
    /// Announces the messages that are due, and replies when that is done or `ANNOUNCE_WAIT` is over.
    Announce,
    Alarms,
    /// The lines' states, and the calls in progress.
    #[serde(rename = "Glance")]
    LiveState,
    /// Clears the alarm with this key.
    Clear(String),
    /// Replies `true` if a call was waiting on this approval.
    Decide {
        id: i64,
        approved: bool,
    },
}

/// Calls `with` on a short path to the socket, since a socket's path is limited to 108 bytes.
fn with_socket_path<T>(data: &Path, with: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(data)?;
    with(format!("/proc/self/fd/{}/control.sock", folder.as_raw_fd()).into())
}

/// This daemon holds the folder's lock, so a socket already there is a dead daemon's.
pub(super) fn listen(data: &Path) -> anyhow::Result<UnixListener> {
    let listener = with_socket_path(data, |path| {
        let _absent = fs::remove_file(&path);
        let listener = UnixListener::bind(&path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600)).map(|()| listener)
    });
    listener.with_context(|| format!("cannot make the control socket in {}", data.display()))
}

/// Gives the daemon's reply, or `None` if none is running on this folder.
pub async fn send_request(data: &Path, request: &ControlRequest) -> anyhow::Result<Option<String>> {
    let Ok(stream) = with_socket_path(data, std::os::unix::net::UnixStream::connect) else {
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
pub struct DaemonHandle {
    services_watch: watch::Sender<Services>,
    pub(super) context: DaemonContext,
    restart: Arc<Notify>,
    /// Held from reading the settings to publishing them, so that older ones never replace newer.
    reloading: Arc<Mutex<()>>,
}

impl DaemonHandle {
    pub(super) fn new(
        services_watch: watch::Sender<Services>,
        context: DaemonContext,
    ) -> DaemonHandle {
        DaemonHandle {
            services_watch,
            context,
            restart: Arc::default(),
            reloading: Arc::default(),
        }
    }

    /// The services, which are replaced whenever the settings change.
    pub fn services(&self) -> watch::Receiver<Services> {
        self.services_watch.subscribe()
    }

    /// Each line, and whether it can take a call.
    pub fn lines(&self) -> Vec<(String, bool)> {
        let faults = self.context.services().live_state.snapshot().lines;
        let is_closing = *self.context.closing.borrow();
        let is_up = |name: &String| faults.get(name) == Some(&None) && !is_closing;
        let names = self.context.line_tasks.names().into_iter();
        names.map(|name| (name.clone(), is_up(&name))).collect()
    }

    /// In Prometheus's text format. It reads the store.
    pub fn metrics(&self, data: &Path) -> String {
        let metrics = self.context.metrics.borrow().clone();
        metrics.prometheus_text(&self.context.services(), &self.lines(), data)
    }

    pub(super) async fn restart_requested(&self) {
        self.restart.notified().await;
        // Leaves time for the reply to reach the command that asked.
        tokio::time::sleep(RESTART_POLL).await;
        // Lines go on answering until there is a moment with no call, so that nobody is cut off.
        let (live_state, began) = (self.context.services().live_state, Instant::now());
        while !live_state.snapshot().calls.is_empty() && began.elapsed() < RESTART_TIMEOUT {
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
        let reply = async { self.handle(&serde_json::from_str(&request)?).await };
        let reply = reply.await.map_err(|error| format!("{error:#}"));
        stream.write_all(&serde_json::to_vec(&reply)?).await
    }

    pub async fn handle(&self, request: &ControlRequest) -> anyhow::Result<String> {
        let services = self.context.services();
        Ok(match request {
            ControlRequest::Reload => self.reload().await.map(|()| String::new())?,
            ControlRequest::Dial(dial) => dial::handle_request(dial.clone(), &self.context).await?,
            ControlRequest::Restart => {
                self.restart.notify_one();
                String::new()
            }
            ControlRequest::Announce => {
                // Spawned, since a round that is cut short could announce a message twice.
                let round = tokio::spawn(housekeeping::announce_once(self.context.clone()));
                let _slow = tokio::time::timeout(ANNOUNCE_WAIT, round).await;
                String::new()
            }
            ControlRequest::Alarms => serde_json::to_string(&*services.alarms.borrow())?,
            ControlRequest::LiveState => serde_json::to_string(&services.live_state.snapshot())?,
            ControlRequest::Clear(key) => services.clear_alarm(key).to_string(),
            &ControlRequest::Decide { id, approved } => {
                services.live_state.decide(id, approved).to_string()
            }
        })
    }

    /// Reloads whenever staff have changed the site by phone.
    pub(super) async fn follow_staff_changes(self) {
        let wakeups = self.context.services().wakeups;
        loop {
            wakeups.site.notified().await;
            if let Err(error) = self.reload().await {
                tracing::error!("a change made by phone is not in use: {error:#}");
            }
        }
    }

    async fn reload(&self) -> anyhow::Result<()> {
        let reloading = self.reloading.lock().await;
        let mut services = self.context.services();
        let by_sound = services.settings.site.directory.is_indexed();
        // Calls keep the old directory until the new one is as ready.
        let load = move |store: &Store| {
            Settings::load(store).inspect(|it| it.site.directory.prepare(by_sound))
        };
        services.settings = Arc::new(services.store.run(load).await?);
        services.connect.wake();
        self.services_watch.send_replace(services);
        drop(reloading);
        warm_up::warm_routed_flows(&self.context).await
    }
}
