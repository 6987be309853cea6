//! `tipring connections`: adds, lists, removes and tests the outside services that flows use.

use std::io;
use std::path::{self, Path, PathBuf};

use serde_json::{Value, json};
use tipring_connect::Connect;
use tipring_flow::text_of;
use tipring_store::{Connection, Secret, Service, Store};

use crate::prelude::*;
use crate::secret::SecretInput;
use crate::status::warnings;

#[derive(Subcommand)]
pub(crate) enum ConnectionsCommand {
    /// Add a connection, or replace the one of that name. Its secret is asked for, or read from standard input
    #[command(
        subcommand_value_name = "KIND",
        subcommand_help_heading = "Kinds",
        disable_help_subcommand = true
    )]
    Add {
        /// What flows call it, in `via`
        name: String,
        /// Read the secret from this file
        #[arg(long, global = true, value_name = "FILE")]
        secret_file: Option<PathBuf>,
        #[command(subcommand)]
        service: Service,
    },
    /// List the connections, without their secrets
    List,
    /// Erase a connection and its secret
    Remove { name: String },
    /// Try a connection now. A Slack, Teams or webhook connection is sent a test notice
    Test {
        name: String,
        /// Send a test mail or text here
        #[arg(long, value_name = "ADDRESS|NUMBER")]
        to: Option<String>,
    },
}

handlers!(ConnectionsCommand, |data, out| {
    Admin: Add { name, secret_file, service } => add(&name, service, secret_file.as_deref(), data, out).await?,
    Admin: List -> Connection => out.list(data.store()?.connections()?, summary)?,
    Admin: Remove { name } => {
        data.change(|store| Ok(store.remove_connection(&name)?)).await?;
        for fault in warnings::faults(&data.store()?)? {
            out.line(format_args!("removed, and note that {fault}"))?;
        }
    },
    Admin: Test { name, to } => out.line(Connect::new(data.store()?).probe(&name, to.as_deref()).await?)?,
});

async fn add(
    name: &str,
    mut service: Service,
    secret_file: Option<&Path>,
    data: &SiteData,
    out: &mut CommandIo,
) -> Result<()> {
    if matches!(&service, Service::Mcp(server) if !server.command.is_empty()) {
        data.require(Access::Shell)?;
    }
    if data.access() < Access::Shell {
        check_ca_file_unchanged(name, &service, data)?;
    }
    make_paths_absolute(&mut service)?;
    tipring_connect::check_service(&service)?;
    let secret = secret(&service, secret_file, data, out)?;
    let save = |store: &Store| {
        store.save_connection(name, &service, &secret)?;
        if let Service::Email(_) = service {
            let _has_its_own_alarm = store.retry_mail_now();
        }
        Ok(())
    };
    data.change(save).await?;
    let text = format!("saved; try it with `tipring connections test {name}`");
    Ok(out.line(text)?)
}

/// The file is on the box, so a console may keep the one that a connection has, but not name another.
fn check_ca_file_unchanged(name: &str, service: &Service, data: &SiteData) -> Result<()> {
    let ca_file = |service: &Service| match service {
        Service::Email(smtp) => smtp.ca_file.clone(),
        _ => None,
    };
    let (given, saved) = (ca_file(service), data.store()?.connections()?);
    let is_kept = |it: &Connection| it.name == name && ca_file(&it.service) == given;
    ensure!(
        given.is_none() || saved.iter().any(is_kept),
        CommandError::at(
            "ca_file",
            "a certificate file can be chosen only in the box's own shell"
        )
        .on_command_line("--ca-file names a file on the box, so give it in the box's own shell")
    );
    Ok(())
}

/// The daemon runs in another folder, so paths are stored whole.
fn make_paths_absolute(service: &mut Service) -> io::Result<()> {
    match service {
        Service::Email(smtp) => {
            smtp.ca_file = smtp.ca_file.take().map(path::absolute).transpose()?
        }
        Service::Mcp(server) => {
            if let Some(program) = server.command.first_mut().filter(|it| it.contains('/')) {
                *program = path::absolute(&program)?.to_string_lossy().into_owned();
            }
        }
        _ => {}
    }
    Ok(())
}

fn secret(
    service: &Service,
    file: Option<&Path>,
    data: &SiteData,
    out: &mut CommandIo,
) -> Result<Secret> {
    let Some(name) = tipring_connect::secret_name(service) else {
        let unused = CommandError::at("secret_file", "none of these options uses a secret");
        ensure!(
            file.is_none(),
            unused.advice("say where it goes, as with --user or --bearer")
        );
        return Ok(Secret::default());
    };
    let text = SecretInput {
        name,
        option: "--secret-file",
        file,
        is_new: false,
    }
    .read(data, out)?;
    // Only a password may have a space at either end.
    let secret = Secret(match name {
        "password" => text,
        _ => text.trim().to_owned(),
    });
    tipring_connect::check_secret(service, &secret)?;
    Ok(secret)
}

fn summary(connection: &Connection) -> String {
    let options = json!(connection.service);
    let shown = |(name, value): (&String, &Value)| match value {
        Value::Null | Value::Bool(false) => None,
        Value::Array(words) if words.is_empty() => None,
        _ if name == "kind" => Some(format!("  {}", text_of(value))),
        _ => Some(format!("  {name}={}", text_of(value))),
    };
    let options = options.as_object().into_iter().flatten();
    connection.name.clone() + &options.filter_map(shown).collect::<String>()
}
