//! What should be ready before a flow takes a call.

use std::collections::{BTreeMap, BTreeSet};

use super::document::Flow;
use super::node::Verb;
use super::phrases::Phrase;
use super::template::{Template, Text};
use super::vars::{Taint, Var};
use super::verbs::Input;
use super::walk::{emergency_instruction, site_vars};
use tipring_language::{Intent, Voice, speakable};
use tipring_site::Site;

/// Stands for a value that is not known until the call.
pub(super) const PLACEHOLDER: &str = "zzvaluezz";
/// About as much speech as its cache holds. More would only push out what was rendered first.
const MAX_PRERENDERED_BYTES: usize = 100_000;

/// The engines and speech that a flow uses.
#[derive(Debug, Default)]
pub struct FlowRequirements {
    pub speech_recognition: bool,
    pub llm: bool,
    pub knowledge: bool,
    /// It searches the directory by sound.
    pub directory: bool,
    /// The intents of each branch that has any.
    pub menus: Vec<Vec<Intent>>,
    /// Speech that is the same on every call, the flow's own first.
    pub fixed_speech: Vec<(Voice, String)>,
    /// One for each of its languages.
    pub voices: Vec<Voice>,
}

impl Flow {
    /// The variables that are the same on every call.
    pub(super) fn known_vars(&self, site: &Site) -> super::Vars {
        let mut known = site_vars(site);
        for (name, data) in &self.vars.0 {
            known.set(&name.0, data.evaluate(&known).unwrap_or_default());
        }
        known
    }

    pub fn requirements(&self, site: &Site) -> FlowRequirements {
        let known = self.known_vars(site);
        let voices: Vec<Voice> = self
            .languages()
            .into_iter()
            .map(|code| self.voice_for(code))
            .collect();
        let languages = self.languages();
        let known = BTreeMap::from_iter(languages.iter().map(|code| {
            let mut known = known.clone();
            known.set(
                "site.hours",
                Var::new(site.hours.spoken(code), Taint::default()),
            );
            (*code, known)
        }));
        let written = self
            .verbs()
            .filter_map(|verb| verb.say()?.greeting.as_ref())
            .flat_map(|name| {
                known.iter().filter_map(|(code, known)| {
                    let text = site
                        .greetings
                        .get(&self.greeting_key(name, code))?
                        .text
                        .clone()?;
                    Some((
                        *code,
                        Template::try_from(text)
                            .ok()?
                            .render_known(known, PLACEHOLDER),
                    ))
                })
            });
        let texts = self
            .verbs()
            .flat_map(Verb::verbatim_texts)
            .flat_map(|text: &Text| {
                languages.iter().map(|code| {
                    (
                        text.language(code),
                        text.pick(code).render_known(&known[code], PLACEHOLDER),
                    )
                })
            });
        let (mut lines, mut bytes) = (BTreeSet::new(), 0);
        let texts = texts.filter(|line| lines.insert(line.clone()));
        let texts = texts.take_while(|(_, line)| {
            bytes += line.len();
            bytes <= MAX_PRERENDERED_BYTES
        });
        let phrases = languages.iter().flat_map(|code| {
            (Phrase::ALL.iter())
                .map(move |phrase| (phrase.language(code), phrase.with(code, &[PLACEHOLDER; 2])))
        });
        let instructions = languages
            .iter()
            .map(|code| emergency_instruction(site, code));
        let mut seen = BTreeSet::new();
        let pieces = written
            .chain(texts)
            .chain(instructions)
            .chain(phrases)
            .flat_map(|(code, line)| {
                let voice = self.voice_for(code);
                let pieces = speakable::pieces_in(voice.language, &line, &site.lexicon);
                pieces.into_iter().map(move |piece| (voice.clone(), piece))
            });
        FlowRequirements {
            speech_recognition: self.uses_speech_recognition(),
            llm: self.generates() && voices.iter().any(|voice| voice.language.is_english()),
            directory: self.verbs().any(|verb| matches!(verb, Verb::Directory(_))),
            knowledge: !self.knowledge.is_empty(),
            menus: self
                .verbs()
                .filter(|verb| matches!(verb, Verb::Branch(_)))
                .map(Verb::intents)
                .filter(|menu| !menu.is_empty())
                .collect(),
            fixed_speech: pieces
                .filter(|piece| {
                    !piece.1.to_lowercase().contains(PLACEHOLDER) && seen.insert(piece.clone())
                })
                .collect(),
            voices,
        }
    }

    /// Whether it listens to speech anywhere.
    pub fn uses_speech_recognition(&self) -> bool {
        self.verbs().any(|verb| match verb {
            Verb::Collect(collect) => collect.input != Input::Keys,
            Verb::Record(record) => record.consent.is_some(),
            other => matches!(other, Verb::Message(_) | Verb::Directory(_)),
        })
    }

    /// Whether it has the language model word any line.
    pub fn generates(&self) -> bool {
        self.verbs().any(Verb::generates)
    }

    /// The other flows that it names.
    pub fn referenced_flows(&self) -> impl Iterator<Item = &str> {
        self.verbs().filter_map(Verb::flow)
    }

    /// Each text that it may speak word for word, as it is written.
    pub fn spoken_texts(&self) -> impl Iterator<Item = &str> {
        let texts = self.verbs().flat_map(Verb::verbatim_texts);
        texts
            .flat_map(|text| text.templates())
            .map(|template| template.source())
    }

    /// The language that it starts in, and then those that it can switch to.
    pub fn languages(&self) -> Vec<&str> {
        let switched = self.verbs().filter_map(|verb| match verb {
            Verb::Language(language) => Some(language.as_str()),
            _ => None,
        });
        [self.language.as_str()]
            .into_iter()
            .chain(switched)
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect()
    }
}
