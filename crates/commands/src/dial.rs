//! `tipring dial`.

use anyhow::Context;
use clap::Args;

use super::{Console, Data, calls};
use tipring_call::{Outcome, Record};
use tipring_daemon::Request;

#[derive(Args)]
pub(super) struct Dial {
    /// The name of a saved flow
    flow: String,
    /// By default, the flow's `dial`. Any other must match `site.allow_dialling`
    number: Option<String>,
    /// By default, the daemon's first line
    #[arg(long, value_name = "KIND:TARGET")]
    line: Option<String>,
    /// A variable for the flow
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    var: Vec<(String, String)>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

impl Dial {
    /// False if nobody answered.
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<bool> {
        let dial = tipring_daemon::Dial {
            flow: self.flow,
            number: self.number,
            line: self.line,
            vars: self.var,
        };
        let reply = data.ask(&Request::Dial(dial)).await?;
        let record: Record = serde_json::from_str(
            &reply.context("no daemon is running on this data folder; start `tipring run`")?,
        )?;
        calls::transcript(&record, "", console)?;
        Ok(record.outcome != Outcome::NotAnswered)
    }
}
