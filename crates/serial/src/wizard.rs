//! The set-up wizard: the steps from an empty box to a test call. Each is made of commands, and can be skipped or done again.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use tipring_call::{CallOutcome, CallRecord};
use tipring_commands::{CommandIo, SiteLocation, interfaces, open_to_lan, print_transcript};
use tipring_line::{Line, LineSpec};
use tipring_runner::Settings;
use tipring_store::TimeSource;

use crate::session::Session;
use crate::terminal::io_error_kind;

const STEPS: [&str; 6] = [
    "Network",
    "Country and clock",
    "Phone line",
    "Site",
    "Desk",
    "Test call",
];

pub(crate) async fn run(session: &mut Session) -> Result<()> {
    let out = &mut session.io(false);
    out.line("Enter takes the answer in brackets. Ctrl-C leaves a step, and `setup` starts again at any time.")?;
    for (index, title) in STEPS.iter().enumerate() {
        out.line(format_args!("\n{} of {}: {title}", index + 1, STEPS.len()))?;
        loop {
            let done = match index {
                0 => set_network(session, out).await,
                1 => set_location(session, out).await,
                2 => choose_line(session, out).await,
                3 => make_site(session, out).await,
                4 => enable_web_console(session, out).await,
                _ => test_call(session, out).await,
            };
            let Err(error) = done else { break };
            let is_cancelled = io_error_kind(&error) == Some(std::io::ErrorKind::Interrupted);
            session.report(Err(error))?;
            if is_cancelled && !out.confirm("Go on with the set-up?")? {
                return Ok(());
            }
            if is_cancelled || !out.confirm("Try this step again?")? {
                break;
            }
        }
    }
    Ok(out.line("\nThe set-up is over. `doctor` checks the whole box.")?)
}

fn anything(answer: &str) -> Result<String> {
    Ok(answer.to_owned())
}

async fn set_network(session: &mut Session, out: &mut CommandIo) -> Result<()> {
    let Some(first) = interfaces()?.into_iter().next() else {
        return Ok(out.line("This box has no network. The phone needs none.")?);
    };
    session.command(&["network", "show"]).await?;
    if !out.confirm("Change the network?")? {
        return Ok(());
    }
    let interface = out.ask("Interface", &first.name, anything)?;
    let mut words = vec!["network".to_owned(), "set".to_owned(), interface.clone()];
    let mut option = |name: &str, question: &str| {
        let answer = out.ask(question, "", anything)?;
        words.extend((!answer.is_empty()).then(|| format!("--{name}={answer}")));
        anyhow::Ok(!answer.is_empty())
    };
    if interface.starts_with("wl") {
        option("wifi", "Wi-Fi network")?;
    }
    if option("address", "Address, as 192.168.1.20/24, or Enter for DHCP")? {
        option("gateway", "Gateway, if any")?;
        option("dns", "Name server, if any")?;
    }
    session.command(&words).await
}

async fn set_location(session: &mut Session, out: &mut CommandIo) -> Result<()> {
    let location = SiteLocation::default().complete(&session.data.store()?, out)?;
    session.data.change(|store| location.save(store)).await?;
    let now = session.data.services()?.now();
    let now = now.strftime("%Y-%m-%d %H:%M").to_string();
    if session.data.store()?.clock().source == Some(TimeSource::Ntp) {
        return session.command(&["clock", "show"]).await;
    }
    let mut time = out.ask("The date and time here", &now, anything)?;
    // Enter alone vouches for the clock, which has moved on since it was shown.
    if time == now {
        time = session.data.services()?.now().timestamp().to_string();
    }
    session.command(&["clock", "set", "--sure", &time]).await
}

async fn choose_line(session: &mut Session, out: &mut CommandIo) -> Result<()> {
    let saved = session.data.store()?.lines()?;
    for line in &saved {
        out.line(format_args!("{line} is being answered."))?;
    }
    if !saved.is_empty() && !out.confirm("Add another line?")? {
        return Ok(());
    }
    out.line("Looking for devices...")?;
    let mut found = tipring_line::probe();
    found.retain(|device| device.usable && device.spec.parse::<LineSpec>().is_ok());
    for (number, device) in (1..).zip(&found) {
        out.line(format_args!("{number}  {device}"))?;
    }
    out.line("Give a device's number, or a line such as modem:/dev/ttyACM0 or sip:0.0.0.0:5060.")?;
    let modem = found.iter().position(|it| !it.spec.starts_with("audio:"));
    let default = modem.map_or(String::new(), |index| (index + 1).to_string());
    let spec: LineSpec = out.ask("Line", &default, |answer| {
        let index = answer.parse().unwrap_or(0_usize).checked_sub(1);
        let listed = index.and_then(|index| found.get(index));
        Ok(listed.map_or(answer, |device| &device.spec).parse()?)
    })?;
    if spec.is_sip() {
        let question = "The address of the gateway or PBX that sends calls";
        let gateway: IpAddr =
            out.ask(question, "", |it| it.parse().context("give an IP address"))?;
        let words = ["settings", "set", "sip.peers", &format!("['{gateway}']")];
        session.command(&words).await?;
    } else {
        Line::open(&spec, session.data.services()?.settings.line)?;
    }
    session.command(&["line", "add", &spec.to_string()]).await
}

async fn make_site(session: &mut Session, out: &mut CommandIo) -> Result<()> {
    out.line("1  Answer a few questions\n2  Apply a site bundle\n3  Restore a backup")?;
    let choice = out.choose(3)?;
    if choice == 1 {
        // If the step that sets them was skipped, `init` asks.
        let site = Settings::load(&session.data.store()?)?.site;
        let mut words = vec!["init".to_owned()];
        words.extend(site.country.code().map(|code| format!("--country={code}")));
        let zone = site.time_zone.as_ref().and_then(|zone| zone.iana_name());
        words.extend(zone.map(|name| format!("--time-zone={name}")));
        return session.command(&words).await;
    }
    let question = "Its path, as on a USB stick, or `xmodem` or `paste`";
    let mut file = out.ask(question, "xmodem", anything)?;
    if file == "xmodem" || file == "paste" {
        let verb = if file == "paste" { "paste" } else { "receive" };
        file = "site".to_owned();
        session.command(&["files", verb, &file]).await?;
    }
    if choice == 3 {
        return session.command(&["restore", &file]).await;
    }
    let branch = out.ask("This branch's name in it, if it has branches", "", anything)?;
    let mut words = vec!["bundle", "diff", &file];
    if !branch.is_empty() {
        words.extend(["--branch", &branch]);
    }
    session.command(&words).await?;
    if out.confirm("Apply it, over the answers given so far?")? {
        let probed = session.data.store()?.lines()?;
        words[1] = "apply";
        words.extend(["--prefer", "bundle"]);
        session.command(&words).await?;
        // The bundle's devices are another box's.
        if !probed.is_empty() {
            session.data.change(|it| Ok(it.set_lines(&probed)?)).await?;
        }
    }
    Ok(())
}

async fn enable_web_console(session: &mut Session, out: &mut CommandIo) -> Result<()> {
    let has_desk = session.data.store()?.accounts()?.len() > 1;
    if has_desk && session.data.services()?.settings.web.lan {
        return Ok(out.line("The desk has its login, and the web console is on the network.")?);
    }
    if out.confirm("Will staff use the web console, from other computers?")? {
        open_to_lan(&session.data, out).await?;
    }
    Ok(())
}

async fn test_call(session: &mut Session, out: &mut CommandIo) -> Result<()> {
    let store = session.data.store()?;
    if store.lines()?.is_empty() || !out.confirm("Make a test call?")? {
        return Ok(());
    }
    let before = store.serial_before_last(0)?;
    out.line("Call the line from another phone, say something, and hang up.")?;
    let ended = async {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            for call in store.calls_after(before)? {
                let record: CallRecord = serde_json::from_str(&call.record)?;
                if record.outcome != CallOutcome::Unfinished {
                    return anyhow::Ok(record);
                }
            }
        }
    };
    let record = session.terminal.until_interrupted(ended).await?;
    Ok(print_transcript(&record, "", out)?)
}
