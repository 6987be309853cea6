//! Tests of retention, the PIN lock-out, concurrent reads and throwaway copies, on real files.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use super::clock::tests::{head, item};
use super::*;
use tipring_flow::{Taint, Var};
use tipring_site::Person;

pub(super) fn site(kept_time: bool) -> (TempDir, SimulatedClock, Store) {
    let (folder, board) = (
        tempfile::tempdir().unwrap(),
        SimulatedClock::at("2027-01-04T10:00Z", kept_time),
    );
    let store = board.store(folder.path());
    (folder, board, store)
}

/// A call that leaves `words` everywhere that a call can. Gives its message.
pub(super) fn call(
    store: &Store,
    id: &str,
    caller: &str,
    callback: Option<&str>,
    words: &str,
) -> i64 {
    let (head, sound) = (head(store, id, caller), format!("{words} ").repeat(500));
    store.log_call(&head, "{}").unwrap();
    let record = json!({ "turns": [{ "heard": words, "said": "Or call us on 202 555 0100.", "unmatched": true }] });
    store.log_call(&head, &record.to_string()).unwrap();
    let part = NewMessagePart {
        callback,
        transcript: words,
        mulaw: sound.as_bytes(),
        ..NewMessagePart::default()
    };
    store.save_message_part(&head, &part).unwrap();
    store.close_call(id, None).unwrap();
    store.extend_recording(id, sound.as_bytes()).unwrap();
    store
        .remember(caller, "note", &Var::new(words, Taint::CALLER))
        .unwrap();
    let posted = store.post(&item(id, words)).unwrap();
    (store.settle_item(posted, SendOutcome::Refused, None)).unwrap();
    store.ask_approval(id, words, 1_000).unwrap();
    let notice = Notice {
        details: words.into(),
        call: Some(id.into()),
        ..Notice::default()
    };
    store.save_notice(&NoticeStatus::of(notice), None).unwrap();
    store
        .calls
        .column("SELECT max(id) FROM messages", [])
        .unwrap()[0]
}

pub(super) fn bytes(folder: &Path) -> Vec<u8> {
    let files = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path());
    // Readers leave their marks in the WAL's index, which is memory that SQLite shares.
    files
        .filter(|file| !file.to_string_lossy().ends_with("-shm"))
        .flat_map(|file| fs::read(file).unwrap())
        .collect()
}

pub(super) fn holds(bytes: &[u8], text: &str) -> bool {
    regex::bytes::Regex::new(&regex::escape(text))
        .unwrap()
        .is_match(bytes)
}

/// Calls, recordings, messages, contact values, outbox items, notices and approvals.
pub(super) fn swept(store: &Store, keep: &Retention) -> [u32; 7] {
    if let Some(mut sweep) = store.sweep(keep).unwrap() {
        while sweep.step().unwrap() {}
    }
    [
        "calls",
        "recordings",
        "messages",
        "contact_memory",
        "outbox",
        "notices",
        "approvals",
    ]
    .map(|table| {
        store
            .calls
            .column(&format!("SELECT count(*) FROM {table}"), [])
            .unwrap()[0]
    })
}

#[test]
fn each_kind_goes_at_its_own_age_and_an_unheard_message_never_does() {
    let ((folder, board, store), keep) = (site(true), Retention::default());
    call(&store, "unheard", "2025550101", None, "walrus");
    let heard = call(&store, "heard", "2025550102", None, "penguin");
    store.mark_message(heard, MessageState::Heard).unwrap();
    let untouched = bytes(folder.path());
    board.pass(HOUR_MS);
    assert_eq!(swept(&store, &keep), [2; 7]);
    assert!(
        bytes(folder.path()) == untouched,
        "it wrote with nothing to do"
    );
    for (days, left) in [
        (31, [2, 0, 2, 2, 0, 0, 0]),
        (60, [2, 0, 1, 2, 0, 0, 0]),
        (275, [1, 0, 1, 0, 0, 0, 0]),
    ] {
        board.pass(days * DAY_MS);
        assert_eq!(swept(&store, &keep), left, "{days}");
    }
    assert_eq!(store.message(1).unwrap().transcript, "walrus");
}

#[test]
fn past_a_limit_of_size_the_oldest_go() {
    let (_folder, _board, store) = site(true);
    for n in 0..5 {
        let id = call(
            &store,
            &format!("call {n}"),
            "2025550101",
            None,
            &"a".repeat(799),
        );
        store
            .mark_message(
                id,
                if n == 0 {
                    MessageState::New
                } else {
                    MessageState::Done
                },
            )
            .unwrap();
    }
    let keep = Retention {
        calls: 3,
        recordings_mb: 1,
        messages_mb: 1,
        ..Retention::default()
    };
    assert_eq!(swept(&store, &keep)[..3], [4, 2, 3]);
    assert!(store.call("call 1").is_err() && store.recording("call 3").is_ok());
    assert_eq!(
        [1, 2, 3, 4, 5].map(|id| store.message(id).is_ok()),
        [true, false, false, true, true]
    );
}

#[test]
fn nothing_is_erased_on_a_guess_or_straight_after_the_clock_is_set() {
    let ((_folder, board, store), keep) = (site(false), Retention::default());
    call(&store, "old", "2025550101", None, "walrus");
    board.reboot();
    board.step(400 * DAY_MS, false);
    assert_eq!(swept(&store, &keep), [1; 7]);
    store
        .learn_time(store.clock().now, TimeSource::Desk)
        .unwrap();
    assert_eq!(swept(&store, &keep), [1; 7]);
    board.pass(HOUR_MS);
    assert_eq!(swept(&store, &keep), [1, 0, 1, 0, 0, 0, 0]);
}

#[test]
fn the_lock_out_outlasts_a_restart_and_a_change_of_clock() {
    let (folder, board, store) = site(true);
    let [ann, bo] = ["Ann", "Bo"].map(|name| {
        store
            .save_person(Person {
                name: name.into(),
                ..Person::default()
            })
            .unwrap()
            .id
    });
    let pin = |digits: &str| Secret(digits.into());
    for weak in ["4821", "123456", "777777", "121212", "987654", "48a157"] {
        assert!(store.set_pin(ann, &pin(weak)).is_err(), "{weak}");
    }
    [ann, bo]
        .into_iter()
        .for_each(|id| store.set_pin(id, &pin("482157")).unwrap());
    assert!(!holds(&bytes(folder.path()), "482157") && !holds(&bytes(folder.path()), "argon2id$"));
    let check = |person, digits| {
        board
            .store(folder.path())
            .check_pin(person, &pin(digits))
            .unwrap()
    };
    assert_eq!(
        [0; 4].map(|_| check(Some(ann), "000000")),
        [PinCheck::Wrong; 4]
    );
    assert_eq!(check(Some(ann), "482157"), PinCheck::Right);
    assert_eq!(check(Some(ann), "000000"), PinCheck::WrongAndNowLocked);
    board.reboot();
    assert_eq!(check(Some(ann), "482157"), PinCheck::Locked);
    board.step(9 * DAY_MS, true);
    assert_eq!(
        [ann, bo].map(|id| check(Some(id), "482157")),
        [PinCheck::Locked, PinCheck::Right]
    );
    board.pass(HOUR_MS);
    assert_eq!(check(Some(ann), "482157"), PinCheck::Right);

    // Going through the extensions locks everybody out.
    assert_eq!(
        [0; 20].map(|_| check(None, "482157"))[19],
        PinCheck::WrongAndNowLocked
    );
    assert_eq!(check(Some(bo), "482157"), PinCheck::Locked);
    store.unlock_pins().unwrap();
    store.change_people(Vec::new(), &[ann]).unwrap();
    assert_eq!(
        [ann, bo].map(|id| check(Some(id), "482157")),
        [PinCheck::Wrong, PinCheck::Right]
    );
}

#[test]
fn what_a_call_reads_does_not_wait_for_a_writer_and_is_only_what_is_committed() {
    let (_folder, _board, store) = site(true);
    store.route("*", "old").unwrap();
    let sql = "UPDATE routes SET flow = 'new'";
    let meanwhile = |db: &rusqlite::Transaction| {
        db.execute(sql, [])?;
        Ok(store.routed_flow("line").unwrap())
    };
    assert_eq!(store.settings.write(meanwhile).unwrap().unwrap(), "old");
    assert_eq!(store.routed_flow("line").unwrap().unwrap(), "new");
}

fn save(store: &Store, name: &str, fact: &str, farewell: &str) -> SavedFlow {
    let source = format!("knowledge: [text: {fact}]\nnodes: {{ a: {{ say: {farewell} }} }}");
    let draft = crate::FlowDraft::named(name, source, &Default::default());
    store.save_flow(&draft.unwrap(), None).unwrap();
    store.latest_flow(name).unwrap()
}

#[test]
fn what_has_not_changed_is_not_made_again() {
    let store = Store::empty();
    let first = save(&store, "shop", "We open at nine.", "Bye.");
    let (flow, edition) = (store.flow(&first).unwrap(), store.knowledge_revision());
    let second = save(&store, "shop", "We open at nine.", "Goodbye.");
    assert!(Arc::ptr_eq(&flow, &store.flow(&first).unwrap()));
    assert!(!Arc::ptr_eq(&flow, &store.flow(&second).unwrap()));
    let is_same = |old: &i64| store.knowledge_revision().unwrap() == *old;
    let edition = edition.unwrap();
    assert!(is_same(&edition));
    let third = save(&store, "shop", "We open at ten.", "Goodbye.");
    assert!(!is_same(&edition));
    let other = save(&store, "depot", "We never close.", "Bye.");
    assert_eq!(store.flows().unwrap(), [other, third]);
    let waiting = |flow| store.passages_to_embed(flow, Default::default(), "model", 9);
    let counts = [None, Some("shop"), Some("none")].map(|flow| waiting(flow).unwrap().len());
    assert_eq!(counts, [2, 1, 0]);

    let nobody = store.directory().unwrap();
    assert!(Arc::ptr_eq(&nobody, &store.directory().unwrap()));
    let ann = Person {
        name: "Ann Lee".into(),
        ..Person::default()
    };
    store.save_person(ann).unwrap();
    assert!(store.directory().unwrap().find("Ann Lee").is_some());
}

#[test]
fn a_copy_of_a_copy_has_the_changes_of_both_and_passes_none_back() {
    let (_folder, _board, store) = site(true);
    let (number, one) = ("2025550101", Var::new(1, Taint::default()));
    store.route("a", "site").unwrap();
    store.remember(number, "kept", &one).unwrap();
    store.remember(number, "forgotten", &one).unwrap();
    let first = store.throwaway_copy().unwrap();
    first.route("b", "first").unwrap();
    let second = first.throwaway_copy().unwrap();
    assert_eq!(second.routes().unwrap().len(), 2);
    second.route("c", "second").unwrap();
    second
        .remember(number, "forgotten", &Var::default())
        .unwrap();
    let sizes = |store: &Store| {
        let memory = store.contact_memory(number).unwrap();
        (store.routes().unwrap().len(), memory.len())
    };
    assert_eq!(
        [&store, &first, &second].map(sizes),
        [(1, 2), (2, 2), (3, 1)]
    );
}

#[test]
fn an_upgrade_leaves_to_be_transcribed_only_what_staff_have_not_been_told_of() {
    let folder = tempfile::tempdir().unwrap();
    let old = rusqlite::Connection::open(folder.path().join(CALLS.0)).unwrap();
    old.execute_batch(&CALLS.1[..2].concat()).unwrap();
    old.execute_batch(
        "PRAGMA user_version = 2;
         INSERT INTO messages (id, call, number_in_call, left_ms, announced) VALUES (1, 'a', 1, 0, 1), (2, 'b', 1, 0, 0);
         INSERT INTO message_parts VALUES (1, 0, '', x'01'), (2, 0, 'Hello.', x'01'), (2, 1, '', x'02');",
    )
    .unwrap();
    drop(old);
    let store = SimulatedClock::at("2027-01-04T10:00Z", true).store(folder.path());
    assert_eq!(store.pending_messages().unwrap(), [2]);
    let [part] = &store.pending_parts(2).unwrap()[..] else {
        panic!()
    };
    store.transcribe_part(part, "Call me.", false).unwrap();
    assert_eq!(store.message(2).unwrap().transcript, "Hello. Call me.");
    assert!(store.pending_messages().unwrap().is_empty());
}
