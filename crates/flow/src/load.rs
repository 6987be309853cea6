//! Loads a flow from its YAML: reads each node, refuses a flow with errors, and adds the hidden nodes.

use std::collections::HashSet;
use std::sync::Arc;

use crate::check::{Fault, Faults, check_steps, errors};
use crate::document::{FREEFORM, Flow, FlowMode};
use crate::node::{Node, Verb};
use crate::yaml::{Located, Tree, YamlError};
use crate::{converse, scripts};

const MAX_NODES: usize = 50_000;

fn unreadable(error: YamlError) -> Faults {
    Faults(vec![Fault::unreadable(None, error)])
}

impl Flow {
    /// Reads a flow, and refuses one that no call could be walked through. `default_name` serves if it has no name.
    pub fn parse(source: &str, default_name: &str) -> Result<Flow, Faults> {
        Flow::read(Tree::parse(source).map_err(unreadable)?, default_name)
    }

    /// As [`Flow::parse`], for a text that has been read as YAML.
    pub fn read(mut tree: Tree, default_name: &str) -> Result<Flow, Faults> {
        let start = tree.position;
        let refused = |message: &str| unreadable(YamlError::at(start, message));
        let written = tree.take_entries("nodes");
        if written.len() > MAX_NODES {
            let count = written.len();
            let message =
                format!("{count} nodes are more than the limit of {MAX_NODES}; split the flow");
            return Err(refused(&message));
        }
        let mut flow: Flow = tree.read().map_err(unreadable)?;
        let mut faults = Vec::new();
        for (id, node) in &written {
            let (position, id) = (id.position, id.text().unwrap_or_default());
            match node.read() {
                Ok(value) => _ = flow.nodes.insert(id.to_owned(), position.locate(value)),
                Err(error) => faults.push(Fault::unreadable(Some(id), error)),
            }
        }
        if flow.name.trim().is_empty() {
            flow.name = default_name.to_owned();
        }
        if faults.is_empty() {
            flow.choose_mode().map_err(refused)?;
            faults = errors(&flow);
        }
        if !faults.is_empty() {
            // Faults in steps would not stop it loading, but its author should hear of all at once.
            let reported: HashSet<_> = faults.iter().map(|fault| fault.node.clone()).collect();
            let more = check_steps(&flow).into_iter();
            faults.extend(more.filter(|fault| !reported.contains(&fault.node)));
            faults.sort_by_key(|fault| fault.position);
            return Err(Faults(faults));
        }
        let entry = flow.entry_nodes().first().map(|index| flow.id(*index));
        flow.start = entry.map(|id| flow.first_position().locate(id.to_owned()));
        flow.add_hidden_nodes();
        Ok(flow)
    }

    fn choose_mode(&mut self) -> Result<(), &'static str> {
        match (self.mode, self.freeform.take()) {
            (Some(FlowMode::Flow), _) | (None, None) => Ok(()),
            (Some(FlowMode::Freeform), None) => Err("`mode: freeform` needs a `freeform` section"),
            (None, Some(_)) if !self.nodes.is_empty() => {
                Err("with both `nodes` and `freeform`, choose `mode: flow` or `mode: freeform`")
            }
            (_, Some(Located { position, value })) => {
                let node = Node {
                    verb: Verb::Converse(Box::new(value)),
                    exits: Vec::new(),
                    also: Vec::new(),
                };
                let node = position.locate(Arc::new(node));
                self.nodes.insert(FREEFORM.to_owned(), node);
                self.start = Some(position.locate(FREEFORM.to_owned()));
                self.mode = Some(FlowMode::Freeform);
                Ok(())
            }
        }
    }

    fn add_hidden_nodes(&mut self) {
        for owner in 0..self.nodes.len() {
            let (id, node) = (self.id(owner), &self.nodes[owner]);
            let expansion = match &node.verb {
                Verb::Converse(converse) => converse::expand(id, node, converse),
                _ => scripts::expand(id, node),
            };
            self.hidden.add(&mut self.nodes, owner, expansion);
        }
    }
}
