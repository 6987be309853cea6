//! The two endpoints that run a command: `/api/run` for a command line, and `/api/command` for a page's typed request.

use std::time::Duration;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::Query;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use clap::{FromArgMatches, Subcommand};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tipring_commands::{Access, Command, CommandError, RunningSite, TypedRequest};

use crate::api_error::ApiError;
use crate::auth::Client;
use crate::capture::{self, Captured, Files};

const MAX_BODY_BYTES: usize = 32 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunBody {
    command: Vec<String>,
    #[serde(default)]
    files: Files,
}

#[derive(Deserialize)]
struct TypedBody {
    #[serde(flatten)]
    request: TypedRequest,
    #[serde(default)]
    files: Files,
}

#[derive(Deserialize)]
pub(crate) struct FileQuery {
    /// The response is to be this file, which the command writes.
    file: Option<String>,
}

/// The body is JSON, or a command as it would be typed.
pub(crate) async fn command_line(
    client: Client,
    Query(query): Query<FileQuery>,
    body: Body,
) -> Result<Response, ApiError> {
    on_own_thread(client, body, move |site, body, access| {
        let RunBody { command, files } = match body.trim_start().starts_with('{') {
            true => parse_json(body)?,
            false => RunBody {
                command: shlex::split(body).ok_or(bad_request("a quotation mark is not closed"))?,
                files: Files::new(),
            },
        };
        let words = ["tipring", "--json"].map(str::to_owned).into_iter();
        let captured = match (site.command_tree)().try_get_matches_from(words.chain(command)) {
            Err(error) if error.use_stderr() => return Err(bad_request(error.render())),
            Err(help) => Captured::note(help.render().to_string()),
            Ok(matches)
                if matches
                    .subcommand_name()
                    .is_some_and(Command::has_subcommand) =>
            {
                let command = Command::from_arg_matches(&matches).map_err(bad_request)?;
                capture::run(site, command, files, access, false)?
            }
            Ok(_) => return Err(CommandError::needs(Access::Shell).into()),
        };
        respond(captured, query.file)
    })
    .await
}

/// Notes come apart from the items, so that every item has the command's reply type.
pub(crate) async fn typed_request(
    client: Client,
    Query(query): Query<FileQuery>,
    body: Body,
) -> Result<Response, (StatusCode, Json<CommandError>)> {
    let response = on_own_thread(client, body, move |site, body, access| {
        let TypedBody { request, files } = parse_json(body)?;
        let command = request.parse(&mut Command::tree())?;
        let captured = capture::run(site, command, files, access, true)?;
        respond(captured, query.file)
    });
    response.await.map_err(|it| (it.status, Json(it.error)))
}

/// Authenticates, reads the body, and does the work on a thread, since commands block on the store.
/// The work keeps its slot even if the client leaves.
async fn on_own_thread(
    client: Client,
    body: Body,
    work: impl FnOnce(&RunningSite, &str, Access) -> Result<Response, ApiError> + Send + 'static,
) -> Result<Response, ApiError> {
    let role = client.role().await?;
    let too_large = || {
        let text = format!("the limit for a request is {} MiB", MAX_BODY_BYTES >> 20);
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, text)
    };
    if client.header(header::CONTENT_LENGTH).parse().ok() > Some(MAX_BODY_BYTES) {
        return Err(too_large());
    }
    let body = tokio::time::timeout(BODY_TIMEOUT, to_bytes(body, MAX_BODY_BYTES))
        .await
        .map_err(|_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the request came too slowly"))?
        .map_err(|_| too_large())?;
    let slot = client.server.command_slots.clone().acquire_owned().await;
    let done = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        let text = str::from_utf8(&body).map_err(|_| bad_request("the body is not UTF-8"))?;
        work(&client.server.site, text, role.into())
    });
    done.await
        .map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
}

fn bad_request(text: impl std::fmt::Display) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, text)
}

fn parse_json<T: DeserializeOwned>(body: &str) -> Result<T, ApiError> {
    serde_json::from_str(body).map_err(|error| bad_request(format!("bad JSON: {error}")))
}

fn respond(mut captured: Captured, file: Option<String>) -> Result<Response, ApiError> {
    if let Some(name) = file.filter(|_| captured.passed) {
        let bytes = captured.files.remove(&name).ok_or_else(|| {
            let text = format!("the command wrote no file `{name}`");
            ApiError::new(StatusCode::NOT_FOUND, text)
        })?;
        return Ok(bytes.into_response());
    }
    let (passed, files) = (captured.passed, json!(capture::encode(captured.files)));
    let status = match passed {
        true => StatusCode::OK,
        false => StatusCode::UNPROCESSABLE_ENTITY,
    };
    // Each line is already JSON.
    let items = captured.json_lines.trim_end().replace('\n', ",");
    let notes = captured.notes.map(|it| format!(",\"notes\":{}", json!(it)));
    let notes = notes.unwrap_or_default();
    let body = format!("{{\"passed\":{passed},\"items\":[{items}],\"files\":{files}{notes}}}\n");
    Ok((status, [(header::CONTENT_TYPE, "application/json")], body).into_response())
}
