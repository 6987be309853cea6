//! What all commands are built on: dispatch, access, errors, input and output, and typed requests.

pub mod access;
pub mod dispatch;
pub mod error;
pub mod output;
#[cfg(test)]
pub mod page_types;
pub mod remote;
pub mod site_data;
pub mod typed_request;
