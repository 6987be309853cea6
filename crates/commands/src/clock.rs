//! `tipring clock`.

use anyhow::{Context, ensure};
use clap::Subcommand;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{CommandIo, SiteData, date_argument};
use tipring_runner::Settings;
use tipring_store::{Store, TimeSource};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show the time at the site, and where it came from
    Show,
    /// Give the time, until the box is next started. The system's own clock is left as it is
    Set {
        /// At the site, as in "2027-01-04 9:30am", or with its offset, as in 2027-01-04T14:30:00Z
        #[arg(required = true)]
        time: Vec<String>,
        /// Take a time that is over half a year from the system's
        #[arg(long)]
        sure: bool,
    },
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        if let Command::Set { time, sure } = self {
            data.change(|store| set(store, &time.join(" "), sure))
                .await?;
        }
        let store = data.store()?;
        let (now, source) = (
            store.time(&Settings::load(&store)?.site),
            store.clock().source,
        );
        let zone = now.time_zone().iana_name();
        let shown = json!({ "now": now.strftime("%FT%T%:z").to_string(), "time_zone": zone, "trusted": source.is_some(), "source": source });
        let from = match source {
            None => {
                "a guess, so no caller is told that the office is closed; give the time with `tipring clock set`"
            }
            Some(TimeSource::CallerId) => "from caller ID",
            Some(TimeSource::Cellular) => "from the cellular network",
            Some(TimeSource::System) => "from the system's clock",
            Some(TimeSource::Desk) => "set at the desk, until the box is next started",
            Some(TimeSource::Ntp) => "from NTP",
        };
        Ok(console.item(&shown, |_: &Value| {
            format!(
                "{} {}: {from}",
                now.strftime("%a %F %T"),
                zone.unwrap_or("local time")
            )
        })?)
    }
}

fn set(store: &Store, written: &str, sure: bool) -> anyhow::Result<()> {
    let now = store.time(&Settings::load(store)?.site);
    let time = match written.parse::<Timestamp>() {
        Ok(time) => time,
        Err(_) => {
            let (date, time) = date_argument::parse(written)?;
            // A clock that is not trusted does not know the date either.
            let both = date.or(store.clock().source.map(|_| now.date())).zip(time);
            let (date, time) =
                both.context("give the date and the time, as in \"2027-01-04 9:30am\"")?;
            now.time_zone().to_timestamp(date.to_datetime(time))?
        }
    };
    let days = time.duration_since(Timestamp::now()).as_hours().abs() / 24;
    ensure!(
        store.clock().source != Some(TimeSource::Ntp),
        "NTP keeps this clock; if the time looks wrong, check `site.time_zone`"
    );
    ensure!(
        sure || days <= 183,
        "that is {days} days from the system's {}, and old calls are erased by this clock; if it is right, an administrator adds --sure",
        Timestamp::now().strftime("%F")
    );
    ensure!(
        time.duration_since(Timestamp::UNIX_EPOCH).as_hours() < 230 * 365 * 24
            && store.learn_time(time, TimeSource::Desk)?,
        "{written} cannot be the time; check its year"
    );
    Ok(())
}
