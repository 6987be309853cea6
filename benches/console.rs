//! How long the web console takes to answer each page, with a large call log.
//!
//! `cargo bench --bench console -- [CALLS]`

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::Command;
use std::time::{Duration, Instant};

use jiff::{Timestamp, ToSpan};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tipring::store::{CallHead, Role, Store};

const ROUNDS: usize = 15;
const DAYS: i64 = 730;
const TOKEN: &str = "for this run only";
const NAMES: &str = "Maria James Priya Chen Olga Tom Aisha Luis Grace Noah";
/// Each is in a large share of the calls, which is the slow case for a search.
const WORDS: &str = "the the the I I would like to to book an appointment cancel move my bill \
                     question about when are you open please thanks insurance parking tomorrow";
const OUTCOMES: [&str; 4] = ["transfer", "hangup", "hangup", "caller_hung_up"];

fn record(random: &mut StdRng, words: &[&str]) -> String {
    let turns = (0..3).map(|index| {
        let rare = format!(" w{}", random.random_range(0..20_000));
        let heard = (0..8).map(|_| words[random.random_range(0..words.len())]);
        json!({
            "heard": (index > 0).then(|| heard.collect::<Vec<_>>().join(" ") + &rare),
            "said": "Thank you for calling. How can I help you today?",
            "latency_ms": 240,
        })
    });
    let turns: Vec<_> = turns.collect();
    let outcome = OUTCOMES[random.random_range(0..OUTCOMES.len())];
    json!({ "outcome": outcome, "duration_ms": 42_000, "path": ["greet", "route"], "turns": turns })
        .to_string()
}

/// One call in ten leaves a message, and one has unmatched words. The outbox is as full as retention lets it be.
fn fill(file: &std::path::Path, calls: i64) -> anyhow::Result<()> {
    let (mut random, mut db) = (StdRng::seed_from_u64(1), rusqlite::Connection::open(file)?);
    let [names, words] = [NAMES, WORDS].map(|all| all.split(' ').collect::<Vec<_>>());
    let (now, db) = (Timestamp::now(), db.transaction()?);
    db.execute_batch("CREATE TEMP TABLE made (id, began, caller, name, record)")?;
    for index in 0..calls {
        let began = now - ((calls - index) * DAYS * 86_400 / calls).seconds();
        db.prepare_cached("INSERT INTO made VALUES (?, ?, ?, ?, ?)")?
            .execute((
                format!("call-{index}"),
                began.strftime("%FT%T+00:00").to_string(),
                format!("202{:07}", random.random_range(0..10_000_000)),
                names[random.random_range(0..names.len())],
                record(&mut random, &words),
            ))?;
    }
    db.execute_batch(
        "INSERT INTO calls SELECT NULL, id, began, 'line', 'reception', 1, caller, name, record FROM made;
         INSERT INTO unmatched SELECT NULL, serial, 1, flow, 'question ' || (serial % 9973), serial % 9973 FROM calls WHERE serial % 10 = 0;
         INSERT INTO messages (call, number_in_call, left_ms, caller, state)
             SELECT id, 1, unixepoch(began) * 1000, caller, iif(serial % 1000 = 1, 'heard', 'done') FROM calls WHERE serial % 10 = 1;
         INSERT INTO message_parts SELECT id, 0, 'Please call me back.', zeroblob(80) FROM messages;
         INSERT INTO outbox (state, lane, expires_ms, posted_ms, key, call, shown, payload)
             SELECT 'sent', 'mail', 1 << 50, unixepoch() * 1000, id, id, '{\"kind\":\"email\"}', x'' FROM calls LIMIT 10000;",
    )?;
    Ok(db.commit()?)
}

/// The commands that each page sends when it opens.
fn pages(calls: i64) -> Vec<(&'static str, String)> {
    let day = |ago: i64| (Timestamp::now() - (24 * ago).hours()).strftime("%F");
    let list = |options: &str| format!("calls list --last 31 {options}");
    let (today, old, year) = (day(0), day(DAYS - 2), day(365));
    vec![
        ("status", "status".into()),
        (
            "Today",
            format!("status; hours show; calls list --last 6; calls stats --from {today}"),
        ),
        (
            "Messages",
            "messages list --state new,heard --last 26".into(),
        ),
        ("Calls", list("")),
        ("Calls, the oldest page", list("--before call-40")),
        (
            "Calls, one old day",
            list(&format!("--from {old} --to {old}")),
        ),
        ("search, a number", list("--search 0123")),
        ("search, a rare word", list("--search w12345")),
        ("search, common words", list("--search 'the appointment'")),
        ("search, no match", list("--search 'maria james the'")),
        (
            "search, with filters",
            list(&format!("--search the --outcome transfer --to {old}")),
        ),
        ("a call", format!("calls show call-{}", calls / 2)),
        ("Charts, a year", format!("calls stats --from {year}")),
        ("Unanswered", "unmatched list --limit 41".into()),
        (
            "Outbox",
            "outbox list --last 41; outbox list --last 41 --state refused".into(),
        ),
    ]
}

async fn measure(url: &str, calls: i64, daemon: u32) -> anyhow::Result<()> {
    let client = reqwest::Client::builder().no_proxy().build()?;
    let run = async |command: &str| {
        let sent = client.post(url).bearer_auth(TOKEN).body(command.to_owned());
        anyhow::Ok(sent.send().await?.error_for_status()?.bytes().await?)
    };
    let began = Instant::now();
    while run("status").await.is_err() {
        anyhow::ensure!(began.elapsed().as_secs() < 60, "the daemon did not start");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    println!("{:<26}{:>8}{:>8}", "ms", "median", "worst");
    for (page, commands) in pages(calls) {
        let mut times = Vec::new();
        for _ in 0..ROUNDS {
            let began = Instant::now();
            for command in commands.split("; ") {
                run(command).await?;
            }
            times.push(began.elapsed().as_secs_f64() * 1e3);
        }
        times.sort_by(f64::total_cmp);
        println!(
            "{page:<26}{:>8.1}{:>8.1}",
            times[ROUNDS / 2],
            times[ROUNDS - 1]
        );
    }
    // Processor time in ticks of 10 ms, and bytes sent to the disk.
    let spent = || {
        let [stat, io] =
            ["stat", "io"].map(|it| fs::read_to_string(format!("/proc/{daemon}/{it}")));
        let (stat, io) = (stat?, io?);
        let ticks = stat.split(' ').skip(13).take(2).flat_map(str::parse::<u64>);
        let written = io.lines().filter_map(|it| it.strip_prefix("write_bytes: "));
        anyhow::Ok((
            ticks.sum::<u64>(),
            written.flat_map(str::parse::<u64>).sum::<u64>(),
        ))
    };
    let before = spent()?;
    for _ in 0..1_000 {
        run("status").await?;
    }
    let (ticks, written) = spent().map(|now| (now.0 - before.0, now.1 - before.1))?;
    println!(
        "1,000 polls: {} ms of processor time, {written} bytes written",
        ticks * 10
    );
    let began = Instant::now();
    let exported = run("calls export calls.csv --before call-99999").await;
    println!(
        "export, up to 100,000 calls: {} bytes in {:.1?}",
        exported?.len(),
        began.elapsed()
    );
    Ok(())
}

fn time_logging(store: &Store) -> anyhow::Result<()> {
    let head = CallHead {
        id: "live".into(),
        began: Timestamp::now().strftime("%FT%T+00:00").to_string(),
        line: "line".into(),
        flow: "reception".into(),
        flow_version: 1,
        caller: Some("2025550123".into()),
        caller_name: None,
    };
    let (mut random, words) = (StdRng::seed_from_u64(2), Vec::from_iter(WORDS.split(' ')));
    let began = Instant::now();
    (0..50).try_for_each(|_| store.log_call(&head, &record(&mut random, &words)))?;
    println!("logging a turn: {:.1?}", began.elapsed() / 50);
    Ok(())
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let calls = std::env::args().find_map(|word| word.parse().ok());
    let (calls, folder) = (calls.unwrap_or(100_000).max(100_000), tempfile::tempdir()?);
    let store = Store::create(folder.path())?;
    store.add_account("bench", Role::Admin, "", None)?;
    store.add_token("bench", "bench", Role::Admin, TOKEN)?;
    for (key, value) in [
        ("calls", calls + 1),
        ("calls_days", 999),
        ("messages_days", 999),
    ] {
        store.set_setting(&format!("keep.{key}"), Some(&json!(value)))?;
    }
    store.approvals()?;
    let file = folder.path().join("calls.db");
    fill(&file, calls)?;
    time_logging(&store)?;
    println!("{calls} calls in {} MB", fs::metadata(&file)?.len() >> 20);

    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    let mut daemon = Command::new(env!("CARGO_BIN_EXE_tipring"))
        .args(["run", "--web", &address, "--data"])
        .arg(folder.path())
        .stderr(File::create(folder.path().join("log"))?)
        .spawn()?;
    let measured = measure(&format!("http://{address}/api/run"), calls, daemon.id()).await;
    daemon.kill()?;
    daemon.wait()?;
    measured
}
