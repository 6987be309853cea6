//! A SIP call's media task, which moves audio and keys between an RTP socket and a leg. Only this file and `socket`
//! touch a socket or a clock.

mod conceal;
mod echo_reference;
mod jitter;
mod keys;

mod sender;
mod socket;
mod timeout;

use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use super::rtp::Codec;
use super::sdp::Agreement;
use crate::LegEnd;
use crate::leg::{Playback, Reporter};
use echo_reference::EchoReference;
use jitter::JitterBuffer;
use keys::KeyReceiver;
pub use keys::in_info;
use sender::{PACKET_SAMPLES, Sender};
pub use socket::{RtpSocket, bind};
use timeout::MediaTimeout;
use tipring_signal::RATE_HZ;

const SAMPLE: Duration = Duration::from_micros(1_000_000 / RATE_HZ as u64);
const PERIOD: Duration = SAMPLE.saturating_mul(PACKET_SAMPLES as u32);
/// We send this long after the peer's packets arrive, so that a reply to one is in time for our next.
const REPLY_ROOM: Duration = Duration::from_millis(4);
/// Packets that are later than this are skipped, not sent in a burst.
const CATCH_UP: Duration = Duration::from_millis(200);
/// The datagrams read in one period, which bounds what a flood costs.
const MAX_READS: usize = 64;
const DATAGRAM_BYTES: usize = 1500;
/// Silence after the last sound, while the peer's own buffer plays out.
const TAIL_PACKETS: u32 = 6;

/// What the dialog tells the media task.
pub enum ToMedia {
    /// The first one starts the audio.
    Agreed(Agreement),
    /// A key that came in an INFO request.
    InfoKey(char),
    /// A key to send.
    Press(char),
    PeerLeft,
}

/// Carries audio until the leg is dropped, the peer leaves or its packets stop.
pub async fn carry(
    socket: RtpSocket,
    reporter: Reporter,
    playback: Playback,
    mut messages: UnboundedReceiver<ToMedia>,
    timeout: Duration,
) {
    let agreement = loop {
        match messages.recv().await {
            Some(ToMedia::Agreed(agreement)) => break agreement,
            Some(ToMedia::InfoKey(key)) => reporter.key(key),
            Some(ToMedia::Press(_)) => {}
            Some(ToMedia::PeerLeft) => return reporter.end(LegEnd::CallerHungUp),
            None => return,
        }
    };
    let now = Instant::now();
    let mut media = Media {
        socket,
        reporter,
        playback,
        agreement,
        sender: Sender::new(rand::random()),
        jitter: JitterBuffer::default(),
        keys: KeyReceiver::default(),
        reference: EchoReference::default(),
        began: now,
        next_send: now,
        timeout: MediaTimeout::new(timeout),
        is_aligned: false,
        reads_left: MAX_READS,
        tail_packets: 0,
    };
    media.socket.announce(agreement.remote);
    media.timeout.agreed(agreement.is_hold(), Duration::ZERO);
    let end = media.run(messages).await;
    media.reporter.end(end);
}

struct Media {
    socket: RtpSocket,
    reporter: Reporter,
    playback: Playback,
    agreement: Agreement,
    sender: Sender,
    jitter: JitterBuffer,
    keys: KeyReceiver,
    reference: EchoReference,
    began: Instant,
    next_send: Instant,
    timeout: MediaTimeout,
    /// Whether our packets have been timed to the peer's.
    is_aligned: bool,
    reads_left: usize,
    tail_packets: u32,
}

impl Media {
    async fn run(&mut self, mut messages: UnboundedReceiver<ToMedia>) -> LegEnd {
        while self.tail_packets < TAIL_PACKETS {
            let lost_at = self.began + SAMPLE * self.jitter.deadline().max(0) as u32;
            tokio::select! {
                biased;
                message = messages.recv() => match message {
                    Some(ToMedia::Agreed(agreement)) => {
                        if agreement != self.agreement {
                            self.socket.announce(agreement.remote);
                            self.jitter.restart();
                        }
                        self.agreement = agreement;
                        self.timeout.agreed(agreement.is_hold(), self.began.elapsed());
                    }
                    Some(ToMedia::InfoKey(key)) => self.keys.info(key, self.now()).into_iter().for_each(|key| self.reporter.key(key)),
                    Some(ToMedia::Press(key)) => self.sender.press(key),
                    Some(ToMedia::PeerLeft) => return LegEnd::CallerHungUp,
                    None => break,
                },
                () = self.socket.readable(), if self.reads_left > 0 => {}
                () = sleep_until(self.next_send.min(lost_at)) => {}
            }
            self.receive().await;
            self.send().await;
            self.deliver();
            if let Some(why) = self.timeout.expired(self.began.elapsed()) {
                tracing::warn!(
                    "a call was ended, since {} has {why}",
                    self.agreement.remote
                );
                return LegEnd::CallerHungUp;
            }
        }
        LegEnd::DeviceLost
    }

    fn now(&self) -> i64 {
        (self.began.elapsed().as_micros() / SAMPLE.as_micros()) as i64
    }

    async fn receive(&mut self) {
        let mut buffer = [0; DATAGRAM_BYTES];
        while self.reads_left > 0 {
            let Some(packet) = self.socket.receive(&mut buffer).await else {
                return;
            };
            self.reads_left -= 1;
            let Some(packet) = packet else { continue };
            let now = self.now();
            self.timeout.packet(self.began.elapsed());
            if let Some(codec) = Codec::of(packet.payload_type) {
                self.jitter.push(
                    packet.ssrc,
                    packet.timestamp,
                    codec.decode(packet.payload),
                    now,
                );
                if !std::mem::replace(&mut self.is_aligned, true) {
                    self.next_send = self.next_send.min(Instant::now() + REPLY_ROOM);
                }
            } else if self.agreement.is_event(packet.payload_type)
                && let Some(key) = self.keys.event(&packet, now)
            {
                self.reporter.key(key);
            }
        }
    }

    async fn send(&mut self) {
        while let Some(late) = Instant::now().checked_duration_since(self.next_send) {
            self.next_send += PERIOD;
            self.reads_left = MAX_READS;
            let peer_listens = self.agreement.peer_listens;
            let finished =
                self.reporter.is_finished() || self.reporter.is_released() && !peer_listens;
            self.tail_packets += u32::from(finished);
            if late > CATCH_UP || !peer_listens {
                self.sender.skip();
                continue;
            }
            let mut samples = [0; PACKET_SAMPLES];
            self.playback.take(&mut samples);
            self.reference.sent(&samples);
            let Agreement { codec, events, .. } = self.agreement;
            let packet = self.sender.packet(&samples, codec, events);
            self.socket.send(&packet).await;
        }
    }

    /// Passes received audio to the leg. On hold it gets none, so its clock stops and music is not taken for
    /// speech.
    fn deliver(&mut self) {
        let heard = self.jitter.pull(self.now());
        if self.agreement.peer_listens {
            heard
                .into_iter()
                .for_each(|sample| self.reporter.sample(sample, self.reference.pair()));
        }
    }
}
