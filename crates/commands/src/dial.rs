//! `tipring dial`.

use anyhow::Context;
use clap::Args;

use super::{CommandIo, SiteData, calls};
use tipring_call::{CallOutcome, CallRecord};
use tipring_daemon::ControlRequest;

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
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_variable)]
    var: Vec<(String, String)>,
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

impl Dial {
    /// False if nobody answered.
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<bool> {
        let dial = tipring_daemon::DialRequest {
            flow: self.flow,
            number: self.number,
            line: self.line,
            vars: self.var,
        };
        let reply = data.ask_daemon(&ControlRequest::Dial(dial)).await?;
        let record: CallRecord = serde_json::from_str(
            &reply.context("no daemon is running on this data folder; start `tipring run`")?,
        )?;
        calls::print_transcript(&record, "", console)?;
        Ok(record.outcome != CallOutcome::NotAnswered)
    }
}
