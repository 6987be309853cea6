//! Ends a call that would otherwise hold the line: one of an hour, or a recording that never pauses to listen.

use super::{Call, CallState};
use tipring_flow::Step;
use tipring_signal::FRAME_MS;

const LONGEST_CALL_MS: u64 = 3_600_000;
const LONGEST_UNBROKEN_SPEECH_MS: u64 = 90_000;
/// A person pauses for longer than this to hear a reply. A recording's gaps between sentences are shorter.
const LISTENING_PAUSE_MS: u64 = 1_200;
/// Speech that has gone on for this long when a voicemail begins has talked through the invitation to it.
const TALKED_THROUGH_MS: u64 = 20_000;

impl Call {
    /// Runs for each frame.
    pub(super) fn enforce_limits(&mut self) {
        let is_counted = match self.state {
            CallState::Voicemail(_) => self.unbroken_speech_ms >= TALKED_THROUGH_MS,
            // A call that tipring places may be kept on hold.
            _ => self.state.is_in_dialogue() && self.plan.walk.allows_global_commands(),
        };
        self.unbroken_speech_ms =
            match is_counted && self.utterance.unvoiced_ms < LISTENING_PAUSE_MS {
                true => self.unbroken_speech_ms + FRAME_MS,
                false => 0,
            };
        let is_recording = self.unbroken_speech_ms >= LONGEST_UNBROKEN_SPEECH_MS;
        match (&mut self.state, self.plan.front()) {
            (CallState::Voicemail(recorder), _) if is_recording => {
                recorder.close(&mut self.utterance)
            }
            (_, Some(Step::Say(_) | Step::Listen(_))) if is_recording => {
                self.give_up("the caller spoke for 90 s without a pause")
            }
            (_, Some(Step::Say(_) | Step::Listen(_))) if self.now_ms >= LONGEST_CALL_MS => {
                self.give_up("the call reached the limit of an hour")
            }
            _ => {}
        }
    }
}
