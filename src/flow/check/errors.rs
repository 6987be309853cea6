//! Faults with which a flow cannot run.

use super::{Fault, Report, Severity};
use crate::flow::condition::Condition;
use crate::flow::document::{Flow, Routing};
use crate::flow::node::{Link, Verb};
use crate::flow::verbs::{Collect, Input, Say};
use crate::flow::yaml::{is_language, nearest};
use crate::language::Expect;
use crate::site::dialable;

/// Each suggestion compares with every id, so a flow full of faults gets only the first few.
const MAX_SUGGESTIONS: usize = 20;

pub(in crate::flow) fn errors(flow: &Flow) -> Vec<Fault> {
    let mut report = Report::new(flow, Severity::Error);
    for (key, link) in [("start", &flow.start), ("fallback", &flow.fallback)] {
        link.iter().for_each(|link| report.link(None, key, link));
    }
    if !is_language(&flow.language) {
        report.at(
            None,
            flow.top(),
            format!(
                "`language: {}` is not a code such as `en` or `es`",
                flow.language
            ),
        );
    }
    if flow.start.is_none() {
        report.entry();
    }
    for (index, node) in flow.nodes.values().enumerate() {
        node.links()
            .for_each(|(label, link)| report.link(Some(index), &label, link));
        for (exit, link) in node
            .exits
            .iter()
            .filter(|(exit, _)| !node.verb.exits().contains(exit))
        {
            let exits: Vec<_> = node.verb.exits().iter().map(|exit| exit.name()).collect();
            let has = if exits.is_empty() {
                "it has none".to_owned()
            } else {
                format!("it has {}", exits.join(", "))
            };
            report.at(
                Some(index),
                link.mark,
                format!(
                    "`{}` has no `{}` exit; {has}",
                    node.verb.name(),
                    exit.name()
                ),
            );
        }
        report.edges(index, &node.verb);
        if let Some(say) = node.verb.say() {
            report.say(index, say);
        }
        match &node.verb {
            Verb::Collect(collect) => report.collect(index, collect),
            Verb::Transfer(transfer) => {
                if let Some(Err(error)) = transfer.to.literal().map(dialable) {
                    report.node(index, error.to_string());
                }
            }
            _ => {}
        }
    }
    report.finish()
}

impl Report<'_> {
    fn link(&mut self, node: Option<usize>, label: &str, link: &Link) {
        if self.flow.index_of(link).is_none() {
            let ids = self.flow.nodes.keys().map(String::as_str);
            let near = (self.faults.len() < MAX_SUGGESTIONS)
                .then(|| nearest(link, ids))
                .flatten();
            let hint = near
                .map(|near| format!("; did you mean `{near}`?"))
                .unwrap_or_default();
            self.at(
                node,
                link.mark,
                format!(
                    "`{label}` leads to `{}`, which is not a node{hint}",
                    link.value
                ),
            );
        }
    }

    fn entry(&mut self) {
        let entries: Vec<_> = self
            .flow
            .entries()
            .into_iter()
            .take(5)
            .map(|index| format!("`{}`", self.flow.id(index)))
            .collect();
        let message = match entries.len() {
            1 => return,
            0 if self.flow.nodes.is_empty() => "`nodes` is empty".to_owned(),
            0 => "no node is plainly the first; name it with `start`".to_owned(),
            _ => format!(
                "a call could begin at {}; name one with `start`",
                entries.join(" or ")
            ),
        };
        self.at(None, self.flow.top(), message);
    }

    fn edges(&mut self, index: usize, verb: &Verb) {
        let mut has_else = false;
        for (number, edge) in (1..).zip(verb.edges()) {
            let mut fault =
                |message: &str| self.at(Some(index), edge.mark, format!("edge {number} {message}"));
            match (&edge.when, &edge.next, &edge.otherwise) {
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
                self.at(Some(index), edge.mark, message);
            }
        }
    }

    fn say(&mut self, index: usize, say: &Say) {
        match (&say.text, &say.generate) {
            (Some(_), None) if say.otherwise.is_some() || !say.examples.is_empty() => {
                self.node(
                    index,
                    "`otherwise` and `examples` go with `generate`, not with `text`",
                );
            }
            (None, Some(_)) if self.flow.routing == Routing::Strict => {
                self.node(
                    index,
                    "`routing: strict` forbids `generate`; write the line out",
                );
            }
            (Some(_), None) | (None, Some(_)) => {}
            _ => self.node(index, "a line needs either `text` or `generate`"),
        }
    }

    fn collect(&mut self, index: usize, collect: &Collect) {
        let expect = Expect {
            kind: collect.kind,
            choices: collect.choices.clone(),
            ..Expect::default()
        };
        if collect.input == Input::Keys && !expect.accepts_keys() {
            self.node(
                index,
                "this type of answer cannot be keyed; remove `input: keys`",
            );
        }
        if [collect.length, collect.max_length].contains(&Some(0)) {
            self.node(index, "a length must be 1 or more");
        }
        if collect
            .length
            .zip(collect.max_length)
            .is_some_and(|(length, most)| length > most)
        {
            self.node(index, "`length` is more than `max_length`");
        }
        if collect.secret && collect.confirm == Some(true) {
            self.node(index, "a secret is never read back; remove `confirm`");
        }
    }
}
