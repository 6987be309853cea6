//! Times the everyday commands, in the shell, at the serial console and over the API.

use std::fs;

use anyhow::Result;
use jiff::{Timestamp, ToSpan};

use crate::consoles::{Api, Serial};
use crate::contents::{self, QUESTION};
use crate::peers::free_address;
use crate::site::Site;
use crate::{call_log, median, show, timed};

const ROUNDS: usize = 3;
const UPLOADS: [&str; 4] = ["front.yaml", "rename.json", "cases.yaml", "people.csv"];

/// In a command, `{n}` is a number that differs each time.
fn commands(site: &Site) -> Vec<(&'static str, String)> {
    let day = |ago: i64| (Timestamp::now() - (24 * ago).hours()).strftime("%F");
    let calls = |options: &str| format!("calls list --last 31 {options}");
    let (old, year) = (day(call_log::DAYS - 2), day(365));
    let filtered = format!("--search the --outcome transfer --to {old}");
    let fixed = [
        "status",
        "hours show",
        "messages list --state new,heard --last 26",
        "unmatched list --limit 41",
        "outbox list --last 41",
        "callers list --limit 41",
        "greetings list",
        "directory list ashford --limit 41",
        "directory import people.csv",
        "tables show orders",
        "knowledge list front",
        "flow list",
        "flow graph front",
        "flow diff back 1",
        "flow check front.yaml",
        "flow edit front.yaml rename.json --json",
        "flow try front.yaml --say 5",
        "flow test front.yaml cases.yaml",
        "flow save front.yaml",
        "callers block 3030000001 --note {n}",
        "directory edit 1 --email p{n}@example.com",
    ];
    let named = [
        ("calls list", calls("")),
        ("calls list, the oldest page", calls("--before call-40")),
        ("calls list, a number", calls("--search 0123")),
        (
            "calls list, common words",
            calls("--search 'the appointment'"),
        ),
        ("calls list, no match", calls("--search 'maria james the'")),
        ("calls list, with filters", calls(&filtered)),
        (
            "calls show",
            format!("calls show call-{}", site.calls() / 2),
        ),
        ("calls stats, a year", format!("calls stats --from {year}")),
        ("knowledge ask", format!("knowledge ask front '{QUESTION}'")),
    ];
    let fixed = fixed.map(|line| (line, line.to_owned()));
    named.into_iter().chain(fixed).collect()
}

pub fn time(site: &Site) -> Result<()> {
    let rename = r#"[{ "do": "rename_node", "id": "n0", "to": "first" }]"#;
    site.write("rename.json", rename)?;
    let case = |at| {
        let name = contents::name(at);
        format!(
            "- {{ name: {name}, caller: [keys: '2', say: {name}], expect: {{ said: [And] }} }}\n"
        )
    };
    site.write("cases.yaml", String::from_iter((0..10).map(case)))?;

    let (mut serial, address) = (Serial::new()?, free_address("127.0.0.1"));
    let (line, port) = (free_address("127.0.0.1"), serial.path.display());
    let daemon = site.serve(&format!(
        "--line sip:{line} --web {address} --console {port}"
    ))?;
    println!("{} MB in use", daemon.usage().pss_kb >> 10);
    let api = Api::new(address)?;
    serial.log_in()?;
    UPLOADS
        .iter()
        .try_for_each(|name| serial.paste(site, name))?;

    println!("{:<52}{:>10}{:>10}{:>10}", "", "shell", "serial", "API");
    let mut count = 0;
    for (name, command) in commands(site) {
        let mut through = |run: &mut dyn FnMut(&str) -> Result<()>| {
            median(ROUNDS, |_| {
                count += 1;
                let line = command.replace("{n}", &count.to_string());
                timed(|| run(&line))
            })
        };
        let times = [
            through(&mut |line| site.run(line).map(drop))?,
            through(&mut |line| serial.run(line))?,
            through(&mut |line| api.run(site, line))?,
        ];
        show(name, &times);
    }

    let kb = fs::metadata(site.path("front.yaml"))?.len() >> 10;
    let (pasted, fetched) = (
        timed(|| serial.paste(site, "front.yaml"))?,
        timed(|| serial.fetch("front.yaml"))?,
    );
    show(&format!("pasting {kb} kB; XMODEM"), &[pasted, fetched]);
    daemon.wait_until_idle();
    let before = daemon.usage().cpu_ms;
    (0..200).try_for_each(|_| api.run(site, "status"))?;
    let spent_ms = (daemon.usage().cpu_ms - before) as f64 / 200.0;
    println!("an open page's poll takes {spent_ms:.1} ms of processor time");
    Ok(())
}
