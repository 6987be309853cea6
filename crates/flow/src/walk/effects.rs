//! Builds the [`Effect`] of each verb that reaches outside the call, and takes its result.

use serde_json::Value;
use tipring_site::{for_texting, is_domestic_mobile, same_number};

use super::{Effect, NodeResult, State, Step, Walk};
use crate::effect::{EffectResult, HttpBody, HttpRequest, Method, Outgoing, ToolCall};
use crate::node::{Exit, Verb};
use crate::scalars::{Name, Span};
use crate::secrets::mask_secret_vars;
use crate::template::{Rendered, Template, TemplateError};
use crate::vars::{Taint, Var, Vars};
use crate::verbs::{self, Pairs, Tool};

const REQUEST_TIMEOUT_MS: u64 = 10_000;
const APPROVAL_TIMEOUT_MS: u64 = 120_000;

type Parameters = Vec<(String, Var)>;

fn ms_or(span: Option<Span>, default_ms: u64) -> u64 {
    span.map_or(default_ms, |span| span.ms)
}

/// Renders each value, and keeps what `take` makes of it.
pub(super) fn render_pairs<T>(
    pairs: &Pairs,
    vars: &Vars,
    take: fn(Rendered) -> T,
) -> NodeResult<Vec<(String, T)>> {
    let render =
        |(name, value): (&String, &Template)| Ok((name.clone(), take(value.render(vars)?)));
    pairs.iter().map(render).collect()
}

impl verbs::Request {
    fn method(&self) -> Method {
        let has_body = self.json.is_some() || self.form.is_some() || self.body.is_some();
        (self.method).unwrap_or(if has_body { Method::Post } else { Method::Get })
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.read_only || self.method() == Method::Get
    }

    /// With `sparse`, what is unset is left out.
    fn render(&self, vars: &Vars, sparse: bool) -> NodeResult<HttpRequest> {
        let pairs = |pairs| -> NodeResult<_> {
            let mut pairs = render_pairs(pairs, vars, |value| value)?;
            pairs.retain(|(_, value)| !sparse || !value.text().is_empty());
            Ok(pairs)
        };
        let body = match (&self.json, &self.form, &self.body) {
            (Some(json), ..) if sparse => HttpBody::Json(json.evaluate_sparse(vars)?),
            (Some(json), ..) => HttpBody::Json(json.evaluate(vars)?),
            (_, Some(form), _) => HttpBody::Form(pairs(form)?),
            (.., Some(body)) => HttpBody::Raw(body.render(vars)?),
            _ => HttpBody::None,
        };
        Ok(HttpRequest {
            method: self.method(),
            url: self.url.render(vars)?,
            headers: pairs(&self.headers)?,
            query: pairs(&self.query)?,
            body,
            via: self.via.clone(),
            timeout_ms: ms_or(self.timeout, REQUEST_TIMEOUT_MS),
            read_only: self.is_read_only(),
        })
    }
}

fn send_or_queue(request: HttpRequest, wait: Option<bool>) -> Effect {
    match wait {
        Some(false) => Effect::Post(Outgoing::Request(request)),
        _ => Effect::Request(request),
    }
}

impl Walk {
    /// An effect that could not be built fails as if it had been sent.
    pub(super) fn start_effect(&mut self, effect: NodeResult<Effect>) -> NodeResult {
        match effect.map(Box::new) {
            Ok(effect) => {
                let node = self.cursor.current();
                let filler = node.verb.say().map(|say| self.spoken_say(say));
                let filler = filler.transpose()?;
                self.wait(Step::Act { effect, filler }, State::AwaitingEffect);
            }
            Err(error) => self.handle_effect_result(EffectResult {
                error: Some(error.to_string()),
                ..EffectResult::default()
            }),
        }
        Ok(())
    }

    /// An approval's body is true, false, or null if nobody decided.
    pub fn handle_effect_result(&mut self, result: EffectResult) {
        let node = self.cursor.current();
        let (into, wait) = match &node.verb {
            Verb::StaffAction(action) => return self.handle_staff_result(*action, result),
            Verb::Request(request) => (request.into.as_ref(), request.wait),
            Verb::Tool(tool) | Verb::Mcp(tool) => (tool.into.as_ref(), tool.wait),
            _ => (None, None),
        };
        let mut error = Value::from(result.error);
        mask_secret_vars(&mut error, &self.vars);
        let exit = match (&node.verb, error.as_str(), result.body.as_bool()) {
            (_, Some(error), _) => {
                self.fault(error);
                Exit::Failed
            }
            (Verb::Approve(_), _, Some(false)) => Exit::Refused,
            (Verb::Approve(_), _, None) => Exit::NoAnswer,
            (verb, ..) => {
                // What waits in the outbox has not happened, so no generated line may say that it has.
                if wait != Some(false) {
                    self.steering.note_done(verb.name());
                }
                self.track_action(verb);
                Exit::Next
            }
        };
        if let Some(Name(name)) = into {
            self.set_from_outside(name.clone(), result.body);
            self.set_from_outside(format!("{name}_status"), result.status.unwrap_or(0).into());
            self.set_from_outside(format!("{name}_error"), error);
        }
        self.leave(exit);
    }

    pub(super) fn request_effect(&self, request: &verbs::Request) -> NodeResult<Effect> {
        let rendered = request.render(&self.vars, false)?;
        Ok(send_or_queue(rendered, request.wait))
    }

    /// Adds a tool's `with` to the parameters that were extracted from the caller's words.
    fn parameters(&self, tool: &Tool, mut extracted: Parameters) -> NodeResult<Parameters> {
        for (name, data) in &tool.with.0 {
            extracted.push((name.0.clone(), data.evaluate_sparse(&self.vars)?));
        }
        extracted.retain(|(_, var)| !var.value.is_null());
        Ok(extracted)
    }

    pub(super) fn tool_effect(&self, tool: &Tool, extracted: Parameters) -> NodeResult<Effect> {
        let definition = self.flow().definition(&tool.name);
        let definition = definition.expect("a parsed flow names no unknown request");
        let mut vars = self.vars.clone();
        // A variable of the call that has a parameter's name is not sent unless it is mapped.
        for name in definition.needs.iter().chain(&definition.takes) {
            vars.unset(&name.0);
        }
        for (name, var) in self.parameters(tool, extracted)? {
            vars.set(&name, var);
        }
        if let Some(Name(missing)) = definition.needs.iter().find(|it| vars.get(&it.0).is_none()) {
            let cause = format!("`{}` has no value for `{missing}`", tool.name);
            return Err(TemplateError::new(cause));
        }
        let mut request = definition.request.render(&vars, true)?;
        request.via = tool.via.clone().or(request.via);
        request.timeout_ms = ms_or(tool.timeout, request.timeout_ms);
        let wait = tool.wait.or(definition.request.wait);
        Ok(send_or_queue(request, wait))
    }

    pub(super) fn mcp_effect(&self, tool: &Tool, extracted: Parameters) -> NodeResult<Effect> {
        let parameters = self.parameters(tool, extracted)?;
        let taint = (parameters.iter()).fold(Taint::default(), |taint, (_, var)| taint | var.taint);
        let value = Value::from_iter(parameters.into_iter().map(|(name, var)| (name, var.value)));
        let call = ToolCall {
            tool: tool.name.clone(),
            arguments: Var { value, taint },
            via: tool.via.clone(),
            timeout_ms: ms_or(tool.timeout, REQUEST_TIMEOUT_MS),
        };
        Ok(match tool.wait {
            Some(false) => Effect::Post(Outgoing::Tool(call)),
            _ => Effect::Tool(call),
        })
    }

    pub(super) fn sms_effect(&self, sms: &verbs::Sms) -> NodeResult<Effect> {
        let (site, caller) = (self.site(), &self.context.caller_number);
        let given = self.render_optional(&sms.to)?;
        let number = match &given {
            Some(given) => Some(given.text()).filter(|number| !number.is_empty()),
            None => caller.clone(),
        };
        let number = number.ok_or_else(|| TemplateError::new("there is no number to text"))?;
        let to_caller =
            (caller.iter()).any(|it| *it == number || same_number(it, &number, site.country));
        let checked = match &given {
            _ if to_caller
                && (self.context.outbound || is_domestic_mobile(&number, site.country)) =>
            {
                site.check_dialling(&number, true)
            }
            Some(given) => self.check_dialling(given),
            None => site.check_dialling(&number, false),
        };
        Ok(Effect::Post(Outgoing::Sms {
            to: for_texting(checked.map_err(TemplateError::new)?, site.country),
            from: sms.from.clone(),
            text: self.render(&sms.text)?.masked(),
            // A number that a caller gave is rate-limited like their own.
            to_caller: to_caller || given.is_some_and(|given| given.taint.caller),
            via: sms.via.clone(),
        }))
    }

    pub(super) fn email_effect(&self, email: &verbs::Email) -> NodeResult<Effect> {
        let address = |to: &Template| to.render(&self.vars).map(Rendered::without_secrets);
        Ok(Effect::Post(Outgoing::Email {
            to: email.to.iter().map(address).collect::<NodeResult<_>>()?,
            subject: self.render(&email.subject)?.without_secrets(),
            text: self.render(&email.text)?.without_secrets(),
            via: email.via.clone(),
        }))
    }

    pub(super) fn notify_effect(&self, notify: &verbs::Notify) -> NodeResult<Effect> {
        let mut fields = self.after_call_fields();
        for (name, data) in &notify.fields.0 {
            fields.insert(name.0.clone(), data.evaluate(&self.vars)?.shown());
        }
        Ok(Effect::Post(Outgoing::Notice {
            text: self.render(&notify.text)?.without_secrets(),
            fields: fields.into(),
            via: notify.via.clone(),
        }))
    }

    pub(super) fn write_effect(&self, write: &verbs::Write) -> NodeResult<Effect> {
        let taints = render_pairs(&write.filter, &self.vars, |value| value.taint)?;
        if taints.iter().any(|(_, taint)| taint.secret) {
            return Err(TemplateError::new(
                "a secret cannot pick the rows to write; `lookup` the row, and use another column",
            ));
        }
        let masked = |pairs| render_pairs(pairs, &self.vars, |value| value.masked());
        Ok(Effect::Write {
            table: write.table.clone(),
            filter: masked(&write.filter)?,
            values: masked(&write.values)?,
        })
    }

    pub(super) fn approve_effect(&self, approve: &verbs::Approve) -> NodeResult<Effect> {
        Ok(Effect::Approve {
            question: self.render_for_speech(&approve.question)?,
            limit_ms: ms_or(approve.timeout, APPROVAL_TIMEOUT_MS),
        })
    }
}
