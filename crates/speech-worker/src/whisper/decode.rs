//! whisper's decoding loop: greedy, with a logit bias, and guarded against repetition.

use anyhow::{Result, ensure};

use super::logit_bias::LogitBias;
use super::model::{Model, Step};
use crate::spectrum::SpeechStats;
use crate::tokens::{Token, normalise};

/// Brisk dictation with a mark after every digit stays under this.
const MAX_TOKENS_PER_SECOND: usize = 14;
/// Text with this many letters for each second of sound may account for all of it.
const SLOW_LETTERS_PER_SECOND: usize = 6;
/// Nobody says more than this many.
const FAST_LETTERS_PER_SECOND: usize = 26;
/// A digit takes about as long to say as this many letters.
const DIGIT_LETTERS: usize = 4;
/// Two digits take longer than this to say.
const ONE_DIGIT_FRAMES: usize = 40;
/// An end-of-text probability above this wins over a token that starts the text again.
const END_BEFORE_REPEAT: f32 = 0.01;

/// The tokens of a step that are considered.
const CANDIDATES: usize = 32;

/// The tokens of a transcript.
#[derive(Default)]
pub struct Transcript {
    /// Each token, with what else could have stood in its place.
    pub tokens: Vec<(Token, Step)>,
    /// What could have followed the last token.
    pub after: Step,
    /// It was stopped at more tokens than the speech could hold.
    pub overran: bool,
}

/// Whether a token opens an annotation, such as "[music]", in place of words.
pub fn is_annotation(bytes: &[u8]) -> bool {
    let bytes = bytes.trim_ascii_start();
    matches!(bytes.first(), Some(b'[' | b'(' | b'*' | b'{' | b'<' | b'>'))
        || bytes.starts_with(&[0xe2, 0x99])
}

/// The probability that there are no more words: the end of the text, or an annotation.
pub fn end_probability(model: &Model, step: &Step) -> f32 {
    let annotations = step
        .tokens
        .iter()
        .take(CANDIDATES)
        .filter(|(token, _)| is_annotation(model.bytes(*token)));
    step.end + annotations.map(|(_, p)| p).sum::<f32>()
}

/// Transcribes encoded sound that holds this much `speech`.
///
/// On a trimmed audio context the model often misses the end, and repeats its words.
pub fn transcribe(
    model: &mut Model,
    first: Step,
    speech: SpeechStats,
    bias: &LogitBias,
    cancelled: &dyn Fn() -> bool,
) -> Result<Transcript> {
    let max_tokens = (6 + speech.frames * MAX_TOKENS_PER_SECOND / 100).min(model.max_tokens());
    let mut transcript = Transcript {
        after: first,
        ..Transcript::default()
    };
    let mut text = Vec::new();
    let mut pieces: Vec<Vec<u8>> = Vec::new();
    loop {
        ensure!(!cancelled(), "cancelled");
        let step = &transcript.after;
        let spoken = step
            .tokens
            .iter()
            .take(CANDIDATES)
            .filter(|(token, _)| !is_annotation(model.bytes(*token)));
        let weighed =
            spoken.map(|(token, p)| (*token, *p, p * bias.weight(&text, model.bytes(*token))));
        let Some((token, p, _)) = weighed.max_by(|a, b| a.2.total_cmp(&b.2)) else {
            break;
        };
        let piece = model.bytes(token).to_vec();
        let repeats = starts_over(&text, &piece, step.end, speech);
        if !text.is_empty() && (end_probability(model, step) > p || repeats) {
            break;
        }
        if pieces.len() >= max_tokens {
            transcript.overran = true;
            break;
        }
        let step = std::mem::replace(&mut transcript.after, model.step(token, pieces.len())?);
        transcript.tokens.push((token, step));
        text.extend(&piece);
        pieces.push(piece);
        if let Some(kept) = find_repeat(&pieces, speech.frames) {
            transcript.after = transcript.tokens.swap_remove(kept).1;
            transcript.tokens.truncate(kept);
            break;
        }
    }
    Ok(transcript)
}

/// How long normalised text takes to say, in letters.
fn length(key: &[u8]) -> usize {
    // A letter outside ASCII counts once, by its first byte.
    key.iter()
        .filter(|byte| !matches!(byte, 0x80..0xc0))
        .map(|byte| {
            if byte.is_ascii_digit() {
                DIGIT_LETTERS
            } else {
                1
            }
        })
        .sum()
}

/// Whether normalised text is more than anyone says in so many frames.
pub fn is_too_long(key: &[u8], frames: usize) -> bool {
    length(key) * 100 > (frames + 10) * FAST_LETTERS_PER_SECOND
}

/// Whether `next` would begin the text again, when the text is already long enough for the speech.
fn starts_over(text: &[u8], next: &[u8], end: f32, speech: SpeechStats) -> bool {
    let (said, again) = (normalise(text), normalise(next));
    let is_new_word = next.starts_with(b" ") || text.last() == Some(&b'-');
    let is_digits = |key: &[u8]| !key.is_empty() && key.iter().all(u8::is_ascii_digit);
    // After a context of digits the model counts on, even when there was time for only one.
    if is_new_word && is_digits(&said) && is_digits(&again) && speech.frames < ONE_DIGIT_FRAMES {
        return true;
    }
    if again.is_empty() || !said.starts_with(&again) {
        return false;
    }
    let is_closed = matches!(text.last(), Some(b'.' | b'?' | b'!'));
    let syllables = if matches!(said.as_slice(), b"7" | b"0") || said.len() > 3 {
        2
    } else {
        1
    };
    // Spelled letters take any time at all.
    let is_spelled =
        said.len() > 1 && !is_digits(&said) && !text.iter().any(u8::is_ascii_lowercase);
    let is_long_enough =
        is_spelled || (length(&said) + 2) * 100 >= speech.frames * SLOW_LETTERS_PER_SECOND;
    (is_new_word && speech.is_one_word() && (is_closed || speech.syllables <= syllables))
        || (is_closed && is_long_enough && end > END_BEFORE_REPEAT)
}

/// If the pieces end by saying something again that the caller said once, the number to keep.
///
/// People do repeat themselves ("555", "no, no", "12 12"), but they take time over it. So a repeat
/// is cut only if it is a sentence's worth, or makes more text than the speech had time for.
fn find_repeat(pieces: &[Vec<u8>], frames: usize) -> Option<usize> {
    const SENTENCE_LETTERS: usize = 10;
    const BRISK_LETTERS_PER_SECOND: usize = 16;

    let all = normalise(&pieces.concat());
    let is_too_long = is_too_long(&all, frames);
    let mut offset = 0;
    (1..pieces.len()).find(|at| {
        offset += normalise(&pieces[at - 1]).len();
        let (before, again) = all.split_at(offset);
        if normalise(&pieces[*at]).is_empty()
            || !pieces[*at].starts_with(b" ") && !again[0].is_ascii_digit()
        {
            return false;
        }
        let after_sentence = matches!(pieces[at - 1].last(), Some(b'.' | b'?' | b'!'));
        let is_sentence =
            again.iter().filter(|byte| !byte.is_ascii_digit()).count() >= SENTENCE_LETTERS;
        let loops = || {
            let periods = 1..=before.len().min(again.len());
            periods.into_iter().any(|period| {
                again
                    .iter()
                    .zip(before[offset - period..].iter().cycle())
                    .all(|(a, b)| a == b)
            })
        };
        let restarts = before.starts_with(again) && length(again) >= SENTENCE_LETTERS;
        // Five digits seldom come again in order, unless they are all one digit.
        let is_number_again = again.len() >= 5
            && again.iter().all(u8::is_ascii_digit)
            && again.iter().any(|digit| *digit != again[0])
            && length(&all) * 100 > frames * BRISK_LETTERS_PER_SECOND;
        let is_sentence_again = is_sentence && after_sentence;
        (restarts && (is_too_long || is_sentence_again || is_number_again))
            || ((is_sentence_again || (is_too_long && length(again) >= 6)) && loops())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(text: &str, frames: usize) -> String {
        let pieces: Vec<Vec<u8>> = text
            .split('|')
            .map(|piece| piece.bytes().collect())
            .collect();
        String::from_utf8(pieces[..find_repeat(&pieces, frames).unwrap_or(pieces.len())].concat())
            .unwrap()
    }

    #[test]
    fn a_sentence_said_again_is_cut() {
        assert_eq!(
            kept(" Sales| desk| please|.| Sales| desk| please", 120),
            " Sales desk please."
        );
        assert_eq!(
            kept(" Yes|,| the| front| desk|.| The| front| desk", 120),
            " Yes, the front desk."
        );
        assert_eq!(kept(" Low|,| low|,| low|,| low|,| low", 35), " Low,");
    }

    #[test]
    fn repeats_that_the_caller_had_time_for_are_kept() {
        assert_eq!(
            kept(" 5|,| 5|,| 5|,| 5|,| 5|,| 5", 170),
            " 5, 5, 5, 5, 5, 5"
        );
        assert_eq!(kept(" 12|12|-|12|12", 220), " 1212-1212");
        assert_eq!(kept(" No|,| no|,| no", 80), " No, no, no");
    }
}
