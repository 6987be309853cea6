//! What is kept of a call so that speech which is transcribed after it can be treated as it would have been in it.

use tipring_language::{DialogAct, Language, Recognition};
use tipring_site::Site;

use super::Walk;
use crate::secrets::Secrets;

/// How to transcribe a caller's speech, and what to do with the words.
#[derive(Clone, Default, PartialEq)]
pub struct TranscriptRules {
    pub language: Language,
    pub secrets: Secrets,
    /// False where the words may be a machine's, as on a call that tipring placed.
    pub heeds_urgency: bool,
}

impl std::fmt::Debug for TranscriptRules {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "rules for a transcript in `{}`", self.language.code())
    }
}

/// Why a message cannot wait.
#[derive(Debug, PartialEq)]
pub enum MessageUrgency {
    Urgent,
    /// A life is in danger. It holds the site's phrase that matched.
    Emergency(String),
}

impl TranscriptRules {
    /// What is stored for a stretch of a message. One that `has_voice` and no words is marked as a gap.
    pub fn transcript_of(&self, heard: &Recognition, has_voice: bool) -> String {
        match heard.text.trim() {
            "" if has_voice => Recognition::GAP.to_owned(),
            words => self.secrets.masked_alone(words),
        }
    }

    pub fn urgency(&self, site: &Site, transcript: &str) -> Option<MessageUrgency> {
        if !self.heeds_urgency {
            return None;
        }
        // The site's phrases know an emergency from an emergency contact.
        let is_urgent = || {
            DialogAct::of(transcript) == Some(DialogAct::Emergency)
                && site.urgent_phrases.0.is_claimed(transcript)
        };
        let phrase = site.emergency_phrases.0.stated(transcript);
        (phrase.map(MessageUrgency::Emergency))
            .or_else(|| is_urgent().then_some(MessageUrgency::Urgent))
    }
}

impl Walk {
    pub fn transcript_rules(&self) -> TranscriptRules {
        TranscriptRules {
            language: self.language(),
            secrets: self.secrets().clone(),
            heeds_urgency: self.allows_global_commands(),
        }
    }
}
