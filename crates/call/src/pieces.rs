//! Recognises a long turn piece by piece while it is spoken, so that the wait at its end does not grow with its length.

use std::ops::Range;

use super::io::{JobHandle, JobId};
use tipring_language::Recognition;

/// In frames. A piece is cut once this much is unheard, at a pause between phrases.
const CUT_AFTER: usize = 350;
const PHRASE_PAUSE: usize = 20;
/// With this much unheard, the quietest moment serves.
const FORCE_AFTER: usize = 700;
/// Less than this is heard badly by itself.
const MIN_PIECE: usize = 120;
/// A piece that is less surely finished than this was cut in mid-sentence.
const SENTENCE_END: f32 = 0.9;

#[derive(Default)]
pub(super) struct Pieces {
    /// The words of the utterance's frames before `heard_frames`.
    heard: Recognition,
    pub heard_frames: usize,
    /// The job on the next piece, and the frame at which that ends.
    running: Option<(JobHandle, usize)>,
    has_failed: bool,
}

impl Pieces {
    pub fn is_waiting(&self) -> bool {
        self.running.is_some()
    }

    /// Whether seconds of sound have had no word in them.
    pub fn is_noise(&self) -> bool {
        self.heard_frames >= CUT_AFTER && self.heard.text.is_empty()
    }

    /// The next piece, if one is due. `levels_dbm0` has each frame's, which is `f32::MIN` in a pause.
    pub fn next(&self, levels_dbm0: &[f32]) -> Option<Range<usize>> {
        let unheard = levels_dbm0.len() - self.heard_frames;
        if unheard < CUT_AFTER || self.is_waiting() || self.has_failed {
            return None;
        }
        let first = self.heard_frames + MIN_PIECE;
        let spans = levels_dbm0[first..levels_dbm0.len() - MIN_PIECE / 2].chunk_by(|a, b| a == b);
        let mut spans = Vec::from_iter(spans.scan(first, |at, span| {
            *at += span.len();
            Some((*at - span.len() / 2, span))
        }));
        // The last may be the start of the pause that ends the turn.
        spans.pop();
        let (middle, span) = spans
            .into_iter()
            .max_by(|(_, a), (_, b)| a.len().cmp(&b.len()).then(b[0].total_cmp(&a[0])))?;
        (span.len() >= PHRASE_PAUSE || unheard >= FORCE_AFTER).then_some(self.heard_frames..middle)
    }

    pub fn started(&mut self, job: JobHandle, end: usize) {
        self.running = Some((job, end));
    }

    pub fn awaits(&self, job: JobId) -> bool {
        self.running.as_ref().is_some_and(|it| it.0.id() == job)
    }

    /// After a failure, the piece is left to be heard with the rest of the turn.
    pub fn done(&mut self, heard: Option<Recognition>) {
        let (Some((_, end)), Some(mut heard)) = (self.running.take(), heard) else {
            self.has_failed = true;
            return;
        };
        if heard.finished < SENTENCE_END {
            heard.text = heard.text.trim_end_matches('.').to_owned();
        }
        self.heard = self.with_rest(heard);
        self.heard_frames = end;
    }

    /// The whole turn, given the words since the last piece.
    pub fn with_rest(&self, rest: Recognition) -> Recognition {
        self.heard.clone().followed_by(rest)
    }
}
