//! Which of a branch's intents a caller's words express.

/// One thing that a caller may want.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Intent {
    /// The author's question, such as "does the caller want sales?".
    pub question: String,
    pub examples: Vec<String>,
}

/// The outcome of a contest between intents, by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// `sure` means clear enough to answer at once, without waiting for more words.
    Match {
        index: usize,
        sure: bool,
    },
    /// Two fit about equally; the better one is first.
    Between(usize, usize),
    None,
}
