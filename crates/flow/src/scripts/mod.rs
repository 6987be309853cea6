//! Expands a `staff` node, or a `message` that asks for details, into hidden nodes.
//!
//! Each is a script in the flow language, with three additions. A link to `<next` or `<failed` leaves by
//! that exit of the node. A node whose id starts with `!` is the [`StaffAction`] of that name. An answer
//! collected into `_x` goes to `call.x`, which is neither logged nor in the way of a flow's own variables.

use std::sync::Arc;

use indexmap::IndexMap;

use super::hidden::{Expansion, NodeRole, hidden_id};
use super::node::{Link, Node, Verb};
use super::verbs::{Detail, Message, StaffAction};
use super::yaml::{self, Located, Shorthand};

const STAFF: &str = include_str!("staff.yaml");
const MESSAGE: &str = include_str!("message.yaml");

type Script = IndexMap<String, Node>;

fn parse<T: serde::de::DeserializeOwned>(source: &str) -> T {
    yaml::from_str(source).expect("the scripts are tested")
}

/// Empty for any other node.
pub(super) fn expand(owner: &str, node: &Located<Arc<Node>>) -> Expansion {
    let script = match &node.verb {
        Verb::Staff(staff) => {
            let mut script: Script = parse(STAFF);
            if let (Verb::Collect(first), Some(prompt)) = (&mut script["open"].verb, &staff.prompt)
            {
                first.0.prompt = Some(prompt.clone());
            }
            script
        }
        Verb::Message(message) if message.asks_first() => message_script(message),
        _ => return Vec::new(),
    };
    let inside = |id: &str| Located {
        position: node.position,
        value: hidden_id(owner, id),
    };
    let goodbye = script.contains_key("bye").then(|| inside("bye"));
    let resolve = |link: Link| match link.value.strip_prefix('<') {
        None => Some(inside(&link.value)),
        Some(exit) => (node.link(parse(exit)).map(|(_, link)| link.clone())).or(goodbye.clone()),
    };
    let hide = |(id, mut inner): (String, Node)| {
        let exits = inner.exits.into_iter();
        inner.exits = Vec::from_iter(exits.filter_map(|(exit, to)| Some((exit, resolve(to)?))));
        match &mut inner.verb {
            Verb::Branch(edges) => {
                for edge in edges {
                    edge.position = node.position;
                    edge.value.next = edge.value.next.take().and_then(resolve);
                    edge.value.otherwise = edge.value.otherwise.take().and_then(resolve);
                }
            }
            Verb::Collect(Shorthand(collect)) => match collect.into.0.strip_prefix('_') {
                Some(name) => collect.into.0 = format!("call.{name}"),
                None => collect.gathers = true,
            },
            verb if let Some(name) = id.strip_prefix('!').and_then(|id| id.split(' ').next()) => {
                *verb = Verb::StaffAction(parse::<StaffAction>(name))
            }
            _ => {}
        }
        (hidden_id(owner, &id), NodeRole::Hidden, inner)
    };
    script.into_iter().map(hide).collect()
}

fn message_script(message: &Message) -> Script {
    let mut script: Script = parse(MESSAGE);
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
            script[id] = parse(skip);
        }
    }
    script
}
