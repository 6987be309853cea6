//! Hidden nodes: `converse`, `staff` and a `message` with `ask` each run as several ordinary nodes, which are
//! added when the flow is read. Authors never see them.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::node::Node;
use crate::yaml::Located;

/// What a node is to the walk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NodeRole {
    Authored,
    /// A hidden node with no other role.
    Hidden,
    /// Where a conversation listens for whatever the caller wants next.
    ConverseTurn,
    /// The branch that routes those words, by the author's `exits`, dialog acts and intents.
    ConverseRouter,
}

impl NodeRole {
    pub fn is_hidden(self) -> bool {
        self != NodeRole::Authored
    }
}

/// The hidden nodes of one authored node, by id. It begins at the first.
pub(crate) type Expansion = Vec<(String, NodeRole, Node)>;

/// The id of a hidden node. Its control character keeps it apart from the author's ids.
pub(crate) fn hidden_id(owner: &str, name: &str) -> String {
    format!("{owner}\u{1f}{name}")
}

/// Which of a flow's nodes are hidden, and whose they are. Nodes are known by index.
#[derive(Debug, Default)]
pub(crate) struct HiddenNodes {
    owners_and_roles: HashMap<usize, (usize, NodeRole)>,
    first_by_owner: HashMap<usize, usize>,
}

impl HiddenNodes {
    pub fn add(
        &mut self,
        nodes: &mut IndexMap<String, Located<Arc<Node>>>,
        owner: usize,
        expansion: Expansion,
    ) {
        let position = nodes[owner].position;
        for (id, role, node) in expansion {
            let value = Arc::new(node);
            let (index, _) = nodes.insert_full(id, Located { position, value });
            self.owners_and_roles.insert(index, (owner, role));
            self.first_by_owner.entry(owner).or_insert(index);
        }
    }

    /// An authored node is its own owner.
    pub fn owner(&self, node: usize) -> usize {
        self.owners_and_roles.get(&node).map_or(node, |it| it.0)
    }

    pub fn role(&self, node: usize) -> NodeRole {
        (self.owners_and_roles.get(&node)).map_or(NodeRole::Authored, |it| it.1)
    }

    pub fn first(&self, owner: usize) -> Option<usize> {
        self.first_by_owner.get(&owner).copied()
    }
}
