//! Makes the hidden nodes of a conversation.

use super::HIDDEN_ID_SEPARATOR;
use crate::condition::Condition;
use crate::node::{Exit, Link, Node, Verb};
use crate::phrases::Phrase;
use crate::scalars::Name;
use crate::template::Text;
use crate::verbs::{Answer, Collect, Converse, Edge, Say};
use crate::yaml::{self, Located, Position, Shorthand};
use tipring_language::Kind;

pub struct Builder<'a> {
    pub owner: &'a str,
    pub mark: Position,
    pub nodes: Vec<(String, Node)>,
}

impl Builder<'_> {
    pub fn link(&self, id: &str) -> Link {
        Located {
            position: self.mark,
            value: format!("{}{HIDDEN_ID_SEPARATOR}{id}", self.owner),
        }
    }

    pub fn read<T: serde::de::DeserializeOwned>(&self, source: &str) -> T {
        yaml::from_str(source).expect("every conversation is built from the same, tested text")
    }

    pub fn add(&mut self, id: &str, verb: Verb, exits: impl IntoIterator<Item = (Exit, Link)>) {
        self.nodes.push((
            self.link(id).value,
            Node {
                verb,
                exits: exits.into_iter().collect(),
                also: Vec::new(),
            },
        ));
    }

    pub fn edge(&self, when: Option<Condition>, to: &str) -> Located<Edge> {
        Located {
            position: self.mark,
            value: Edge {
                when,
                next: Some(self.link(to)),
                otherwise: None,
                also: Vec::new(),
            },
        }
    }

    pub fn say(&mut self, id: &str, text: Text, next: &str) {
        self.add(
            id,
            Verb::Say(Shorthand(Say::fixed(text))),
            [(Exit::Next, self.link(next))],
        );
    }

    pub fn ask(&mut self, id: &str, prompt: Text, next: &str, silent: Option<Link>) {
        let collect = Collect {
            retries: Some(1),
            ..Collect::asking(Name("call.words".to_owned()), Kind::Text, prompt)
        };
        let silent = silent.unwrap_or_else(|| self.link("bye"));
        self.add(
            id,
            Verb::Collect(Shorthand(collect)),
            [
                (Exit::Next, self.link(next)),
                (Exit::NoInput, silent),
                (Exit::NoMatch, self.link("message")),
            ],
        );
    }

    /// An edge that is taken when one of the call's variables has a value.
    pub fn when(&self, var: &str, value: &str, to: &str) -> Located<Edge> {
        self.edge(Some(self.is(var, value)), to)
    }

    pub fn is(&self, var: &str, value: &str) -> Condition {
        self.read(&format!("{{ var: call.{var}, equals: {value} }}"))
    }

    /// Takes the first of the edges that holds, and else goes to `otherwise`.
    pub fn branch(&mut self, id: &str, edges: &[(&str, &str, &str)], otherwise: &str) {
        let edges = edges
            .iter()
            .map(|(var, value, to)| self.when(var, value, to));
        let edges = edges.chain([self.edge(None, otherwise)]).collect();
        self.add(id, Verb::Branch(edges), []);
    }

    pub fn answer(&mut self, id: &str, answer: Answer, found: &str, not_found: &str) {
        let exits = [(Exit::Next, found), (Exit::NotFound, not_found)];
        let exits = exits.map(|(exit, to)| (exit, self.link(to)));
        self.add(id, Verb::Answer(Shorthand(answer)), exits);
    }

    /// Takes each field from what has been said, asks for the rest, and goes on to `then`. Gives the way in.
    pub fn gather(&mut self, id: &str, converse: &Converse, then: Option<Link>) -> Option<Link> {
        let mut next = then?;
        for (name, field) in converse.gather.iter().rev() {
            let ask = format!("{id} asks {}", name.0);
            let kind = field.kind(name);
            let prompt = field.prompt.clone().unwrap_or_else(|| match kind {
                Kind::Name => Phrase::AskName.as_text(&[]),
                Kind::Phone => Phrase::AskPhone.as_text(&[]),
                _ => Phrase::AskFor.as_text(&[&name.0.replace('_', " ")]),
            });
            let collect = Collect {
                choices: field.choices.clone(),
                prefer: field.prefer,
                gathers: true,
                ..Collect::asking(name.clone(), kind, prompt)
            };
            self.add(
                &ask,
                Verb::Collect(Shorthand(collect)),
                [Exit::Next, Exit::NoInput, Exit::NoMatch].map(|exit| (exit, next.clone())),
            );
            next = self.link(&ask);
        }
        if converse.gather.is_empty() {
            return Some(next);
        }
        let extract = format!("{id} extracts");
        self.add(
            &extract,
            Verb::Extract(converse.gather.clone()),
            [(Exit::Next, next)],
        );
        Some(self.link(&extract))
    }
}
