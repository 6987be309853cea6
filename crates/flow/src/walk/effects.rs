//! The verbs that have an effect outside the call.

use serde_json::Value;

use super::{Done, Effect, State, Step, Walk};
use crate::effect::{EffectResult, HttpBody, HttpRequest, Method, Outgoing, ToolCall};
use crate::node::{Exit, Verb};
use crate::scalars::{Name, Span};
use crate::template::{Rendered, TemplateError};
use crate::vars::{Var, Vars};
use crate::verbs::{self, Pairs};
use tipring_site::{for_texting, is_domestic_mobile, same_number};

const REQUEST_MS: u64 = 10_000;
const APPROVAL_MS: u64 = 120_000;

fn ms_or(span: Option<Span>, usual_ms: u64) -> u64 {
    span.map_or(usual_ms, |span| span.ms)
}

pub(super) fn render_pairs(
    pairs: &Pairs,
    vars: &Vars,
) -> Result<Vec<(String, Rendered)>, TemplateError> {
    pairs
        .iter()
        .map(|(name, template)| Ok((name.clone(), template.render(vars)?)))
        .collect()
}

pub(super) fn texts(
    pairs: Vec<(String, Rendered)>,
    text: fn(&Rendered) -> String,
) -> Vec<(String, String)> {
    pairs
        .into_iter()
        .map(|(name, value)| (name, text(&value)))
        .collect()
}

impl verbs::Request {
    pub(super) fn method(&self) -> Method {
        let has_body = self.json.is_some() || self.form.is_some() || self.body.is_some();
        self.method
            .unwrap_or(if has_body { Method::Post } else { Method::Get })
    }
}

/// With `sparse`, what is unset is left out.
fn build(
    written: &verbs::Request,
    vars: &Vars,
    sparse: bool,
) -> Result<HttpRequest, TemplateError> {
    let pairs = |pairs| {
        render_pairs(pairs, vars).map(|pairs| {
            pairs
                .into_iter()
                .filter(|(_, value)| !sparse || !value.text().is_empty())
                .collect()
        })
    };
    let body = match (&written.json, &written.form, &written.body) {
        (Some(json), ..) if sparse => HttpBody::Json(json.evaluate_sparse(vars)?),
        (Some(json), ..) => HttpBody::Json(json.evaluate(vars)?),
        (_, Some(form), _) => HttpBody::Form(pairs(form)?),
        (.., Some(body)) => HttpBody::Raw(body.render(vars)?),
        _ => HttpBody::None,
    };
    let method = written.method();
    Ok(HttpRequest {
        url: written.url.render(vars)?,
        headers: pairs(&written.headers)?,
        query: pairs(&written.query)?,
        via: written.via.clone(),
        timeout_ms: ms_or(written.timeout, REQUEST_MS),
        read_only: written.read_only || method == Method::Get,
        method,
        body,
    })
}

fn request(request: HttpRequest, wait: Option<bool>) -> Effect {
    if wait == Some(false) {
        Effect::Post(Outgoing::Request(request))
    } else {
        Effect::Request(request)
    }
}

impl Walk {
    /// `filled` holds the parameters that were found in the caller's words.
    pub(super) fn act(&mut self, verb: &Verb, filled: Vec<(String, Var)>) -> Done {
        let effect = match verb {
            Verb::Request(written) => {
                build(written, &self.vars, false).map(|built| request(built, written.wait))
            }
            Verb::Tool(tool) => self.tool(tool, filled),
            Verb::Mcp(tool) => self.parameters(tool, filled).map(|parameters| {
                let taint = parameters
                    .iter()
                    .fold(Default::default(), |taint, (_, var)| var.taint | taint);
                let value = parameters
                    .into_iter()
                    .map(|(name, var)| (name, var.value))
                    .collect();
                let call = ToolCall {
                    tool: tool.name.clone(),
                    arguments: Var { value, taint },
                    via: tool.via.clone(),
                    timeout_ms: ms_or(tool.timeout, REQUEST_MS),
                };
                if tool.wait == Some(false) {
                    Effect::Post(Outgoing::Tool(call))
                } else {
                    Effect::Tool(call)
                }
            }),
            Verb::Sms(sms) => self.sms(sms).map(Effect::Post),
            Verb::Email(email) => self.email(email).map(Effect::Post),
            Verb::Notify(notify) => self.notice(notify).map(Effect::Post),
            Verb::Write(write) => self.write(write),
            Verb::Approve(approve) => {
                self.words_of(&approve.question)
                    .map(|question| Effect::Approve {
                        question,
                        limit_ms: ms_or(approve.timeout, APPROVAL_MS),
                    })
            }
            _ => unreachable!("only the verbs that act come here"),
        };
        match effect {
            Ok(effect) => {
                let filler = verb.say().map(|say| self.line(say)).transpose()?;
                self.wait(
                    Step::Act {
                        effect: Box::new(effect),
                        filler,
                    },
                    State::Acting,
                );
            }
            Err(error) => self.handle_effect_result(EffectResult {
                error: Some(error.to_string()),
                ..EffectResult::default()
            }),
        }
        Ok(())
    }

    /// Takes the result of an effect. An approval's body is true, false, or null if nobody decided.
    pub fn handle_effect_result(&mut self, reply: EffectResult) {
        let node = self.current();
        let (into, wait) = match &node.verb {
            Verb::StaffAction(errand) => return self.errand_done(*errand, reply),
            Verb::Request(request) => (request.into.as_ref(), request.wait),
            Verb::Tool(tool) | Verb::Mcp(tool) => (tool.into.as_ref(), tool.wait),
            _ => (None, None),
        };
        let mut error = Value::from(reply.error);
        self.vars.scrub(&mut error);
        let exit = match (&node.verb, error.as_str(), reply.body.as_bool()) {
            (_, Some(error), _) => {
                self.fault(error);
                Exit::Failed
            }
            (Verb::Approve(_), _, Some(false)) => Exit::Refused,
            (Verb::Approve(_), _, None) => Exit::NoAnswer,
            // What waits in the outbox has not happened, so no generated line may say that it has.
            (verb, ..) => {
                self.actions
                    .extend((wait != Some(false)).then(|| verb.name()));
                self.note_action(verb);
                Exit::Next
            }
        };
        if let Some(Name(name)) = into {
            self.take_in(name.clone(), reply.body);
            self.take_in(format!("{name}_status"), reply.status.unwrap_or(0).into());
            self.take_in(format!("{name}_error"), error);
        }
        self.leave(exit);
    }

    fn parameters(
        &self,
        tool: &verbs::Tool,
        mut filled: Vec<(String, Var)>,
    ) -> Result<Vec<(String, Var)>, TemplateError> {
        for (name, data) in &tool.with.0 {
            filled.push((name.0.clone(), data.evaluate_sparse(&self.vars)?));
        }
        filled.retain(|(_, var)| !var.value.is_null());
        Ok(filled)
    }

    fn tool(
        &self,
        tool: &verbs::Tool,
        filled: Vec<(String, Var)>,
    ) -> Result<Effect, TemplateError> {
        let definition = self
            .flow
            .definition(&tool.name)
            .expect("a parsed flow names no unknown request");
        let mut vars = self.vars.clone();
        // A variable of the call that has a parameter's name is not sent unless it is mapped.
        definition
            .needs
            .iter()
            .chain(&definition.takes)
            .for_each(|name| vars.unset(&name.0));
        self.parameters(tool, filled)?
            .into_iter()
            .for_each(|(name, var)| vars.set(&name, var));
        if let Some(missing) = definition
            .needs
            .iter()
            .find(|name| vars.get(&name.0).is_none())
        {
            return Err(TemplateError::new(format!(
                "`{}` has no value for `{}`",
                tool.name, missing.0
            )));
        }
        let mut built = build(&definition.request, &vars, true)?;
        built.via = tool.via.clone().or(built.via);
        built.timeout_ms = ms_or(tool.timeout, built.timeout_ms);
        Ok(request(built, tool.wait.or(definition.request.wait)))
    }

    fn sms(&self, sms: &verbs::Sms) -> Result<Outgoing, TemplateError> {
        let caller = self.context.caller_number.as_deref();
        let given = sms
            .to
            .as_ref()
            .map(|to| to.render(&self.vars))
            .transpose()?;
        let number = given
            .as_ref()
            .map(Rendered::text)
            .filter(|number| !number.is_empty());
        let number = if given.is_some() {
            number.as_deref()
        } else {
            caller
        };
        let number = number.ok_or_else(|| TemplateError::new("there is no number to text"))?;
        let to_caller =
            caller.is_some_and(|it| it == number || same_number(it, number, self.site().country));
        let permitted = match &given {
            _ if to_caller
                && (self.context.outbound || is_domestic_mobile(number, self.site().country)) =>
            {
                self.site().check_dialling(number, true)
            }
            Some(given) => self.permit(given),
            None => self.site().check_dialling(number, false),
        };
        let to = for_texting(permitted.map_err(TemplateError::new)?, self.site().country);
        // A number that a caller gave is rate-limited like their own.
        let to_caller = to_caller || given.is_some_and(|given| given.taint.caller);
        Ok(Outgoing::Sms {
            to,
            from: sms.from.clone(),
            text: self.render(&sms.text)?.masked(),
            to_caller,
            via: sms.via.clone(),
        })
    }

    fn email(&self, email: &verbs::Email) -> Result<Outgoing, TemplateError> {
        let to = email
            .to
            .iter()
            .map(|to| to.render(&self.vars).map(Rendered::without_secrets))
            .collect::<Result<_, _>>()?;
        let (subject, text) = (
            self.render(&email.subject)?.without_secrets(),
            self.render(&email.text)?.without_secrets(),
        );
        Ok(Outgoing::Email {
            to,
            subject,
            text,
            via: email.via.clone(),
        })
    }

    fn notice(&self, notify: &verbs::Notify) -> Result<Outgoing, TemplateError> {
        let mut fields = self.after_call_fields();
        for (name, data) in &notify.fields.0 {
            fields.insert(name.0.clone(), data.evaluate(&self.vars)?.shown());
        }
        Ok(Outgoing::Notice {
            text: self.render(&notify.text)?.without_secrets(),
            fields: fields.into(),
            via: notify.via.clone(),
        })
    }

    fn write(&self, write: &verbs::Write) -> Result<Effect, TemplateError> {
        if render_pairs(&write.filter, &self.vars)?
            .iter()
            .any(|(_, value)| value.taint.secret)
        {
            return Err(TemplateError::new(
                "a secret cannot pick the rows to write; `lookup` the row, and use another column",
            ));
        }
        let masked =
            |pairs| render_pairs(pairs, &self.vars).map(|pairs| texts(pairs, Rendered::masked));
        Ok(Effect::Write {
            table: write.table.clone(),
            filter: masked(&write.filter)?,
            values: masked(&write.values)?,
        })
    }
}
