//! A site that the first release stored. `upgrade/README.md` says how it was made.

use std::fs::{self, File};

use serde_json::{Map, Value, json};
use tipring_store::{PinCheck, Secret};

use crate::{PROGRAM, Site, shared_cores};

const FIRST_CALL: &str = "20270104-161712-a7261e";

fn old_site() -> Site {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/appliance/upgrade/site.zip"
    );
    let (site, archive) = (Site::empty(), File::open(path).unwrap());
    let mut archive = zip::ZipArchive::new(archive).unwrap();
    archive.extract(site.folder.path()).unwrap();
    site
}

fn ok(site: &Site, command: &str) -> String {
    site.ok(&Vec::from_iter(command.split(' ')))
}

fn items(site: &Site, command: &str) -> Vec<Value> {
    let printed = ok(site, &format!("--json {command}"));
    let lines = printed.lines().map(serde_json::from_str);
    lines.collect::<Result<_, _>>().unwrap()
}

fn read<T: serde::de::DeserializeOwned>(site: &Site, file: &str) -> T {
    serde_json::from_slice(&fs::read(site.path(file)).unwrap()).unwrap()
}

/// Notes each place where `now` lacks what `then` had. It may have more fields.
fn compare(then: &Value, now: &Value, place: String, changes: &mut Vec<String>) {
    match (then, now) {
        // Mail that was refused is now tried again by itself.
        (Value::Null, _) if place.ends_with(".next_try_at") => {}
        (Value::Object(fields), Value::Object(_)) => fields.iter().for_each(|(name, value)| {
            compare(value, &now[name], format!("{place}.{name}"), changes)
        }),
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                compare(then, now, format!("{place}[{index}]"), changes);
            }
        }
        _ if then == now => {}
        _ => changes.push(format!("{place}: {then} is now {now}")),
    }
}

/// All but the command that is named.
fn assert_reads_the_same(site: &Site, but: &str) {
    let (printed, mut changes): (Map<String, Value>, _) = (read(site, "read.json"), Vec::new());
    for (command, then) in printed.iter().filter(|(command, _)| *command != but) {
        let mut now = items(site, command);
        if command == "settings list" {
            let had = |name: &Value| then.as_array().unwrap().iter().any(|it| it[0] == *name);
            now.retain(|setting| had(&setting[0]));
        }
        compare(then, &now.into(), command.clone(), &mut changes);
    }
    assert!(changes.is_empty(), "{}", changes.join("\n"));

    for (command, then) in [
        ("messages export 1", "message.wav"),
        (&format!("calls recording {FIRST_CALL}"), "recording.wav"),
    ] {
        ok(site, &format!("{command} again.{then}"));
        let [then, now] = [then, &format!("again.{then}")].map(|it| fs::read(site.path(it)));
        assert!(then.unwrap() == now.unwrap(), "{command}");
    }
    let mut exported = csv::Reader::from_path(site.path("orders.out.csv")).unwrap();
    let rows = exported.records().map(Result::unwrap);
    let rows = rows.map(|row| json!({ "order": row[0], "status": row[1] }));
    assert_eq!(items(site, "tables show orders"), Vec::from_iter(rows));
    let store = site.store();
    assert_eq!(store.connection("pbx").unwrap().1.0, "hunter2-hunter2");
    let pin = store.check_pin(Some(1), &Secret("482157".into()));
    assert_eq!(pin.unwrap(), PinCheck::Right);
    let unsent: Value = store.item_payload(8).unwrap();
    assert!(unsent.to_string().contains("Bring me tomorrow."));
    let remembered = store.contact_memory("02079460018").unwrap();
    assert_eq!(remembered[0].1.value, "Please send the invoice");
    store.verify().unwrap();
}

#[test]
fn it_opens_whole_and_reads_the_same() {
    let _cores = shared_cores();
    let site = old_site();
    assert_reads_the_same(&site, "");
    let answer = site.ok(&["knowledge", "ask", "front", "Is there parking?"]);
    assert!(answer.contains("behind the building"), "{answer}");
}

#[test]
fn its_backup_restores_and_so_does_a_new_backup_of_it() {
    let _cores = shared_cores();
    let site = old_site();
    for file in ["site.backup", "new.backup"] {
        fs::remove_dir_all(site.path("data")).unwrap();
        ok(
            &site,
            &format!("restore {file} --passphrase-file passphrase"),
        );
        assert_reads_the_same(&site, "outbox list");
        let states = Vec::from_iter(
            items(&site, "outbox list")
                .into_iter()
                .map(|it| it["state"].clone()),
        );
        let sent = states.iter().filter(|state| *state == "sent").count();
        assert!(sent == 2 && states.len() == 8 && !states.contains(&json!("waiting")));
        ok(&site, "backup new.backup --passphrase-file passphrase");
    }
    let written = fs::read(site.path("new.backup")).unwrap();
    assert!(written.starts_with(b"age-encryption.org/v1\n"));
}

#[test]
fn its_bundle_still_describes_it() {
    let _cores = shared_cores();
    let site = old_site();
    let differences = ok(&site, "bundle diff site.yaml --passphrase-file passphrase");
    assert!(differences.contains("as the bundle says"), "{differences}");
    let apply = "bundle apply site.yaml --passphrase-file passphrase";
    ok(&site, apply);

    // On another box its flows are new, so the steps that cannot run must go first.
    let apply = format!("--data branch {apply}");
    let refused = site.run(&Vec::from_iter(apply.split(' '))).unwrap_err();
    assert!(refused.contains("`keys`, in flows"), "{refused}");
    let text = fs::read_to_string(site.path("site.yaml")).unwrap();
    let broken = [
        "next: find",
        " find:",
        " fetch:",
        " note: { write",
        " blank:",
        " away:",
        " order: { lookup",
    ];
    let lines = text
        .lines()
        .filter(|line| !broken.iter().any(|step| line.contains(step)));
    let mended =
        String::from_iter(lines.map(|line| line.replace("else: order", "else: greet") + "\n"));
    fs::write(site.path("site.yaml"), mended).unwrap();
    ok(&site, &apply);
    assert_eq!(items(&site, "--data branch flow list").len(), 3);
}

#[test]
fn its_messages_and_callers_can_be_erased() {
    let _cores = shared_cores();
    let site = old_site();
    let is_kept = |words: &str| {
        let files = fs::read_dir(site.path("data")).unwrap();
        let mut texts = files.map(|file| fs::read(file.unwrap().path()).unwrap());
        texts.any(|bytes| String::from_utf8_lossy(&bytes).contains(words))
    };
    for (command, words) in [
        ("messages delete 1", "invoice."),
        ("messages delete 3", "from my appointment"),
        ("calls erase 20270104-161722-df6196", "tooth"),
        ("calls erase 07700 900123", "bicycles"),
    ] {
        assert!(is_kept(words), "{words}");
        ok(&site, command);
        assert!(!is_kept(words), "{words}");
    }
    assert!(items(&site, "calls list --search invoice").is_empty());
    assert!(ok(&site, &format!("calls show {FIRST_CALL}")).contains("caller: [erased]"));
    assert_eq!(items(&site, "calls list").len(), 4);
    assert_eq!(items(&site, "messages list")[0]["id"], 4);
    let again = site.run(&["calls", "erase", "20270104-161722-df6196"]);
    assert!(again.unwrap_err().contains("no call has the id"));
}

#[test]
fn its_users_log_in_and_a_flow_with_steps_that_cannot_run_still_answers() {
    let _cores = shared_cores();
    let mut site = old_site();
    // Its mail server is long gone, and the port may be someone else's.
    ok(&site, "connections remove mail");
    let line = site.line();
    let run = ["run", "--web", "127.0.0.1:0", "--line", &line];
    site.spawn(site.command(PROGRAM).args(run));
    site.logs("web console is at");
    let log = site.log();
    let url = log.split_whitespace().find(|it| it.starts_with("http://"));
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let post = |path: &str, body| {
        client
            .post(format!("{}/api/{path}", url.unwrap()))
            .json(&body)
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let status_of = |request: reqwest::RequestBuilder| {
        let reply = runtime.block_on(async { request.send().await });
        reply.unwrap().status()
    };
    for name in ["admin", "desk"] {
        let user = json!({ "name": name, "password": "correct horse battery" });
        assert!(status_of(post("session", user)).is_success(), "{name}");
    }
    let token: Value = read(&site, "token.json");
    let status = post("run", json!({ "command": ["status"] }));
    assert!(status_of(status.bearer_auth(token[0]["token"].as_str().unwrap())).is_success());

    assert_eq!(site.leave_message(), "19");
    let message = items(&site, "messages list --last 1").remove(0);
    assert!(message["id"] == 5 && message["transcript"].to_string().contains("call me"));
}
