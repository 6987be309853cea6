//! Tests that the editor's changes leave the rest of a flow's text as it was.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::RECEPTION;
use crate::edit::{self, Edit};
use crate::yaml::{Tree, splice};
use crate::{Flow, Outline, merge};

const BY_HAND: &str = r#"# The front desk.
name: desk   # as routed

nodes:
  # First words.
  greet:
    say: |
      Café № 1.
      # Not a comment.
    next: ask # on

  ask: { collect: { into: code, choices: [0123, no, 1.50, 'it''s'] },   next: route }  # keyed
  route:
    branch:
    # Staff.
    - when: { var: code, equals: 0123 }
      next: end # theirs
    # The rest.
    - when: {intent: "wants \"out\"?", examples: bye}
      next: "end"
    - else: ask
  idle: {
    say: no,  # so
    next: end,
  }
  end:
    hangup:
# The end.
"#;

fn value(source: &str) -> Value {
    Tree::parse(source).unwrap().to_json()
}

fn edited(source: &str, edits: Value) -> String {
    edit::edit(source, &serde_json::from_value::<Vec<Edit>>(edits).unwrap()).unwrap()
}

fn outline(source: &str) -> Outline {
    Outline::new(Tree::parse(source).unwrap(), &value(source))
}

#[test]
fn one_changed_value_changes_nothing_else() {
    let set = json!([{ "do": "set", "path": ["nodes", "ask", "collect", "into"], "value": "pin" }]);
    assert_eq!(
        edited(BY_HAND, set),
        BY_HAND.replace("into: code", "into: pin")
    );
}

#[test]
fn links_follow_a_renamed_node_and_go_with_a_removed_one() {
    let renamed = edited(
        BY_HAND,
        json!([{ "do": "rename_node", "id": "ask", "to": "menu" }]),
    );
    assert_eq!(renamed, BY_HAND.replace(" ask", " menu"));
    let removed = value(&edited(
        RECEPTION,
        json!([{ "do": "remove_node", "id": "take_message" }, { "do": "remove_node", "id": "greet" }, { "do": "remove_node", "id": "sales" }]),
    ));
    assert_eq!(
        (&removed["start"], removed.get("fallback")),
        (&json!("ask_name"), None)
    );
    let edges = removed["nodes"]["route"]["branch"].as_array().unwrap();
    assert!(edges.len() == 2 && edges[0].get("when").is_some() && edges[0].get("next").is_none());
}

#[test]
fn a_new_node_leaves_the_first_node_first_and_positions_last() {
    let source = edited(
        "nodes:\n  a: { say: Hi }\n",
        json!([
            { "do": "set", "path": ["layout", "a"], "value": [0, 40] },
            { "do": "set", "path": ["nodes", "b"], "value": { "collect": { "prompt": "Who?", "into": "who" } } },
        ]),
    );
    assert_eq!(
        source,
        "start: a\nnodes:\n  a: { say: Hi }\n  b:\n    collect: { prompt: \"Who?\", into: who }\nlayout:\n  a: [0, 40]\n"
    );
    assert!(Flow::parse(&source, "x").is_ok());
    assert_eq!(outline(&source).nodes[0].at, Some([0, 40]));
}

#[test]
fn edges_that_change_places_take_their_comments() {
    let mut wanted = value(BY_HAND);
    wanted["nodes"]["route"]["branch"]
        .as_array_mut()
        .unwrap()
        .swap(0, 1);
    let source = splice(BY_HAND, &wanted).unwrap();
    assert!(source.contains("next: \"end\"\n    # Staff.\n    - when: { var: code, equals: 0123 }\n      next: end # theirs\n    - else"), "{source}");
}

#[test]
fn a_change_to_an_anchored_value_does_not_reach_its_aliases() {
    let source = "nodes:\n  a: &a { say: Hi, next: c }\n  b: *a\n  c: &c\n    say: Bye\n  d:\n    <<: *c\n    next: a\n";
    let set = |id| {
        edited(
            source,
            json!([{ "do": "set", "path": ["nodes", id, "say"], "value": "Oh" }]),
        )
    };
    assert_eq!(value(&set("a"))["nodes"]["b"]["say"], "Hi");
    assert_eq!(value(&set("c"))["nodes"]["d"]["say"], "Bye");
    assert_eq!(set("d"), format!("{source}    say: Oh\n"));
}

#[test]
fn a_draft_with_faults_is_drawn_and_a_secret_is_not() {
    let source = "nodes:\n  a: { collect: { into: pin, secret: yes }, next: b }\n  b: { branch: [{ when: { var: vars.pin, equals: 4711 }, next: gone }] }\n  c: { sey: Hi }\n";
    let outline = outline(source);
    let link = &outline.nodes[1].links[0];
    assert_eq!(
        (&*link.caption, &*link.to, outline.entry.as_deref()),
        ("pin = ****", "gone", Some("a"))
    );
    assert_eq!(outline.nodes[2].verb, "sey");
}

#[test]
fn a_merge_keeps_the_work_of_both_and_names_what_conflicts() {
    let change = |node: &str, said: &str| {
        edited(
            BY_HAND,
            json!([
                { "do": "set", "path": ["nodes", node], "value": { "hangup": node } },
                { "do": "set", "path": ["nodes", "idle", "say"], "value": said },
                { "do": "set", "path": ["knowledge", 0], "value": { "text": node } },
            ]),
        )
    };
    let (mine, theirs) = (
        change("mine", "One").replace("First", "My"),
        change("theirs", "Two").replace("Staff", "Theirs"),
    );
    let (source, conflicts) = merge(BY_HAND, &mine, &theirs, &[]).unwrap();
    let merged = value(&source);
    assert!(merged["nodes"]["mine"].is_object() && merged["nodes"]["theirs"].is_object());
    assert_eq!(
        merged["knowledge"],
        json!([{ "text": "theirs" }, { "text": "mine" }])
    );
    assert!(
        source.contains("# My words.") && source.contains("# Theirs."),
        "{source}"
    );
    assert_eq!(
        json!(conflicts),
        json!([{
            "id": "nodes/idle/say", "about": "You both changed the step “idle” › say", "mine": "One", "theirs": "Two",
        }])
    );
}

#[test]
fn faults_from_pasting_name_their_remedy() {
    for (source, remedy) in [
        ("```yaml\na: b\n```\n", "backticks"),
        ("a:\n  b: c\n\td: e\n", "not tabs"),
        ("a:\u{a0}b\nc: d\n", "non-breaking"),
    ] {
        let message = Tree::parse(source).unwrap_err().message;
        assert!(message.contains(remedy), "{message}");
    }
}

fn values() -> impl Strategy<Value = Value> {
    let awkward = prop::sample::select(vec![
        "0123", "no", "null", "a: b", "# x", "", " - ", "{{ x }}", "a\nb", "1.50", "\u{85}", "<<",
    ]);
    let scalar = prop_oneof![
        awkward.prop_map(Value::from),
        ".{0,90}".prop_map(Value::from),
        any::<i16>().prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
        Just(Value::Null)
    ];
    scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("[a-c1 :]{1,3}", inner), 0..3)
                .prop_map(|entries| entries.into_iter().collect()),
        ]
    })
}

/// Goes down by `steps`, and there replaces, removes or adds.
fn disturb(value: &mut Value, steps: &[usize], how: u8, new: Value) {
    let at = |length: usize| steps[0] % length;
    match (value, how, steps.len()) {
        (value, _, 0) => *value = new,
        (Value::Object(map), 1, 1) if !map.is_empty() => {
            drop(map.shift_remove(&map.keys().nth(at(map.len())).unwrap().clone()))
        }
        (Value::Object(map), 2, 1) if !map.contains_key("added") => {
            drop(map.shift_insert(at(map.len() + 1), "added".into(), new))
        }
        (Value::Array(items), 1, 1) if !items.is_empty() => drop(items.remove(at(items.len()))),
        (Value::Array(items), 2, 1) => items.insert(at(items.len() + 1), new),
        (Value::Object(map), ..) if !map.is_empty() => {
            let at = at(map.len());
            disturb(map.values_mut().nth(at).unwrap(), &steps[1..], how, new)
        }
        (Value::Array(items), ..) if !items.is_empty() => {
            let at = at(items.len());
            disturb(&mut items[at], &steps[1..], how, new)
        }
        (value, ..) => *value = new,
    }
}

proptest! {
    #![proptest_config(tipring_testing::seeded(200))]

    #[test]
    fn changes_to_one_node_leave_the_text_of_the_others_alone(
        node in 0..5usize,
        changes in prop::collection::vec((prop::collection::vec(0..9usize, 0..5), 0..3u8, values()), 1..4),
        windows: bool,
    ) {
        let original = if windows { format!("\u{feff}{}", BY_HAND.replace('\n', "\r\n")) } else { BY_HAND.to_owned() };
        let bounds = ["  greet:", "  ask:", "  route:", "  idle:", "  end:", "# The end"].map(|id| original.find(id).unwrap());
        let (mut source, mut wanted) = (original.clone(), value(&original));
        for (steps, how, new) in changes {
            disturb(wanted["nodes"].as_object_mut().unwrap().values_mut().nth(node).unwrap(), &steps, how, new);
            prop_assert_eq!(value(&splice(&original, &wanted).unwrap()), wanted.clone());
            source = splice(&source, &wanted).unwrap();
            prop_assert_eq!(value(&source), wanted.clone());
        }
        prop_assert!(source.starts_with(&original[..bounds[node]]) && source.ends_with(&original[bounds[node + 1]..]), "{}", source);
        prop_assert!(!windows || !source.replace("\r\n", "").contains('\n'));
    }

    #[test]
    fn any_change_to_json_or_to_aliases_reads_back(
        changes in prop::collection::vec((prop::collection::vec(0..9usize, 2..6), 0..3u8, values()), 1..4),
        form in 0..3,
    ) {
        let source = match form {
            0 => format!("{:#}", value(RECEPTION)),
            1 => RECEPTION.to_owned(),
            _ => "---\nvars: &v { a: &n 1, b: [*n, 2] }\nnodes:\n  a: &a\n    set: *v\n    next: !!str b\n  b: { <<: *a, next: a }\n  c: [*a, x]".to_owned(),
        };
        let mut wanted = value(&source);
        for (steps, how, new) in changes {
            disturb(&mut wanted, &steps, how, new);
        }
        let changed = splice(&source, &wanted).unwrap();
        prop_assert_eq!(value(&changed), wanted);
        prop_assert!(form != 0 || serde_json::from_str::<Value>(&changed).is_ok());
    }
}
