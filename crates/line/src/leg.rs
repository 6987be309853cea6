//! One call on a line: the [`Leg`] that the call holds, and the [`Reporter`] and [`Playback`] that the driver
//! holds.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::DriverCapabilities;
use super::gain::{self, Gains};
use super::sip::SipSession;
use super::thread::Waker;
use tipring_signal::{CallerId, FRAME_MS, FRAME_SAMPLES, Frame};

/// The most audio that waits in a leg to be played.
pub const QUEUE_SAMPLES: usize = 4000;
/// How far a call may fall behind before it loses frames.
const BACKLOG_FRAMES: usize = 200;
/// Slots that audio leaves free in the event queue, so that a call which is behind still gets its keys.
const KEY_ROOM: usize = 64;
/// Slots that keys leave free for [`LegEvent::Flashed`].
const FLASH_ROOM: usize = 8;
/// An answered call that nobody accepts must not hold the office's line for longer.
const ACCEPT_WITHIN: Duration = Duration::from_secs(10);

/// Something that happened on a leg.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "nearly every event is audio")]
pub enum LegEvent {
    /// The next 10 ms of the call.
    Audio {
        /// Samples since the call began. It jumps over frames that were lost, and over a flash.
        at_sample: u64,
        /// What came from the line.
        heard: Frame,
        /// What went to the line: the echo reference, which never lags its echo.
        played: Frame,
        /// How much of all that [`Leg::play`] accepted has been sent or flushed.
        taken_samples: u64,
    },
    /// A key that the device reported out of band, once for each press.
    Key(char),
    /// The result of [`Leg::flash`].
    Flashed { ok: bool },
    /// The call is over.
    Ended(LegEnd),
}

/// Why a call ended from the line's side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LegEnd {
    /// The line signalled that the far end has gone.
    CallerHungUp,
    /// Someone in the office took the call.
    HandsetLifted,
    /// The device failed, or the line was closed.
    DeviceLost,
}

/// The state that a leg shares with its driver. Positions count the samples that [`Leg::play`] has accepted.
#[derive(Debug, Default)]
struct Shared {
    accepted: AtomicU64,
    taken: AtomicU64,
    flush_to: AtomicU64,
    flash_at: AtomicU64,
    flashes: AtomicU32,
    claimed: AtomicBool,
    released: AtomicBool,
    end: OnceLock<LegEnd>,
}

impl Shared {
    /// The position that playback may not pass until a flash is done.
    fn barrier(&self) -> Option<u64> {
        (self.flashes.load(SeqCst) > 0).then(|| self.flash_at.load(SeqCst))
    }

    /// The position up to which audio has been sent or flushed.
    fn consumed(&self) -> u64 {
        self.taken.load(SeqCst).max(self.flush_to.load(SeqCst))
    }
}

/// A call in progress. Dropping it hangs up, after what was played has left the device.
#[derive(Debug)]
pub struct Leg {
    /// Who is calling, as far as the line said.
    pub caller: CallerId,
    /// What the line can do with this call.
    pub capabilities: DriverCapabilities,
    /// The number that the caller dialled, if the line says.
    pub dialled: Option<String>,
    /// A SIP leg's signalling. Its call is answered at the first [`Leg::next`], and is refused as
    /// busy if the leg is dropped before that. A session places further legs, so `sip` and `leg` import each other.
    pub session: Option<SipSession>,
    gains: Gains,
    events: mpsc::Receiver<LegEvent>,
    queue: rtrb::Producer<i16>,
    shared: Arc<Shared>,
    waker: Arc<Waker>,
}

/// Makes a leg and the driver's ends of it.
pub(super) fn open(
    capabilities: DriverCapabilities,
    waker: Arc<Waker>,
) -> (Leg, Reporter, Playback) {
    let (sender, events) = mpsc::channel(BACKLOG_FRAMES + KEY_ROOM + FLASH_ROOM);
    // Flushed audio keeps its slots until the driver next runs, and must not crowd out new audio.
    let (queue, consumer) = rtrb::RingBuffer::new(4 * QUEUE_SAMPLES);
    let shared = Arc::<Shared>::default();
    let reporter = Reporter {
        events: sender,
        shared: shared.clone(),
        opened: Instant::now(),
        at_sample: 0,
        heard: [0; FRAME_SAMPLES],
        played: [0; FRAME_SAMPLES],
        filled: 0,
    };
    let playback = Playback {
        queue: consumer,
        shared: shared.clone(),
    };
    let leg = Leg {
        caller: CallerId::default(),
        capabilities,
        dialled: None,
        session: None,
        gains: Gains::default(),
        events,
        queue,
        shared,
        waker,
    };
    (leg, reporter, playback)
}

impl Leg {
    /// The next event. Cancel-safe. Once the call has ended it gives `Ended` for ever.
    pub async fn next(&mut self) -> LegEvent {
        self.session.iter_mut().for_each(SipSession::answer);
        let mut event = self.events.recv().await;
        if let Some(LegEvent::Audio { heard, .. }) = &mut event {
            gain::apply(self.gains.rx_db, heard);
        }
        event.unwrap_or_else(|| {
            LegEvent::Ended(*self.shared.end.get().unwrap_or(&LegEnd::DeviceLost))
        })
    }

    /// Queues audio, up to [`QUEUE_SAMPLES`] in all, and returns how many samples it took.
    pub fn play(&mut self, samples: &[i16]) -> usize {
        let waiting = self.queued_samples();
        let mut offered = samples[..samples.len().min(QUEUE_SAMPLES - waiting)].to_vec();
        gain::apply(self.gains.tx_db, &mut offered);
        let count = self.queue.push_partial_slice(&offered).0.len();
        if count > 0 {
            self.shared.accepted.fetch_add(count as u64, SeqCst);
            self.waker.wake();
        }
        count
    }

    /// How much audio has not yet gone to the device.
    pub fn queued_samples(&self) -> usize {
        (self.shared.accepted.load(SeqCst) - self.shared.consumed()) as usize
    }

    /// Drops the audio that has not yet gone to the device.
    pub fn flush(&mut self) {
        self.shared
            .flush_to
            .store(self.shared.accepted.load(SeqCst), SeqCst);
        self.waker.wake();
    }

    /// Flashes the hook once the queued audio has played. [`LegEvent::Flashed`] answers, and
    /// audio then resumes by itself.
    pub fn flash(&mut self) {
        self.shared
            .flash_at
            .store(self.shared.accepted.load(SeqCst), SeqCst);
        self.shared.flashes.fetch_add(1, SeqCst);
        self.waker.wake();
    }

    /// Marks the leg as accepted. False if the driver has already given it up.
    pub(super) fn claim(&mut self, gains: Gains) -> bool {
        self.gains = gains;
        self.shared.claimed.store(true, SeqCst);
        !matches!(self.shared.end.get(), Some(LegEnd::DeviceLost))
    }
}

impl Drop for Leg {
    fn drop(&mut self) {
        self.shared.released.store(true, SeqCst);
        self.waker.wake();
    }
}

/// The driver's end of a leg's output queue.
pub(super) struct Playback {
    queue: rtrb::Consumer<i16>,
    shared: Arc<Shared>,
}

impl Playback {
    /// Moves the next samples to the start of `out`, and returns how many there were.
    pub fn take(&mut self, out: &mut [i16]) -> usize {
        if self.shared.end.get().is_some() {
            return 0;
        }
        let (taken, start) = (self.shared.taken.load(SeqCst), self.shared.consumed());
        if let Ok(flushed) = self.queue.read_chunk((start - taken) as usize) {
            flushed.commit_all();
        }
        // Read first: audio accepted after a flash request then always meets its barrier.
        let accepted = self.shared.accepted.load(SeqCst);
        let limit = self
            .shared
            .barrier()
            .map_or(accepted, |barrier| barrier.min(accepted));
        let wanted = out.len().min(limit.saturating_sub(start) as usize);
        let count = self.queue.pop_partial_slice(&mut out[..wanted]).0.len();
        self.shared.taken.store(start + count as u64, SeqCst);
        count
    }
}

/// The driver's end of a leg's events. Dropping it ends the leg with [`LegEnd::DeviceLost`].
pub(super) struct Reporter {
    events: mpsc::Sender<LegEvent>,
    shared: Arc<Shared>,
    opened: Instant,
    at_sample: u64,
    heard: Frame,
    played: Frame,
    filled: usize,
}

impl Reporter {
    /// Adds one sample in each direction, and delivers the frame if that completes it.
    pub fn sample(&mut self, heard: i16, played: i16) {
        self.heard[self.filled] = heard;
        self.played[self.filled] = played;
        self.filled += 1;
        if self.filled == FRAME_SAMPLES {
            let audio = LegEvent::Audio {
                at_sample: self.at_sample,
                heard: self.heard,
                played: self.played,
                taken_samples: self.shared.consumed(),
            };
            self.send(audio, KEY_ROOM + FLASH_ROOM);
            self.at_sample += FRAME_SAMPLES as u64;
            self.filled = 0;
        }
    }

    /// Moves the call's clock over a time in which the device gave no audio.
    pub fn skip(&mut self, gap: Duration) {
        self.at_sample += gap.as_millis() as u64 / FRAME_MS * FRAME_SAMPLES as u64;
    }

    pub fn key(&self, key: char) {
        self.send(LegEvent::Key(key), FLASH_ROOM);
    }

    /// Whether a flash is wanted, and all audio from before it has been taken.
    pub fn is_flash_due(&self) -> bool {
        self.shared
            .barrier()
            .is_some_and(|barrier| self.shared.consumed() >= barrier)
    }

    pub fn flashed(&self, ok: bool) {
        self.shared.flashes.fetch_sub(1, SeqCst);
        self.send(LegEvent::Flashed { ok }, 0);
    }

    /// Whether audio waits to be taken.
    pub fn has_audio(&self) -> bool {
        self.shared.consumed() < self.shared.accepted.load(SeqCst)
    }

    /// Whether the leg has waited too long to be accepted.
    pub fn is_unclaimed(&self) -> bool {
        !self.shared.claimed.load(SeqCst) && self.opened.elapsed() > ACCEPT_WITHIN
    }

    /// Whether the leg has been dropped.
    pub fn is_released(&self) -> bool {
        self.shared.released.load(SeqCst)
    }

    /// Whether the leg has been dropped, and its queued audio and flashes are done.
    pub fn is_finished(&self) -> bool {
        self.is_released() && !self.has_audio() && self.shared.barrier().is_none()
    }

    pub fn end(self, end: LegEnd) {
        let _ = self.shared.end.set(end);
    }

    fn send(&self, event: LegEvent, leave_room: usize) {
        if self.events.capacity() > leave_room {
            let _ = self.events.try_send(event);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;

    use super::*;

    fn leg() -> (Leg, Reporter, Playback) {
        open(DriverCapabilities::ANALOG, Waker::new().unwrap())
    }

    #[tokio::test]
    async fn a_call_that_falls_behind_loses_frames_but_not_keys_or_its_end() {
        let (mut leg, mut reporter, _playback) = leg();
        (0..1000 * FRAME_SAMPLES).for_each(|_| reporter.sample(1, 2));
        reporter.key('5');
        for _ in 0..BACKLOG_FRAMES {
            assert!(matches!(leg.next().await, LegEvent::Audio { .. }));
        }
        (0..FRAME_SAMPLES).for_each(|_| reporter.sample(1, 2));
        reporter.end(LegEnd::CallerHungUp);
        assert_eq!(leg.next().await, LegEvent::Key('5'));
        assert!(matches!(
            leg.next().await,
            LegEvent::Audio {
                at_sample: 80_000,
                ..
            }
        ));
        assert_eq!(leg.next().await, LegEvent::Ended(LegEnd::CallerHungUp));
        assert_eq!(leg.next().await, LegEvent::Ended(LegEnd::CallerHungUp));
    }

    #[test]
    fn a_flash_keeps_its_place_in_the_audio() {
        let (mut leg, reporter, mut playback) = leg();
        leg.play(&[1, 2]);
        leg.flash();
        leg.play(&[3]);
        assert!(!reporter.is_flash_due());
        assert_eq!(playback.take(&mut [0; 8]), 2);
        assert!(reporter.is_flash_due());
        reporter.flashed(true);
        assert_eq!(playback.take(&mut [0; 8]), 1);
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(256))]

        #[test]
        fn the_queue_is_a_bounded_fifo_with_a_flush(
            steps in prop::collection::vec((0..5000usize, any::<bool>(), 0..3000usize), 1..12),
        ) {
            let (mut leg, _reporter, mut playback) = leg();
            let mut model = VecDeque::new();
            for (step, (offered, flush, wanted)) in steps.into_iter().enumerate() {
                if flush {
                    leg.flush();
                    model.clear();
                }
                let audio: Vec<i16> = (0..offered).map(|i| (i * 5 + step) as i16).collect();
                let count = leg.play(&audio);
                prop_assert_eq!(count, offered.min(QUEUE_SAMPLES - model.len()));
                model.extend(&audio[..count]);
                let mut out = vec![0; wanted];
                let count = playback.take(&mut out);
                let expected: Vec<i16> = model.drain(..wanted.min(model.len())).collect();
                prop_assert_eq!(&out[..count], expected);
            }
        }
    }
}
