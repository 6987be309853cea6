//! Knowledge from files and commands: its limits, how it is saved, and how a call speaks it.

#[allow(dead_code, reason = "the tests of the readers use the rest")]
#[path = "../support/documents.rs"]
mod samples;

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_extract::{Object, Stream, dictionary};
use samples::{docx, pdf_of, plain_stream};
use tipring_emulators::ModemOptions;

use super::Site;
use crate::{lock_cores, modem, speech, tipring};

const PAIR: &str = "--question 'Is there parking?' --answer 'Park behind the shop.'";
const LINE: &str = "BT /F 10 Tf 50 700 Td (We fix bikes.) Tj ET ";

fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_file_past_a_limit_is_refused_and_nothing_is_saved() {
    let site = Site::new();
    let packed = |filters: usize, bytes| {
        let filters = vec![Object::from("FlateDecode"); filters];
        Stream::new(dictionary! { "Filter" => filters }, bytes)
    };
    let padded =
        |mebibytes: usize| deflated((LINE.to_owned() + &" ".repeat(mebibytes << 20)).as_bytes());
    let large = padded(33);
    let mut objects = packed(1, large.clone());
    // The writer leaves out a stream of objects, so this one is named as such afterwards.
    objects.dict.set("Type", "ObjStn");
    let mut with_objects = pdf_of(vec![plain_stream(LINE), objects], 1);
    let at = with_objects.windows(6).position(|name| name == b"ObjStn");
    with_objects[at.unwrap() + 5] = b'm';
    let runs = Stream::new(
        dictionary! { "Filter" => "RunLengthDecode" },
        [129, b' '].repeat(300_000),
    );
    let operators = packed(1, deflated("q Q ".repeat(5 << 20).as_bytes()));
    for (name, bytes, limit) in [
        (
            "a.pdf",
            pdf_of(vec![packed(2, deflated(&large))], 1),
            "32 MiB",
        ),
        ("a.pdf", pdf_of(vec![packed(1, large)], 1), "32 MiB"),
        ("a.pdf", with_objects, "32 MiB"),
        ("a.pdf", pdf_of(vec![runs], 1), "32 MiB"),
        ("a.pdf", pdf_of(vec![packed(1, padded(1))], 300), "256 MiB"),
        (
            "a.pdf",
            pdf_of(vec![plain_stream(LINE)], 5_001),
            "5000 pages",
        ),
        ("a.pdf", pdf_of(vec![operators], 1), "384 MiB of memory"),
        ("a.docx", docx(&" ".repeat(51 << 20)), "50 MiB"),
        ("a.txt", vec![b'a'; 10_001], "10000 characters"),
    ] {
        site.write(name, bytes);
        site.refused(
            &format!("knowledge add night --file {name}"),
            &format!("limit of {limit}"),
        );
    }
    assert_eq!(site.ok("knowledge list night").out, "");
}

#[test]
fn the_pages_that_were_not_read_are_named() {
    let site = Site::new();
    let pages = [LINE, "/Loop Do", "BT /Odd 9 Tf (x) Tj ET"].map(plain_stream);
    site.write("a.pdf", pdf_of(pages.into(), 1));
    site.write("a.yaml", "freeform: Hello\nknowledge: [file: a.pdf]");
    for command in [
        "flow check a.yaml",
        "flow save a.yaml",
        "knowledge add night --file a.pdf",
    ] {
        let told = site.ok(command).out;
        assert!(
            told.contains("a.pdf: pages 2-3 could not be read"),
            "{told}"
        );
    }
}

#[test]
fn too_much_to_say_is_refused() {
    let site = Site::new();
    let long = "Hello there. ".repeat(800);
    site.refused(&format!("say '{long}'"), "limit of 10000");
    site.refused(&format!("say {}", "7".repeat(3_000)), "limit of 10000");
    site.write("long.yaml", format!("nodes: {{ a: {{ say: {long} }} }}"));
    site.refused("flow save long.yaml", "limit of 10000");
}

#[test]
fn staff_are_told_when_callers_get_no_answer_and_the_added_step_gives_it() {
    let _cores = lock_cores();
    let site = Site::new();
    let ask = "a: { collect: { prompt: Yes?, into: why }, next: b }";
    let end = "z: { hangup: Bye. }";
    for (name, nodes, cause) in [
        (
            "open",
            format!(
                "{ask}, b: {{ branch: [{{ when: {{ var: why, contains: sales }}, next: z }}, else: z] }}, {end}"
            ),
            "no step",
        ),
        (
            "straight",
            format!("{ask}, b: {{ say: Noted., next: z }}, {end}"),
            "no step",
        ),
        (
            "greets",
            format!("a: {{ say: Hello., next: z }}, {end}"),
            "no step",
        ),
        (
            "keys",
            format!(
                "a: {{ collect: {{ into: key, input: keys }}, next: b }}, b: {{ answer: {{}}, next: z }}, {end}"
            ),
            "can get to",
        ),
        (
            "cut",
            format!("a: {{ hangup: Bye. }}, b: {{ answer: {{}}, next: z }}, {end}"),
            "can get to",
        ),
    ] {
        site.write(
            "f.yaml",
            format!("name: {name}\nstart: a\nnodes: {{ {nodes} }}"),
        );
        site.ok("flow save f.yaml");
        let told = site.ok(&format!("knowledge add {name} {PAIR}")).out;
        assert!(
            told.contains(cause) && told.contains("no line is routed"),
            "{told}"
        );
        site.ok(&format!("route set {name}"));
        site.ok("route apply");
        let told = site
            .ok(&format!("knowledge ask {name} 'is there parking'"))
            .out;
        assert!(
            told.contains(&format!("knowledge add-step {name}")) && !told.contains("routed"),
            "{told}"
        );

        let added = &site.ok(&format!("knowledge add-step {name} --json")).json()[0];
        assert_eq!(added["delivery"]["reaches_callers"], true, "{name}");
        site.write("f.yaml", site.ok(&format!("flow show {name}")).out);
        site.write(
            "cases.yaml",
            "- { name: asks, caller: [say: Is there parking?, say: No thanks.] }",
        );
        let call = site.run("flow test f.yaml cases.yaml --json").out;
        assert!(call.contains("Park behind the shop."), "{name}: {call}");
    }
}

#[test]
fn a_flow_that_is_handed_calls_or_included_reaches_callers() {
    let site = Site::new();
    let reaches = |flow: &str| {
        site.ok(&format!("knowledge check {flow} --json")).json()[0]["reaches_callers"] == true
    };
    site.write(
        "night.yaml",
        "nodes: { a: { include: facts, next: b }, b: { converse: Hello } }",
    );
    site.write("facts.yaml", "nodes: { a: { say: Hello } }");
    for flow in ["facts", "night"] {
        site.ok(&format!("flow save {flow}.yaml"));
    }
    site.ok("route set Réception");
    assert!(!reaches("night") && !reaches("facts"));
    site.ok("route apply");
    assert!(reaches("night") && reaches("facts") && !reaches("Réception"));
}

#[test]
fn a_turn_that_the_knowledge_answers_is_not_listed_as_unanswered() {
    let _cores = lock_cores();
    let [covered, other] = speech(["Is there parking?", "Do you sell umbrellas?"]);
    let sort = |next| {
        format!(
            "{{ branch: [{{ when: {{ intent: 'does the caller want to pay a bill?' }}, next: end }}, else: {next}] }}"
        )
    };
    let flow = format!(
        "knowledge: [{{ question: Is there parking?, answer: Park behind the shop. }}]
start: ask
nodes:
  ask: {{ collect: {{ prompt: How can I help?, into: why }}, next: before }}
  before: {}
  answer: {{ answer: {{}}, next: after, not_found: end }}
  after: {}
  end: {{ hangup: Bye. }}",
        sort("answer"),
        sort("ask"),
    );
    let harness = modem::answered(&flow, ModemOptions::default());
    let record = modem::speak_lines(&harness, &[&covered, &other]);
    let listed = tipring(
        &harness.daemon.data(),
        &["--data", ".", "unmatched", "list"],
    )
    .out;
    assert!(
        record.said().any(|line| line.contains("behind the shop")),
        "{record:#?}"
    );
    assert!(
        listed.lines().count() == 1 && listed.contains("Do you sell"),
        "{listed}"
    );
}

#[test]
fn a_setting_or_a_greeting_is_read_whole_or_refused() {
    let site = Site::new();
    site.ok("settings set site.lexicon 'Siobhan = Shivawn\nDr  Ng: Doctor Ing'");
    assert_eq!(
        site.ok("say --words 'Siobhan, Dr Ng'").out,
        "Shivawn, Doctor Ing\n"
    );
    site.ok("settings set site.urgent_phrases 'burst pipe\nflood'");
    assert!(
        site.ok("settings list")
            .out
            .contains(r#"["burst pipe","flood"]"#)
    );
    site.write(
        "g.yaml",
        "nodes:
  a: { say: { greeting: welcome, text: Hello. }, next: b }
  b: { collect: { into: name }, next: c }
  c: { say: { greeting: thanks, text: Thanks. } }",
    );
    site.ok("flow save g.yaml");
    site.ok("greetings set thanks 'Thanks, {{ name }}, from {{ site.name }}.'");
    for (command, reason) in [
        (
            "settings set site.lexicon '{Siobhan = Shivawn}'",
            "site.lexicon",
        ),
        ("settings set site.lexicon Siobhan", "does not say how"),
        (
            "settings set site.urgent_phrases 'burst pipe, flood'",
            "a line of its own",
        ),
        (
            "settings set site.allow_dialling '(202) 555-XXXX'",
            "would match no number",
        ),
        (
            "settings set site.emergency_instruction 'Call {{ number }}'",
            "nothing in braces",
        ),
        (
            "greetings set welcome 'Hello {{ name }}.'",
            "`name` has no value",
        ),
        (
            "greetings set thanks 'Ring {{ site.phone }}.'",
            "`site.phone` has no value",
        ),
        ("greetings set welcome 'This is {site.name}.'", "two braces"),
    ] {
        site.refused(command, reason);
    }
    site.ok("bundle export site.yaml");
    site.ok("--data . bundle apply site.yaml");
    assert!(
        site.ok("--data . greetings list")
            .out
            .contains("Thanks, {{ name }}")
    );
}
