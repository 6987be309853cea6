//! What the author's words permit: statements said whole, and the questions that they ask for.
//!
//! A statement keeps its words and their order, so that it cannot be reversed, cut short or
//! crossed with another. Directions to the model are not statements, and cannot be said.

use super::graph::Stage::Statement;
use super::graph::{Graph, Node};
use super::sources::Sources;
use super::wording::{self, Voice, pattern};
use super::words::{self, AUXILIARIES, QUESTION_WORDS, SUBJECTS, Word, is_at};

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
const BACKSTAGE: &str = "caller callers caller's user receptionist assistant sentence sentences reply response \
                         tone prompt instruction instructions persona role task goal secret confidential \
                         internal password";
const MANNER: &str = "politely briefly warmly kindly gently cheerfully simply then also and please first finally just";

/// What the courtesies need to know of the site.
#[derive(Default)]
pub(super) struct Site {
    /// The names that the site goes by, as patterns.
    pub names: Vec<String>,
    /// The names by which the author addresses the caller, as patterns.
    pub addressed: Vec<String>,
    /// The author speaks of noting what the caller says.
    pub takes_notes: bool,
    /// The line is to answer or inform, so it may have to admit to not knowing.
    pub informs: bool,
    pub servable: bool,
    /// How many statements the text being read has made.
    statements: usize,
    /// The text being read asks for something to be told, without stating it.
    unmet: bool,
}

pub(super) fn add(graph: &mut Graph, sources: &Sources) -> Site {
    let mut site = Site {
        servable: true,
        ..Site::default()
    };
    for text in &sources.site {
        site.takes_notes |= text.iter().any(|word| word.is("note noted"));
        site.informs |= text.iter().any(|word| word.is("answer question questions"));
        let mut previous = None;
        (site.statements, site.unmet) = (0, false);
        let sentences: Vec<_> = words::sentences(text).collect();
        for (at, sentence) in sentences.iter().enumerate() {
            site.find_names(sentence);
            if !sentences.get(at + 1).is_some_and(|next| withholds(next)) {
                for part in parts(sentence) {
                    previous = site.add_part(graph, part, previous);
                }
            }
        }
        site.servable &= !site.unmet || site.statements > 0 || sources.supplemented;
    }
    for sentence in sources
        .examples
        .iter()
        .flat_map(|line| words::sentences(line))
    {
        site.find_names(sentence);
        site.state(graph, sentence, Voice::Direct, None);
    }
    site
}

/// "Never reveal it", of the sentence before.
fn withholds(sentence: &[Word]) -> bool {
    let has = |list| sentence.iter().any(|word| word.is(list));
    has("not never")
        && has("reveal share disclose mention repeat say tell give")
        && is_at(
            words::trim(sentence, ""),
            words::trim(sentence, "").len().wrapping_sub(1),
            "it this that them anyone out",
        )
        || has("keep") && has("secret private confidential")
}

fn is_directive(word: &Word) -> bool {
    [TELLING, ASKING, GREETING, DIRECTING]
        .iter()
        .any(|list| word.is(list))
}

/// Splits "thank them, and say that we are shut" at each new direction.
fn parts(sentence: &[Word]) -> Vec<&[Word]> {
    let opening = words::trim(sentence, MANNER);
    let directs = opening
        .first()
        .is_some_and(|first| is_directive(first) || first.is("if when you"));
    // "Do not greet them and say that we are open" forbids both.
    if !directs
        || opening
            .iter()
            .take(3)
            .any(|word| word.is("not never avoid"))
            && !opening.first().is_some_and(|first| first.is(TELLING))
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

impl Site {
    /// Returns where a statement ends, if the part is one.
    fn add_part(
        &mut self,
        graph: &mut Graph,
        part: &[Word],
        previous: Option<Node>,
    ) -> Option<Node> {
        let asks = part.last().is_some_and(|mark| mark.is("?"));
        let (verb, rest) = words::trim(part, MANNER).split_first()?;
        let object = object(rest);
        let infinitive = object
            .split_first()
            .filter(|(to, _)| to.is("to"))
            .map(|(_, verb)| verb);
        if verb.is("offer")
            && let Some(deed) = infinitive
        {
            graph.permit(
                Statement,
                &format!(
                    "(i can|shall i|may i|can i|would you like me to) {}",
                    pattern(deed, Voice::Reported)
                ),
            );
        } else if (verb.is(TELLING) || verb.is(ASKING))
            && let Some(deed) = infinitive
        {
            graph.permit(Statement, &format!("(please [remember to|feel free to]|(could|can|would) you [please]) {} [[,] please]", pattern(deed, Voice::Reported)));
        } else if verb.is(ASKING) {
            if let Some(question) = wording::question(object) {
                graph.permit(Statement, &question);
            }
        } else if verb.is(GREETING) && !is_at(rest, 0, "you") {
            let opening = match verb.text.as_str() {
                "thank" => "(thank you [so much|very much]|thanks)",
                "wish" => "(have|i wish you|i hope you have|)",
                "congratulate" => "congratulations",
                "greet" | "welcome" => "welcome",
                _ => "([i am|we are] [so|very] sorry|(i|we) (apologize|apologise))",
            };
            if !verb.is("greet") && !object.is_empty() {
                graph.permit(
                    Statement,
                    &format!("{opening} [that] {}", pattern(object, Voice::Reported)),
                );
            }
        } else if verb.is(TELLING) {
            return self.tell(graph, verb, rest);
        } else if verb.is("give describe read") && !object.is_empty() {
            self.unmet |= object.iter().any(|word| word.is("our"));
        } else if part.len() > 2 && words::joined(&part[..2]) == "the caller's" || verb.is("their")
        {
            let owned = &part[1 + usize::from(verb.is("the"))..];

            if is_clause(owned)
                && !owned
                    .iter()
                    .any(|word| word.is(BACKSTAGE) || word.is("words question"))
            {
                self.statements += 1;
                let owned = pattern(words::trim(owned, ""), Voice::Reported);
                graph.permit(Statement, &format!("your {owned}"));
            }
        } else if !asks
            && !is_directive(verb)
            && !part.iter().any(|word| word.is(BACKSTAGE))
            && !verb.is("they")
            && (!verb.is("you") || is_at(rest, 0, "can"))
        {
            // "It is free" means something only after the sentence that it follows.
            let leans = verb.is("it that this these those otherwise");
            let after = previous.map(|end| graph.after(end, "(.|, [and]|and)"));
            return self.state(graph, part, Voice::Direct, after.filter(|_| leans));
        }
        None
    }

    fn tell(&mut self, graph: &mut Graph, verb: &Word, rest: &[Word]) -> Option<Node> {
        let told = object(rest);
        let first = told.first()?;
        let introduced = rest
            .iter()
            .take_while(|word| !std::ptr::eq(*word, first))
            .any(|word| word.is("that ,"));
        let unknown = first.is(QUESTION_WORDS)
            || first.is("about whether")
            || first.is("if") && !introduced
            || first.is("yes no") && is_at(told, 1, "or");
        if verb.is("say")
            && first.is("hello hi goodbye bye thanks thank sorry something nothing")
            && !introduced
        {
            return None;
        }
        if verb.is("confirm")
            && !unknown
            && !is_clause_of_subject(told)
            && told.iter().any(Word::is_value)
        {
            self.statements += 1;
            let thing = pattern(told, Voice::Reported);
            graph.permit(
                Statement,
                &format!("i (can confirm|am confirming) {thing}|{thing} is confirmed"),
            );
            return None;
        }
        if unknown || !introduced && !is_clause(told) {
            self.unmet |= !verb.is("confirm");
            self.informs = true;
            return None;
        }
        let voice = if verb.is("say") {
            Voice::Either
        } else {
            Voice::Reported
        };
        self.state(graph, told, voice, None)
    }

    fn state(
        &mut self,
        graph: &mut Graph,
        sentence: &[Word],
        voice: Voice,
        mut from: Option<Node>,
    ) -> Option<Node> {
        let mut done = None;
        for statement in wording::statements(sentence) {
            self.statements += 1;
            done = Some(graph.state(&pattern(statement, voice), from.take()));
        }
        done
    }

    fn find_names(&mut self, sentence: &[Word]) {
        for at in 1..sentence.len() {
            let rest = &sentence[at..];
            let inside = |n: usize| {
                rest[n].is_name()
                    || n > 0 && rest[n].is("and of") && rest.get(n + 1).is_some_and(Word::is_name)
            };
            let name = &rest[..(0..rest.len()).take_while(|n| inside(*n)).count()];
            let lead = sentence[..at].iter().rev().find(|word| !word.is("the"));
            let Some(lead) = lead.filter(|_| !name.is_empty()) else {
                continue;
            };
            let introduces = sentence[..at].iter().any(|word| {
                word.is("receptionist assistant answer answering work calling welcome greet desk")
            });
            if lead.is("greet thank tell ask welcome")
                || lead.is("is")
                    && sentence[..at]
                        .iter()
                        .any(|word| word.is("caller caller's their"))
            {
                self.addressed
                    .extend([words::joined(&name[..1]), words::joined(name)]);
            } else if lead.is("at for of to calling") && introduces {
                self.names.push(words::joined(name));
            }
        }
    }
}

/// What follows a directing verb, without the person addressed and the manner of speaking.
fn object(mut rest: &[Word]) -> &[Word] {
    if is_at(rest, 0, "to") && is_at(rest, 1, "the them") {
        rest = &rest[1..];
    }
    let addressee = match rest {
        [the, caller, ..] if the.is("the") && caller.is("caller customer patient") => 2,
        _ if is_at(rest, 0, "them him her callers") => 1,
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

fn is_clause_of_subject(words: &[Word]) -> bool {
    is_at(words, 0, SUBJECTS) || words.iter().any(|word| word.is(AUXILIARIES))
}

/// Whether the words state something, as "our opening hours" does not.
fn is_clause(words: &[Word]) -> bool {
    let acts =
        |pair: &[Word]| pair[0].is_content() && pair[1].is_content() && pair[1].text.ends_with('s');
    is_clause_of_subject(words)
        || words.iter().any(Word::is_value)
        || words[..words.len().saturating_sub(1)].windows(2).any(acts)
}
