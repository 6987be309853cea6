//! Records a voicemail. Each stretch is stored while it is spoken, and transcribed when it ends.
//! One that cannot be recognised stays marked as a gap, for the daemon to transcribe later.

use std::collections::VecDeque;

use super::io::{ActionQueue, CallJob, JobHandle, JobId, JobOutput, MessagePart, Urgency};
use super::utterance::Utterance;
use tipring_flow::{TranscriptRules, VoicemailDetails};
use tipring_language::{Recognition, RecognitionOptions};
use tipring_signal::{FRAME_MS, RATE_HZ, level};

const START_TIMEOUT_MS: u64 = 8_000;
const END_PAUSE_MS: u64 = 3_000;
/// Less sound than this, with no word in it, is a cough and not a message.
const COUGH_SAMPLES: usize = 3 * RATE_HZ as usize / 2;
/// This much voice with no word recognised in it is marked as a gap.
const GAP_VOICE_MS: u64 = 1_000;
/// The most of a message that is lost if the daemon is killed.
const UNSAVED_MS: u64 = 1_500;
const LONGEST_MS: u64 = 300_000;
const WARNING_MS: u64 = LONGEST_MS - 12_000;

#[derive(Default)]
pub(super) struct VoicemailRecorder {
    message: u32,
    details: VoicemailDetails,
    rules: TranscriptRules,
    elapsed_ms: u64,
    /// Since the last word.
    quiet_ms: u64,
    /// How long words have waited to be stored.
    unsaved_ms: u64,
    closed: bool,
    parts: u32,
    samples: usize,
    queue: VecDeque<(MessagePart, PartTask)>,
    job: Option<JobHandle>,
    transcript: Vec<String>,
    failure: Option<String>,
    pub faults: Vec<String>,
}

/// What is next to be done with a part.
#[derive(Clone, Copy)]
enum PartTask {
    /// The stretch is still being spoken, and will be saved again.
    SaveSoFar,
    SaveAudio,
    Transcribe,
    SaveText,
}

/// The tone that starts a message.
pub(super) fn beep() -> Vec<i16> {
    let peak = level::rms(-18.0) * std::f32::consts::SQRT_2;
    let radians_per_sample = std::f32::consts::TAU * 800.0 / RATE_HZ as f32;
    (0..RATE_HZ / 4)
        .map(|n| (peak * (radians_per_sample * n as f32).sin()) as i16)
        .collect()
}

fn has_voice(utterance: &Utterance) -> bool {
    u64::from(utterance.all.voiced) * FRAME_MS >= GAP_VOICE_MS
}

impl VoicemailRecorder {
    pub fn new(
        message: u32,
        details: VoicemailDetails,
        rules: TranscriptRules,
    ) -> VoicemailRecorder {
        VoicemailRecorder {
            message,
            details,
            rules,
            ..VoicemailRecorder::default()
        }
    }

    pub fn is_waiting_for_words(&self) -> bool {
        !self.closed && self.parts == 0
    }

    /// Called for each frame. True when the caller should be warned that time is running out.
    pub fn tick(&mut self, utterance: &mut Utterance) -> bool {
        if self.closed {
            return false;
        }
        self.elapsed_ms += FRAME_MS;
        self.quiet_ms = if utterance.has_words() {
            utterance.pause_ms
        } else {
            self.quiet_ms + FRAME_MS
        };
        // Whisper does best on whole sentences, so a short stretch waits for a longer pause.
        let pause_ms = match utterance.length_ms() {
            0..8_000 => 1_500,
            8_000..20_000 => 400,
            20_000..28_000 => 100,
            _ => 0,
        };
        if utterance.pause_ms >= pause_ms {
            self.end_part(utterance);
        }
        self.unsaved_ms += FRAME_MS;
        if !utterance.has_words() {
            self.unsaved_ms = 0;
        }
        // Only while words go on, since what follows the last of them may be a busy tone.
        if self.unsaved_ms >= UNSAVED_MS && utterance.is_voiced() && self.queue.is_empty() {
            self.unsaved_ms = 0;
            let part = self.spoken_part(has_voice(utterance), utterance.samples().to_vec());
            self.queue.push_back((part, PartTask::SaveSoFar));
        }
        let limit_ms = if self.has_message() || utterance.has_words() {
            END_PAUSE_MS
        } else {
            START_TIMEOUT_MS
        };
        if self.quiet_ms >= limit_ms || self.elapsed_ms >= LONGEST_MS {
            self.close(utterance);
        }
        self.elapsed_ms == WARNING_MS
    }

    fn has_message(&self) -> bool {
        self.samples >= COUGH_SAMPLES || self.transcript.iter().any(|it| it != Recognition::GAP)
    }

    /// Whether sound was stored, and the recogniser found no word in it.
    pub fn has_only_noise(&self) -> bool {
        self.parts > 0
            && self.transcript.is_empty()
            && self.faults.is_empty()
            && !self.details.is_draft
    }

    pub fn typed(&mut self, text: String) {
        let part = MessagePart {
            transcript: text,
            pending: None,
            ..self.spoken_part(false, Vec::new())
        };
        self.add(part, PartTask::SaveText);
        self.closed = true;
    }

    pub fn close(&mut self, utterance: &mut Utterance) {
        if !std::mem::replace(&mut self.closed, true) {
            self.end_part(utterance);
        }
    }

    fn end_part(&mut self, utterance: &mut Utterance) {
        if utterance.has_words() {
            let part = self.spoken_part(has_voice(utterance), utterance.take());
            self.add(part, PartTask::SaveAudio);
        }
    }

    fn add(&mut self, part: MessagePart, task: PartTask) {
        self.samples += part.samples.len();
        self.queue.push_back((part, task));
        self.parts += 1;
    }

    fn spoken_part(&self, has_voice: bool, samples: Vec<i16>) -> MessagePart {
        MessagePart {
            message: self.message,
            part: self.parts,
            details: self.details.clone(),
            samples,
            transcript: Recognition::GAP.to_owned(),
            pending: Some(self.rules.clone()),
            has_voice,
        }
    }

    /// Starts the next job, or gives the transcript once all is stored.
    pub fn poll(&mut self, out: &mut ActionQueue) -> Option<Result<Option<String>, String>> {
        if let Some(failure) = self.failure.take() {
            return Some(Err(failure));
        }
        let Some((part, task)) = self.queue.front() else {
            return self
                .closed
                .then(|| Ok(self.has_message().then(|| self.transcript.join(" "))));
        };
        self.job.get_or_insert_with(|| {
            let job = match task {
                PartTask::Transcribe => CallJob::Hear {
                    samples: part.samples.clone(),
                    options: RecognitionOptions::for_message(self.rules.language),
                },
                _ => CallJob::SaveMessage(part.clone()),
            };
            out.start(job, Urgency::Now)
        });
        None
    }

    pub fn awaits(&self, job: JobId) -> bool {
        JobHandle::is(&self.job, job)
    }

    pub fn done(&mut self, result: Result<JobOutput, String>) {
        self.job = None;
        let Some((mut part, task)) = self.queue.pop_front() else {
            return;
        };
        match (task, result) {
            // The save at the end of the stretch is the one that counts.
            (PartTask::SaveSoFar, _) => {}
            (PartTask::SaveAudio, Ok(_)) if self.details.is_draft => {}
            (PartTask::SaveAudio, Ok(_)) => self.queue.push_front((part, PartTask::Transcribe)),
            (PartTask::SaveAudio, Err(error)) => self.failure = Some(error),
            (PartTask::Transcribe, Ok(JobOutput::Heard(heard))) => {
                part.transcript = self.rules.transcript_of(&heard, part.has_voice);
                part.pending = None;
                self.queue.push_front((part, PartTask::SaveText));
            }
            (PartTask::SaveText, Err(error)) if part.samples.is_empty() => {
                self.failure = Some(error)
            }
            (PartTask::SaveText, result) => {
                let words = Some(part.transcript).filter(|words| !words.is_empty());
                self.transcript.extend(words);
                self.faults.extend(result.err());
            }
            // The audio is safe, so the message stands until these words are known.
            (PartTask::Transcribe, result) => {
                self.transcript.push(part.transcript);
                self.faults.extend(result.err());
            }
        }
    }
}
