//! `tipring connections`.

use std::io;
use std::path::{self, Path, PathBuf};

use clap::Subcommand;
use serde_json::{Value, json};

use super::secret::SecretInput;
use super::status::warnings;
use super::{Access, CommandIo, SiteData};
use tipring_connect::Connect;
use tipring_flow::text_of;
use tipring_store::{Connection, Secret, Service, Store};

#[derive(Subcommand)]
pub(super) enum ConnectionsCommand {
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

impl ConnectionsCommand {
    pub fn access(&self) -> Access {
        match self {
            ConnectionsCommand::Add {
                service: Service::Mcp(server),
                ..
            } if !server.command.is_empty() => Access::Shell,
            _ => Access::Admin,
        }
    }

    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            ConnectionsCommand::Add {
                name,
                secret_file,
                mut service,
            } => {
                if data.access() < Access::Shell {
                    check_ca_file_unchanged(&name, &service, data)?;
                }
                make_paths_absolute(&mut service)?;
                tipring_connect::check_service(&service)?;
                let secret = secret(&service, secret_file.as_deref(), data, console)?;
                let save = |store: &Store| {
                    store.save_connection(&name, &service, &secret)?;
                    if let Service::Email(_) = service {
                        let _has_its_own_alarm = store.retry_mail_now();
                    }
                    Ok(())
                };
                data.change(save).await?;
                console.line(format_args!(
                    "saved; try it with `tipring connections test {name}`"
                ))?;
            }
            ConnectionsCommand::List => console.list(&data.store()?.connections()?, summary)?,
            ConnectionsCommand::Remove { name } => {
                data.change(|store| Ok(store.remove_connection(&name)?))
                    .await?;
                for fault in warnings::faults(&data.store()?)? {
                    console.line(format_args!("removed, and note that {fault}"))?;
                }
            }
            ConnectionsCommand::Test { name, to } => {
                let connect = Connect::new(data.store()?);
                console.line(connect.probe(&name, to.as_deref()).await?)?;
            }
        }
        Ok(())
    }
}

/// The file is one of the box's own, so a console may keep the one that a connection has, and name no other.
fn check_ca_file_unchanged(name: &str, service: &Service, data: &SiteData) -> anyhow::Result<()> {
    let ca_file = |service: &Service| match service {
        Service::Email(smtp) => smtp.ca_file.clone(),
        _ => None,
    };
    let (given, saved) = (ca_file(service), data.store()?.connections()?);
    anyhow::ensure!(
        given.is_none()
            || saved
                .iter()
                .any(|it| it.name == name && ca_file(&it.service) == given),
        "--ca-file names a file on the box, so give it in the box's own shell"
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
    console: &mut CommandIo,
) -> anyhow::Result<Secret> {
    let Some(name) = tipring_connect::secret_name(service) else {
        anyhow::ensure!(
            file.is_none(),
            "none of these options uses a secret; say where it goes, as with --user or --bearer"
        );
        return Ok(Secret::default());
    };
    let text = SecretInput {
        name,
        option: "--secret-file",
        file,
        is_new: false,
    }
    .read(data, console)?;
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
