//! The commands that the shell, the serial console and the web console all run: a module for each
//! group, and here the list of them all. `framework/` has what they are built on.
//!
//! To add a command (`users.rs` is the model):
//! 1. Add a variant to its group's clap enum, and an arm to the `handlers!` table in the same file,
//!    with its access and its reply type. A new group also needs a variant and its name in this file.
//! 2. Run `UPDATE_TYPES=1 cargo test -p tipring-commands --lib`, which writes the pages' types.
//! 3. Describe it in `docs/commands.md`.

mod alarms;
mod approvals;
mod backup;
mod bundle;
mod callers;
mod calls;
mod clock;
mod connections;
mod countries;
mod date_argument;
mod dial;
mod directory;
mod doctor;
mod erase;
mod flows;
mod framework;
mod greetings;
mod holidays;
mod hours;
mod import_note;
mod init;
mod knowledge;
mod line;
pub mod login;
mod messages;
mod models;
mod network;
mod notices;
mod outbox;
mod pins;
mod prelude;
mod routes;
mod secret;
mod settings;
mod sound;
mod spreadsheet;
mod status;
mod tables;
mod unmatched;
mod users;
pub mod web_console;

use std::path::PathBuf;
use std::rc::Rc;

use clap::FromArgMatches;
use tipring_daemon::ControlRequest;

pub use calls::print_transcript;
pub use flows::{read_for_daemon, read_text};
pub use framework::access::Access;
use framework::dispatch::CommandGroup;
pub use framework::error::{CommandError, CommandErrorKind};
pub use framework::output::{CommandIo, Keyboard, Output, Text, wrap_text};
pub use framework::remote::{RunningSite, UploadDir};
pub use framework::site_data::{SiteData, is_plain_name};
pub use framework::typed_request::TypedRequest;
pub use init::{SiteLocation, open_to_lan};
pub use network::interfaces;
use prelude::*;
pub use sound::read_wav;

#[derive(Subcommand)]
#[expect(private_interfaces, reason = "other crates only parse and run it")]
pub enum Command {
    /// Ask a few questions, and make a whole receptionist
    Init(Box<init::Init>),
    /// List the countries that a site can be in
    Countries(countries::Countries),
    /// Put a spoken call through the daemon on an emulated modem
    Demo {
        /// Where to leave the call's sound
        #[arg(long, default_value = "demo.wav", value_name = "FILE.wav")]
        out: PathBuf,
    },
    /// Type a call through a flow. Nothing is stored
    Chat(flows::Chat),
    /// Have the running daemon place a call
    Dial(dial::Dial),
    /// Check, test, save and manage flows
    #[command(subcommand)]
    Flow(flows::FlowCommand),
    /// Choose which flow answers each line
    #[command(subcommand)]
    Route(routes::RouteCommand),
    /// Change and try what a flow answers from
    #[command(subcommand)]
    Knowledge(knowledge::KnowledgeCommand),
    /// Find devices, test them, and choose the lines to answer
    #[command(subcommand)]
    Line(line::LineCommand),
    /// Show the lines, the calls in progress, and what waits for staff
    Status,
    /// Read the call log
    #[command(subcommand)]
    Calls(calls::Command),
    /// See what callers asked that nothing matched
    #[command(subcommand)]
    Unmatched(unmatched::Command),
    /// Read the inbox
    #[command(subcommand)]
    Messages(messages::Command),
    /// Set the hours and holidays, and close or open now
    #[command(subcommand)]
    Hours(hours::Command),
    /// Write or replace the greetings that flows name
    #[command(subcommand)]
    Greetings(greetings::Command),
    /// Show the time, and give it to a box that has no clock
    #[command(subcommand)]
    Clock(clock::Command),
    /// See what staff have been told, and test that they can be
    #[command(subcommand)]
    Notices(notices::Command),
    /// Let staff sign in by phone
    #[command(subcommand)]
    Pins(pins::Command),
    /// Keep the list of people whom callers can ask for
    #[command(subcommand)]
    Directory(directory::Command),
    /// Block and allow callers by number
    #[command(subcommand)]
    Callers(callers::Command),
    /// Add and try mail servers, SMS gateways, chat channels, APIs and MCP servers
    #[command(subcommand)]
    Connections(connections::ConnectionsCommand),
    /// See what waits to be sent, and send again what failed
    #[command(subcommand)]
    Outbox(outbox::Command),
    /// Fill and read the tables that flows look things up in
    #[command(subcommand)]
    Tables(tables::TablesCommand),
    /// Decide the questions on which calls are holding
    #[command(subcommand)]
    Approvals(approvals::Command),
    /// See and clear what is wrong
    #[command(subcommand)]
    Alarms(alarms::Command),
    /// Show and change the site's settings
    #[command(subcommand)]
    Settings(settings::Command),
    /// Choose who can log in to the consoles
    #[command(subcommand)]
    Users(users::Command),
    /// Make and revoke tokens for the JSON API
    #[command(subcommand)]
    Tokens(users::TokenCommand),
    /// Find the web console, and choose its certificate
    #[command(subcommand)]
    Web(web_console::Command),
    /// Check the whole box, and say how to mend what is wrong
    Doctor(doctor::Doctor),
    /// Carry the whole set-up between boxes, as text
    #[command(subcommand)]
    Bundle(bundle::Command),
    /// Write the whole site to one encrypted file, while calls run
    Backup(backup::Backup),
    /// Replace the site with a backup
    Restore(backup::RestoreBackup),
    /// Start the daemon again, once its calls have ended
    Restart,
    /// Show and set up the box's network
    #[command(subcommand)]
    Network(network::Command),
    /// Fetch the speech and language models
    #[command(subcommand)]
    Models(models::Command),
    /// Show the keys, tones and caller ID in recordings
    Decode(sound::Decode),
    /// Preview a line
    Say(sound::Say),
}

handlers!(Command, |data, out| {
    Admin: Init(init) -> import_note::FileNote => init.execute(data, out).await?,
    Desk: Countries(countries) -> countries::ListedCountry => countries.execute(out)?,
    Shell: Demo { out: file } => {
        tipring_demo::run(&file, |line| out.line(line).and_then(|()| out.flush())).await?
    },
    Shell: Chat(chat) => chat.execute(data, out).await?,
    Admin: Dial(dial) => dial.execute(data, out).await?,
    Desk: Status -> status::SiteStatus => status::execute(data, out).await?,
    Admin: Doctor(doctor) -> doctor::Finding => doctor.execute(data, out).await?,
    Shell: Backup(backup) => backup.execute(data, out)?,
    Shell: Restore(restore) => restore.execute(data, out).await?,
    Admin: Restart => {
        let asked = data.ask_daemon(&ControlRequest::Restart).await?;
        ensure!(asked.is_some(), "no daemon is running on this data folder");
    },
    Shell: Decode(decode) -> sound::DecodedFile => decode.execute(out)?,
    Desk: Say(say) => {
        // A voice can be any file on the box.
        if say.voice.is_some() {
            data.require(Access::Admin)?;
        }
        say.execute(data, out).await?
    },
}, groups:
    Alarms, Approvals, Bundle, Callers, Calls, Clock, Connections, Directory, Flow, Greetings, Hours,
    Knowledge, Line, Messages, Models, Network, Notices, Outbox, Pins, Route, Settings, Tables,
    Tokens, Unmatched, Users, Web
);

impl Command {
    /// clap's definition of every command.
    pub fn tree() -> clap::Command {
        Command::augment_subcommands(clap::Command::new("tipring"))
    }

    /// False when the command ran, and found something wrong.
    pub async fn run(self, data: &SiteData, io: &CommandIo) -> Result<bool> {
        let mut io = io.clone();
        io.has_failed = Rc::default();
        self.execute(data, &io).await?;
        Ok(!io.has_failed.get())
    }

    /// `flow test` keeps 1 for a case that fails.
    pub fn exit_code_on_error(&self) -> u8 {
        match self {
            Command::Flow(flows::FlowCommand::Test(_)) => 2,
            _ => 1,
        }
    }
}

/// Runs one command as a step of another.
async fn run_step(words: &[&str], data: &SiteData, io: &mut CommandIo) -> Result<bool> {
    let matches = Command::tree().try_get_matches_from([&["tipring"], words].concat())?;
    let mut io = io.clone();
    // A page gets the step's items as notes, since they are not of the type that it expects.
    io.is_json &= io.notes.is_none();
    Command::from_arg_matches(&matches)?.run(data, &io).await
}
