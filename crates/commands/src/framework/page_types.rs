//! Generates the pages' TypeScript types, and tests that the committed file is fresh.
//!
//! Requests are read from clap's definitions, and replies from the `handlers!` tables.
//! This and `dispatch` import each other, since a table declares its replies to it.

use std::any::TypeId;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::{env, fs};

use clap::{Arg, ArgAction};
use heck::ToKebabCase;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::Value;

use super::dispatch::CommandGroup;
use crate::{Access, Command, CommandError};

const HEADER: &str = "\
// Each command's request and reply. Generated from the Rust types, so do not edit it:
// UPDATE_TYPES=1 cargo test -p tipring-commands page_types

export type Request<Name extends keyof Commands> = Commands[Name][\"request\"];
export type Reply<Name extends keyof Commands> = Commands[Name][\"reply\"];
";

pub struct ReplyTypes {
    generator: SchemaGenerator,
    /// `None` for a command that no page may run.
    by_command: HashMap<String, Option<String>>,
}

fn command_name(path: &str, word: &str) -> String {
    format!("{path} {}", word.to_kebab_case()).trim().to_owned()
}

impl ReplyTypes {
    pub fn command<R: JsonSchema>(&mut self, path: &str, variant: &str, access: Access) {
        let reply = (access < Access::Shell).then(|| self.generator.subschema_for::<R>());
        let reply = reply.map(|schema| typescript(schema.as_value()));
        self.by_command.insert(command_name(path, variant), reply);
    }

    /// The variant's constructor is passed only for the type that it holds.
    pub fn group<G: CommandGroup, P>(&mut self, path: &str, variant: &str, _: fn(G) -> P) {
        G::declare_replies(&command_name(path, variant), self);
    }

    /// A line for each command below `parent`. The kinds of `connections add` inherit its fields and reply.
    fn lines(&self, parent: &clap::Command, path: &str, inherited: &[&Arg]) -> String {
        let line = |command: &clap::Command| {
            let name = command_name(path, command.get_name());
            let args = Vec::from_iter(inherited.iter().copied().chain(command.get_arguments()));
            if command.has_subcommands() {
                return self.lines(command, &name, &args);
            }
            let reply = self.by_command.get(&name).or(self.by_command.get(path));
            let Some(reply) = reply.unwrap_or_else(|| panic!("`{name}` has no handler")) else {
                return String::new();
            };
            let request = object(args.into_iter().map(request_field).collect());
            format!("  {name:?}: {{ request: {request}; reply: {reply} }};\n")
        };
        parent.get_subcommands().map(line).collect()
    }
}

fn request_field(arg: &Arg) -> String {
    macro_rules! parses {
        ($($type:ty),+) => { $(arg.get_value_parser().type_id() == TypeId::of::<$type>())||+ };
    }
    let choices = arg.get_possible_values().into_iter();
    let choices = Vec::from_iter(choices.map(|it| format!("{:?}", it.get_name())));
    let one = match arg.get_action() {
        ArgAction::SetTrue => "boolean",
        _ if parses!(u8, u16, u32, u64, usize, i32, i64, f32, f64) => "number",
        _ if parses!(PathBuf) => "Blob | string",
        _ if choices.is_empty() => "string",
        _ => &choices.join(" | "),
    };
    let value = match arg.get_action() {
        ArgAction::Append => &format!("Array<{one}>"),
        _ => one,
    };
    match arg.is_required_set() {
        true => format!("{}: {value}", arg.get_id()),
        false => format!("{}?: {value} | null", arg.get_id()),
    }
}

/// TypeScript's `{}` would accept any field.
fn object(fields: Vec<String>) -> String {
    match fields.is_empty() {
        true => "{ [field: string]: never }".to_owned(),
        false => format!("{{ {} }}", fields.join("; ")),
    }
}

/// Translates the parts of JSON Schema that schemars writes.
fn typescript(schema: &Value) -> String {
    let list = |value: &Value| value.as_array().cloned();
    let each = |values: Vec<Value>| Vec::from_iter(values.iter().map(typescript));
    if let Some(constant) = schema.get("const") {
        return constant.to_string();
    }
    if let Some(choices) = list(&schema["enum"]) {
        return Vec::from_iter(choices.iter().map(Value::to_string)).join(" | ");
    }
    let of_type = |name: &Value| match (name.as_str().unwrap(), list(&schema["prefixItems"])) {
        ("integer", _) => "number".to_owned(),
        ("array", Some(items)) => format!("[{}]", each(items).join(", ")),
        ("array", None) => format!("Array<{}>", typescript(&schema["items"])),
        ("object", _) => typescript_object(schema),
        (name, _) => name.to_owned(),
    };
    let types = (schema.get("type")).map(|names| list(names).unwrap_or(vec![names.clone()]));
    let mut parts = each(list(&schema["allOf"]).unwrap_or_default());
    let reference = schema["$ref"].as_str();
    parts.extend(reference.map(|path| path.replace("#/$defs/", "")));
    parts.extend(types.map(|names| Vec::from_iter(names.iter().map(of_type)).join(" | ")));
    for key in ["oneOf", "anyOf"] {
        parts.extend(list(&schema[key]).map(|choices| each(choices).join(" | ")));
    }
    match &parts[..] {
        [] => "unknown".to_owned(),
        [one] => one.clone(),
        _ => format!("({})", parts.join(") & (")),
    }
}

fn typescript_object(schema: &Value) -> String {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let field = |(name, value): (&String, &Value)| match required.iter().any(|it| it == name) {
        true => format!("{name:?}: {}", typescript(value)),
        false => format!("{name:?}?: {}", typescript(value)),
    };
    let fields = schema["properties"].as_object().into_iter().flatten();
    let mut fields = Vec::from_iter(fields.map(field));
    let others = schema.get("additionalProperties").filter(|it| *it != false);
    fields.extend(others.map(|value| format!("[key: string]: {}", typescript(value))));
    match fields.is_empty() {
        true => "object".to_owned(),
        false => object(fields),
    }
}

/// Fails if a generated file is stale, or with `UPDATE_TYPES` set rewrites it.
pub fn check_generated(path_from_root: &str, text: &str) {
    let file = format!("{}/../../{path_from_root}", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("UPDATE_TYPES").is_some() {
        fs::write(&file, text).unwrap();
    }
    let is_fresh = fs::read_to_string(&file).unwrap() == text;
    assert!(is_fresh, "{file} is stale; run this with UPDATE_TYPES=1");
}

#[test]
fn the_pages_types_are_fresh() {
    let mut replies = ReplyTypes {
        generator: SchemaSettings::default().for_serialize().into_generator(),
        by_command: HashMap::new(),
    };
    Command::declare_replies("", &mut replies);
    replies.generator.subschema_for::<CommandError>();
    // `flow edit` reads these from a file.
    replies
        .generator
        .subschema_for::<tipring_flow::edit::Edit>();
    let commands = replies.lines(&Command::tree(), "", &[]);
    let mut text = format!("{HEADER}\nexport interface Commands {{\n{commands}}}\n\n");
    for (name, schema) in BTreeMap::from_iter(replies.generator.definitions()) {
        text += &format!("export type {name} = {};\n", typescript(schema));
    }
    check_generated("web/lib/command-types.d.ts", &text);
}
