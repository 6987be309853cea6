//! The speech recogniser's options and its result.

use serde::{Deserialize, Serialize};

use super::{Expect, Language};

/// How to recognise one segment of speech. The default transcribes freely.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecognitionOptions {
    /// The prompt: text that the speech is taken to follow, which biases its subject and spellings.
    pub context: String,
    /// Short answers to score, if the speech is as short as they are.
    pub answers: Vec<String>,
    /// A prompt that is strongly biased towards `answers`, to decide a word that may be one of them.
    pub leading_context: Option<String>,
    /// Words and names to prefer over others that sound much the same.
    pub favoured: Vec<String>,
    /// The question, if one wrong word spoils its answer. A doubtful transcript then starts n-best voting.
    pub exact: Option<Box<Expect>>,
    /// The prompts for those further transcripts, best first.
    pub other_contexts: Vec<String>,
    /// There is time to encode free speech on a wider audio context, and to retry doubtful speech.
    pub thorough: bool,
    /// Gives the encoder its full 30 s, as the baseline for a trimmed audio context.
    pub untrimmed: bool,
    pub language: Language,
}

impl RecognitionOptions {
    /// Unbiased recognition in a language.
    pub fn freely(language: Language) -> RecognitionOptions {
        RecognitionOptions {
            language,
            ..RecognitionOptions::default()
        }
    }
}

/// The recogniser's result for one segment of speech.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recognition {
    /// Empty when the sound was not words.
    pub text: String,
    /// The probability of the most doubtful word. Only typed text reaches 1.
    pub confidence: f32,
    /// The probability that a sentence ends where the speech does, and that the speaker has done.
    pub finished: f32,
    /// Those of [`RecognitionOptions::answers`] that the whole of the speech may have been, with their probabilities.
    pub scores: Vec<(String, f32)>,
}

impl Recognition {
    /// The most confidence that speech can have.
    pub const MAX_CONFIDENCE: f32 = 0.999;

    /// Text as if it had been recognised, with full confidence.
    pub fn typed(text: &str) -> Recognition {
        Recognition {
            text: text.trim().to_owned(),
            confidence: 1.0,
            finished: 1.0,
            scores: Vec::new(),
        }
    }
}
