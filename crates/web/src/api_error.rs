//! An error as the API gives it: a status, and `{ "error": … }`.

use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use tipring_commands::login::LoginRefusal;
use tipring_commands::{CommandError, CommandErrorKind};
use tipring_store::StoreError;

pub(crate) struct ApiError {
    pub status: StatusCode,
    pub error: CommandError,
    retry_after_s: Option<u64>,
}

impl ApiError {
    pub fn new(status: StatusCode, text: impl Display) -> ApiError {
        let kind = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => CommandErrorKind::Forbidden,
            StatusCode::INTERNAL_SERVER_ERROR => CommandErrorKind::Internal,
            _ => CommandErrorKind::Invalid,
        };
        ApiError {
            status,
            ..CommandError::new(kind, text).into()
        }
    }
}

impl From<CommandError> for ApiError {
    fn from(error: CommandError) -> ApiError {
        let status = match error.kind {
            CommandErrorKind::Invalid => StatusCode::BAD_REQUEST,
            CommandErrorKind::Forbidden => StatusCode::FORBIDDEN,
            CommandErrorKind::Refused => StatusCode::UNPROCESSABLE_ENTITY,
            CommandErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        ApiError {
            status,
            error,
            retry_after_s: None,
        }
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> ApiError {
        match error.downcast_ref() {
            Some(LoginRefusal::Wrong) => ApiError::new(StatusCode::UNAUTHORIZED, error),
            Some(LoginRefusal::Wait(wait)) => ApiError {
                retry_after_s: Some(wait.as_secs() + 1),
                ..ApiError::new(StatusCode::TOO_MANY_REQUESTS, error)
            },
            None => CommandError::from(error).into(),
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
        let body = Json(json!({ "error": self.error.to_string().trim_end() }));
        (self.status, retry, challenge, body).into_response()
    }
}
