//! A scripted phone's RTP, in real time, over a network that can lose and delay packets.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, ppoll};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tipring_signal::{dtmf, g711, level};

pub const PERIOD: Duration = Duration::from_millis(20);
const AUDIBLE_DBM0: f32 = -45.0;

/// A packet that came from the other end.
pub struct Heard {
    pub at: Instant,
    pub timestamp: u32,
    pub payload_type: u8,
    pub payload: Vec<u8>,
}

impl Heard {
    pub fn samples(&self) -> Vec<i16> {
        match self.payload_type {
            0 => self
                .payload
                .iter()
                .copied()
                .map(g711::mulaw_decode)
                .collect(),
            8 => self
                .payload
                .iter()
                .copied()
                .map(g711::alaw_decode)
                .collect(),
            _ => vec![0; 160],
        }
    }

    pub fn is_audible(&self) -> bool {
        is_audible(&self.samples())
    }
}

pub fn is_audible(samples: &[i16]) -> bool {
    level::dbm0(samples) > AUDIBLE_DBM0
}

enum Period {
    Sound(Vec<i16>),
    /// The packet with this index of a key's press.
    Key(u8, u16),
}

#[derive(Default)]
pub struct State {
    /// Nothing is sent while this is `None`.
    pub to: Option<SocketAddr>,
    pub alaw: bool,
    pub loss: f64,
    pub jitter: Duration,
    pub heard: Vec<Heard>,
    /// When the last packet with sound or a key in it was sent.
    pub last_sound: Option<Instant>,
    waiting: VecDeque<Period>,
}

pub struct Audio {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Audio {
    pub fn new(address: IpAddr) -> Audio {
        let socket = UdpSocket::bind((address, 0)).unwrap();
        socket.set_nonblocking(true).unwrap();
        let audio = Audio {
            address: socket.local_addr().unwrap(),
            state: Arc::default(),
        };
        let state = Arc::downgrade(&audio.state);
        std::thread::spawn(move || run(&socket, &state));
        audio
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn say(&self, samples: &[i16]) {
        self.state().waiting.extend(
            samples
                .chunks(160)
                .map(|chunk| Period::Sound(chunk.to_vec())),
        );
    }

    /// Sends keys as RFC 4733 events: 60 ms each, the end three times, and one every 120 ms.
    pub fn press(&self, keys: &str) {
        for code in keys
            .chars()
            .map(|key| "0123456789*#".find(key).unwrap() as u8)
        {
            self.state()
                .waiting
                .extend((0..5).map(|index| Period::Key(code, index)));
            self.say(&[0]);
        }
    }

    /// Sends a key as sound until it is heard, since a busy machine may break one up.
    pub fn sound_key_until(&self, key: &str, is_heard: impl Fn() -> bool) {
        super::phone::until(|| {
            let is_heard = is_heard();
            if !is_heard && self.is_idle() {
                self.say(&[dtmf::dial(key), vec![0; 1600]].concat());
            }
            is_heard
        });
    }

    pub fn is_idle(&self) -> bool {
        self.state().waiting.is_empty()
    }

    pub fn samples(&self) -> Vec<i16> {
        self.state().heard.iter().flat_map(Heard::samples).collect()
    }

    /// Whether anything audible has come since then.
    pub fn first_sound_after(&self, since: Instant) -> Option<Instant> {
        let state = self.state();
        let recent = &state.heard[state.heard.partition_point(|heard| heard.at <= since)..];
        recent
            .iter()
            .find(|heard| heard.is_audible())
            .map(|heard| heard.at)
    }
}

fn run(socket: &UdpSocket, state: &Weak<Mutex<State>>) {
    let (began, mut random, mut period) = (Instant::now(), StdRng::seed_from_u64(4733), 0u32);
    let mut on_their_way: Vec<(Instant, Vec<u8>)> = Vec::new();
    while let Some(shared) = state.upgrade() {
        let mut state = shared.lock().unwrap();
        let mut buffer = [0; 1500];
        while let Ok(length) = socket.recv(&mut buffer) {
            let timestamp = u32::from_be_bytes(buffer[4..8].try_into().unwrap());
            state.heard.push(Heard {
                at: Instant::now(),
                timestamp,
                payload_type: buffer[1] & 127,
                payload: buffer[12..length].to_vec(),
            });
        }
        while began + PERIOD * period <= Instant::now() {
            let (packet, delay) = (
                packet(&mut state, period),
                state.jitter.mul_f64(random.random()),
            );
            if !random.random_bool(state.loss) {
                on_their_way.push((began + PERIOD * period + delay, packet));
            }
            period += 1;
        }
        on_their_way.sort();
        let due = on_their_way.partition_point(|(at, _)| *at <= Instant::now());
        for ((_, packet), to) in on_their_way.drain(..due).zip(state.to.into_iter().cycle()) {
            socket.send_to(&packet, to).unwrap();
        }
        drop(state);
        let next = on_their_way
            .iter()
            .map(|(at, _)| *at)
            .fold(began + PERIOD * period, Instant::min);
        let wait = next.saturating_duration_since(Instant::now());
        let _interrupted = ppoll(
            &mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)],
            Some(wait.into()),
            None,
        );
    }
}

fn packet(state: &mut State, period: u32) -> Vec<u8> {
    let next = state.to.and_then(|_| state.waiting.pop_front());
    let (kind, began, payload) = match next.unwrap_or(Period::Sound(Vec::new())) {
        Period::Key(code, index) => {
            state.last_sound = Some(Instant::now());
            let [high, low] = (160 * (index + 1).min(3)).to_be_bytes();
            (
                u8::from(index == 0) << 7 | 101,
                period - u32::from(index),
                vec![code, u8::from(index >= 2) << 7 | 10, high, low],
            )
        }
        Period::Sound(mut samples) => {
            samples.resize(160, 0);
            if is_audible(&samples) {
                state.last_sound = Some(Instant::now());
            }
            let encode = if state.alaw {
                g711::alaw_encode
            } else {
                g711::mulaw_encode
            };
            (
                8 * u8::from(state.alaw),
                period,
                samples.into_iter().map(encode).collect(),
            )
        }
    };
    [
        &[0x80, kind][..],
        &(period as u16).to_be_bytes(),
        &(160 * began).to_be_bytes(),
        b"ssrc",
        &payload,
    ]
    .concat()
}
