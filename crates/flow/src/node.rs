//! A flow's node: one verb, with its exits and side actions. Every verb and exit is listed here.
//!
//! This and `verbs` import each other, since a node holds a verb, whose edges hold side actions, which are nodes.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scalars::Name;
use super::template::{Template, Text};
use super::verbs::{self, Assignments, Edge, Fields};
use super::yaml::{Located, Shorthand};

/// The id of another node.
pub type Link = Located<String>;

/// Lists each verb and exit once, for the enums and for the keys that a node may hold.
macro_rules! node_keys {
    (verbs { $($verb_key:ident: $verb:ident($takes:ty),)* } exits { $($exit_key:ident: $exit:ident,)* }) => {
        /// What a node does.
        #[derive(Clone, Debug)]
        pub enum Verb {
            /// A node with only `next` goes there.
            GoTo,
            /// Only a hidden node of the staff's menu has one.
            StaffAction(verbs::StaffAction),
            $($verb($takes),)*
        }

        impl Verb {
            /// Its key in a flow file.
            pub fn name(&self) -> &'static str {
                match self {
                    Verb::GoTo => "next",
                    Verb::StaffAction(_) => "staff",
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
            pub(super) const NAMES: &[&str] = &[$(stringify!($exit_key),)*];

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
        struct RawNode {
            $($verb_key: Option<$takes>,)*
            $($exit_key: Option<Link>,)*
            /// Actions that run first, each time the node is entered.
            #[serde(default)]
            also: Vec<Located<Arc<Node>>>,
        }

        impl RawNode {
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
        say: Say(Shorthand<verbs::Say>),
        collect: Collect(Shorthand<verbs::Collect>),
        branch: Branch(Vec<Located<Edge>>),
        message: Message(Shorthand<verbs::Message>),
        transfer: Transfer(Shorthand<verbs::Transfer>),
        directory: Directory(Shorthand<verbs::Find>),
        hangup: Hangup(Shorthand<verbs::Hangup>),
        press: Press(Template),
        record: Record(Shorthand<verbs::Record>),
        language: Language(String),
        set: Set(Assignments),
        append: Append(Assignments),
        increment: Increment(Assignments),
        delete: Delete(Names),
        answer: Answer(Shorthand<verbs::Answer>),
        converse: Converse(Box<Shorthand<verbs::Converse>>),
        extract: Extract(Fields),
        steer: Steer(Text),
        request: Request(Box<Shorthand<verbs::Request>>),
        tool: Tool(Box<Shorthand<verbs::Tool>>),
        mcp: Mcp(Box<Shorthand<verbs::Tool>>),
        sms: Sms(Shorthand<verbs::Sms>),
        email: Email(verbs::Email),
        notify: Notify(Shorthand<verbs::Notify>),
        lookup: Lookup(verbs::Lookup),
        write: Write(verbs::Write),
        approve: Approve(Box<Shorthand<verbs::Approve>>),
        run: Run(Shorthand<verbs::Run>),
        handover: Handover(String),
        include: Include(String),
        staff: Staff(Shorthand<verbs::Staff>),
    }
    exits {
        next: Next,
        no_input: NoInput,
        no_match: NoMatch,
        not_found: NotFound,
        refused: Refused,
        busy: Busy,
        no_answer: NoAnswer,
        failed: Failed,
        parallel: Parallel,
    }
}

/// One variable, or a list of them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Names(#[schemars(with = "super::yaml::OneOrMany<Name>")] pub Vec<Name>);

/// One step of a flow.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "RawNode")]
#[schemars(with = "RawNode")]
pub struct Node {
    pub verb: Verb,
    pub exits: Vec<(Exit, Link)>,
    pub also: Vec<Located<Arc<Node>>>,
}

impl TryFrom<RawNode> for Node {
    type Error = String;

    fn try_from(mut written: RawNode) -> Result<Node, String> {
        let also = std::mem::take(&mut written.also);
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
                also,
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
            Exit::NoInput if matches!(self.verb, Verb::Directory(_)) => self.link(Exit::NotFound),
            Exit::Failed if self.verb.is_external_action() => self.link(Exit::Next),
            Exit::Refused if matches!(self.verb, Verb::Record(_)) => self.link(Exit::Next),
            _ => None,
        })
    }

    /// The side actions on it and on its edges.
    pub(super) fn side_actions(&self) -> impl Iterator<Item = &Located<Arc<Node>>> {
        self.also
            .iter()
            .chain(self.verb.edges().iter().flat_map(|edge| &edge.also))
    }

    /// Its side actions' verbs, and then its own.
    pub(super) fn verbs(&self) -> impl Iterator<Item = &Verb> {
        self.side_actions()
            .map(|side| &side.verb)
            .chain([&self.verb])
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
