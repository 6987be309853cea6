//! Joins two people's changes to one version of a flow.

use serde::Serialize;
use serde_json::Value;
use similar::{MergeResolution, TextMerge};

use super::yaml::{Tree, YamlError, splice};

/// A value that both changed, each in their own way. `None` is a value removed.
#[derive(Debug, PartialEq, Serialize)]
pub struct Clash {
    pub path: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mine: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theirs: Option<Value>,
}

/// Gives a text with the changes of both. Where they clash it has mine.
pub fn merge(base: &str, mine: &str, theirs: &str) -> Result<(String, Vec<Clash>), YamlError> {
    let value = |source| Tree::parse(source).map(|tree| tree.value());
    let (mut clashes, values) = (Vec::new(), [value(base)?, value(mine)?, value(theirs)?]);
    let wanted =
        join(values.each_ref().map(Some), &mut Vec::new(), &mut clashes).unwrap_or_default();
    // Values decide what the flow is. Merging lines first only brings the comments of both.
    let text = splice(&join_lines(base, mine, theirs, true), &wanted)
        .or_else(|_| splice(&join_lines(base, mine, theirs, false), &wanted))
        .or_else(|_| splice(mine, &wanted))?;
    Ok((text, clashes))
}

/// Where lines clash it takes mine, except that with `both`, what each added in one place is kept.
fn join_lines(base: &str, mine: &str, theirs: &str, both: bool) -> String {
    let (lines, mut text) = (TextMerge::from_lines(base, mine, theirs), String::new());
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

fn join(
    [base, mine, theirs]: [Option<&Value>; 3],
    path: &mut Vec<Value>,
    clashes: &mut Vec<Clash>,
) -> Option<Value> {
    if base == mine {
        return theirs.cloned();
    }
    match (mine, theirs) {
        _ if theirs == base || theirs == mine => return mine.cloned(),
        // Two new nodes of one name are not halves of one node.
        (Some(Value::Object(a)), Some(Value::Object(b)))
            if base.map_or(path.len() < 2, Value::is_object) =>
        {
            let keys = a.keys().chain(b.keys().filter(|key| !a.contains_key(*key)));
            let entries = keys.filter_map(|key| {
                path.push(key.as_str().into());
                let joined = join(
                    [base.and_then(|base| base.get(key)), a.get(key), b.get(key)],
                    path,
                    clashes,
                );
                path.pop();
                Some((key.clone(), joined?))
            });
            return Some(Value::Object(entries.collect()));
        }
        (Some(Value::Array(a)), Some(Value::Array(b))) => {
            let was = base
                .and_then(Value::as_array)
                .map_or(&[][..], Vec::as_slice);
            // A position is two numbers, and not a list that grows.
            if path.first().is_none_or(|key| key != "layout")
                && let Some(joined) = join_lists(was, a, b)
            {
                return Some(Value::Array(joined));
            }
        }
        _ => {}
    }
    clashes.push(Clash {
        path: path.clone(),
        mine: mine.cloned(),
        theirs: theirs.cloned(),
    });
    mine.cloned()
}

/// `None` if both changed the same items. What both added in one place is all kept.
fn join_lists(base: &[Value], mine: &[Value], theirs: &[Value]) -> Option<Vec<Value>> {
    let [base, mine, theirs] = [base, mine, theirs].map(|items| {
        items
            .iter()
            .map(|item| format!("{item}\n"))
            .collect::<String>()
    });
    let lines = TextMerge::from_lines(&base, &mine, &theirs);
    if lines
        .conflicts()
        .any(|region| !region.base_range().is_empty())
    {
        return None;
    }
    (join_lines(&base, &mine, &theirs, true).lines())
        .map(|item| serde_json::from_str(item).ok())
        .collect()
}
