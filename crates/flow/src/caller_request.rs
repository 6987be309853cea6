//! What a call leaves in the inbox when the flow has not met the caller's request. See `docs/desk.md`.

use std::sync::Arc;

use tipring_language::extract::{SlotFinding, findings};
use tipring_language::{AnswerKind, Expect, Slot, Transcript};

use crate::walk::TranscriptRules;

/// What a call leaves for staff, with its secrets masked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallerRequest {
    /// A name, role, department or number.
    pub recipient: Option<String>,
    pub name: Option<String>,
    pub callback: Option<String>,
    pub callback_confirmed: bool,
    /// The number that they rang from is not the one to call.
    pub caller_declined: bool,
    pub urgent: bool,
    /// The turns that staff should read. A voicemail is stored by itself, and is not among them.
    pub parts: Vec<RequestExcerpt>,
    pub has_voicemail: bool,
    /// For the parts that could not be recognised.
    pub transcript_rules: TranscriptRules,
    pub(super) dialogue: Vec<(String, String)>,
    /// How a name is read at this site.
    pub(super) expect: Expect,
}

/// One turn of the caller's, as text and audio.
#[derive(Clone, Debug, PartialEq)]
pub struct RequestExcerpt {
    /// Empty if recognition failed.
    pub words: String,
    pub samples: Arc<[i16]>,
    /// How many voicemails came before it.
    pub voicemails: usize,
}

impl CallerRequest {
    /// Extracts a name and a number that the caller gave unasked. It is too slow for a call's own task.
    pub fn completed(self) -> CallerRequest {
        let field = |name: &str, kind| Slot {
            name: name.to_owned(),
            description: format!("the caller's {name}"),
            expect: Expect {
                kind,
                ..self.expect.clone()
            },
        };
        let fields = [
            field("name", AnswerKind::Name),
            field("phone", AnswerKind::Phone),
        ];
        let turns = self.dialogue.clone();
        let mut found = findings(&fields, &Transcript { turns })
            .into_iter()
            .map(|finding| match finding {
                SlotFinding::Value(value) => Some(value),
                _ => None,
            });
        CallerRequest {
            name: self.name.or(found.next().flatten()),
            callback: self.callback.or(found.next().flatten()),
            ..self
        }
    }
}
