//! A property test that merges two random sets of edits. Each step and edge carries a tag, by which the test knows it.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::merge;
use super::tests::{edited, remove, rename, set, value};
use crate::outline::{self, text};

const BASE: &str = "start: greet
nodes:
  greet: { say: Hello., also: [steer: s1], next: ask }
  ask: { collect: { prompt: Which?, into: key }, also: [steer: s2], next: route, no_input: say }
  route:
    also: [steer: s3]
    branch:
      - { when: { var: key, equals: 1 }, next: sales, also: [steer: e1] }
      - { when: { var: key, equals: 2 }, next: say, also: [steer: e2] }
      - { else: end, also: [steer: e3] }
  sales: { transfer: '200', also: [steer: s4], failed: say }
  say: { say: Sorry., also: [steer: s5], next: end }
  end: { hangup: Bye., also: [steer: s6] }
";
const NAMES: [&str; 4] = ["welcome", "menu", "say_2", "transfer"];

/// What is done, to which step, with which of its links, and with what else.
type RandomEdit = (u8, usize, usize, usize);
/// Each thing that is true of a step or an edge, by its tag. A link's value is the tag that it leads to.
type Facts = BTreeMap<(String, String), String>;

fn tag(of: &Value) -> String {
    text(&of["also"][0]["steer"]).unwrap_or_default()
}

fn facts(source: &str) -> Facts {
    let (flow, mut facts) = (value(source), Facts::new());
    for (id, node) in outline::nodes(&flow) {
        let mut note =
            |of: &Value, what: &str, is: String| facts.insert((tag(of), what.into()), is);
        note(node, "name", id.clone());
        for link in outline::links(node)
            .iter()
            .filter(|link| !link.to.is_empty())
        {
            let to = flow["nodes"].get(&link.to).map(tag);
            let to = to.unwrap_or_else(|| panic!("`{id}` leads to no step:\n{source}"));
            match link.path.get(1).and_then(Value::as_u64) {
                Some(edge) => note(&node["branch"][edge as usize], "link", to),
                None => note(node, &format!("link {}", link.label), to),
            };
        }
        match outline::verb(node).unwrap() {
            (_, Value::Array(edges)) => (edges.iter().filter(|edge| edge.get("when").is_some()))
                .for_each(|edge| _ = note(edge, "when", edge["when"].to_string())),
            (_, other) => _ = note(node, "does", other.to_string()),
        }
    }
    facts
}

fn apply(source: &str, (what, step, link, other): RandomEdit, unique: &str) -> String {
    let flow = value(source);
    let ids = Vec::from_iter(outline::nodes(&flow).map(|(id, _)| id.as_str()));
    let (id, to) = (ids[step % ids.len()], ids[other % ids.len()]);
    let (node, also) = (&flow["nodes"][id], json!([{ "steer": unique }]));
    let links = outline::links(node);
    let link = links.get(link % links.len().max(1));
    let lead = |to: &str| {
        let path = Vec::from_iter(link?.path.iter().filter_map(text)).join(".");
        Some(set(&format!("{id}.{path}"), json!(to)))
    };
    let edits = match (what, outline::verb(node).unwrap()) {
        (0 | 1, _) => {
            let verb = if what == 0 { "say" } else { "transfer" };
            let numbered = (2..).map(|number| format!("{verb}_{number}"));
            let mut names = [verb.to_owned()].into_iter().chain(numbered);
            let new = names.find(|name| !ids.contains(&name.as_str())).unwrap();
            let mut step = json!({ verb: "100", "also": also });
            if let Some(link) = link.filter(|link| what == 0 && !link.to.is_empty()) {
                step["next"] = json!(link.to);
            }
            Vec::from_iter([set(&new, step)].into_iter().chain(lead(&new)))
        }
        (2, _) if !ids.contains(&NAMES[other % 4]) => vec![rename(id, NAMES[other % 4])],
        (3, _) => Vec::from_iter(lead(to)),
        (4, _) if ids.len() > 2 => vec![remove(id)],
        (5, (_, Value::Array(edges))) => {
            let mut edges = edges.clone();
            let edge =
                json!({ "when": { "var": "key", "equals": unique }, "next": to, "also": also });
            edges.insert(other % (edges.len() + 1), edge);
            vec![set(&format!("{id}.branch"), edges.into())]
        }
        (_, (_, Value::Array(edges))) => {
            let at = other % edges.len().max(1);
            let when = edges.get(at).and_then(|edge| edge.get("when"));
            Vec::from_iter(
                when.map(|_| set(&format!("{id}.branch.{at}.when.equals"), json!(unique))),
            )
        }
        (_, (verb, Value::Object(_))) => vec![set(&format!("{id}.{verb}.prompt"), json!(unique))],
        (_, (verb, _)) => vec![set(&format!("{id}.{verb}"), json!(unique))],
    };
    edited(source, &edits)
}

fn version(side: &str, moves: &[RandomEdit]) -> String {
    let moves = moves.iter().enumerate();
    moves.fold(BASE.to_owned(), |source, (at, it)| {
        apply(&source, *it, &format!("{side}{at}"))
    })
}

/// Whether a new step stands just where a deleted one did. But for its tag, that is the same as changing the old one.
fn replaces_a_step(source: &str) -> bool {
    let links = |source| {
        let flow = value(source);
        let from = outline::nodes(&flow).flat_map(|(_, node)| {
            let to = outline::links(node).into_iter();
            to.map(|link| (tag(node), tag(&flow["nodes"][link.to])))
        });
        Vec::from_iter(from)
    };
    let is_in = |source: &str, tag: &str| source.contains(&format!("steer: {tag}"));
    let emptied = links(BASE).into_iter().filter(|(_, to)| !is_in(source, to));
    let emptied = BTreeSet::from_iter(emptied.map(|(from, _)| from));
    // New steps go at the end of the file, which is where `say` was once `end` has gone.
    (!is_in(source, "s5") && !is_in(source, "s6"))
        || (links(source).iter()).any(|(from, to)| emptied.contains(from) && !is_in(BASE, to))
}

fn random_edits() -> impl Strategy<Value = Vec<RandomEdit>> {
    prop::collection::vec((0..7u8, 0..60usize, 0..60usize, 0..60usize), 1..5)
}

proptest! {
    #![proptest_config(tipring_testing::seeded(300))]

    #[test]
    fn a_merge_keeps_every_step_and_link_of_both_or_reports_a_conflict(mine in random_edits(), theirs in random_edits()) {
        let (mine, theirs) = (version("mine", &mine), version("theirs", &theirs));
        prop_assume!(!replaces_a_step(&mine) && !replaces_a_step(&theirs));
        let (source, conflicts) = merge(BASE, &mine, &theirs, &[]).unwrap();
        let all_theirs = Vec::from_iter(conflicts.iter().map(|conflict| conflict.id.clone()));
        let other_way = facts(&merge(BASE, &mine, &theirs, &all_theirs).unwrap().0);
        let [base, a, b, merged] = [BASE, &mine, &theirs, &source].map(facts);
        let shown = format!("\n{mine}\n{theirs}\n{source}\n{conflicts:?}");
        for key in BTreeSet::from_iter([&base, &a, &b].into_iter().flat_map(Facts::keys)) {
            let [was, a, b, now] = [&base, &a, &b, &merged].map(|facts| facts.get(key));
            if key.1 == "name" && was.is_none() {
                let is_kept = now.is_some() && other_way.contains_key(key);
                prop_assert!(is_kept, "the new step {key:?} is lost{shown}");
            }
            // What either has made must be there, and what one has removed and the other left must not.
            let mut wanted = Vec::from_iter([a, b].into_iter().filter(|it| it.is_some() && *it != was));
            if wanted.is_empty() {
                wanted.push(a.and(b));
            }
            for wanted in wanted.into_iter().filter(|_| conflicts.is_empty()) {
                let is_numbered = key.1 == "name" && now.zip(wanted).is_some_and(|(now, it)| now.starts_with(it));
                prop_assert!(now == wanted || is_numbered, "{key:?} is {now:?}, not {wanted:?}{shown}");
            }
        }
    }
}
