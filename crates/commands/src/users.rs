//! `tipring users` and `tipring tokens`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::secret::Wanted;
use super::{Console, Data, login};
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
        password: Password,
    },
    /// Give a user a new password, which logs them out everywhere
    Password {
        name: String,
        #[command(flatten)]
        password: Password,
    },
    /// Remove a user, with their sessions and tokens
    Remove { name: String },
}

#[derive(Args)]
pub(super) struct Password {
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

impl Password {
    async fn hash(&self, data: &Data, console: &mut Console) -> anyhow::Result<String> {
        let wanted = Wanted {
            name: "password",
            option: "--password-file",
            file: self.password_file.as_deref(),
            is_new: true,
        };
        login::hash_password(&wanted.read(data, console)?).await
    }
}

impl Command {
    pub async fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        match self {
            Command::List => console.list(&data.read()?.accounts()?, |account| {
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
                let store = data.read()?;
                store.account(&name)?;
                store.set_password(&name, &password.hash(data, console).await?)?;
            }
            Command::Remove { name } => data.read()?.remove_account(&name)?,
        }
        Ok(())
    }
}

impl TokenCommand {
    pub fn execute(self, data: &Data, console: &mut Console) -> anyhow::Result<()> {
        let store = data.read()?;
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
