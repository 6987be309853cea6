//! Saved flows, their knowledge and their routes, at the command line.

#[path = "knowledge.rs"]
mod knowledge;

use std::fs;

use serde_json::json;
use tempfile::TempDir;
use tipring_store::{FlowDraft, Store};

use super::{CommandOutput, tipring_words};

const DESK: &str = "# Ours.
name: Réception
knowledge:
  - file: facts/parking.txt
nodes:
  ask: { collect: { prompt: Which?, into: key, input: keys, length: 1 }, next: route }
  route:
    branch:
      - { when: { var: key, equals: 1 }, next: other }
      - { when: { intent: 'does the caller want to go?' }, next: end }
      - else: end
  other: { handover: night } # after hours
  end: { hangup: Bye. }
";

struct Site(TempDir);

impl Site {
    fn new() -> Site {
        let site = Site(tempfile::tempdir().unwrap());
        fs::create_dir(site.0.path().join("facts")).unwrap();
        site.write("facts/parking.txt", "Parking is free behind the building.");
        site.write("desk.yaml", DESK);
        site.write(
            "night.yaml",
            "routing: strict\nnodes:\n  a: { say: Closed. }\n",
        );
        site.ok("flow save night.yaml");
        site.ok("flow save desk.yaml");
        site
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn run(&self, command: &str) -> CommandOutput {
        tipring_words(self.0.path(), command)
    }

    fn ok(&self, command: &str) -> CommandOutput {
        self.run(command).succeeded()
    }

    fn refused(&self, command: &str, cause: &str) {
        let ran = self.run(command);
        assert!(
            ran.code == 1 && ran.err.contains(cause),
            "{command}: {}",
            ran.err
        );
    }
}

#[test]
fn the_list_is_searched_and_paged() {
    let site = Site::new();
    site.ok("route set Réception");
    site.ok("route apply");
    let found = &site.ok("flow list RECEP --json").json()[0];
    assert_eq!(
        json!([
            found["nodes"],
            found["links"],
            found["routed"],
            found["total"]
        ]),
        json!([4, 4, ["*"], 1])
    );
    let second = site.ok("flow list --per-page 1 --page 2 --json").json();
    assert_eq!(
        json!([second[0]["name"], second[0]["strict"], second.len()]),
        json!(["night", true, 1])
    );
}

#[test]
fn a_save_that_was_overtaken_is_refused_and_can_be_merged() {
    let site = Site::new();
    site.ok("flow example Réception 'Does the caller want to go' 'I am off'");
    site.write("desk.yaml", DESK.replace("Bye.", "Farewell."));
    site.refused(
        "flow save desk.yaml --base 1",
        "version 2 of `Réception` was saved at 2",
    );
    site.refused("flow save desk.yaml --base 0", "already called");
    site.write("desk.yaml", site.ok("flow merge desk.yaml --base 1").out);
    site.ok("flow save desk.yaml --base 2");
    let saved = site.ok("flow show Réception").out;
    assert!(
        saved.contains("Farewell.")
            && saved.contains("I am off")
            && saved.contains("# after hours")
    );
    assert!(
        site.ok("flow diff Réception 2")
            .out
            .contains("\n+  end: { hangup: Farewell. }")
    );
}

#[test]
fn routes_and_other_flows_follow_a_rename_and_prevent_a_delete() {
    let site = Site::new();
    site.ok("route set night --line dialled:100");
    site.refused("flow rename night Réception", "already called");
    site.ok("flow rename night late");
    assert_eq!(
        site.ok("flow show Réception").out,
        DESK.replace("night", "late")
    );
    assert_eq!(
        site.ok("route list").out,
        "dialled:100  -  (staged: late)\n"
    );
    let stale = &site.ok("flow edit desk.yaml --json").json()[0]["faults"][0];
    assert_eq!(stale["message"], "the flow `night` is now called `late`");
    site.refused(
        "flow save desk.yaml",
        "node `other`: the flow `night` is now called `late`",
    );
    site.ok("flow restore Réception 1");
    assert!(
        site.ok("flow show Réception")
            .out
            .contains("handover: late")
    );
    site.refused("flow delete late", "needed by other flows (Réception)");
    site.ok("flow delete Réception");
    site.ok("route apply");
    site.ok("route unset dialled:100");
    site.refused("flow delete late", "is routed");
    site.ok("route apply");
    site.ok("flow delete late");
    assert_eq!(site.ok("flow list").out + &site.ok("route list").out, "");
}

#[test]
fn knowledge_files_are_kept_with_each_version() {
    let site = Site::new();
    fs::remove_dir_all(site.0.path().join("facts")).unwrap();
    let saved = site.ok("flow save desk.yaml").out;
    assert!(saved.contains("parking.txt is not beside the flow") && saved.contains("version 1"));
    site.write("parking.txt", "Parking costs two pounds.");
    site.ok("knowledge add Réception --file parking.txt");
    site.ok("knowledge add Réception --question 'Do you sell gift cards?' --answer 'We do, at the desk.'");
    site.write("empty.txt", "");
    site.refused("knowledge add Réception --file empty.txt", "holds no text");
    site.refused("knowledge remove Réception 1 --base 2", "version 3");
    assert_eq!(site.ok("knowledge list Réception --json").json().len(), 2);
    assert!(
        site.ok("knowledge ask Réception 'do you sell gift cards'")
            .out
            .contains("at the desk")
    );
    site.ok("flow duplicate Réception");
    site.ok("flow rename Réception front");
    site.ok("flow restore front 1 --knowledge old");
    assert_eq!(
        site.ok("flow show front").out,
        DESK.replace("Réception", "front")
    );
    for (flow, word) in [("front", "free"), ("'Réception copy'", "pounds")] {
        site.ok(&format!("knowledge export {flow} 1 out.txt"));
        assert!(
            fs::read_to_string(site.0.path().join("out.txt"))
                .unwrap()
                .contains(word)
        );
    }
}

#[test]
fn a_step_that_cannot_run_does_not_go_live() {
    let site = Site::new();
    site.write("orders.csv", "number\n1\n");
    site.ok("tables import orders orders.csv");
    site.ok("connections add shop http --url http://localhost");
    for (step, cause) in [
        ("lookup: { table: '', into: x }", "`table` is blank"),
        ("lookup: { table: ordres, into: x }", "no table `ordres`"),
        (
            "lookup: { table: orders, where: { id: 1 }, into: x }",
            "no column `id`",
        ),
        ("request: example.com/stock", "must start with https://"),
        ("request: 'example.com/{{ x }}'", "must start with https://"),
        (
            "request: { url: 'http://localhost/', headers: { 'a b': c } }",
            "not a header's name",
        ),
        (
            "request: { url: /stock, via: shpo }",
            "no http connection named `shpo`",
        ),
        ("notify: { text: Hi, via: shop }", "connection named `shop`"),
        (
            "email: { to: desk, subject: Hi, text: Hi }",
            "not an email address",
        ),
        ("handover: nihgt", "did you mean `night`?"),
        ("handover: sales", "save that one first"),
        ("say: Hi, also: [run: nowhere]", "no saved flow"),
        (
            "lookup: { table: orders, where: { id: 1 }, into: x }, also: [write: { table: orders, values: { number: 2 } }]",
            "no column `id`",
        ),
    ] {
        site.write("bad.yaml", format!("nodes:\n  a: {{ {step} }}\n"));
        site.refused("flow save bad.yaml", cause);
        site.refused("run --wait --flow bad.yaml", cause);
        let checked = site.run("flow check bad.yaml");
        assert!(
            checked.code == 1 && checked.out.contains("node `a`"),
            "{step}"
        );
        let fault = &site.ok("flow edit bad.yaml --json").json()[0]["faults"][0];
        assert_eq!(
            json!([fault["severity"], fault["node"]]),
            json!(["error", "a"])
        );
    }
    site.refused("flow show bad", "no flow is called");
}

#[test]
fn a_stored_flow_with_a_blank_still_opens_and_is_not_brought_back() {
    let site = Site::new();
    let source = "nodes:\n  a: { say: Open., next: b }\n  b: { steer: '' }\n";
    let store = Store::open(&site.0.path().join("tipring")).unwrap();
    let draft = FlowDraft::named("old", source.to_owned(), &Default::default()).unwrap();
    store.save_flow(&draft, None).unwrap();
    site.write("front.yaml", "nodes: { a: { handover: old } }");
    assert!(site.ok("flow try front.yaml").out.contains("Open."));
    site.ok("knowledge add old --text 'We open at nine.'");
    site.refused("flow duplicate old", "`steer` is blank");
    site.write("old.yaml", source.replace("''", "Be brief."));
    site.ok("flow save old.yaml");
    site.refused("flow restore old 1", "node `b`: `steer` is blank");
}

#[test]
fn a_bundle_brings_no_step_that_cannot_run() {
    let site = Site::new();
    site.ok("bundle export site.yaml");
    site.ok("bundle apply site.yaml");
    let text = fs::read_to_string(site.0.path().join("site.yaml")).unwrap();
    for (from, to, cause) in [
        ("say: Closed.", "say: ' '", "`text` is blank"),
        (
            "handover: night",
            "handover: day",
            "no saved flow is called `day`",
        ),
        ("\n  night:", "\n  late:", "the flow `Réception` needs it"),
    ] {
        site.write("site.yaml", text.replace(from, to));
        site.refused("bundle apply site.yaml", cause);
    }
    assert!(site.ok("flow show night").out.contains("Closed."));
}

#[test]
fn flows_that_name_each_other_are_saved_together() {
    let site = Site::new();
    site.write("one.yaml", "nodes: { a: { handover: two } }");
    site.write(
        "two.yaml",
        "nodes: { a: { collect: x, next: b }, b: { handover: one } }",
    );
    assert!(
        site.ok("flow save one.yaml")
            .out
            .contains("`two` is saved as version 1")
    );
    site.ok("flow delete Réception");
    site.ok("flow delete night");
    let again = site.ok("flow save desk.yaml").out;
    assert!(again.contains("`night` is saved as version 2"), "{again}");
    site.ok("flow delete Réception");
    site.ok("flow delete night");
    fs::remove_file(site.0.path().join("night.yaml")).unwrap();
    site.refused("flow save desk.yaml", "`night` has been deleted");
}

#[test]
fn a_flow_is_saved_ahead_of_what_can_be_added_later() {
    let site = Site::new();
    site.write("orders.csv", "number\n1\n");
    site.ok("tables import orders orders.csv");
    site.ok("connections add shop http --url http://localhost");
    for (step, warning) in [
        ("request: { url: /a, via: accounts }", "named `accounts`"),
        ("request: { url: /a, via: shop2 }", "named `shop2`"),
        ("handover: sales, failed: b", "`sales` yet"),
        (
            "lookup: { table: seen, where: { n: 1 }, into: x }, not_found: b",
            "until the first write",
        ),
    ] {
        let write = "write: { table: seen, values: { n: 1 } }";
        site.write(
            "early.yaml",
            format!("start: a\nnodes:\n  a: {{ {step} }}\n  b: {{ {write} }}\n"),
        );
        let said = site.ok("flow save early.yaml").out;
        assert!(said.contains(warning), "{step}: {said}");
    }
}

#[test]
fn a_change_is_never_saved_over_another_flow_of_the_same_name() {
    let site = Site::new();
    site.write("mine.yaml", DESK.replace("Bye.", "Farewell."));
    let since = || site.ok("flow since Réception 1 --json").json()[0]["change"].clone();
    assert_eq!(since(), "none");
    site.ok("flow rename Réception front");
    assert_eq!(since(), "renamed");
    site.refused("flow save mine.yaml --base 1", "renamed to `front`");
    let merged = site.ok("flow merge mine.yaml --base 1").out;
    assert_eq!(
        merged,
        DESK.replace("Bye.", "Farewell.")
            .replace("Réception", "front")
    );

    site.ok("flow delete front");
    assert_eq!(since(), "deleted");
    site.write("theirs.yaml", DESK.replace("Which?", "Well?"));
    site.ok("flow save theirs.yaml");
    assert_eq!(since(), "replaced");
    site.refused("flow save mine.yaml --base 1", "deleted and made again");
    site.refused(
        "knowledge remove Réception 1 --base 1",
        "deleted and made again",
    );
    let merged = site
        .ok("flow merge mine.yaml --base 1 --base-file desk.yaml")
        .out;
    assert!(merged.contains("Well?") && merged.contains("Farewell."));

    // Another flow, at the same version, is given the name.
    site.ok("flow delete Réception");
    site.ok("flow rename night Réception");
    site.refused(
        "flow save night.yaml --name Réception --base 1",
        "deleted and made again",
    );
    assert_eq!(
        site.ok("flow show Réception --json").json()[0]["version"],
        3
    );
}

#[test]
fn rolling_back_keeps_the_knowledge_that_was_added_since() {
    let site = Site::new();
    site.write("desk.yaml", DESK.replace("Bye.", "Farewell."));
    site.write("facts/parking.txt", "Parking costs two pounds.");
    site.ok("flow save desk.yaml");
    site.write("prices.txt", "A visit costs forty pounds.");
    site.ok("knowledge add Réception --file prices.txt");
    site.ok("knowledge add Réception --question 'Gift cards?' --answer 'At the desk.'");
    let file = |number| {
        site.ok(&format!("knowledge export Réception {number} out.txt"));
        fs::read_to_string(site.0.path().join("out.txt")).unwrap()
    };
    site.ok("flow restore Réception 1 --knowledge current");
    assert!(file(1).contains("two pounds"));
    let said = site.ok("flow restore Réception 1").out;
    assert!(said.contains("is kept: prices.txt; Gift cards?"), "{said}");
    assert!(
        said.contains("goes back to how it was: facts/parking.txt"),
        "{said}"
    );
    let shown = site.ok("flow show Réception").out;
    assert!(shown.contains("Bye.") && shown.contains("At the desk."));
    assert!(file(1).contains("free") && file(2).contains("forty"));
}

#[test]
fn typed_turns_show_their_path() {
    let site = Site::new();
    let call = &site.ok("flow try desk.yaml --say 1 --json").json()[0];
    assert_eq!(call["links"][1], json!(["route", "edge 1"]));
    assert!(
        call["turns"][1]["said"]
            .as_str()
            .unwrap()
            .starts_with("Closed.")
    );
}
