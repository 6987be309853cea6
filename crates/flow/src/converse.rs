//! Expands a `converse` node into hidden nodes. A conversation is thus a graph like any other:
//! scores choose among edges that exist before the call, and no model can add one.

mod builder;
mod intents;

use std::sync::Arc;

use tipring_language::{DialogAct, Intent};

use crate::condition::Condition;
use crate::hidden::{Expansion, NodeRole};
use crate::node::{Exit, Node, Verb};
use crate::phrases::Phrase;
use crate::template::Text;
use crate::verbs::{Answer, Converse, Hangup, Mode, Say, Transfer};
use crate::yaml::{Located, Shorthand};
use builder::{Builder, is, parse};
use intents::GENERIC_INTENTS;
pub(crate) use intents::is_generic_intent;

/// Where each dialog act leads. A request for action is left to the knowledge, which may inform it.
const DIALOG_ACT_ROUTES: [(DialogAct, &str); 13] = [
    (DialogAct::Emergency, "emergency"),
    (DialogAct::Machine, "robot"),
    (DialogAct::Person, "person"),
    (DialogAct::Message, "message"),
    (DialogAct::Goodbye, "done"),
    (DialogAct::Repeat, "repeat"),
    (DialogAct::Wait, "wait"),
    (DialogAct::HowAreYou, "well"),
    (DialogAct::Abilities, "abilities"),
    (DialogAct::Greeting, "help"),
    (DialogAct::Thanks, "welcome"),
    (DialogAct::Place, "open"),
    (DialogAct::Declines, "more"),
];

fn built_in(phrase: Phrase) -> Text {
    phrase.as_text(&[])
}

/// The author's text if there is one, or else the built-in phrase.
fn text_or(own: &Option<Text>, phrase: Phrase) -> Text {
    own.clone().unwrap_or_else(|| built_in(phrase))
}

fn answer(converse: &Converse, only_sure: bool) -> Answer {
    Answer {
        query: None,
        count: None,
        reword: converse.reword,
        only_sure,
    }
}

/// The replies to an offer. Anything but a plain yes or no is a new request.
fn offer_replies(yes: &str) -> [(&str, &str, &str); 4] {
    [
        ("wish", "goodbye", "done"),
        ("yes_no", "yes", yes),
        ("yes_no", "no", "more"),
        ("wish", "agrees", yes),
    ]
}

pub(crate) fn expand(owner: &str, node: &Located<Arc<Node>>, converse: &Converse) -> Expansion {
    let mut b = Builder::new(owner, node);
    add_turns(&mut b, converse);
    add_router(&mut b, converse);
    add_small_talk(&mut b, converse);
    add_answering(&mut b, converse);
    add_ways_out(&mut b, converse);
    b.finish()
}

/// The questions that listen for what the caller wants.
fn add_turns(b: &mut Builder, converse: &Converse) {
    let greeting = text_or(&converse.greeting, Phrase::Greeting);
    b.turn("open", greeting, "route", b.exit_or(Exit::NoInput, "bye"));
    b.ask("help", Phrase::HowCanIHelp, "route");
    b.ask("go ahead", Phrase::GoAhead, "route");
    let prompt = built_in(Phrase::TakeYourTime);
    b.turn("wait", prompt, "route", b.link("help"));
    let first_time = [
        ("answered", "''", "anything else"),
        ("answered", "1", "anything else"),
    ];
    b.branch("more", &first_time, "any more");
    b.ask("anything else", Phrase::AnythingElse, "more?");
    b.ask("any more", Phrase::AnyMore, "more?");
    let replies = [
        ("yes_no", "yes", "go ahead"),
        ("yes_no", "no", "done"),
        ("wish", "thanks", "done"),
    ];
    b.branch("more?", &replies, "route");
    b.ask("offer", Phrase::OfferMessage, "offer?");
    b.branch("offer?", &offer_replies("message"), "route");
}

/// In order: the author's exits, dialog acts, refused subjects, generic intents, and then the knowledge.
fn add_router(b: &mut Builder, converse: &Converse) {
    let mut edges = converse.exits.clone();
    for (index, Located { value: edge, .. }) in edges.iter_mut().enumerate() {
        let (id, then) = (format!("exit {index}"), edge.link().cloned());
        edge.next = then.map(|then| b.gather(&id, converse, then));
        edge.otherwise = None;
    }
    edges.push(b.edge(Some(is("words", "0")), "person"));
    edges.extend(DIALOG_ACT_ROUTES.map(|(act, to)| b.edge(Some(is("wish", &act.name())), to)));
    for (index, refusal) in converse.refuse.iter().enumerate() {
        let (id, refuse) = (format!("near refusal {index}"), format!("refuse {index}"));
        let intent = Intent {
            question: format!("is it about {}?", refusal.about),
            examples: refusal.examples.clone(),
        };
        edges.push(b.edge(Some(Condition::Intent(intent)), &id));
        // What the author has plainly answered is not what they meant to refuse.
        b.answer(&id, answer(converse, true), "answered", &refuse);
        b.say(&refuse, text_or(&refusal.say, Phrase::Refuse), "scope");
    }
    for generic in &GENERIC_INTENTS {
        if !generic.is_only_for_refusals || !converse.refuse.is_empty() {
            let id = format!("answer or {}", generic.leads_to);
            let when = vec![Condition::Intent(generic.intent()), is("asked", "false")];
            edges.push(b.edge(Some(Condition::All(when)), &id));
            b.answer(&id, answer(converse, false), "answered", generic.leads_to);
        }
    }
    edges.push(b.edge(None, "answer"));
    b.add_as(
        NodeRole::ConverseRouter,
        "route",
        Verb::Branch(edges),
        Vec::new(),
    );
}

/// The replies to dialog acts, an emergency among them.
fn add_small_talk(b: &mut Builder, converse: &Converse) {
    b.say("robot", built_in(Phrase::Automated), "help");
    b.say("well", built_in(Phrase::ThanksForAsking), "help");
    b.say("welcome", built_in(Phrase::Welcome), "more");
    let abilities = text_or(&converse.scope, Phrase::Abilities);
    b.say("abilities", abilities, "help");
    b.branch("repeat", &[("answer", "''", "help")], "again");
    let last_answer = parse("{ en: '{{ call.answer }}', es: '{{ call.answer }}' }");
    b.say("again", last_answer, "more");
    b.say("emergency", built_in(Phrase::Emergency), "emergency advice");
    let advice = Answer {
        query: Some(parse("'Who do I call in an emergency?'")),
        reword: false,
        ..answer(converse, true)
    };
    let then = converse.transfer.as_ref().map_or("offer", |_| "connecting");
    b.answer("emergency advice", advice, then, then);
    match &converse.scope {
        Some(scope) => b.say("scope", scope.clone(), "offer"),
        None => b.go_to("scope", b.link("offer")),
    }
}

/// Answers from the knowledge, and what follows with or without an answer.
fn add_answering(b: &mut Builder, converse: &Converse) {
    b.answer("answer", answer(converse, false), "answered", "unanswered");
    // Stored words can inform a request, but cannot carry it out.
    let after = [
        ("wish", "errand", "offer"),
        ("found", "partly", "offer"),
        ("found", "perhaps", "perhaps"),
        ("wish", "topic", "more"),
        ("asked", "false", "offer"),
    ];
    b.branch("answered", &after, "more");
    b.say("perhaps", built_in(Phrase::IfNotThat), "any more");
    let after = [
        ("asked", "false", "told"),
        ("wish", "errand", "told"),
        ("unanswered", "2", "unknown again"),
    ];
    b.branch("unanswered", &after, "unknown");
    b.say("unknown", built_in(Phrase::Unknown), "not found");
    b.say("unknown again", built_in(Phrase::UnknownAgain), "not found");
    let mut told = Say::fixed(built_in(Phrase::CannotDoThat));
    if converse.persona.is_some() {
        let ask = "'Acknowledge this in one short sentence. The caller said: {{ call.words }}'";
        (told.generate, told.otherwise) = (Some(parse(ask)), told.text.take());
    }
    let exits = [(Exit::Next, b.link("not found"))];
    b.add("told", Verb::Say(Shorthand(told)), exits);
    b.go_to("not found", b.exit_or(Exit::NotFound, "offer"));
}

/// A voicemail, a transfer, and the goodbye.
fn add_ways_out(b: &mut Builder, converse: &Converse) {
    let first = b.gather("message", converse, b.link("record"));
    b.go_to("message", first);
    let exits = [
        (Exit::Next, b.link("taken")),
        (Exit::Failed, b.link("more")),
    ];
    b.add("record", Verb::Message(parse("{ into: message }")), exits);
    b.say("taken", built_in(Phrase::MessageTaken), "more");

    b.say("nobody", built_in(Phrase::CannotTransfer), "offer");
    let first = match converse.transfer.clone() {
        Some(to) => {
            b.ask("offer person", Phrase::OfferTransfer, "offer person?");
            b.branch("offer person?", &offer_replies("person"), "route");
            b.say("connecting", built_in(Phrase::PuttingThrough), "transfer");
            let mode = Mode::Blind;
            let verb = Verb::Transfer(Shorthand(Transfer { to, mode }));
            b.add("transfer", verb, [(Exit::Failed, b.link("nobody"))]);
            b.gather("person", converse, b.link("connecting"))
        }
        None => {
            b.go_to("offer person", b.link("offer"));
            b.link("nobody")
        }
    };
    b.go_to("person", first);

    let say = Some(built_in(Phrase::Goodbye));
    b.add("bye", Verb::Hangup(Shorthand(Hangup { say })), []);
    b.go_to("done", b.exit_or(Exit::Next, "bye"));
}
