//! A scripted SIP phone on UDP, for one call. It shares no code with the line under test.

#[path = "../support/wait.rs"]
mod wait;

use std::collections::VecDeque;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use super::audio::Audio;
pub use wait::eventually;

pub const TIMEOUT: Duration = wait::TIMEOUT;

#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    eventually(|| holds().then_some(()));
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message(pub String);

impl Message {
    /// The status, or 0 for a request.
    pub fn status(&self) -> u16 {
        self.0
            .strip_prefix("SIP/2.0 ")
            .map_or(0, |rest| rest[..3].parse().unwrap())
    }

    fn headers<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .lines()
            .filter_map(move |line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn header<'a>(&'a self, name: &'a str) -> &'a str {
        self.headers(name).next().unwrap_or_default()
    }

    /// The text from just after `start` up to `end`.
    pub fn between(&self, start: &str, end: char) -> &str {
        let (_, rest) = self
            .0
            .split_once(start)
            .unwrap_or_else(|| panic!("no {start} in {}", self.0));
        rest.split(end).next().unwrap()
    }

    pub fn audio_address(&self) -> SocketAddr {
        format!(
            "{}:{}",
            self.between("c=IN IP4 ", '\r'),
            self.between("m=audio ", ' ')
        )
        .parse()
        .unwrap()
    }
}

pub struct Phone {
    pub socket: UdpSocket,
    pub audio: Audio,
    /// The next hop of everything that it sends.
    pub peer: SocketAddr,
    pub call_id: String,
    target: String,
    from: String,
    to: String,
    route: String,
    sequence: u32,
    requests: VecDeque<Message>,
    seen: Vec<Message>,
}

impl Phone {
    /// At `address`, and about to call `number` at `peer`.
    pub fn new(address: &str, number: &str, peer: SocketAddr) -> Phone {
        let socket = UdpSocket::bind((address, 0)).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_millis(500)))
            .unwrap();
        Phone {
            audio: Audio::new(address.parse().unwrap()),
            socket,
            peer,
            call_id: format!("{:x}", rand::random::<u64>()),
            target: format!("sip:{number}@{peer}"),
            from: format!("\"A Caller\" <sip:5550123@{address}>;tag=phone"),
            to: format!("<sip:{number}@{peer}>"),
            route: String::new(),
            sequence: 0,
            requests: VecDeque::new(),
            seen: Vec::new(),
        }
    }

    /// A call from 127.0.0.1 that has been answered.
    pub fn calling(number: &str, peer: SocketAddr) -> Phone {
        let mut phone = Phone::new("127.0.0.1", number, peer);
        assert_eq!(phone.call("").status(), 200);
        phone
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.local_addr().unwrap()
    }

    pub fn sdp(&self, codecs: &str, direction: &str) -> String {
        let (host, port) = (self.audio.address.ip(), self.audio.address.port());
        format!(
            "v=0\r\no=- 1 1 IN IP4 {host}\r\ns=-\r\nc=IN IP4 {host}\r\nt=0 0\r\nm=audio {port} RTP/AVP {codecs} 101\r\na=rtpmap:101 telephone-event/8000\r\na={direction}\r\n"
        )
    }

    pub fn call(&mut self, headers: &str) -> Message {
        self.invite(headers, &self.sdp("0", "sendrecv"), "")
    }

    /// Sends an INVITE with `offer`, and its ACK with `answer`.
    pub fn invite(&mut self, headers: &str, offer: &str, answer: &str) -> Message {
        let response = self.request("INVITE", headers, offer);
        if response.status() != 200 {
            self.send(
                &self
                    .compose("ACK", "", "")
                    .replace(&self.to, response.header("To")),
            );
            return response;
        }
        self.follow(&response, "To");
        self.send(
            &self
                .compose("ACK", "", answer)
                .replace("z9hG4bK", "z9hG4bKack"),
        );
        response
    }

    /// Answers the INVITE that comes next, and gives it.
    #[track_caller]
    pub fn answer(&mut self) -> Message {
        let invite = self.expect("INVITE");
        self.respond(&invite, 200, &self.sdp("0", "sendrecv"));
        (self.call_id, self.from) = (
            invite.header("Call-ID").into(),
            format!("{};tag=phone", invite.header("To")),
        );
        self.follow(&invite, "From");
        self.expect("ACK");
        invite
    }

    /// Takes up the dialog that a message sets up.
    fn follow(&mut self, message: &Message, their_end: &str) {
        self.to = message.header(their_end).into();
        self.target = message.between("Contact: <", '>').into();
        let mut routes: Vec<_> = message
            .headers("Record-Route")
            .map(|route| format!("Route: {route}\r\n"))
            .collect();
        if message.status() != 0 {
            routes.reverse();
        }
        self.route = routes.concat();
        self.audio.state().to = Some(message.audio_address());
    }

    /// A request that shares the last one's branch and sequence number.
    pub fn compose(&self, method: &str, headers: &str, body: &str) -> String {
        let Phone {
            target,
            from,
            to,
            route,
            call_id,
            sequence,
            ..
        } = self;
        let address = self.address();
        format!(
            "{method} {target} SIP/2.0\r\nVia: SIP/2.0/UDP {address};branch=z9hG4bK{call_id}.{sequence}\r\n{route}Max-Forwards: 70\r\nFrom: {from}\r\nTo: {to}\r\nCall-ID: {call_id}\r\nCSeq: {sequence} {method}\r\n{headers}{}",
            self.ending(body)
        )
    }

    fn ending(&self, body: &str) -> String {
        let kind = if body.starts_with("v=0") {
            "Content-Type: application/sdp\r\n"
        } else {
            ""
        };
        format!(
            "Contact: <sip:5550123@{}>\r\n{kind}Content-Length: {}\r\n\r\n{body}",
            self.address(),
            body.len()
        )
    }

    pub fn send(&self, text: &str) {
        self.socket.send_to(text.as_bytes(), self.peer).unwrap();
    }

    /// Sends a request until its final response comes.
    pub fn request(&mut self, method: &str, headers: &str, body: &str) -> Message {
        self.sequence += 1;
        let text = self.compose(method, headers, body);
        self.send(&text);
        self.response_to(method, &text)
    }

    pub fn response_to(&mut self, method: &str, repeat: &str) -> Message {
        let cseq = format!("{} {method}", self.sequence);
        eventually(|| {
            while let Some(message) = self.receive() {
                if message.status() >= 200 && message.header("CSeq") == cseq {
                    return Some(message);
                }
            }
            self.send(repeat);
            None
        })
    }

    /// Waits for a request, and passes over any before it.
    #[track_caller]
    pub fn expect(&mut self, method: &str) -> Message {
        eventually(|| {
            loop {
                match self.requests.pop_front() {
                    Some(request) if request.0.starts_with(method) => return Some(request),
                    Some(_) => {}
                    None => drop(self.receive()?),
                }
            }
        })
    }

    /// Waits for a request, and gives it this status.
    #[track_caller]
    pub fn reply_to(&mut self, method: &str, status: u16) -> Message {
        let request = self.expect(method);
        self.respond(&request, status, "");
        request
    }

    pub fn respond(&self, request: &Message, status: u16, body: &str) {
        self.respond_with(request, status, "", body);
    }

    pub fn respond_with(&self, request: &Message, status: u16, headers: &str, body: &str) {
        let copy = |name| {
            request
                .headers(name)
                .map(move |value| format!("{name}: {value}\r\n"))
        };
        let copied: String = ["Via", "Record-Route", "From", "Call-ID", "CSeq"]
            .into_iter()
            .flat_map(copy)
            .collect();
        let to = request.header("To");
        let tag = if to.contains("tag=") {
            ""
        } else {
            ";tag=phone"
        };
        self.send(&format!(
            "SIP/2.0 {status} Reply\r\n{copied}To: {to}{tag}\r\n{headers}{}",
            self.ending(body)
        ));
    }

    /// Says how a REFER went.
    pub fn notify(&mut self, status: u16) {
        let headers =
            "Event: refer\r\nSubscription-State: active\r\nContent-Type: message/sipfrag\r\n";
        assert_eq!(
            self.request("NOTIFY", headers, &format!("SIP/2.0 {status} Reply\r\n"))
                .status(),
            200
        );
    }

    pub fn info(&mut self, key: char) {
        let body = format!("Signal={key}\r\nDuration=100\r\n");
        assert_eq!(
            self.request("INFO", "Content-Type: application/dtmf-relay\r\n", &body)
                .status(),
            200
        );
    }

    pub fn hang_up(&mut self) {
        assert_eq!(self.request("BYE", "", "").status(), 200);
    }

    fn receive(&mut self) -> Option<Message> {
        let mut buffer = [0; 8192];
        let length = self.socket.recv(&mut buffer).ok()?;
        let message = Message(String::from_utf8_lossy(&buffer[..length]).into_owned());
        if message.status() == 0 && !self.seen.contains(&message) {
            self.seen.push(message.clone());
            self.requests.push_back(message.clone());
        }
        Some(message)
    }
}
