//! Lists the connections, tables and other flows that a flow relies on, so that they can be checked against the site.

use super::steps::authored_nodes;
use super::{Fault, Severity, is_blank};
use crate::document::Flow;
use crate::node::{Exit, Verb};
use crate::template::Template;
use crate::verbs::Request;
use crate::yaml::Position;

/// What a step sends through a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConnectionUse {
    Request,
    Tool,
    Sms,
    Email,
    Notice,
}

/// Something outside a flow.
#[derive(Debug)]
pub enum Resource<'a> {
    Flow(&'a str),
    /// A table that is read, with the columns that are searched.
    Table(&'a str, Vec<&'a str>),
    /// A table that is written to, with the columns that are made if they are missing.
    WrittenTable(&'a str, Vec<&'a str>),
    /// With no name, the site's one connection of its kind.
    Connection(ConnectionUse, Option<&'a str>),
    /// The request's address, unless it is under a connection, and its headers' names.
    Request(Option<&'a Template>, Vec<&'a str>),
    Mailbox(&'a str),
}

/// One step's use of a resource.
#[derive(Debug)]
pub struct ResourceUse<'a> {
    pub resource: Resource<'a>,
    /// Whether the call has somewhere to go if the step fails.
    pub has_failure_path: bool,
    /// Whether its author has given the step a `failed` exit of its own.
    pub expects_failure: bool,
    /// Whether a call may have written to a table on its way to the step.
    pub may_follow_write: bool,
    node: Option<&'a str>,
    position: Position,
}

impl ResourceUse<'_> {
    pub fn fault(&self, severity: Severity, message: String) -> Fault {
        Fault {
            severity,
            node: self.node.map(str::to_owned),
            position: self.position,
            message,
        }
    }
}

fn request_resources<'a>(request: &'a Request, via: Option<&'a str>) -> Vec<Resource<'a>> {
    let via = via.or(request.via.as_deref());
    let url = Some(&request.url).filter(|url| via.is_none() && !is_blank(url.source()));
    let headers = request.headers.keys().map(String::as_str);
    let headers = headers.filter(|name| !is_blank(name)).collect();
    let connection = via.map(|via| Resource::Connection(ConnectionUse::Request, Some(via)));
    Vec::from_iter(
        connection
            .into_iter()
            .chain([Resource::Request(url, headers)]),
    )
}

impl Flow {
    /// Every use of a resource. Blank names are left out, since [`super::check_steps`] reports them.
    pub fn uses(&self) -> Vec<ResourceUse<'_>> {
        let mut uses = Vec::new();
        let after_write = self.may_follow(|verb| matches!(verb, Verb::Write(_)));
        for (index, node) in authored_nodes(self) {
            let is_side = index.is_none_or(|index| !std::ptr::eq(&self.nodes[index], node));
            let falls_back = (self.fallback.iter()).any(|link| self.index_of(link) != index);
            let resources = self.resources(&node.verb).into_iter();
            let named = resources.filter(|resource| match resource {
                Resource::Flow(name)
                | Resource::Table(name, _)
                | Resource::WrittenTable(name, _)
                | Resource::Connection(_, Some(name))
                | Resource::Mailbox(name) => !is_blank(name),
                Resource::Connection(_, None) | Resource::Request(..) => true,
            });
            uses.extend(named.map(|resource| ResourceUse {
                resource,
                has_failure_path: is_side || falls_back || node.link(Exit::Failed).is_some(),
                expects_failure: node.exits.iter().any(|(exit, _)| *exit == Exit::Failed),
                may_follow_write: index.is_some_and(|index| after_write[index] == Some(true)),
                node: index.map(|index| self.id(index)),
                position: node.position,
            }));
        }
        uses
    }

    fn resources<'a>(&'a self, verb: &'a Verb) -> Vec<Resource<'a>> {
        let connection = |kind, via: &'a Option<String>| Resource::Connection(kind, via.as_deref());
        match verb {
            Verb::Run(_) | Verb::Handover(_) | Verb::Include(_) => {
                verb.flow().map(Resource::Flow).into_iter().collect()
            }
            Verb::Lookup(lookup) => {
                let columns = lookup.filter.keys().map(String::as_str).collect();
                vec![Resource::Table(&lookup.table, columns)]
            }
            Verb::Write(write) => {
                let columns = write.filter.keys().chain(write.values.keys());
                vec![Resource::WrittenTable(
                    &write.table,
                    columns.map(String::as_str).collect(),
                )]
            }
            Verb::Request(request) => request_resources(request, None),
            Verb::Tool(tool) => (self.definition(&tool.name).into_iter())
                .flat_map(|definition| request_resources(&definition.request, tool.via.as_deref()))
                .collect(),
            Verb::Mcp(tool) => vec![connection(ConnectionUse::Tool, &tool.via)],
            Verb::Sms(sms) => vec![connection(ConnectionUse::Sms, &sms.via)],
            Verb::Notify(notify) => vec![connection(ConnectionUse::Notice, &notify.via)],
            Verb::Email(email) => (email.to.iter().filter_map(Template::literal))
                .map(Resource::Mailbox)
                .chain([connection(ConnectionUse::Email, &email.via)])
                .collect(),
            Verb::GoTo
            | Verb::StaffAction(_)
            | Verb::Say(_)
            | Verb::Collect(_)
            | Verb::Branch(_)
            | Verb::Message(_)
            | Verb::Transfer(_)
            | Verb::Directory(_)
            | Verb::Hangup(_)
            | Verb::Press(_)
            | Verb::Record(_)
            | Verb::Language(_)
            | Verb::Set(_)
            | Verb::Append(_)
            | Verb::Increment(_)
            | Verb::Delete(_)
            | Verb::Answer(_)
            | Verb::Converse(_)
            | Verb::Extract(_)
            | Verb::Steer(_)
            | Verb::Approve(_)
            | Verb::Staff(_) => Vec::new(),
        }
    }
}
