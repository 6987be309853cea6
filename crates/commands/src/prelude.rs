//! What nearly every command's file imports.

pub(crate) use anyhow::{Context, Result, anyhow, bail, ensure};
pub(crate) use clap::{Args, Subcommand};
pub(crate) use schemars::JsonSchema;
pub(crate) use serde::Serialize;

pub(crate) use crate::framework::dispatch::handlers;
pub(crate) use crate::framework::error::advised;
pub(crate) use crate::{Access, CommandError, CommandIo, Output, SiteData, Text};
