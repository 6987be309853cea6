//! The private socket on which commands reach a running daemon: a JSON line each way.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::watch;

use super::{Dial, Orders, dial, library, warm, work_ahead};
use crate::runner::{Office, Settings};

const MAX_REQUEST_BYTES: u64 = 1 << 20;

/// What a daemon can be asked.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Flows, routes or settings have changed in the store.
    Reload,
    Dial(Dial),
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

struct Control {
    offices: watch::Sender<Office>,
    orders: Orders,
}

pub(super) async fn serve(listener: UnixListener, offices: watch::Sender<Office>, orders: Orders) {
    let control = Arc::new(Control { offices, orders });
    while let Ok((stream, _)) = listener.accept().await {
        tokio::spawn(control.clone().reply(stream));
    }
}

impl Control {
    async fn reply(self: Arc<Self>, mut stream: UnixStream) -> io::Result<()> {
        let mut request = String::new();
        BufReader::new((&mut stream).take(MAX_REQUEST_BYTES))
            .read_line(&mut request)
            .await?;
        let reply = self
            .carry_out(&request)
            .await
            .map_err(|error| format!("{error:#}"));
        stream.write_all(&serde_json::to_vec(&reply)?).await
    }

    async fn carry_out(self: Arc<Self>, request: &str) -> anyhow::Result<String> {
        match serde_json::from_str(request)? {
            Request::Reload => self.reload().await.map(|()| String::new()),
            Request::Dial(wanted) => dial::place(wanted, &self.orders).await,
        }
    }

    async fn reload(self: Arc<Self>) -> anyhow::Result<()> {
        let mut office = self.offices.borrow().clone();
        office.settings = Arc::new(office.store.run(Settings::load).await?);
        self.offices.send_replace(office.clone());
        office.connect.wake();
        let routed = move |store: &_| {
            let routed = self
                .orders
                .diallers
                .iter()
                .map(|(line, _)| Ok(self.orders.library.routed(store, line)?.0));
            anyhow::Ok(library::with_related(
                store,
                routed.collect::<anyhow::Result<_>>()?,
            ))
        };
        let flows = office.store.run(routed).await?;
        for flow in &flows {
            warm(&office, flow).await?;
        }
        tokio::spawn(work_ahead(office, flows));
        Ok(())
    }
}
