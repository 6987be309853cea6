//! `tipring messages`: the inbox of voicemail and missed calls.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use tipring_daemon::ControlRequest;
use tipring_runner::Settings;
use tipring_store::{Message, MessageFilter, MessageState, Store};

use crate::directory::find_person;
use crate::prelude::*;
use crate::{erase, sound};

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

#[derive(Serialize, JsonSchema)]
struct MessageAssignment {
    /// Who has been told of the message, in words.
    told: String,
}

handlers!(Command, |data, out| {
    Desk: List { state, person, last, before } -> Message => {
        let store = data.store()?;
        let person = person.map(|it| find_person(&store, &it)).transpose()?.map(|it| it.id);
        list(&store, &MessageFilter { states: state, person, before }, last, out)?
    },
    Desk: Export { id, file } => {
        let audio = data.store()?.message_audio(id)?;
        ensure!(!audio.is_empty(), "message {id} has only words, and no sound");
        sound::write_mulaw(&data.path(&file)?, audio)?
    },
    Desk: Heard { id } => data.store()?.mark_message(id, MessageState::Heard)?,
    Desk: Done { id } => data.store()?.mark_message(id, MessageState::Done)?,
    Desk: Reopen { id } => data.store()?.mark_message(id, MessageState::New)?,
    Desk: Assign { id, person } -> MessageAssignment => {
        let store = data.store()?;
        let person = person.map(|it| find_person(&store, &it)).transpose()?;
        store.assign_message(id, person.as_ref())?;
        let told = announce(id, data, &store).await?;
        out.item(&MessageAssignment { told }, |it| it.told.clone())?
    },
    Desk: Delete { id } => erase::delete_message(id, data, out).await?,
});

/// Has the daemon announce a message now, and returns the notice's outcome.
async fn announce(id: i64, data: &SiteData, store: &Store) -> Result<String> {
    if data.ask_daemon(&ControlRequest::Announce).await?.is_none() {
        return Ok("Nobody is told until the daemon runs.".to_owned());
    }
    let mut notices = store.notices(RECENT_NOTICES)?.into_iter();
    Ok(match notices.rfind(|it| it.notice.message == Some(id)) {
        Some(notice) if store.message(id)?.announced > 0 => notice.outcome,
        _ => "Nobody has been told yet.".to_owned(),
    })
}

fn list(
    store: &Store,
    filter: &MessageFilter,
    last: Option<u32>,
    out: &mut Output<Message>,
) -> Result<()> {
    // Messages must be readable even if the settings are not.
    let zone = Settings::load(store).map_or(TimeZone::UTC, |settings| settings.site.zone());
    let mut after = last.map_or(Ok(0), |count| store.message_before_last(count, filter))?;
    while let page @ [.., latest] = &store.messages_after(after, filter)?[..] {
        after = latest.id;
        out.list(page, |message| summary(message, &zone))?;
    }
    Ok(())
}

fn summary(message: &Message, zone: &TimeZone) -> String {
    let part = |prefix, value: &Option<String>| match value {
        Some(value) => format!("{prefix}{value}"),
        None => String::new(),
    };
    let mut state = message.state.clone();
    state.extend(message.urgent.then_some(", urgent"));
    state.extend((!message.voicemail).then_some(", missed call"));
    state.extend(message.recording.then_some(", still being recorded"));
    format!(
        "{}  {}  {state}  from {}{}{}{}  {} s\n    {}",
        message.id,
        zone.to_datetime(message.left_at).strftime("%F %H:%M"),
        message.caller.as_deref().unwrap_or("withheld"),
        part(", ", &message.name),
        part(", call back on ", &message.callback_shown()),
        part(", for ", &message.recipient),
        message.audio_ms / 1000,
        message.transcript
    )
}
