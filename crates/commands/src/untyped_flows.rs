//! The commands for flows and lines that have no reply types yet.
#![allow(unused_imports)]

use serde_json::Value;

use crate::untyped_office::untyped;
use crate::*;

pub(crate) type Chat = Value;
pub(crate) type Decode = Value;
pub(crate) type Init = Value;
pub(crate) type Say = Value;

untyped!(connections::ConnectionsCommand, |it| it.access(), await);
untyped!(flows::FlowCommand, |it| it.access(), await);
untyped!(knowledge::KnowledgeCommand, |_| Access::Admin, await);
untyped!(line::LineCommand, |it| it.access(), await);
untyped!(routes::RouteCommand, |_| Access::Admin, await);
untyped!(tables::TablesCommand, |_| Access::Admin, await);
