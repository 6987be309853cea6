//! `tipring users` and `tipring tokens`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::secret::SecretInput;
use super::{CommandIo, SiteData, login};
use tipring_store::Role;

#[derive(Subcommand)]
pub(super) enum Command {
    /// List those who can log in
    List,
    /// Let someone log in
    Add {
        name: String,
        #[arg(long, default_value = "desk")]
        role: Role,
        /// Their id in the directory. Removing them there removes this user
        #[arg(long, value_name = "ID")]
        person: Option<i64>,
        #[command(flatten)]
        password: PasswordFile,
    },
    /// Give a user a new password, which logs them out everywhere
    Password {
        name: String,
        #[command(flatten)]
        password: PasswordFile,
    },
    /// Remove a user, with their sessions and tokens
    Remove { name: String },
}

#[derive(Args)]
pub(super) struct PasswordFile {
    /// Read the password from this file. By default it is asked for, or read from standard input
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(super) enum TokenCommand {
    /// List the tokens, without their secrets
    List,
    /// Make a token for the JSON API. It is shown once
    Add {
        /// What it is for
        name: String,
        /// Whose it is. It goes when they do
        #[arg(long)]
        user: String,
        #[arg(long, default_value = "desk")]
        role: Role,
    },
    /// Revoke a token
    Remove { name: String },
}

impl PasswordFile {
    async fn hash(&self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<String> {
        let wanted = SecretInput {
            name: "password",
            option: "--password-file",
            file: self.password_file.as_deref(),
            is_new: true,
        };
        login::hash_password(&wanted.read(data, console)?).await
    }
}

impl Command {
    pub async fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        match self {
            Command::List => console.list(&data.store()?.accounts()?, |account| {
                format!("{}  {}", account.name, account.role.name())
            })?,
            Command::Add {
                name,
                role,
                person,
                password,
            } => {
                let hash = password.hash(data, console).await?;
                data.change(|store| Ok(store.add_account(&name, role, &hash, person)?))
                    .await?;
                console.line(format_args!("`{name}` can log in, as {}", role.name()))?;
            }
            Command::Password { name, password } => {
                let store = data.store()?;
                store.account(&name)?;
                store.set_password(&name, &password.hash(data, console).await?)?;
            }
            Command::Remove { name } => data.store()?.remove_account(&name)?,
        }
        Ok(())
    }
}

impl TokenCommand {
    pub fn execute(self, data: &SiteData, console: &mut CommandIo) -> anyhow::Result<()> {
        let store = data.store()?;
        match self {
            TokenCommand::List => console.list(&store.tokens()?, |it| {
                format!(
                    "{}  {}  {}  {}",
                    it.name,
                    it.user,
                    it.role.name(),
                    it.made_at
                )
            })?,
            TokenCommand::Add { name, user, role } => {
                let token = format!("tipring_{}", login::new_secret());
                store.add_token(&name, &user, role, &token)?;
                console.item(&json!({ "token": token }), |_| token.clone())?;
            }
            TokenCommand::Remove { name } => store.remove_token(&name)?,
        }
        Ok(())
    }
}
