//! The endpoints for logging in and out and for passwords, and the authentication of each request.

use std::fs;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use axum::extract::rejection::{ExtensionRejection, JsonRejection};
use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, RequestPartsExt};
use cookie::{Cookie, SameSite};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tipring_commands::login::{self, LoginSource};
use tipring_commands::web_console::SETUP_CODE_FILE;
use tipring_store::{Account, Role, Store};

use crate::api_error::ApiError;
use crate::{Peer, Server, guard};

type Form<T> = Result<Json<T>, JsonRejection>;

#[derive(Deserialize)]
pub(crate) struct Credentials {
    name: String,
    password: String,
    #[serde(default)]
    code: String,
}

#[derive(Deserialize)]
pub(crate) struct PasswordChange {
    current: String,
    password: String,
}

/// The sender of a request, and the server that it came to.
pub(crate) struct Client {
    pub server: Arc<Server>,
    peer: Peer,
    headers: HeaderMap,
}

impl FromRequestParts<Arc<Server>> for Client {
    type Rejection = ExtensionRejection;

    async fn from_request_parts(
        parts: &mut Parts,
        server: &Arc<Server>,
    ) -> Result<Client, ExtensionRejection> {
        let ConnectInfo(peer) = parts.extract().await?;
        let (server, headers) = (server.clone(), parts.headers.clone());
        Ok(Client {
            server,
            peer,
            headers,
        })
    }
}

impl Client {
    pub fn header(&self, name: HeaderName) -> &str {
        guard::header_text(&self.headers, name).unwrap_or_default()
    }

    /// By token, or else by session.
    pub async fn role(&self) -> Result<Role, ApiError> {
        let role = match self.header(header::AUTHORIZATION).split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                let token = token.trim().to_owned();
                self.store().run(move |it| it.token_role(&token)).await?
            }
            _ => self.account().await?.map(|account| account.role),
        };
        role.ok_or_else(unauthorized)
    }

    fn store(&self) -> Store {
        self.server.site.services().store
    }

    /// Browsers share cookies among a host's ports, so each console's has a name of its own.
    fn cookie_name(&self) -> String {
        let port = self.header(header::HOST).rsplit(':').next();
        format!(
            "tipring{}",
            port.map_or(0, |it| it.parse().unwrap_or(0_u16))
        )
    }

    fn session_secret(&self) -> String {
        let mut cookies = Cookie::split_parse(self.header(header::COOKIE)).flatten();
        let cookie = cookies.find(|cookie| cookie.name() == self.cookie_name());
        cookie.map_or(String::new(), |cookie| cookie.value().to_owned())
    }

    /// A session ends with its account, or with the password that began it.
    async fn account(&self) -> Result<Option<Account>, ApiError> {
        let secret = self.session_secret();
        let Some(then) = self.server.sessions.resume(&secret, Instant::now()) else {
            return Ok(None);
        };
        let name = then.name;
        let now = self.store().run(move |it| it.find_account(&name)).await?;
        Ok(now.filter(|now| now.password_hash == then.password_hash))
    }

    async fn check_password(&self, name: &str, password: &str) -> anyhow::Result<Account> {
        let (store, source) = (self.store(), LoginSource::Network(self.peer.address));
        let authenticator = &self.server.authenticator;
        authenticator.log_in(&store, source, name, password).await
    }

    fn start_session(&self, account: Account) -> Response {
        let body = Json(json!({ "user": account }));
        let secret = self.server.sessions.begin(account, Instant::now());
        let cookie = Cookie::build((self.cookie_name(), secret))
            .path("/api")
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(self.peer.is_secure);
        ([(header::SET_COOKIE, cookie.to_string())], body).into_response()
    }
}

fn unauthorized() -> ApiError {
    let text = "log in, or send a valid token as `Authorization: Bearer …`";
    ApiError::new(StatusCode::UNAUTHORIZED, text)
}

pub(crate) async fn current_user(client: Client) -> Result<Json<Value>, ApiError> {
    let has_admin = client.store().run(Store::has_admin).await?;
    let user = client.account().await?;
    Ok(Json(json!({ "user": user, "has_admin": has_admin })))
}

pub(crate) async fn log_in(client: Client, form: Form<Credentials>) -> Result<Response, ApiError> {
    let Json(form) = form?;
    Ok(client.start_session(client.check_password(&form.name, &form.password).await?))
}

pub(crate) async fn log_out(client: Client) -> Json<Value> {
    let secret = client.session_secret();
    client.server.sessions.end(&secret, Instant::now());
    Json(json!({ "user": null }))
}

/// One's own, which needs no administrator. Every other session of the account ends.
pub(crate) async fn change_password(
    client: Client,
    form: Form<PasswordChange>,
) -> Result<Response, ApiError> {
    let name = client.account().await?.ok_or_else(unauthorized)?.name;
    let (Json(form), store) = (form?, client.store());
    client.check_password(&name, &form.current).await?;
    let hash = login::hash_password(&form.password).await?;
    Ok(client.start_session(store.run(move |it| it.set_password(&name, &hash)).await?))
}

pub(crate) async fn first_admin(
    client: Client,
    form: Form<Credentials>,
) -> Result<Response, ApiError> {
    let (Json(form), store) = (form?, client.store());
    let file = client.server.site.folder.join(SETUP_CODE_FILE);
    let digest = |code: &str| {
        let digits = code.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        (!digits.is_empty()).then(|| Sha256::digest(digits.to_lowercase()))
    };
    let code = tokio::fs::read_to_string(&file).await.unwrap_or_default();
    let is_right = digest(&code).is_some_and(|code| digest(&form.code) == Some(code));
    if !is_right || store.run(Store::has_admin).await? {
        let text = "that is not the set-up code, or it has been used";
        return Err(ApiError::new(StatusCode::FORBIDDEN, text));
    }
    let hash = login::hash_password(&form.password).await?;
    let add = move |store: &Store| {
        let account = store.add_account(&form.name, Role::Admin, &hash, None)?;
        fs::remove_file(file).context("cannot use up the set-up code")?;
        anyhow::Ok(account)
    };
    Ok(client.start_session(store.run(add).await?))
}
