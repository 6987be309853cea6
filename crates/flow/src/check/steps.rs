//! Finds steps that load, but cannot work: something in them is blank, or can never be right.
//!
//! These stop a flow being saved, but not being opened. Each verb is destructured in full, so a new
//! verb or key does not compile until it is checked here.

use std::sync::Arc;

use super::conditions::condition_fault;
use super::{Checker, Fault, Severity, is_blank};
use crate::document::Flow;
use crate::node::{Exit, Node, Verb};
use crate::scalars::Span;
use crate::template::{Data, Template, Text};
use crate::verbs::*;
use crate::yaml::{Located, Position};
use tipring_language::{AnswerKind, Expect, Recognition, fold};

/// Every node and side action that the author wrote, with the index of the node that it is or belongs to.
pub(super) fn authored_nodes(
    flow: &Flow,
) -> impl Iterator<Item = (Option<usize>, &Located<Arc<Node>>)> {
    let nodes = (flow.nodes.values().enumerate()).filter(|(index, _)| !flow.is_hidden(*index));
    let nodes = nodes.flat_map(|(index, node)| {
        node.side_actions()
            .chain([node])
            .map(move |it| (Some(index), it))
    });
    let top_level = flow.top_level_actions().map(|side| (None, side));
    top_level.chain(nodes)
}

/// An error for each step that cannot run on any site.
pub fn check_steps(flow: &Flow) -> Vec<Fault> {
    let mut checker = Checker::new(flow, Severity::Error);
    for (index, node) in authored_nodes(flow) {
        checker.step(index, node.position).verb(&node.verb);
        let parallel = node.link(Exit::Parallel);
        if let Some((_, link)) = parallel
            && let Some(first) = flow.index_of(link)
        {
            let verb = &flow.nodes[first].verb;
            checker
                .step(index, link.position)
                .without_caller("parallel", verb);
        }
    }
    for definition in flow.requests.values() {
        (checker.step(None, definition.position)).request(&definition.request);
    }
    if let Some(after) = &flow.after_call {
        checker
            .step(None, flow.first_position())
            .fields(&after.fields);
        for side in &after.also {
            (checker.step(None, side.position)).without_caller("after_call", &side.verb);
        }
    }
    checker.finish()
}

impl<'a> Checker<'a> {
    fn step(&mut self, node: Option<usize>, position: Position) -> StepChecker<'_, 'a> {
        StepChecker {
            checker: self,
            node,
            position,
        }
    }
}

/// Checks one step, and reports its faults at that step's position.
struct StepChecker<'r, 'a> {
    checker: &'r mut Checker<'a>,
    node: Option<usize>,
    position: Position,
}

/// A field that must not be blank, if it is there.
trait MaybeBlank {
    fn has_blank(&self) -> bool;
}

impl MaybeBlank for String {
    fn has_blank(&self) -> bool {
        is_blank(self)
    }
}

impl MaybeBlank for Template {
    fn has_blank(&self) -> bool {
        is_blank(self.source())
    }
}

impl MaybeBlank for Text {
    fn has_blank(&self) -> bool {
        self.templates().into_iter().any(Template::has_blank)
    }
}

impl StepChecker<'_, '_> {
    fn fault_if(&mut self, is_faulty: bool, message: impl Into<String>) {
        if is_faulty {
            self.checker.add(self.node, self.position, message);
        }
    }

    fn required(&mut self, key: &str, value: &impl MaybeBlank) {
        self.fault_if(value.has_blank(), format!("`{key}` is blank; fill it in"));
    }

    fn optional(&mut self, key: &str, value: &Option<impl MaybeBlank>) {
        let message = format!("`{key}` is blank; fill it in, or remove it");
        self.fault_if(value.iter().any(MaybeBlank::has_blank), message);
    }

    fn each(&mut self, key: &str, items: &[impl MaybeBlank]) {
        let message = format!("`{key}` has a blank item; fill it in, or remove it");
        self.fault_if(items.iter().any(MaybeBlank::has_blank), message);
    }

    fn keys(&mut self, key: &str, pairs: &Pairs) {
        let message = format!("`{key}` has a value with no name");
        self.fault_if(pairs.keys().any(|name| is_blank(name)), message);
    }

    fn timeout(&mut self, timeout: &Option<Span>) {
        let is_zero = timeout.is_some_and(|span| span.ms == 0);
        self.fault_if(is_zero, "with a `timeout` of nothing, it always fails");
    }

    fn without_caller(&mut self, place: &str, verb: &Verb) {
        let message = format!("`{}` needs a caller, and `{place}` has none", verb.name());
        self.fault_if(verb.needs_caller(), message);
    }

    #[rustfmt::skip]
    fn verb(&mut self, verb: &Verb) {
        match verb {
            // These hold nothing that reading the flow has not checked.
            Verb::GoTo | Verb::StaffAction(_) | Verb::Language(_) => {}
            Verb::Say(say) => self.say(say),
            Verb::Collect(collect) => {
                let Collect {
                    prompt, choices, kind, into: _, input: _, length: _, max_length: _, starts_with: _, ends_with: _,
                    timeout: _, end_silence: _, retries: _, confirm: _, secret: _, prefer: _, gathers: _,
                } = &collect.0;
                self.optional("prompt", prompt);
                self.choices(choices, *kind);
            }
            Verb::Branch(edges) => {
                self.fault_if(edges.is_empty(), "the branch has no edges; add a condition");
                self.edges(edges);
            }
            Verb::Message(message) => {
                let Message { prompt, recipient, into: _, ask: _, has_asked: _ } = &message.0;
                self.optional("prompt", prompt);
                self.optional("for", recipient);
            }
            Verb::Transfer(transfer) => {
                let Transfer { to, mode: _ } = &transfer.0;
                self.required("to", to);
            }
            Verb::Directory(find) => {
                let Find { prompt, into: _, retries: _ } = &find.0;
                self.optional("prompt", prompt);
            }
            Verb::Hangup(hangup) => {
                let Hangup { say } = &hangup.0;
                self.optional("say", say);
            }
            Verb::Press(keys) => {
                self.required("press", keys);
                if let Some(Err(why)) = keys.literal().map(pressed_keys) {
                    self.fault_if(true, why);
                }
            }
            Verb::Record(record) => {
                let Record { consent, action: _ } = &record.0;
                self.optional("consent", consent);
            }
            Verb::Set(values) | Verb::Append(values) | Verb::Increment(values) => self.assignments(verb, values),
            Verb::Delete(names) => self.fault_if(names.0.is_empty(), "`delete` names no variable; add one"),
            Verb::Answer(answer) => {
                let Answer { query, count: _, reword: _, only_sure: _ } = &answer.0;
                self.optional("query", query);
            }
            Verb::Converse(converse) => {
                let Converse { greeting, persona, scope, refuse, gather, transfer, exits, reword: _ } = &converse.0;
                self.optional("greeting", greeting);
                self.optional("persona", persona);
                self.optional("scope", scope);
                self.optional("transfer", transfer);
                self.fields(gather);
                self.edges(exits);
                for Refusal { about, examples, say } in refuse.iter().map(|refusal| &refusal.0) {
                    self.required("about", about);
                    self.each("examples", examples);
                    self.optional("say", say);
                }
            }
            Verb::Extract(fields) => {
                self.fault_if(fields.is_empty(), "`extract` names no field; add one");
                self.fields(fields);
            }
            Verb::Steer(text) => self.required("steer", text),
            Verb::Request(request) => self.request(request),
            Verb::Tool(tool) | Verb::Mcp(tool) => {
                let Tool { name, fill, via, timeout, filler, with, into: _, wait: _ } = &tool.0;
                self.required("name", name);
                self.fields(fill);
                self.optional("via", via);
                self.timeout(timeout);
                self.filler(filler.as_deref());
                let definition = self.checker.flow.definition(name).filter(|_| matches!(verb, Verb::Tool(_)));
                for name in definition.iter().flat_map(|definition| &definition.needs) {
                    let is_blank = with.0.get(name).is_some_and(is_blank_data);
                    self.fault_if(is_blank, format!("`{}` is blank; fill it in", name.0));
                }
            }
            Verb::Sms(sms) => {
                let Sms { text, to, from, via } = &sms.0;
                self.required("text", text);
                self.optional("to", to);
                self.optional("from", from);
                self.optional("via", via);
            }
            Verb::Email(Email { to, subject, text, via }) => {
                self.each("to", to);
                self.required("subject", subject);
                self.required("text", text);
                self.optional("via", via);
            }
            Verb::Notify(notify) => {
                let Notify { text, via, fields: _ } = &notify.0;
                self.required("text", text);
                self.optional("via", via);
            }
            Verb::Lookup(Lookup { table, filter, into: _ }) => self.table(table, filter, &Pairs::new()),
            Verb::Write(Write { table, filter, values }) => {
                self.table(table, filter, values);
                // With `where`, a blank value empties a cell.
                let writes = values.values().any(|value| !filter.is_empty() || !value.has_blank());
                self.fault_if(!writes, "`values` has nothing to write; give a column and its value");
            }
            Verb::Approve(approve) => {
                let Approve { question, timeout, filler } = &approve.0;
                self.required("question", question);
                self.timeout(timeout);
                self.filler(filler.as_deref());
            }
            Verb::Run(run) => {
                let Run { flow, with: _ } = &run.0;
                self.required("flow", flow);
            }
            Verb::Handover(flow) | Verb::Include(flow) => {
                self.fault_if(is_blank(flow), format!("`{}` names no flow; choose one", verb.name()));
            }
            Verb::Staff(staff) => {
                let Staff { prompt } = &staff.0;
                self.optional("prompt", prompt);
            }
        }
    }

    #[rustfmt::skip]
    fn say(&mut self, say: &Say) {
        let Say { text, generate, otherwise, examples, greeting, interruptible: _, until_heard: _ } = say;
        // A greeting may be silent until staff give it words.
        if let (Some(text), None) = (text, greeting) {
            self.required("text", text);
        }
        self.optional("generate", generate);
        self.optional("otherwise", otherwise);
        self.each("examples", examples);
    }

    /// A blank filler is allowed: it has the caller wait in silence.
    fn filler(&mut self, filler: Option<&Say>) {
        if let Some(say) = filler.filter(|say| say.text.is_none()) {
            self.say(say);
        }
    }

    #[rustfmt::skip]
    fn request(&mut self, request: &Request) {
        let Request {
            url, headers, query, form, via, timeout, filler, method: _, json: _, body: _, read_only: _, into: _, wait: _,
        } = request;
        self.required("url", url);
        self.keys("headers", headers);
        self.keys("query", query);
        form.iter().for_each(|form| self.keys("form", form));
        self.optional("via", via);
        self.timeout(timeout);
        self.filler(filler.as_deref());
    }

    fn table(&mut self, table: &String, filter: &Pairs, values: &Pairs) {
        self.required("table", table);
        let names = (filter.keys().chain(values.keys())).chain((!is_blank(table)).then_some(table));
        for name in names.filter(|name| !fold(name).contains(char::is_alphanumeric)) {
            let message = format!("`{name}` cannot name a table or column; use letters or digits");
            self.fault_if(true, message);
        }
        for (column, value) in filter {
            let message = format!("`where` has a blank value for `{column}`, which matches no row");
            self.fault_if(value.has_blank(), message);
        }
    }

    fn assignments(&mut self, verb: &Verb, values: &Assignments) {
        let message = format!("`{}` names no variable; add one", verb.name());
        self.fault_if(values.0.is_empty(), message);
        for (name, data) in &values.0 {
            let (is_faulty, needs) = match verb {
                Verb::Append(_) => (is_blank_data(data), "a value"),
                Verb::Increment(_) => (!may_be_number(data), "a number"),
                _ => continue,
            };
            self.fault_if(is_faulty, format!("`{}` needs {needs} to add", name.0));
        }
    }

    #[rustfmt::skip]
    fn fields(&mut self, fields: &Fields) {
        for (name, field) in fields {
            let Field { about, prompt, choices, kind: _, prefer: _ } = &field.0;
            self.optional("about", about);
            self.optional("prompt", prompt);
            self.choices(choices, field.kind(name));
        }
    }

    fn choices(&mut self, choices: &[String], kind: AnswerKind) {
        self.each("choices", choices);
        if !matches!(
            kind,
            AnswerKind::Digits | AnswerKind::Number | AnswerKind::Phone
        ) {
            return;
        }
        let can_be_given = |choice: &&String| {
            let mut languages = self.checker.flow.languages().into_iter();
            !choice.contains(char::is_alphabetic)
                || languages.any(|code| {
                    let expect = Expect {
                        kind,
                        language: tipring_language::Language::new(code).unwrap_or_default(),
                        ..Expect::default()
                    };
                    expect.read(&Recognition::typed(choice)).value.is_some()
                })
        };
        if let Some(choice) = choices.iter().find(|choice| !can_be_given(choice)) {
            let message = format!("the answer is a number, so it can never be `{choice}`");
            self.fault_if(true, message);
        }
    }

    #[rustfmt::skip]
    fn edges(&mut self, edges: &[Located<Edge>]) {
        for (number, edge) in (1..).zip(edges) {
            let Edge { when, next: _, otherwise: _, also: _ } = &edge.value;
            if let Some(why) = when.as_ref().and_then(condition_fault) {
                self.checker.add(self.node, edge.position, format!("edge {number} {why}"));
            }
        }
    }
}

fn is_blank_data(data: &Data) -> bool {
    match data {
        Data::Constant(value) => value.is_null(),
        Data::Text(text) => text.has_blank(),
        Data::List(_) | Data::Map(_) => false,
    }
}

fn may_be_number(data: &Data) -> bool {
    match data {
        Data::Constant(value) => value.is_number(),
        Data::Text(text) => (text.literal()).is_none_or(|text| text.trim().parse::<f64>().is_ok()),
        Data::List(_) | Data::Map(_) => false,
    }
}
