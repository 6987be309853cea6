//! Writes out a `staff` node, and a `message` that asks for details, as ordinary hidden nodes.
//!
//! Each is a script in the flow language, with three additions. A link to `<next` or `<failed` leaves by
//! that exit of the node. A node whose id starts with `!` is the [`StaffAction`] of that name. An answer
//! collected into `_x` goes to `call.x`, which is neither logged nor in the way of a flow's own variables.

use std::sync::Arc;

use indexmap::IndexMap;

use super::converse::HIDDEN_ID_SEPARATOR;
use super::node::{Exit, Link, Node, Verb};
use super::verbs::{Detail, Message, StaffAction};
use super::yaml::{self, Located, Shorthand};

const STAFF: &str = include_str!("staff.yaml");
const MESSAGE: &str = include_str!("message.yaml");

type Script = IndexMap<String, Node>;

fn read<T: serde::de::DeserializeOwned>(source: &str) -> T {
    yaml::from_str(source).expect("the scripts are tested")
}

/// Gives the hidden nodes, if the node has any. It begins at the first.
pub(super) fn expand(owner: &str, node: &Located<Arc<Node>>) -> Vec<(String, Node)> {
    let script = match &node.verb {
        Verb::Staff(staff) => {
            let mut script: Script = read(STAFF);
            if let (Verb::Collect(first), Some(prompt)) = (&mut script["open"].verb, &staff.prompt)
            {
                first.0.prompt = Some(prompt.clone());
            }
            script
        }
        Verb::Message(message) if message.asks_first() => asking(message),
        _ => return Vec::new(),
    };
    let hidden = |id: &str| format!("{owner}{HIDDEN_ID_SEPARATOR}{id}");
    let has_goodbye = script.contains_key("bye");
    let place = |link: Link| {
        let inside = |id| Located {
            position: node.position,
            value: hidden(id),
        };
        match link.value.strip_prefix('<') {
            None => Some(inside(&link.value)),
            Some(exit) => {
                let given = node.link(read::<Exit>(exit)).map(|(_, link)| link.clone());
                given.or_else(|| has_goodbye.then(|| inside("bye")))
            }
        }
    };
    let placed = |(id, mut inner): (String, Node)| {
        inner.exits = inner
            .exits
            .into_iter()
            .filter_map(|(exit, link)| Some((exit, place(link)?)))
            .collect();
        match &mut inner.verb {
            Verb::Branch(edges) => edges.iter_mut().for_each(
                |Located {
                     position,
                     value: edge,
                 }| {
                    (*position, edge.next, edge.otherwise) = (
                        node.position,
                        edge.next.take().and_then(place),
                        edge.otherwise.take().and_then(place),
                    );
                },
            ),
            Verb::Collect(Shorthand(collect)) => match collect.into.0.strip_prefix('_') {
                Some(name) => collect.into.0 = format!("call.{name}"),
                None => collect.gathers = true,
            },
            verb if let Some(errand) = id.strip_prefix('!') => {
                *verb = Verb::StaffAction(read::<StaffAction>(
                    errand.split(' ').next().unwrap_or_default(),
                ))
            }
            _ => {}
        }
        (hidden(&id), inner)
    };
    script.into_iter().map(placed).collect()
}

fn asking(message: &Message) -> Script {
    let mut script: Script = read(MESSAGE);
    script["record"].verb = Verb::Message(Shorthand(Message {
        has_asked: true,
        ..message.clone()
    }));
    for (detail, id, skip) in [
        (Detail::Name, "name", "next: number"),
        (Detail::Number, "open", "next: name"),
        (Detail::Number, "number", "next: record"),
    ] {
        if !message.ask.contains(&detail) {
            script[id] = read(skip);
        }
    }
    script
}
