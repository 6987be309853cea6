//! `tipring line`.

mod advice;
mod test_call;

use anyhow::{Context, ensure};
use clap::{Args, Subcommand};
use tokio::task::block_in_place;

use super::{Access, CommandIo, SiteData};
use advice::LineMeasurements;
use test_call::LineTestCall;
use tipring_line::{Line, LineSettings, LineSpec};
use tipring_runner::Settings;
use tipring_signal::Tone;

/// The flash lengths of exchanges: European, French, most PBXs, and North American.
const USUAL_FLASHES_MS: [u64; 4] = [100, 270, 500, 750];
const MAX_EXTENSION_KEYS: usize = 32;

#[derive(Subcommand)]
pub(super) enum LineCommand {
    /// List the devices that could be a line, and what each can do
    Probe {
        /// Try only this serial port, as a modem
        port: Option<String>,
    },
    /// List the lines that the daemon answers
    List,
    /// Have the daemon answer a line
    Add {
        #[arg(value_name = "KIND:TARGET")]
        line: LineSpec,
    },
    /// Have the daemon leave a line alone, once its calls have ended
    Remove {
        #[arg(value_name = "KIND:TARGET")]
        line: LineSpec,
    },
    /// Answer one call from you, measure the line, and advise settings. Remove the line or stop the daemon first
    Test(TestLine),
}

#[derive(Args)]
pub(super) struct TestLine {
    /// The line, such as modem:/dev/ttyACM0
    #[arg(value_name = "KIND:TARGET")]
    line: LineSpec,
    /// End by transferring your call to this extension
    #[arg(long, value_name = "EXT")]
    transfer_to: Option<String>,
}

impl LineCommand {
    pub fn access(&self) -> Access {
        match self {
            LineCommand::Probe { port: Some(_) } | LineCommand::Test(_) => Access::Shell,
            _ => Access::Admin,
        }
    }

    /// False if nothing usable was found, or the line failed its test.
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        match self {
            LineCommand::Probe { port } => {
                let one = |port: String| vec![tipring_line::probe_modem(&port)];
                let found = block_in_place(|| port.map_or_else(tipring_line::probe, one));
                if found.is_empty() {
                    console
                        .line("No modem or sound device was found. A `sip:` line needs neither.")?;
                }
                console.list(&found, ToString::to_string)?;
                Ok(found.iter().any(|device| device.usable))
            }
            LineCommand::List => Ok(console
                .list(&data.store()?.lines()?, String::clone)
                .map(|()| true)?),
            LineCommand::Add { line } => change(data, line.to_string(), true).await,
            LineCommand::Remove { line } => change(data, line.to_string(), false).await,
            LineCommand::Test(test) => {
                let settings = Settings::load(&data.store()?)?.line;
                test.run(settings, console).await
            }
        }
    }
}

async fn change(data: &SiteData, line: String, is_wanted: bool) -> anyhow::Result<bool> {
    data.change(|store| {
        let mut lines = store.lines()?;
        match lines.iter().position(|saved| *saved == line) {
            Some(at) if !is_wanted => drop(lines.remove(at)),
            Some(_) => {}
            None if is_wanted => lines.push(line),
            None => anyhow::bail!("{line} is not a saved line; `tipring line list` shows them"),
        }
        Ok(store.set_lines(&lines).map(|()| true)?)
    })
    .await
}

/// The tester acts on each line, so none is held back.
fn print_now(console: &mut CommandIo, text: impl std::fmt::Display) -> std::io::Result<()> {
    console.line(text).and_then(|()| console.flush())
}

impl TestLine {
    async fn run(self, settings: LineSettings, console: &mut CommandIo) -> anyhow::Result<bool> {
        let is_keyed = |to: &String| {
            (1..=MAX_EXTENSION_KEYS).contains(&to.len())
                && to
                    .chars()
                    .all(|key| matches!(key, '0'..='9' | '*' | '#' | ','))
        };
        ensure!(
            self.transfer_to.as_ref().is_none_or(is_keyed),
            "--transfer-to takes up to {MAX_EXTENSION_KEYS} keys: digits, `*`, `#`, and `,` for a pause"
        );
        ensure!(
            !self.line.is_sip(),
            "a SIP line has no levels or hook to test; call it with `tipring run`"
        );
        let mut line = block_in_place(|| Line::open(&self.line, settings))?;
        ensure!(
            self.transfer_to.is_none() || line.capabilities().flash,
            "this line cannot transfer; leave out --transfer-to"
        );
        print_now(
            console,
            "Call this line from another phone, and stay silent until the beep.",
        )?;
        let leg = line.accept().await.context("the line has ended")?;
        match &leg.caller.number {
            Some(number) => print_now(console, format_args!("caller ID: {number}"))?,
            None => print_now(console, "caller ID: none")?,
        }
        let mut trial = LineTestCall::new(leg, settings.country);
        let (noise_dbm0, echo) = trial.noise_and_echo().await?;
        print_now(console, "Speak as you normally would, for five seconds.")?;
        let measured = LineMeasurements {
            noise_dbm0,
            echo,
            voice_dbm0: trial.voice(noise_dbm0).await?,
            is_duplex: trial.is_duplex,
        };
        print_now(console, &measured)?;
        for advice in measured.advice(&self.line) {
            print_now(console, format_args!("advice: {advice}"))?;
        }
        let transfers = !line.capabilities().flash
            || self
                .try_hook_flash(&line, settings, &mut trial, console)
                .await?;
        Ok(transfers && measured.voice_dbm0.is_some())
    }

    /// False if a transfer was asked for, and failed.
    async fn try_hook_flash(
        &self,
        line: &Line,
        settings: LineSettings,
        trial: &mut LineTestCall,
        console: &mut CommandIo,
    ) -> anyhow::Result<bool> {
        // Shortest first: too long a flash ends the call, and then gives dial tone as well.
        let mut lengths = Vec::from(USUAL_FLASHES_MS);
        lengths.push(settings.flash_ms);
        lengths.sort_unstable();
        lengths.dedup();
        for flash_ms in lengths {
            line.configure(LineSettings {
                flash_ms,
                ..settings
            });
            let works = trial.flash_for_dial_tone().await?;
            let result = if works { "dial tone" } else { "no dial tone" };
            print_now(console, format_args!("flash of {flash_ms} ms: {result}"))?;
            if works {
                if flash_ms != settings.flash_ms {
                    print_now(
                        console,
                        format_args!("advice: run `tipring settings set line.flash_ms {flash_ms}`"),
                    )?;
                }
                return self.transfer(trial, console).await;
            }
        }
        print_now(
            console,
            "advice: this line cannot transfer calls. That needs a PBX extension, or a transfer service",
        )?;
        Ok(self.transfer_to.is_none())
    }

    /// Goes on from dial tone.
    async fn transfer(
        &self,
        trial: &mut LineTestCall,
        console: &mut CommandIo,
    ) -> anyhow::Result<bool> {
        let Some(to) = &self.transfer_to else {
            trial.flash().await?;
            return Ok(true);
        };
        let (worked, result) = match trial.dial(to).await? {
            Some(Tone::Ringback) => (true, "it rings, and your call is now handed over"),
            None => (
                true,
                "no tone, as when it is answered; your call is now handed over",
            ),
            Some(Tone::Busy) => (false, "it is busy"),
            Some(Tone::Dial) => (
                false,
                "the exchange did not take the keys; try a higher `tx=`",
            ),
            Some(_) => (false, "the exchange refused the number"),
        };
        if !worked {
            trial.flash().await?;
        }
        print_now(console, format_args!("transfer to {to}: {result}"))?;
        Ok(worked)
    }
}
