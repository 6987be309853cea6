//! A call's RTP socket, which latches on to one sender and drops the rest.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::AsRawFd;

use nix::libc;
use tokio::net::UdpSocket;

use crate::sip::rtp::Packet;

const TRIES: usize = 200;

/// Binds a free even port, at random within `first..=last`.
pub fn bind(address: IpAddr, [first, last]: [u16; 2]) -> io::Result<std::net::UdpSocket> {
    let pairs = (first.div_ceil(2)..=last / 2).collect::<Vec<_>>();
    let start = rand::random_range(0..pairs.len().max(1));
    let mut ports = pairs[start..].iter().chain(&pairs[..start]).take(TRIES);
    let socket = ports.find_map(|pair| std::net::UdpSocket::bind((address, 2 * pair)).ok());
    let socket =
        socket.ok_or_else(|| io::Error::other("no port is free: widen `sip.rtp_ports`"))?;
    socket.set_nonblocking(true).map(|()| socket)
}

pub struct RtpSocket {
    socket: UdpSocket,
    /// Where the call's signalling comes from. Behind NAT its media comes from there too.
    peer: IpAddr,
    /// The address in the peer's SDP.
    announced: Option<SocketAddr>,
    sender: Option<SocketAddr>,
}

impl RtpSocket {
    pub fn new(socket: std::net::UdpSocket, peer: IpAddr) -> io::Result<RtpSocket> {
        Ok(RtpSocket {
            socket: UdpSocket::from_std(socket)?,
            peer,
            announced: None,
            sender: None,
        })
    }

    pub fn announce(&mut self, address: SocketAddr) {
        if self.announced.replace(address) != Some(address) && self.sender.take().is_some() {
            let nowhere = libc::sockaddr {
                sa_family: libc::AF_UNSPEC as _,
                sa_data: [0; 14],
            };
            // SAFETY: the socket is open, and the address is a whole `sockaddr` that outlives the call.
            unsafe {
                libc::connect(
                    self.socket.as_raw_fd(),
                    &nowhere,
                    size_of_val(&nowhere) as _,
                )
            };
        }
    }

    pub async fn readable(&self) {
        // A socket that has failed gives no packets, so the media timeout ends its call.
        let _ = self.socket.readable().await;
    }

    /// `None` if nothing waits, and `Some(None)` for a datagram that was dropped.
    pub async fn receive<'a>(&mut self, buffer: &'a mut [u8]) -> Option<Option<Packet<'a>>> {
        let (length, from) = match self.socket.try_recv_from(buffer) {
            Ok(received) => received,
            Err(error) => return (error.kind() != io::ErrorKind::WouldBlock).then_some(None),
        };
        let (announced, packet) = (self.announced?, Packet::parse(&buffer[..length]));
        if packet.is_some() && self.sender != Some(from) {
            if from == announced {
                self.sender = Some(from);
                // From here the kernel drops other senders, so a flood cannot crowd the peer out.
                let _ = self.socket.connect(from).await;
            } else if [announced.ip(), self.peer].contains(&from.ip()) {
                self.sender.get_or_insert(from);
            }
        }
        Some(packet.filter(|_| self.sender == Some(from)))
    }

    pub async fn send(&self, packet: &[u8]) {
        let Some(announced) = self.announced else {
            return;
        };
        let behind_nat = self.sender.filter(|sender| sender.ip() != announced.ip());
        // A packet that cannot be sent is one more lost packet.
        let _ = self
            .socket
            .send_to(packet, behind_nat.unwrap_or(announced))
            .await;
    }
}
