//! The endpoints for logging in and out and for passwords, and the authentication of each request.

use std::fs;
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

use crate::api_error::ApiError;
use crate::{Peer, Server, guard};
use tipring_commands::login::{self, LoginSource};
use tipring_commands::web_console::SETUP_CODE_FILE;
use tipring_store::{Account, Role};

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
async fn account(server: &Server, headers: &HeaderMap) -> Result<Option<Account>, ApiError> {
    let secret = session_secret(headers).unwrap_or_default();
    let Some(then) = server.sessions.resume(&secret, Instant::now()) else {
        return Ok(None);
    };
    let name = then.name;
    let now = server.store().run(move |it| it.find_account(&name)).await?;
    Ok(now.filter(|now| now.password_hash == then.password_hash))
}

fn unauthorized() -> ApiError {
    ApiError::new(
        StatusCode::UNAUTHORIZED,
        "log in, or send a valid token as `Authorization: Bearer …`",
    )
}

/// By token, or else by session.
pub(crate) async fn role(server: &Server, headers: &HeaderMap) -> Result<Role, ApiError> {
    let role = match guard::header_text(headers, header::AUTHORIZATION).map(|it| it.split_once(' '))
    {
        Some(Some((scheme, token))) if scheme.eq_ignore_ascii_case("bearer") => {
            let token = token.trim().to_owned();
            server.store().run(move |it| it.token_role(&token)).await?
        }
        _ => account(server, headers).await?.map(|account| account.role),
    };
    role.ok_or_else(unauthorized)
}

fn start_session(server: &Server, peer: Peer, headers: &HeaderMap, account: Account) -> Response {
    let body = Json(json!({ "user": account }));
    let secret = server.sessions.begin(account, Instant::now());
    let cookie = Cookie::build((cookie_name(headers), secret))
        .path("/api")
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(peer.is_secure);
    ([(header::SET_COOKIE, cookie.to_string())], body).into_response()
}

pub(crate) async fn current_user(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
) -> Result<Json<Value>, ApiError> {
    let has_admin = server.store().run(|store| store.has_admin()).await?;
    let user = account(&server, &headers).await?;
    Ok(Json(json!({ "user": user, "has_admin": has_admin })))
}

pub(crate) async fn log_in(
    State(server): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    form: Form<Credentials>,
) -> Result<Response, ApiError> {
    let (Json(form), store, source) = (form?, server.store(), LoginSource::Network(peer.address));
    let account = server
        .authenticator
        .log_in(&store, source, &form.name, &form.password);
    Ok(start_session(&server, peer, &headers, account.await?))
}

pub(crate) async fn log_out(State(server): State<Arc<Server>>, headers: HeaderMap) -> Json<Value> {
    let secret = session_secret(&headers).unwrap_or_default();
    server.sessions.end(&secret, Instant::now());
    Json(json!({ "user": null }))
}

/// One's own, which needs no administrator. Every other session of the account ends.
pub(crate) async fn change_password(
    State(server): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    form: Form<PasswordChange>,
) -> Result<Response, ApiError> {
    let name = account(&server, &headers)
        .await?
        .ok_or_else(unauthorized)?
        .name;
    let (Json(form), store, source) = (form?, server.store(), LoginSource::Network(peer.address));
    server
        .authenticator
        .log_in(&store, source, &name, &form.current)
        .await?;
    let hash = login::hash_password(&form.password).await?;
    let account = store.run(move |it| it.set_password(&name, &hash)).await?;
    Ok(start_session(&server, peer, &headers, account))
}

pub(crate) async fn first_admin(
    State(server): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    headers: HeaderMap,
    form: Form<Credentials>,
) -> Result<Response, ApiError> {
    let (Json(form), store, file) = (
        form?,
        server.store(),
        server.site.folder.join(SETUP_CODE_FILE),
    );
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
    Ok(start_session(
        &server,
        peer,
        &headers,
        store.run(add).await?,
    ))
}
