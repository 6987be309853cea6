//! Classifies the caller's last turn (a question, a claim, thanks), which decides the safe courtesies.

use super::tokens::{self, AUXILIARIES, CONJUNCTIONS, DETERMINERS, SUBJECTS, Token};
use crate::words::Words;

pub(super) const FILLERS: &str =
    "um uh er oh well hi hello hey okay yes yeah so just actually really please basically";
/// Words about facts that only the site can confirm. They are repeated only as something said or asked.
pub(super) const SITE_MATTERS: &str = "you your right correct open opens closed closes free cost costs price discount entitled \
                            eligible covered owed allowed promised guaranteed booked confirmed approved scheduled \
                            reserved cancelled canceled refund refunded transferred sent shipped waived get";
pub(super) const NEVER_REPEATED: &str = "fuck fucking fucked fucker shit shitty bullshit bitch bastard asshole ass cunt dick \
                              damn goddamn crap piss pissed idiot idiots moron stupid suck sucks whore slut \
                              nigger faggot retard retarded";

/// What the courtesies need to know of the caller.
pub(super) struct CallerFacts {
    /// The names that the caller gave as their own, as patterns.
    pub names: Vec<String>,
    /// The last turn asks or claims something, so that a bare "okay" would agree to it.
    pub is_leading: bool,
    /// The last turn thanks us.
    pub thanks: bool,
}

impl CallerFacts {
    pub fn of(turns: &[Vec<Token>]) -> CallerFacts {
        let last = turns.last().map_or(&[][..], Vec::as_slice);
        let thanks =
            |at: usize| last[at].is("thanks") || last[at].is("thank") && last.is_at(at + 1, "you");
        let claims = |at: usize| {
            let courteous = at > 0 && thanks(at - 1) || last.is_at(at + 1, "too");
            last[at].is(SITE_MATTERS) && !courteous || last[at].is_value() && !last[at].is_number()
        };
        CallerFacts {
            names: turns.iter().flat_map(|turn| names(turn)).collect(),
            is_leading: (0..last.len())
                .any(|at| claims(at) || last[at].is("? please") || asks_at(last, at)),
            thanks: (0..last.len()).any(thanks),
        }
    }
}

/// Whether a question opens here with its verb, as in "can you" and "is the".
pub(super) fn asks_at(words: &[Token], at: usize) -> bool {
    let before = at.checked_sub(1).map(|at| &words[at]);
    let opens =
        before.is_none_or(|word| word.is_mark() || word.is(FILLERS) || word.is(CONJUNCTIONS));
    let has_subject = words.get(at + 1).is_some_and(|next| {
        next.capital
            || next.is(SUBJECTS)
            || next.is(DETERMINERS)
            || next.text.ends_with("ing")
            || next.is("someone anyone")
    });
    let inverted =
        words.is_at(at + 1, "i you we there") && !before.is_some_and(|word| word.is(SUBJECTS));
    words[at].is(AUXILIARIES)
        && !words.is_at(at + 1, "not")
        && (opens && has_subject && !words[at].is("have") || inverted)
}

/// The caller's own name, whole and by its first part.
fn names(turn: &[Token]) -> Vec<String> {
    let plausible = |word: &&Token| {
        word.is_content()
            && !word.is_value()
            && !word.is(SITE_MATTERS)
            && !word.is(NEVER_REPEATED)
            && !word.is("sure absolutely certainly definitely indeed true calling speaking here")
    };
    let whole = tokens::trim(turn, "");
    let bare = whole.len() <= 3 && whole.iter().all(Token::is_name);
    let mut names = Vec::new();
    for at in 0..whole.len() {
        let lead = tokens::joined(&whole[at.saturating_sub(2)..at]);
        let introduced = lead == "name is"
            || whole[at].capital && ["this is", "i am", "it is"].contains(&lead.as_str());
        if introduced || bare && at == 0 {
            let length = whole[at..].iter().take(3).take_while(plausible).count();
            names.extend((1..=length).map(|length| tokens::joined(&whole[at..at + length])));
        }
    }
    names
}
