//! A node: one verb, and the exits beside it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::condition::Condition;
use super::template::{Template, Text};
use super::verbs::{Assignments, Collect, Edge, Hangup, Message, Say, Transfer};
use super::yaml::{Marked, Short};

/// The id of another node.
pub type Link = Marked<String>;

/// Lists each verb and exit once, for the enums and for the keys that a node may hold.
macro_rules! node_keys {
    (verbs { $($verb_key:ident: $verb:ident($takes:ty),)* } exits { $($exit_key:ident: $exit:ident,)* }) => {
        /// What a node does.
        #[derive(Clone, Debug)]
        pub enum Verb {
            /// A node with only `next` goes there.
            GoTo,
            $($verb($takes),)*
        }

        impl Verb {
            /// Its key in a flow file.
            pub fn name(&self) -> &'static str {
                match self {
                    Verb::GoTo => "next",
                    $(Verb::$verb(_) => stringify!($verb_key),)*
                }
            }
        }

        /// A way out of a node.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Exit {
            $($exit,)*
        }

        impl Exit {
            /// Its key in a flow file.
            pub fn name(self) -> &'static str {
                match self {
                    $(Exit::$exit => stringify!($exit_key),)*
                }
            }
        }

        /// One verb, and the ids of the nodes that its exits lead to.
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        #[schemars(rename = "Node")]
        struct Written {
            $($verb_key: Option<$takes>,)*
            $($exit_key: Option<Link>,)*
        }

        impl Written {
            fn split(self) -> (Vec<Verb>, Vec<(Exit, Link)>) {
                let verbs = [$(self.$verb_key.map(Verb::$verb),)*];
                let exits = [$(self.$exit_key.map(|link| (Exit::$exit, link)),)*];
                (verbs.into_iter().flatten().collect(), exits.into_iter().flatten().collect())
            }
        }
    };
}

node_keys! {
    verbs {
        say: Say(Short<Say>),
        collect: Collect(Short<Collect>),
        branch: Branch(Vec<Marked<Edge>>),
        set: Set(Assignments),
        message: Message(Short<Message>),
        transfer: Transfer(Short<Transfer>),
        hangup: Hangup(Short<Hangup>),
    }
    exits {
        next: Next,
        no_input: NoInput,
        no_match: NoMatch,
        busy: Busy,
        no_answer: NoAnswer,
        failed: Failed,
    }
}

/// One step of a flow.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
pub struct Node {
    pub verb: Verb,
    pub exits: Vec<(Exit, Link)>,
}

impl TryFrom<Written> for Node {
    type Error = String;

    fn try_from(written: Written) -> Result<Node, String> {
        let (mut verbs, exits) = written.split();
        match &verbs[..] {
            [first, second, ..] => Err(format!(
                "a node has one verb, but this has `{}` and `{}`; give each a node",
                first.name(),
                second.name()
            )),
            [] if exits.is_empty() => {
                Err("a node needs a verb, such as `say` or `collect`".to_owned())
            }
            _ => Ok(Node {
                verb: verbs.pop().unwrap_or(Verb::GoTo),
                exits,
            }),
        }
    }
}

impl Node {
    /// The exit that is really taken for `exit`, once the defaults between exits are applied.
    pub fn link(&self, exit: Exit) -> Option<&(Exit, Link)> {
        let given = self.exits.iter().find(|(given, _)| *given == exit);
        given.or_else(|| match exit {
            Exit::Busy | Exit::NoAnswer => self.link(Exit::Failed),
            _ => None,
        })
    }

    /// Every link, with the label by which a test's coverage names it.
    pub fn links(&self) -> impl Iterator<Item = (String, &Link)> {
        let edges = self
            .verb
            .edges()
            .iter()
            .enumerate()
            .filter_map(|(index, edge)| Some((edge_label(index), edge.link()?)));
        edges.chain(
            self.exits
                .iter()
                .map(|(exit, link)| (exit.name().to_owned(), link)),
        )
    }
}

pub(super) fn edge_label(index: usize) -> String {
    format!("edge {}", index + 1)
}

impl Verb {
    /// The exits that it can leave by.
    pub fn exits(&self) -> &'static [Exit] {
        match self {
            Verb::GoTo | Verb::Say(_) | Verb::Set(_) | Verb::Branch(_) => &[Exit::Next],
            Verb::Collect(_) => &[Exit::Next, Exit::NoInput, Exit::NoMatch],
            Verb::Message(_) => &[Exit::Next, Exit::Failed],
            Verb::Transfer(_) => &[Exit::Busy, Exit::NoAnswer, Exit::Failed],
            Verb::Hangup(_) => &[],
        }
    }

    pub(super) fn edges(&self) -> &[Marked<Edge>] {
        match self {
            Verb::Branch(edges) => edges,
            _ => &[],
        }
    }

    /// The comparisons and intents on its edges.
    pub(super) fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.edges()
            .iter()
            .filter_map(|edge| edge.when.as_ref())
            .flat_map(Condition::leaves)
    }

    /// The line that it may have the language model word.
    pub(super) fn say(&self) -> Option<&Say> {
        match self {
            Verb::Say(say) => Some(say),
            _ => None,
        }
    }

    /// What it may speak word for word.
    pub(super) fn spoken(&self) -> Vec<&Text> {
        let texts = match self {
            Verb::Collect(collect) => [&collect.prompt, &None],
            Verb::Message(message) => [&message.prompt, &None],
            Verb::Hangup(hangup) => [&hangup.say, &None],
            other => other
                .say()
                .map_or([&None; 2], |say| [&say.text, &say.otherwise]),
        };
        texts.into_iter().flatten().collect()
    }

    /// Its templates, apart from those in conditions.
    pub fn templates(&self) -> Vec<&Template> {
        let texts = self
            .say()
            .map_or_else(|| self.spoken(), |say| say.texts().collect());
        let mut templates: Vec<_> = texts.into_iter().flat_map(Text::templates).collect();
        match self {
            Verb::Set(assignments) => {
                templates.extend(assignments.0.values().flat_map(|data| data.templates()))
            }
            Verb::Message(message) => templates.extend(&message.recipient),
            Verb::Transfer(transfer) => templates.push(&transfer.to),
            _ => {}
        }
        templates
    }
}
