//! A node: one verb, and the exits beside it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scalars::Name;
use super::template::{Template, Text};
use super::verbs::{self, Assignments, Edge, Fields};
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
            /// Only a hidden node of the staff's menu has one.
            Errand(verbs::Errand),
            $($verb($takes),)*
        }

        impl Verb {
            /// Its key in a flow file.
            pub fn name(&self) -> &'static str {
                match self {
                    Verb::GoTo => "next",
                    Verb::Errand(_) => "staff",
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
        struct Written {
            $($verb_key: Option<$takes>,)*
            $($exit_key: Option<Link>,)*
            /// Actions that run first, each time the node is entered.
            #[serde(default)]
            also: Vec<Marked<Arc<Node>>>,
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
        say: Say(Short<verbs::Say>),
        collect: Collect(Short<verbs::Collect>),
        branch: Branch(Vec<Marked<Edge>>),
        message: Message(Short<verbs::Message>),
        transfer: Transfer(Short<verbs::Transfer>),
        directory: Directory(Short<verbs::Find>),
        hangup: Hangup(Short<verbs::Hangup>),
        press: Press(Template),
        record: Record(Short<verbs::Record>),
        language: Language(String),
        set: Set(Assignments),
        append: Append(Assignments),
        increment: Increment(Assignments),
        delete: Delete(Names),
        answer: Answer(Short<verbs::Answer>),
        converse: Converse(Box<Short<verbs::Converse>>),
        extract: Extract(Fields),
        steer: Steer(Text),
        request: Request(Box<Short<verbs::Request>>),
        tool: Tool(Box<Short<verbs::Tool>>),
        mcp: Mcp(Box<Short<verbs::Tool>>),
        sms: Sms(Short<verbs::Sms>),
        email: Email(verbs::Email),
        notify: Notify(Short<verbs::Notify>),
        lookup: Lookup(verbs::Lookup),
        write: Write(verbs::Write),
        approve: Approve(Box<Short<verbs::Approve>>),
        run: Run(Short<verbs::Run>),
        handover: Handover(String),
        include: Include(String),
        staff: Staff(Short<verbs::Staff>),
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
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
pub struct Node {
    pub verb: Verb,
    pub exits: Vec<(Exit, Link)>,
    pub also: Vec<Marked<Arc<Node>>>,
}

impl TryFrom<Written> for Node {
    type Error = String;

    fn try_from(mut written: Written) -> Result<Node, String> {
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
            Exit::Failed if self.verb.acts() => self.link(Exit::Next),
            Exit::Refused if matches!(self.verb, Verb::Record(_)) => self.link(Exit::Next),
            _ => None,
        })
    }

    /// The side actions on it and on its edges.
    pub(super) fn sides(&self) -> impl Iterator<Item = &Marked<Arc<Node>>> {
        self.also
            .iter()
            .chain(self.verb.edges().iter().flat_map(|edge| &edge.also))
    }

    /// Its side actions' verbs, and then its own.
    pub(super) fn verbs(&self) -> impl Iterator<Item = &Verb> {
        self.sides().map(|side| &side.verb).chain([&self.verb])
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
