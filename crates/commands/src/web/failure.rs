//! An error as the API gives it: a status, and `{ "error": … }`.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::remote::{Broken, Misused};
use crate::{Forbidden, Refusal};
use tipring_store::StoreError;

pub(super) struct Failure {
    status: StatusCode,
    text: String,
    retry_after_s: Option<u64>,
}

impl Failure {
    pub fn new(status: StatusCode, text: impl ToString) -> Failure {
        Failure {
            status,
            text: text.to_string(),
            retry_after_s: None,
        }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Failure {
        let (status, retry_after_s) = match error.downcast_ref() {
            Some(Refusal::Wrong) => (StatusCode::UNAUTHORIZED, None),
            Some(Refusal::Wait(wait)) => (StatusCode::TOO_MANY_REQUESTS, Some(wait.as_secs() + 1)),
            None if error.is::<Forbidden>() => (StatusCode::FORBIDDEN, None),
            None if error.is::<Misused>() => (StatusCode::BAD_REQUEST, None),
            None if Broken::is_behind(&error) => (StatusCode::INTERNAL_SERVER_ERROR, None),
            None => (StatusCode::UNPROCESSABLE_ENTITY, None),
        };
        Failure {
            status,
            text: format!("{error:#}"),
            retry_after_s,
        }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Failure {
        anyhow::Error::from(error).into()
    }
}

impl From<JsonRejection> for Failure {
    fn from(rejection: JsonRejection) -> Failure {
        Failure::new(rejection.status(), rejection.body_text())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let retry = (self.retry_after_s).map(|seconds| [(header::RETRY_AFTER, seconds)]);
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let body = Json(json!({ "error": self.text.trim_end() }));
        (self.status, retry, challenge, body).into_response()
    }
}
