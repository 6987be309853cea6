//! `tipring dial`: has the running daemon place a call, and prints its transcript.

use tipring_call::{CallOutcome, CallRecord};
use tipring_daemon::{ControlRequest, DialRequest};

use crate::calls;
use crate::prelude::*;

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
    /// Fails if nobody answered.
    pub async fn execute(self, data: &SiteData, out: &mut CommandIo) -> Result<()> {
        let request = ControlRequest::Dial(DialRequest {
            flow: self.flow,
            number: self.number,
            line: self.line,
            vars: self.var,
        });
        let reply = data.ask_daemon(&request).await?;
        let record: CallRecord = serde_json::from_str(
            &reply.context("no daemon is running on this data folder; start `tipring run`")?,
        )?;
        out.fail_if(record.outcome == CallOutcome::NotAnswered);
        Ok(calls::print_transcript(&record, "", out)?)
    }
}
