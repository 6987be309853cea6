//! `tipring messages`.

use std::path::PathBuf;

use clap::Subcommand;

use super::{Console, Data, sound};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the inbox with transcripts, oldest first
    List,
    /// Write a message's sound to a file
    Export {
        id: i64,
        #[arg(value_name = "FILE.wav")]
        file: PathBuf,
    },
    /// Erase a message
    Delete { id: i64 },
}

impl Command {
    pub fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let store = data.read()?;
        match self {
            Command::List => console.list(&store.messages()?, |message| {
                let caller = message.caller.as_deref().unwrap_or("withheld");
                let recipient = (message.recipient.as_ref())
                    .map(|recipient| format!(" for {recipient}"))
                    .unwrap_or_default();
                let (id, left_at, seconds) =
                    (message.id, &message.left_at, message.audio_ms / 1000);
                format!(
                    "{id}  {left_at}  from {caller}{recipient}  {seconds} s\n    {}",
                    message.transcript
                )
            })?,
            Command::Export { id, file } => {
                sound::write_mulaw(&data.path(&file)?, store.message_audio(id)?)?
            }
            Command::Delete { id } => store.delete_message(id)?,
        }
        Ok(())
    }
}
