//! Runs minijinja within limits, and tracks taint: each part of the output inherits that of the values behind it.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use minijinja::value::{Enumerator, Object, Serde, ValueKind};
use minijinja::{Environment, ErrorKind, UndefinedBehavior, Value};
use regex::Regex;

use super::{Rendered, RenderedPart, TemplateError, filters};
use crate::vars::{ROOTS, Taint, Var, Vars};

/// The most that one template may make.
pub const MAX_OUTPUT_BYTES: usize = 256 << 10;
const MAX_INSTRUCTIONS: u64 = 200_000;
/// minijinja recurses without limit along a chain of operators or `elif`s, and through a value that a loop nests.
const MAX_OPERATORS: usize = 50_000;
const STACK_BYTES_PER_LEVEL: usize = 4 << 10;
/// The variable through which the formatter finds the tracker. No template can spell it.
const TRACKER: &str = "\0trace";

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment.set_fuel(Some(MAX_INSTRUCTIONS));
    environment.set_debug(false);
    environment.add_filter("utc", filters::utc);
    environment.add_filter("add_days", filters::add_days);
    environment.set_formatter(|out, state, value| {
        let text = match value.kind() {
            ValueKind::None | ValueKind::Undefined => String::new(),
            ValueKind::Bool => value.is_true().to_string(),
            _ => value.to_string(),
        };
        let tracker = state
            .lookup(TRACKER)
            .and_then(|it| it.downcast_object::<TaintTracker>());
        let tracker = tracker.ok_or(ErrorKind::UndefinedError)?;
        tracker.lock().in_value = true;
        let written = out.write_str(&text);
        tracker.lock().end_value();
        written.map_err(Into::into)
    });
    environment
});

#[derive(Debug, Default)]
struct TaintTracker(Mutex<RenderState>);

#[derive(Debug, Default)]
struct RenderState {
    rendered: Rendered,
    bytes: usize,
    /// The taint of the values read since the last one was written.
    recent: Taint,
    in_value: bool,
    /// A block can carry a value, or its effect, to any later point.
    has_blocks: bool,
}

impl TaintTracker {
    fn lock(&self) -> MutexGuard<'_, RenderState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Object for TaintTracker {}

impl RenderState {
    fn end_value(&mut self) {
        self.in_value = false;
        if !self.has_blocks {
            self.recent = Taint::default();
        }
    }
}

impl io::Write for &TaintTracker {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut progress = self.lock();
        progress.bytes += bytes.len();
        if progress.bytes > MAX_OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let filled = progress.in_value;
        // The author's words are never the caller's, but which of them appear can betray a secret.
        let taint = Taint {
            caller: filled && progress.recent.caller,
            outside: filled && progress.recent.outside,
            ..progress.recent
        };
        progress.rendered.parts.push(RenderedPart {
            text: String::from_utf8_lossy(bytes).into_owned(),
            filled,
            taint,
        });
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The variables under one prefix. The outermost scope has none.
#[derive(Debug)]
struct Scope {
    vars: Vars,
    prefix: Option<String>,
    tracker: Arc<TaintTracker>,
}

impl Scope {
    fn under(&self, prefix: String) -> Value {
        Value::from_object(Scope {
            vars: self.vars.clone(),
            prefix: Some(prefix),
            tracker: self.tracker.clone(),
        })
    }
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.as_str()?;
        let prefix = self.prefix.as_deref().unwrap_or("");
        if let Some(var) = self.vars.get(&format!("{prefix}{key}")) {
            let mut progress = self.tracker.lock();
            progress.recent |= var.taint;
            progress.rendered.taint |= var.taint;
            return Some(Serde(&var.value).into());
        }
        match key {
            _ if self.prefix.is_some() => None,
            TRACKER => Some(Value::from_dyn_object(self.tracker.clone())),
            "vars" | "variables" => Some(self.under(String::new())),
            root if ROOTS.contains(&root) => Some(self.under(format!("{root}."))),
            _ => None,
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let names = self.vars.names_under(self.prefix.as_deref().unwrap_or(""));
        Enumerator::Values(names.map(Value::from).collect())
    }
}

fn context(vars: &Vars, tracker: &Arc<TaintTracker>) -> Value {
    Value::from_object(Scope {
        vars: vars.clone(),
        prefix: None,
        tracker: tracker.clone(),
    })
}

/// Does `work` on a stack that is deep enough for this template.
pub(super) fn with_stack<T>(
    source: &str,
    work: impl FnOnce() -> Result<T, TemplateError>,
) -> Result<T, TemplateError> {
    // Strings and plain text count too: only minijinja's lexer could tell them apart safely.
    static OPERATOR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[-+*/%~|.(\[]|(?:and|or|not|if|is|in)(?-u:\b)").expect("a valid pattern")
    });
    let operators = OPERATOR.find_iter(source).count();
    if operators > MAX_OPERATORS {
        let limit = format!("a template has over {MAX_OPERATORS} operators and punctuation marks");
        return Err(TemplateError(limit));
    }
    let can_nest = source.contains("{%") && (source.contains("set") || source.contains("macro"));
    let levels = operators + if can_nest { MAX_OPERATORS } else { 128 };
    let bytes = levels * STACK_BYTES_PER_LEVEL;
    stacker::maybe_grow(bytes, bytes, work)
}

pub(super) fn reads(source: &str) -> Result<HashSet<String>, TemplateError> {
    let template = ENVIRONMENT.template_from_str(source).map_err(|error| {
        TemplateError(format!(
            "not a valid template: {}",
            error.detail().unwrap_or("bad syntax")
        ))
    })?;
    let mut reads = template.undeclared_variables(true);
    reads.retain(|path| ENVIRONMENT.globals().all(|(name, _)| name != path));
    Ok(reads)
}

pub(super) fn render(
    source: &str,
    has_blocks: bool,
    vars: &Vars,
) -> Result<Rendered, TemplateError> {
    let tracker = Arc::new(TaintTracker(Mutex::new(RenderState {
        has_blocks,
        ..RenderState::default()
    })));
    let template = ENVIRONMENT.template_from_str(source).map_err(failed)?;
    template
        .render_captured_to(context(vars, &tracker), &*tracker)
        .map_err(failed)?;
    Ok(std::mem::take(&mut tracker.lock().rendered))
}

pub(super) fn evaluate(expression: &str, vars: &Vars) -> Result<Var, TemplateError> {
    let tracker = Arc::new(TaintTracker::default());
    let value = ENVIRONMENT
        .compile_expression(expression)
        .and_then(|compiled| compiled.eval(context(vars, &tracker)))
        .map_err(failed)?;
    let value = serde_json::from_slice(&bounded_json(&value)?)
        .map_err(|_| failed(ErrorKind::BadSerialization.into()))?;
    Ok(Var {
        value,
        taint: tracker.lock().rendered.taint,
    })
}

pub(super) fn bounded_json(value: &impl serde::Serialize) -> Result<Vec<u8>, TemplateError> {
    let mut json = Bounded(Vec::new());
    serde_json::to_writer(&mut json, value).map_err(|_| failed(ErrorKind::WriteFailure.into()))?;
    Ok(json.0)
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.len() + bytes.len() > MAX_OUTPUT_BYTES {
            true => Err(io::ErrorKind::FileTooLarge.into()),
            false => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn failed(error: minijinja::Error) -> TemplateError {
    TemplateError(match error.kind() {
        ErrorKind::WriteFailure => format!(
            "a template made more than the limit of {} KB",
            MAX_OUTPUT_BYTES >> 10
        ),
        ErrorKind::OutOfFuel => {
            format!("a template ran for more than the limit of {MAX_INSTRUCTIONS} steps")
        }
        kind => format!("a template failed: {kind}"),
    })
}
