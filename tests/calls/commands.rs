//! `flow test`, `chat`, `settings` and `decode`, and starting the daemon with a faulty flow or model.

use std::fs;

use tempfile::TempDir;
use tipring_signal::{dtmf, wav};

use super::*;

const YES_NO: &str = "nodes: { a: { collect: { prompt: 'Ready?', into: x, as: yes_no, retries: 0 }, next: b }, b: { hangup: {} } }";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn every_example_passes_its_cases_and_they_reach_every_edge() {
    let _cores = lock_cores();
    let flows = Path::new(env!("CARGO_MANIFEST_DIR")).join("flows");
    let names = fs::read_dir(&flows)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names
        .filter_map(|name| Some(name.strip_suffix(".cases.yaml")?.to_owned()))
        .collect();
    assert!(!names.is_empty());
    for name in names {
        let ran = tipring_words(&flows, &format!("flow test {name}.yaml {name}.cases.yaml"));
        assert!(
            ran.code == 0 && ran.out.contains("every node and edge was reached"),
            "{name}: {}{}",
            ran.out,
            ran.err
        );
        assert!(
            !tipring(&flows, &["flow", "check", &format!("{name}.yaml")])
                .out
                .contains("warning"),
            "{name}"
        );
    }
}

#[test]
fn flow_test_hears_audio_and_never_takes_noise_for_words() {
    let _cores = lock_cores();
    let cases = "
      - { name: spoken, caller: [audio: no.wav], expect: { vars: { x: no } } }
      - { name: noise, caller: [audio: noise.wav], expect: { vars: { x: null } } }
      - { name: wrong, caller: [keys: '1'], expect: { vars: { x: no } } }
      - { name: leaves }";
    let folder = folder(&[("flow.yaml", YES_NO), ("cases.yaml", cases)]);
    let mut seed = 1u32;
    let noise = (0..8_000).map(|_| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 16) as i16 / 8
    });
    fs::write(
        folder.path().join("noise.wav"),
        wav::encode(&noise.collect::<Vec<_>>()),
    )
    .unwrap();
    let [no] = crate::speech(["No, thank you."]);
    fs::write(folder.path().join("no.wav"), wav::encode(&no)).unwrap();

    let ran = tipring_words(folder.path(), "flow test flow.yaml cases.yaml --json");
    let cases = ran.json();
    assert_eq!(
        cases
            .iter()
            .map(|case| case["passed"] == true)
            .collect::<Vec<_>>(),
        [true, true, false, true],
        "{}",
        ran.out
    );
    assert_eq!(
        (
            ran.code,
            &cases[1]["turns"][1]["heard"],
            &cases[3]["outcome"]
        ),
        (1, &Value::Null, &"caller_hung_up".into())
    );
    let missing = tipring_words(folder.path(), "flow test flow.yaml missing.yaml");
    assert_eq!(missing.code, 2);
}

#[test]
fn chat_takes_typed_words_and_keys() {
    let folder = folder(&[
        ("flow.yaml", YES_NO),
        ("words", "yes please\n"),
        ("keys", "2\n"),
    ]);
    for (input, value) in [("words", "yes"), ("keys", "no")] {
        let typed = fs::File::open(folder.path().join(input)).unwrap();
        let ran = run_to_end(
            Command::new(program())
                .current_dir(&folder)
                .args(["chat", "flow.yaml"])
                .stdin(typed),
        );
        assert!(
            ran.out.starts_with("tipring: Ready?\n")
                && ran.out.contains(&format!(r#"{{"x":"{value}"}}"#)),
            "{}",
            ran.out
        );
    }
}

#[test]
fn a_faulty_flow_or_a_missing_model_is_named_and_nothing_is_stored() {
    let folder = folder(&[
        ("bad.yaml", "nodes:\n  a:\n    say: Hi\n    next: nowhere\n"),
        ("good.yaml", YES_NO),
    ]);
    let checked = tipring(folder.path(), &["flow", "check", "bad.yaml"]);
    assert!(
        checked.code == 1
            && checked
                .out
                .starts_with("bad.yaml: line 4, column 11: node `a`"),
        "{}",
        checked.out
    );
    for (flow, cause) in [
        ("bad.yaml", "`nowhere`"),
        ("good.yaml", "tipring models pull"),
    ] {
        let arguments = [
            "run",
            "--data",
            "site",
            "--line",
            "modem:port",
            "--flow",
            flow,
        ];
        let ran = run_to_end(
            Command::new(program())
                .current_dir(&folder)
                .args(arguments)
                .env("TIPRING_CACHE", folder.path().join("cache")),
        );
        assert!(
            ran.code == 1 && ran.err.contains(cause) && ran.err.lines().count() == 1,
            "{}",
            ran.err
        );
        assert!(!folder.path().join("site").exists());
    }
}

#[test]
fn flows_keep_their_versions_and_routes_wait_to_be_applied() {
    let folder = folder(&[("desk.yaml", YES_NO)]);
    let run =
        |arguments: &[&str]| tipring(folder.path(), &[arguments, &["--data", "site"]].concat());
    run(&["flow", "save", "desk.yaml"]);
    assert!(
        run(&["flow", "save", "desk.yaml"])
            .out
            .contains("version 1")
    );
    fs::write(
        folder.path().join("desk.yaml"),
        YES_NO.replace("Ready", "Set"),
    )
    .unwrap();
    assert!(
        run(&["flow", "save", "desk.yaml"])
            .out
            .contains("version 2")
    );
    assert_eq!(run(&["flow", "show", "desk", "--version", "1"]).out, YES_NO);
    assert_eq!(run(&["route", "set", "nothing"]).code, 1);
    run(&["route", "set", "desk"]);
    assert_eq!(run(&["route", "list"]).out, "*  -  (staged: desk)\n");
    run(&["route", "apply"]);
    assert_eq!(run(&["route", "list"]).out, "*  desk\n");
}

#[test]
fn settings_are_checked_and_used() {
    let folder = folder(&[]);
    let run =
        |arguments: &[&str]| tipring(folder.path(), &[arguments, &["--data", "site"]].concat());
    assert_eq!(
        run(&["settings", "set", "site.lexicon", "{ Siobhan: Shivawn }"]).code,
        0
    );
    assert_eq!(
        run(&["say", "--words", "Ask Siobhan."]).out,
        "Ask Shivawn.\n"
    );
    for (key, value, cause) in [
        ("line.ring", "3", "`line.rings`"),
        ("line.rings", "0", "from 1"),
        ("site.time_zone", "Mars/Base", "Mars/Base"),
    ] {
        assert!(
            run(&["settings", "set", key, value]).err.contains(cause),
            "{key}"
        );
    }
    assert!(run(&["settings", "list"]).out.contains("line.rings = 2\n"));
}

#[test]
fn decode_reads_each_file_that_it_can() {
    let folder = folder(&[("text.wav", "not sound")]);
    fs::write(
        folder.path().join("keys.wav"),
        wav::encode(&dtmf::dial("12*#")),
    )
    .unwrap();
    let ran = tipring(folder.path(), &["decode", "text.wav", "keys.wav", "--json"]);
    assert_eq!(
        ran.json(),
        [serde_json::json!({ "file": "keys.wav", "keys": "12*#", "tones": [], "caller_id": null })]
    );
    assert!(ran.code == 1 && ran.err.contains("text.wav"));
}
