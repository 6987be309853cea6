//! Helpers that add the hidden nodes of a conversation, one kind of node each.

use std::sync::Arc;

use tipring_language::AnswerKind;

use crate::condition::Condition;
use crate::hidden::{Expansion, NodeRole, hidden_id};
use crate::node::{Exit, Link, Node, Verb};
use crate::phrases::Phrase;
use crate::scalars::Name;
use crate::template::Text;
use crate::verbs::{Answer, Collect, Converse, Edge, Say};
use crate::yaml::{self, Located, Shorthand};

pub fn parse<T: serde::de::DeserializeOwned>(source: &str) -> T {
    yaml::from_str(source).expect("every conversation is built from the same, tested text")
}

/// The condition that a variable under `call.` has a value.
pub fn is(var: &str, value: &str) -> Condition {
    parse(&format!("{{ var: call.{var}, equals: {value} }}"))
}

pub struct Builder<'a> {
    owner_id: &'a str,
    owner: &'a Located<Arc<Node>>,
    nodes: Expansion,
}

impl<'a> Builder<'a> {
    pub fn new(owner_id: &'a str, owner: &'a Located<Arc<Node>>) -> Self {
        Builder {
            owner_id,
            owner,
            nodes: Vec::new(),
        }
    }

    pub fn finish(self) -> Expansion {
        self.nodes
    }

    pub fn link(&self, id: &str) -> Link {
        let (position, value) = (self.owner.position, hidden_id(self.owner_id, id));
        Located { position, value }
    }

    /// The `converse` node's own link for an exit, or else a hidden node.
    pub fn exit_or(&self, exit: Exit, id: &str) -> Link {
        (self.owner.link(exit)).map_or_else(|| self.link(id), |(_, link)| link.clone())
    }

    pub fn add(&mut self, id: &str, verb: Verb, exits: impl Into<Vec<(Exit, Link)>>) {
        self.add_as(NodeRole::Hidden, id, verb, exits.into());
    }

    pub fn add_as(&mut self, role: NodeRole, id: &str, verb: Verb, exits: Vec<(Exit, Link)>) {
        let also = Vec::new();
        (self.nodes).push((self.link(id).value, role, Node { verb, exits, also }));
    }

    pub fn go_to(&mut self, id: &str, next: Link) {
        self.add(id, Verb::GoTo, [(Exit::Next, next)]);
    }

    pub fn say(&mut self, id: &str, text: Text, next: &str) {
        let verb = Verb::Say(Shorthand(Say::fixed(text)));
        self.add(id, verb, [(Exit::Next, self.link(next))]);
    }

    /// Listens for whatever the caller wants next.
    pub fn turn(&mut self, id: &str, prompt: Text, next: &str, no_input: Link) {
        let mut collect = Collect::asking(Name("call.words".to_owned()), AnswerKind::Text, prompt);
        collect.retries = Some(1);
        let exits = vec![
            (Exit::Next, self.link(next)),
            (Exit::NoInput, no_input),
            (Exit::NoMatch, self.link("message")),
        ];
        let verb = Verb::Collect(Shorthand(collect));
        self.add_as(NodeRole::ConverseTurn, id, verb, exits);
    }

    /// A turn with a built-in prompt, after which silence ends the call.
    pub fn ask(&mut self, id: &str, prompt: Phrase, next: &str) {
        self.turn(id, prompt.as_text(&[]), next, self.link("bye"));
    }

    pub fn edge(&self, when: Option<Condition>, to: &str) -> Located<Edge> {
        let value = Edge {
            when,
            next: Some(self.link(to)),
            otherwise: None,
            also: Vec::new(),
        };
        let position = self.owner.position;
        Located { position, value }
    }

    /// Each edge is a variable under `call.`, a value, and where to go if it has that value.
    pub fn branch(&mut self, id: &str, edges: &[(&str, &str, &str)], otherwise: &str) {
        let edges = (edges.iter()).map(|(var, value, to)| self.edge(Some(is(var, value)), to));
        let edges = edges.chain([self.edge(None, otherwise)]).collect();
        self.add(id, Verb::Branch(edges), []);
    }

    pub fn answer(&mut self, id: &str, answer: Answer, found: &str, not_found: &str) {
        let exits = [(Exit::Next, found), (Exit::NotFound, not_found)];
        let exits = exits.map(|(exit, to)| (exit, self.link(to)));
        self.add(id, Verb::Answer(Shorthand(answer)), exits);
    }

    /// Extracts each `gather` field from what has been said, asks for the rest, and goes on to `next`.
    /// Gives the way in.
    pub fn gather(&mut self, id: &str, converse: &Converse, mut next: Link) -> Link {
        if converse.gather.is_empty() {
            return next;
        }
        for (name, field) in converse.gather.iter().rev() {
            let (ask, kind) = (format!("{id} asks {}", name.0), field.kind(name));
            let prompt = field.prompt.clone().unwrap_or_else(|| match kind {
                AnswerKind::Name => Phrase::AskName.as_text(&[]),
                AnswerKind::Phone => Phrase::AskPhone.as_text(&[]),
                _ => Phrase::AskFor.as_text(&[&name.0.replace('_', " ")]),
            });
            let collect = Collect {
                choices: field.choices.clone(),
                prefer: field.prefer,
                gathers: true,
                ..Collect::asking(name.clone(), kind, prompt)
            };
            let exits = [Exit::Next, Exit::NoInput, Exit::NoMatch].map(|it| (it, next.clone()));
            self.add(&ask, Verb::Collect(Shorthand(collect)), exits);
            next = self.link(&ask);
        }
        let id = format!("{id} extracts");
        let verb = Verb::Extract(converse.gather.clone());
        self.add(&id, verb, [(Exit::Next, next)]);
        self.link(&id)
    }
}
