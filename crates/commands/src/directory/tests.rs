//! Tests of removing a person: what goes with them, and who may not be removed.

use super::*;
use tipring_store::{CallHeader, NewMessagePart, Role, Secret, Store};

/// Ann, Bo and Cy have the ids 1 to 3, and accounts in these roles.
fn site(roles: [Role; 3]) -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(folder.path()).unwrap();
    for (name, role) in ["Ann", "Bo", "Cy"].into_iter().zip(roles) {
        let person = Person {
            name: name.into(),
            ..Person::default()
        };
        let id = store.save_person(person).unwrap().id;
        store.add_account(name, role, "hash", Some(id)).unwrap();
    }
    (folder, store)
}

#[tokio::test]
async fn a_removal_ends_the_account_its_tokens_and_the_pin_and_passes_the_messages_on() {
    let (folder, store) = site([Role::Admin, Role::Desk, Role::Desk]);
    store.add_token("crm", "Bo", Role::Desk, "key").unwrap();
    store.set_pin(2, &Secret("482157".into())).unwrap();
    let head = CallHeader {
        id: "call".into(),
        began: "2027-01-04T10:00:00Z".into(),
        line: "test".into(),
        flow: "test".into(),
        flow_version: 1,
        caller: None,
        caller_name: None,
    };
    let part = NewMessagePart {
        person: Some(2),
        transcript: "Ring me.",
        mulaw: &[0; 8],
        ..NewMessagePart::default()
    };
    store.save_message_part(&head, &part).unwrap();

    let data = SiteData::local(Some(folder.path().to_owned()));
    for (id, to, successor) in [(2, Some(3), Some("Cy")), (3, None, None)] {
        store.note_announced(&store.message(1).unwrap()).unwrap();
        remove(id, to, &data).await.unwrap();
        let message = store.message(1).unwrap();
        assert_eq!((message.person, message.announced), (to, 0));
        assert_eq!(message.recipient.as_deref(), successor);
        assert!(store.find_account("Bo").unwrap().is_none());
        assert_eq!(store.token_role("key").unwrap(), None);
        assert_eq!(store.pins().unwrap(), []);
    }
}

#[test]
fn the_desk_removes_no_administrator_and_nobody_removes_the_last() {
    let (_folder, store) = site([Role::Admin, Role::Admin, Role::Desk]);
    let remove = |ids: &[i64], access| {
        let people = ids.iter().map(|id| store.person(*id).unwrap());
        let changes = people.map(PersonChange::removal).collect();
        apply(&store, changes, None, access).map(drop)
    };
    let refusal = |ids, access| remove(ids, access).unwrap_err().to_string();
    assert!(refusal(&[3, 2], Access::Desk).contains("Bo is an administrator"));
    assert!(refusal(&[1, 2], Access::Shell).contains("no administrator"));
    assert_eq!(store.accounts().unwrap().len(), 3);
    remove(&[3], Access::Desk).unwrap();
    remove(&[2], Access::Admin).unwrap();
    assert!(remove(&[1], Access::Admin).is_err() && replace_all(&store, &[]).is_err());
    store
        .add_account("root", Role::Admin, "hash", None)
        .unwrap();
    remove(&[1], Access::Admin).unwrap();
}
