//! The word graph: an NFA over words, built from patterns such as `thank you [very much] (sir|madam)`.

pub(super) type NodeId = usize;

/// The parts of an utterance, in order. Any may be left out and none comes twice, so constrained
/// decoding cannot loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Greeting,
    Response,
    /// The caller's words, as reported speech.
    Report,
    /// The author's words, several at a time, in the order in which they were added.
    Statement,
    Question,
    Thanks,
    Farewell,
}

impl Stage {
    const ALL: [Stage; 7] = [
        Stage::Greeting,
        Stage::Response,
        Stage::Report,
        Stage::Statement,
        Stage::Question,
        Stage::Thanks,
        Stage::Farewell,
    ];

    /// The node at which this part begins.
    pub const fn open(self) -> NodeId {
        2 * self as NodeId + 1
    }

    /// The node after its words, and before its punctuation.
    pub const fn done(self) -> NodeId {
        self.open() + 1
    }
}

/// Each node's edges. One without a word is an epsilon edge.
pub(super) struct WordGraph {
    edges: Vec<Vec<(Option<String>, NodeId)>>,
    /// Where the next statement to be added begins.
    next_statement: NodeId,
    /// Where an utterance could end, and with which punctuation.
    endings: Vec<(NodeId, &'static str)>,
    /// The first nodes of what must be said before the utterance ends.
    required: Vec<NodeId>,
}

impl WordGraph {
    /// The accepting node.
    pub const END: NodeId = 0;

    /// A graph with the stages and the punctuation between them, and no words yet.
    pub fn new() -> WordGraph {
        let mut graph = WordGraph {
            edges: vec![Vec::new(); Stage::Farewell.done() + 1],
            next_statement: Stage::Statement.open(),
            endings: Vec::new(),
            required: Vec::new(),
        };
        for pair in Stage::ALL
            .windows(2)
            .filter(|pair| pair[0] != Stage::Statement)
        {
            graph.path(pair[0].open(), "", pair[1].open());
        }
        for stage in Stage::ALL {
            graph.close(stage, stage.done());
        }
        graph
    }

    /// Adds what may follow once a stage's words have been said, at `from`.
    pub fn close(&mut self, stage: Stage, from: NodeId) {
        let (stop, pause) = match stage {
            Stage::Question => ("?", "?"),
            Stage::Report | Stage::Thanks => (".", "(.|,|[,] and)"),
            _ => (".", "(.|,)"),
        };
        self.endings.push((from, stop));
        if let Some(next) = Stage::ALL.get(stage as usize + 1) {
            self.path(from, pause, next.open());
        }
    }

    /// Permits or requires a statement after those so far. Returns its last node.
    pub fn add_statement(&mut self, pattern: &str, required: bool) -> NodeId {
        let start = self.next_statement;
        self.next_statement = self.node();
        match required {
            true => self.required.push(start),
            false => self.path(start, "", self.next_statement),
        }
        self.add_statement_at(start, pattern)
    }

    /// Permits a statement at one place only.
    pub fn add_statement_at(&mut self, from: NodeId, pattern: &str) -> NodeId {
        let done = self.after(from, pattern);
        self.endings.push((done, "(.|?)"));
        self.path(done, "(.|?|,|[,] (and|but))", self.next_statement);
        done
    }

    /// Makes a stage mandatory. It must have some wording.
    pub fn require(&mut self, stage: Stage) {
        self.edges[stage.open()].retain(|(_, to)| *to != stage.done() + 1);
        self.required.push(stage.open());
    }

    pub fn node(&mut self) -> NodeId {
        self.edges.push(Vec::new());
        self.edges.len() - 1
    }

    /// Permits a pattern as the whole of one stage.
    pub fn permit(&mut self, stage: Stage, pattern: &str) {
        match stage {
            Stage::Statement => _ = self.add_statement(pattern, false),
            _ => self.path(stage.open(), pattern, stage.done()),
        }
    }

    /// Joins two nodes by a pattern, in which `|` separates choices, `( )` groups and `[ ]` is optional.
    pub fn path(&mut self, from: NodeId, pattern: &str, to: NodeId) {
        let is_sign = |c: char| "()[]|".contains(c);
        let parts = pattern
            .split(' ')
            .flat_map(|part| part.split_inclusive(is_sign));
        let parts = parts.flat_map(|part| {
            let (word, sign) = part.split_at(part.trim_end_matches(is_sign).len());
            [word, sign]
        });
        self.choices(from, &mut parts.filter(|part| !part.is_empty()), to);
    }

    /// A new node that a pattern leads to.
    pub fn after(&mut self, from: NodeId, pattern: &str) -> NodeId {
        let to = self.node();
        self.path(from, pattern, to);
        to
    }

    fn choices<'a>(&mut self, from: NodeId, parts: &mut impl Iterator<Item = &'a str>, to: NodeId) {
        let mut at = from;
        while let Some(part) = parts.next().filter(|part| !matches!(*part, ")" | "]")) {
            if part == "|" {
                self.edges[at].push((None, to));
                at = from;
                continue;
            }
            let next = self.node();
            match part {
                "(" => self.choices(at, parts, next),
                "[" => {
                    self.edges[at].push((None, next));
                    self.choices(at, parts, next);
                }
                word => self.edges[at].push((Some(word.to_owned()), next)),
            }
            at = next;
        }
        self.edges[at].push((None, to));
    }

    /// Adds the endings, and drops the paths that reach none, so that whatever is begun can be finished.
    pub fn finish(&mut self) {
        self.path(self.next_statement, "", Stage::Question.open());
        let too_early = self.leading_to(self.required.clone());
        for (from, marks) in std::mem::take(&mut self.endings) {
            if !too_early[from] {
                self.path(from, marks, WordGraph::END);
            }
        }
        let finishes = self.leading_to(vec![WordGraph::END]);
        for edges in &mut self.edges {
            edges.retain(|(_, to)| finishes[*to]);
        }
    }

    /// For each node, whether it has a path to one of these.
    fn leading_to(&self, mut pending: Vec<NodeId>) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.edges.len()];
        for (from, edges) in self.edges.iter().enumerate() {
            edges.iter().for_each(|(_, to)| sources[*to].push(from));
        }
        let mut leads = vec![false; self.edges.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut leads[node], true) {
                pending.extend(&sources[node]);
            }
        }
        leads
    }

    pub fn start(&self) -> Vec<NodeId> {
        self.epsilon_closure(vec![Stage::Greeting.open()])
    }

    /// Where `word` leads from any of the nodes `at`.
    pub fn step(&self, at: &[NodeId], word: &str) -> Vec<NodeId> {
        let edges = at.iter().flat_map(|node| &self.edges[*node]);
        let taken = edges.filter(|(label, _)| label.as_deref() == Some(word));
        self.epsilon_closure(taken.map(|(_, to)| *to).collect())
    }

    pub fn words_from<'a>(&'a self, at: &[NodeId]) -> impl Iterator<Item = &'a str> {
        let edges = at.iter().flat_map(|node| &self.edges[*node]);
        edges.filter_map(|(word, _)| word.as_deref())
    }

    /// These nodes and all that they reach without a word.
    fn epsilon_closure(&self, mut pending: Vec<NodeId>) -> Vec<NodeId> {
        let mut seen = vec![false; self.edges.len()];
        let mut reached = Vec::new();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                reached.push(node);
                let free = self.edges[node].iter().filter(|(word, _)| word.is_none());
                pending.extend(free.map(|(_, to)| *to));
            }
        }
        reached
    }
}
