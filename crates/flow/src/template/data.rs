//! `Data`: a free-form value in a flow, such as a JSON body, whose strings are templates.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Template, TemplateError};
use crate::vars::{Taint, Var, Vars};

/// A number, text, list or map as written in a flow.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "Value")]
pub enum Data {
    Constant(Value),
    Text(Template),
    List(Vec<Data>),
    Map(IndexMap<String, Data>),
}

impl TryFrom<Value> for Data {
    type Error = TemplateError;

    fn try_from(value: Value) -> Result<Data, TemplateError> {
        Ok(match value {
            Value::String(text) => Data::Text(text.try_into()?),
            Value::Array(items) => Data::List(
                items
                    .into_iter()
                    .map(Data::try_from)
                    .collect::<Result<_, _>>()?,
            ),
            Value::Object(map) => Data::Map(
                map.into_iter()
                    .map(|(key, value)| Ok((key, value.try_into()?)))
                    .collect::<Result<_, _>>()?,
            ),
            constant => Data::Constant(constant),
        })
    }
}

impl Data {
    /// Inside a list or a map, what is unset is empty text.
    pub fn evaluate(&self, vars: &Vars) -> Result<Var, TemplateError> {
        self.fill(vars, Some(&Value::from("")))
    }

    /// Leaves out each item and key whose value is unset.
    pub fn evaluate_sparse(&self, vars: &Vars) -> Result<Var, TemplateError> {
        self.fill(vars, None)
    }

    fn fill(&self, vars: &Vars, unset: Option<&Value>) -> Result<Var, TemplateError> {
        let mut taint = Taint::default();
        let mut inner = |data: &Data| {
            let var = data.fill(vars, unset).inspect(|var| taint |= var.taint);
            var.map(|var| {
                if var.value.is_null() && matches!(data, Data::Text(_)) {
                    unset.cloned()
                } else {
                    Some(var.value)
                }
            })
            .transpose()
        };
        let value = match self {
            Data::Constant(value) => value.clone(),
            Data::Text(template) => return template.evaluate(vars),
            Data::List(items) => items.iter().filter_map(inner).collect::<Result<_, _>>()?,
            Data::Map(map) => map
                .iter()
                .filter_map(|(key, data)| Some(inner(data)?.map(|value| (key.clone(), value))))
                .collect::<Result<_, _>>()?,
        };
        Ok(Var { value, taint })
    }

    pub fn templates(&self) -> Vec<&Template> {
        match self {
            Data::Constant(_) => Vec::new(),
            Data::Text(template) => vec![template],
            Data::List(items) => items.iter().flat_map(Data::templates).collect(),
            Data::Map(map) => map.values().flat_map(Data::templates).collect(),
        }
    }
}
