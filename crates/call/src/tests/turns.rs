//! Tests of turn-taking: endpointing, barge-in, rollback and timeouts.

use super::*;
use tipring_flow::ReplySource;

const YES_NO: &str = "nodes:
  ask: { collect: { prompt: 'Shall I put you through?', into: x, as: yes_no }, next: route }
  route: { branch: [{ when: { var: x, equals: 'yes' }, next: through }, { else: stay }] }
  through: { transfer: '7001' }
  stay: { say: Very well., next: more }
  more: { collect: y, next: end }
  end: { hangup: {} }";

const ECHO: &str = "start: ask\nnodes:
  ask: { collect: { prompt: 'What is it about?', into: x }, next: reply }
  reply: { say: Noted., next: ask }";

#[test]
fn a_whole_answer_is_answered_sooner_than_an_unfinished_one() {
    let latency_ms = |flow, words| {
        let mut test = TestCall::listening(flow);
        test.say(words, 400);
        test.wait(3_000);
        test.call.record.turns[1].latency_ms.unwrap()
    };
    assert!(latency_ms(YES_NO, "No.") < latency_ms(ECHO, "I lost my card."));
    assert!(latency_ms(ECHO, "I lost my card.") + 500 < latency_ms(ECHO, "I lost my card and"));
}

#[test]
fn the_less_finished_a_sentence_sounds_the_longer_it_is_waited_on_and_the_better_it_is_heard() {
    let menu = "start: ask\nnodes:
  ask: { collect: x, next: route }
  route: { branch: [{ when: { intent: 'is it about a card?' }, next: reply }, { else: reply }] }
  reply: { say: Noted., next: ask }";
    let [sure, fair, unclear] = [0.95, 0.7, 0.2].map(|finished| {
        let mut test = TestCall::listening(menu);
        test.finished = Some(finished);
        test.say("Have you found my card?", 900);
        test.wait(1_500);
        let thorough = Vec::from_iter(test.recognitions.iter().map(|options| options.thorough));
        (test.call.record.turns[1].latency_ms.unwrap(), thorough)
    });
    assert!(2 * sure.0 < fair.0 && fair.0 < unclear.0);
    assert_eq!(
        [sure.1, fair.1, unclear.1],
        [vec![false], vec![false], vec![false, true]]
    );
}

#[test]
fn a_correction_is_waited_for_and_heard_as_the_number_was() {
    let mut test = TestCall::listening(
        "nodes: { a: { collect: { into: x, as: phone, confirm: true }, next: b }, b: { collect: y } }",
    );
    test.finished = Some(0.9);
    test.say("555 0143", 900);
    test.wait(1_000);
    test.until_listening();
    test.say("No, it's 555", 900);
    test.wait(900);
    assert!(!test.is_speaking());
    test.say("No, it's 555 0124", 900);
    test.wait(1_000);
    assert_eq!(test.recognitions.last(), test.recognitions.first());
    assert!(test.said().last().unwrap().contains("0 1 2 4"));
}

#[test]
fn a_bare_yes_to_a_read_back_is_not_taken_for_the_start_of_a_correction() {
    let mut test = TestCall::listening(
        "nodes: { a: { collect: { into: x, as: email, confirm: true }, next: b }, b: { hangup: Thanks. } }",
    );
    test.say("ann at example dot com", 900);
    test.wait(1_000);
    test.until_listening();
    test.say("Yes.", 300);
    test.wait(300);
    assert!(test.is_speaking());
}

#[test]
fn a_caller_who_goes_on_stops_the_reply_and_is_heard_whole() {
    let mut test = TestCall::listening(ECHO);
    test.say("I lost my card.", 1_000);
    while !test.is_speaking() {
        test.wait(10);
    }
    test.say("I lost my card. I need a new one.", 1_000);
    assert!(!test.is_speaking());
    test.until_listening();
    assert!(test.heard_samples > 2 * RATE_HZ as usize);
    assert_eq!(test.var("x"), Some("I lost my card. I need a new one"));
    assert_eq!(test.call.record.path, ["ask", "reply", "ask"]);
    assert_eq!(test.call.record.turns.len(), 2);
}

#[test]
fn a_long_turn_is_heard_in_pieces_so_that_little_is_left_at_its_end() {
    let mut test = TestCall::listening(ECHO);
    for _ in 0..8 {
        test.say("Then this and", 1_700);
        test.wait(300);
    }
    test.say("That is all.", 1_200);
    test.until_listening();
    let stored = test.var("x").unwrap();
    assert!(
        stored.starts_with("Then this and Then") && stored.ends_with("That is all"),
        "{stored}"
    );
    assert!(test.heard_samples < 4 * RATE_HZ as usize);
}

#[test]
fn a_greeting_and_a_name_are_not_yet_an_answer() {
    let is_answered = |words| {
        let mut test = TestCall::listening(ECHO);
        test.say(words, 900);
        test.wait(800);
        test.is_speaking()
    };
    for opening in [
        "Good morning.",
        "Hi. My name is Ann Lee.",
        "This is Dr. Okafor from the pharmacy.",
        "Hello, it's Sam here.",
        "Hi there, I'm one of your tenants.",
    ] {
        assert!(!is_answered(opening), "{opening}");
    }
    for whole in [
        "Hi, is Sam there?",
        "It's Tuesday.",
        "Hi, it's Sam. I lost my card.",
    ] {
        assert!(is_answered(whole), "{whole}");
    }
}

#[test]
fn a_second_sentence_over_the_reply_is_not_taken_for_the_next_answer() {
    let mut test = TestCall::listening(ECHO);
    test.say("I lost my card.", 1_000);
    test.wait(1_100);
    test.say("I lost my card. I need a new one.", 1_000);
    test.until_listening();
    assert_eq!(test.call.record.path, ["ask", "reply", "ask"]);
    assert_eq!(test.var("x"), Some("I lost my card. I need a new one"));
}

#[test]
fn after_call_sees_nothing_of_a_reply_that_was_taken_back() {
    let mut test = TestCall::listening(&format!("after_call: {{ summary: true }}\n{ECHO}"));
    test.say("I lost my card.", 1_000);
    while !test.is_speaking() {
        test.wait(10);
    }
    let vars = |call: &Call| call.after_call().unwrap().step().unwrap().vars;
    assert!(vars(&test.call).contains_key("x"));
    test.say("I lost my card. I need a new one.", 1_000);
    assert!(!vars(&test.call).contains_key("x"));
}

#[test]
fn nothing_takes_effect_until_the_turn_is_surely_over() {
    let mut test = TestCall::listening(YES_NO);
    test.say("Yes.", 300);
    test.wait(500);
    test.say("Yes. Actually, no.", 700);
    test.until_listening();
    assert_eq!((test.referred.len(), test.var("x")), (0, Some("no")));

    let mut test = TestCall::listening(YES_NO);
    test.say("Yes.", 300);
    test.wait(1_000);
    assert_eq!(
        (&test.referred[..], test.call.record.outcome),
        (&["7001".to_owned()][..], CallOutcome::Transfer)
    );
}

#[test]
fn an_answer_stops_the_prompt_and_a_murmur_only_pauses_it() {
    let mut test = TestCall::new(ECHO);
    test.wait(300);
    test.say("Mm-hmm.", 250);
    assert!(!test.is_speaking());
    test.wait(700);
    assert!(test.is_speaking() && test.var("x").is_none());
    test.say("My bill.", 600);
    test.until_listening();
    assert_eq!(test.var("x"), Some("My bill"));
}

#[test]
fn words_over_a_greeting_do_not_answer_a_question_not_yet_asked() {
    let mut test = TestCall::new(RECEPTION);
    test.wait(200);
    test.say("Hello, is anyone there?", 500);
    test.until_listening();
    assert_eq!(
        (test.var("name"), test.said()[1]),
        (None, "May I have your name?")
    );
}

#[test]
fn a_line_can_refuse_to_yield_or_insist_on_being_heard() {
    let played_ms = |keys: &str| {
        let mut test = TestCall::new(&format!(
            "nodes: {{ a: {{ say: {{ text: One. Two., {keys} }}, next: b }}, b: {{ collect: {{ prompt: Go., into: x }} }} }}"
        ));
        test.wait(1_050);
        test.say("Hold on.", 300);
        test.until_listening();
        (test.at_sample / 8, test.flushes)
    };
    assert!(matches!(
        played_ms("interruptible: false"),
        (2_900..3_200, 0)
    ));
    assert!(matches!(played_ms("until_heard: true"), (4_700..5_100, 1)));
}

#[test]
fn a_sound_that_is_not_words_is_not_an_answer() {
    let mut test = TestCall::listening(ECHO);
    test.say("", 400);
    test.wait(6_000);
    assert_eq!(
        (test.var("x"), test.said()[1]),
        (None, "Sorry, I didn't hear anything.")
    );
}

#[test]
fn without_a_recogniser_the_keypad_is_offered() {
    let mut test = TestCall::listening(YES_NO);
    test.words = None;
    test.say("Yes.", 300);
    test.until_listening();
    assert!(test.said()[1].contains("keypad"));
    test.press("1");
    assert_eq!(test.referred, ["7001"]);
}

#[test]
fn an_ungrounded_or_missing_clause_gives_way_to_the_fixed_text() {
    let said = |clauses: &[&'static str]| {
        let mut test = TestCall::listening(
            "nodes: { a: { collect: x, next: b }, b: { say: { generate: 'Thank the caller and say goodbye.', otherwise: Noted. }, next: c }, c: { hangup: {} } }",
        );
        test.clauses = clauses.iter().copied().collect();
        test.press("1#");
        test.until_listening();
        (test.said().join("|"), test.call.record.turns[1].source)
    };
    assert_eq!(
        said(&["Thank you,", " and goodbye."]),
        ("Thank you, and goodbye.".into(), ReplySource::Generated)
    );
    assert_eq!(
        said(&["Thank you.", " We open on Saturday at 10."]),
        ("Thank you.|Noted.".into(), ReplySource::Otherwise)
    );
    assert_eq!(said(&[]), ("Noted.".into(), ReplySource::Otherwise));
}

#[test]
fn a_silent_line_is_let_go_whatever_the_flow_does() {
    let mut test =
        TestCall::new("start: a\nnodes: { a: { collect: { into: x, retries: 0 }, no_input: a } }");
    test.wait(100_000);
    assert_eq!(test.call.record.ending, CallOutcome::Hangup);
}

#[test]
fn answers_that_never_fit_end_the_call_after_90_s_and_one_that_fits_starts_them_again() {
    let mut test = TestCall::listening(
        "start: a\nnodes: { a: { collect: { into: x, as: yes_no, retries: 0 }, next: a, no_match: a } }",
    );
    let answer_until = |test: &mut TestCall, until_ms| {
        while !test.call.is_over() && test.call.now_ms < until_ms {
            test.say("Purple elephants.", 500);
            test.wait(2_500);
        }
    };
    answer_until(&mut test, 30_000);
    test.say("Yes.", 300);
    test.wait(2_000);
    answer_until(&mut test, 200_000);
    let record = test.call.record();
    let duration_ms = record.duration_ms;
    assert!((120_000..130_000).contains(&duration_ms), "{duration_ms}");
    assert_eq!(
        (record.ending, record.outcome),
        (CallOutcome::Hangup, CallOutcome::Missed)
    );
}

#[test]
fn recurring_noise_cannot_hold_a_prompt_or_the_line() {
    let mut test = TestCall::new(YES_NO);
    for _ in 0..60 {
        test.say("", 300);
        test.wait(900);
    }
    assert!(test.call.is_over());
}

#[test]
fn a_sound_just_before_an_action_does_not_stop_the_next_time_out() {
    for gap_ms in (600..1_100).step_by(50) {
        let mut test = TestCall::new(
            "nodes: { a: { say: One., next: b }, b: { notify: Hi, next: c }, c: { collect: { into: x, retries: 0 } } }",
        );
        test.wait(gap_ms);
        test.say("", 80);
        test.wait(12_000);
        assert!(test.call.is_over(), "{gap_ms}");
    }
}

#[test]
fn the_rest_of_a_spoken_secret_is_masked_too() {
    let mut test = TestCall::listening(
        "nodes: { a: { collect: { into: x, as: digits, length: 2, secret: true }, next: b }, b: { hangup: One. Two. Three. Four. } }",
    );
    test.say("4 3", 500);
    test.wait(2_000);
    test.say("9 8", 500);
    test.wait(5_000);
    let transcript = test.call.record.transcript();
    assert_eq!(transcript.matches("Caller: ****").count(), 2);
}
