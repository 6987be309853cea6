//! What reaches the inbox, and what staff can do with it.

use super::*;
use tipring_store::{Message, MessageFilter, Retention};

const MENU: &str = "start: ask
nodes:
  ask: { collect: { prompt: 'How can I help?', into: reason }, next: route }
  route:
    branch:
      - { when: { var: reason, contains: hours }, next: hours }
      - { when: { var: reason, contains: table }, next: sure }
      - { when: { var: reason, contains: Bo }, next: bo }
      - { when: { var: reason, contains: bye }, next: bye }
      - else: message
  hours: { say: We open at nine., next: ask }
  sure: { say: Certainly., next: size }
  size: { collect: { prompt: 'For how many?', into: party_size, as: number }, next: check }
  check: { collect: { prompt: 'Shall I book it?', into: agreed, as: yes_no }, next: agreed }
  agreed: { branch: [{ when: { var: agreed, equals: 'yes' }, next: book }, { else: bye }] }
  book: { write: { table: bookings, values: { size: '{{ party_size }}' } }, next: ask }
  bo: { transfer: Bo Diaz }
  message: { message: { for: Ann Lee, ask: [name, number] }, next: bye }
  bye: { hangup: Goodbye. }";

const SECRET: &str = "nodes:
  why: { collect: { prompt: 'Why?', into: why }, next: pin }
  pin: { collect: { prompt: 'PIN?', into: pin, as: digits, length: 6, secret: true }, next: more }
  more: { collect: { prompt: 'What else?', into: more }, next: note }
  note: { message: { into: note }, next: bye }
  bye: { hangup: 'You said {{ more }}.' }";

impl TestSite {
    fn inbox(&self) -> Vec<Message> {
        self.store
            .messages_after(0, &MessageFilter::default())
            .unwrap()
    }

    fn sweep(&self) {
        let mut sweep = self.store.sweep(&Retention::default()).unwrap().unwrap();
        while sweep.step().unwrap() {}
    }
}

/// Each entry of one call, as "for | name | callback | words".
async fn left_by(flow: &str, steps: &[&str]) -> Vec<String> {
    let site = TestSite::new(true);
    site.store.import_table("bookings", "size\n2\n").unwrap();
    site.call(flow, "2025550123", steps).await;
    assert!(site.store.unclosed_calls().unwrap().is_empty());
    assert_eq!(site.due_rings().await.len(), site.inbox().len());
    let line = |it: Message| {
        let facts = [
            it.recipient.clone(),
            it.name.clone(),
            it.callback_shown(),
            Some(it.transcript),
        ];
        facts.map(Option::unwrap_or_default).join("|")
    };
    site.inbox().into_iter().map(line).collect()
}

#[tokio::test]
async fn a_caller_who_hangs_up_at_any_step_of_a_message_leaves_one_entry() {
    let steps = [
        "Please call me back.",
        "Maria Lopez",
        "no",
        "303 555 0112",
        "yes",
        "It is about the roof.",
    ];
    for (count, wanted) in (1..).zip([
        "Ann Lee|||Please call me back.",
        "Ann Lee|Maria Lopez||Please call me back.",
        "Ann Lee|Maria Lopez||Please call me back.",
        "Ann Lee|Maria Lopez|3035550112 (unconfirmed)|Please call me back.",
        "Ann Lee|Maria Lopez|3035550112|Please call me back.",
        "Ann Lee|Maria Lopez|3035550112|Please call me back. It is about the roof.",
    ]) {
        assert_eq!(left_by(MENU, &steps[..count]).await, [wanted]);
    }
}

#[tokio::test]
async fn only_what_the_flow_has_not_dealt_with_is_left() {
    for (steps, wanted) in [
        (&[][..], None),
        (&["", "", "", "", "", "", ""], None),
        (&["Hello?"], None),
        (&["What are your hours?"], None),
        (&["What are your hours?", "Thanks, bye."], None),
        (&["Is Bo there?"], None),
        (&["Do you have a table free?", "four", "yes"], None),
        (
            &["Do you have a table free?"],
            Some("|||Do you have a table free?"),
        ),
        (
            &["Do you have a table free?", "four"],
            Some("|||Do you have a table free? (party size: 4)"),
        ),
        (
            &["What are your hours?", "My roof leaks again today."],
            Some("Ann Lee|||My roof leaks again today."),
        ),
        (
            &["I need to cancel, as my hours changed."],
            Some("|||I need to cancel, as my hours changed."),
        ),
        (
            &["Would you move it, as my hours changed?"],
            Some("|||Would you move it, as my hours changed?"),
        ),
        (&[">7#"], Some("Ann Lee|||")),
        (
            &["This is Maria Lopez, ring me on 303 555 0112."],
            Some(
                "Ann Lee|Maria Lopez|3035550112 (unconfirmed)|This is Maria Lopez, ring me on 303 555 0112.",
            ),
        ),
    ] {
        assert_eq!(
            left_by(MENU, steps).await,
            Vec::from_iter(wanted),
            "{steps:?}"
        );
    }
}

#[tokio::test]
async fn talk_and_side_actions_do_not_serve_a_request_and_a_look_up_serves_an_enquiry() {
    let flow = |nodes: &str| {
        format!(
            "start: a\nnodes: {{ a: {{ collect: {{ prompt: 'Yes?', into: x }}, next: b }}, z: {{ hangup: Bye. }}, {nodes} }}"
        )
    };
    let note = "{ write: { table: bookings, values: { size: '1' } } }";
    let leak = "My boiler is leaking into the kitchen.";
    for (nodes, steps, entries) in [
        ("b: { say: Nobody is free., next: z }".to_owned(), &[leak][..], 1),
        ("b: { write: { table: bookings, values: { size: '{{ x }}' } }, next: z }".to_owned(), &[leak], 0),
        ("b: { branch: [{ when: { var: x, contains: hours }, next: z }, { else: c }] }, c: { say: Pardon?, next: a }".to_owned(), &[leak], 1),
        (format!("b: {{ say: We are closed., also: [{note}], next: z }}"), &["Please call me back."], 1),
        (
            "b: { lookup: { table: bookings, where: { size: '{{ x }}' }, into: row }, next: c, not_found: z }, c: { say: 'It is {{ row.size }}.', next: a }".to_owned(),
            &[">2#"],
            0,
        ),
        (
            "b: { write: { table: bookings, values: { size: '{{ x }}' } }, next: c }, c: { collect: { prompt: Comments?, into: y }, next: z }".to_owned(),
            &[">4#"],
            0,
        ),
    ] {
        assert_eq!(left_by(&flow(&nodes), steps).await.len(), entries, "{nodes}");
    }
}

#[tokio::test]
async fn each_person_gets_what_was_said_for_them() {
    let flow = "start: a\nnodes: { a: { directory: { prompt: 'Who?', into: who }, next: b }, b: { message: { for: '{{ who }}' }, next: a } }";
    let site = TestSite::new(true);
    site.call(
        flow,
        "2025550123",
        &["Ann Lee", "The bill is wrong.", "Bo Diaz"],
    )
    .await;
    let left = site
        .inbox()
        .into_iter()
        .map(|it| (it.recipient.unwrap(), it.transcript));
    let wanted = [
        ("Ann Lee", "Ann Lee The bill is wrong."),
        ("Bo Diaz", "Bo Diaz"),
    ];
    assert_eq!(
        Vec::from_iter(left),
        wanted.map(|(to, words)| (to.to_owned(), words.to_owned()))
    );
}

#[tokio::test]
async fn only_a_claimed_emergency_is_urgent_and_only_a_read_back_confirms() {
    for (words, is_urgent) in [
        ("This is an emergency, my tooth is out.", true),
        ("I have an emergency contact to update.", false),
    ] {
        let site = TestSite::new(true);
        let flow =
            "nodes: { a: { collect: { into: callback, as: phone }, next: b }, b: { message: {} } }";
        site.call(flow, "2025550123", &[">3035550112#", words])
            .await;
        let message = site.inbox().remove(0);
        assert_eq!(
            (message.urgent, message.callback_shown().unwrap().as_str()),
            (is_urgent, "3035550112 (unconfirmed)")
        );
    }
}

#[tokio::test]
async fn a_flows_own_words_are_not_masked_where_they_happen_to_hold_a_secret() {
    let flow = "nodes: { a: { collect: { prompt: 'Since 2030. PIN?', into: pin, as: digits, length: 4, secret: true }, next: b }, b: { hangup: Call 2030. } }";
    assert_eq!(
        TestSite::new(true).call(flow, "", &[">2030"]).await,
        "Since 2030. PIN? Call 2030."
    );
}

#[tokio::test]
async fn a_number_whose_read_back_is_not_understood_is_kept_and_marked() {
    let site = TestSite::new(true);
    let steps = [
        "Maria Lopez",
        "no",
        "303 555 0112",
        "Purple.",
        "Purple.",
        "Purple.",
        "The roof leaks.",
    ];
    site.call(MESSAGE, "2025550123", &steps).await;
    let [message] = &site.inbox()[..] else {
        panic!()
    };
    assert_eq!(message.name.as_deref(), Some("Maria Lopez"));
    assert!(message.caller_declined && message.voicemail);
    let details = site.due_rings().await.remove(0).notice.details;
    assert!(
        details.contains("3035550112 (unconfirmed)")
            && details.contains("2025550123 (not the number to call)"),
        "{details}"
    );
}

#[tokio::test]
async fn the_next_daemon_delivers_the_request_of_a_call_that_was_cut_off() {
    let site = TestSite::new(true);
    let call = site
        .begin(
            site.services(),
            MENU,
            "2025550123",
            &["Please call me back.", "Maria Lopez"],
        )
        .await;
    let is_named = |(_, request): &(_, Option<tipring_store::NewCallerRequest>)| {
        request.as_ref().is_some_and(|it| it.name.is_some())
    };
    while !site.store.unclosed_calls().unwrap().iter().any(is_named) {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    assert!(site.inbox().is_empty());
    std::mem::forget(call);
    assert_eq!(
        site.due_rings().await[0].notice.summary,
        "There is a missed call for Ann Lee."
    );
    assert_eq!(site.inbox()[0].transcript, "Please call me back.");
}

#[tokio::test]
async fn a_message_cannot_be_dealt_with_while_it_is_being_recorded() {
    let site = TestSite::new(true);
    let flow = "nodes: { a: { message: {}, next: b }, b: { collect: { into: x } } }";
    let call = site
        .begin(site.services(), flow, "2025550123", &["It is Maria."])
        .await;
    assert!(site.inbox()[0].recording && site.store.mailbox(1).unwrap().is_empty());
    let refusal = site.store.mark_message(1, MessageState::Heard).unwrap_err();
    assert!(refusal.to_string().contains("still being recorded"));
    call.hang_up().await;
    assert!(!site.inbox()[0].recording);
    assert_eq!(site.due_rings().await.len(), 1);
}

#[tokio::test]
async fn a_message_ages_from_when_it_was_dealt_with() {
    for is_time_known in [true, false] {
        let site = TestSite::new(is_time_known);
        site.call(MENU, "2025550123", &["Please call me back."])
            .await;
        site.clock.pass(100 * DAY_MS);
        site.store.mark_message(1, MessageState::Heard).unwrap();
        site.clock.step(0, true);
        for (days, left) in [(0, 1), (89, 1), (2, 0)] {
            site.clock.pass(days * DAY_MS);
            site.sweep();
            assert_eq!(site.inbox().len(), left, "{days}");
        }
    }
}

#[tokio::test]
async fn a_message_that_is_passed_on_and_marked_done_still_reaches_its_person() {
    let site = TestSite::new(true);
    site.call(
        "nodes: { a: { message: { for: Bo Diaz } } }",
        "2025550123",
        &["It is Maria."],
    )
    .await;
    site.due_rings().await;
    let ann = site.store.people().unwrap().remove(0);
    site.store.assign_message(1, Some(&ann)).unwrap();
    site.store.mark_message(1, MessageState::Done).unwrap();
    let rings = site.due_rings().await;
    assert_eq!(
        Vec::from_iter(rings.iter().map(|it| it.extension.as_deref())),
        [Some("201")]
    );
    assert_eq!(site.store.mailbox(1).unwrap(), [(1, true)]);
    site.call(STAFF, "", &[SIGN_IN, ">1", ">1"]).await;
    assert!(site.store.mailbox(1).unwrap().is_empty() && site.due_rings().await.is_empty());
}

#[tokio::test]
async fn a_copy_of_a_secret_is_masked_wherever_the_call_is_kept() {
    for steps in [
        &["My balance.", ">480913", ">480913#", "Thanks."][..],
        &[
            "My balance.",
            ">480913",
            "four eight zero nine one three",
            "It was 480 913.",
        ],
        &[
            "My PIN is 480913, what is my balance?",
            "480913",
            "Nothing more about it",
        ],
        &["My balance.", ">48091#", ">480913", "Was it 48091?"],
    ] {
        let site = TestSite::new(true);
        let record = site
            .begin(site.services(), SECRET, "2025550123", steps)
            .await
            .hang_up()
            .await;
        let logged = site.store.calls_after(0).unwrap().remove(0).record;
        let inbox = Vec::from_iter(
            site.inbox()
                .into_iter()
                .map(|it| (it.transcript, it.callback)),
        );
        let kept = format!("{:?} {logged} {inbox:?}", record.transcript());
        assert!(record.path.contains(&"note".to_owned()), "{kept}");
        assert!(
            !["4809", "480 9", "four eight"]
                .iter()
                .any(|copy| kept.contains(copy)),
            "{kept}"
        );
    }
}
