//! A command's error as a type: its kind, a message fit for a browser, and the field at fault.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;
use tipring_connect::ConnectError;
use tipring_store::StoreError;

use super::access::Access;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CommandErrorKind {
    /// The request is not a command, or an argument does not parse.
    Invalid,
    /// The sender lacks the access.
    Forbidden,
    /// The command understood the request, and will not carry it out.
    Refused,
    /// It failed through no fault of the sender's.
    Internal,
}

/// Pages get it serialised. The shell, the serial console and `/api/run` display it.
#[derive(Clone, Debug, Serialize, JsonSchema, thiserror::Error)]
#[error("{command_line_text}")]
pub struct CommandError {
    pub kind: CommandErrorKind,
    pub message: String,
    /// The request's field at fault.
    pub field: Option<String>,
    /// The message, with any advice about commands and flags.
    #[serde(skip)]
    command_line_text: String,
}

/// A refusal, with advice that only a command line shows.
pub fn advised(message: impl Display, advice: impl Display) -> CommandError {
    CommandError::new(CommandErrorKind::Refused, message).advice(advice)
}

impl CommandError {
    pub fn new(kind: CommandErrorKind, message: impl Display) -> CommandError {
        let message = format!("{message:#}");
        CommandError {
            kind,
            command_line_text: message.clone(),
            message,
            field: None,
        }
    }

    /// Refuses the value of one field.
    pub fn at(field: &str, message: impl Display) -> CommandError {
        CommandError::new(CommandErrorKind::Refused, message).with_field(field)
    }

    pub fn needs(access: Access) -> CommandError {
        let message = match access {
            Access::Shell => "this command runs only in the box's own shell",
            _ => "only an administrator may do this",
        };
        CommandError::new(CommandErrorKind::Forbidden, message)
    }

    pub fn with_field(mut self, field: &str) -> CommandError {
        self.field = Some(field.to_owned());
        self
    }

    pub fn advice(mut self, advice: impl Display) -> CommandError {
        self.command_line_text += &format!("; {advice}");
        self
    }

    /// For a message that a command line words with a flag.
    pub fn on_command_line(mut self, text: impl Display) -> CommandError {
        self.command_line_text = text.to_string();
        self
    }

    pub fn map_text(mut self, change: impl Fn(&str) -> String) -> CommandError {
        self.message = change(&self.message);
        self.command_line_text = change(&self.command_line_text);
        self
    }

    /// The error itself, or that of a lower crate if its type tells more than its text.
    fn typed_cause(error: &anyhow::Error) -> Option<CommandError> {
        error.downcast_ref().cloned().or_else(|| {
            Some(match (error.downcast_ref(), error.downcast_ref()) {
                (Some(StoreError::Advised { message, advice }), _)
                | (_, Some(ConnectError::Store(StoreError::Advised { message, advice }))) => {
                    advised(message, advice)
                }
                (Some(other), _) if !other.is_refusal() => {
                    CommandError::new(CommandErrorKind::Internal, other)
                }
                (
                    _,
                    Some(ConnectError::Field {
                        field,
                        message,
                        command_line_text,
                    }),
                ) => CommandError::at(field, message).on_command_line(command_line_text),
                _ => return None,
            })
        })
    }
}

impl From<anyhow::Error> for CommandError {
    fn from(error: anyhow::Error) -> CommandError {
        let whole = CommandError::new(CommandErrorKind::Refused, &error);
        let Some(cause) = CommandError::typed_cause(&error) else {
            return whole;
        };
        // Both wordings keep the context around the cause.
        CommandError {
            message: (whole.message).replacen(&cause.command_line_text, &cause.message, 1),
            command_line_text: whole.command_line_text,
            ..cause
        }
    }
}
