//! Tokenises a brief's texts, and sorts them into the site's words and the caller's.

use super::caller_facts::asks_at;
use super::tokens::{self, BLANK, PREPOSITIONS, Token};
use crate::Brief;
use crate::speakable;
use crate::words::Words;

/// Only this many words of one text are sources, which bounds the graph.
pub(super) const MAX_WORDS: usize = 600;
/// Only the caller's latest turns can be repeated.
const MAX_TURNS: usize = 8;

/// A brief as spoken words.
pub(super) struct Sources {
    /// The author's instruction, and then the site's other facts.
    pub site: Vec<Vec<Token>>,
    /// Wordings that the author wrote to be said as they are.
    pub examples: Vec<Vec<Token>>,
    /// The caller's turns, oldest first.
    pub caller: Vec<Vec<Token>>,
    /// The turns that the utterance is about. An earlier turn said back would pass for this one.
    pub reported: Vec<Vec<Token>>,
    /// The model is shown more than the instruction.
    pub supplemented: bool,
    /// The utterance is about what the caller said.
    pub concerns_caller: bool,
}

impl Sources {
    pub fn of(brief: &Brief) -> Sources {
        let instruction = read(&brief.instruction);
        let facts: Vec<_> = brief
            .facts
            .iter()
            .filter(|fact| !brief.examples.contains(fact))
            .map(|fact| read(fact))
            .collect();
        let turns = brief.caller_words.iter().map(|turn| read(turn));
        let mut caller: Vec<_> = turns.rev().take(MAX_TURNS).rev().collect();

        // A template may have put the caller's words in a direction, where they are still theirs.
        let quotes_caller = |text: &Vec<Token>| {
            let turns = caller.iter().map(|turn| tokens::trim(turn, ""));
            let mut turns = turns.filter(|turn| turn.iter().any(Token::is_content));
            turns.any(|turn| tokens::joined(text).contains(&tokens::joined(turn)))
        };
        let authored = |texts: &[String]| -> Vec<_> {
            let texts = texts.iter().map(|text| read(text));
            texts.filter(|text| !quotes_caller(text)).collect()
        };
        let (directions, mut examples) = (authored(&brief.directions), authored(&brief.examples));

        // When the utterance is about this caller, an example's names and values are some other caller's.
        if !facts.contains(&instruction) {
            let stated = |word: &Token| facts.iter().flatten().any(|fact| fact.text == word.text);
            let general = |sentence: &&[Token]| {
                let mut specific = sentence
                    .iter()
                    .skip(1)
                    .filter(|word| word.is_name() || word.is_value());
                specific.all(stated)
            };
            let sentences = examples.iter().flat_map(|line| tokens::sentences(line));
            examples = sentences.filter(general).map(<[Token]>::to_vec).collect();
        }

        // A typed value, such as a date, is written otherwise than the caller said it.
        let typed = brief
            .instruction
            .split_whitespace()
            .take(MAX_WORDS)
            .map(tokens::bare)
            .filter(|chunk| {
                let mut known = brief.facts.iter().chain(&brief.caller_words);
                chunk.contains(|c: char| c.is_ascii_digit() || c == '@')
                    && !known.any(|text| text.contains(chunk))
            });
        let typed: Vec<_> = typed.take(MAX_TURNS).map(read).collect();
        let whole = format!(" {} ", tokens::joined(&instruction));
        let is_quoted = |turn: &&Vec<Token>| {
            whole.contains(&format!(" {} ", tokens::joined(tokens::trim(turn, ""))))
        };
        let earlier = caller.iter().rev().skip(1).filter(is_quoted);
        let reported = typed
            .iter()
            .chain(earlier)
            .chain(caller.last())
            .cloned()
            .collect();
        caller.splice(..0, typed);

        let mut site = facts;
        if let Some(first) = site.first_mut() {
            *first = with_values(first, &instruction)
                .unwrap_or_else(|| with_blanks(first, &instruction));
        }
        site.extend(directions);
        Sources {
            site,
            examples,
            caller,
            reported,
            concerns_caller: brief.concerns_caller(),
            supplemented: !brief.examples.is_empty() || !brief.directions.is_empty(),
        }
    }

    /// The caller's last turn, if it asks something and the instruction is to answer it.
    pub fn question(&self) -> Option<&[Token]> {
        let answers = self.site.first()?.has("answer");
        let turn = self.caller.last()?;
        let asks = (0..turn.len()).any(|at| {
            turn[at].is("? right") || turn[at].is(tokens::QUESTION_WORDS) || asks_at(turn, at)
        });
        (answers && asks && self.concerns_caller).then_some(turn)
    }
}

/// A line break ends a sentence too, unless the next line plainly carries it on.
fn read(text: &str) -> Vec<Token> {
    let mut whole = String::new();
    for line in text.lines().map(str::trim) {
        whole += if line.starts_with(|c: char| c.is_lowercase() || c.is_ascii_digit())
            || whole.ends_with(':')
        {
            " "
        } else {
            " . "
        };
        whole += line.trim_start_matches(['-', '*', ' ']);
    }
    let chunks: Vec<_> = whole.split_whitespace().take(MAX_WORDS).collect();
    tokens::read(&speakable::written_out(&chunks.join(" ")))
}

/// The instruction, if it is `fact` with nothing but names, numbers and dates in its blanks.
///
/// An author who writes "we will call you on {{ day }}" makes that statement whatever the day.
fn with_values(fact: &[Token], instruction: &[Token]) -> Option<Vec<Token>> {
    let mut wanted = fact.iter().filter(|word| !word.is_mark()).peekable();
    let mut filled: Vec<Token> = Vec::new();
    let mut in_blank = false;
    for word in instruction {
        if word.is_mark() || wanted.next_if(|next| next.text == word.text).is_some() {
            in_blank = false;
        } else {
            let plain =
                word.is_value() || word.is_name() || in_blank && word.is("oh and at the of");
            let led = filled.last().is_some_and(|last| {
                last.is(PREPOSITIONS) || last.is("is call greet thank tell number")
            });
            if !plain || word.is_value() && !(in_blank || led) {
                return None;
            }
            in_blank |= led;
            if !in_blank {
                continue;
            }
        }
        filled.push(word.clone());
    }
    wanted.peek().is_none().then_some(filled)
}

/// `fact` with a `BLANK` wherever the instruction has more. Only the author's words are kept.
fn with_blanks(fact: &[Token], instruction: &[Token]) -> Vec<Token> {
    let same = |(a, b): &(&Token, &Token)| a.text == b.text;
    let head = fact.iter().zip(instruction).take_while(same).count();
    let (middle, mut rest) = (&fact[head..], &instruction[head..]);
    let tail = middle
        .iter()
        .rev()
        .zip(rest.iter().rev())
        .take_while(same)
        .count();
    let (middle, end) = middle.split_at(middle.len() - tail);
    rest = &rest[..rest.len() - tail];

    let mut marked = fact[..head].to_vec();
    let blank = |skipped: &[Token]| {
        skipped
            .iter()
            .any(|word| !word.is_mark())
            .then(|| Token::new(BLANK, false))
    };
    for word in middle {
        match rest.iter().position(|other| other.text == word.text) {
            Some(at) => {
                marked.extend(blank(&rest[..at]));
                rest = &rest[at + 1..];
            }
            None if word.is_mark() => {}
            None => return fact.to_vec(),
        }
        marked.push(word.clone());
    }
    marked.extend(blank(rest));
    marked.extend_from_slice(end);
    tidied(marked)
}

/// Resolves the two kinds of blank whose role in the sentence is clear whatever fills them.
fn tidied(marked: Vec<Token>) -> Vec<Token> {
    let mut tidy: Vec<Token> = Vec::new();
    for word in marked {
        match &tidy[..] {
            // "Someone will call you about {{ it }} today" holds without its topic.
            [.., whom, about]
                if word.is(BLANK)
                    && about.is("about regarding")
                    && whom.is("call back them you touch") =>
            {
                tidy.pop();
            }
            // In "The caller said: {{ it }} Thank them", the caller's words bring their own stop.
            [.., colon, blank] if colon.is(",") && blank.is(BLANK) && word.capital => {
                tidy.extend([Token::new(".", false), word]);
            }
            _ => tidy.push(word),
        }
    }
    tidy
}
