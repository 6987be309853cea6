//! Calls in Spanish, and voices other than the site's.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use tipring_models::{ModelCache, ModelChoice};

use super::{lock_cores, program, run_to_end, tipring, tipring_words};

const FLOW: &str = r#"
nodes:
  menu:
    collect: { prompt: "For Spanish, press 2.", into: key, as: digits, length: 1, input: keys }
    next: switch
  switch: { language: es, next: ask }
  ask:
    collect: { prompt: { en: "How can I help?", es: "¿En qué puedo ayudarle?" }, into: reason }
    next: route
  route:
    branch:
      - { when: { intent: "is it about paying a bill?" }, next: account }
      - { when: { intent: "is it about an appointment with the doctor?" }, next: message }
      - else: end
  account:
    collect: { prompt: { es: Diga su cuenta. }, into: account, as: digits, length: 4 }
    next: check
  check:
    collect: { prompt: { es: "¿Es la {{ account }}?" }, into: right, as: yes_no }
    next: end
  message:
    message: { prompt: { es: Deje su mensaje. }, into: note }
    next: thanks
  thanks:
    say: { generate: Thank the caller., otherwise: { es: Muchas gracias. } }
    next: end
  end: { hangup: {} }
"#;

const CASES: &str = r#"
- name: a bill
  caller: [{ keys: "2" }, { say: Necesito pagar la factura de este mes }, { say: cuarenta y dos cero siete }, { say: "Sí, claro" }]
  expect: { vars: { account: "4207", right: "yes" }, said: [Es la 4207] }
- name: an appointment
  caller: [{ keys: "2" }, { say: Necesito una cita con el médico }, { audio: note.wav }]
  expect: { said: [Deje su mensaje, Muchas gracias] }
"#;

#[test]
fn a_call_switches_to_spanish_and_is_understood() {
    let _cores = lock_cores();
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("flow.yaml"), FLOW).unwrap();
    fs::write(folder.join("cases.yaml"), CASES).unwrap();
    let text = "Necesito una cita para el lunes por la mañana, muchas gracias.";
    let voice = tipring_demo::steady_voice(folder, 1.1).unwrap();
    let said = tipring(
        folder,
        &[
            "say",
            text,
            "--language",
            "es",
            "--voice",
            voice.to_str().unwrap(),
            "--out",
            "note.wav",
        ],
    );
    assert_eq!(said.code, 0, "{}", said.err);
    let ran = tipring_words(folder, "flow test flow.yaml cases.yaml --json").succeeded();
    let note = ran.json()[1]["vars"]["note"].to_string().to_lowercase();
    // The English voice's accent is too strong for any one word to be sure.
    assert!(note.split(' ').count() >= 3, "{note}");
}

#[test]
fn a_flow_speaks_in_its_own_voice_and_a_missing_model_is_named() {
    let _cores = lock_cores();
    let folder = tempfile::tempdir().unwrap();
    let (folder, full) = (
        folder.path(),
        ModelCache::locate().unwrap().paths(&ModelChoice::default()),
    );
    // A cache with one voice, under another name, and nothing to hear with.
    let models = folder.join("cache/models");
    fs::create_dir_all(&models).unwrap();
    symlink(
        &full.onnxruntime,
        models.join(full.onnxruntime.file_name().unwrap()),
    )
    .unwrap();
    symlink(&full.voice, models.join("ana.onnx")).unwrap();
    symlink(full.voice_config(), models.join("ana.onnx.json")).unwrap();
    let run = |arguments: &[&str]| {
        let mut command = Command::new(program());
        run_to_end(
            command
                .current_dir(folder)
                .env("TIPRING_CACHE", "cache")
                .args(arguments),
        )
    };
    let test = |flow: &str, caller: &str| {
        fs::write(folder.join("flow.yaml"), format!("language: es\n{flow}")).unwrap();
        fs::write(
            folder.join("cases.yaml"),
            format!("- {{ name: one, caller: [{caller}] }}"),
        )
        .unwrap();
        run(&["flow", "test", "flow.yaml", "cases.yaml", "--json"])
    };
    let hello = "nodes: { a: { say: Hola., next: b }, b: { hangup: {} } }";
    for voice in ["ana", "{ es: ana }"] {
        let ran = test(&format!("voice: {voice}\n{hello}"), "{ silence: 2s }");
        assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
        assert_eq!(ran.json()[0]["faults"], serde_json::json!([]));
    }
    let missing = test(&format!("voice: eva\n{hello}"), "").err;
    assert!(
        missing.contains("eva.onnx: the file is missing"),
        "{missing}"
    );
    let deaf = test(
        "nodes: { a: { collect: words, next: b }, b: { hangup: {} } }",
        "{ audio: any.wav }",
    )
    .err;
    assert!(
        deaf.contains("run `tipring models pull --multilingual`"),
        "{deaf}"
    );

    let set = run(&[
        "--data",
        "site",
        "settings",
        "set",
        "models.voices",
        "{ es: ana }",
    ]);
    assert_eq!(set.code, 0, "{}", set.err);
    let said = run(&["--data", "site", "say", "Hola", "--language", "es"]);
    assert_eq!(said.code, 0, "{}", said.err);
}
