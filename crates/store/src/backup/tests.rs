//! Tests of backup, restore, and what is carried over from the replaced site.

use serde_json::{Value, json};

use super::*;
use crate::clock::tests::{head, item};
use crate::tests::{bytes, call, holds, site};
use crate::{ErasureSubject, MessageFilter, MessageState, NewOutboxItem, SendOutcome};
use tipring_flow::{Taint, Var};
use tipring_site::Person;

fn passphrase(text: &str) -> Passphrase {
    Passphrase::new(format!("the {text} passphrase")).unwrap()
}

fn backup_of(store: &Store) -> (tempfile::TempDir, PathBuf) {
    let stick = tempfile::tempdir().unwrap();
    let file = stick.path().join("site.backup");
    store.back_up(&file, &passphrase("right")).unwrap();
    (stick, file)
}

fn transcripts(store: &Store) -> Vec<String> {
    let inbox = store.messages_after(0, &MessageFilter::default()).unwrap();
    inbox.into_iter().map(|it| it.transcript).collect()
}

fn hire(store: &Store, name: &str) -> Person {
    let person = Person {
        name: name.into(),
        ..Person::default()
    };
    store.save_person(person).unwrap()
}

#[test]
fn a_backup_is_an_age_file_and_one_that_is_not_whole_changes_nothing() {
    let (_folder, _board, store) = site(true);
    call(&store, "one", "2025550101", None, "walrus");
    // Sound that does not compress, for several of age's chunks.
    let noise = Vec::from_iter(
        (0..50_000_u32)
            .flat_map(|n| <sha2::Sha256 as sha2::Digest>::digest(n.to_be_bytes())[..4].to_vec()),
    );
    store.extend_recording("long", &noise).unwrap();
    let (stick, file) = backup_of(&store);
    let whole = fs::read(&file).unwrap();
    assert_eq!(fs::read_dir(stick.path()).unwrap().count(), 1);
    assert!(whole.starts_with(b"age-encryption.org/v1\n-> scrypt "));
    assert!(!holds(&whole, "calls.db"));

    let (other, _board, site) = site(true);
    call(&site, "two", "2025550102", None, "penguin");
    let before = bytes(other.path());
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let mut costly = whole.clone();
    let cost = whole.windows(4).position(|it| it == b" 17\n").unwrap();
    costly[cost..][..4].copy_from_slice(b" 20\n");
    for (content, phrase, cause) in [
        (&whole[..], "wrong", "passphrase is wrong"),
        (&whole[..whole.len() - 1], "right", "cut short"),
        (&whole[..60], "right", "cut short"),
        (&flipped, "right", "damaged"),
        (&costly, "right", "too much memory"),
        (&[], "right", "not a tipring backup"),
    ] {
        fs::write(&file, content).unwrap();
        let error = stage_restore(other.path(), &file, &passphrase(phrase)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error:#}");
        assert!(bytes(other.path()) == before, "{cause}");
    }

    // As XMODEM leaves it.
    fs::write(&file, [&whole[..], &[0x1a; 100]].concat()).unwrap();
    let new = stick.path().join("new");
    stage_restore(&new, &file, &passphrase("right")).unwrap();
    finish_restore(&new).unwrap();
    let new = Store::open(&new).unwrap();
    assert_eq!(transcripts(&new), ["walrus"]);
    assert!(new.recording("long").unwrap() == noise);
}

#[test]
fn what_calls_leave_around_a_restore_is_carried_over_to_a_site_with_another_key() {
    let (_elsewhere, _board, source) = site(true);
    hire(&source, "Bo");
    let ann = hire(&source, "Ann");
    call(&source, "backed up", "2025550100", None, "heron");
    let (_stick, file) = backup_of(&source);

    let (folder, board, store) = site(true);
    let (old_ann, cy) = (hire(&store, "Ann"), hire(&store, "Cy"));
    let done = call(&store, "dealt with", "2025550101", None, "penguin");
    store.mark_message(done, MessageState::Done).unwrap();
    store.settle_item(1, SendOutcome::Sent, None).unwrap();
    let ended = r#"{"outcome":"hangup"}"#;
    let log = |id, record| store.log_call(&head(&store, id, "2025550101"), record);
    log("dealt with", ended).unwrap();
    let unheard = call(&store, "unheard", "2025550102", None, "walrus");
    log("unheard", ended).unwrap();
    store.assign_message(unheard, Some(&cy)).unwrap();
    log("a question", "{}").unwrap();
    log("during", "{}").unwrap();
    let row = [("name".to_owned(), "Okapi".to_owned())];
    store
        .write_row_for("during", "bookings", &[], &row)
        .unwrap();

    stage_restore(folder.path(), &file, &passphrase("right")).unwrap();
    log("a question", ended).unwrap();
    log("afterwards", ended).unwrap();
    let during = call(&store, "during", "2025550101", None, "okapi");
    store.assign_message(during, Some(&old_ann)).unwrap();
    let pin = Var::new(
        "4821",
        Taint {
            secret: true,
            ..Taint::CALLER
        },
    );
    store.remember("2025550101", "pin", &pin).unwrap();
    let waiting = NewOutboxItem {
        key: "waiting".into(),
        payload: br#""to send""#.into(),
        ..item("during", "")
    };
    store.post(&waiting).unwrap();
    drop(store);

    // A power cut after the first try leaves it to be done again.
    let staged = folder.path().join(STAGED);
    let position = serde_json::from_slice(&fs::read(staged.join(POSITION)).unwrap());
    carry_over(folder.path(), &staged, &position.unwrap()).unwrap();
    let restored = finish_restore(folder.path()).unwrap().unwrap();
    assert_eq!(restored.carried.unwrap(), 4);

    let store = board.store(folder.path());
    let log = store.calls_after(0).unwrap();
    assert_eq!(
        Vec::from_iter(log.iter().map(|it| &it.head.id)),
        ["backed up", "unheard", "a question", "during", "afterwards"]
    );
    assert_eq!(transcripts(&store), ["heron", "walrus", "okapi"]);
    let people = [unheard, during].map(|id| store.message(id).unwrap().person);
    assert_eq!(people, [None, Some(ann.id)]);
    assert_eq!(store.message_audio(during).unwrap().len(), 3_000);
    assert_eq!(store.recording("during").unwrap().len(), 3_000);
    let asked = store.unmatched(9, 0).unwrap().into_iter().map(|it| it.call);
    assert_eq!(Vec::from_iter(asked), ["during", "backed up"]);
    assert_eq!(store.notices(9).unwrap().len(), 3);
    assert!(
        store
            .contact_memory("2025550101")
            .unwrap()
            .contains(&("pin".into(), pin))
    );
    assert_eq!(
        store
            .export_table("bookings")
            .unwrap()
            .matches("Okapi")
            .count(),
        1
    );
    let (due, _) = store.due_items().unwrap();
    assert_eq!(Vec::from_iter(due.iter().map(|it| &it.key)), ["waiting"]);
    assert_eq!(
        store.item_payload::<Value>(due[0].id).unwrap(),
        json!("to send")
    );

    // The copy that was set aside is erased with it.
    let old = restored.set_aside.unwrap();
    assert!(holds(&bytes(&old), "walrus"));
    let plan = store.plan_erasure(ErasureSubject::Calls(vec!["unheard".into()]));
    assert_eq!(store.erase(&plan.unwrap()).unwrap(), [""; 0]);
    assert!(!holds(&bytes(&old), "walrus") && holds(&bytes(&old), "penguin"));
}

#[test]
fn a_call_that_the_backup_caught_half_way_is_made_whole() {
    let (folder, board, store) = site(true);
    let message = call(&store, "long", "2025550101", None, "walrus");
    let (_stick, file) = backup_of(&store);
    let sql = "UPDATE message_parts SET transcript = 'walrus and more' WHERE message = ?";
    store.calls.execute(sql, [message]).unwrap();
    store.extend_recording("long", b"more").unwrap();
    stage_restore(folder.path(), &file, &passphrase("right")).unwrap();
    drop(store);
    finish_restore(folder.path()).unwrap();
    let store = board.store(folder.path());
    assert_eq!(transcripts(&store), ["walrus and more"]);
    assert_eq!(store.recording("long").unwrap().len(), 3_504);
    assert_eq!(
        [
            store.outbox().unwrap().len(),
            store.notices(9).unwrap().len()
        ],
        [1, 1]
    );
}

#[test]
fn contact_memory_is_carried_however_each_site_spelt_the_number() {
    let said = |words: &str| Var::new(words, Taint::CALLER);
    let (_elsewhere, _board, source) = site(true);
    source
        .remember("12025550101", "pet", &said("heron"))
        .unwrap();
    let (_stick, file) = backup_of(&source);

    let (folder, board, store) = site(true);
    store
        .remember("+12025550101", "seat", &said("window"))
        .unwrap();
    call(&store, "unheard", "2025550101", None, "walrus");
    stage_restore(folder.path(), &file, &passphrase("right")).unwrap();
    drop(store);
    finish_restore(folder.path()).unwrap();
    let memory = board.store(folder.path()).contact_memory("2025550101");
    let wanted = [("note", "walrus"), ("pet", "heron"), ("seat", "window")];
    assert_eq!(
        memory.unwrap(),
        wanted.map(|(name, words)| (name.to_owned(), said(words)))
    );
}

#[test]
fn each_recipients_copy_of_a_mail_is_carried() {
    let (folder, board, store) = site(true);
    let whole = store.post(&item("mailed", "")).unwrap();
    let (_stick, file) = backup_of(&store);
    let addresses = ["ann@example.com", "bo@example.com"];
    let copies = addresses.map(|to| (to.to_owned(), Vec::new()));
    store.split_item(whole, &copies).unwrap();
    let before = store.outbox().unwrap();
    stage_restore(folder.path(), &file, &passphrase("right")).unwrap();
    drop(store);
    finish_restore(folder.path()).unwrap();
    let after = board.store(folder.path()).outbox().unwrap();
    assert_eq!((before.len(), json!(after)), (2, json!(before)));
}

#[test]
fn a_damaged_log_does_not_stop_a_restore_and_is_reported() {
    let (folder, board, store) = site(true);
    call(&store, "one", "2025550101", None, "walrus");
    let (_stick, file) = backup_of(&store);
    drop(store);
    fs::write(folder.path().join(CALLS.0), [7; 9_000]).unwrap();
    stage_restore(folder.path(), &file, &passphrase("right")).unwrap();
    let restored = finish_restore(folder.path()).unwrap().unwrap();
    assert!(restored.report().unwrap_err().contains("damaged"));
    assert_eq!(transcripts(&board.store(folder.path())), ["walrus"]);
}

#[test]
fn a_backup_is_of_one_moment_while_calls_write_and_checkpoint() {
    let (_folder, _board, store) = site(true);
    (0..200).for_each(|_| store.extend_recording("live", &[7; 20_000]).unwrap());
    let (stick, file) = std::thread::scope(|scope| {
        let backing_up = scope.spawn(|| backup_of(&store));
        // Each round frees pages and fills them again, and a whole round has the same length.
        let turn = "DELETE FROM recordings WHERE part = (SELECT min(part) FROM recordings);
                    INSERT INTO recordings (call, audio) VALUES ('live', randomblob(20000))";
        while !backing_up.is_finished() {
            store.calls.write(|db| db.execute_batch(turn)).unwrap();
            let checkpoint = "PRAGMA wal_checkpoint(PASSIVE)";
            store.calls.with(|db| db.execute_batch(checkpoint)).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        backing_up.join().unwrap()
    });
    let new = stick.path().join("new");
    stage_restore(&new, &file, &passphrase("right")).unwrap();
    finish_restore(&new).unwrap();
    let recording = Store::open(&new).unwrap().recording("live").unwrap();
    assert_eq!(recording.len(), 200 * 20_000);
}

#[test]
fn a_part_that_awaits_its_words_is_carried_over_with_its_secrets() {
    let (folder, board, store) = site(true);
    let (_stick, file) = backup_of(&store);
    let rules = tipring_flow::TranscriptRules {
        secrets: serde_json::from_value(json!(["480913"])).unwrap(),
        ..Default::default()
    };
    let part = crate::NewMessagePart {
        mulaw: b"sound",
        pending: Some(&rules),
        ..Default::default()
    };
    (store.save_message_part(&head(&store, "late", "2025550101"), &part)).unwrap();
    store.close_call("late", None).unwrap();
    assert!(!holds(&bytes(folder.path()), "480913"));
    stage_restore(folder.path(), &file, &passphrase("right")).unwrap();
    drop(store);
    finish_restore(folder.path()).unwrap();
    let store = board.store(folder.path());
    let parts = store.pending_parts(store.pending_messages().unwrap()[0]);
    assert_eq!(parts.unwrap()[0].rules, rules);
}
