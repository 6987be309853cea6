//! Tests of the three-way merge of flows.

use serde_json::{Value, json};

use super::{Conflict, merge};
use crate::Flow;
use crate::edit::{self, Edit};
use crate::yaml::Tree;

const DESK: &str = "name: desk
nodes:
  # First words.
  greet: { say: Hello., next: ask }
  ask: { collect: { prompt: Which?, into: key }, next: route }
  route:
    branch:
      - { when: { var: key, equals: 1 }, next: sales }
      - { when: { intent: 'does the caller need help?' }, next: help }
      - else: end
  sales: { say: Sales., next: end }
  help: { say: Help., next: end }
  end: { hangup: Bye. }
";

pub(super) fn value(source: &str) -> Value {
    Tree::parse(source).unwrap().to_json()
}

pub(super) fn edited(source: &str, edits: &[Value]) -> String {
    edit::edit(
        source,
        &serde_json::from_value::<Vec<Edit>>(json!(edits)).unwrap(),
    )
    .unwrap()
}

/// `path` is from `nodes`, with dots between its parts.
pub(super) fn set(path: &str, value: Value) -> Value {
    let part = |part: &str| part.parse::<u32>().map_or(json!(part), Value::from);
    let path = Vec::from_iter(format!("nodes.{path}").split('.').map(part));
    json!({ "do": "set", "path": path, "value": value })
}

pub(super) fn rename(id: &str, to: &str) -> Value {
    json!({ "do": "rename_node", "id": id, "to": to })
}

pub(super) fn remove(id: &str) -> Value {
    json!({ "do": "remove_node", "id": id })
}

fn say_after(from: &str, text: &str, then: &str) -> [Value; 2] {
    [
        set("say", json!({ "say": text, "next": then })),
        set(&format!("{from}.next"), json!("say")),
    ]
}

fn merged(mine: &[Value], theirs: &[Value], take_theirs: &[&str]) -> (Value, Vec<Conflict>) {
    let take_theirs = Vec::from_iter(take_theirs.iter().map(|id| id.to_string()));
    // One at a time, as the editor sends them.
    let [mine, theirs] = [mine, theirs]
        .map(|edits| (edits.chunks(1)).fold(DESK.to_owned(), |source, edit| edited(&source, edit)));
    let (source, conflicts) = merge(DESK, &mine, &theirs, &take_theirs).unwrap();
    assert!(source.contains("# First words."), "{source}");
    (value(&source), conflicts)
}

/// The steps of a merge that has no conflict and can run, whichever of the two merges.
fn clean(a: &[Value], b: &[Value]) -> [Value; 2] {
    [(a, b), (b, a)].map(|(mine, theirs)| {
        let (flow, conflicts) = merged(mine, theirs, &[]);
        assert_eq!(conflicts, []);
        Flow::parse(&flow.to_string(), "").unwrap();
        flow["nodes"].clone()
    })
}

/// What is said along `next`, from a step.
fn said(nodes: &Value, from: &str) -> Vec<String> {
    let steps = std::iter::successors(nodes.get(from), |node| nodes.get(node["next"].as_str()?));
    steps
        .filter_map(|node| Some(node.get("say").or(node.get("hangup"))?.as_str()?.to_owned()))
        .collect()
}

#[test]
fn new_steps_of_one_name_each_stay_in_their_place() {
    for texts in [["A.", "B."], ["Same.", "Same."]] {
        let a = say_after("greet", texts[0], "ask");
        for nodes in clean(&a, &say_after("sales", texts[1], "end")) {
            assert_eq!(said(&nodes, "greet"), ["Hello.", texts[0]]);
            assert_eq!(said(&nodes, "sales"), ["Sales.", texts[1], "Bye."]);
        }
    }
}

#[test]
fn the_same_new_step_in_the_same_place_is_one_step() {
    let same = say_after("sales", "A.", "end");
    for nodes in clean(&same, &same) {
        assert_eq!(nodes, value(&edited(DESK, &same))["nodes"]);
    }
}

#[test]
fn new_steps_on_one_link_both_run_in_the_order_chosen() {
    let [mine, theirs] = ["Mine.", "Theirs."].map(|text| say_after("sales", text, "end"));
    let (flow, conflicts) = merged(&mine, &theirs, &[]);
    assert_eq!(
        said(&flow["nodes"], "sales"),
        ["Sales.", "Mine.", "Theirs.", "Bye."]
    );
    assert_eq!(
        conflicts[0].mine,
        "“say_2” (Mine.) first, and then “say” (Theirs.)"
    );
    assert_eq!(
        conflicts[0].about,
        "You both added a step after the step “sales”"
    );
    let (flow, _) = merged(&mine, &theirs, &[&conflicts[0].id]);
    assert_eq!(
        said(&flow["nodes"], "sales"),
        ["Sales.", "Theirs.", "Mine.", "Bye."]
    );
}

#[test]
fn changes_to_the_edges_of_one_branch_merge() {
    let mut edges = value(DESK)["nodes"]["route"]["branch"].take();
    let added = json!({ "when": { "var": "key", "equals": 3 }, "next": "ask" });
    edges.as_array_mut().unwrap().insert(0, added.clone());
    edges[1]["when"]["equals"] = json!(7);
    edges[2]["when"]["intent"] = json!("is the caller stuck?");
    let b = [
        set("route.branch.0.next", json!("help")),
        set("route.branch.1.when.examples", json!(["it broke"])),
        set("route.branch.2.else", json!("sales")),
    ];
    for nodes in clean(&[set("route.branch", edges)], &b) {
        let expected = json!([
            added,
            { "when": { "var": "key", "equals": 7 }, "next": "help" },
            { "when": { "intent": "is the caller stuck?", "examples": ["it broke"] }, "next": "help" },
            { "else": "sales" },
        ]);
        assert_eq!(nodes["route"]["branch"], expected);
    }
}

#[test]
fn a_rename_merges_with_an_edit_and_a_new_link() {
    // The old name is used again, as the editor would for a new step.
    let a = [
        rename("sales", "shop"),
        set("sales", json!({ "say": "Other.", "next": "end" })),
        set("help.next", json!("sales")),
    ];
    let b = [
        set("sales.say", json!("We sell.")),
        set("ask.no_input", json!("sales")),
    ];
    for nodes in clean(&a, &b) {
        assert_eq!(said(&nodes, "shop"), ["We sell.", "Bye."]);
        assert_eq!(said(&nodes, "help"), ["Help.", "Other.", "Bye."]);
        assert_eq!(nodes["ask"]["no_input"], "shop");
    }
    let a = [
        rename("greet", "hi"),
        rename("ask", "menu"),
        set("menu.collect.prompt", json!("Well?")),
    ];
    for nodes in clean(&a, &[set("ask.collect.retries", json!(1))]) {
        assert_eq!(
            nodes["menu"]["collect"],
            json!({ "prompt": "Well?", "into": "key", "retries": 1 })
        );
    }
}

#[test]
fn a_step_is_known_after_its_words_and_both_its_links_have_changed() {
    let mut a = say_after("greet", "Before.", "ask").to_vec();
    a.extend([
        set("ask.collect.prompt", json!("Well?")),
        set("ask.next", json!("help")),
    ]);
    for nodes in clean(&a, &[set("ask.collect.retries", json!(1))]) {
        assert_eq!(
            nodes["ask"]["collect"],
            json!({ "prompt": "Well?", "into": "key", "retries": 1 })
        );
    }
}

#[test]
fn a_verb_merges_however_it_is_shortened() {
    let in_full = [set(
        "greet.say",
        json!({ "text": "Hello.", "interruptible": false }),
    )];
    for nodes in clean(&in_full, &[set("greet.say", json!("Hi."))]) {
        assert_eq!(
            nodes["greet"]["say"],
            json!({ "text": "Hi.", "interruptible": false })
        );
    }
}

#[test]
fn a_deleted_step_that_the_other_needs_is_asked_about() {
    let (mine, theirs) = ([set("ask.no_input", json!("help"))], [remove("help")]);
    let (kept, conflicts) = merged(&mine, &theirs, &[]);
    assert_eq!(
        conflicts[0].about,
        "They deleted the step “help”, and you linked to it"
    );
    assert_eq!(kept, value(&edited(DESK, &mine)));
    assert_eq!(
        merged(&mine, &theirs, &[&conflicts[0].id]).0,
        value(&edited(DESK, &theirs))
    );
}

#[test]
fn a_new_step_is_not_taken_for_the_deleted_one_whose_name_it_has() {
    let reused = [
        remove("help"),
        set("route.branch.1.next", json!("end")),
        set("help", json!({ "say": "New.", "next": "ask" })),
        set("greet.next", json!("help")),
    ];
    for nodes in clean(&reused, &[set("sales.say", json!("We sell."))]) {
        assert_eq!(nodes["help"]["say"], "New.");
    }
    let (flow, conflicts) = merged(&[set("help.say", json!("Old."))], &reused, &[]);
    assert_eq!(conflicts[0].mine, "Keep it, as “help_2”");
    assert_eq!(said(&flow["nodes"], "greet"), ["Hello.", "New."]);
    assert_eq!(said(&flow["nodes"], "help_2"), ["Old.", "Bye."]);
}

#[test]
fn conflicts_are_described_in_words() {
    let side = |name: &str, key: u32, to: &str| {
        [
            set("route.branch.0.when.equals", json!(key)),
            set("sales.next", json!(to)),
            rename("help", name),
            set("end.hangup", json!("Farewell.")),
        ]
    };
    let mut sides = [side("aid", 2, "ask"), side("support", 3, "greet")];
    sides[0][3] = set(
        "end",
        json!({ "transfer": { "to": "200", "mode": "warm" } }),
    );
    let (_, conflicts) = merged(&sides[0], &sides[1], &[]);
    let words = conflicts
        .iter()
        .map(|it| format!("{}: {} | {}", it.about, it.mine, it.theirs));
    assert_eq!(
        Vec::from_iter(words),
        [
            "You both renamed the step “help”: aid | support",
            "You both changed the step “route” › branch › the edge “key = 1” › the condition: If key = 2 | If key = 3",
            "You both changed the step “sales” › where it leads: The step “ask” | The step “greet”",
            "You both changed the step “end”: transfer (to: 200, mode: warm) | hangup: Farewell.",
        ]
    );
}
