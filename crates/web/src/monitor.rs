//! `/health` and `/metrics`, for monitoring systems.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde_json::json;

use crate::api_error::ApiError;
use crate::auth::Client;

/// Open to anyone, so it gives only counts.
pub(crate) async fn health(client: Client) -> impl IntoResponse {
    let lines = client.server.site.daemon.lines();
    let up = lines.iter().filter(|(_, is_up)| *is_up).count();
    let status = match up > 0 && up == lines.len() {
        true => StatusCode::OK,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    let alarms = client.server.site.services().alarms.borrow().len();
    let counts = json!({ "lines": lines.len(), "lines_up": up, "alarms": alarms });
    (status, Json(counts))
}

pub(crate) async fn metrics(client: Client) -> Result<impl IntoResponse, ApiError> {
    client.role().await?;
    let site = &client.server.site;
    let text = tokio::task::block_in_place(|| site.daemon.metrics(&site.folder));
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text))
}
