//! Hours, messages and notices, through the daemon and its commands.

use std::fs;

use tipring_demo::ModemHarness;
use tipring_emulators::{EmulatedModem, ModemOptions, Pbx};
use tipring_signal::dtmf;
use tipring_store::{Message, Store};

use super::*;

const MESSAGE: &str = "nodes: { a: { message: Speak., next: b }, b: { hangup: Got it. } }";

fn inbox(store: &Store) -> Vec<Message> {
    store.messages_after(0, &Default::default()).unwrap()
}

#[test]
fn a_message_cut_off_by_a_kill_is_kept_and_rung_through_by_the_next_daemon() {
    let _cores = lock_cores();
    let [words] = speech(["Please call Maria back tomorrow."]);
    let mut harness = modem::answered(MESSAGE, ModemOptions::default());
    let (data, store) = (harness.daemon.data(), harness.daemon.store().unwrap());
    harness.modem.say(&words.repeat(20));
    eventually(|| inbox(&store).pop().filter(|it| it.audio_ms > 1_000));
    harness.daemon.process.kill().unwrap();
    harness.daemon.process.wait().unwrap();
    assert_eq!(inbox(&store)[0].announced, 0);

    let site = |arguments: &[&str]| tipring(&data, &[&["--data", "."], arguments].concat());
    assert_eq!(
        site(&["settings", "set", "staff.extension", "7003"]).code,
        0
    );
    let modem = EmulatedModem::open(ModemOptions {
        pbx: Pbx::Answers,
        ..ModemOptions::default()
    })
    .unwrap();
    let (line, log) = (
        format!("modem:{}", modem.path().display()),
        data.with_file_name("second log"),
    );
    let mut again = Command::new(program());
    again
        .args(["run", "--line", &line, "--data"])
        .arg(&data)
        .stderr(fs::File::create(&log).unwrap());
    harness.daemon.process = again.spawn().unwrap();
    let harness = ModemHarness { modem, ..harness };
    eventually(|| (tipring_signal::decode(&harness.modem.heard()).keys == "7003").then_some(()));
    let answered = harness.modem.say(&[vec![0; 48_000], words].concat()) as usize + 48_000;
    let is_speaking = |heard: &[i16]| heard.iter().any(|sample| sample.unsigned_abs() > 1_000);
    eventually(|| {
        harness
            .modem
            .heard()
            .get(answered..)
            .filter(|it| is_speaking(it))
            .map(drop)
    });
    harness.modem.say(&dtmf::dial("1"));
    let ring = eventually(|| {
        store
            .notice(1)
            .unwrap()
            .ring
            .filter(|ring| ring != "waiting")
    });
    assert_eq!(ring, "confirmed");

    let said = Vec::from_iter(harness.daemon.last_call().unwrap().said()).join(" ");
    assert!(
        said.contains("There is a new message.") && !said.contains("555"),
        "{said}"
    );
    let transcript = inbox(&store).remove(0).transcript;
    let logs = harness.daemon.log() + &fs::read_to_string(log).unwrap();
    assert!(!transcript.is_empty());
    assert!(
        ![&transcript, "Maria", "5550123", "TEST CALLER"]
            .iter()
            .any(|private| logs.contains(private)),
        "{logs}"
    );

    let erased = site(&["calls", "erase", "+1 (202) 555-0123", "--json"])
        .json()
        .remove(0);
    assert_eq!(
        (&erased["calls"], &erased["messages"]),
        (&1.into(), &1.into())
    );
    for file in fs::read_dir(&data).unwrap() {
        let text = String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap_or_default())
            .into_owned();
        assert!(!text.contains("5550123") && !text.contains(&transcript));
    }
}

#[test]
fn the_desk_sets_hours_holidays_and_greetings() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| tipring_words(folder.path(), &format!("--json {line}"));
    let first = |line: &str| {
        let items = run(line).succeeded().json();
        items.into_iter().next().unwrap_or_default()
    };
    assert_eq!(first("clock show")["trusted"], true);
    assert!(run("hours set Mon 8-10").err.contains("could be"));
    assert_eq!(first("hours set Mon-Fri 9-5")["hours"], "Mon-Fri 9am-5pm");
    let closed = first("hours close --greeting Snow.");
    assert_eq!(
        (&closed["open"], &closed["override"]["until"]),
        (&false.into(), &closed["next_opening"])
    );

    let calendar = |day| {
        format!(
            "\u{feff}BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY:Fair\nDTSTART;VALUE=DATE:209901{day}\nEND:VEVENT\nEND:VCALENDAR"
        )
    };
    fs::write(folder.path().join("a.ics"), calendar("06")).unwrap();
    first(&format!(
        "hours holidays greeting {} Away.",
        first("hours holidays import a.ics")["id"]
    ));
    fs::write(folder.path().join("a.ics"), calendar("05")).unwrap();
    first("hours holidays import a.ics");
    first("hours holidays add Eve 2098-12-24T13:00 --yearly");
    let holidays = Vec::from_iter(
        run("hours holidays list")
            .json()
            .iter()
            .map(|it| format!("{} {}", it["when"], it["greeting"])),
    );
    assert_eq!(
        holidays,
        [
            r#""from Wed 2098-12-24 1pm, every year" null"#,
            r#""Mon 2099-01-05" "Away.""#
        ]
    );

    // A case with a time of its own is untouched by today's closing.
    let flow = "nodes: { a: { say: { text: Hello., greeting: welcome }, next: b }, b: { hangup: '{{ site.open }} {{ site.holiday_greeting }}' } }";
    let cases = "[{ name: a, now: 2020-01-06T10:00:00 }, { name: b, now: 2099-01-05T10:00:00 }, { name: c, now: 2099-01-05T10:00:00, time_known: false }]";
    fs::write(folder.path().join("f.yaml"), flow).unwrap();
    fs::write(folder.path().join("c.yaml"), cases).unwrap();
    first("flow save f.yaml");
    assert_eq!(first("greetings set welcome Welcome.")["default"], "Hello.");
    let said = Vec::from_iter(
        run("flow test f.yaml c.yaml")
            .json()
            .iter()
            .map(|it| it["said"].to_string().to_lowercase()),
    );
    assert_eq!(
        said,
        [
            r#"["welcome.","true"]"#,
            r#"["welcome.","false away."]"#,
            r#"["welcome.","true"]"#
        ]
    );
}

#[test]
fn passing_a_message_on_returns_once_the_daemon_has_announced_it() {
    let _cores = lock_cores();
    let [words] = speech(["Please call Maria back tomorrow."]);
    let harness = modem::answered(MESSAGE, ModemOptions::default());
    let (data, store) = (harness.daemon.data(), harness.daemon.store().unwrap());
    modem::speak_lines(&harness, &[&words]);
    eventually(|| inbox(&store).pop().filter(|it| it.announced == 1));
    tipring_words(&data, "--data . directory add 'Ann Lee'").succeeded();
    let assigned = tipring_words(&data, "--data . messages assign 1 'Ann Lee'").succeeded();
    let notices = store.notices(10).unwrap();
    assert_eq!(
        (notices.len(), assigned.out.trim()),
        (2, &*notices[1].outcome)
    );
}
