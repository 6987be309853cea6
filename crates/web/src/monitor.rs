//! `/health` and `/metrics`, for monitoring systems.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use serde_json::json;

use crate::api_error::ApiError;
use crate::{Server, auth};

/// Open to anyone, so it gives only counts.
pub(crate) async fn health(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let lines = server.site.daemon.lines();
    let up = lines.iter().filter(|(_, is_up)| *is_up).count();
    let status = match up > 0 && up == lines.len() {
        true => StatusCode::OK,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    let alarms = server.services().alarms.borrow().len();
    (
        status,
        Json(json!({ "lines": lines.len(), "lines_up": up, "alarms": alarms })),
    )
}

pub(crate) async fn metrics(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, ApiError> {
    auth::role(&server, &headers).await?;
    let text = tokio::task::block_in_place(|| server.site.daemon.metrics(&server.site.folder));
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text))
}
