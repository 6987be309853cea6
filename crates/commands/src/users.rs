//! `tipring users` and `tipring tokens`: who may log in to the consoles, and use the API.

use std::path::PathBuf;

use tipring_store::{Account, ApiToken, Role};

use crate::login;
use crate::secret::SecretInput;

use crate::prelude::*;

#[derive(Subcommand)]
pub(crate) enum Command {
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
pub(crate) struct PasswordFile {
    /// Read the password from this file. By default it is asked for, or read from standard input
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum TokenCommand {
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
    async fn hash(&self, data: &SiteData, out: &mut CommandIo) -> Result<String> {
        let input = SecretInput {
            name: "password",
            option: "--password-file",
            file: self.password_file.as_deref(),
            is_new: true,
        };
        login::hash_password(&input.read(data, out)?).await
    }
}

handlers!(Command, |data, out| {
    Admin: List -> Account => {
        out.list(data.store()?.accounts()?, |it| format!("{}  {}", it.name, it.role.name()))?
    },
    Admin: Add { name, role, person, password } => {
        let hash = password.hash(data, out).await?;
        data.change(|store| Ok(store.add_account(&name, role, &hash, person)?)).await?;
        out.line(format_args!("`{name}` can log in, as {}", role.name()))?
    },
    Admin: Password { name, password } => {
        let store = data.store()?;
        store.account(&name)?;
        store.set_password(&name, &password.hash(data, out).await?)?;
    },
    Admin: Remove { name } => data.store()?.remove_account(&name)?,
});

#[derive(Serialize, JsonSchema)]
struct NewToken {
    token: String,
}

handlers!(TokenCommand, |data, out| {
    Admin: List -> ApiToken => out.list(data.store()?.tokens()?, |it| {
        format!("{}  {}  {}  {}", it.name, it.user, it.role.name(), it.made_at)
    })?,
    Admin: Add { name, user, role } -> NewToken => {
        let token = format!("tipring_{}", login::new_secret());
        data.store()?.add_token(&name, &user, role, &token)?;
        out.item(&NewToken { token }, |it| it.token.clone())?
    },
    Admin: Remove { name } => data.store()?.remove_token(&name)?,
});
