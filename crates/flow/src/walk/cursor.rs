//! Where a walk is: its flow and node, the side actions still to run, and where it may go back to.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::document::Flow;
use crate::hidden::NodeRole;
use crate::node::{Node, Verb};
use crate::yaml::Located;

/// How often a node may run with no word from the caller, if it speaks or acts and if it does not.
const MAX_VISITS: u32 = 25;
const MAX_SILENT_VISITS: u32 = 2_000;
const MAX_TOTAL_VISITS: u32 = 100_000;

/// A node of some flow.
pub(super) type FlowNode = (Arc<Flow>, usize);

/// A transfer that the caller has asked for, which runs in place of the node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detour {
    Operator,
    /// To whoever is on call.
    Urgent,
}

/// What the walk should do next.
pub(super) enum Next {
    EnterNode,
    RunVerb,
    End,
}

#[derive(Clone)]
pub(super) struct Cursor {
    flow: Arc<Flow>,
    /// `None` after the call, when there are only side actions to run.
    node: Option<usize>,
    is_entered: bool,
    /// `also` actions, which run before the node's own verb.
    side_actions: VecDeque<Arc<Node>>,
    running_side_action: Option<Arc<Node>>,
    detour: Option<(Detour, Arc<Node>)>,
    /// Flows whose intents and knowledge count here too.
    included: Vec<Arc<Flow>>,
    last_question: usize,
    /// The question to go back to when an included flow ends.
    return_to: Option<FlowNode>,
    /// The latest flow begun that has `after_call` work, which a hand-over does not cancel.
    after_call_flow: Option<Arc<Flow>>,
    /// Since the caller's last turn, by flow name and node.
    visits: HashMap<(String, usize), u32>,
    total_visits: u32,
    may_fall_back: bool,
}

impl Cursor {
    pub fn new(flow: Arc<Flow>) -> Cursor {
        Cursor {
            flow,
            node: Some(0),
            is_entered: false,
            side_actions: VecDeque::new(),
            running_side_action: None,
            detour: None,
            included: Vec::new(),
            last_question: 0,
            return_to: None,
            after_call_flow: None,
            visits: HashMap::new(),
            total_visits: 0,
            may_fall_back: true,
        }
    }

    pub fn flow(&self) -> &Arc<Flow> {
        &self.flow
    }

    pub fn node(&self) -> Option<usize> {
        self.node
    }

    /// The id that the author knows the node by. It is empty after the call.
    pub fn node_id(&self) -> &str {
        self.node.map_or("", |node| self.flow.id(node))
    }

    pub fn role(&self) -> NodeRole {
        (self.node).map_or(NodeRole::Authored, |node| self.flow.hidden.role(node))
    }

    /// The author's node that the present one is, or is a hidden part of.
    pub fn authored_node(&self) -> Option<&Node> {
        Some(&self.flow.nodes[self.flow.hidden.owner(self.node?)])
    }

    /// What is running: a side action, a detour, or else the node.
    pub fn current(&self) -> Arc<Node> {
        let detour = self.detour.as_ref().map(|(_, node)| node);
        let node = self.node.map(|node| &self.flow.nodes[node].value);
        let current = self.running_side_action.as_ref().or(detour).or(node);
        current.expect("a walk with nothing to run ends").clone()
    }

    pub fn advance(&mut self) -> Next {
        self.running_side_action = self.side_actions.pop_front();
        match self.running_side_action {
            None if self.node.is_none() => Next::End,
            None if !self.is_entered => Next::EnterNode,
            _ => Next::RunVerb,
        }
    }

    /// Counts a visit to the node. False if the flow is looping without listening.
    pub fn enter(&mut self) -> bool {
        let limit = match self.current().verbs().all(Verb::is_silent) {
            true => MAX_SILENT_VISITS,
            false => MAX_VISITS,
        };
        let key = (self.flow.name.clone(), self.node.unwrap_or_default());
        let visits = self.visits.entry(key).or_default();
        (*visits, self.total_visits) = (*visits + 1, self.total_visits + 1);
        self.is_entered = true;
        *visits <= limit && self.total_visits <= MAX_TOTAL_VISITS
    }

    pub fn reset_visits(&mut self) {
        self.visits.clear();
        self.total_visits = 0;
    }

    pub fn move_to(&mut self, node: usize) {
        (self.node, self.is_entered, self.detour) = (Some(node), false, None);
    }

    pub fn switch_flow(&mut self, flow: Arc<Flow>) {
        (self.flow, self.may_fall_back) = (flow, true);
    }

    /// Queues what the flow does as it begins, and notes any work that it leaves for after the call.
    pub fn begin_flow(&mut self, flow: &Arc<Flow>) {
        if flow.after_call.is_some() {
            self.after_call_flow = Some(flow.clone());
        }
        self.queue_side_actions(&flow.also);
    }

    pub fn after_call_flow(&self) -> Option<&Arc<Flow>> {
        self.after_call_flow.as_ref()
    }

    /// Leaves only these actions to run.
    pub fn begin_after_call(&mut self, flow: Arc<Flow>, actions: &[Located<Arc<Node>>]) {
        (self.flow, self.node, self.detour) = (flow, None, None);
        self.reset_visits();
        self.queue_side_actions(actions);
    }

    pub fn queue_side_actions(&mut self, actions: &[Located<Arc<Node>>]) {
        (self.side_actions).extend(actions.iter().map(|action| action.value.clone()));
    }

    pub fn is_in_side_action(&self) -> bool {
        self.running_side_action.is_some()
    }

    /// False if none was running.
    pub fn end_side_action(&mut self) -> bool {
        self.running_side_action.take().is_some()
    }

    pub fn drop_side_actions(&mut self) {
        (self.side_actions, self.running_side_action) = Default::default();
    }

    pub fn detour(&self) -> Option<Detour> {
        self.detour.as_ref().map(|(detour, _)| *detour)
    }

    pub fn begin_detour(&mut self, detour: Detour, transfer: Node) {
        self.detour = Some((detour, Arc::new(transfer)));
    }

    pub fn included(&self) -> &[Arc<Flow>] {
        &self.included
    }

    pub fn include(&mut self, flow: Arc<Flow>) {
        if self.included.iter().all(|known| known.name != flow.name) {
            self.included.push(flow);
        }
    }

    pub fn drop_included(&mut self) {
        (self.included, self.return_to) = Default::default();
    }

    /// Notes that the node asks a question, which an included flow may later come back to.
    pub fn note_question(&mut self) {
        self.last_question = self.node.unwrap_or_default();
    }

    /// Called before going into an included flow. The first one entered sets the way back.
    pub fn set_return_point(&mut self) {
        (self.return_to).get_or_insert((self.flow.clone(), self.last_question));
    }

    pub fn take_return_point(&mut self) -> Option<FlowNode> {
        self.return_to.take()
    }

    /// The flow's `fallback` node, unless it is used up or ruled out.
    pub fn fallback(&self) -> Option<usize> {
        let link = self.flow.fallback.as_ref().filter(|_| self.may_fall_back)?;
        self.flow.index_of(link)
    }

    /// A fallback that leads back to itself would hold a silent line for ever, so each use of it
    /// rules it out until the caller's next good answer.
    pub fn allow_fallback(&mut self, is_allowed: bool) {
        self.may_fall_back = is_allowed;
    }
}
