//! The errors that stop a flow being loaded: broken links, exits that a verb lacks, and keys that conflict.

use std::sync::Arc;

use super::{Checker, Fault, Severity};
use crate::condition::Condition;
use crate::connectors::CONNECTORS;
use crate::document::{Flow, Routing};
use crate::node::{Exit, Link, Node, Verb};
use crate::verbs::{Collect, Input, Recording, Request, Say, Tool};
use crate::yaml::{Located, Position, is_language, nearest};
use tipring_language::Expect;
use tipring_site::dialable;

pub(crate) fn errors(flow: &Flow) -> Vec<Fault> {
    let mut checker = Checker::new(flow, Severity::Error);
    for (key, link) in [
        ("start", &flow.start),
        ("fallback", &flow.fallback),
        ("fax", &flow.fax),
    ] {
        link.iter()
            .for_each(|link| checker.check_link(None, key, link));
    }
    let undialable = flow
        .dial
        .as_deref()
        .map(dialable)
        .and_then(Result::err)
        .map(|error| format!("`dial`: {error}"));
    let forbidden = (flow.answer_anytime && flow.routing == Routing::Strict)
        .then(|| "`routing: strict` forbids `answer_anytime`".to_owned());
    let faults = [
        language_fault(&flow.language),
        undialable,
        forbidden,
        entry_fault(flow),
    ];
    for message in faults.into_iter().flatten() {
        checker.add(None, flow.first_position(), message);
    }
    for definition in flow.requests.values() {
        request_fault(&definition.request)
            .into_iter()
            .for_each(|message| checker.add(None, definition.position, message));
    }
    for side in flow.top_level_actions() {
        checker.check_side_action(None, side);
    }
    for (index, node) in flow.nodes.values().enumerate() {
        node.links()
            .for_each(|(label, link)| checker.check_link(Some(index), &label, link));
        for (exit, link) in node
            .exits
            .iter()
            .filter(|(exit, _)| *exit != Exit::Parallel && !node.verb.exits().contains(exit))
        {
            let exits: Vec<_> = node.verb.exits().iter().map(|exit| exit.name()).collect();
            let has = if exits.is_empty() {
                "it has none".to_owned()
            } else {
                format!("it has {}", exits.join(", "))
            };
            let (verb, exit) = (node.verb.name(), exit.name());
            let message = format!("`{verb}` has no `{exit}` exit; {has}");
            checker.add(Some(index), link.position, message);
        }
        checker.check_edges(index, &node.verb);
        checker.check_verb(Some(index), node.position, &node.verb);
        node.side_actions()
            .for_each(|side| checker.check_side_action(Some(index), side));
    }
    checker.finish()
}

impl Checker<'_> {
    fn check_link(&mut self, node: Option<usize>, label: &str, link: &Link) {
        if self.flow.index_of(link).is_none() {
            let near = self.suggest(link, self.flow.nodes.keys());
            let hint = near.map_or(String::new(), |near| format!("; did you mean `{near}`?"));
            let to = &link.value;
            let message = format!("`{label}` leads to `{to}`, which is not a node{hint}");
            self.add(node, link.position, message);
        }
    }

    fn check_side_action(&mut self, node: Option<usize>, side: &Located<Arc<Node>>) {
        if side.verb.controls_call() {
            let verb = side.verb.name();
            let message = format!("`{verb}` cannot be under `also`; give it a node");
            self.add(node, side.position, message);
        } else if !side.exits.is_empty() || !side.also.is_empty() {
            let message = "an action under `also` is one verb, with no exits";
            self.add(node, side.position, message);
        }
        self.check_verb(node, side.position, &side.verb);
    }

    fn check_edges(&mut self, index: usize, verb: &Verb) {
        let mut has_else = false;
        for (number, edge) in (1..).zip(verb.edges()) {
            let mut fault = |message: &str| {
                let message = format!("edge {number} {message}");
                self.add(Some(index), edge.position, message)
            };
            match (&edge.when, &edge.next, &edge.otherwise) {
                (None, ..) if matches!(verb, Verb::Converse(_)) => {
                    fault("needs `when`; a conversation ends by `next`")
                }
                (_, Some(_), None) => {}
                (None, None, Some(_)) if !std::mem::replace(&mut has_else, true) => {}
                (None, None, Some(_)) => fault("is a second `else`"),
                _ => fault("must be `when` with `next`, a bare `next`, or `else` alone"),
            }
            let has_intent = edge
                .when
                .iter()
                .flat_map(Condition::leaves)
                .any(|leaf| matches!(leaf, Condition::Intent(_)));
            if has_intent && self.flow.routing == Routing::Strict {
                let to = edge.link().map_or("", |link| link.as_str());
                let message = format!(
                    "edge {number}, to `{to}`, uses an `intent`, which `routing: strict` forbids; compare a variable"
                );
                self.add(Some(index), edge.position, message);
            }
        }
    }

    fn check_verb(&mut self, node: Option<usize>, position: Position, verb: &Verb) {
        let number_fault = |to: &crate::Template| {
            to.literal()
                .map(dialable)?
                .err()
                .map(|error| format!("`to`: {error}"))
        };
        let target_fault = |to: &crate::Template| {
            let is_name = |to: &str| to.trim().starts_with(char::is_alphabetic);
            number_fault(to).filter(|_| !to.literal().is_some_and(is_name))
        };
        let own = match verb {
            Verb::Collect(collect) => collect_fault(collect).map(str::to_owned),
            Verb::Transfer(transfer) => target_fault(&transfer.to),
            Verb::Converse(converse) => converse.transfer.as_ref().and_then(target_fault),
            Verb::Sms(sms) => sms.to.as_ref().and_then(number_fault),
            Verb::Request(request) => request_fault(request),
            Verb::Tool(tool) => tool_fault(self.flow, tool),
            Verb::Language(language) => language_fault(language),
            Verb::Email(email) if email.to.is_empty() => Some("`to` is empty".to_owned()),
            Verb::Answer(answer)
                if answer.count.is_some_and(|count| !(1..=10).contains(&count)) =>
            {
                Some("`count` must be from 1 to 10".to_owned())
            }
            Verb::Record(record)
                if record.consent.is_some() && record.action == Recording::Pause =>
            {
                Some("pausing needs no `consent`".to_owned())
            }
            _ => None,
        };
        let model_key = match verb {
            Verb::Converse(_) | Verb::Include(_) | Verb::Extract(_) => Some(verb.name()),
            _ if verb.fields().is_some() => Some("fill"),
            Verb::Answer(answer) => answer.reword.then_some("reword"),
            _ => verb.generates().then_some("generate"),
        };
        let strict = model_key
            .filter(|_| self.flow.routing == Routing::Strict)
            .map(|key| format!("`routing: strict` forbids `{key}`, which leaves it to a model"));
        let greeting = verb.say().and_then(greeting_fault);
        let say = verb.say().and_then(say_fault).map(str::to_owned);
        for message in [own, strict, greeting, say].into_iter().flatten() {
            self.add(node, position, message);
        }
    }
}

fn entry_fault(flow: &Flow) -> Option<String> {
    let entries: Vec<_> = flow
        .entry_nodes()
        .into_iter()
        .take(5)
        .map(|index| format!("`{}`", flow.id(index)))
        .collect();
    match entries.len() {
        _ if flow.nodes.is_empty() => Some("a flow needs `nodes` or `freeform`".to_owned()),
        _ if flow.start.is_some() => None,
        0 => Some("no node is plainly the first; name it with `start`".to_owned()),
        1 => None,
        _ => Some(format!(
            "a call could begin at {}; name one with `start`",
            entries.join(" or ")
        )),
    }
}

fn language_fault(language: &str) -> Option<String> {
    (!is_language(language))
        .then(|| format!("`{language}` is not a language code such as `en` or `es`"))
}

fn greeting_fault(say: &Say) -> Option<String> {
    match say.greeting.as_deref()? {
        _ if say.text.is_none() => {
            Some("`greeting` needs `text`, which is said until staff replace it".to_owned())
        }
        name => tipring_site::check_greeting_name(name).err(),
    }
}

fn say_fault(say: &Say) -> Option<&'static str> {
    match (&say.text, &say.generate) {
        (Some(_), None) if say.otherwise.is_some() || !say.examples.is_empty() => {
            Some("`otherwise` and `examples` go with `generate`, not with `text`")
        }
        (Some(_), None) | (None, Some(_)) => None,
        _ => Some("a line needs either `text` or `generate`"),
    }
}

fn collect_fault(collect: &Collect) -> Option<&'static str> {
    let expect = Expect {
        kind: collect.kind,
        choices: collect.choices.clone(),
        ..Expect::default()
    };
    if collect.input == Input::Keys && !expect.accepts_keys() {
        Some("this type of answer cannot be keyed; remove `input: keys`")
    } else if [collect.length, collect.max_length].contains(&Some(0)) {
        Some("a length must be 1 or more")
    } else if collect
        .length
        .zip(collect.max_length)
        .is_some_and(|(length, max)| length > max)
    {
        Some("`length` is more than `max_length`")
    } else {
        (collect.secret && collect.confirm == Some(true))
            .then_some("a secret is never read back; remove `confirm`")
    }
}

fn request_fault(request: &Request) -> Option<String> {
    let bodies = [
        request.json.is_some(),
        request.form.is_some(),
        request.body.is_some(),
    ];
    (bodies.iter().filter(|given| **given).count() > 1)
        .then(|| "a request has one of `json`, `form` and `body`".to_owned())
}

fn tool_fault(flow: &Flow, tool: &Tool) -> Option<String> {
    let Some(definition) = flow.definition(&tool.name) else {
        let known = flow.requests.keys().chain(CONNECTORS.keys());
        let near = nearest(&tool.name, known.map(String::as_str)).unwrap_or_default();
        return Some(format!(
            "`{}` is not under `requests`, and is no connector; did you mean `{near}`?",
            tool.name
        ));
    };
    let given: Vec<_> = tool.with.0.keys().chain(tool.fill.keys()).collect();
    let known: Vec<_> = definition.needs.iter().chain(&definition.takes).collect();
    if let Some(unknown) = given.iter().find(|name| !known.contains(name)) {
        let known: Vec<_> = known.iter().map(|name| name.0.as_str()).collect();
        return Some(format!(
            "`{}` has no parameter `{}`; it has: {}",
            tool.name,
            unknown.0,
            known.join(", ")
        ));
    }
    definition
        .needs
        .iter()
        .find(|name| !given.contains(name))
        .map(|name| format!("`{}` needs `{}`, under `with` or `fill`", tool.name, name.0))
}
