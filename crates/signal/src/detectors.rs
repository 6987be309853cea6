//! Runs the echo canceller, the DTMF receiver, the tone detector and the VAD on each frame of a call.

use super::math::{HIGH_PASS_HZ, HighPass, quantise, slide};
use super::{Block, CallerId, Country, FRAME_SAMPLES, Frame, HeardTone, Tone};
use super::{caller_id, dtmf, echo, tones, vad};

/// What the detectors found in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameAnalysis {
    /// The frame with our own echo removed. On a line without echo, exactly the frame heard.
    pub clean: Frame,
    /// The VAD's decision. There is no hangover, so the reader times pauses itself. It is false for DTMF, steady
    /// noise and our echo.
    pub speech: bool,
    /// The sound is a voice, and not a click, hiss, hum or tone.
    pub voiced: bool,
    /// A key, once for each press and at most 45 ms after its tone starts.
    pub key: Option<char>,
    /// A key's tone is on the line.
    pub key_down: bool,
    /// A call-progress tone, once, when it is recognised.
    pub tone: Option<HeardTone>,
}

/// The detectors of one call.
pub struct Detectors {
    heard_filter: HighPass,
    played_filter: HighPass,
    canceller: echo::Canceller,
    /// Once set, `clean` stays filtered: a switch back and forth would click.
    has_echo: bool,
    dialled_keys: DialledKeys,
    dtmf: dtmf::Receiver,
    tones: tones::Detector,
    vad: vad::Vad,
}

impl Detectors {
    /// Every country's tones are detected. `country` decides a cadence that has different meanings in different
    /// places.
    pub fn new(country: Country) -> Self {
        Self::for_country(Some(country))
    }

    fn for_country(country: Option<Country>) -> Self {
        Self {
            heard_filter: HighPass::new(HIGH_PASS_HZ),
            played_filter: HighPass::new(HIGH_PASS_HZ),
            canceller: echo::Canceller::new(),
            has_echo: false,
            dialled_keys: DialledKeys {
                receiver: dtmf::Receiver::default(),
                recent: [None; _],
            },
            dtmf: dtmf::Receiver::default(),
            tones: tones::Detector::new(country),
            vad: vad::Vad::new(),
        }
    }

    /// Sets whether ringback is possible, as it is at first. If not, dial tone is recognised sooner.
    pub fn expect_ringing(&mut self, expected: bool) {
        self.tones.expects_ringing = expected;
    }

    /// Resets the tone detector, when the line has been switched to another party.
    pub fn forget_tones(&mut self) {
        self.tones.reset();
    }

    /// Whether a dial tone that has been reported is still going on.
    pub fn hears_dial_tone(&self) -> bool {
        self.tones.hears_dial_tone()
    }

    /// Analyses the next frame. `played` is the echo reference, and must not lag its echo.
    pub fn push(&mut self, heard: &Frame, played: &Frame) -> FrameAnalysis {
        let mut block = heard.map(|sample| self.heard_filter.next(sample.into()));
        let played = played.map(|sample| self.played_filter.next(sample.into()));

        let mut above_echo = true;
        if let Some(cancelled) = self.canceller.push(&block, &played) {
            self.has_echo |= cancelled.residual != block;
            block = cancelled.residual;
            above_echo = cancelled.above_echo;
        }
        self.dialled_keys.push(&played);
        let key_state = self.dtmf.push(&block);
        let tone = self.tones.push(&block, above_echo);
        let masked =
            !above_echo || key_state.held.is_some() || key_state.likely || self.tones.is_active();
        let activity = self.vad.push(&block, masked);
        let callers = |key: &char| !self.dialled_keys.may_echo(*key);
        FrameAnalysis {
            clean: if self.has_echo {
                block.map(quantise)
            } else {
                *heard
            },
            speech: activity.speech,
            voiced: activity.voiced,
            key: key_state.key.filter(callers),
            key_down: key_state.held.filter(callers).is_some(),
            tone,
        }
    }
}

/// The keys that we dialled so recently that their echo may still arrive. Other keys need no margin over the echo,
/// so a caller's are detected from the first moment of the greeting.
struct DialledKeys {
    receiver: dtmf::Receiver,
    /// The key that sounded in each frame, oldest first.
    recent: [Option<char>; echo::SPAN_FRAMES],
}

impl DialledKeys {
    fn push(&mut self, played: &Block) {
        slide(&mut self.recent, &[self.receiver.push(played).held]);
    }

    fn may_echo(&self, key: char) -> bool {
        self.recent.contains(&Some(key))
    }
}

/// What the detectors find in a whole recording.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Decoded {
    /// Every key, in order.
    pub keys: String,
    /// Every call-progress tone, in order.
    pub tones: Vec<Tone>,
    /// The first caller ID.
    pub caller_id: Option<CallerId>,
}

/// Runs the detectors over a whole recording, from any country.
pub fn decode(samples: &[i16]) -> Decoded {
    // Silence at the end lets the detectors finish with what the recording cuts off.
    let padded = [samples, &[0; 8 * FRAME_SAMPLES]].concat();
    let (frames, _) = padded.as_chunks();
    let mut decoded = Decoded {
        caller_id: caller_id::find(frames),
        ..Decoded::default()
    };
    let mut detectors = Detectors::for_country(None);
    for frame in frames {
        let sound = detectors.push(frame, &[0; FRAME_SAMPLES]);
        decoded.keys.extend(sound.key);
        decoded.tones.extend(sound.tone.map(|heard| heard.tone));
    }
    decoded
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::wav;

    #[test]
    fn a_recording_gives_its_keys_and_tones() {
        let samples = [
            tones::synthesise(Tone::Dial, Country::Us, 1000),
            dtmf::dial(",123A456B789C*0#D11"),
            tones::synthesise(Tone::Busy, Country::Us, 6000),
        ];
        let decoded = decode(&wav::decode(wav::encode(&samples.concat())).unwrap());
        assert_eq!(decoded.keys, "123A456B789C*0#D11");
        assert_eq!(decoded.tones, [Tone::Dial, Tone::Busy]);
    }

    /// Stretches of silence, offset, square waves and noise, up to full scale.
    fn extremes() -> impl Strategy<Value = Vec<i16>> {
        let size = prop_oneof![Just(0), Just(i16::MIN), Just(i16::MAX), any::<i16>()];
        let stretch = (prop::collection::vec(size, 1..40), 1..200usize);
        let stretches = prop::collection::vec(stretch.prop_map(|(cycle, n)| cycle.repeat(n)), 1..8);
        stretches.prop_map(|stretches| stretches.concat())
    }

    proptest! {
        #![proptest_config(tipring_testing::seeded(64))]

        #[test]
        fn no_audio_jams_the_detectors(caller in extremes(), played in extremes(), echoes: bool) {
            let mut detectors = Detectors::new(Country::Us);
            let heard = if echoes { &played } else { &caller };
            for (heard, played) in heard.as_chunks().0.iter().zip(played.as_chunks().0) {
                let sound = detectors.push(heard, played);
                prop_assert!(sound.speech || !sound.voiced);
            }
            let after = dtmf::dial(",5");
            let sounds = after.as_chunks().0.iter().map(|frame| detectors.push(frame, &[0; _]));
            prop_assert_eq!(sounds.filter_map(|sound| sound.key).last(), Some('5'));
        }
    }
}
