//! Searching, counting and exporting the call log, and what nothing matched.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tipring_store::{CallHeader, Store};

use crate::tipring_words;

struct Log(TempDir, Store);

impl Log {
    fn new() -> Log {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(&folder.path().join("tipring")).unwrap();
        store.set_lines(&[]).unwrap();
        let log = Log(folder, store);
        log.add(
            "a",
            "04T09",
            "+442079460123",
            "José Núñez",
            "transfer",
            "my bill is wrong",
        );
        log.add(
            "b",
            "04T17",
            "2025550199",
            "=1+1",
            "hangup",
            "Do you sell zebras?",
        );
        log.add(
            "c",
            "05T09",
            "2025550123",
            "",
            "caller_hung_up",
            "do you sell zebras",
        );
        log
    }

    /// Logs the call as it begins and as it ends, as the daemon does.
    fn add(&self, id: &str, at: &str, number: &str, name: &str, outcome: &str, heard: &str) {
        let head = CallHeader {
            id: id.into(),
            began: format!("2027-01-{at}:30:00-06:00"),
            line: "line".into(),
            flow: "reception".into(),
            flow_version: 1,
            caller: Some(number.into()),
            caller_name: Some(name.into()),
        };
        let turn = json!({ "heard": heard, "unmatched": outcome != "transfer" });
        let ended = json!({ "outcome": outcome, "turns": [{ "said": "Hello." }, turn] });
        for record in [json!({}), ended.clone(), ended] {
            self.1.log_call(&head, &record.to_string()).unwrap();
        }
    }

    fn run(&self, command: &str) -> Vec<Value> {
        let output = tipring_words(self.0.path(), &format!("--json {command}"));
        output.succeeded().json()
    }

    fn ids(&self, options: &str) -> String {
        let calls = self.run(&format!("calls list {options}"));
        calls.iter().flat_map(|call| call["id"].as_str()).collect()
    }
}

#[test]
fn calls_are_found_by_name_words_number_outcome_and_day() {
    let log = Log::new();
    for (options, ids) in [
        ("", "abc"),
        ("--last 2", "bc"),
        ("--last 0", ""),
        ("--last 1 --before c", "b"),
        ("--search nunez", "a"),
        ("--search 'ZEB sell'", "bc"),
        ("--search 0123", "ac"),
        ("--search '020 7946 0123'", "a"),
        ("--search '+1 (202) 555-0199'", "b"),
        ("--search zebras --outcome caller_hung_up", "c"),
        ("--search zebras --to 2027-01-04", "b"),
        ("--search hangup", ""),
        ("--search 'bill\" OR \"zebras'", ""),
        ("--search '*'", ""),
        ("--search 000", ""),
        ("--outcome transfer", "a"),
        ("--outcome unfinished", ""),
        ("--from 2027-01-05", "c"),
        ("--from 2027-02-01", ""),
    ] {
        assert_eq!(log.ids(options), ids, "{options}");
    }
}

#[test]
fn counts_and_the_export_follow_the_log() {
    let log = Log::new();
    let stats = &log.run("calls stats")[0];
    assert_eq!(stats["calls"], 3);
    assert_eq!(
        stats["hours"][9],
        json!({ "caller_hung_up": 1, "transfer": 1 })
    );
    assert_eq!(stats["days"]["2027-01-05"], json!({ "caller_hung_up": 1 }));
    log.run("calls export out.csv --outcome hangup");
    let csv = fs::read_to_string(log.0.path().join("out.csv")).unwrap();
    let row = "b,2027-01-04,17:30:00,2025550199,'=1+1,line,reception,0,Said goodbye,,\
               \"Reception: Hello.\nCaller: Do you sell zebras?\"\n";
    assert_eq!(csv.split_once('\n').unwrap().1, row);
    log.run("calls export out.csv --outcome transfer");
    let csv = fs::read_to_string(log.0.path().join("out.csv")).unwrap();
    assert!(
        csv.contains("\"\t+442079460123\"") && csv.contains("Put through"),
        "{csv}"
    );
}

#[test]
fn a_call_is_found_by_any_spelling_of_a_number_that_was_given_in_it() {
    let log = Log::new();
    log.add(
        "d",
        "06T09",
        "3035550100",
        "",
        "hangup",
        "ring 202-555-0177",
    );
    log.add("e", "06T10", "3035550100", "", "hangup", "my other number");
    let calls = rusqlite::Connection::open(log.0.path().join("tipring/calls.db")).unwrap();
    let sql = "INSERT INTO messages (call, number_in_call, left_ms, callback) VALUES ('e', 0, 0, '2025550188')";
    calls.execute(sql, []).unwrap();
    for (options, ids) in [
        ("--search 2025550188", "e"),
        ("--search '+1 (202) 555-0188'", "e"),
        ("--search 555-0188", "e"),
        ("--search 2025550188 --outcome transfer", ""),
        ("--search 2025550188 --to 2027-01-05", ""),
        ("--search 2025550188 --before e", ""),
        ("--search +12025550177", "d"),
    ] {
        assert_eq!(log.ids(options), ids, "{options}");
    }
}

#[test]
fn unmatched_words_are_grouped_and_stay_dismissed() {
    let log = Log::new();
    log.add("d", "06T09", "2025550100", "", "hangup", "****");
    let [said] = &log.run("unmatched list")[..] else {
        panic!("the two ways to write it are one entry, and a secret is none");
    };
    assert_eq!((&said["times"], &said["call"]), (&json!(2), &json!("c")));
    log.run(&format!("unmatched dismiss {}", said["id"]));
    log.add(
        "c",
        "05T09",
        "2025550123",
        "",
        "caller_hung_up",
        "do you sell zebras",
    );
    assert!(log.run("unmatched list").is_empty());
}

#[test]
fn a_deleted_call_leaves_no_word_in_any_index() {
    let Log(folder, store) = Log::new();
    drop(store);
    let file = folder.path().join("tipring/calls.db");
    let db = rusqlite::Connection::open(&file).unwrap();
    db.execute_batch("PRAGMA secure_delete = ON; DELETE FROM calls WHERE id != 'a'")
        .unwrap();
    drop(db);
    let bytes = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
    assert!(bytes.contains("wrong") && !bytes.contains("ebras") && !bytes.contains("0199"));
    let stats = tipring_words(folder.path(), "calls stats --json").json();
    assert_eq!(stats[0]["outcomes"], json!({ "transfer": 1 }));
}
