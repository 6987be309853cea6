//! Barge-in, hang-up tones, echo and recovery, through the real daemon on emulated modems, in real time:
//! `cargo bench --bench analog_line -- [keys] [speech] [tones] [echo] [recovery]`.

#[path = "../tests/support/pulse.rs"]
mod pulse;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use tipring_call::{CallOutcome, CallRecord};
use tipring_demo::{DaemonProcess, ModemHarness, clear_speech};
use tipring_emulators::{
    CellularModem, EmulatedModem, LineEcho, ModemControls, ModemOptions, Quirk,
};
use tipring_signal::{CallerId, Country, RATE_HZ, Tone, dtmf, level, resample, tones};

const PROGRAM: &str = env!("CARGO_BIN_EXE_tipring");
const TIMEOUT: Duration = Duration::from_secs(60);
const SAMPLES_PER_MS: usize = RATE_HZ as usize / 1000;
/// Each line's return loss in dB and delay in ms. The first has no echo.
const ECHOES: [Option<(f32, u64)>; 6] = [
    None,
    Some((6.0, 0)),
    Some((6.0, 200)),
    Some((9.0, 60)),
    Some((12.0, 130)),
    Some((25.0, 30)),
];
const GREETING: &str = "nodes:
  ask: { collect: { into: x, prompt: 'Thank you for calling the Riverside dental and orthodontic
    practice where we are open every weekday from nine until five, so please tell me how I can help
    you today or leave your name and your number.' }, next: bye }
  bye: { hangup: {} }";
const SENTENCES: [&str; 5] = [
    "Tomorrow morning would be fine.",
    "Cancel my appointment.",
    "Peter Smith speaking.",
    "Sales department, please.",
    "Where can I park?",
];
const QUESTIONS: [&str; 5] = [
    "Good morning. Who is calling, please?",
    "Would you like sales, or support?",
    "Is that right? Say yes or no.",
    "Which day would suit you best?",
    "Please say your number, one digit at a time.",
];
/// The cycles of each country's busy and congestion tones.
const CYCLES_MS: [(Country, usize, usize); 9] = [
    (Country::Us, 1000, 500),
    (Country::Gb, 750, 1500),
    (Country::De, 960, 480),
    (Country::Fr, 1000, 500),
    (Country::Es, 400, 1600),
    (Country::In, 1500, 500),
    (Country::Au, 750, 1500),
    (Country::Br, 500, 1500),
    (Country::Jp, 1000, 1000),
];

/// One daemon that answers modems with each of [`ECHOES`] in turn.
struct MultiLineDaemon {
    daemon: DaemonProcess,
    modems: Vec<EmulatedModem>,
}

/// A call, and where its greeting began.
struct Call<'a> {
    modem: &'a EmulatedModem,
    began: usize,
}

impl MultiLineDaemon {
    fn start(flow: &str, count: usize) -> anyhow::Result<Self> {
        let open = |echo: Option<(f32, u64)>| {
            EmulatedModem::open(ModemOptions {
                echo: echo.map(|(loss_db, delay_ms)| LineEcho { loss_db, delay_ms }),
                quirks: vec![Quirk::CallerIdFirst],
                ..ModemOptions::default()
            })
        };
        let echoes = ECHOES.into_iter().cycle().take(count);
        let modems: Vec<EmulatedModem> = echoes.map(open).collect::<Result<_, _>>()?;
        let specs = Vec::from_iter(
            modems
                .iter()
                .map(|it| format!("modem:{}", it.path().display())),
        );
        let daemon = DaemonProcess::start_on::<&str>(Path::new(PROGRAM), &specs, flow, &[])?;
        let mut set = Command::new(PROGRAM);
        set.args(["settings", "set", "line.rings", "1", "--data"]);
        ensure!(set.arg(daemon.data()).output()?.status.success());
        Ok(Self { daemon, modems })
    }

    /// Runs a script on every line at once.
    fn on_each<T: Send>(&self, script: impl Fn(&EmulatedModem) -> T + Sync) -> Vec<T> {
        thread::scope(|scope| {
            let runs = Vec::from_iter(self.modems.iter().map(|it| scope.spawn(|| script(it))));
            runs.into_iter().map(|run| run.join().unwrap()).collect()
        })
    }

    /// The record of a line's latest call, once it is over.
    fn record(&self, modem: &EmulatedModem) -> CallRecord {
        let (store, mut found) = (self.daemon.store().unwrap(), None);
        let is_logged = |_: &EmulatedModem| {
            let calls = store.calls_after(store.serial_before_last(50).unwrap());
            let ours = |line: &str| line.ends_with(modem.path().to_str().unwrap());
            let call = calls.unwrap().into_iter().rfind(|it| ours(&it.head.line));
            found = call.map(|it| serde_json::from_str::<CallRecord>(&it.record).unwrap());
            (found.as_ref()).is_some_and(|record| record.outcome != CallOutcome::Unfinished)
        };
        assert!(modem.wait(is_logged, TIMEOUT), "{}", self.daemon.log());
        found.unwrap()
    }

    /// The greeting as it sounds when nobody interrupts it.
    fn greeting(&self) -> Vec<i16> {
        let call = Call::place(&self.modems[0]);
        call.wait_until(call.began + 5000 * SAMPLES_PER_MS);
        let greeting = call.heard();
        call.hang_up();
        greeting
    }
}

impl<'a> Call<'a> {
    fn place(modem: &'a EmulatedModem) -> Self {
        assert!(modem.wait(EmulatedModem::ready, TIMEOUT));
        let rang = modem.now_sample() as usize;
        modem.ring(CallerId::default());
        assert!(modem.wait(EmulatedModem::streaming, TIMEOUT));
        let mut onset = None;
        let has_begun = |modem: &EmulatedModem| {
            onset = modem.heard()[rang..].iter().position(|&sample| sample != 0);
            onset.is_some()
        };
        assert!(modem.wait(has_begun, TIMEOUT));
        let began = rang + onset.unwrap();
        Self { modem, began }
    }

    fn wait_until(&self, position: usize) {
        (self.modem).wait(|modem| modem.now_sample() as usize >= position, TIMEOUT);
    }

    fn heard(&self) -> Vec<i16> {
        self.modem.heard().split_off(self.began)
    }

    fn hang_up(&self) {
        self.modem.hang_up();
        self.await_end();
    }

    fn await_end(&self) {
        assert!(self.modem.wait(|modem| !modem.off_hook(), TIMEOUT));
    }

    /// Makes a sound about `at_ms` into the greeting. Gives the time from the sound's start to
    /// the greeting's last sample on the wire, or a second if it went on for that long.
    fn interrupt(&self, greeting: &[i16], at_ms: usize, sound: &[i16]) -> usize {
        // A greeting that stopped in one of its pauses would seem to have stopped early.
        let has_pause = |at: &usize| {
            let mut stretches = greeting[*at..][..300 * SAMPLES_PER_MS].chunks(80);
            stretches.any(|stretch| stretch.iter().all(|&sample| sample == 0))
        };
        let mut starts = (at_ms * SAMPLES_PER_MS..).step_by(80);
        self.wait_until(self.began + starts.find(|at| !has_pause(at)).unwrap());
        let start = self.modem.say(sound) as usize + onset(sound);
        self.wait_until(start + 1000 * SAMPLES_PER_MS);
        // Silence is left out, since a busy machine may add some.
        let heard = self.heard().into_iter().zip(self.began..);
        let expected = greeting.iter().filter(|&&sample| sample != 0);
        let pairs = heard.filter(|(sample, _)| *sample != 0).zip(expected);
        let last = pairs
            .take_while(|((sample, _), expected)| sample == *expected)
            .last();
        let ((_, position), _) = last.expect("the greeting differs from call to call");
        (position.saturating_sub(start) / SAMPLES_PER_MS).min(1000)
    }
}

fn onset(sound: &[i16]) -> usize {
    let is_loud = |millisecond: &[i16]| level::dbm0(millisecond) > -45.0;
    SAMPLES_PER_MS * sound.chunks(SAMPLES_PER_MS).position(is_loud).unwrap()
}

fn line_names() -> impl Iterator<Item = String> {
    let name = |(loss_db, delay_ms)| format!("{loss_db} dB, {delay_ms} ms");
    (ECHOES.into_iter()).map(move |echo| echo.map_or("no echo".into(), name))
}

fn summary(mut times_ms: Vec<usize>, target_ms: usize) -> String {
    times_ms.sort_unstable();
    let (count, met) = (
        times_ms.len(),
        times_ms.partition_point(|&it| it <= target_ms),
    );
    let (median, worst) = (times_ms[count / 2], times_ms[count - 1]);
    format!("median {median} ms, worst {worst} ms, {met} of {count} within {target_ms} ms")
}

fn keys(lines: &MultiLineDaemon, greeting: &[i16]) {
    println!("From a key's start until the first greeting stops. The modem reports no key.");
    let times = lines.on_each(|modem| {
        let press = |(key, index): (char, usize)| {
            let call = Call::place(modem);
            let time_ms =
                call.interrupt(greeting, 100 + 230 * index, &dtmf::dial(&key.to_string()));
            call.hang_up();
            time_ms
        };
        "1234567890".chars().zip(0..).map(press).collect()
    });
    for (name, times_ms) in line_names().zip(times) {
        println!("  {name}: {}", summary(times_ms, 100));
    }
}

/// The callers' sentences at -20 dBm0, in a deeper voice than the daemon's.
fn sentences() -> anyhow::Result<Vec<Vec<i16>>> {
    let as_caller = |samples: &[i16]| {
        let gain = level::rms(-20.0) / level::rms(level::dbm0(samples));
        let samples = Vec::from_iter(samples.iter().map(|&it| gain * f32::from(it)));
        let deeper = resample::convert(&samples, RATE_HZ, 9_000);
        deeper.into_iter().map(|it| it as i16).collect()
    };
    tokio::runtime::Runtime::new()?.block_on(clear_speech(&SENTENCES, as_caller))
}

fn speech(lines: &MultiLineDaemon, greeting: &[i16]) -> anyhow::Result<()> {
    let sounds = sentences()?;
    for at_ms in [300, 1200] {
        println!("From the start of speech, {at_ms} ms into the first greeting, until it stops.");
        let results = lines.on_each(|modem| {
            let say = |(words, sound): (&str, &Vec<i16>)| {
                let call = Call::place(modem);
                let time_ms = call.interrupt(greeting, at_ms, sound);
                // A sentence that was missed would leave the call waiting.
                modem.wait(|modem| !modem.off_hook(), Duration::from_secs(8));
                call.hang_up();
                let record = lines.record(modem);
                let heard = record.turns.into_iter().find_map(|turn| turn.heard);
                let first = words.split(' ').next().unwrap().to_lowercase();
                let heard = heard.unwrap_or_default();
                let is_kept = heard.to_lowercase().starts_with(&first);
                (time_ms, (!is_kept).then_some(heard))
            };
            SENTENCES
                .into_iter()
                .zip(&sounds)
                .map(say)
                .collect::<(Vec<_>, Vec<_>)>()
        });
        for (name, (times_ms, wrong)) in line_names().zip(results) {
            let wrong = Vec::from_iter(wrong.into_iter().flatten());
            let times = summary(times_ms, 250);
            println!("  {name}: {times}; first word lost or misheard in {wrong:?}");
        }
    }
    Ok(())
}

fn hang_up_tones(lines: &MultiLineDaemon) {
    println!(
        "From a tone's start, 0.5 s into the greeting, until the line is free. The lines take turns."
    );
    // Dial tone has no cycle, and is held to the busy tone's limit.
    let cases = CYCLES_MS.map(|(country, busy_ms, congestion_ms)| {
        [
            (Tone::Busy, busy_ms),
            (Tone::Congestion, congestion_ms),
            (Tone::Dial, busy_ms),
        ]
        .map(|(tone, cycle_ms)| (country, tone, 3 * cycle_ms + 500))
    });
    let waiting = Mutex::new(cases.as_flattened().iter().enumerate());
    let next = || waiting.lock().unwrap().next();
    let results = lines.on_each(|modem| {
        let time = |(index, &(country, tone, limit_ms))| {
            let call = Call::place(modem);
            call.wait_until(call.began + 500 * SAMPLES_PER_MS);
            let start = modem.say(&tones::synthesise(tone, country, 10_000));
            call.await_end();
            let time_ms = (modem.now_sample() - start) as usize / SAMPLES_PER_MS;
            modem.hang_up();
            (index, format!("{tone:?} {time_ms} (limit {limit_ms})"))
        };
        Vec::from_iter(std::iter::from_fn(next).map(time))
    });
    let cells = Vec::from_iter(BTreeMap::from_iter(results.concat()).into_values());
    for ((country, ..), cells) in CYCLES_MS.iter().zip(cells.chunks(3)) {
        println!("  {country:?}: {}", cells.join(", "));
    }
}

fn echo() -> anyhow::Result<()> {
    const COPIES: usize = 4;
    const CALLS: usize = 2;
    let node = |(question, n): (&&str, usize)| {
        let next = n + 1;
        format!(
            "  q{n}: {{ collect: {{ into: x, prompt: '{question}', timeout: 1s, retries: 0 }}, next: q{next}, no_input: q{next} }}\n"
        )
    };
    let nodes: String = QUESTIONS.iter().zip(0..).map(node).collect();
    let lines = MultiLineDaemon::start(
        &format!("nodes:\n{nodes}  q5: {{ hangup: Goodbye. }}"),
        COPIES * ECHOES.len(),
    )?;
    println!(
        "{} calls of {} questions with each echo, from a silent caller.",
        COPIES * CALLS,
        QUESTIONS.len()
    );
    let results = lines.on_each(|modem| {
        let listen = |_| {
            let call = Call::place(modem);
            call.await_end();
            let mut sound = call.heard();
            sound.retain(|&sample| sample != 0);
            let turns = lines.record(modem).turns;
            let asked = turns
                .iter()
                .filter(|turn| QUESTIONS.iter().any(|it| turn.said.contains(it)));
            (
                sound,
                asked.count(),
                turns.iter().filter(|turn| turn.heard.is_some()).count(),
            )
        };
        (0..CALLS).map(listen).collect::<Vec<_>>()
    });
    let (whole, ..) = results[0].first().context("there was no call")?;
    for (first, name) in line_names().enumerate() {
        let calls = Vec::from_iter(results[first..].iter().step_by(ECHOES.len()).flatten());
        let cut = calls.iter().filter(|(sound, ..)| sound != whole).count();
        let (asked, answered) = calls
            .iter()
            .fold((0, 0), |sum, it| (sum.0 + it.1, sum.1 + it.2));
        println!(
            "  {name}: {asked} asked, {answered} answered, {cut} calls with a prompt cut or repeated"
        );
    }
    Ok(())
}

/// The time in ms until `condition` holds.
fn time_until(mut condition: impl FnMut() -> bool) -> u128 {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < TIMEOUT, "it never came back");
        thread::sleep(Duration::from_millis(5));
    }
    began.elapsed().as_millis()
}

/// An idle modem fails just after a check, which is the worst moment.
fn recovery() -> anyhow::Result<()> {
    println!("Until the modem is set up again, in ms. The limit is 10000.");
    let mut harness = ModemHarness::start(Path::new(PROGRAM), GREETING, ModemOptions::default())?;
    let modem = &harness.modem;
    for (name, fail) in [
        ("stuck", EmulatedModem::stick as fn(&EmulatedModem)),
        ("restarted", EmulatedModem::restart),
    ] {
        let before = modem.commands().len();
        time_until(|| modem.commands()[before..].ends_with(&["AT+VCID?".into()]));
        fail(modem);
        println!("  {name} when idle: {}", time_until(|| modem.ready()));
    }
    Call::place(modem);
    modem.stick();
    println!("  stuck in a call: {}", time_until(|| modem.ready()));
    modem.unplug()?;
    thread::sleep(Duration::from_millis(300));
    modem.replug()?;
    println!("  replugged: {}", time_until(|| modem.ready()));
    Call::place(modem);
    let killed = Instant::now();
    harness.daemon.process.kill()?;
    time_until(|| !modem.off_hook());
    let time_ms = killed.elapsed().as_millis();
    println!("  on hook after SIGKILL in a call: {time_ms}");

    let (pulse, modem) = (pulse::Pulse::start(8000, 1), CellularModem::open()?);
    let spec = format!("cellular:{},audio=default", modem.path().display());
    let daemon = DaemonProcess::start(Path::new(PROGRAM), &spec, GREETING, &pulse.env())?;
    modem.ring("");
    time_until(|| daemon.last_call().is_ok());
    modem.set_stuck(true);
    let noticed_ms = time_until(|| daemon.log().contains("out of service"));
    modem.set_stuck(false);
    let back_ms = noticed_ms + time_until(|| modem.ready());
    println!("  cellular, stuck in a call until it is reopened: {back_ms}");
    modem.unplug()?;
    thread::sleep(Duration::from_millis(300));
    modem.replug()?;
    println!("  cellular, replugged: {}", time_until(|| modem.ready()));
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let parts = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    if ["keys", "speech", "tones"].into_iter().any(wanted) {
        let lines = MultiLineDaemon::start(GREETING, ECHOES.len())?;
        let greeting = lines.greeting();
        if wanted("keys") {
            keys(&lines, &greeting);
        }
        if wanted("speech") {
            speech(&lines, &greeting)?;
        }
        if wanted("tones") {
            hang_up_tones(&lines);
        }
    }
    if wanted("echo") {
        echo()?;
    }
    if wanted("recovery") {
        recovery()?;
    }
    Ok(())
}
