//! Tests of the staff menu, hours, messages and notices, on simulated calls with a real store and no engine.

mod late_words;
mod requests;

use std::sync::Arc;

use tempfile::TempDir;

use super::*;
use tipring_flow::Flow;
use tipring_signal::{CallerId, dtmf};
use tipring_site::{Holiday, Person};
use tipring_store::SimulatedClock;
use tipring_store::{MessageState, Notice, NoticeStatus, RingOutcome, Secret, Store};

const PIN: &str = "482157";
const SIGN_IN: &str = ">201#482157#";
const STAFF: &str =
    "nodes: { a: { say: { text: Hello., greeting: welcome }, next: b }, b: { staff: {} } }";
const MESSAGE: &str = "nodes: { a: { message: { for: Ann Lee, ask: [name, number] }, next: b }, b: { hangup: Got it. } }";
const HOURS: &str = "nodes:
  a: { branch: [{ when: { open: true }, next: open }, { else: closed }] }
  open: { hangup: 'Open {{ site.hours }}.{{ site.next_opening }}' }
  closed: { hangup: '{{ site.holiday_greeting }} Back {{ site.next_opening }}.' }";

const HOUR_MS: i64 = 3_600_000;
const DAY_MS: i64 = 24 * HOUR_MS;

/// Three seconds that pass for speech: a buzz that swells and falls in pitch five times a second.
fn syllables() -> Vec<i16> {
    let sample = |n: u32| {
        let part = (n % 1600) as f32 / 1600.0;
        let cycles = 30.0 * part - 4.0 * part * part;
        ((cycles.fract() - 0.5) * 8000.0 * (std::f32::consts::PI * part).sin()) as i16
    };
    (0..24_000).map(sample).collect()
}

struct TestSite {
    folder: TempDir,
    clock: SimulatedClock,
    store: Store,
}

impl TestSite {
    /// On a Friday afternoon.
    fn new(kept_time: bool) -> TestSite {
        let (folder, clock) = (
            tempfile::tempdir().unwrap(),
            SimulatedClock::at("2027-01-08T15:00Z", kept_time),
        );
        let store = clock.store(folder.path());
        let hours: tipring_site::Hours = "Mon-Fri 9-5".parse().unwrap();
        store
            .set_setting("site.hours", Some(&serde_json::json!(hours)))
            .unwrap();
        for (key, value) in [("site.time_zone", "UTC"), ("staff.extension", "200")] {
            Settings::change(&store, key, Some(value)).unwrap();
        }
        for (name, extension) in [("Ann Lee", "201"), ("Bo Diaz", "202")] {
            let person = Person {
                name: name.into(),
                extension: Some(extension.into()),
                ..Person::default()
            };
            store.save_person(person).unwrap();
        }
        store.set_pin(1, &Secret(PIN.into())).unwrap();
        TestSite {
            folder,
            clock,
            store,
        }
    }

    fn services(&self) -> Services {
        Services::new(self.store.clone()).unwrap()
    }

    /// A step that starts with `>` is keys, and `~` is three seconds of a voice.
    async fn begin(
        &self,
        services: Services,
        flow: &str,
        number: &str,
        steps: &[&str],
    ) -> SimulatedCall {
        let flow = Arc::new(Flow::parse(flow, "test").unwrap());
        let warnings = tipring_flow::check_warnings(&flow, true);
        assert!(warnings.is_empty(), "{warnings:?}");
        let setup = CallSetup::rehearsed(&services, flow, CallerId::new(number, ""));
        let options = SimulationOptions {
            mute: true,
            ..SimulationOptions::default()
        };
        let mut call = SimulatedCall::begin(services, setup, options).await;
        for step in steps {
            match step.strip_prefix('>') {
                Some(keys) => {
                    for entry in keys.split_inclusive(['#', ' ']) {
                        call.play(&dtmf::dial(entry.trim())).await;
                    }
                }
                None if *step == "~" => call.play(&syllables()).await,
                None => call.say(step).await,
            }
        }
        call
    }

    async fn call(&self, flow: &str, number: &str, steps: &[&str]) -> String {
        let record = self
            .begin(self.services(), flow, number, steps)
            .await
            .hang_up()
            .await;
        assert_eq!(record.faults, [""; 0]);
        Vec::from_iter(record.said()).join(" ")
    }

    async fn due_rings(&self) -> Vec<NoticeStatus> {
        let services = self.services();
        services.announce_messages().await.unwrap();
        self.store.due_rings(services.is_open()).unwrap()
    }
}

#[tokio::test]
async fn templates_are_told_the_hours_and_no_closing_is_claimed_on_a_guess() {
    let site = TestSite::new(false);
    let monday = "2027-01-11".parse().unwrap();
    let holiday = Holiday {
        greeting: Some("It is Founders' Day.".into()),
        ..Holiday::days("Founders", monday, monday)
    };
    site.store.change_holidays(vec![holiday], &[]).unwrap();
    site.clock.pass(3 * DAY_MS);
    assert_eq!(
        site.call(HOURS, "", &[]).await,
        "Open Monday to Friday from 9 am to 5 pm."
    );
    assert!(
        site.call(STAFF, "", &[SIGN_IN, ">3"])
            .await
            .contains("I don't know the time")
    );
    site.clock.step(0, true);
    assert_eq!(
        site.call(HOURS, "", &[]).await,
        "It is Founders' Day. Back tomorrow at 9 am."
    );
}

#[tokio::test]
async fn a_message_holds_a_name_and_no_number_that_the_caller_denied() {
    let site = TestSite::new(true);
    for (id, (number, steps, callback)) in (1..).zip([
        ("2025550123", &["yes"][..], "2025550123"),
        (
            "2025550123",
            &["no", ">3035550111#", "no", "303 555 0112", "yes"],
            "3035550112",
        ),
        (
            "",
            &[
                "303 555 0112",
                "no",
                "303 555 0112",
                "no",
                "303 555 0112",
                "no",
            ],
            "",
        ),
    ]) {
        let said = site
            .call(
                MESSAGE,
                number,
                &[&["Maria Lopez"], steps, &["Call me."]].concat(),
            )
            .await;
        assert!(
            said.ends_with("Got it.") && said.contains("calling from") != number.is_empty(),
            "{said}"
        );
        let message = site.store.message(id).unwrap();
        assert_eq!(
            (
                message.name.as_deref(),
                message.callback.as_deref().unwrap_or_default()
            ),
            (Some("Maria Lopez"), callback)
        );
        assert_eq!(
            (message.person, message.transcript.as_str()),
            (Some(1), "Call me.")
        );
    }
    let plain = site
        .call(
            "nodes: { a: { message: Speak. } }",
            "2025550123",
            &["Hello."],
        )
        .await;
    assert_eq!(plain, "Speak. Thank you for calling. Goodbye.");
}

#[tokio::test]
async fn a_message_is_announced_when_its_call_ends_and_once_more_after_a_working_day() {
    let site = TestSite::new(true);
    let (services, flow) = (
        site.services(),
        "nodes: { a: { message: { for: Bo Diaz }, next: b }, b: { collect: { into: x } } }",
    );
    let call = site
        .begin(services.clone(), flow, "2025550123", &["It is Maria."])
        .await;
    services.announce_messages().await.unwrap();
    assert!(site.store.notices(9).unwrap().is_empty());
    call.hang_up().await;
    let first = site.due_rings().await;
    assert_eq!(
        (
            first[0].notice.summary.as_str(),
            first[0].extension.as_deref()
        ),
        ("There is a new message for Bo Diaz.", Some("202"))
    );
    site.store
        .record_ring_outcome(&first, RingOutcome::Confirmed)
        .unwrap();
    site.clock.pass(3 * DAY_MS - HOUR_MS);
    assert!(site.due_rings().await.is_empty());
    site.clock.pass(HOUR_MS);
    assert!(
        site.due_rings().await[0]
            .notice
            .summary
            .contains("still unheard")
    );
    site.store.mark_message(1, MessageState::Heard).unwrap();
    assert!(site.due_rings().await.is_empty());
    site.store.mark_message(1, MessageState::New).unwrap();
    site.clock.pass(7 * DAY_MS);
    assert!(site.due_rings().await.is_empty());
    site.store.reassign_messages(2, None).unwrap();
    assert_eq!(site.due_rings().await[0].extension.as_deref(), Some("200"));
}

#[tokio::test]
async fn an_extension_is_rung_five_times_and_out_of_hours_only_for_what_is_urgent() {
    let site = TestSite::new(true);
    site.clock.pass(DAY_MS);
    for (summary, urgent) in [("Plain.", false), ("Urgent.", true)] {
        let notice = Notice {
            summary: summary.into(),
            urgent,
            ..Notice::default()
        };
        site.services().notify_staff(notice).await.unwrap();
    }
    let mut rung = Vec::new();
    for hour in 0..60 {
        for ring in [RingOutcome::NoLine, RingOutcome::Unconfirmed] {
            let due = site.due_rings().await;
            site.store
                .record_ring_outcome(&due, RingOutcome::Begun)
                .unwrap();
            site.store.record_ring_outcome(&due, ring).unwrap();
            assert!(site.due_rings().await.is_empty());
            rung.extend(
                due.iter()
                    .filter(|_| ring != RingOutcome::NoLine)
                    .map(|status| (hour, status.notice.urgent)),
            );
            site.clock.pass(HOUR_MS / 2);
        }
    }
    let hours = |urgent| Vec::from_iter(rung.iter().filter(|it| it.1 == urgent).map(|it| it.0));
    assert_eq!(
        (hours(true).len(), hours(false).len(), hours(false)[0]),
        (5, 5, 42)
    );
    assert!(
        site.store
            .notices(9)
            .unwrap()
            .iter()
            .all(|status| status.ring.as_deref() == Some("unanswered"))
    );
}

#[tokio::test]
async fn a_ring_that_is_not_confirmed_is_an_alarm_until_it_is_or_its_extension_is_corrected() {
    let site = TestSite::new(true);
    let alarms = || Vec::from_iter(site.store.undelivered().unwrap().into_iter().map(|it| it.0));
    let ring = async |result| {
        site.clock.pass(HOUR_MS / 5);
        let due = site.due_rings().await;
        site.store
            .record_ring_outcome(&due, RingOutcome::Begun)
            .unwrap();
        site.store.record_ring_outcome(&due, result).unwrap();
        due[0].extension.clone().unwrap()
    };
    site.services()
        .notify_staff(Notice::default())
        .await
        .unwrap();
    for result in [
        RingOutcome::Busy,
        RingOutcome::Busy,
        RingOutcome::Unconfirmed,
    ] {
        ring(result).await;
        assert_eq!(alarms(), [""; 0]);
    }
    ring(RingOutcome::Unconfirmed).await;
    assert_eq!(alarms(), ["ring 200"]);

    Settings::change(&site.store, "staff.extension", Some("300")).unwrap();
    site.services().follow_up_notices().await.unwrap();
    assert_eq!(alarms(), [""; 0]);
    assert_eq!(ring(RingOutcome::Failed).await, "300");
    assert_eq!(alarms(), ["ring 300"]);
    ring(RingOutcome::Confirmed).await;
    assert_eq!(alarms(), [""; 0]);

    let urgent = Notice {
        urgent: true,
        ..Notice::default()
    };
    site.services().notify_staff(urgent).await.unwrap();
    ring(RingOutcome::Unconfirmed).await;
    assert_eq!(alarms(), ["ring 300"]);
    site.store.dismiss_undelivered("ring 300").unwrap();
    assert_eq!(alarms(), [""; 0]);
}

#[tokio::test]
async fn an_announcement_that_comes_back_as_a_message_is_rung_about_only_in_a_reminder_and_makes_no_loop()
 {
    let (site, flow) = (TestSite::new(true), "nodes: { a: { message: {} } }");
    site.call(flow, "", &["Ring me."]).await;
    let mut rung = Vec::new();
    for day in 0..10 {
        site.clock.pass(60_000);
        let due = site.due_rings().await;
        if !due.is_empty() {
            site.call(flow, "", &["Press 1 to confirm."]).await;
            site.store.mark_looped_announcements(&due, 30_000).unwrap();
            site.store
                .record_ring_outcome(&due, RingOutcome::Confirmed)
                .unwrap();
            assert!(site.due_rings().await.is_empty());
            rung.push((
                day,
                Vec::from_iter(due.iter().filter_map(|status| status.notice.message)),
            ));
        }
        site.clock.pass(DAY_MS);
    }
    assert_eq!(rung, [(0, vec![1]), (3, vec![1, 2]), (4, vec![3])]);
}

#[tokio::test]
async fn with_no_desk_extension_only_an_emergency_rings_and_its_message_asks_for_a_number() {
    let site = TestSite::new(true);
    Settings::change(&site.store, "staff.extension", None).unwrap();
    let on_call = Person {
        roles: vec!["on-call".into()],
        ..site.store.person(2).unwrap()
    };
    site.store.save_person(on_call).unwrap();
    assert_eq!(
        site.services()
            .test_notice(Some(2))
            .await
            .unwrap()
            .0
            .extension,
        None
    );
    let flow = "nodes: { a: { collect: { prompt: 'Well?', into: x } } }";
    let said = site
        .call(flow, "", &["operator", "He is not conscious"])
        .await;
    assert!(said.contains("your name, your phone number"), "{said}");
    site.call(MESSAGE, "2025550123", &["Maria", "yes", "Call me."])
        .await;
    site.services().announce_messages().await.unwrap();
    let notices = site.store.notices(9).unwrap();
    let rung = notices
        .iter()
        .filter_map(|status| Some((status.notice.urgent, status.extension.as_deref()?)));
    assert_eq!(Vec::from_iter(rung), [(true, "202")]);
}

#[tokio::test]
async fn staff_hear_their_own_messages_and_the_desks_and_leave_no_pin_or_caller_in_the_log() {
    let site = TestSite::new(true);
    for recipient in ["Ann Lee", "Bo Diaz", "the desk", "Ann Lee"] {
        site.call(
            &MESSAGE.replace("Ann Lee", recipient),
            "2025550123",
            &["Maria", "yes", "Call me."],
        )
        .await;
    }
    let record = site
        .begin(site.services(), STAFF, "", &[SIGN_IN, ">1 2 3 1"])
        .await
        .hang_up()
        .await;
    let played = Vec::from_iter(record.said().filter(|line| line.starts_with(['(', 'Y'])));
    assert_eq!(
        played,
        [
            "You have 3 new messages.",
            "(message 1)",
            "(message 1)",
            "(message 3)",
            "(message 4)"
        ]
    );
    assert_eq!(
        [1, 2, 3, 4].map(|id| site.store.message(id).unwrap().state),
        ["done", "new", "heard", "new"]
    );
    let logged = serde_json::to_string(&record).unwrap();
    assert!(
        ![PIN, "Maria", "555"]
            .iter()
            .any(|private| logged.contains(private)),
        "{logged}"
    );
    for file in std::fs::read_dir(&site.folder).unwrap() {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains(PIN)
        );
    }
}

#[tokio::test]
async fn wrong_pins_lock_out_whatever_the_call_and_staff_are_told() {
    let site = TestSite::new(true);
    let said = site.call(STAFF, "2025550101", &[">201#111111#"; 3]).await;
    assert!(
        said.matches("do not match").count() == 2 && said.ends_with("later. Goodbye."),
        "{said}"
    );
    site.call(
        STAFF,
        "2025550102",
        &[">202#482157#", ">201#222222#", ">201#333333#"],
    )
    .await;
    assert!(
        site.call(STAFF, "", &[SIGN_IN])
            .await
            .contains("can't sign you in")
    );
    assert!(
        site.store.notices(9).unwrap()[0]
            .notice
            .summary
            .contains("wrong PINs")
    );
}

#[tokio::test]
async fn a_greeting_is_the_recording_then_staffs_text_then_the_flows() {
    let site = TestSite::new(true);
    assert!(site.call(STAFF, "", &[]).await.starts_with("Hello."));
    site.store
        .write_greeting("welcome", "Back {{ site.next_opening }}.")
        .unwrap();
    assert!(
        site.call(STAFF, "", &[SIGN_IN, ">2 2", "~", ">*"])
            .await
            .contains("(the new recording)")
    );
    assert!(
        site.call(STAFF, "", &[SIGN_IN, ">2 2", "~", ">2", "~", ">1"])
            .await
            .starts_with("Back on Monday at 9 am.")
    );
    assert!(
        (2_000..4_000).contains(
            &site.store.greetings().unwrap()["welcome"]
                .recording_ms
                .unwrap()
        )
    );
    let said = site.call(STAFF, "", &[SIGN_IN, ">2 3"]).await;
    assert!(
        said.starts_with("(the recorded greeting `welcome`)") && said.contains("Back on Monday"),
        "{said}"
    );
    assert!(
        site.call(STAFF, "", &[])
            .await
            .starts_with("Back on Monday")
            && site.store.message(1).is_err()
    );
}

#[tokio::test]
async fn staff_who_close_a_split_day_by_phone_are_asked_until_when() {
    for (keys, opening) in [
        (">3", "on Monday at 9 am"),
        (">3 1", "on Monday at 9 am"),
        (">3 2", "today at 6 pm"),
    ] {
        let site = TestSite::new(true);
        let hours: tipring_site::Hours = "Mon-Fri 9am-4pm, 6pm-8pm".parse().unwrap();
        let hours = serde_json::json!(hours);
        site.store.set_setting("site.hours", Some(&hours)).unwrap();
        let said = site.call(STAFF, "", &[SIGN_IN, keys]).await;
        assert!(
            said.contains("To open again today at 6 pm, press 2."),
            "{said}"
        );
        assert_eq!(site.call(HOURS, "", &[]).await, format!("Back {opening}."));
    }
}

#[tokio::test]
async fn staff_close_and_open_by_phone() {
    let site = TestSite::new(true);
    assert!(
        site.call(STAFF, "", &[SIGN_IN, ">3"])
            .await
            .contains("now closed. It opens on Monday at 9 am.")
    );
    assert_eq!(site.call(HOURS, "", &[]).await, "Back on Monday at 9 am.");
    site.call(STAFF, "", &[SIGN_IN, ">4 *"]).await;
    assert!(site.services().is_open());
}

#[tokio::test]
async fn a_command_is_not_kept_as_a_message_and_danger_rings_staff() {
    let site = TestSite::new(true);
    let flow = "{ start: a, nodes: { a: { message: Speak., next: b }, b: { hangup: {} } } }";
    let said = site
        .call(flow, "2025550123", &["Repeat that", "He is not breathing"])
        .await;
    assert!(
        said.starts_with("Speak. Speak. If someone's life is in danger"),
        "{said}"
    );
    let messages = site.store.messages_after(0, &Default::default()).unwrap();
    assert!(matches!(&messages[..], [only] if only.transcript == "He is not breathing"));
    let rings = site.store.due_rings(false).unwrap();
    assert!(
        matches!(&rings[..], [status] if status.notice.urgent && status.notice.details.contains("2025550123"))
    );
}
