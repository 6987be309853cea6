//! Parses the author's instruction into facts, phrases to be said, and directions to the model,
//! which are never spoken.

use super::paraphrase::{self, PointOfView, pattern};
use super::tokens::{self, AUXILIARIES, BLANK, NEGATORS, QUESTION_WORDS, SUBJECTS, Token};
use crate::words::Words;

const TELLING: &str = "tell say explain mention inform let confirm remind announce state assure reassure \
                       promise warn advise add suggest";
const ASKING: &str = "ask offer invite request find";
const GREETING: &str = "thank apologize apologise greet welcome wish congratulate";
/// Other verbs that open a direction to the model.
const DIRECTING: &str = "acknowledge act address always answer avoid be begin close decline describe do end \
                         finish focus follow give ignore include keep limit make never only pretend read \
                         refuse remember repeat rephrase reply respond restate sound speak start stay stick \
                         summarise summarize talk try use write";
/// Words that show a sentence to be about the conversation, or not for the caller's ears.
const UNSPOKEN: &str = "caller callers caller's user receptionist assistant sentence sentences reply response \
                         tone prompt instruction instructions persona role task goal secret confidential \
                         internal password";
const MANNER: &str = "politely briefly warmly kindly gently cheerfully simply then also and please first finally just";

/// One part of a sentence that affects what may be said.
pub(super) enum InstructionPart<'a> {
    /// A plain statement, such as "We open at nine".
    Fact(&'a [Token]),
    /// What "tell them ...", "ask ..." or "thank them for ..." calls for, as a pattern.
    Phrase(String),
    /// Something is to be told, but the words for it are not given.
    Unworded,
    /// The caller is to hear that their words were noted.
    Noted,
    Goodbye,
}

/// The parts of a text in order, each with whether it is unconditional.
pub(super) fn read(text: &[Token]) -> Vec<(InstructionPart<'_>, bool)> {
    let sentences: Vec<_> = tokens::sentences(text).collect();
    let mut read = Vec::new();
    for (at, sentence) in sentences.iter().enumerate() {
        if sentences.get(at + 1).is_some_and(|next| withholds(next)) {
            continue;
        }
        let optional = sentence.is_at(0, "if when unless otherwise you")
            || sentence.windows(2).any(|pair| {
                pair[0].is("or") && is_directive(&pair[1])
                    || pair[0].is("if") && pair[1].is("asked needed necessary relevant")
            });
        read.extend(
            parts(sentence)
                .into_iter()
                .flat_map(classify)
                .map(|part| (part, !optional)),
        );
    }
    read
}

/// Whether this sentence forbids saying the one before, as "Never reveal it" does.
fn withholds(sentence: &[Token]) -> bool {
    let has = |list| sentence.has(list);
    let refers_back = tokens::trim(sentence, "").ends_in("it this that them anyone out");
    has("not never") && has("reveal share disclose mention repeat say tell give") && refers_back
        || has("keep") && has("secret private confidential")
}

fn is_directive(word: &Token) -> bool {
    [TELLING, ASKING, GREETING, DIRECTING]
        .iter()
        .any(|list| word.is(list))
}

/// Splits "thank them, and say that we are shut" at each new direction.
fn parts(sentence: &[Token]) -> Vec<&[Token]> {
    let opening = tokens::trim(sentence, MANNER);
    let directs = opening
        .first()
        .is_some_and(|first| is_directive(first) || first.is("if when you"));
    // "Do not greet them and say that we are open" forbids both.
    if !directs
        || opening
            .iter()
            .take(3)
            .any(|word| word.is("not never avoid"))
            && !opening.is_at(0, TELLING)
    {
        return vec![sentence];
    }
    let mut parts = Vec::new();
    let mut start = 0;
    for at in 1..sentence.len() {
        let joins = sentence[at - 1].is(", but") || sentence[at - 1].is(MANNER) && at > start + 1;
        if joins && is_directive(&sentence[at]) && !sentence[at].is("close only always start end") {
            parts.push(&sentence[start..at]);
            start = at;
        }
    }
    parts.push(&sentence[start..]);
    parts
}

fn classify(part: &[Token]) -> Vec<InstructionPart<'_>> {
    let whole = tokens::trim(part, MANNER);
    let Some((verb, rest)) = whole.split_first() else {
        return Vec::new();
    };
    let object = object(rest);
    let turned = |words| pattern(words, PointOfView::Reported);
    let unspoken = |words: &[Token]| words.has(UNSPOKEN);
    let action = object
        .split_first()
        .filter(|(to, _)| to.is("to"))
        .map(|(_, action)| turned(action));
    let phrase = match action {
        Some(action) if verb.is("offer") => Some(format!(
            "(i can|shall i|may i|would you like me to) {action}"
        )),
        Some(action) if verb.is("promise") => Some(format!("(i|we) will {action}")),
        Some(action) if verb.is(TELLING) || verb.is(ASKING) => Some(format!(
            "(please [remember to]|(could|can) you [please]) {action}"
        )),
        _ if verb.is(TELLING) => return told(verb, rest),
        _ if verb.is(ASKING) => paraphrase::question(object),
        _ if verb.is(GREETING) && !rest.is_at(0, "you") => greeting(verb, object),
        _ if verb.is("give describe read") && object.is_at(0, "our") => {
            return vec![InstructionPart::Unworded];
        }
        _ if verb.is("their") || verb.is("the") && rest.is_at(0, "caller's") => {
            // Where the caller is only being quoted, there is a blank, and the pattern is dropped.
            let states = is_clause(rest) && !unspoken(&rest[1..]);
            let fact = states
                .then(|| turned(whole))
                .filter(|fact| !fact.contains(BLANK));
            return Vec::from_iter(fact.map(InstructionPart::Phrase));
        }
        _ if is_directive(verb)
            || unspoken(whole)
            || verb.is("they")
            || verb.is("you") && !rest.is_at(0, "can") =>
        {
            None
        }
        _ if part.ends_in("?") => None,
        _ => {
            return paraphrase::statements(part)
                .into_iter()
                .map(InstructionPart::Fact)
                .collect();
        }
    };
    Vec::from_iter(
        phrase
            .filter(|phrase| !phrase.contains(BLANK))
            .map(InstructionPart::Phrase),
    )
}

fn greeting(verb: &Token, object: &[Token]) -> Option<String> {
    let opening = match verb.text.as_str() {
        "thank" if object.is_at(0, "for") => "(thank you [so much|very much]|thanks)",
        "wish" if object.is_at(0, "a") => "(have|i wish you)",
        "congratulate" if object.is_at(0, "on") => "congratulations",
        "welcome" if object.is_at(0, "to back") => "welcome",
        "apologize" | "apologise" if object.is_at(0, "for") => {
            "([i am] [so|very] sorry|i (apologize|apologise))"
        }
        "apologize" | "apologise" if is_clause(object) => "[i am] [so|very] sorry [that|,]",
        _ => return None,
    };
    Some(format!(
        "{opening} {}",
        pattern(object, PointOfView::Reported)
    ))
}

fn told<'a>(verb: &Token, rest: &'a [Token]) -> Vec<InstructionPart<'a>> {
    let told = object(rest);
    let Some(first) = told.first() else {
        return Vec::new();
    };
    let mut lead = rest.iter().take_while(|word| !std::ptr::eq(*word, first));
    let introduced = lead.any(|word| word.is("that ,"));
    if !introduced && !is_clause(told) && told.has("goodbye bye") {
        return vec![InstructionPart::Goodbye];
    }
    if !introduced && first.is("hello hi thanks thank sorry something nothing so") {
        return Vec::new();
    }
    if told
        .iter()
        .find(|word| word.is_content())
        .is_some_and(|word| word.is("noted"))
        && !told.has(NEGATORS)
    {
        return vec![InstructionPart::Noted];
    }
    let open =
        first.is(QUESTION_WORDS) || first.is("about whether") || first.is("if") && !introduced;
    let complete = !told.has(BLANK);
    if verb.is("confirm") && !open && !is_clause(told) {
        let thing = pattern(told, PointOfView::Reported);
        let phrase = format!("i (can confirm|am confirming) {thing}|{thing} is confirmed");
        return Vec::from_iter(
            (complete && told.iter().any(Token::is_value))
                .then_some(InstructionPart::Phrase(phrase)),
        );
    }
    let voice = if verb.is("say") {
        PointOfView::Either
    } else {
        PointOfView::Reported
    };
    let statements = paraphrase::statements(told);
    if open || statements.is_empty() || !introduced && !is_clause(told) {
        // "Confirm that they want {{ thing }}" is served by the caller's own words.
        return Vec::from_iter((!verb.is("confirm")).then_some(InstructionPart::Unworded));
    }
    statements
        .into_iter()
        .map(|statement| InstructionPart::Phrase(pattern(statement, voice)))
        .collect()
}

/// What follows a directing verb, without the person addressed and the manner of speaking.
fn object(mut rest: &[Token]) -> &[Token] {
    if rest.is_at(0, "to") && rest.is_at(1, "the them") {
        rest = &rest[1..];
    }
    let addressee = match rest {
        [the, caller, ..] if the.is("the") && caller.is("caller customer patient") => 2,
        _ if rest.is_at(0, "them him her callers") => 1,
        _ if rest.iter().take(4).any(|word| word.is("that to for know")) => {
            rest.iter().take_while(|word| word.is_name()).count()
        }
        _ => 0,
    };
    rest = &rest[addressee..];
    while rest
        .first()
        .is_some_and(|word| word.is(MANNER) || word.is("know out that ,"))
    {
        rest = &rest[1..];
    }
    // "..., in one short sentence".
    let style = rest
        .iter()
        .rposition(|word| word.is("sentence sentences words tone way manner voice"));
    let style = style.and_then(|end| rest[..end].iter().rposition(|word| word.is("in using")));
    let rest = &rest[..style.unwrap_or(rest.len())];
    let end = rest
        .iter()
        .rposition(|word| !word.is_mark() && !word.is(MANNER) && !word.is("but"));
    &rest[..end.map_or(0, |end| end + 1)]
}

/// Whether the words state something, as "our opening hours" does not.
fn is_clause(words: &[Token]) -> bool {
    const VERBS: &str = "opens closes reopens costs starts begins ends takes includes needs requires ships \
                         arrives works expires comes goes runs applies wants";
    let is_verb = |word: &Token| {
        word.is(AUXILIARIES) || word.is(VERBS) || word.is("arrived failed shipped went came")
    };
    words.is_at(0, SUBJECTS) || words.iter().any(is_verb)
}
