//! Runs a node's verb. Each verb has an arm here, and any longer code in the file for its subject.

use tipring_language::AnswerKind;

use super::ask::AskFor;
use super::{BackgroundEffect, CallerPresence, NodeResult, Query, ReplySource, Step, Walk};
use crate::node::{Exit, Verb};
use crate::template::TemplateError;
use crate::vars::Var;
use crate::verbs::{Recording, pressed_keys};

impl Walk {
    /// An arm that returns early waits for a result, or leaves the node itself. The rest go on to `next`.
    pub(super) fn run_verb(&mut self, verb: &Verb) -> NodeResult {
        match verb {
            _ if verb.needs_caller() && self.presence == CallerPresence::Nobody => {
                let name = verb.name();
                self.fault(format!(
                    "`{name}` needs a caller, and this runs in the background"
                ));
                self.end(None);
                return Ok(());
            }
            Verb::GoTo => {}
            Verb::Say(say) => {
                self.speak(self.spoken_say(say)?);
                self.track_said();
            }
            Verb::Set(values) => self.set(values)?,
            Verb::Append(values) => self.append(values)?,
            Verb::Increment(values) => self.increment(values)?,
            Verb::Delete(names) => {
                for name in &names.0 {
                    self.set_var(&name.0, Var::default());
                }
            }
            Verb::Language(language) => {
                self.language.clone_from(language);
                self.context.set_hours_vars(&mut self.vars, language);
            }
            Verb::Steer(text) => self.steer(text)?,
            Verb::Branch(_) => return self.branch(None),
            Verb::Lookup(lookup) => return self.look_up(lookup),
            Verb::Extract(fields) => return self.query_for_verb(self.fields_query(fields)),
            Verb::Run(_) | Verb::Handover(_) | Verb::Include(_) => {
                let name = verb.flow().unwrap_or_default();
                return self.query_for_verb(Query::Flow(name.to_owned()));
            }
            Verb::Tool(tool) | Verb::Mcp(tool) if !tool.fill.is_empty() => {
                return self.query_for_verb(self.fields_query(&tool.fill));
            }
            Verb::Tool(tool) => return self.start_effect(self.tool_effect(tool, Vec::new())),
            Verb::Mcp(tool) => return self.start_effect(self.mcp_effect(tool, Vec::new())),
            Verb::Request(request) => return self.start_effect(self.request_effect(request)),
            Verb::Sms(sms) => return self.start_effect(self.sms_effect(sms)),
            Verb::Email(email) => return self.start_effect(self.email_effect(email)),
            Verb::Notify(notify) => return self.start_effect(self.notify_effect(notify)),
            Verb::Write(write) => return self.start_effect(self.write_effect(write)),
            Verb::Approve(approve) => return self.start_effect(self.approve_effect(approve)),
            Verb::Hangup(hangup) => {
                if let Some(text) = &hangup.say {
                    self.say_text(text, ReplySource::Fixed)?;
                }
                self.end(None);
                return Ok(());
            }
            Verb::Collect(collect) => return self.collect(collect),
            Verb::Directory(find) => return self.start_directory_search(find),
            Verb::Answer(answer) => return self.answer_from_knowledge(answer),
            Verb::Message(message) => return self.take_message(message),
            Verb::Transfer(transfer) => return self.transfer(transfer),
            Verb::Converse(converse) => {
                (converse.persona.iter()).try_for_each(|persona| self.steer(persona))?;
                return self.enter_hidden_nodes();
            }
            Verb::Staff(_) => {
                self.request.note_helped();
                return self.enter_hidden_nodes();
            }
            Verb::StaffAction(action) => return self.run_staff_action(*action),
            Verb::Record(record) if let Some(question) = &record.consent => {
                return self.ask_built_in(AskFor::Consent, AnswerKind::YesNo, question.clone());
            }
            Verb::Record(record) => self.push_background(BackgroundEffect::Recording(
                record.action == Recording::Start,
            )),
            Verb::Press(keys) => {
                let rendered = keys.render(&self.vars)?;
                let keys = pressed_keys(&rendered.text()).map_err(TemplateError::new)?;
                let shown = rendered.masked();
                self.steps.push(Step::Press { keys, shown }, &self.vars);
            }
        }
        self.leave(Exit::Next);
        Ok(())
    }

    /// Goes to the first of the hidden nodes that this node was expanded into.
    pub(super) fn enter_hidden_nodes(&mut self) -> NodeResult {
        let first = (self.cursor.node()).and_then(|node| self.flow().first_hidden_node(node));
        self.move_to(first.expect("a parsed flow has its hidden nodes"));
        Ok(())
    }
}
