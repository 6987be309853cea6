//! Logging in and out, and knowing whom a request is from.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use cookie::{Cookie, SameSite};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::api_error::ApiError;
use super::{Peer, Server, guard};
use crate::{LoginSource, login};
use tipring_store::{Account, Role};

const CODE_FILE: &str = "setup-code";

type Form<T> = Result<Json<T>, JsonRejection>;

#[derive(Deserialize)]
pub(super) struct Credentials {
    name: String,
    password: String,
    #[serde(default)]
    code: String,
}

#[derive(Deserialize)]
pub(super) struct PasswordChange {
    current: String,
    password: String,
}

/// Browsers share cookies among a host's ports, so each console's has a name of its own.
fn cookie_name(headers: &HeaderMap) -> String {
    let host = guard::header_text(headers, header::HOST).unwrap_or_default();
    let port = host
        .rsplit(':')
        .next()
        .and_then(|it| it.parse::<u16>().ok());
    format!("tipring{}", port.unwrap_or_default())
}

fn session_secret(headers: &HeaderMap) -> Option<String> {
    let name = cookie_name(headers);
    Cookie::split_parse(guard::header_text(headers, header::COOKIE)?)
        .flatten()
        .find(|cookie| cookie.name() == name)
        .map(|cookie| cookie.value().to_owned())
}

/// A session ends with its account, or with the password that began it.
async fn account(web: &Server, headers: &HeaderMap) -> Result<Option<Account>, ApiError> {
    let secret = session_secret(headers).unwrap_or_default();
    let Some(then) = web.sessions.resume(&secret, Instant::now()) else {
        return Ok(None);
    };
    let name = then.name;
    let now = web.store().run(move |it| it.find_account(&name)).await?;
    Ok(now.filter(|now| now.password_hash == then.password_hash))
}

fn unauthorized() -> ApiError {
    ApiError::new(
        StatusCode::UNAUTHORIZED,
        "log in, or send a valid token as `Authorization: Bearer …`",
    )
}

/// By token, or else by session.
pub(super) async fn role(web: &Server, headers: &HeaderMap) -> Result<Role, ApiError> {
    let role = match guard::header_text(headers, header::AUTHORIZATION).map(|it| it.split_once(' '))
    {
        Some(Some((scheme, token))) if scheme.eq_ignore_ascii_case("bearer") => {
            let token = token.trim().to_owned();
            web.store().run(move |it| it.token_role(&token)).await?
        }
        _ => account(web, headers).await?.map(|account| account.role),
    };
    role.ok_or_else(unauthorized)
}

fn start_session(web: &Server, peer: Peer, headers: &HeaderMap, account: Account) -> Response {
    let body = Json(json!({ "user": account }));
    let secret = web.sessions.begin(account, Instant::now());
    let cookie = Cookie::build((cookie_name(headers), secret))
        .path("/api")
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(peer.is_secure);
    ([(header::SET_COOKIE, cookie.to_string())], body).into_response()
}

pub(super) async fn current_user(
    State(web): State<Arc<Server>>,
    headers: HeaderMap,
) -> Result<Json<Value>, ApiError> {
    let has_admin = web.store().run(|store| store.has_admin()).await?;
    let user = account(&web, &headers).await?;
    Ok(Json(json!({ "user": user, "has_admin": has_admin })))
}

pub(super) async fn log_in(
    State(web): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    form: Form<Credentials>,
) -> Result<Response, ApiError> {
    let (Json(form), store, source) = (form?, web.store(), LoginSource::Network(peer.address));
    let account = web
        .authenticator
        .log_in(&store, source, &form.name, &form.password);
    Ok(start_session(&web, peer, &headers, account.await?))
}

pub(super) async fn log_out(State(web): State<Arc<Server>>, headers: HeaderMap) -> Json<Value> {
    let secret = session_secret(&headers).unwrap_or_default();
    web.sessions.end(&secret, Instant::now());
    Json(json!({ "user": null }))
}

/// One's own, which needs no administrator. Every other session of the account ends.
pub(super) async fn change_password(
    State(web): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    form: Form<PasswordChange>,
) -> Result<Response, ApiError> {
    let name = account(&web, &headers)
        .await?
        .ok_or_else(unauthorized)?
        .name;
    let (Json(form), store, source) = (form?, web.store(), LoginSource::Network(peer.address));
    web.authenticator
        .log_in(&store, source, &name, &form.current)
        .await?;
    let hash = login::hash_password(&form.password).await?;
    let account = store.run(move |it| it.set_password(&name, &hash)).await?;
    Ok(start_session(&web, peer, &headers, account))
}

/// A code that only the data folder's owner can read. At 64 bits, it needs no throttle.
pub(super) fn setup_code(data: &Path) -> anyhow::Result<String> {
    let file = data.join(CODE_FILE);
    if let Some(code) = fs::read_to_string(&file).ok().filter(|it| !it.is_empty()) {
        return Ok(code);
    }
    let groups = rand::random::<[u16; 4]>().map(|group| format!("{group:04x}"));
    let (code, mut options) = (groups.join("-"), OpenOptions::new());
    (options.write(true).create(true).truncate(true).mode(0o600))
        .open(&file)
        .and_then(|mut file| file.write_all(code.as_bytes()))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(code)
}

pub(super) async fn first_admin(
    State(web): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    form: Form<Credentials>,
) -> Result<Response, ApiError> {
    let (Json(form), store, file) = (form?, web.store(), web.daemon.data.join(CODE_FILE));
    let digest = |code: &str| {
        let digits = code.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        (!digits.is_empty()).then(|| Sha256::digest(digits.to_lowercase()))
    };
    let code = tokio::fs::read_to_string(&file).await.unwrap_or_default();
    let is_right = digest(&code).is_some_and(|code| digest(&form.code) == Some(code));
    if !is_right || store.run(|store| store.has_admin()).await? {
        return Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "that is not the set-up code, or it has been used",
        ));
    }
    let hash = login::hash_password(&form.password).await?;
    let add = move |store: &tipring_store::Store| {
        let account = store.add_account(&form.name, Role::Admin, &hash, None)?;
        fs::remove_file(file).context("cannot use up the set-up code")?;
        anyhow::Ok(account)
    };
    Ok(start_session(&web, peer, &headers, store.run(add).await?))
}
