//! What a flow needs to have ready before it takes a call: engines, voices, intents and pre-rendered speech.

use std::collections::HashSet;

use indexmap::IndexSet;
use tipring_language::{Intent, Voice, speakable};
use tipring_site::Site;

use crate::document::Flow;
use crate::node::Verb;
use crate::phrases::{Phrase, emergency_instruction};
use crate::template::Template;
use crate::vars::Vars;
use crate::verbs::Input;
use crate::walk::usual_menu_lines;

/// Stands for a value that is not known until the call.
pub(super) const PLACEHOLDER: &str = "zzvaluezz";
/// About as much speech as the speech cache holds. More would only push out what was rendered first.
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
    pub(super) fn known_vars(&self, site: &Site) -> Vars {
        let mut known = Vars::of_site(site);
        for (name, data) in &self.vars.0 {
            known.set(&name.0, data.evaluate(&known).unwrap_or_default());
        }
        known
    }

    pub fn requirements(&self, site: &Site) -> FlowRequirements {
        let voices = Vec::from_iter(self.languages().iter().map(|code| self.voice_for(code)));
        let branches = self.verbs().filter(|verb| matches!(verb, Verb::Branch(_)));
        FlowRequirements {
            speech_recognition: self.uses_speech_recognition(),
            llm: self.generates() && voices.iter().any(|voice| voice.language.is_english()),
            directory: self.verbs().any(|verb| matches!(verb, Verb::Directory(_))),
            knowledge: !self.knowledge.is_empty(),
            menus: Vec::from_iter(branches.map(Verb::intents).filter(|menu| !menu.is_empty())),
            fixed_speech: self.fixed_speech(site),
            voices,
        }
    }

    /// The pieces of its greetings, texts and the built-in phrases that hold no value of the call's.
    fn fixed_speech(&self, site: &Site) -> Vec<(Voice, String)> {
        let (languages, known) = (self.languages(), self.known_vars(site));
        let known = Vec::from_iter(languages.iter().map(|code| {
            let mut vars = known.clone();
            vars.set_plain("site.hours", site.hours.spoken(code));
            (*code, vars)
        }));
        let names = self
            .verbs()
            .filter_map(|verb| verb.say()?.greeting.as_ref());
        let greetings = names.flat_map(|name| {
            known.iter().filter_map(|(code, vars)| {
                let greeting = site.greetings.get(&self.greeting_key(name, code))?;
                let template = Template::try_from(greeting.text.clone()?).ok()?;
                Some((*code, template.render_known(vars, PLACEHOLDER)))
            })
        });
        let texts = self.verbs().flat_map(Verb::verbatim_texts);
        let texts = texts.flat_map(|text| {
            known.iter().map(|(code, vars)| {
                let words = text.pick(code).render_known(vars, PLACEHOLDER);
                (text.language(code), words)
            })
        });
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        let texts = texts.filter(|text| seen.insert(text.clone()));
        let texts = texts.take_while(|(_, words)| {
            bytes += words.len();
            bytes <= MAX_PRERENDERED_BYTES
        });
        let instructions = (languages.iter()).map(|code| emergency_instruction(site, code));
        let phrases = languages.iter().flat_map(|code| {
            let all = Phrase::ALL.iter().map(|phrase| (*phrase, PLACEHOLDER));
            (all.chain(usual_menu_lines()))
                .map(move |(phrase, value)| (phrase.language(code), phrase.with(code, &[value; 2])))
        });
        let mut pieces = IndexSet::new();
        for (code, words) in greetings.chain(texts).chain(instructions).chain(phrases) {
            let voice = self.voice_for(code);
            let all = speakable::pieces_in(voice.language, &words, &site.lexicon).into_iter();
            let fixed = all.filter(|piece| !piece.to_lowercase().contains(PLACEHOLDER));
            pieces.extend(fixed.map(|piece| (voice.clone(), piece)));
        }
        pieces.into_iter().collect()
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
        let all = [self.language.as_str()].into_iter().chain(switched);
        Vec::from_iter(IndexSet::<&str>::from_iter(all))
    }
}
