//! A soak test for leaks: many short SIP calls must not grow the daemon's memory, threads or open files.
//!
//! `cargo bench --bench soak -- [CALLS]`

#![allow(
    dead_code,
    reason = "the tests use the rest of what is shared with them"
)]

#[path = "../tests/sip/audio.rs"]
mod audio;
#[path = "../tests/sip/peers.rs"]
mod peers;
#[path = "../tests/sip/phone.rs"]
mod phone;
#[path = "support/process_tree.rs"]
mod process_tree;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use peers::{Appliance, speech};
use phone::{Phone, eventually, until};
use process_tree::ResourceUsage;
use tipring_call::CallOutcome;

const AT_ONCE: usize = 48;
/// The daemon's usage is read between rounds, when it has no call.
const ROUNDS: usize = 5;
const MAX_GROWTH_KB: u64 = 10 << 10;
/// Longer than tokio keeps an idle thread for blocking work.
const SETTLING: Duration = Duration::from_secs(11);

const FLOW: &str = r#"
start: menu
timeout: 30s
nodes:
  menu: { collect: { prompt: "Hello.", into: key, input: keys, length: 1 }, next: route }
  route:
    branch:
      - { when: { var: key, equals: 1 }, next: ask }
      - { when: { var: key, equals: 2 }, next: leave }
      - else: count
  ask: { collect: { prompt: "Yes?", into: answer, as: yes_no, confirm: false }, next: end }
  leave: { message: "Yes?", next: end }
  count: { also: [record: start, increment: { contact.calls: 1 }], next: end }
  end: { hangup: "Bye." }
"#;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Spoken,
    Message,
    /// The caller hangs up while the greeting plays.
    Dropped,
    /// A key, after which the call is recorded and the caller remembered.
    Keyed,
}

fn kind(call: usize) -> Kind {
    match call % 20 {
        0 | 10 => Kind::Spoken,
        5 => Kind::Message,
        odd if odd % 2 == 1 => Kind::Dropped,
        _ => Kind::Keyed,
    }
}

fn call(appliance: &Appliance, kind: Kind, words: &[i16]) {
    let rang = Instant::now();
    let mut phone = Phone::calling("200", appliance.address);
    eventually(|| phone.audio.first_sound_after(rang));
    let speak_after = |key| {
        phone.audio.press(key);
        sleep(Duration::from_millis(1_500));
        phone.audio.say(words);
        until(|| phone.audio.is_idle());
    };
    match kind {
        Kind::Dropped => {}
        Kind::Keyed => phone.audio.press("3"),
        Kind::Spoken => speak_after("1"),
        Kind::Message => speak_after("2"),
    }
    match kind {
        Kind::Dropped | Kind::Message => phone.hang_up(),
        Kind::Keyed | Kind::Spoken => drop(phone.reply_to("BYE", 200)),
    }
}

fn main() -> ExitCode {
    let calls = std::env::args().find_map(|word| word.parse().ok());
    let (each, [words]) = (calls.unwrap_or(2_000) / ROUNDS, speech(["Yes, please."]));
    let appliance = Appliance::start("127.0.0.1", FLOW);
    appliance.run(&["settings", "set", "sip.spoken_calls", "200"]);
    let began = Instant::now();
    println!(
        "{:>8}{:>8}{:>8}{:>8}{:>8}",
        "calls", "s", "MB", "threads", "files"
    );
    let round = |round: usize| {
        let (next, end) = (AtomicUsize::new(round * each), (round + 1) * each);
        let caller = || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for number in numbers.take_while(|number| *number < end) {
                call(&appliance, kind(number), &words);
            }
        };
        scope(|scope| (0..AT_ONCE).for_each(|_| drop(scope.spawn(caller))));
        until(|| appliance.daemon.log().matches("ended in").count() == end);
        sleep(SETTLING);
        let usage = process_tree::usage(appliance.daemon.process.id());
        let (seconds, mb) = (began.elapsed().as_secs(), usage.pss_kb >> 10);
        println!(
            "{end:>8}{seconds:>8}{mb:>8}{:>8}{:>8}",
            usage.threads, usage.files
        );
        usage
    };
    let usage: Vec<ResourceUsage> = (0..ROUNDS).map(round).collect();

    let (logged, store) = (appliance.calls(), appliance.daemon.store().unwrap());
    let is_faulty = |call: &&tipring_call::CallRecord| {
        call.outcome == CallOutcome::Unfinished || !call.faults.is_empty()
    };
    let placed = |wanted| (0..each * ROUNDS).filter(|at| kind(*at) == wanted).count();
    let understood = logged
        .iter()
        .filter(|call| call.vars.contains_key("answer"));
    let counts = [
        (
            "calls logged with no fault",
            logged.len() - logged.iter().filter(is_faulty).count(),
            each * ROUNDS,
        ),
        (
            "spoken answers understood",
            understood.count(),
            placed(Kind::Spoken),
        ),
        (
            "messages kept",
            store.new_messages().unwrap() as usize,
            placed(Kind::Message),
        ),
    ];
    for (what, count, of) in counts {
        println!("{count} of {of} {what}");
    }
    // The first round fills the caches.
    let (early, last) = (usage[1], usage[ROUNDS - 1]);
    let is_flat = last.pss_kb <= early.pss_kb + MAX_GROWTH_KB
        && last.threads <= early.threads + 2
        && last.files <= early.files + 2;
    let is_complete = counts.iter().all(|(_, count, of)| count == of);
    ExitCode::from(u8::from(!(is_flat && is_complete)))
}
