//! What is known of a verb without running it: its exits, its templates, and the variables that it sets.

use super::condition::Condition;
use super::node::{Exit, Verb};
use super::template::{Template, Text};
use super::verbs::{Assignments, Edge, Fields, Say};
use super::yaml::Located;
use tipring_language::Intent;

fn templates_of(assignments: &Assignments) -> impl Iterator<Item = &Template> {
    assignments.0.values().flat_map(|data| data.templates())
}

impl Verb {
    /// The exits that it can leave by. Any node may also have `parallel`.
    pub fn exits(&self) -> &'static [Exit] {
        use Exit::*;
        match self {
            Verb::Collect(_) => &[Next, NoInput, NoMatch],
            Verb::Converse(_) | Verb::Directory(_) => &[Next, NoInput, NotFound],
            Verb::Transfer(_) => &[Busy, NoAnswer, Failed],
            Verb::Approve(_) => &[Next, Refused, NoAnswer, Failed],
            Verb::Record(_) => &[Next, Refused],
            Verb::Lookup(_) => &[Next, NotFound, Failed],
            Verb::Answer(_) => &[Next, NotFound],
            Verb::Handover(_) => &[Failed],
            Verb::Hangup(_) => &[],
            _ if self.is_external_action()
                || matches!(self, Verb::Message(_) | Verb::Include(_) | Verb::Staff(_)) =>
            {
                &[Next, Failed]
            }
            _ => &[Next],
        }
    }

    /// Whether it sends or starts something that the call can go on without.
    pub(super) fn is_external_action(&self) -> bool {
        use Verb::*;
        matches!(
            self,
            Request(_) | Tool(_) | Mcp(_) | Sms(_) | Email(_) | Notify(_) | Write(_) | Run(_)
        )
    }

    /// Whether it cannot run in the background, or after the call.
    pub(super) fn needs_caller(&self) -> bool {
        use Verb::*;
        matches!(
            self,
            Collect(_)
                | Directory(_)
                | Message(_)
                | Transfer(_)
                | Converse(_)
                | Staff(_)
                | StaffAction(_)
                | Press(_)
                | Record(_)
                | Answer(_)
        )
    }

    /// Whether it only moves on, or changes variables.
    pub(super) fn is_silent(&self) -> bool {
        use Verb::*;
        matches!(
            self,
            GoTo | Branch(_)
                | Set(_)
                | Append(_)
                | Increment(_)
                | Delete(_)
                | Language(_)
                | Lookup(_)
        )
    }

    /// Whether it waits on the caller, or chooses where the call goes, and so cannot be a side action.
    pub(super) fn controls_call(&self) -> bool {
        use Verb::*;
        match self {
            Record(record) => record.consent.is_some(),
            other => matches!(
                other,
                GoTo | Branch(_)
                    | Collect(_)
                    | Directory(_)
                    | Message(_)
                    | Transfer(_)
                    | Hangup(_)
                    | Converse(_)
                    | Approve(_)
                    | Handover(_)
                    | Staff(_)
            ),
        }
    }

    pub(super) fn edges(&self) -> &[Located<Edge>] {
        match self {
            Verb::Branch(edges) => edges,
            Verb::Converse(converse) => &converse.exits,
            _ => &[],
        }
    }

    /// The comparisons and intents on its edges.
    pub(super) fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.edges()
            .iter()
            .filter_map(|edge| edge.when.as_ref())
            .flat_map(Condition::leaves)
    }

    /// The intents that compete on its edges.
    pub(super) fn intents(&self) -> Vec<Intent> {
        let intents = self.conditions().filter_map(|condition| match condition {
            Condition::Intent(intent) => Some(intent.clone()),
            _ => None,
        });
        Vec::from_iter(indexmap::IndexSet::<_>::from_iter(intents))
    }

    /// Its own line, or its filler.
    pub(super) fn say(&self) -> Option<&Say> {
        match self {
            Verb::Say(say) => Some(say),
            Verb::Request(request) => request.filler.as_deref(),
            Verb::Tool(tool) | Verb::Mcp(tool) => tool.filler.as_deref(),
            Verb::Approve(approve) => approve.filler.as_deref(),
            _ => None,
        }
    }

    /// The fields that it extracts from the caller's words.
    pub(super) fn fields(&self) -> Option<&Fields> {
        match self {
            Verb::Extract(fields) => Some(fields),
            Verb::Tool(tool) | Verb::Mcp(tool) => Some(&tool.fill).filter(|fill| !fill.is_empty()),
            _ => None,
        }
    }

    /// Whether the language model writes any of its text.
    pub(super) fn generates(&self) -> bool {
        matches!(self, Verb::Answer(answer) if answer.reword)
            || self.say().is_some_and(|say| say.generate.is_some())
    }

    /// The other flow that it names.
    pub(super) fn flow(&self) -> Option<&str> {
        match self {
            Verb::Run(run) => Some(&run.flow),
            Verb::Handover(name) | Verb::Include(name) => Some(name),
            _ => None,
        }
    }

    /// What it may speak word for word.
    pub(super) fn verbatim_texts(&self) -> Vec<&Text> {
        let texts = match self {
            Verb::Collect(collect) => [&collect.prompt, &None],
            Verb::Directory(find) => [&find.prompt, &None],
            Verb::Message(message) => [&message.prompt, &None],
            Verb::Staff(staff) => [&staff.prompt, &None],
            Verb::Hangup(hangup) => [&hangup.say, &None],
            Verb::Record(record) => [&record.consent, &None],
            other => other
                .say()
                .map_or([&None; 2], |say| [&say.text, &say.otherwise]),
        };
        texts.into_iter().flatten().collect()
    }

    /// The templates that reach a person or a model, where a secret is masked.
    pub(super) fn masked_templates(&self) -> Vec<&Template> {
        let mut texts = self
            .say()
            .map_or_else(|| self.verbatim_texts(), |say| say.texts().collect());
        let mut templates = Vec::new();
        match self {
            Verb::Steer(text) => texts.push(text),
            Verb::Sms(sms) => texts.push(&sms.text),
            Verb::Email(email) => texts.extend([&email.subject, &email.text]),
            Verb::Approve(approve) => texts.push(&approve.question),
            Verb::Converse(converse) => texts.extend(&converse.persona),
            Verb::Notify(notify) => {
                texts.push(&notify.text);
                templates.extend(templates_of(&notify.fields));
            }
            Verb::Message(message) => templates.extend(&message.recipient),
            Verb::Answer(answer) => templates.extend(&answer.query),
            Verb::Write(write) => templates.extend(write.values.values()),
            _ => {}
        }
        templates.extend(texts.into_iter().flat_map(Text::templates));
        templates
    }

    /// The other templates, whose values are used as they are.
    pub(super) fn input_templates(&self) -> Vec<&Template> {
        match self {
            Verb::Set(values) | Verb::Append(values) | Verb::Increment(values) => {
                templates_of(values).collect()
            }
            Verb::Tool(tool) | Verb::Mcp(tool) => templates_of(&tool.with).collect(),
            Verb::Run(run) => templates_of(&run.with).collect(),
            Verb::Request(request) => request.templates(),
            Verb::Transfer(transfer) => vec![&transfer.to],
            Verb::Press(keys) => vec![keys],
            Verb::Sms(sms) => sms.to.iter().collect(),
            Verb::Email(email) => email.to.iter().collect(),
            Verb::Lookup(lookup) => lookup.filter.values().collect(),
            Verb::Write(write) => write.filter.values().collect(),
            _ => {
                let compared = self.conditions().filter_map(|condition| match condition {
                    Condition::Compare { var, test } => Some([Some(var), test.operand()]),
                    _ => None,
                });
                compared.flatten().flatten().collect()
            }
        }
    }

    /// The variables that it may set.
    pub(super) fn writes(&self) -> Vec<String> {
        let (into, suffixes): (_, &[&str]) = match self {
            Verb::Set(values) | Verb::Append(values) | Verb::Increment(values) => {
                return values.0.keys().map(|name| name.0.clone()).collect();
            }
            Verb::StaffAction(_) => {
                return ["call.new_messages", "call.opening", "call.sooner"]
                    .map(String::from)
                    .into();
            }
            Verb::Extract(fields) => return fields.keys().map(|name| name.0.clone()).collect(),
            Verb::Collect(collect) => (Some(&collect.into), &[""]),
            Verb::Directory(find) => (Some(&find.into), &[""]),
            Verb::Message(message) => (message.into.as_ref(), &[""]),
            Verb::Lookup(lookup) => (Some(&lookup.into), &["", "_rows"]),
            Verb::Request(request) => (request.into.as_ref(), &["", "_status", "_error"]),
            Verb::Tool(tool) | Verb::Mcp(tool) => (tool.into.as_ref(), &["", "_status", "_error"]),
            _ => (None, &[]),
        };
        into.iter()
            .flat_map(|name| {
                suffixes
                    .iter()
                    .map(move |suffix| format!("{}{suffix}", name.0))
            })
            .collect()
    }
}
