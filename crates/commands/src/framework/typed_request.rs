//! A page's request: a command's name, and its arguments as JSON fields under their Rust names.
//!
//! The fields are handed to clap, so they get the same validation and defaults as a command line.

use std::error::Error;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgAction, FromArgMatches};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::error::{CommandError, CommandErrorKind};

#[derive(Deserialize)]
pub struct TypedRequest {
    /// Such as "calls list".
    pub command: String,
    #[serde(default)]
    pub fields: Map<String, Value>,
}

fn invalid(text: String) -> CommandError {
    CommandError::new(CommandErrorKind::Invalid, text)
}

impl TypedRequest {
    /// `tree` is clap's definition of `C`.
    pub fn parse<C: FromArgMatches>(&self, tree: &mut clap::Command) -> Result<C, CommandError> {
        let (mut fields, mut words) = (self.fields.clone(), vec![tree.get_name().to_owned()]);
        let levels = self.levels(tree);
        if levels.len() != self.command.split(' ').count()
            || levels.iter().all(|level| level.has_subcommands())
        {
            return Err(invalid(format!("there is no command `{}`", self.command)));
        }
        for level in levels {
            words.push(level.get_name().to_owned());
            words.extend(take_arguments(level, &mut fields)?);
        }
        if let Some(field) = fields.keys().next() {
            let text = format!("`{}` has no field `{field}`", self.command);
            return Err(invalid(text).with_field(field));
        }
        let matches = tree.try_get_matches_from_mut(words);
        let command = matches.and_then(|matches| C::from_arg_matches(&matches));
        command.map_err(|error| self.reword(&error, tree))
    }

    /// The subcommand for each word of the name, as far as they exist.
    fn levels<'a>(&self, mut level: &'a clap::Command) -> Vec<&'a clap::Command> {
        let descend = |word| {
            level = level.find_subcommand(word)?;
            Some(level)
        };
        self.command.split(' ').map_while(descend).collect()
    }

    /// clap's own wording is about flags and usage, so this one is built from the error's parts.
    fn reword(&self, error: &clap::Error, tree: &mut clap::Command) -> CommandError {
        // clap identifies an argument by its displayed form, which it has only once it is built.
        tree.build();
        let parts = |kind| match error.get(kind) {
            Some(ContextValue::String(one)) => std::slice::from_ref(one),
            Some(ContextValue::Strings(many)) => many,
            _ => &[],
        };
        let field_in = |kind| {
            let (shown, levels) = (parts(kind).first()?, self.levels(tree).into_iter());
            let mut args = levels.flat_map(clap::Command::get_arguments);
            let arg = args.find(|arg| arg.to_string() == *shown)?;
            Some(arg.get_id().to_string())
        };
        let field = field_in(ContextKind::InvalidArg);
        let name = field.as_deref().unwrap_or("a field");
        let value = parts(ContextKind::InvalidValue).concat();
        let other = field_in(ContextKind::PriorArg);
        let mut reworded = invalid(match (error.kind(), error.source(), other) {
            (_, Some(cause), _) => format!("`{value}`: {cause}"),
            (ErrorKind::InvalidValue, ..) if !value.is_empty() => {
                let valid = parts(ContextKind::ValidValue).join(", ");
                format!("`{value}` is not one of: {valid}")
            }
            (ErrorKind::InvalidValue | ErrorKind::MissingRequiredArgument, ..) => {
                format!("`{name}` is needed")
            }
            (_, _, Some(other)) => format!("`{name}` cannot be given with `{other}`"),
            (kind, ..) => format!("`{name}`: {kind}"),
        });
        reworded.field = field;
        reworded
    }
}

/// Removes the fields of one subcommand, and spells them so that no value can be taken for an option.
fn take_arguments(
    level: &clap::Command,
    fields: &mut Map<String, Value>,
) -> Result<Vec<String>, CommandError> {
    let (mut options, mut positionals, mut omitted) = (Vec::new(), Vec::new(), None);
    // Where a subcommand follows, `--` cannot protect a positional.
    let is_misread = |text: &str| {
        level.has_subcommands() && (text.starts_with('-') || level.find_subcommand(text).is_some())
    };
    for arg in level.get_arguments() {
        let field = arg.get_id().as_str();
        let refuse = |why: &str| invalid(format!("`{field}` {why}")).with_field(field);
        let values = match (fields.remove(field).unwrap_or_default(), arg.get_action()) {
            (Value::Null, _) | (Value::Bool(false), ArgAction::SetTrue) => Vec::new(),
            (Value::Array(values), ArgAction::Append) => values,
            (value, _) => vec![value],
        };
        if arg.is_positional() && values.is_empty() {
            omitted.get_or_insert(field);
        }
        for value in values {
            let text = match (value, arg.get_action().takes_values()) {
                (Value::Bool(_), false) => None,
                (Value::String(text), true) => Some(text),
                (Value::Number(number), true) => Some(number.to_string()),
                _ => return Err(refuse("has a value of the wrong type")),
            };
            match (arg.get_long(), text, omitted) {
                (Some(long), Some(text), _) => options.push(format!("--{long}={text}")),
                (Some(long), None, _) => options.push(format!("--{long}")),
                (None, _, Some(earlier)) => {
                    return Err(invalid(format!("`{earlier}` is needed")).with_field(earlier));
                }
                (None, Some(text), _) if is_misread(&text) => {
                    return Err(refuse("cannot begin with a hyphen, or be a kind"));
                }
                (None, text, None) => positionals.extend(text),
            }
        }
    }
    options.extend((!level.has_subcommands()).then(|| "--".to_owned()));
    Ok([options, positionals].concat())
}
