//! Reads a SIP line's UDP and TCP sockets. rsipstack's own readers queue without limit, so these replace them: each
//! message is rate-limited, and is handled before the next is read.

use std::io;
use std::net::{Shutdown, SocketAddr};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rsipstack::platform::CancellationToken;
use rsipstack::sip::{SipMessage, Transport};
use rsipstack::transport::stream::StreamConnection;
use rsipstack::transport::tcp::TcpConnection;
use rsipstack::transport::udp::UdpConnection;
use rsipstack::transport::{SipAddr, SipConnection};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::access_control::PeerTrust;
use super::framing::{Framed, Framer};
use super::stack::SipStack;
use super::{inbound, registration};
use crate::LineState;

const DATAGRAM_BYTES: usize = 8192;
const MAX_CONNECTIONS: usize = 128;
/// Strangers have their own connection limit, and this long to authenticate.
const MAX_STRANGERS: usize = 16;
const STRANGER_TIMEOUT: Duration = Duration::from_secs(10);
/// How soon a stranger who has authenticated frees its place for the next.
const STRANGER_CHECK: Duration = Duration::from_millis(50);
const IDLE_TIMEOUT: Duration = Duration::from_secs(3600);
/// A write that takes this long shows that the peer does not read. The check runs at this interval too.
const WRITE_TIMEOUT: Duration = Duration::from_secs(2);
/// The pause after a failed `accept`, which would otherwise fail again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Sockets {
    pub address: SocketAddr,
    udp: std::net::UdpSocket,
    tcp: std::net::TcpListener,
}

impl Sockets {
    pub fn bind(address: SocketAddr) -> io::Result<Sockets> {
        let tcp = std::net::TcpListener::bind(address)?;
        let address = tcp.local_addr()?;
        let udp = std::net::UdpSocket::bind(address)?;
        udp.set_nonblocking(true)?;
        tcp.set_nonblocking(true)?;
        Ok(Sockets { address, udp, tcp })
    }
}

pub async fn serve(stack: Arc<SipStack>, sockets: Sockets) {
    let listen = async {
        let udp = Arc::new(UdpSocket::from_std(sockets.udp)?);
        let connection =
            SipConnection::from(UdpConnection::from_socket(udp.clone(), None, None).await?);
        // Added after the endpoint has started, so that it only sends on this socket.
        stack
            .endpoint
            .inner
            .transport_layer
            .add_transport(connection.clone());
        stack.access.subscribe().wait_for(Option::is_some).await?;
        let tcp = TcpListener::from_std(sockets.tcp)?;
        let mut requests = stack.endpoint.incoming_transactions()?;
        // These came over connections that we opened, which rsipstack reads.
        let returned = async {
            while let Some(transaction) = requests.recv().await {
                let (request, connection) =
                    (transaction.original.clone(), transaction.connection.clone());
                drop(transaction);
                let from = connection
                    .as_ref()
                    .and_then(|c| c.get_remote_addr()?.get_socketaddr().ok());
                if let Some((connection, from)) = connection.zip(from) {
                    dispatch(&stack, request.into(), connection, from).await;
                }
            }
        };
        tokio::join!(biased; registration::maintain(&stack), datagrams(&stack, &udp, connection), connections(&stack, tcp), returned);
        anyhow::Ok(())
    };
    tokio::select! {
        biased;
        () = stack.endpoint.serve() => {}
        Err(error) = listen => {
            let cause = format!("sip:{} cannot take calls: {error}", stack.address);
            tracing::error!("{cause}");
            stack.status.set(LineState::Down(cause));
        }
    }
}

/// Runs as a task of its own, so that a message which makes rsipstack panic costs only itself.
async fn dispatch(
    stack: &Arc<SipStack>,
    message: SipMessage,
    connection: SipConnection,
    from: SocketAddr,
) {
    let _unreadable =
        tokio::spawn(inbound::receive(stack.clone(), message, connection, from)).await;
}

fn is_within_rate(stack: &SipStack, from: SocketAddr) -> bool {
    stack.trust(from.ip()) != PeerTrust::Stranger
        || stack.state().acl.strangers.take(Instant::now())
}

fn parse(bytes: &[u8], from: SocketAddr, transport: Transport) -> Option<SipMessage> {
    let parse = || {
        SipConnection::update_msg_received(SipMessage::try_from(bytes).ok()?, from, transport).ok()
    };
    std::panic::catch_unwind(parse).ok()?
}

async fn datagrams(stack: &Arc<SipStack>, socket: &UdpSocket, connection: SipConnection) {
    let mut buffer = vec![0; DATAGRAM_BYTES];
    loop {
        let Ok((length, from)) = socket.recv_from(&mut buffer).await else {
            continue;
        };
        if is_within_rate(stack, from)
            && let Some(message) = parse(&buffer[..length], from, Transport::Udp)
        {
            dispatch(stack, message, connection.clone(), from).await;
        }
    }
}

async fn connections(stack: &Arc<SipStack>, listener: TcpListener) {
    let [peers, strangers] =
        [MAX_CONNECTIONS, MAX_STRANGERS].map(|pool| Arc::new(Semaphore::new(pool)));
    loop {
        let Ok((stream, from)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let is_stranger = stack.trust(from.ip()) == PeerTrust::Stranger;
        let pool = if is_stranger { &strangers } else { &peers };
        if let Ok(permit) = pool.clone().try_acquire_owned()
            && is_within_rate(stack, from)
        {
            let (stack, next_pool) = (stack.clone(), is_stranger.then(|| peers.clone()));
            tokio::spawn(async move {
                let permitted = hold_permit(&stack, from, permit, next_pool);
                let _broken = serve_stream(&stack, stream, from, permitted).await;
            });
        }
    }
}

/// Holds a connection's permit, and ends when it must close. A stranger moves to `next_pool` once authenticated.
async fn hold_permit(
    stack: &SipStack,
    from: SocketAddr,
    mut permit: OwnedSemaphorePermit,
    next_pool: Option<Arc<Semaphore>>,
) -> Option<()> {
    let is_stranger = || stack.trust(from.ip()) == PeerTrust::Stranger;
    if let Some(pool) = next_pool {
        let known = async {
            while is_stranger() {
                sleep(STRANGER_CHECK).await;
            }
        };
        timeout(STRANGER_TIMEOUT, known).await.ok()?;
        permit = pool.try_acquire_owned().ok()?;
    }
    while !is_stranger() {
        sleep(STRANGER_TIMEOUT).await;
    }
    drop(permit);
    None
}

async fn serve_stream(
    stack: &Arc<SipStack>,
    stream: TcpStream,
    from: SocketAddr,
    permitted: impl Future<Output = Option<()>>,
) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    let local = SipAddr::new(Transport::Tcp, stream.local_addr()?.into());
    let socket = std::net::TcpStream::from(stream.as_fd().try_clone_to_owned()?);
    // Once this is cancelled, a dialog opens a new connection for its requests.
    let open = CancellationToken::new();
    let _closes = open.clone().drop_guard();
    let tcp = TcpConnection::from_stream(stream, local, Some(open))?;
    // rsipstack writes from many tasks with no time limit, and each holds this lock meanwhile.
    let stuck = async {
        while timeout(WRITE_TIMEOUT, tcp.inner.write_half.lock())
            .await
            .is_ok()
        {
            sleep(WRITE_TIMEOUT).await;
        }
    };
    tokio::select! {
        _ended = read_stream(stack, &tcp, from) => {}
        () = stuck => {}
        _over = permitted => {}
    }
    // This fails any write that is still waiting.
    Ok(socket.shutdown(Shutdown::Both)?)
}

/// A stranger's reads and messages are rate-limited, and one over the limit closes the connection.
async fn read_stream(stack: &Arc<SipStack>, tcp: &TcpConnection, from: SocketAddr) -> Option<()> {
    let mut reader = tcp.inner.read_half.lock().await.take()?;
    let (mut framer, mut buffer) = (Framer::default(), vec![0; DATAGRAM_BYTES]);
    while is_within_rate(stack, from) {
        match framer.pop().ok()? {
            Some(Framed::Message(bytes)) => {
                let message = parse(&bytes, from, Transport::Tcp)?;
                dispatch(stack, message, SipConnection::Tcp(tcp.clone()), from).await;
            }
            Some(Framed::Ping) => tcp.send_raw(b"\r\n").await.ok()?,
            None => match timeout(IDLE_TIMEOUT, reader.read(&mut buffer))
                .await
                .ok()?
                .ok()?
            {
                0 => break,
                length => framer.push(&buffer[..length]),
            },
        }
    }
    None
}
