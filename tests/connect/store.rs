//! Tests of the site's key, contact memory and throwaway copies.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;

#[test]
fn the_key_is_private_made_once_and_missed_when_lost() {
    let site = Site::new();
    let file = site.folder.path().join("secret.key");
    let sealed: Vec<_> = std::thread::scope(|scope| {
        let seal = || {
            Store::create(site.folder.path())
                .unwrap()
                .seal(b"hello")
                .unwrap()
        };
        let racing = [(); 4].map(|()| scope.spawn(seal));
        racing
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(
        sealed
            .iter()
            .all(|it| site.store.unseal(it).unwrap() == b"hello")
    );
    assert_ne!(sealed[0], sealed[1]);
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );
    let mut altered = sealed[0].clone();
    altered[25] ^= 1;
    assert!(site.store.unseal(&altered).is_err() && site.store.unseal(b"").is_err());

    let key = fs::read(&file).unwrap();
    fs::write(&file, "short").unwrap();
    assert_has(site.store.seal(b"hello"), "is damaged");
    fs::remove_file(&file).unwrap();
    assert_has(
        site.store.unseal(&sealed[0]),
        "secret.key is missing; restore it",
    );
    site.store.throwaway_copy().unwrap().seal(b"hello").unwrap();
    assert!(!file.exists());
    fs::write(&file, key).unwrap();
    assert_eq!(site.store.unseal(&sealed[0]).unwrap(), b"hello");
}

#[test]
fn contact_memory_keeps_types_and_taint_and_seals_secrets() {
    let site = Site::new();
    let (visits, pin) = (
        Var::new(json!([1, 2]), Taint::CALLER),
        Var::new(PIN, SECRET),
    );
    site.store.remember("5550123", "visits", &visits).unwrap();
    site.store.remember("5550123", "pin", &pin).unwrap();
    let both = [("pin".to_owned(), pin), ("visits".to_owned(), visits)];
    assert_eq!(site.store.contact_memory("5550123").unwrap(), both);
    assert_eq!(site.store.contact_memory("5550124").unwrap(), []);
    assert!(site.store.remember("", "visits", &both[1].1).is_err());
    site.assert_nowhere(PIN);
    site.store
        .remember("5550123", "pin", &Var::default())
        .unwrap();
    assert_eq!(site.store.contact_memory("5550123").unwrap(), both[1..]);
}

#[test]
fn a_throwaway_copy_has_all_but_the_outbox_and_changes_nothing() {
    let site = Site::new();
    site.add("trunk login --user 100", "sip password ");
    site.store.import_table("orders", "id\n1\n").unwrap();
    site.store
        .remember("5550123", "pin", &Var::new(PIN, SECRET))
        .unwrap();
    site.post(sms("5550123", "Hello")).unwrap();
    let copy = site.store.throwaway_copy().unwrap();
    assert_eq!(copy.connection("trunk").unwrap().1.0, "sip password ");
    assert_eq!(copy.contact_memory("5550123").unwrap()[0].1.value, PIN);
    assert!(copy.outbox().unwrap().is_empty());
    copy.write_row("orders", &[], &[("id".into(), "2".into())])
        .unwrap();
    let rows = |store: &Store| store.look_up("orders", &[]).unwrap().len();
    assert_eq!((rows(&copy), rows(&site.store)), (2, 1));
}
