//! The TCP listener: limits connections, in all and from one address, and terminates TLS.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use axum::serve::Listener;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{Id, JoinSet};
use tokio::time::timeout;
use tokio_native_tls::TlsAcceptor;

const MAX_CONNECTIONS: usize = 128;
/// A browser opens six.
const MAX_FROM_ONE_SOURCE: usize = 32;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than any command takes.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const BUFFER_BYTES: usize = 16 << 10;
/// The first byte of a TLS connection (RFC 8446, section 5.1).
const TLS_HANDSHAKE: u8 = 22;
const USE_TLS: &[u8] =
    b"HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n\
                         This console is encrypted. Put https:// at the start of its address.\n";

/// The other end of a connection.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peer {
    pub address: IpAddr,
    pub is_secure: bool,
}

/// Each connection has a task that carries its bytes, so a slow handshake holds up no other.
pub(crate) struct LimitedListener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    relays: JoinSet<io::Result<()>>,
    sources: HashMap<Id, IpAddr>,
}

impl LimitedListener {
    pub fn new(socket: TcpListener, tls: Option<TlsAcceptor>) -> LimitedListener {
        LimitedListener {
            socket,
            tls,
            relays: JoinSet::new(),
            sources: HashMap::new(),
        }
    }

    fn has_room_for(&mut self, address: IpAddr) -> bool {
        while let Some(ended) = self.relays.try_join_next_with_id() {
            self.sources
                .remove(&ended.map_or_else(|error| error.id(), |(id, _)| id));
        }
        let from_there = self.sources.values().filter(|it| **it == address).count();
        self.sources.len() < MAX_CONNECTIONS && from_there < MAX_FROM_ONE_SOURCE
    }

    fn peer(&self, address: SocketAddr) -> Peer {
        Peer {
            address: address.ip().to_canonical(),
            is_secure: self.tls.is_some(),
        }
    }
}

impl Drop for LimitedListener {
    /// The request that moved the console still gets its reply. axum then closes each connection.
    fn drop(&mut self) {
        self.relays.detach_all();
    }
}

impl Listener for LimitedListener {
    type Io = DuplexStream;
    type Addr = Peer;

    async fn accept(&mut self) -> (DuplexStream, Peer) {
        loop {
            let (stream, address) = Listener::accept(&mut self.socket).await;
            let peer = self.peer(address);
            if self.has_room_for(peer.address) {
                let (ours, servers) = tokio::io::duplex(4 * BUFFER_BYTES);
                let connection = serve_connection(stream, self.tls.clone(), ours);
                let task = self.relays.spawn(connection);
                self.sources.insert(task.id(), peer.address);
                return (servers, peer);
            }
        }
    }

    fn local_addr(&self) -> io::Result<Peer> {
        Ok(self.peer(self.socket.local_addr()?))
    }
}

async fn serve_connection(
    mut stream: TcpStream,
    tls: Option<TlsAcceptor>,
    server: DuplexStream,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut first = [0];
    timeout(HANDSHAKE_TIMEOUT, stream.peek(&mut first)).await??;
    match tls {
        None => relay(stream, server).await,
        Some(tls) if first == [TLS_HANDSHAKE] => {
            let secured = timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await?;
            relay(secured.map_err(io::Error::other)?, server).await
        }
        Some(_) => {
            // Closing with the request unread would reset the connection, and lose the advice.
            let _request = stream.read(&mut vec![0; BUFFER_BYTES]).await?;
            stream.write_all(USE_TLS).await
        }
    }
}

async fn relay(client: impl AsyncRead + AsyncWrite, server: DuplexStream) -> io::Result<()> {
    let (from_client, to_client) = tokio::io::split(client);
    let (from_server, to_server) = tokio::io::split(server);
    let requests = async {
        // The server may refuse a body half way, and its refusal must still get out.
        match pump(from_client, to_server).await {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::future::pending().await,
            ended => ended,
        }
    };
    tokio::select! {
        ended = requests => ended,
        ended = pump(from_server, to_client) => ended,
    }
}

async fn pump(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match timeout(IDLE_TIMEOUT, from.read(&mut buffer)).await?? {
            0 => return timeout(HANDSHAKE_TIMEOUT, to.shutdown()).await?,
            length => timeout(IDLE_TIMEOUT, to.write_all(&buffer[..length])).await??,
        }
    }
}
