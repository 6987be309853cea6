//! Constrained decoding: permits only the tokens of words that the grounding check will pass.

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use tipring_language::speakable::CLAUSE_MARKS;
use tipring_language::{AllowedWords, Brief};

/// One way to go on: a word with its leading space, a punctuation mark, or the end of the reply.
struct Continuation {
    /// The whole reply once this is added.
    text: String,
    /// The tokens that are still to come.
    tokens: Vec<LlamaToken>,
    ends: bool,
}

/// The choices that fit the tokens so far.
pub struct Constraint {
    allowed: AllowedWords,
    choices: Vec<Continuation>,
}

impl Constraint {
    pub fn new(model: &LlamaModel, brief: &Brief, said: &str) -> Constraint {
        let allowed = AllowedWords::new(brief);
        let choices = choices_after(model, &allowed, said);
        Constraint { allowed, choices }
    }

    /// The tokens that may come next. In a `hurry`, the reply ends as soon as it may.
    pub fn permitted(&self, hurry: bool) -> Vec<LlamaToken> {
        let must_end = hurry && self.choices.iter().any(|choice| choice.ends);
        let choices = self
            .choices
            .iter()
            .filter(|choice| choice.ends || !must_end);
        let mut tokens: Vec<_> = choices.map(|choice| choice.tokens[0]).collect();
        tokens.sort();
        tokens.dedup();
        tokens
    }

    /// Follows one of the permitted tokens. True if it surely finishes a word or a mark.
    pub fn accept(&mut self, model: &LlamaModel, token: LlamaToken) -> bool {
        self.choices.retain(|choice| choice.tokens[0] == token);
        for choice in &mut self.choices {
            choice.tokens.remove(0);
        }
        // After "you" the word may be over, or may go on to "you're".
        let finished: Vec<_> = self
            .choices
            .extract_if(.., |choice| choice.tokens.is_empty())
            .collect();
        let surely = self.choices.is_empty();
        if let Some(word) = finished.first() {
            self.choices
                .extend(choices_after(model, &self.allowed, &word.text));
        }
        surely
    }
}

fn choices_after(model: &LlamaModel, allowed: &AllowedWords, reply: &str) -> Vec<Continuation> {
    let vocab = model.vocab();
    let tokenize = |text: &str| vocab.tokenize(text.as_bytes(), false, false);
    // Some tokenisers put a space before any text, so a word is tokenised as what follows another.
    let lead = if reply.is_empty() { "" } else { "so" };
    let skipped = tokenize(lead).len();
    let opens_sentence = reply.is_empty() || reply.ends_with(['.', '?', '!']);
    let space = if reply.is_empty() { "" } else { " " };

    let mut texts = Vec::new();
    for word in allowed.next(reply) {
        let mut letters = word.chars();
        let capital: String = letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters)
            .collect();
        match word {
            "." => texts.extend([".", "!"].map(str::to_owned)),
            _ if word.starts_with(CLAUSE_MARKS) => texts.push(word.to_owned()),
            _ if opens_sentence || word == "i" => texts.push(format!("{space}{capital}")),
            _ => texts.extend([format!(" {word}"), format!(" {capital}")]),
        }
    }
    texts.sort();
    texts.dedup();
    let choices = texts.iter().map(|text| Continuation {
        text: format!("{reply}{text}"),
        ends: false,
        tokens: tokenize(&format!("{lead}{text}"))
            .into_iter()
            .skip(skipped)
            .collect(),
    });
    let mut choices: Vec<_> = choices.filter(|choice| !choice.tokens.is_empty()).collect();
    if allowed.may_end(reply) {
        let ends = [vocab.eos(), vocab.eot()]
            .into_iter()
            .filter(|token| token.0 >= 0);
        choices.extend(ends.map(|token| Continuation {
            text: reply.to_owned(),
            tokens: vec![token],
            ends: true,
        }));
    }
    choices
}
