//! Flows that use HTTP, tables, approvals and other integrations, through the daemon and against servers on loopback.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;
use tipring_demo::ModemHarness;
use tipring_emulators::{EmulatedModem, ModemControls, ModemOptions};
use tipring_signal::{CallerId, Country, Tone, dtmf, tones, wav};

use super::http::{Answer, Server};
use super::modem::{answered, speak_lines};
use super::*;

const PIN: &str = "73916402";

fn run_command(harness: &ModemHarness, arguments: &[&str]) -> CommandOutput {
    let arguments = [&["--data", "."], arguments].concat();
    tipring(&harness.daemon.data(), &arguments)
}

fn contains_text(bytes: &[u8], text: &str) -> bool {
    bytes
        .windows(text.len())
        .any(|window| window == text.as_bytes())
}

#[test]
fn a_pin_reaches_its_request_and_no_file_log_export_or_recording() {
    let _cores = lock_cores();
    let server = Server::answering(|seen| {
        Answer::json(
            if seen.target == "/later" { 503 } else { 200 },
            json!({ "sent": seen.body }),
        )
    });
    let flow = "also: [record: start]
after_call: { summary: true, also: [notify: '{{ call.transcript }} {{ vars }}'] }
nodes:
  ask: { collect: { prompt: 'Your PIN?', into: pin, as: digits, length: 8, secret: true }, next: check }
  check:
    also:
      - set: { contact.pin: '{{ pin }}', token: 'x{{ pin }}' }
      - write: { table: log, values: { pin: '{{ token }}' } }
      - request: { url: 'URL/later', form: { pin: '{{ pin }}' }, wait: false }
      - sms: 'Your PIN is {{ pin }}'
    request: { url: 'URL/check?pin={{ pin }}', json: { pin: '{{ pin }}' }, into: reply }
    next: tell
  tell: { say: { generate: 'Thank the caller for {{ pin }}.', otherwise: 'Thanks {{ reply.sent }}.' }, next: end }
  end: { hangup: {} }";
    let harness = answered(
        &flow.replace("URL", &server.url("")),
        ModemOptions::default(),
    );
    speak_lines(&harness, &[&dtmf::dial(PIN)]);
    eventually(|| {
        run_command(&harness, &["outbox", "list"])
            .out
            .contains("Caller: ")
            .then_some(())
            .or(harness.daemon.log().contains("ended in").then_some(()))
    });
    assert!(
        server
            .seen()
            .iter()
            .any(|seen| seen.target.starts_with("/check") && seen.json()["pin"] == PIN)
    );

    let id = run_command(&harness, &["calls", "list", "--json"]).json()[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let shown: [&[&str]; 5] = [
        &["calls", "list", "--json"],
        &["calls", "show", &id],
        &["outbox", "list", "--json"],
        &["outbox", "show", "1"],
        &["tables", "export", "log"],
    ];
    for arguments in shown {
        let ran = run_command(&harness, arguments);
        assert!(
            ran.code == 0 && !ran.out.is_empty() && !ran.out.contains(PIN),
            "{arguments:?}: {}{}",
            ran.out,
            ran.err
        );
    }
    assert!(!harness.daemon.log().contains(PIN));
    for entry in fs::read_dir(harness.daemon.data())
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        assert!(
            !contains_text(&fs::read(entry.path()).unwrap(), PIN),
            "{entry:?}"
        );
    }
    run_command(&harness, &["calls", "recording", &id, "call.wav"]);
    let recording = wav::decode(fs::read(harness.daemon.data().join("call.wav")).unwrap()).unwrap();
    assert!(
        recording.iter().any(|sample| *sample > 1_000)
            && tipring_signal::decode(&recording).keys.is_empty()
    );
}

#[test]
fn a_pin_reaches_no_model() {
    let _cores = lock_cores();
    // Workers are found beside the program, so beside this link each one's input is copied on its way.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let inside = |name: &str| folder.path().join(name);
    fs::hard_link(program(), inside("tipring")).unwrap();
    for worker in ["tipring-llm", "tipring-speech"] {
        let real = program().with_file_name(worker);
        let script = format!(
            "#!/bin/bash\nexec '{}' < <(tee -a \"$0.input\")\n",
            real.display()
        );
        fs::write(inside(worker), script).unwrap();
        fs::set_permissions(inside(worker), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let flow = "knowledge: [text: A lost card costs $5.]
nodes:
  ask: { collect: { prompt: 'Your PIN?', into: pin, as: digits, length: 8, secret: true }, next: check }
  check:
    also: [set: { token: 'x{{ pin }}' }, steer: 'Be brief about {{ pin }}.']
    request: { url: 'http://localhost/check', json: { pin: '{{ pin }}' }, into: reply }
    next: tell
  tell:
    say: { generate: 'Thank the caller for {{ token }} and {{ reply.sent }}. They said: {{ call.words }}', examples: ['Thanks for {{ pin }}.'] }
    next: find
  find: { answer: { query: 'Is a lost card {{ pin }} dear?' }, next: talk, not_found: talk }
  talk: { converse: { persona: A teller, reword: true } }";
    let case = |step: &str| {
        format!(
            "- {{ name: pin, replies: [body: {{ sent: '{PIN}' }}], caller: [{step}: '{PIN}', say: My purse is blue, say: How much is a lost card?] }}\n"
        )
    };
    fs::write(inside("flow.yaml"), flow).unwrap();
    fs::write(inside("cases.yaml"), case("keys") + &case("say")).unwrap();
    let ran = Command::new(inside("tipring"))
        .current_dir(folder.path())
        .args(["--data", ".", "flow", "test", "flow.yaml", "cases.yaml"])
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");
    for (worker, sent) in [
        ("tipring-llm.input", "Thank the caller for"),
        ("tipring-speech.input", "Is a lost card"),
    ] {
        let input = fs::read(inside(worker)).unwrap();
        assert!(contains_text(&input, sent), "{worker}");
        assert!(
            !contains_text(&input, PIN) && !contains_text(&input, "seven three nine"),
            "{worker}"
        );
    }
}

#[test]
fn a_dead_server_costs_the_caller_its_time_limit_once_with_filler_meanwhile() {
    let server = Server::scripted([Answer::hang()]);
    let flow = "nodes:
      greet: { say: Hello., next: first }
      first: { request: { url: 'URL', timeout: 3s, into: a }, failed: second }
      second: { request: { url: 'URL', into: b }, failed: end }
      end: { hangup: Sorry. }";
    let record = speak_lines(
        &answered(
            &flow.replace("URL", &server.url("/")),
            ModemOptions::default(),
        ),
        &[],
    );
    assert_eq!(
        record.said().collect::<Vec<_>>(),
        ["Hello.", "One moment, please.", "Sorry."]
    );
    assert!(server.seen().len() == 1 && record.vars.contains_key("b_error"));
}

#[test]
fn staff_decide_a_held_call_and_the_next_call_remembers_it() {
    let server = Server::scripted([Answer::text(200, "ok")]);
    let flow = "nodes:
      hold: { approve: { question: 'Visit {{ contact.visits or 0 }}?', filler: Hold on. }, parallel: tell, next: agreed, refused: declined }
      tell: { request: 'URL' }
      agreed: { also: [increment: { contact.visits: 1 }], hangup: Agreed. }
      declined: { hangup: Declined. }";
    let harness = answered(
        &flow.replace("URL", &server.url("/waiting")),
        ModemOptions::default(),
    );
    for (question, decision, said) in [
        ("Visit 0?", "approve", "Agreed."),
        ("Visit 1?", "refuse", "Declined."),
    ] {
        if !harness.modem.off_hook() {
            harness.call(CallerId::new("2025550123", "")).unwrap();
        }
        let waiting = eventually(|| {
            run_command(&harness, &["approvals", "list", "--json"])
                .json()
                .pop()
        });
        assert_eq!(waiting["question"], question);
        run_command(
            &harness,
            &["approvals", decision, &waiting["id"].to_string()],
        );
        assert_eq!(speak_lines(&harness, &[]).said().last(), Some(said));
    }
    assert_eq!(server.seen().len(), 2);
}

#[test]
fn an_outbound_call_dials_listens_and_presses_keys() {
    let _cores = lock_cores();
    let [menu] = speech(["For repeat orders, press two."]);
    let flow = "name: out\ndial: '7003'\nnodes:
      hear: { collect: { into: menu, timeout: 20s }, next: choose }
      choose: { press: '2{{ account }}#', next: end }
      end: { hangup: {} }";
    let harness = ModemHarness::start(
        program(),
        flow,
        ModemOptions {
            pbx: tipring_emulators::Pbx::Answers,
            ..ModemOptions::default()
        },
    )
    .unwrap();
    assert!(harness.modem.wait(EmulatedModem::ready, TIMEOUT));
    assert!(
        run_command(&harness, &["dial", "out", "19005550100"])
            .err
            .contains("allow_dialling")
    );
    let ran = std::thread::scope(|scope| {
        let dialling =
            scope.spawn(|| run_command(&harness, &["dial", "out", "--var", "account=41"]));
        eventually(|| {
            (tipring_signal::decode(&harness.modem.heard()).keys == "7003").then_some(())
        });
        harness.modem.say(&[vec![0; 48_000], menu].concat());
        dialling.join().unwrap()
    });
    assert!(
        ran.code == 0 && ran.out.to_lowercase().contains("press"),
        "{}{}",
        ran.out,
        ran.err
    );
    assert_eq!(
        tipring_signal::decode(&harness.modem.heard()).keys,
        "7003241#"
    );
}

#[test]
fn a_booking_is_made_with_the_requests_that_the_vendor_documents() {
    let server = Server::answering(|seen| match seen.method.as_str() {
        "GET" => Answer::json(
            200,
            json!({ "status": "success", "data": { "2027-01-05": [{ "start": "2027-01-05T09:30:00.000-05:00" }] } }),
        ),
        _ => Answer::json(
            201,
            json!({ "status": "success", "data": { "uid": "abc" } }),
        ),
    });
    let _cores = lock_cores();
    let folder = tempfile::tempdir().unwrap();
    let run =
        |arguments: &[&str]| tipring(folder.path(), &[&["--data", "site"], arguments].concat());
    fs::write(folder.path().join("key"), "cal_key").unwrap();
    fs::write(folder.path().join("cases.yaml"), "- { name: books, now: 2027-01-04T10:00:00, caller: [say: tomorrow, say: 'yes', say: Maria, say: maria at example dot com, say: 'yes'], expect: { said: [You are booked] } }").unwrap();
    run(&["settings", "set", "site.time_zone", "America/New_York"]);
    assert_eq!(
        run(&[
            "connections",
            "add",
            "cal.com",
            "http",
            "--url",
            &server.url(""),
            "--bearer",
            "--secret-file",
            "key"
        ])
        .code,
        0
    );
    let ran = run(&[
        "flow",
        "test",
        concat!(env!("CARGO_MANIFEST_DIR"), "/flows/booking.yaml"),
        "cases.yaml",
    ]);
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
    let [slots, booking] = &server.seen()[..] else {
        panic!("{:?}", server.seen())
    };
    assert_eq!(
        slots.query(),
        json!({ "start": "2027-01-05", "end": "2027-01-06", "eventTypeId": "1", "timeZone": "America/New_York" })
    );
    assert_eq!(
        (
            booking.header("authorization"),
            booking.header("cal-api-version")
        ),
        (Some("Bearer cal_key"), Some("2024-08-13"))
    );
    let attendee =
        json!({ "name": "Maria", "timeZone": "America/New_York", "email": "maria@example.com" });
    assert_eq!(
        booking.json(),
        json!({ "start": "2027-01-05T14:30:00Z", "eventTypeId": 1, "attendee": attendee })
    );
}

#[test]
fn a_flow_hands_over_to_another_and_runs_a_third_in_the_background() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        (
            "front",
            "nodes: { a: { also: [set: { kept: 1, flow.dropped: 2 }, run: { flow: tell, with: { what: news } }], handover: back } }",
        ),
        (
            "back",
            "vars: { kept: 9 }\nnodes: { b: { say: 'Kept {{ kept }}{{ flow.dropped }}.' } }",
        ),
        (
            "tell",
            "nodes: { c: { also: [say: Unheard.], notify: 'The {{ what }}', next: d }, d: { run: tell } }",
        ),
        ("cases", "- name: only"),
    ] {
        fs::write(folder.path().join(format!("{name}.yaml")), text).unwrap();
    }
    let case = &tipring(
        folder.path(),
        &["flow", "test", "front.yaml", "cases.yaml", "--json"],
    )
    .json()[0];
    assert_eq!(
        (&case["path"], &case["said"][0]),
        (&json!(["a", "b"]), &json!("Kept 1."))
    );
    assert!(
        case["actions"][0].as_str().unwrap().contains("The news")
            && case["faults"].to_string().contains("loops"),
        "{case}"
    );
}

#[test]
fn a_fax_machine_takes_its_own_route() {
    let harness = answered(
        "fax: machine\nnodes: { a: { collect: { prompt: Hello., into: x } }, machine: { transfer: '7099' } }",
        ModemOptions::default(),
    );
    harness
        .modem
        .say(&tones::synthesise(Tone::Fax, Country::Us, 3_000));
    assert_eq!(speak_lines(&harness, &[]).path, ["a", "machine"]);
    assert_eq!(harness.modem.transferred_to().as_deref(), Some("7099"));
}
