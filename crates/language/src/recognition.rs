//! The speech recogniser's options and its result.

use serde::{Deserialize, Serialize};

use super::{AnswerKind, Expect, Language};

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
    /// The question, unless any words would answer it. A transcript that leaves it in doubt gets a second opinion.
    pub question: Option<Box<Expect>>,
    /// The prompts for whisper's further transcripts, best first.
    pub other_contexts: Vec<String>,
    /// There is time to encode free speech on a wider audio context, and to retry doubtful speech.
    pub thorough: bool,
    /// Speech that got no words is written as [`Recognition::GAP`].
    pub marks_gaps: bool,
    pub language: Language,
}

impl RecognitionOptions {
    /// The question, if one wrong word spoils its answer.
    pub fn exact(&self) -> Option<&Expect> {
        let question = self.question.as_deref();
        question.filter(|it| !matches!(it.kind, AnswerKind::Text | AnswerKind::YesNo))
    }

    pub fn for_message(language: Language) -> RecognitionOptions {
        RecognitionOptions {
            marks_gaps: true,
            ..RecognitionOptions::freely(language)
        }
    }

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

    /// Stands in a transcript for speech that could not be made out.
    pub const GAP: &str = "[unclear]";

    /// This and the speech after it, as one.
    pub fn followed_by(self, next: Recognition) -> Recognition {
        match (self.text.is_empty(), next.text.is_empty()) {
            (true, _) => next,
            (_, true) => self,
            _ => Recognition {
                text: format!("{} {}", self.text, next.text),
                confidence: self.confidence.min(next.confidence),
                finished: next.finished,
                scores: Vec::new(),
            },
        }
    }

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
