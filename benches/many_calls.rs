//! Many SIP calls at once on the real daemon: `cargo bench --bench many_calls -- [sipp|spoken|keypad] [CALLS]`.
//! The callers run on the same machine, and share its cores.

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

use std::process::ExitCode;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use audio::PERIOD;
use peers::{Appliance, sipp_uac, speech};
use phone::{Phone, eventually, until};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tipring_call::{CallRecord, Turn};
use tipring_flow::ReplySource;

const TURN: Duration = Duration::from_secs(6);
/// A whole number of rounds of the answers.
const TURNS: u32 = 9;
/// Up to this many calls must be quick and wholly understood. More need only have two turns in three understood.
const QUICK_CALLS: usize = 16;
const KEYPAD_TURNS: u32 = 5;
/// A far end's jitter buffer hides a packet that is this late, and no later one.
const PLAYOUT: Duration = Duration::from_millis(40);

/// A yes or no, an intent and a number in turn, each with a fixed reply. Nothing is asked twice,
/// so a misheard answer cannot put the later ones out of step.
const SPOKEN: &str = r#"
start: patient
retries: 0
nodes:
  patient: { collect: { prompt: "Are you a patient?", into: patient, as: yes_no, confirm: false, timeout: 30s }, next: reason, no_match: no_patient }
  reason: { collect: { prompt: "How can I help?", into: reason, timeout: 30s }, next: route, no_match: no_reason }
  route:
    branch:
      - when: { intent: "does the caller want an appointment?", examples: ["I need to book a visit", "can I come in this week"] }
        next: account
      - when: { intent: "is it about a bill?", examples: ["I was charged twice", "how do I pay"] }
        next: account
      - else: no_reason
  account: { collect: { prompt: "Your account number?", into: account, as: digits, length: 4, confirm: false, timeout: 30s }, next: patient, no_match: no_account }
  no_patient: { say: Sorry., next: reason }
  no_reason: { say: Sorry., next: account }
  no_account: { say: Sorry., next: patient }
"#;
const ANSWERS: [&str; 3] = [
    "Yes, please.",
    "I would like to make an appointment.",
    "Four seven one nine.",
];

const KEYPAD: &str = r#"
start: menu
nodes:
  menu:
    collect: { prompt: "For our hours press one, and for directions press two.", into: key, as: digits, length: 1, input: keys, timeout: 30s }
    next: menu
"#;

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let calls = words
        .get(1)
        .map(|count| count.parse().expect("CALLS is a number"));
    let runs = [
        ("sipp", sipp as fn(usize) -> bool, 500),
        ("spoken", spoken, QUICK_CALLS),
        ("keypad", keypad, 100),
    ];
    let chosen = runs
        .iter()
        .filter(|(name, ..)| words.first().is_none_or(|word| word == name));
    let missed = chosen
        .filter(|(_, run, usual)| !run(calls.unwrap_or(*usual)))
        .count();
    ExitCode::from(missed as u8)
}

fn sipp(calls: usize) -> bool {
    let appliance = Appliance::start("127.0.0.1", include_str!("../flows/reception.yaml"));
    let runs = ["-r 25", "-r 100 -d 1000", "-r 100 -d 1000 -t t1"].map(|options| {
        let [successful, failed] = sipp_uac(appliance.address, &format!("-m {calls} {options}"));
        println!("sipp -sn uac -m {calls} {options}: {successful} successful, {failed} failed");
        successful == calls
    });
    runs == [true; 3]
}

/// Runs each call from a start of its own, at random within one turn, so that turns collide.
fn at_once<T: Send>(
    appliance: &Appliance,
    calls: usize,
    call: impl Fn(&Phone, &mut StdRng) -> T + Sync,
) -> Vec<T> {
    scope(|scope| {
        let start = |seed| {
            let (call, address) = (&call, appliance.address);
            scope.spawn(move || {
                let mut random = StdRng::seed_from_u64(seed as u64);
                sleep(TURN.mul_f64(random.random()));
                let mut phone = Phone::calling("200", address);
                let result = call(&phone, &mut random);
                // The daemon may have hung up first, on a caller to whom it could not listen.
                phone.request("BYE", "", "");
                result
            })
        };
        let running: Vec<_> = (0..calls).map(start).collect();
        running
            .into_iter()
            .map(|call| call.join().unwrap())
            .collect()
    })
}

fn summary(mut times: Vec<Duration>) -> (String, Duration) {
    times.sort();
    let [median, p95, worst] =
        [50, 95, 100].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
    let [a, b, c] = [median, p95, worst].map(|time| time.as_millis());
    (
        format!("median {a} ms, 95th percentile {b} ms, worst {c} ms"),
        p95,
    )
}

/// Times each reply from the caller's last packet with sound to the first that comes back.
/// The settings are the defaults, so the daemon decides how many calls get speech.
fn spoken(calls: usize) -> bool {
    let answers = speech(ANSWERS);
    let appliance = Appliance::start("127.0.0.1", SPOKEN);
    let replies = at_once(&appliance, calls, |phone, random| {
        let began = Instant::now() + TURN / 2;
        let turn = |turn: u32| {
            let at = began + TURN * turn + Duration::from_millis(random.random_range(0..500));
            sleep(at.saturating_duration_since(Instant::now()));
            phone.audio.say(&answers[turn as usize % answers.len()]);
            until(|| phone.audio.is_idle());
            let finished = phone.audio.state().last_sound.unwrap();
            // A call that is not listened to gives no reply, which counts as a whole turn's wait.
            let given_up = || Some(finished + TURN).filter(|&limit| limit < Instant::now());
            let replied = eventually(|| phone.audio.first_sound_after(finished).or_else(given_up));
            // Hanging up at once would leave the last turn unlogged.
            sleep(Duration::from_secs(1));
            replied - finished
        };
        (0..TURNS).map(turn).collect::<Vec<_>>()
    });
    let logged = Vec::from_iter((1..=calls).map(|number| appliance.finished(number)));
    let is_understood = |turn: &&Turn| {
        turn.heard.is_some() && turn.source == ReplySource::Fixed && !turn.said.contains("Sorry")
    };
    let got_speech = |call: &&CallRecord| {
        3 * call.turns.iter().filter(is_understood).count() >= 2 * TURNS as usize
    };
    let with_speech = logged.iter().filter(got_speech).count();
    let turns = logged.iter().flat_map(|call| &call.turns[1..]);
    let (understood, others): (Vec<_>, Vec<_>) = turns.clone().partition(is_understood);
    let (text, p95) = summary(replies.concat());
    let asked = calls * TURNS as usize;
    println!(
        "{calls} spoken calls, of which {with_speech} got speech; {} of {asked} turns understood: reply {text}",
        understood.len()
    );
    for (first, answer) in ANSWERS.iter().enumerate() {
        let times = replies
            .iter()
            .flat_map(|call| call[first..].iter().step_by(ANSWERS.len()));
        println!("  {answer:?}: {}", summary(times.copied().collect()).0);
    }
    let hearing = turns
        .filter(|turn| turn.heard.is_some())
        .map(|turn| Duration::from_millis(turn.stages.hear_ms));
    if with_speech > 0 {
        let (text, _) = summary(hearing.collect());
        println!("  of which recognition, with its wait: {text}");
    }
    others
        .iter()
        .for_each(|turn| println!("  not understood: {:?}, then {:?}", turn.heard, turn.said));
    let is_quick = p95 < Duration::from_secs(1) && understood.len() == asked;
    with_speech == calls && (is_quick || calls > QUICK_CALLS)
}

/// A gap is a packet that is missing or late, or a prompt that differs from a lone call's.
fn keypad(calls: usize) -> bool {
    let appliance = Appliance::start("127.0.0.1", KEYPAD);
    let listen = |phone: &Phone, turns: u32| {
        for _ in 0..turns {
            sleep(TURN);
            phone.audio.press("1");
        }
        sleep(TURN);
        let samples = phone.audio.samples();
        let heard = &phone.audio.state().heard;
        let place = |at: usize| heard[at].timestamp.wrapping_sub(heard[0].timestamp) / 160;
        let missing = place(heard.len() - 1) as usize + 1 - heard.len();
        let origins: Vec<Instant> = (0..heard.len())
            .map(|at| heard[at].at - PERIOD * place(at))
            .collect();
        let earliest = *origins.iter().min().unwrap();
        (
            prompts(&samples),
            missing,
            origins
                .iter()
                .map(|&origin| origin - earliest)
                .collect::<Vec<_>>(),
        )
    };
    let (alone, ..) = at_once(&appliance, 1, |phone, _| listen(phone, 0)).remove(0);
    let heard = at_once(&appliance, calls, |phone, _| listen(phone, KEYPAD_TURNS));
    let whole = heard
        .iter()
        .flat_map(|(prompts, ..)| prompts)
        .filter(|prompt| **prompt == alone[0])
        .count();
    let missing: usize = heard.iter().map(|(_, missing, _)| missing).sum();
    let lateness: Vec<Duration> = heard
        .into_iter()
        .flat_map(|(.., lateness)| lateness)
        .collect();
    let (packets, late) = (
        lateness.len(),
        lateness.iter().filter(|&&late| late > PLAYOUT).count(),
    );
    let played = calls * (KEYPAD_TURNS as usize + 1);
    println!(
        "{calls} keypad calls: {whole} of {played} prompts whole; of {packets} packets {missing} missing, {late} over {PLAYOUT:?} late"
    );
    println!("  lateness {}", summary(lateness).0);
    whole == played && missing + late == 0
}

/// The stretches of sound that a second or more of silence sets apart.
fn prompts(samples: &[i16]) -> Vec<Vec<i16>> {
    let sounding: Vec<usize> = (0..samples.len()).filter(|&at| samples[at] != 0).collect();
    let stretches = sounding.chunk_by(|a, b| b - a < 8000);
    stretches
        .map(|stretch| samples[stretch[0]..=stretch[stretch.len() - 1]].to_vec())
        .collect()
}
