//! User accounts and API tokens.

use clap::ValueEnum;
use rusqlite::Params;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Store, StoreError, advised};

const MAX_NAME_CHARS: usize = 64;

/// What an account may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Calls, messages, approvals, the directory, hours and greetings
    Desk,
    /// Also flows, connections, settings and accounts
    Admin,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Desk => "desk",
            Role::Admin => "admin",
        }
    }
}

impl FromSql for Role {
    fn column_result(value: ValueRef) -> FromSqlResult<Role> {
        Role::from_str(value.as_str()?, false).map_err(|_| FromSqlError::InvalidType)
    }
}

/// Someone who can log in.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Account {
    #[serde(skip)]
    pub id: i64,
    pub name: String,
    pub role: Role,
    /// The account goes when this person leaves the directory.
    pub person: Option<i64>,
    #[serde(skip)]
    pub password_hash: String,
}

/// A key to the API. Only its hash is stored.
#[derive(Serialize, JsonSchema)]
pub struct ApiToken {
    pub name: String,
    pub user: String,
    pub role: Role,
    pub made_at: String,
}

fn refuse<T>(text: String) -> Result<T, StoreError> {
    Err(StoreError::Refused(text))
}

fn checked_name(name: &str) -> Result<&str, StoreError> {
    let name = name.trim();
    match name.chars().count() {
        1..=MAX_NAME_CHARS if !name.contains(char::is_control) => Ok(name),
        _ => refuse(format!(
            "a name is one line of 1 to {MAX_NAME_CHARS} characters"
        )),
    }
}

impl Store {
    pub fn accounts(&self) -> Result<Vec<Account>, StoreError> {
        self.select_accounts("true ORDER BY name", [])
    }

    pub fn find_account(&self, name: &str) -> Result<Option<Account>, StoreError> {
        Ok(self.select_accounts("name = ?", [name.trim()])?.pop())
    }

    pub fn account(&self, name: &str) -> Result<Account, StoreError> {
        let advice = "`tipring users list` shows them";
        (self.find_account(name)?)
            .ok_or_else(|| advised(format!("there is no user `{name}`"), advice))
    }

    pub fn has_admin(&self) -> Result<bool, StoreError> {
        Ok(!self.select_accounts("role = 'admin'", [])?.is_empty())
    }

    pub fn add_account(
        &self,
        name: &str,
        role: Role,
        password_hash: &str,
        person: Option<i64>,
    ) -> Result<Account, StoreError> {
        let name = checked_name(name)?;
        if self.find_account(name)?.is_some() {
            return refuse(format!("there is already a user `{name}`"));
        }
        let sql = "INSERT INTO accounts SELECT NULL, ?1, ?2, ?3, ?4
                   WHERE ?4 IS NULL OR EXISTS (SELECT 1 FROM people WHERE id = ?4)";
        match self
            .settings
            .execute(sql, (name, role.name(), password_hash, person))?
        {
            0 => refuse("nobody in the directory has that id".to_owned()),
            _ => self.account(name),
        }
    }

    pub fn set_password(&self, name: &str, password_hash: &str) -> Result<Account, StoreError> {
        let sql = "UPDATE accounts SET password_hash = ? WHERE id = ?";
        self.settings
            .execute(sql, (password_hash, self.account(name)?.id))?;
        self.account(name)
    }

    /// Removes an account and its tokens. The last administrator is refused, so that the console can be managed.
    pub fn remove_account(&self, name: &str) -> Result<(), StoreError> {
        let sql = "DELETE FROM accounts WHERE id = ?1
                   AND (role != 'admin' OR EXISTS (SELECT 1 FROM accounts WHERE role = 'admin' AND id != ?1))";
        match self.settings.execute(sql, [self.account(name)?.id])? {
            0 => refuse(format!(
                "`{name}` is the only administrator; add another first"
            )),
            _ => Ok(()),
        }
    }

    /// Lets a rehearsal's copy of the data take another directory, whoever the administrators are.
    pub fn unlink_accounts(&self) -> Result<(), StoreError> {
        self.settings
            .execute("UPDATE accounts SET person = NULL", [])
            .map(drop)
    }

    pub fn tokens(&self) -> Result<Vec<ApiToken>, StoreError> {
        let sql = "SELECT tokens.name, accounts.name, tokens.role, made_at
                   FROM tokens JOIN accounts ON account = id ORDER BY tokens.name";
        self.settings
            .rows(sql, [], from_row!(ApiToken: name, user, role, made_at))
    }

    /// Stores a token's hash. `secret` is random and long, so a fast hash is enough.
    pub fn add_token(
        &self,
        name: &str,
        user: &str,
        role: Role,
        secret: &str,
    ) -> Result<(), StoreError> {
        let (name, account) = (checked_name(name)?, self.account(user)?);
        if role > account.role {
            return refuse(format!(
                "`{user}` is no administrator, so their token cannot be one"
            ));
        }
        let sql = "INSERT INTO tokens VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING";
        let hash = Sha256::digest(secret);
        match self
            .settings
            .execute(sql, (name, account.id, role.name(), &hash[..], self.now()))?
        {
            0 => refuse(format!("there is already a token `{name}`")),
            _ => Ok(()),
        }
    }

    pub fn token_role(&self, secret: &str) -> Result<Option<Role>, StoreError> {
        let sql = "SELECT role FROM tokens WHERE sha256 = ?";
        self.settings.value(sql, [&Sha256::digest(secret)[..]])
    }

    pub fn remove_token(&self, name: &str) -> Result<(), StoreError> {
        match self
            .settings
            .execute("DELETE FROM tokens WHERE name = ?", [name])?
        {
            0 => Err(advised(
                format!("there is no token `{name}`"),
                "`tipring tokens list` shows them",
            )),
            _ => Ok(()),
        }
    }

    fn select_accounts(
        &self,
        condition: &str,
        params: impl Params,
    ) -> Result<Vec<Account>, StoreError> {
        let sql =
            format!("SELECT id, name, role, person, password_hash FROM accounts WHERE {condition}");
        let account = from_row!(Account: id, name, role, person, password_hash);
        self.settings.rows(&sql, params, account)
    }
}
