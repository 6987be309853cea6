//! What the recogniser is asked, and what it answers.

use serde::{Deserialize, Serialize};

/// How to listen to one stretch of speech. The default transcribes freely.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listen {}

/// What one stretch of speech held.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heard {
    /// Empty when the sound was not words.
    pub text: String,
}
