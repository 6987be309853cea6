//! The `tipring` program: parses the command line, and runs the command in the shell.
//!
//! Most commands are in `crates/commands`. Those here need the consoles or the whole command line.

mod log;
mod manual;
mod run;

use std::cell::RefCell;
use std::io::{self, ErrorKind, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tipring_commands::{Command, CommandIo, Output, SiteData};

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
    command: ShellCommand,
}

#[derive(Subcommand)]
enum ShellCommand {
    #[command(flatten)]
    Common(Command),
    /// Answer calls
    Run(run::Run),
    /// Measure how well speech and text are understood, on public data sets
    Evaluate(tipring_evaluation::Evaluate),
    /// Print the man page, or a shell's completions
    #[command(hide = true)]
    Manual(manual::Manual),
}

fn command_tree() -> clap::Command {
    let mut tree = Arguments::command();
    // Where they stand in the help. Commands of equal order are listed by name.
    for (name, after) in [("run", "countries"), ("evaluate", "decode")] {
        let order = tree
            .find_subcommand(after)
            .expect("it is a command")
            .get_display_order();
        tree = tree.mut_subcommand(name, |command| command.display_order(order));
    }
    tree
}

fn main() -> ExitCode {
    if let Some(code) = tipring_documents::serve_if_child() {
        return code;
    }
    let arguments = Arguments::from_arg_matches(&command_tree().get_matches());
    let arguments = arguments.unwrap_or_else(|error| error.exit());
    log::start();
    let code_on_error = match &arguments.command {
        ShellCommand::Common(command) => command.exit_code_on_error(),
        _ => 1,
    };
    let mut out = CommandIo::new(io::stdout(), io::stdout().is_terminal(), arguments.json);
    if io::stdin().is_terminal() {
        out.keyboard = Some(Rc::new(RefCell::new(io::stdin())));
    }
    let passed = execute(arguments.command, SiteData::local(arguments.data), &out);
    let flushed = out.flush();
    match passed.and_then(|passed| Ok(flushed.map(|()| passed)?)) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("tipring: {error:#}");
            ExitCode::from(code_on_error)
        }
    }
}

/// False when the command ran, and found something wrong.
#[tokio::main(worker_threads = 2)]
async fn execute(command: ShellCommand, data: SiteData, out: &CommandIo) -> anyhow::Result<bool> {
    match command {
        ShellCommand::Common(command) => return command.run(&data, out).await,
        ShellCommand::Run(run) => run.execute(&data).await?,
        ShellCommand::Evaluate(evaluate) => evaluate.execute(&data, out).await?,
        ShellCommand::Manual(manual) => manual.execute(command_tree(), &mut Output::new(out))?,
    }
    Ok(true)
}
