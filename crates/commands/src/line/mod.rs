//! `tipring line`: finds devices, tests a line, and chooses the lines that the daemon answers.

mod advice;
mod test_call;
mod test_line;

use tipring_line::{LineSpec, ProbedDevice};
use tipring_runner::Settings;
use tokio::task::block_in_place;

use crate::prelude::*;
use test_line::TestLine;

#[derive(Subcommand)]
pub(crate) enum LineCommand {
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

handlers!(LineCommand, |data, out| {
    Admin: Probe { port } -> ProbedDevice => {
        if port.is_some() {
            data.require(Access::Shell)?;
        }
        let one = |port: String| vec![tipring_line::probe_modem(&port)];
        let found = block_in_place(|| port.map_or_else(tipring_line::probe, one));
        if found.is_empty() {
            out.line("No modem or sound device was found. A `sip:` line needs neither.")?;
        }
        out.fail_if(!found.iter().any(|device| device.usable));
        out.list(found, ToString::to_string)?
    },
    Admin: List -> String => out.list(data.store()?.lines()?, String::clone)?,
    Admin: Add { line } => set_answered(data, line.to_string(), true).await?,
    Admin: Remove { line } => set_answered(data, line.to_string(), false).await?,
    Shell: Test(test) => {
        let passed = test.run(Settings::load(&data.store()?)?.line, out).await?;
        out.fail_if(!passed)
    },
});

async fn set_answered(data: &SiteData, line: String, is_wanted: bool) -> Result<()> {
    data.change(|store| {
        let mut lines = store.lines()?;
        match lines.iter().position(|saved| *saved == line) {
            Some(at) if !is_wanted => drop(lines.remove(at)),
            Some(_) => {}
            None if is_wanted => lines.push(line),
            None => bail!(advised(
                format!("{line} is not a saved line"),
                "`tipring line list` shows them"
            )),
        }
        Ok(store.set_lines(&lines)?)
    })
    .await
}
