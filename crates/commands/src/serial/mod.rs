//! The serial console: a log-in, and then the same commands as a shell has.

mod complete;
mod editor;
mod files;
mod session;
mod terminal;
mod wizard;
mod xmodem;

use std::io::{self, ErrorKind, Write};
use std::str::FromStr;
use std::time::Duration;
use std::{fs, thread};

use anyhow::bail;
use tokio::runtime::Handle;

use super::login::{self, Gate, Source};
use super::{Access, Desk};
use session::Session;
use terminal::{Aids, Terminal};
use tipring_store::Role;

const REOPEN: Duration = Duration::from_secs(1);
/// Whoever can put this file in the data folder may choose a new password.
const RESET_FILE: &str = "reset-password";
const FIRST_USER: &str = "admin";

/// A serial port and its speed, as `PATH` or `PATH,BAUD`.
#[derive(Clone, Debug)]
pub(super) struct Port {
    path: String,
    baud: u32,
}

impl FromStr for Port {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Port, &'static str> {
        let (path, baud) = text.split_once(',').unwrap_or((text, "115200"));
        let baud = baud.parse().ok().filter(|baud| *baud > 0);
        Ok(Port {
            path: path.to_owned(),
            baud: baud.ok_or("write it as /dev/ttyS0, or with a speed, as /dev/ttyS0,9600")?,
        })
    }
}

/// Serves a port from a thread of its own, whenever the port is there. No failure here reaches the phone.
pub(super) fn serve(desk: Desk, Port { path, baud }: Port) {
    let runtime = Handle::current();
    let started = thread::Builder::new()
        .stack_size(super::STACK_BYTES)
        .spawn(move || {
            let (gate, mut reported) = (Gate::default(), false);
            loop {
                // The port is still locked. Exclusive mode could outlast this process, and keep the next one out.
                match serialport::new(&path, baud).exclusive(false).open_native() {
                    Ok(port) => runtime.block_on(attend(&desk, &gate, Terminal::new(port))),
                    Err(error) if !std::mem::replace(&mut reported, true) => {
                        tracing::warn!("the console waits for {path}: {error}");
                    }
                    Err(_) => {}
                }
                thread::sleep(REOPEN);
            }
        });
    if let Err(error) = started {
        tracing::error!("the serial console cannot start: {error}");
    }
}

/// Takes one visitor after another, until the port fails.
async fn attend(desk: &Desk, gate: &Gate, mut terminal: Terminal) {
    loop {
        let farewell = match visit(desk, gate, &mut terminal).await {
            Ok(()) => "Logged out.".to_owned(),
            Err(error) => match kind(&error) {
                Some(ErrorKind::BrokenPipe) => return,
                Some(ErrorKind::TimedOut) => "\nLogged out, as nothing was typed.".to_owned(),
                _ => super::console::wrapped(&format!("{error:#}"), 79),
            },
        };
        if writeln!(terminal, "{farewell}").is_err() {
            return;
        }
        thread::sleep(REOPEN / 10);
    }
}

/// What befell the terminal, if that is what the error is.
fn kind(error: &anyhow::Error) -> Option<ErrorKind> {
    error.downcast_ref().map(io::Error::kind)
}

async fn visit(desk: &Desk, gate: &Gate, terminal: &mut Terminal) -> anyhow::Result<()> {
    terminal.set_echo(true);
    terminal.set_idle_limit(Duration::MAX);
    let office = || desk.control.office().borrow().clone();
    let (store, reset) = (office().store, desk.data.join(RESET_FILE));
    let is_open = || anyhow::Ok(!store.has_admin()? || reset.exists());
    let prompt = if is_open()? {
        "Press Enter to set up tipring. "
    } else {
        "tipring login: "
    };
    let mut name = terminal.read_line(&format!("\n{prompt}"), Aids::default())?;
    terminal.set_idle_limit(Duration::from_secs(office().settings.console.idle_s.into()));
    let hidden = || Aids {
        is_hidden: true,
        ..Aids::default()
    };
    if is_open()? {
        writeln!(
            terminal,
            "Choose a password of 10 characters or more, for the user `{FIRST_USER}`."
        )?;
        let password = terminal.read_line("New password: ", hidden())?;
        let hash = login::hash_password(&password).await?;
        if password != terminal.read_line("The same again: ", hidden())? || !is_open()? {
            bail!("The two differ, so nothing was changed.");
        }
        let is_new = !store.has_admin()?;
        match store.find_account(FIRST_USER)? {
            Some(account) if account.role == Role::Admin => {
                drop(store.set_password(FIRST_USER, &hash)?)
            }
            desk_user => {
                desk_user
                    .map(|_| store.remove_account(FIRST_USER))
                    .transpose()?;
                store.add_account(FIRST_USER, Role::Admin, &hash, None)?;
            }
        }
        if fs::remove_file(&reset).is_ok() && !is_new {
            office().alarm(
                "password",
                format_args!("the password of `{FIRST_USER}` was reset at the serial console"),
            );
        }
        return Session::new(
            desk,
            terminal.clone(),
            store.account(FIRST_USER)?,
            Access::Shell,
        )?
        .run()
        .await;
    }
    while name.trim().is_empty() {
        name = terminal.read_line("tipring login: ", Aids::default())?;
    }
    let password = terminal.read_line("Password: ", hidden())?;
    let account = gate
        .log_in(&store, Source::Serial, &name, &password)
        .await?;
    // An administrator at the cable is at the box.
    let access = if account.role == Role::Admin {
        Access::Shell
    } else {
        Access::Desk
    };
    Session::new(desk, terminal.clone(), account, access)?
        .run()
        .await
}
