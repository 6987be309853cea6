//! Warns of each person whom a flow names and the directory cannot reach.

use super::{Checker, Fault, Severity};
use crate::document::Flow;
use crate::node::Verb;
use crate::requirements::PLACEHOLDER;
use crate::template::Template;
use crate::vars::Vars;
use tipring_site::{Directory, dialable};

fn dialled(verb: &Verb) -> Option<&Template> {
    match verb {
        Verb::Transfer(transfer) => Some(&transfer.to),
        Verb::Converse(converse) => converse.transfer.as_ref(),
        _ => None,
    }
}

fn recipient(verb: &Verb) -> Option<&Template> {
    match verb {
        Verb::Message(message) => message.recipient.as_ref(),
        _ => None,
    }
}

/// The text of a template that is the same on every call.
fn constant_text(template: &Template, known: &Vars) -> Option<String> {
    let text = template.render_known(known, PLACEHOLDER);
    let is_fixed =
        template.literal().is_some() || (!text.contains(PLACEHOLDER) && !text.starts_with(' '));
    (is_fixed && !text.trim().is_empty()).then_some(text)
}

impl Flow {
    /// Whom it dials or writes to, where that is the same on every call.
    pub(crate) fn fixed_recipients(&self) -> Vec<String> {
        let known = self.known_vars(&Default::default());
        let addressed = |verb: &Verb| match verb {
            Verb::Email(email) => email.to.clone(),
            Verb::Sms(sms) => sms.to.iter().cloned().collect(),
            _ => dialled(verb)
                .or(recipient(verb))
                .into_iter()
                .cloned()
                .collect(),
        };
        let written = self
            .verbs()
            .flat_map(addressed)
            .filter_map(|to| constant_text(&to, &known));
        written.map(|to| to.trim().to_owned()).collect()
    }
}

/// A warning for each name that stands for nobody whom the node can reach.
pub fn check_people(flow: &Flow, directory: &Directory) -> Vec<Fault> {
    let mut checker = Checker::new(flow, Severity::Warning);
    let known = flow.known_vars(&Default::default());
    let nodes = flow.nodes.values().enumerate();
    for (index, node) in nodes.filter(|(index, _)| !flow.is_hidden(*index)) {
        // At a site with no directory, `for` is only a label.
        let labelled = recipient(&node.verb).filter(|_| !directory.people().is_empty());
        let Some(name) = dialled(&node.verb)
            .or(labelled)
            .and_then(|to| constant_text(to, &known))
        else {
            continue;
        };
        let fault = match directory.find(&name) {
            _ if dialable(&name).is_ok() => continue,
            Some(person) if person.phone().is_some() || labelled.is_some() => continue,
            Some(person) => format!(
                "{} has no extension or number, so callers will leave by `failed`",
                person.name
            ),
            None if let Some(first) = directory.find_all(&name).next() => {
                let label = directory.label(first.id).unwrap_or_default();
                format!("`{name}` is the name of more than one person; say which, as in `{label}`")
            }
            None => {
                let people = directory.people().iter();
                let names = people.flat_map(|person| {
                    person
                        .roles
                        .iter()
                        .chain(&person.department)
                        .chain([&person.name])
                });
                let remedy = match checker.suggest(&name, names) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => "add them with `tipring directory add`".to_owned(),
                };
                format!("`{name}` names nobody in the directory; {remedy}")
            }
        };
        checker.add_at_node(index, fault);
    }
    checker.finish()
}
