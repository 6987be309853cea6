//! The commands. Each writes to a [`CommandIo`], so that any front can offer the same set.

mod alarms;
mod approvals;
mod backup;
mod bundle;
mod callers;
mod calls;
mod cases;
mod chat;
mod clock;
mod command_io;
mod connections;
mod countries;
mod date_argument;
mod dial;
mod directory;
mod doctor;
mod erase;
mod evaluate;
mod flows;
mod greetings;
mod holidays;
mod hours;
mod init;
mod knowledge;
mod line;
mod log;
mod login;
mod manual;
mod messages;
mod network;
mod notices;
mod outbox;
mod pins;
mod rehearsal;
mod remote;
mod routes;
mod run;
mod secret;
mod serial;
mod settings;
mod site_data;
mod sound;
mod spreadsheet;
mod status;
mod tables;
mod test;
mod unmatched;
mod users;
mod web;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use command_io::CommandIo;
pub use evaluate::read_set;
pub use login::{Authenticator, LoginRefusal, LoginSource};
pub use remote::{CommandOutput, CommandRunner, Forbidden, RemoteCommand};
use site_data::SiteData;
use tipring_daemon::ControlRequest;
use tipring_models::ModelCache;

/// Parsing and running a command overflows a thread's usual 2 MB. Only what is touched takes memory.
const STACK_BYTES: usize = 32 << 20;

/// Answers an office's phone, with no cloud.
#[derive(Parser)]
#[command(name = "tipring", version)]
struct Arguments {
    /// The folder that holds the site's settings, flows and calls [default: ~/.local/share/tipring]
    #[arg(long, global = true, env = "TIPRING_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// Print JSON, a line for each item
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Ask a few questions, and make a whole receptionist
    Init(Box<init::Init>),
    /// List the countries that a site can be in
    Countries(countries::Countries),
    /// Answer calls
    Run(run::Run),
    /// Put a spoken call through the daemon on an emulated modem
    Demo {
        /// Where to leave the call's sound
        #[arg(long, default_value = "demo.wav", value_name = "FILE.wav")]
        out: PathBuf,
    },
    /// Type a call through a flow. Nothing is stored
    Chat(chat::Chat),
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
    Web(web::Command),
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
    /// Print the man page, or a shell's completions
    #[command(hide = true)]
    Manual(manual::Manual),
    /// Fetch the speech and language models
    #[command(subcommand)]
    Models(ModelsCommand),
    /// Show the keys, tones and caller ID in recordings
    Decode(sound::Decode),
    /// Measure how well speech and text are understood, on public data sets
    Evaluate(evaluate::Evaluate),
    /// Preview a line
    Say(sound::Say),
}

#[derive(Subcommand)]
enum ModelsCommand {
    /// Fetch only ONNX Runtime, into the folder of a package's programs
    #[command(hide = true)]
    Runtime { folder: PathBuf },
    /// Fetch and prepare all that the engines need. Safe to repeat
    Pull {
        /// Take the files from this folder, and use no network
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
        /// Add the models that hear and understand languages other than English
        #[arg(long)]
        multilingual: bool,
    },
}

/// Who may give a command. Each may also give those of the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// The reception's staff.
    Desk,
    Admin,
    /// Someone with a shell on the box, since the command reaches its files, devices or programs.
    Shell,
}

impl Command {
    fn access(&self) -> Access {
        match self {
            Command::Calls(calls::Command::Erase(_)) => Access::Admin,
            // A voice can be any file on the box.
            Command::Say(say) if say.voice.is_some() => Access::Admin,
            Command::Calls(_) | Command::Messages(_) | Command::Approvals(_) | Command::Say(_) => {
                Access::Desk
            }
            Command::Dial(_) | Command::Route(_) | Command::Outbox(_) | Command::Tables(_) => {
                Access::Admin
            }
            Command::Directory(_) | Command::Callers(_) => Access::Desk,
            Command::Alarms(_) => Access::Desk,
            Command::Status | Command::Unmatched(_) | Command::Countries(_) => Access::Desk,
            Command::Restart | Command::Doctor(_) => Access::Admin,
            // The clock decides what retention erases.
            Command::Clock(clock::Command::Set { sure: true, .. }) | Command::Init(_) => {
                Access::Admin
            }
            Command::Hours(_) | Command::Greetings(_) | Command::Clock(_) | Command::Notices(_) => {
                Access::Desk
            }
            Command::Pins(_) => Access::Admin,
            Command::Flow(command) => command.access(),
            Command::Knowledge(_) => Access::Admin,
            Command::Line(command) => command.access(),
            Command::Connections(command) => command.access(),
            Command::Settings(command) => command.access(),
            Command::Users(_) | Command::Tokens(_) | Command::Web(_) => Access::Admin,
            Command::Run(_)
            | Command::Bundle(_)
            | Command::Backup(_)
            | Command::Restore(_)
            | Command::Network(_)
            | Command::Manual(_)
            | Command::Demo { .. }
            | Command::Chat(_)
            | Command::Models(_)
            | Command::Decode(_)
            | Command::Evaluate(_) => Access::Shell,
        }
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(command_line);
    thread
        .expect("a thread can be started")
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn command_line() -> ExitCode {
    let Arguments {
        data,
        json,
        command,
    } = Arguments::parse();
    log::start();
    let failure = if matches!(command, Command::Flow(flows::FlowCommand::Test(_))) {
        2
    } else {
        1
    };
    let mut console = CommandIo::new(io::stdout(), io::stdout().is_terminal(), json);
    if io::stdin().is_terminal() {
        console = console.with_keyboard(io::stdin());
    }
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build();
    let result = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        runtime.block_on(execute(
            command,
            &SiteData {
                given_folder: data,
                remote: None,
            },
            &mut console,
        ))
    });
    match result.and_then(|passed| console.flush().map(|()| passed).map_err(Into::into)) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _closed = console.flush();
            eprintln!("tipring: {error:#}");
            ExitCode::from(failure)
        }
    }
}

/// Runs one command as a step of another.
async fn run_step(
    words: &[&str],
    data: &SiteData,
    console: &mut CommandIo,
) -> anyhow::Result<bool> {
    let command = Arguments::try_parse_from([&["tipring"], words].concat())?.command;
    Box::pin(execute(command, data, console)).await
}

/// False when the command ran, and found something wrong.
async fn execute(
    command: Command,
    data: &SiteData,
    console: &mut CommandIo,
) -> anyhow::Result<bool> {
    match command {
        Command::Init(init) => return init.execute(data, console).await,
        Command::Bundle(command) => return command.execute(data, console).await,
        Command::Run(run) => run.execute(data).await?,
        Command::Backup(backup) => backup.execute(data, console)?,
        Command::Restore(restore) => restore.execute(data, console).await?,
        Command::Restart => {
            let asked = data.ask_daemon(&ControlRequest::Restart).await?;
            anyhow::ensure!(asked.is_some(), "no daemon is running on this data folder");
        }
        Command::Doctor(doctor) => return doctor.execute(data, console).await,
        Command::Network(command) => command.execute(data, console)?,
        Command::Manual(manual) => manual.execute(console)?,
        Command::Models(ModelsCommand::Runtime { folder }) => {
            tipring_models::pull_runtime(&folder).await?
        }
        Command::Demo { out } => {
            tipring_demo::run(&out, |line| {
                console.line(line).and_then(|()| console.flush())
            })
            .await?
        }
        Command::Alarms(command) => command.execute(data, console).await?,
        Command::Chat(chat) => chat.execute(data, console).await?,
        Command::Dial(dial) => return dial.execute(data, console).await,
        Command::Flow(command) => return command.execute(data, console).await,
        Command::Route(command) => command.execute(data, console).await?,
        Command::Knowledge(command) => command.execute(data, console).await?,
        Command::Line(command) => return command.execute(data, console).await,
        Command::Calls(command) => command.execute(data, console).await?,
        Command::Messages(command) => command.execute(data, console).await?,
        Command::Hours(command) => command.execute(data, console).await?,
        Command::Greetings(command) => command.execute(data, console).await?,
        Command::Clock(command) => command.execute(data, console).await?,
        Command::Notices(command) => return command.execute(data, console).await,
        Command::Pins(command) => command.execute(data, console)?,
        Command::Callers(command) => command.execute(data, console).await?,
        Command::Directory(command) => command.execute(data, console).await?,
        Command::Connections(command) => command.execute(data, console).await?,
        Command::Outbox(command) => command.execute(data, console).await?,
        Command::Tables(command) => command.execute(data, console).await?,
        Command::Approvals(command) => command.execute(data, console).await?,
        Command::Settings(command) => command.execute(data, console).await?,
        Command::Countries(command) => command.execute(console)?,
        Command::Status => status::execute(data, console).await?,
        Command::Unmatched(command) => command.execute(data, console)?,
        Command::Users(command) => command.execute(data, console).await?,
        Command::Tokens(command) => command.execute(data, console)?,
        Command::Web(command) => command.execute(data, console).await?,
        Command::Models(ModelsCommand::Pull { from, multilingual }) => {
            tipring_models::pull(&ModelCache::locate()?, from.as_deref(), multilingual).await?
        }
        Command::Decode(decode) => return decode.execute(console),
        Command::Evaluate(evaluate) => evaluate.execute(data, console).await?,
        Command::Say(say) => say.execute(data, console).await?,
    }
    Ok(true)
}
