//! Saved flows, their knowledge and their routes, at the command line.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::{Ran, tipring};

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

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn run(&self, command: &str) -> Ran {
        let words = shlex::split(command).unwrap();
        tipring(
            self.0.path(),
            &words.iter().map(String::as_str).collect::<Vec<_>>(),
        )
    }

    fn ok(&self, command: &str) -> Ran {
        let ran = self.run(command);
        assert_eq!(ran.code, 0, "{command}: {}", ran.err);
        ran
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
    site.write("desk.yaml", &DESK.replace("Bye.", "Farewell."));
    site.refused(
        "flow save desk.yaml --base 1",
        "version 2 of `Réception` was saved at 2",
    );
    site.refused("flow save desk.yaml --base 0", "already called");
    site.write("desk.yaml", &site.ok("flow merge desk.yaml --base 1").out);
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
    assert_eq!(stale["message"], "no saved flow is called `night`");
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
    site.ok("flow restore front 1");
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
