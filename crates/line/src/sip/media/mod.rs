//! A call's audio: one task that moves it between an RTP socket and a leg.
//! Only this file and `port` touch a socket or a clock.

mod conceal;
mod jitter;
mod keys;
mod patience;
mod port;
mod reference;
mod rtp;
mod sender;

use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until};

use super::sdp::Agreement;
use crate::End;
use crate::leg::{Playback, Reporter};
use jitter::Jitter;
use keys::Keys;
pub use keys::in_info;
use patience::Patience;
pub use port::{Port, bind};
use reference::Reference;
pub use rtp::Codec;
use sender::{PACKET_SAMPLES, Sender};
use tipring_signal::RATE_HZ;

const SAMPLE: Duration = Duration::from_micros(1_000_000 / RATE_HZ as u64);
const PERIOD: Duration = SAMPLE.saturating_mul(PACKET_SAMPLES as u32);
/// We send this long after the peer's packets come, so that a reply to one just makes the next.
const REPLY_ROOM: Duration = Duration::from_millis(4);
/// Packets that are later than this are skipped, not sent in a burst.
const CATCH_UP: Duration = Duration::from_millis(200);
/// The datagrams read in one period, which bounds what a flood costs.
const READS: usize = 64;
const DATAGRAM_BYTES: usize = 1500;
/// Silence after the last sound, while the peer's own buffer plays out.
const TAIL_PACKETS: u32 = 6;

/// What signalling tells the audio.
pub enum Cue {
    /// The first one starts the audio.
    Agreed(Agreement),
    /// A key that came in an INFO request.
    Heard(char),
    /// A key to send.
    Press(char),
    PeerLeft,
}

/// Carries audio until the leg is dropped, the peer leaves or its packets stop.
pub async fn carry(
    port: Port,
    reporter: Reporter,
    playback: Playback,
    mut cues: UnboundedReceiver<Cue>,
    timeout: Duration,
) {
    let agreement = loop {
        match cues.recv().await {
            Some(Cue::Agreed(agreement)) => break agreement,
            Some(Cue::Heard(key)) => reporter.key(key),
            Some(Cue::Press(_)) => {}
            Some(Cue::PeerLeft) => return reporter.end(End::CallerHungUp),
            None => return,
        }
    };
    let now = Instant::now();
    let mut media = Media {
        port,
        reporter,
        playback,
        agreement,
        sender: Sender::new(rand::random()),
        jitter: Jitter::default(),
        keys: Keys::default(),
        reference: Reference::default(),
        began: now,
        next_send: now,
        patience: Patience::new(timeout),
        in_step: false,
        reads_left: READS,
        tail_packets: 0,
    };
    media.port.announce(agreement.remote);
    media.patience.agreed(agreement.is_hold(), Duration::ZERO);
    let end = media.run(cues).await;
    media.reporter.end(end);
}

struct Media {
    port: Port,
    reporter: Reporter,
    playback: Playback,
    agreement: Agreement,
    sender: Sender,
    jitter: Jitter,
    keys: Keys,
    reference: Reference,
    began: Instant,
    next_send: Instant,
    patience: Patience,
    /// Whether our packets have been timed to the peer's.
    in_step: bool,
    reads_left: usize,
    tail_packets: u32,
}

impl Media {
    async fn run(&mut self, mut cues: UnboundedReceiver<Cue>) -> End {
        while self.tail_packets < TAIL_PACKETS {
            let lost_at = self.began + SAMPLE * self.jitter.deadline().max(0) as u32;
            tokio::select! {
                biased;
                cue = cues.recv() => match cue {
                    Some(Cue::Agreed(agreement)) => {
                        if agreement != self.agreement {
                            self.port.announce(agreement.remote);
                            self.jitter.restart();
                        }
                        self.agreement = agreement;
                        self.patience.agreed(agreement.is_hold(), self.began.elapsed());
                    }
                    Some(Cue::Heard(key)) => self.keys.info(key, self.now()).into_iter().for_each(|key| self.reporter.key(key)),
                    Some(Cue::Press(key)) => self.sender.press(key),
                    Some(Cue::PeerLeft) => return End::CallerHungUp,
                    None => break,
                },
                () = self.port.readable(), if self.reads_left > 0 => {}
                () = sleep_until(self.next_send.min(lost_at)) => {}
            }
            self.receive().await;
            self.send().await;
            self.deliver();
            if let Some(why) = self.patience.exhausted(self.began.elapsed()) {
                tracing::warn!(
                    "a call was ended, since {} has {why}",
                    self.agreement.remote
                );
                return End::CallerHungUp;
            }
        }
        End::DeviceLost
    }

    fn now(&self) -> i64 {
        (self.began.elapsed().as_micros() / SAMPLE.as_micros()) as i64
    }

    async fn receive(&mut self) {
        let mut buffer = [0; DATAGRAM_BYTES];
        while self.reads_left > 0 {
            let Some(packet) = self.port.receive(&mut buffer).await else {
                return;
            };
            self.reads_left -= 1;
            let Some(packet) = packet else { continue };
            let now = self.now();
            self.patience.packet(self.began.elapsed());
            if let Some(codec) = Codec::of(packet.payload_type) {
                self.jitter.push(
                    packet.source,
                    packet.timestamp,
                    codec.decode(packet.payload),
                    now,
                );
                if !std::mem::replace(&mut self.in_step, true) {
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
            self.reads_left = READS;
            let Agreement {
                codec,
                events,
                peer_listens,
                ..
            } = self.agreement;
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
            self.port
                .send(&self.sender.packet(&samples, codec, events))
                .await;
        }
    }

    /// On hold the call gets no audio, so its clock stops and the music is not taken for speech.
    fn deliver(&mut self) {
        let heard = self.jitter.pull(self.now());
        if self.agreement.peer_listens {
            heard
                .into_iter()
                .for_each(|sample| self.reporter.sample(sample, self.reference.pair()));
        }
    }
}
