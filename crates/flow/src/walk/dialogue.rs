//! The walk's memory of the dialogue: what each side has said, and the secrets among it.

use std::collections::BTreeSet;
use std::sync::Arc;

use tipring_language::knowledge::KnowledgeSearch;
use tipring_language::{Language, Transcript};

use super::caller_words::CallerWords;
use super::step::SpokenText;
use crate::secrets::Secrets;

const MAX_TURNS: usize = 200;

#[derive(Clone, Default)]
pub(super) struct Dialogue {
    /// With its secrets masked.
    transcript: Arc<Transcript>,
    secrets: Secrets,
    last_said: String,
    /// The reply being made, and the last one that was finished, without their apologies.
    reply: Vec<SpokenText>,
    last_reply: Arc<[SpokenText]>,
    /// The latest answer, if it was speech that may be shown to a model.
    last_words: Option<String>,
    /// The latest answer, if it was keys that are not secret.
    last_keys: Option<String>,
    last_analysis: Option<Arc<CallerWords>>,
    /// The latest search of the knowledge, which a follow-up question may refer to.
    last_search: String,
    /// Variables that were extracted from the caller's words, and not asked for.
    unconfirmed: BTreeSet<String>,
    ran_out_of_retries: bool,
    gave_emergency_instruction: bool,
}

impl Dialogue {
    pub fn transcript(&self) -> &Arc<Transcript> {
        &self.transcript
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Also masks any copy of it that the caller said earlier.
    pub fn add_secret(&mut self, secret: String) {
        self.secrets.add(secret);
        let turns = &mut Arc::make_mut(&mut self.transcript).turns;
        (self.secrets).mask_sequence(turns.iter_mut().map(|(_, words)| words));
    }

    /// An apology is not what a caller wants to hear again, so it is left out of the reply.
    pub fn note_said(&mut self, text: &SpokenText, is_apology: bool) {
        text.wording.fixed_text().clone_into(&mut self.last_said);
        self.reply.extend((!is_apology).then(|| text.clone()));
    }

    pub fn last_said(&self) -> &str {
        &self.last_said
    }

    pub fn end_reply(&mut self) {
        if !self.reply.is_empty() {
            self.last_reply = std::mem::take(&mut self.reply).into();
        }
    }

    pub fn last_reply(&self) -> Arc<[SpokenText]> {
        self.last_reply.clone()
    }

    /// Notes the caller's latest answer: its words, or `None` for keys, silence or a secret.
    pub fn note_words(&mut self, words: Option<&str>) {
        self.last_words = words.map(|words| self.secrets.masked(words));
        if let Some(words) = &self.last_words {
            let turns = &mut Arc::make_mut(&mut self.transcript).turns;
            turns.drain(..turns.len().saturating_sub(MAX_TURNS - 1));
            turns.push((self.last_said.clone(), words.clone()));
        }
    }

    pub fn last_words(&self) -> Option<&str> {
        self.last_words.as_deref()
    }

    pub fn note_keys(&mut self, keys: Option<String>) {
        self.last_keys = keys;
    }

    pub fn last_keys(&self) -> Option<&str> {
        self.last_keys.as_deref()
    }

    /// Several parts of the walk read each utterance while the caller waits, so they share one analysis.
    pub fn analyse(&mut self, text: &str, language: Language) -> Arc<CallerWords> {
        (self.last_analysis).take_if(|known| known.text != text || known.language != language);
        let analyse = || Arc::new(CallerWords::analyse(text, language));
        self.last_analysis.get_or_insert_with(analyse).clone()
    }

    /// Lets a search refer back to the one before, and remembers it for the next.
    pub fn chain_search(&mut self, search: &mut KnowledgeSearch) {
        search.before = std::mem::take(&mut self.last_search);
        self.last_search = (search.queries().pop()).map_or(String::new(), |query| query.text);
    }

    pub fn note_unconfirmed(&mut self, name: &str) {
        self.unconfirmed.insert(name.to_owned());
    }

    /// Whether a variable needs reading back. It is then no longer marked so.
    pub fn take_unconfirmed(&mut self, name: &str) -> bool {
        self.unconfirmed.remove(name)
    }

    pub fn ran_out_of_retries(&self) -> bool {
        self.ran_out_of_retries
    }

    pub fn set_ran_out_of_retries(&mut self, ran_out: bool) {
        self.ran_out_of_retries = ran_out;
    }

    /// True the first time.
    pub fn note_emergency_instruction(&mut self) -> bool {
        !std::mem::replace(&mut self.gave_emergency_instruction, true)
    }
}
