//! `POST /api/run`: one command, with its files.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::api_error::ApiError;
use super::{Server, auth, guard};
use crate::{CommandOutput, RemoteCommand};

const MAX_BODY_BYTES: usize = 32 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunBody {
    command: Vec<String>,
    /// In base64.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub(super) struct FileQuery {
    /// The reply is to be this file, which the command writes.
    file: Option<String>,
}

pub(super) async fn run(
    State(web): State<Arc<Server>>,
    Query(wanted): Query<FileQuery>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, ApiError> {
    let role = auth::role(&web, &headers).await?;
    let too_large = || {
        let text = format!("the limit for a request is {} MiB", MAX_BODY_BYTES >> 20);
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, text)
    };
    let length =
        guard::header_text(&headers, header::CONTENT_LENGTH).and_then(|it| it.parse().ok());
    if length > Some(MAX_BODY_BYTES) {
        return Err(too_large());
    }
    let body = tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, MAX_BODY_BYTES))
        .await
        .map_err(|_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the request came too slowly"))?
        .map_err(|_| too_large())?;
    // A task of its own keeps its turn even if the client leaves, and keeps large files off the calls' threads.
    let work = tokio::spawn(async move {
        let _turn = web.command_slots.acquire().await;
        let order = tokio::task::block_in_place(move || order(&body))
            .map_err(|text| ApiError::new(StatusCode::BAD_REQUEST, text))?;
        let reply = web.daemon.run(order, role.into()).await?;
        tokio::task::block_in_place(|| respond(reply, wanted.file))
    });
    work.await
        .map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
}

/// The body is JSON, or a command as it would be typed.
fn order(body: &[u8]) -> Result<RemoteCommand, String> {
    let text = str::from_utf8(body).map_err(|_| "the body is not UTF-8")?;
    let RunBody { command, files } = match text.trim_start().starts_with('{') {
        true => serde_json::from_str(text).map_err(|error| format!("bad JSON: {error}"))?,
        false => RunBody {
            command: shlex::split(text).ok_or("a quotation mark is not closed")?,
            files: BTreeMap::new(),
        },
    };
    let decode = |(name, text): (String, String)| match BASE64_STANDARD.decode(text) {
        Ok(bytes) => Ok((name, bytes)),
        Err(_) => Err(format!("the file `{name}` is not in base64")),
    };
    Ok(RemoteCommand {
        arguments: ["--json".to_owned()].into_iter().chain(command).collect(),
        files: files.into_iter().map(decode).collect::<Result<_, _>>()?,
    })
}

fn respond(mut reply: CommandOutput, file: Option<String>) -> Result<Response, ApiError> {
    if let Some(name) = file.filter(|_| reply.passed) {
        let bytes = reply.files.remove(&name).ok_or_else(|| {
            let text = format!("the command wrote no file `{name}`");
            ApiError::new(StatusCode::NOT_FOUND, text)
        })?;
        return Ok(bytes.into_response());
    }
    // Each line is already JSON, except in help.
    let is_json = |line| serde_json::from_str::<IgnoredAny>(line).is_ok();
    let items = match reply.output.lines().all(is_json) {
        true => reply.output.trim_end().replace('\n', ","),
        false => json!({ "note": reply.output }).to_string(),
    };
    let files = reply.files.into_iter();
    let files: BTreeMap<_, _> = files
        .map(|(name, bytes)| (name, BASE64_STANDARD.encode(bytes)))
        .collect();
    let (passed, files) = (reply.passed, json!(files));
    let status = match passed {
        true => StatusCode::OK,
        false => StatusCode::UNPROCESSABLE_ENTITY,
    };
    let body = format!("{{\"passed\":{passed},\"items\":[{items}],\"files\":{files}}}\n");
    Ok((status, [(header::CONTENT_TYPE, "application/json")], body).into_response())
}
