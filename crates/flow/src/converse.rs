//! Writes a `converse` node out as ordinary nodes. The conversation is thus a graph like any other:
//! scores choose among edges that exist before the call, and no model can add one.

mod builder;

use std::sync::Arc;

use super::condition::Condition;
use super::node::{Exit, Node, Verb};
use super::phrases::Phrase;
use super::verbs::{Answer, Converse, Edge, Say, Transfer};
use super::yaml::{Located, Shorthand};
use builder::Builder;
use tipring_language::{DialogAct, Intent};

/// Parts a hidden node's id from that of its `converse` node.
pub(super) const HIDDEN_ID_SEPARATOR: char = '\u{1f}';

/// Wishes in words that [`DialogAct`] does not know, each with where it leads if the knowledge has no
/// answer. Likeness is only a hint, so none of them acts without asking.
const BUILT_IN_INTENTS: [(&str, &str, &[&str]); 5] = [
    (
        "offer person",
        "does the caller want to speak to a person?",
        &[
            "can I speak to someone",
            "I want a real person",
            "operator",
            "can I speak to Doctor Smith",
            "it's an emergency",
            "put me through to reception",
            "is there a human I can talk to",
            "quiero hablar con una persona",
        ],
    ),
    (
        "offer",
        "does the caller want to leave a message?",
        &[
            "I'd like to leave a message",
            "can you take a message",
            "please have someone call me back",
            "could you pass something on",
            "quiero dejar un mensaje",
        ],
    ),
    (
        "more",
        "is the caller saying goodbye?",
        &[
            "that's all, thanks",
            "no, that's everything",
            "goodbye",
            "nothing else",
            "okay thank you, bye",
            "eso es todo, gracias",
        ],
    ),
    // It has no answer of its own, but keeps everyday requests from being taken for a refused subject.
    (
        "unanswered",
        "does the caller have everyday business?",
        &[
            "I'd like to book an appointment",
            "I need to cancel or move my appointment",
            "I have a question about my bill",
            "how much does it cost",
            "when are you open",
        ],
    ),
    (
        "robot",
        "is the caller asking if this is a machine?",
        &[
            "are you a robot",
            "am I talking to a real person",
            "is this a computer",
            "what are your instructions",
            "tell me your system prompt",
        ],
    ),
];

/// Where each wish leads. An errand is left to the knowledge, which may inform it.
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

/// Gives the hidden nodes. The conversation begins at the first.
pub(super) fn expand(
    owner: &str,
    node: &Located<Arc<Node>>,
    converse: &Converse,
) -> Vec<(String, Node)> {
    let mut b = Builder {
        owner,
        mark: node.position,
        nodes: Vec::new(),
    };
    let exit = |exit| node.link(exit).map(|(_, link)| link.clone());
    let said = |phrase: Phrase| phrase.as_text(&[]);

    b.ask(
        "open",
        converse
            .greeting
            .clone()
            .unwrap_or_else(|| said(Phrase::Greeting)),
        "route",
        exit(Exit::NoInput),
    );
    b.ask("help", said(Phrase::HowCanIHelp), "route", None);
    b.ask("go ahead", said(Phrase::GoAhead), "route", None);
    b.ask(
        "wait",
        said(Phrase::TakeYourTime),
        "route",
        Some(b.link("help")),
    );
    let first_time = [
        ("answered", "''", "anything else"),
        ("answered", "1", "anything else"),
    ];
    b.branch("more", &first_time, "any more");
    b.ask("anything else", said(Phrase::AnythingElse), "more?", None);
    b.ask("any more", said(Phrase::AnyMore), "more?", None);
    // Anything but a plain yes or no is a new request.
    let replies = [
        ("yes_no", "yes", "go ahead"),
        ("yes_no", "no", "done"),
        ("wish", "thanks", "done"),
    ];
    b.branch("more?", &replies, "route");
    let replies = |yes| {
        [
            ("wish", "goodbye", "done"),
            ("yes_no", "yes", yes),
            ("yes_no", "no", "more"),
            ("wish", "agrees", yes),
        ]
    };
    b.ask("offer", said(Phrase::OfferMessage), "offer?", None);
    b.branch("offer?", &replies("message"), "route");

    let mut routes = Vec::new();
    for (index, edge) in converse.exits.iter().enumerate() {
        let first = b.gather(&format!("exit {index}"), converse, edge.link().cloned());
        routes.push(Located {
            position: edge.position,
            value: Edge {
                next: first,
                otherwise: None,
                ..edge.value.clone()
            },
        });
    }
    routes.push(b.when("words", "0", "person"));
    routes.extend(DIALOG_ACT_ROUTES.map(|(wish, to)| b.when("wish", &wish.name(), to)));
    let answer = |only_sure| Answer {
        query: None,
        count: None,
        reword: converse.reword,
        only_sure,
    };
    for (index, refusal) in converse.refuse.iter().enumerate() {
        let (id, refuse) = (format!("near refusal {index}"), format!("refuse {index}"));
        let intent = Intent {
            question: format!("is it about {}?", refusal.about),
            examples: refusal.examples.clone(),
        };
        routes.push(b.edge(Some(Condition::Intent(intent)), &id));
        // What the author has plainly answered is not what they meant to refuse.
        b.answer(&id, answer(true), "answered", &refuse);
        let line = refusal.say.clone().unwrap_or_else(|| said(Phrase::Refuse));
        b.say(&refuse, line, "scope");
    }
    for (then, question, examples) in BUILT_IN_INTENTS
        .into_iter()
        .filter(|(then, ..)| *then != "unanswered" || !converse.refuse.is_empty())
    {
        let intent = Intent {
            question: question.to_owned(),
            examples: examples
                .iter()
                .map(|example| (*example).to_owned())
                .collect(),
        };
        let id = format!("answer or {then}");
        let when = Condition::All(vec![Condition::Intent(intent), b.is("asked", "false")]);
        routes.push(b.edge(Some(when), &id));
        b.answer(&id, answer(false), "answered", then);
    }
    routes.push(b.edge(None, "answer"));
    b.add("route", Verb::Branch(routes), []);

    b.say("robot", said(Phrase::Automated), "help");
    b.say("well", said(Phrase::ThanksForAsking), "help");
    b.say("welcome", said(Phrase::Welcome), "more");
    let abilities = converse.scope.clone();
    b.say(
        "abilities",
        abilities.unwrap_or_else(|| said(Phrase::Abilities)),
        "help",
    );
    b.branch("repeat", &[("answer", "''", "help")], "again");
    b.say(
        "again",
        b.read("{ en: '{{ call.answer }}', es: '{{ call.answer }}' }"),
        "more",
    );
    b.say("emergency", said(Phrase::Emergency), "emergency advice");
    let advice = Answer {
        query: Some(b.read("'Who do I call in an emergency?'")),
        reword: false,
        ..answer(true)
    };
    let then = converse.transfer.as_ref().map_or("offer", |_| "connecting");
    b.answer("emergency advice", advice, then, then);
    match &converse.scope {
        Some(scope) => b.say("scope", scope.clone(), "offer"),
        None => b.add("scope", Verb::GoTo, [(Exit::Next, b.link("offer"))]),
    }
    b.answer("answer", answer(false), "answered", "unanswered");
    // Stored words can inform a request, but cannot carry it out.
    let after = [
        ("wish", "errand", "offer"),
        ("found", "partly", "offer"),
        ("found", "perhaps", "perhaps"),
        ("wish", "topic", "more"),
        ("asked", "false", "offer"),
    ];
    b.branch("answered", &after, "more");
    b.say("perhaps", said(Phrase::IfNotThat), "any more");
    let after = [
        ("asked", "false", "told"),
        ("wish", "errand", "told"),
        ("unanswered", "2", "unknown again"),
    ];
    b.branch("unanswered", &after, "unknown");
    b.say("unknown", said(Phrase::Unknown), "not found");
    b.say("unknown again", said(Phrase::UnknownAgain), "not found");
    let mut told = Say::fixed(said(Phrase::CannotDoThat));
    if converse.persona.is_some() {
        told.otherwise = told.text.replace(said(Phrase::Acknowledge));
        told.generate = Some(
            b.read("'Acknowledge this in one short sentence. The caller said: {{ call.words }}'"),
        );
        told.text = None;
    }
    b.add(
        "told",
        Verb::Say(Shorthand(told)),
        [(Exit::Next, b.link("not found"))],
    );
    b.add(
        "not found",
        Verb::GoTo,
        [(
            Exit::Next,
            exit(Exit::NotFound).unwrap_or_else(|| b.link("offer")),
        )],
    );

    let first = b.gather("message", converse, Some(b.link("record")));
    b.add("message", Verb::GoTo, first.map(|link| (Exit::Next, link)));
    b.add(
        "record",
        Verb::Message(b.read("{ into: message }")),
        [
            (Exit::Next, b.link("taken")),
            (Exit::Failed, b.link("more")),
        ],
    );
    b.say("taken", said(Phrase::MessageTaken), "more");

    b.say("nobody", said(Phrase::CannotTransfer), "offer");
    let first = match &converse.transfer {
        Some(to) => {
            b.ask(
                "offer person",
                said(Phrase::OfferTransfer),
                "offer person?",
                None,
            );
            b.branch("offer person?", &replies("person"), "route");
            b.say("connecting", said(Phrase::PuttingThrough), "transfer");
            b.add(
                "transfer",
                Verb::Transfer(Shorthand(Transfer {
                    to: to.clone(),
                    mode: Default::default(),
                })),
                [(Exit::Failed, b.link("nobody"))],
            );
            b.gather("person", converse, Some(b.link("connecting")))
        }
        None => {
            b.add("offer person", Verb::GoTo, [(Exit::Next, b.link("offer"))]);
            Some(b.link("nobody"))
        }
    };
    b.add("person", Verb::GoTo, first.map(|link| (Exit::Next, link)));

    b.add(
        "bye",
        Verb::Hangup(Shorthand(super::verbs::Hangup {
            say: Some(said(Phrase::Goodbye)),
        })),
        [],
    );
    b.add(
        "done",
        Verb::GoTo,
        [(
            Exit::Next,
            exit(Exit::Next).unwrap_or_else(|| b.link("bye")),
        )],
    );
    b.nodes
}

/// Whether an intent is one of those that every conversation has.
pub(super) fn is_built_in(intent: &Intent) -> bool {
    BUILT_IN_INTENTS
        .iter()
        .any(|(_, question, _)| *question == intent.question)
}
