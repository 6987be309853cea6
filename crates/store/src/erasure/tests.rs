//! Tests that an erasure takes what it should, and leaves no trace in the files' bytes.

use serde_json::{Value, json};

use super::*;
use crate::clock::tests::{head, item};
use crate::tests::{bytes, call, holds, site};
use crate::{CallFilter, NewOutboxItem};
use tipring_flow::{Taint, Var};

fn erase(store: &Store, subject: ErasureSubject) {
    let unreached = store.erase(&store.plan_erasure(subject).unwrap());
    assert_eq!(unreached.unwrap(), [""; 0]);
}

fn caller(number: &str) -> ErasureSubject {
    ErasureSubject::Caller(PhoneNumber::parse(number, tipring_signal::Country::Unset).unwrap())
}

fn found(store: &Store, words: &str) -> usize {
    let filter = CallFilter {
        search: words.into(),
        ..CallFilter::default()
    };
    store.find_calls(&filter, 1_000).unwrap().len()
}

#[test]
fn an_erased_message_leaves_no_word_anywhere_and_its_call_stays_in_the_log() {
    let (folder, board, store) = site(true);
    let said = "my okapi has a rash";
    call(&store, "other", "2025550101", None, "walrus");
    let message = call(&store, "own", "2025550177", Some("3035550199"), said);
    let record = json!({
        "outcome": "hangup", "duration_ms": 9_000, "path": ["take"], "vars": { "name": "Quagga" },
        "actions": ["mailed tapir"], "faults": ["no row for ibex"],
        "turns": [{ "said": "Hello." }, { "heard": said, "said": "Thanks, Quagga.", "latency_ms": 250 }],
    });
    let head = head(&store, "own", "2025550177");
    store.log_call(&head, &record.to_string()).unwrap();
    let seat = Var::new("window", Taint::CALLER);
    store.remember("2025550177", "seat", &seat).unwrap();
    let post = |payload: Value| {
        let payload = payload.to_string().into_bytes();
        let item = NewOutboxItem {
            payload,
            ..item("own", "not shown")
        };
        store.post(&item).unwrap()
    };
    let quoting = post(json!({ "url": "https://example.com/?text=My%20okapi+has%20a%20rash" }));
    let booking = post(json!({ "body": "{\"slot\": \"Tuesday\"}" }));

    // As the shell does, on connections of its own.
    let shell = board.store(folder.path());
    erase(&shell, shell.message_subject(message).unwrap());
    let left = bytes(folder.path());
    for gone in ["okapi", "Quagga", "tapir", "ibex", "3035550199"] {
        assert!(!holds(&left, gone), "{gone}");
    }
    assert_eq!([found(&store, "okapi"), found(&store, "walrus")], [0, 1]);
    assert!(store.recording("own").is_err() && store.recording("other").is_ok());
    assert!(store.outbox_item(quoting).is_err() && store.outbox_item(booking).is_ok());
    assert_eq!(store.unmatched(9, 0).unwrap().len(), 1);
    assert_eq!(store.contact_memory("2025550177").unwrap().len(), 1);
    assert_eq!(
        serde_json::from_str::<Value>(&store.call("own").unwrap().record).unwrap(),
        json!({
            "outcome": "hangup", "duration_ms": 9_000, "path": ["take"],
            "turns": [{ "said": "Hello." }, { "heard": "[erased]", "said": "[erased]", "latency_ms": 250 }],
        })
    );
}

#[test]
fn only_a_caller_s_own_calls_go_and_others_that_hold_the_number_are_listed() {
    let (folder, _board, store) = site(true);
    call(&store, "own", "+12025550177", None, "zebrawood");
    call(
        &store,
        "callback",
        "3035550111",
        Some("2025550177"),
        "quagga",
    );
    call(
        &store,
        "spoken",
        "3035550112",
        None,
        "okapi, on 202-555-0177",
    );
    call(&store, "stranger", "3035550113", None, "walrus");
    let office = store.plan_erasure(caller("202 555 0100")).unwrap();
    assert!(office.calls.is_empty() && office.mentions.is_empty());

    let plan = store.plan_erasure(caller("(202) 555-0177")).unwrap();
    let count = store.count_erasure(&plan).unwrap();
    assert_eq!(
        [count.calls, count.open_messages, count.contact_values],
        [1, 1, 1]
    );
    let listed = (plan.mentions.iter()).map(|it| (&*it.call, &*it.excerpt, it.open_messages));
    assert_eq!(
        Vec::from_iter(listed),
        [
            ("callback", "Call back on 2025550177", 1),
            ("spoken", "okapi, on 202-555-0177", 1)
        ]
    );
    assert_eq!(plan.remembered_for, ["3035550112"]);
    store.erase(&plan).unwrap();
    assert!(!holds(&bytes(folder.path()), "zebrawood"));
    assert_eq!(
        store.message(3).unwrap().transcript,
        "okapi, on 202-555-0177"
    );
    assert_eq!(store.outbox().unwrap().len(), 3);

    let others = plan.mentions.into_iter().map(|it| it.call);
    erase(&store, ErasureSubject::Calls(others.collect()));
    let left = bytes(folder.path());
    for gone in ["5550177", "555-0177", "okapi", "quagga"] {
        assert!(!holds(&left, gone), "{gone}");
    }
    assert!(store.holds_call("stranger").unwrap() && !store.holds_call("spoken").unwrap());
}

#[test]
fn what_was_remembered_under_another_spelling_of_the_number_goes_too() {
    for is_whole_call in [true, false] {
        let (folder, _board, store) = site(true);
        let seat = Var::new("window", Taint::CALLER);
        store.remember("+12025550177", "seat", &seat).unwrap();
        let message = call(&store, "own", "2025550177", None, "my okapi has a rash");
        assert_eq!(store.contact_memory("+12025550177").unwrap().len(), 2);
        let subject = match is_whole_call {
            true => ErasureSubject::Calls(vec!["own".into()]),
            false => store.message_subject(message).unwrap(),
        };
        erase(&store, subject);
        assert!(!holds(&bytes(folder.path()), "okapi"), "{is_whole_call}");
        let left = store.contact_memory("2025550177").unwrap();
        assert_eq!(left, [("seat".into(), seat)]);
    }
}

/// Calls whose records grow in turn, so that rows move between pages. Each says its own word.
fn crowd(store: &Store, calls: usize) {
    let sql =
        "INSERT INTO calls VALUES (NULL, ?, '2027-01-04T10:00:00+00:00', '', '', 1, NULL, NULL, ?)
               ON CONFLICT (id) DO UPDATE SET record = excluded.record";
    let grow = |db: &rusqlite::Transaction| {
        for (round, n) in (1..5).flat_map(|round| (0..calls).map(move |n| (round, n))) {
            let heard = format!("word{n}x ").repeat(round * (1 + n * 17 % 31));
            let record = json!({ "turns": [{ "heard": heard }] });
            db.execute(sql, (n.to_string(), record))?;
        }
        Ok(())
    };
    store.calls.write(grow).unwrap();
}

/// SQLite 3.40 leaves a copy of a row in the page that it moves out of, even with `secure_delete`.
#[test]
fn rows_that_moved_between_pages_leave_no_copy_and_calls_go_on_writing() {
    let (folder, board, store) = site(true);
    crowd(&store, 300);
    let erased = Vec::from_iter((0..300).step_by(2).map(|n: u32| n.to_string()));
    let shell = board.store(folder.path());
    let parts = std::thread::scope(|scope| {
        let erasing = scope.spawn(|| erase(&shell, ErasureSubject::Calls(erased.clone())));
        let mut parts = 0;
        while !erasing.is_finished() {
            store.extend_recording("live", &[7; 5_000]).unwrap();
            parts += 1;
            sleep(BATCH_PAUSE);
        }
        parts
    });
    let left = String::from_utf8_lossy(&bytes(folder.path())).into_owned();
    let is_left = |n: &&String| left.contains(&format!("word{n}x word{n}x"));
    assert_eq!(erased.iter().find(is_left), None);
    assert_eq!(store.recording("live").unwrap(), vec![7; 5_000 * parts]);
    assert_eq!([found(&store, "word2x"), found(&store, "word3x")], [0, 1]);
}

#[test]
fn an_erasure_that_was_cut_short_is_finished_later() {
    let (folder, _board, store) = site(true);
    call(&store, "own", "2025550177", None, "zebrawood");
    let plan = store.plan_erasure(caller("2025550177")).unwrap();
    store.delete(&plan).unwrap();
    assert!(holds(&bytes(folder.path()), "zebrawood"));
    store.finish_erasing().unwrap();
    assert!(!holds(&bytes(folder.path()), "zebrawood"));
}
