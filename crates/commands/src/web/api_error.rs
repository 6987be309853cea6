//! An error as the API gives it: a status, and `{ "error": … }`.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::remote::{Broken, Misused};
use crate::{Forbidden, LoginRefusal};
use tipring_store::StoreError;

pub(super) struct ApiError {
    status: StatusCode,
    text: String,
    retry_after_s: Option<u64>,
}

impl ApiError {
    pub fn new(status: StatusCode, text: impl ToString) -> ApiError {
        ApiError {
            status,
            text: text.to_string(),
            retry_after_s: None,
        }
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> ApiError {
        let (status, retry_after_s) = match error.downcast_ref() {
            Some(LoginRefusal::Wrong) => (StatusCode::UNAUTHORIZED, None),
            Some(LoginRefusal::Wait(wait)) => {
                (StatusCode::TOO_MANY_REQUESTS, Some(wait.as_secs() + 1))
            }
            None if error.is::<Forbidden>() => (StatusCode::FORBIDDEN, None),
            None if error.is::<Misused>() => (StatusCode::BAD_REQUEST, None),
            None if Broken::is_behind(&error) => (StatusCode::INTERNAL_SERVER_ERROR, None),
            None => (StatusCode::UNPROCESSABLE_ENTITY, None),
        };
        ApiError {
            status,
            text: format!("{error:#}"),
            retry_after_s,
        }
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> ApiError {
        anyhow::Error::from(error).into()
    }
}

impl From<JsonRejection> for ApiError {
    fn from(rejection: JsonRejection) -> ApiError {
        ApiError::new(rejection.status(), rejection.body_text())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let retry = (self.retry_after_s).map(|seconds| [(header::RETRY_AFTER, seconds)]);
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let body = Json(json!({ "error": self.text.trim_end() }));
        (self.status, retry, challenge, body).into_response()
    }
}
