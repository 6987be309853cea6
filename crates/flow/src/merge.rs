//! Three-way merge of two people's changes to one version of a flow.
//!
//! Each step first gets one name in all three versions, and deleted steps are resolved. What is left is
//! merged value by value.

mod deletions;
mod describe;
mod identity;
mod insertions;
mod lists;
#[cfg(test)]
mod random_edits;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};
use similar::{MergeResolution, TextMerge};

use super::edit::{self, EditError, relink};
use super::outline;
use super::yaml::{Tree, splice};
pub(super) use lists::align;

/// Something that both sides changed differently, described for whoever must choose.
#[derive(Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Conflict {
    /// What [`merge`] is given, to take their side.
    pub id: String,
    pub about: String,
    pub mine: String,
    pub theirs: String,
}

/// The conflicts so far, and how each is to be resolved.
struct Conflicts<'a> {
    found: Vec<Conflict>,
    take_theirs: &'a [String],
    /// Each step's name in the base, by its name now. An id made of these stays the same whichever name is chosen.
    base_names: HashMap<String, String>,
    /// The steps that either side has renamed, and not just the merge, by their names now.
    renamed: HashSet<String>,
}

impl Conflicts<'_> {
    /// Records a conflict. True if their side is taken.
    fn resolve(&mut self, conflict: Conflict) -> bool {
        let is_theirs = self.take_theirs.contains(&conflict.id);
        self.found.push(conflict);
        is_theirs
    }

    fn base_name<'a>(&'a self, step: &'a str) -> &'a str {
        self.base_names.get(step).map_or(step, String::as_str)
    }
}

/// A text with the changes of both. In a conflict it takes mine, unless the conflict's id is in `take_theirs`.
pub fn merge(
    base: &str,
    mine: &str,
    theirs: &str,
    take_theirs: &[String],
) -> Result<(String, Vec<Conflict>), EditError> {
    let read = |source| edit::flow_value(&Tree::parse(source)?);
    let mut versions = [read(base)?, read(mine)?, read(theirs)?];
    let mut conflicts = Conflicts {
        found: Vec::new(),
        take_theirs,
        base_names: HashMap::new(),
        renamed: HashSet::new(),
    };
    let names = identity::common_names(&versions, &mut conflicts);
    let mut texts = [base, mine, theirs].map(str::to_owned);
    for ((version, text), names) in versions.iter_mut().zip(&mut texts).zip(&names) {
        if !names.is_empty() {
            relink::rename_nodes(version, names);
            *text = splice(text, version)?;
        }
    }
    let wanted = merge_values(versions, &mut conflicts);
    // Values decide what the flow is. Merging lines first only brings the comments of both.
    let text = splice(&merge_lines(&texts, true), &wanted)
        .or_else(|_| splice(&merge_lines(&texts, false), &wanted))
        .or_else(|_| splice(&texts[1], &wanted))?;
    Ok((text, conflicts.found))
}

fn merge_values(mut versions: [Value; 3], conflicts: &mut Conflicts) -> Value {
    let names_start = versions[1..].iter().any(|it| it.get("start").is_some());
    // Which step is first is merged like any other link, whether or not it is written.
    for version in &mut versions {
        if let (None, [entry]) = (version.get("start"), &outline::entry_nodes(version)[..]) {
            version["start"] = json!(entry);
        }
    }
    deletions::resolve(&mut versions, conflicts);
    let mut merged = values::merge(&versions, conflicts);
    if !names_start && let Some(start) = outline::text(&merged["start"]) {
        relink::remove(&mut merged, &[json!("start")]);
        if outline::entry_nodes(&merged) != [start.as_str()] {
            merged["start"] = json!(start);
        }
    }
    edit::put_graph_last(&mut merged);
    merged
}

/// Where lines conflict it takes mine, except that with `both`, what each added in one place is kept.
fn merge_lines([base, mine, theirs]: &[String; 3], both: bool) -> String {
    let lines = TextMerge::from_lines(base.as_str(), mine.as_str(), theirs.as_str());
    let mut text = String::new();
    for region in lines.regions() {
        let ours = region.ours_range().filter_map(|at| lines.ours_line(at));
        let others = region.theirs_range().filter_map(|at| lines.theirs_line(at));
        match region.resolution() {
            MergeResolution::Theirs => text.extend(others),
            _ if both && region.is_conflict() && region.base_range().is_empty() => {
                text.extend(others.chain(ours))
            }
            _ => text.extend(ours),
        }
    }
    text
}
