//! Adds reported speech to the word graph: the caller's words, after a lead-in such as "you said".
//!
//! A quotation cannot begin inside a negation or a condition.

use super::caller_facts::{FILLERS, NEVER_REPEATED, SITE_MATTERS, asks_at};
use super::courtesy::TROUBLE;
use super::quotation::{chain, permit_quotation, with_pronouns_swapped};
use super::tokens::{self, AUXILIARIES, DETERMINERS, NEGATORS, QUESTION_WORDS, SUBJECTS, Token};
use super::word_graph::Stage::Report;
use super::word_graph::{NodeId, WordGraph};
use crate::words::Words;

/// Of a long turn, only the start can be repeated.
const MAX_TURN_WORDS: usize = 80;
const MAX_STRETCH_WORDS: usize = 28;
const MAX_TOPIC_WORDS: usize = 6;

/// The node after each kind of lead-in, at which a quotation may begin.
struct LeadIns {
    /// Anything that the caller stated.
    said: NodeId,
    /// What they stated of themselves, which may be believed.
    own: NodeId,
    own_trouble: NodeId,
    asked: NodeId,
    wanted_thing: NodeId,
    wanted_action: NodeId,
    /// What they want us to do.
    ordered: NodeId,
    forbidden: NodeId,
    topic: NodeId,
    own_topic: NodeId,
    asked_topic: NodeId,
    told_topic: NodeId,
    figures: NodeId,
}

impl LeadIns {
    /// With `notes`, every lead-in is put as "I have noted ...", and one of them must be said.
    fn new(graph: &mut WordGraph, notes: bool) -> LeadIns {
        let unreached = graph.node();
        let (open, noted) = match notes {
            true => (unreached, graph.after(Report.open(), "i have noted")),
            false => (Report.open(), unreached),
        };
        let heard = graph.after(open, "i understand|it sounds like");
        graph.path(noted, "that", heard);
        let you = graph.after(open, "[so] you");
        graph.path(heard, "you", you);
        let stated = graph.after(open, "[so] you");
        graph.path(noted, "that you", stated);
        let wants = graph.after(you, "(would like|want|need)");
        let thanks = graph.after(open, "(thank you|thanks) for");
        let lead_ins = LeadIns {
            said: graph.after(stated, "(said|mentioned|are saying)"),
            own: heard,
            own_trouble: graph.after(open, "[i am] [so|very] sorry to hear [that]"),
            asked: graph.after(
                you,
                "(are (asking|wondering)|asked|(would like|want) to know)",
            ),
            wanted_thing: graph.after(you, "are (asking|looking) for"),
            wanted_action: graph.after(wants, "to"),
            ordered: graph.after(you, "(would like|want|are asking) (me|us) to"),
            forbidden: graph.after(you, "do not want (me|us) to"),
            topic: graph.after(stated, "mentioned"),
            own_topic: graph.after(you, "are calling about"),
            asked_topic: graph.after(you, "(are asking|asked) about"),
            told_topic: graph.after(thanks, "(telling me|letting me know) about"),
            figures: graph.after(open, "you said|i heard"),
        };
        graph.path(wants, "", lead_ins.wanted_thing);
        graph.path(thanks, "calling about", lead_ins.own_topic);
        graph.path(thanks, "(asking|your question) about", lead_ins.asked_topic);
        graph.path(noted, "your message about", lead_ins.topic);
        graph.path(noted, "that as", lead_ins.figures);
        graph.path(noted, "(that|your message)", Report.done());
        if notes {
            graph.require(Report);
        }
        lead_ins
    }
}

pub(super) fn add(graph: &mut WordGraph, turns: &[Vec<Token>], notes: bool) {
    let lead_ins = LeadIns::new(graph, notes);
    for turn in turns {
        let turn = &turn[..turn.len().min(MAX_TURN_WORDS)];
        for sentence in tokens::sentences(turn) {
            add_sentence(graph, &lead_ins, sentence);
        }
        let whole = tokens::trim(turn, "");
        let is_figures = whole
            .iter()
            .all(|word| word.is_value() || word.is(", oh at on the of") || word.text.len() == 1);
        if is_figures || whole.len() <= 3 && whole.iter().all(Token::is_content) {
            permit_quotation(graph, lead_ins.figures, whole, whole.len());
        }
    }
}

/// Whether the words open with a bare verb, as in "send me one" and "tell Dr. Lee".
fn is_order(words: &[Token]) -> bool {
    let [verb, next, ..] = words else {
        return false;
    };
    let inflected =
        verb.text.ends_with("ed") || verb.text.ends_with("ing") || verb.text.ends_with('s');
    verb.is("tell ask let press")
        || verb.is_content() && !inflected && (next.is(DETERMINERS) || next.is("me us"))
}

/// Whether the words open with a subject that has its verb, as a fragment or an order does not.
fn is_statement(words: &[Token]) -> bool {
    let clause = words.split(Token::is_mark).next().unwrap_or_default();
    let is_verb =
        |word: &Token| word.is(AUXILIARIES) || word.is(TROUBLE) || word.text.ends_with("ed");
    let subject = clause
        .iter()
        .take_while(|word| !word.is(SUBJECTS) && !word.is("to please"));
    clause.is_at(0, SUBJECTS) && clause.get(1).is_some_and(|verb| verb.text.len() > 1)
        || clause
            .first()
            .is_some_and(|word| word.is(DETERMINERS) || word.is_content() && !is_order(clause))
            && (subject
                .skip(1 + usize::from(clause[0].is("a an the my your")))
                .any(is_verb)
                || clause[0].is(DETERMINERS) && clause.len() > 3)
}

fn add_sentence(graph: &mut WordGraph, lead_ins: &LeadIns, sentence: &[Token]) {
    let asks = |at: usize| asks_at(sentence, at) || sentence[at].is(QUESTION_WORDS);
    let mut negated = false;
    for (at, word) in sentence.iter().enumerate() {
        let rest = &sentence[at..];
        let before = at.checked_sub(1).map(|at| &sentence[at]);
        let opens =
            before.is_none_or(|word| word.is(FILLERS) || word.is(", no and but because sorry"));
        // A transcript may have no marks, so "I" and "my" after a whole word open a clause too.
        let runs_on = word.is("i")
            && before.is_some_and(Token::is_content)
            && !(0..at).any(asks)
            && !sentence[0].is(AUXILIARIES);
        negated &= !(word.is("but") || word.is(",") && !sentence.is_at(0, "if unless"));
        if !negated {
            let ordered = before.is_some_and(|word| word.is("please")) && !word.is(SUBJECTS);
            if (opens || runs_on)
                && !ordered
                && is_statement(rest)
                && !rest.is_at(1, "too")
                && !rest.is_at(2, "sorry")
            {
                permit_quotation(graph, lead_ins.said, rest, MAX_STRETCH_WORDS);
                let doubted = rest.ends_in("?") && !(at..sentence.len()).any(asks);
                if word.is("i my") && !doubted {
                    // "... and nobody called" is no longer about the caller.
                    let strays =
                        |at: usize| rest[at].is("and but because") && !rest.is_at(at + 1, "i my");
                    let own = (0..rest.len()).take_while(|at| {
                        !rest[*at].is(SITE_MATTERS) && !rest[*at].is_value() && !strays(*at)
                    });
                    let own = own.count().min(MAX_STRETCH_WORDS);
                    permit_quotation(graph, lead_ins.own, rest, own);
                    if rest[..own].has(TROUBLE) {
                        permit_quotation(graph, lead_ins.own_trouble, rest, own);
                    }
                }
            }
            add_want(graph, lead_ins, sentence, at);
            add_question(graph, lead_ins, sentence, at);
            add_topic(graph, lead_ins, sentence, at);
        }
        // In "no, that's all" the "no" answers us and negates nothing.
        let answers = word.is("no")
            && opens
            && !rest
                .get(1)
                .is_some_and(|next| next.is_content() || next.is("more"));
        negated |= word.is(NEGATORS) && !answers;
    }
}

fn add_want(graph: &mut WordGraph, lead_ins: &LeadIns, sentence: &[Token], at: usize) {
    let rest = &sentence[at..];
    let subject = sentence[..at]
        .iter()
        .rev()
        .find(|word| !word.is("would am are was do just really also still"));
    let ours = subject.is_none_or(|word| word.is("i we ,") || word.is(FILLERS))
        && !sentence[0].is("is are do does did");
    let wants = rest[0].is("want wanted need needed wish trying calling hoping looking")
        || rest[0].is("like love") && at > 0 && sentence[at - 1].is("would");
    let (lead_in, skipped) = match rest {
        [_, to, ..] if ours && wants && to.is("to") => (lead_ins.wanted_action, 2),
        [_, with, ..] if ours && rest[0].is("looking") && with.is("for") => {
            (lead_ins.wanted_thing, 2)
        }
        [verb, ..] if ours && wants && verb.is("want wanted need needed like love") => {
            (lead_ins.wanted_thing, 1)
        }
        [can, who, ..]
            if can.is("can could may")
                && who.is("i we")
                && !(at > 0 && sentence[at - 1].is(QUESTION_WORDS)) =>
        {
            (lead_ins.wanted_action, 2)
        }
        [can, who, ..]
            if can.is("can could would will") && who.is("you") && !rest.is_at(2, "like be") =>
        {
            (lead_ins.ordered, 2)
        }
        [please, verb, ..] if please.is("please") && verb.is_content() => (lead_ins.ordered, 1),
        [verb, not, action, ..]
            if verb.is("do")
                && not.is("not")
                && action.is_content()
                && sentence[..at]
                    .iter()
                    .all(|word| word.is(FILLERS) || word.is(", no")) =>
        {
            (lead_ins.forbidden, 2)
        }
        _ if at == 0 && is_order(rest) => (lead_ins.ordered, 0),
        _ => return,
    };
    permit_quotation(graph, lead_in, &rest[skipped..], MAX_STRETCH_WORDS);
    if lead_in == lead_ins.ordered && rest.is_at(skipped, "call") && rest.is_at(skipped + 1, "me") {
        let thing = graph.after(lead_ins.wanted_thing, "a call");
        permit_quotation(graph, thing, &rest[skipped + 2..], MAX_STRETCH_WORDS);
    }
}

/// "Are you open" becomes "if we are open", and "when do you open" "when we open".
fn add_question(graph: &mut WordGraph, lead_ins: &LeadIns, sentence: &[Token], at: usize) {
    let rest = &sentence[at..];
    let (opening, verb) = if rest[0].is(QUESTION_WORDS) {
        let Some(verb) = rest.iter().take(4).position(|word| word.is(AUXILIARIES)) else {
            return;
        };

        // In "when I am away" the subject comes first, and nothing is asked.
        if rest[..verb]
            .iter()
            .any(|word| word.is(SUBJECTS) || word.is(DETERMINERS) || word.is_mark())
        {
            return;
        }
        if !rest.is_at(verb + 1, SUBJECTS) && !rest.is_at(verb + 1, DETERMINERS) {
            return permit_quotation(graph, lead_ins.asked, rest, MAX_STRETCH_WORDS);
        }
        (with_pronouns_swapped(&rest[..verb]), verb)
    } else if asks_at(sentence, at)
        && !sentence[..at]
            .iter()
            .rev()
            .take(3)
            .any(|word| word.is(QUESTION_WORDS))
    {
        ("(if|whether)".to_owned(), 0)
    } else {
        // "You're open on Saturday, right?" asks whether we are.
        let tagged = sentence.is_at(sentence.len() - 1, "? right correct")
            || sentence
                .iter()
                .rev()
                .nth(1)
                .is_some_and(|word| word.is("right correct"));
        if tagged
            && is_statement(rest)
            && (at == 0 || sentence[at - 1].is(FILLERS))
            && !rest[0].is(AUXILIARIES)
            && !rest[0].is(FILLERS)
        {
            let of_site = rest[0].is("you");
            let subject = if of_site { "we" } else { "" };
            let whether = graph.after(lead_ins.asked, &format!("(if|whether) {subject}"));
            permit_quotation(
                graph,
                whether,
                &rest[usize::from(of_site)..],
                MAX_STRETCH_WORDS,
            );
        }
        return;
    };
    // Where the subject ends is unsure only before the noun or adjective that follows "is".
    let shortest = 1 + usize::from(rest.is_at(verb + 1, "a an the my your our"));
    let unsure = rest[verb].is("is are was were") && !rest.is_at(verb + 1, SUBJECTS);
    for end in (verb + 1 + shortest..=rest.len()).take(if unsure { 4 } else { 1 }) {
        let subject = &rest[verb + 1..end];
        if subject
            .iter()
            .any(|word| word.is_mark() || word.is(NEVER_REPEATED) || word.is(NEGATORS))
        {
            break;
        }
        // "What the rate is on my account", and never "what the interest is rate".
        let cuts_subject = !subject.last().is_some_and(Token::is_content)
            || verb > 0
                && rest.get(end).is_some_and(|next| {
                    next.is_content() && !next.text.ends_with("ed") && !next.is("open due ready")
                });
        if unsure && cuts_subject {
            continue;
        }
        let of_site = rest[verb].is("are do") && subject[0].is("you");
        let subject = if of_site {
            "we".to_owned()
        } else {
            with_pronouns_swapped(subject)
        };
        let verb = if rest[verb].is("do") {
            String::new()
        } else {
            with_pronouns_swapped(&rest[verb..=verb])
        };
        let turned = graph.after(lead_ins.asked, &format!("{opening} {subject} {verb}"));
        match rest.get(end) {
            Some(next) if !next.is_mark() => {
                permit_quotation(graph, turned, &rest[end..], MAX_STRETCH_WORDS)
            }
            _ => graph.path(turned, "", Report.done()),
        }
    }
}

/// Adds a topic: a noun phrase from its determiner on, or an action ("to pay a bill" as "paying a bill").
fn add_topic(graph: &mut WordGraph, lead_ins: &LeadIns, sentence: &[Token], at: usize) {
    let [lead, first, ..] = &sentence[at..] else {
        return;
    };
    let rest = &sentence[at + 1..];
    if !first.is_content() || first.is(NEVER_REPEATED) || first.is("name") {
        return;
    }
    let plain = |at: &usize| {
        let joined = *at == 1 && lead.is("to") || rest.is_at(at.wrapping_sub(1), "of");
        rest[*at].is_content() || rest[*at].is("of") || rest[*at].is(DETERMINERS) && joined
    };
    let length = (0..rest.len().min(MAX_TOPIC_WORDS))
        .take_while(plain)
        .count();
    // In "the form sign my name" the last word before "my" is a verb, and no part of the topic.
    let length = length - usize::from(length > 1 && rest.is_at(length, "a an the my your"));
    let verb = &first.text;
    let doubled = verb.chars().next_back().unwrap_or_default();
    let (opening, rest, length) = match lead.text.as_str() {
        "to" if rest.is_at(1, DETERMINERS) => (
            format!("({}ing|{verb}{doubled}ing)", verb.trim_end_matches('e')),
            &rest[1..],
            length - 1,
        ),
        "about" => (String::new(), rest, length),
        "your" => ("(a|an|the|our)".to_owned(), rest, length),
        "a" | "an" | "the" | "my" | "our" => {
            (with_pronouns_swapped(&sentence[at..=at]), rest, length)
        }
        "this" | "that" if !sentence.is_at(at.wrapping_sub(1), "say said think") => {
            ("(that|the)".to_owned(), rest, length)
        }
        _ => return,
    };
    let asks = (0..sentence.len()).any(|at| asks_at(sentence, at) || sentence[at].is("?"));
    let claims = sentence
        .iter()
        .any(|word| word.is_value() || word.is(SITE_MATTERS));
    let topic = graph.node();
    graph.path(lead_ins.topic, &opening, topic);
    if lead.is("my our about") || sentence[..at].has("want need like") {
        graph.path(lead_ins.own_topic, &opening, topic);
    }
    if asks {
        graph.path(lead_ins.asked_topic, &opening, topic);
    } else if !claims {
        graph.path(lead_ins.told_topic, &opening, topic);
    }
    chain(graph, topic, rest, length, true);
}
