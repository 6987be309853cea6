//! The text of a reply as it is generated: where it is cut into clauses for the voice, and where it ends.

use tipring_language::Clause;
use tipring_language::speakable::{CLAUSE_MARKS, is_abbreviation, opens_phrase};

/// A reply ends after this many sentences. "Hello." is too short to count.
const MAX_SENTENCES: usize = 3;
/// Past this many words, a reply ends with the current sentence.
const LONG_WORDS: usize = 45;
/// The first clause is what the caller waits for, so it is cut at a phrase once it has this many words.
const FIRST_CLAUSE_WORDS: usize = 3;
/// A later one must be ready before the one before it has been spoken.
const LATER_CLAUSE_WORDS: usize = 9;

pub struct ReplyText {
    /// A token may end inside a character.
    bytes: Vec<u8>,
    /// The last word or mark is known to be whole.
    word_is_whole: bool,
    ended: bool,
    /// No constraint will end the reply, so it is cut off after a few sentences.
    capped: bool,
}

impl ReplyText {
    pub fn new(said: &str, capped: bool) -> ReplyText {
        ReplyText {
            bytes: said.into(),
            word_is_whole: true,
            ended: false,
            capped,
        }
    }

    pub fn text(&self) -> &str {
        self.bytes
            .utf8_chunks()
            .next()
            .map_or("", |chunk| chunk.valid())
    }

    pub fn push(&mut self, piece: &[u8]) {
        let piece = if self.bytes.is_empty() {
            piece.trim_ascii_start()
        } else {
            piece
        };
        let first_line = piece
            .split(|byte| *byte == b'\n')
            .next()
            .unwrap_or_default();
        self.bytes.extend(first_line);
        self.word_is_whole = false;
        self.ended = first_line.len() < piece.len();
    }

    /// Notes that the last word will not grow, which saves waiting for the next.
    pub fn end_word(&mut self) {
        self.word_is_whole = true;
    }

    pub fn end(&mut self) {
        self.ended = true;
    }

    pub fn is_long(&self) -> bool {
        let sentences = self.text().split_inclusive(['.', '?', '!']);
        let ended = sentences.filter(|sentence| {
            sentence.ends_with(['.', '?', '!']) && sentence.split_whitespace().count() > 2
        });
        ended.count() >= MAX_SENTENCES || self.text().split_whitespace().count() >= LONG_WORDS
    }

    /// The clause after the prefix `said`, once enough has been generated to tell where it ends.
    pub fn clause_after(&self, said: &str) -> Option<Clause> {
        let text = self.text().trim_end();
        let clause = |end: usize, last| Clause {
            text: text.get(said.len()..end).unwrap_or("").to_owned(),
            last,
        };
        let min_words = if said.is_empty() {
            FIRST_CLAUSE_WORDS
        } else {
            LATER_CLAUSE_WORDS
        };
        let words: Vec<_> = text.split(' ').collect();
        let whole = words.len() - usize::from(!self.word_is_whole && !self.ended);
        let (mut end, mut sentences, mut in_sentence, mut in_clause) = (0, 0, 0, 0);
        for (at, word) in words[..whole].iter().enumerate() {
            end += word.len() + usize::from(at > 0);
            let next = words.get(at + 1);
            let shortened = word.strip_suffix('.').is_some_and(is_abbreviation);
            let stops = word.ends_with(['.', '?', '!']) && !shortened;
            in_sentence += 1;
            if stops {
                sentences += usize::from(std::mem::take(&mut in_sentence) > 2);
            }
            if end <= said.len() {
                continue;
            }
            in_clause += 1 + word.matches('\'').count();
            if self.capped && stops && (sentences >= MAX_SENTENCES || at >= LONG_WORDS)
                || self.ended && next.is_none()
            {
                return Some(clause(end, true));
            }
            // Only the first clause is too urgent to wait and learn whether it is also the last.
            let at_mark = word.ends_with(CLAUSE_MARKS)
                && !shortened
                && (!stops || said.is_empty() || next.is_some());
            let at_phrase = at + 1 < whole
                && in_clause + usize::from(leads_in(word)) >= min_words
                && is_phrase_end(word, words[at + 1]);
            // A later clause waits to see that more than a word or two is left for the next.
            let more = words[at + 1..whole]
                .iter()
                .take_while(|word| !word.ends_with(CLAUSE_MARKS));
            if at_mark || at_phrase && (said.is_empty() || more.count() >= 2) {
                return Some(clause(end, false));
            }
        }
        self.ended.then(|| clause(text.len(), true))
    }
}

fn is_phrase_end(word: &str, next: &str) -> bool {
    // "Monday to Friday" and "9 to 5" are each one thing.
    let is_value = word.contains(|c: char| c.is_ascii_digit() || c.is_uppercase());
    let opens_report = ["how", "what", "why"].contains(&next)
        || word == "me" && ["you", "my", "your", "the"].contains(&next);
    !is_value && !opens_phrase(word) && (opens_phrase(next) || leads_in(word) || opens_report)
}

/// Verbs of reported speech, after which a speaker may pause.
fn leads_in(word: &str) -> bool {
    ["hear", "heard", "understand", "said", "saying", "mentioned"].contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The clauses of a reply that arrives a byte at a time.
    fn clauses(text: &str) -> Vec<String> {
        let (mut reply, mut bytes) = (ReplyText::new("", true), text.bytes());
        let mut clauses: Vec<String> = Vec::new();
        loop {
            match reply.clause_after(&clauses.concat()) {
                Some(clause) => {
                    clauses.push(clause.text);
                    if clause.last {
                        return clauses;
                    }
                }
                None => match bytes.next() {
                    Some(byte) => reply.push(&[byte]),
                    None => reply.end(),
                },
            }
        }
    }

    #[test]
    fn the_first_clause_is_short() {
        assert_eq!(
            clauses("Hello, Zoë. Goodbye."),
            ["Hello,", " Zoë.", " Goodbye."]
        );
        assert_eq!(
            clauses("You'd like to pay a bill at the desk."),
            ["You'd like", " to pay a bill at the desk."]
        );
    }

    #[test]
    fn values_and_titles_are_not_cut() {
        assert_eq!(
            clauses("Dr. Lee charges $1,250.50 to all."),
            ["Dr. Lee charges $1,250.50 to all."]
        );
    }

    #[test]
    fn a_line_ends_at_a_break_or_after_a_few_sentences() {
        assert_eq!(clauses("\nWe are shut\nUser: hi").concat(), "We are shut");
        assert_eq!(
            clauses(&"We are shut. ".repeat(9)).concat(),
            "We are shut. We are shut. We are shut."
        );
    }
}
