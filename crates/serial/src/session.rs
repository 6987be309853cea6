//! One user's session on the serial console: reads, parses and runs commands until log-out.
//!
//! This and `wizard` import each other: `setup` is a command, and its steps run commands.

use std::cell::RefCell;
use std::io::{ErrorKind, Write};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use serde_json::json;
use tipring_commands::{
    Access, Command, CommandError, CommandIo, Output, RunningSite, SiteData, UploadDir,
};
use tipring_store::Account;

use crate::terminal::{PromptOptions, Terminal, io_error_kind};
use crate::{complete, files, wizard};

const MAX_HISTORY: usize = 100;
/// These take over a process or its input, or are defined in the program's own crate.
const SHELL_ONLY: [&str; 5] = ["run", "demo", "chat", "evaluate", "manual"];

/// The commands are those of `tipring`. Tab completes a word, and Up recalls a line.
#[derive(Parser)]
#[command(
    name = "",
    no_binary_name = true,
    override_usage = "COMMAND [ARGUMENTS], or help COMMAND"
)]
struct SerialArguments {
    /// Print JSON, a line for each item
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: SerialCommand,
}

#[derive(Subcommand)]
enum SerialCommand {
    /// Set the box up, step by step
    Setup,
    #[command(flatten)]
    Common(Command),
    /// Move files over the cable. Other commands name them by their plain names
    #[command(subcommand)]
    Files(files::Command),
    /// For scripts: stop the echo and the prompts, and end each reply with a line that has "ok"
    Json,
    /// Log out
    #[command(aliases = ["exit", "quit"])]
    Logout,
}

pub(crate) struct Session {
    pub terminal: Terminal,
    pub data: SiteData,
    account: Account,
    upload_dir: UploadDir,
    is_json: bool,
    /// What can be typed here.
    command_tree: clap::Command,
}

impl Session {
    pub fn new(
        site: &RunningSite,
        terminal: Terminal,
        account: Account,
        access: Access,
    ) -> Result<Session> {
        let (data, upload_dir) = site.session(access)?;
        let mut command_tree = SerialArguments::command();
        let program = (site.command_tree)();
        let others = program
            .get_subcommands()
            .filter(|it| !Command::has_subcommand(it.get_name()));
        command_tree = command_tree.subcommands(others.cloned());
        for name in SHELL_ONLY {
            command_tree = command_tree.mut_subcommand(name, |command| command.hide(true));
        }
        Ok(Session {
            terminal,
            data,
            account,
            upload_dir,
            is_json: false,
            command_tree,
        })
    }

    pub async fn run(mut self) -> Result<()> {
        if self.data.access() == Access::Shell && self.data.store()?.flows()?.is_empty() {
            let set_up = wizard::run(&mut self).await;
            self.report(set_up.map(|()| true))?;
        }
        let mut out = Output::new(&self.io(false));
        let alarms = self.data.services()?.alarms.borrow().clone();
        out.list(alarms, |alarm| format!("ALARM: {}", alarm.text))?;
        out.line("Type `help` for the commands.")?;
        let mut history = Vec::new();
        loop {
            let complete = |text: &str| {
                complete::words(self.command_tree.clone(), text, self.upload_dir.path())
            };
            let options = PromptOptions {
                history: history.clone(),
                complete: Some(&complete),
                is_hidden: false,
            };
            let prompt = if self.is_json { "" } else { "tipring> " };
            let line = match self.terminal.read_line(prompt, options) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
                line => line?,
            };
            if line.trim().is_empty() {
                continue;
            }
            history.retain(|old| *old != line);
            history.push(line.clone());
            history.drain(..history.len().saturating_sub(MAX_HISTORY));
            let current = self.data.store()?.find_account(&self.account.name)?;
            ensure!(
                current.is_some_and(|it| it.password_hash == self.account.password_hash),
                "This user has been removed or has a new password. Log in again."
            );
            let done = match self.parse(&line) {
                Ok(Some(line)) if matches!(line.command, SerialCommand::Logout) => return Ok(()),
                Ok(Some(line)) => self.execute(line).await,
                Ok(None) => Ok(true),
                Err(error) => Err(error),
            };
            self.report(done)?;
        }
    }

    /// Runs one of the commands that every console has. Ctrl-C stops it.
    pub async fn command(&mut self, words: &[impl AsRef<str>]) -> Result<()> {
        let arguments = SerialArguments::try_parse_from(words.iter().map(AsRef::as_ref))?;
        Box::pin(self.execute(arguments)).await.map(drop)
    }

    pub fn io(&self, is_json: bool) -> CommandIo {
        let mut io = CommandIo::new(self.terminal.clone(), true, is_json || self.is_json);
        if !self.is_json {
            io.keyboard = Some(Rc::new(RefCell::new(self.terminal.clone())));
            io.columns = Some(79);
        }
        io
    }

    /// Shows how a command ended. Fails if the session cannot go on.
    pub fn report(&mut self, done: Result<bool>) -> Result<()> {
        let mut out = Output::new(&self.io(false));
        let error = match done {
            Ok(ok) if self.is_json => return Ok(out.json(&json!({ "ok": ok }))?),
            Ok(_) => return Ok(()),
            Err(error) => error,
        };
        if let Some(ErrorKind::BrokenPipe | ErrorKind::TimedOut) = io_error_kind(&error) {
            return Err(error);
        }
        let text = self.upload_dir.hide_in(&format!("{error:#}"));
        let text = text.trim_start_matches("error: ").trim_end();
        let item = json!({ "ok": false, "error": text });
        Ok(out.item(&item, |_| format!("error: {text}"))?)
    }

    /// `None` if it asked for help, which has been shown.
    fn parse(&mut self, line: &str) -> Result<Option<SerialArguments>> {
        let mut words = match line.trim_start().starts_with('[') {
            true => serde_json::from_str(line).context("a JSON command is a list of strings")?,
            false => shlex::split(line).context("a quotation mark is not closed")?,
        };
        match words.first().map(String::as_str) {
            Some("tipring") => drop(words.remove(0)),
            Some("?") => words[0] = "help".to_owned(),
            _ => {}
        }
        match self.command_tree.clone().try_get_matches_from(words) {
            Ok(matches) if SHELL_ONLY.contains(&matches.subcommand_name().unwrap_or_default()) => {
                bail!(CommandError::needs(Access::Shell))
            }
            Ok(matches) => Ok(Some(SerialArguments::from_arg_matches(&matches)?)),
            Err(error) if error.use_stderr() => Err(error.into()),
            Err(help) => {
                self.io(false).line(help.render().to_string().trim_end())?;
                Ok(None)
            }
        }
    }

    async fn execute(&mut self, arguments: SerialArguments) -> Result<bool> {
        let mut out = self.io(arguments.json);
        match arguments.command {
            SerialCommand::Common(command) => {
                let running = command.run(&self.data, &out);
                let passed = self.terminal.until_interrupted(running).await?;
                return Ok(out.flush().map(|()| passed)?);
            }
            SerialCommand::Setup => {
                ensure!(
                    self.data.access() == Access::Shell && !self.is_json,
                    "only an administrator at a terminal may do this"
                );
                wizard::run(self).await?;
            }
            SerialCommand::Files(command) => {
                command.execute(self.upload_dir.path(), &mut self.terminal, &mut out)?
            }
            SerialCommand::Json => {
                self.is_json = true;
                self.terminal.set_echo(false);
            }
            SerialCommand::Logout => {}
        }
        Ok(self.terminal.flush().map(|()| true)?)
    }
}
