//! `tipring messages`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::Subcommand;
use jiff::tz::TimeZone;
use serde_json::json;

use super::{CommandIo, SiteData, erase, sound};
use tipring_daemon::ControlRequest;
use tipring_flow::text_of;
use tipring_runner::Settings;
use tipring_site::{Person, Site};
use tipring_store::{Message, MessageFilter, MessageState, Store};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const MAX_POLLS: u32 = 120;
const RECENT_NOTICES: u32 = 50;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the inbox with transcripts, oldest first
    List {
        /// Only those in these states
        #[arg(long, value_delimiter = ',')]
        state: Vec<MessageState>,
        /// Only this person's
        #[arg(long = "for", value_name = "PERSON")]
        person: Option<String>,
        /// Only the latest N
        #[arg(long, value_name = "N")]
        last: Option<u32>,
        /// Only those older than this one
        #[arg(long, value_name = "ID")]
        before: Option<i64>,
    },
    /// Write a message's sound to a file
    Export {
        id: i64,
        #[arg(value_name = "FILE.wav")]
        file: PathBuf,
    },
    /// Mark a message as heard, so that it is not announced again
    Heard { id: i64 },
    /// Mark a message as dealt with
    Done { id: i64 },
    /// Make a message new again
    Reopen { id: i64 },
    /// Give a message to a person, who is told of it, or with no person to the desk
    Assign { id: i64, person: Option<String> },
    /// Erase a message for good, with all that was said in its call. The call stays in the log
    Delete { id: i64 },
}

/// By name, role or extension, or else by id.
pub(super) fn find_person<'a>(site: &'a Site, written: &str) -> anyhow::Result<&'a Person> {
    let by_id = |id: &str| site.directory.person(id.parse().ok()?);
    let found = match written.strip_prefix("id:") {
        Some(id) => by_id(id),
        None => site.directory.find(written).or_else(|| by_id(written)),
    };
    found.with_context(|| format!("`{written}` is not one person of the directory; give a name, an extension, or an id as in id:12"))
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        let id_of = |written: &String| find_person(&Settings::load(&store)?.site, written).cloned();
        match self {
            Command::List {
                state: states,
                person,
                last,
                before,
            } => {
                let person = person.as_ref().map(id_of).transpose()?.map(|it| it.id);
                list(
                    &store,
                    &MessageFilter {
                        states,
                        person,
                        before,
                    },
                    last,
                    console,
                )?
            }
            Command::Export { id, file } => {
                let audio = store.message_audio(id)?;
                anyhow::ensure!(
                    !audio.is_empty(),
                    "message {id} has only words, and no sound"
                );
                sound::write_mulaw(&data.path(&file)?, audio)?
            }
            Command::Heard { id } => store.mark_message(id, MessageState::Heard)?,
            Command::Done { id } => store.mark_message(id, MessageState::Done)?,
            Command::Reopen { id } => store.mark_message(id, MessageState::New)?,
            Command::Assign { id, person } => {
                store.assign_message(id, person.as_ref().map(id_of).transpose()?.as_ref())?;
                let told = json!({ "told": announce(id, data, &store).await? });
                console.item(&told, |told| text_of(&told["told"]))?
            }
            Command::Delete { id } => erase::delete_message(id, data, console).await?,
        }
        Ok(())
    }
}

/// Has the daemon announce a message now, and says what is known of that.
async fn announce(id: i64, data: &SiteData, store: &Store) -> anyhow::Result<String> {
    if data.ask_daemon(&ControlRequest::Announce).await?.is_none() {
        return Ok("Nobody is told until the daemon runs.".to_owned());
    }
    for _ in 0..MAX_POLLS {
        tokio::time::sleep(POLL_INTERVAL).await;
        if store.message(id)?.announced > 0 {
            let notices = store.notices(RECENT_NOTICES)?;
            if let Some(told) = notices
                .into_iter()
                .rfind(|it| it.notice.message == Some(id))
            {
                return Ok(told.outcome);
            }
        }
    }
    Ok("Nobody has been told yet.".to_owned())
}

fn list(
    store: &Store,
    filter: &MessageFilter,
    last: Option<u32>,
    console: &mut CommandIo,
) -> anyhow::Result<()> {
    // Messages must be readable even if the settings are not.
    let zone = Settings::load(store).map_or(TimeZone::UTC, |settings| settings.site.zone());
    let mut after = last.map_or(Ok(0), |count| store.message_before_last(count, filter))?;
    while let page @ [.., latest] = &store.messages_after(after, filter)?[..] {
        after = latest.id;
        console.list(page, |message| summary(message, &zone))?;
    }
    Ok(())
}

fn summary(message: &Message, zone: &TimeZone) -> String {
    let part = |before: &str, value: &Option<String>| {
        value
            .as_ref()
            .map(|it| format!("{before}{it}"))
            .unwrap_or_default()
    };
    let marks = [
        (message.urgent, ", urgent"),
        (!message.voicemail, ", missed call"),
        (message.recording, ", still being recorded"),
    ];
    let marks = marks
        .into_iter()
        .filter_map(|(holds, mark)| holds.then_some(mark));
    let state = String::from_iter([message.state.as_str()].into_iter().chain(marks));
    format!(
        "{}  {}  {}  from {}{}{}{}  {} s\n    {}",
        message.id,
        zone.to_datetime(message.left_at).strftime("%F %H:%M"),
        state,
        message.caller.as_deref().unwrap_or("withheld"),
        part(", ", &message.name),
        part(", call back on ", &message.callback_shown()),
        part(", for ", &message.recipient),
        message.audio_ms / 1000,
        message.transcript
    )
}
