//! What a monitor asks for.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use serde_json::json;

use super::api_error::ApiError;
use super::{Server, auth};

/// Open to anyone, so it gives only counts.
pub(super) async fn health(State(web): State<Arc<Server>>) -> impl IntoResponse {
    let lines = web.daemon.control.lines();
    let up = lines.iter().filter(|(_, is_up)| *is_up).count();
    let status = match up > 0 && up == lines.len() {
        true => StatusCode::OK,
        false => StatusCode::SERVICE_UNAVAILABLE,
    };
    let alarms = web.services().alarms.borrow().len();
    (
        status,
        Json(json!({ "lines": lines.len(), "lines_up": up, "alarms": alarms })),
    )
}

pub(super) async fn metrics(
    State(web): State<Arc<Server>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, ApiError> {
    auth::role(&web, &headers).await?;
    let text = tokio::task::block_in_place(|| web.daemon.control.metrics(&web.daemon.data));
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text))
}
