//! `tipring clock`: shows the site's time and its source, and sets it on a box that has no clock.

use jiff::Timestamp;
use tipring_runner::Settings;
use tipring_store::{Store, TimeSource};

use crate::date_argument;
use crate::prelude::*;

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

#[derive(Serialize, JsonSchema)]
struct ClockStatus {
    now: String,
    time_zone: Option<String>,
    trusted: bool,
    source: Option<TimeSource>,
}

handlers!(Command, |data, out| {
    Desk: Show -> ClockStatus => show(&data.store()?, out)?,
    Desk: Set { time, sure } -> ClockStatus => {
        // The clock decides what retention erases.
        if sure { data.require(Access::Admin)? }
        data.change(|store| set(store, &time.join(" "), sure)).await?;
        show(&data.store()?, out)?
    },
});

fn show(store: &Store, out: &mut Output<ClockStatus>) -> Result<()> {
    let now = store.time(&Settings::load(store)?.site);
    let (zone, source) = (now.time_zone().iana_name(), store.clock().source);
    let status = ClockStatus {
        now: date_argument::with_offset(&now),
        time_zone: zone.map(str::to_owned),
        trusted: source.is_some(),
        source,
    };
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
    let (time, zone) = (now.strftime("%a %F %T"), zone.unwrap_or("local time"));
    Ok(out.item(&status, |_| format!("{time} {zone}: {from}"))?)
}

fn set(store: &Store, written: &str, sure: bool) -> Result<()> {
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
    let today = Timestamp::now().strftime("%F");
    let days = time.duration_since(Timestamp::now()).as_hours().abs() / 24;
    ensure!(
        store.clock().source != Some(TimeSource::Ntp),
        "NTP keeps this clock; if the time looks wrong, check `site.time_zone`"
    );
    ensure!(
        sure || days <= 183,
        advised(
            format!(
                "that is {days} days from the system's {today}, and old calls are erased by this clock"
            ),
            "if it is right, an administrator adds --sure"
        )
    );
    ensure!(
        time.duration_since(Timestamp::UNIX_EPOCH).as_hours() < 230 * 365 * 24
            && store.learn_time(time, TimeSource::Desk)?,
        "{written} cannot be the time; check its year"
    );
    Ok(())
}
