//! Fills a synthetic site's call log with two years of three-turn calls.

use jiff::{Timestamp, ToSpan};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

pub const DAYS: i64 = 730;
const NAMES: &str = "Maria James Priya Chen Olga Tom Aisha Luis Grace Noah";
/// Each is in a large share of the calls, which is the slow case for a search.
const WORDS: &str = "the the the I I would like to to book an appointment cancel move my bill \
                     question about when are you open please thanks insurance parking tomorrow";
const OUTCOMES: [&str; 4] = ["transfer", "hangup", "hangup", "caller_hung_up"];

pub fn record(random: &mut StdRng, turns: usize) -> String {
    let words = Vec::from_iter(WORDS.split(' '));
    let turns = (0..turns).map(|index| {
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

/// One call in ten leaves a message, one has unmatched words, and two have contact memory. The outbox is full.
pub fn fill(file: &std::path::Path, calls: i64) -> anyhow::Result<()> {
    let (mut random, mut db) = (StdRng::seed_from_u64(1), rusqlite::Connection::open(file)?);
    let names = Vec::from_iter(NAMES.split(' '));
    db.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000")?;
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
                record(&mut random, 3),
            ))?;
    }
    db.execute_batch(
        "INSERT INTO calls SELECT NULL, id, began, 'line', 'reception', 1, caller, name, record FROM made;
         INSERT INTO unmatched SELECT NULL, serial, 1, flow, 'question ' || (serial % 9973), serial % 9973 FROM calls WHERE serial % 10 = 0;
         INSERT INTO messages (call, number_in_call, left_ms, caller, state)
             SELECT id, 1, unixepoch(began) * 1000, caller, iif(serial % 1000 = 1, 'heard', 'done') FROM calls WHERE serial % 10 = 1;
         INSERT INTO message_parts SELECT id, 0, 'Please call me back.', zeroblob(80) FROM messages;
         INSERT INTO outbox (state, lane, expires_ms, posted_ms, key, call, shown, payload)
             SELECT 'sent', 'mail', 1 << 50, unixepoch() * 1000, id, id, '{\"kind\":\"email\"}', x'' FROM calls LIMIT 10000;
         INSERT OR IGNORE INTO contact_memory
             SELECT caller, 'visits', '{\"secret\":false,\"caller\":false,\"outside\":false}', CAST('1' AS BLOB), unixepoch(began) * 1000
             FROM calls WHERE serial % 5 = 0;",
    )?;
    Ok(db.commit()?)
}
