//! One item of a flow's `knowledge:` list: a text, a question with its answer, or a file.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

/// One source of answers.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "RawKnowledge")]
#[schemars(with = "RawKnowledge")]
pub enum Knowledge {
    Text(String),
    Pair {
        questions: Vec<String>,
        answer: String,
    },
    File(PathBuf),
}

/// `text`, or `question` with `answer`, or `file`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Knowledge")]
struct RawKnowledge {
    /// Facts, in the words that are to be spoken.
    text: Option<String>,
    /// A question, or several ways to ask it.
    #[serde(default)]
    #[schemars(with = "Questions")]
    question: Vec<String>,
    /// What is spoken in reply to `question`.
    answer: Option<String>,
    /// A .txt, .md, .csv, .tsv, .pdf or .docx file, relative to the flow's file.
    file: Option<String>,
}

struct Questions;

impl JsonSchema for Questions {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Questions".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": ["string", "array"], "items": { "type": "string" } })
    }
}

impl TryFrom<RawKnowledge> for Knowledge {
    type Error = &'static str;

    fn try_from(written: RawKnowledge) -> Result<Knowledge, &'static str> {
        let RawKnowledge {
            text,
            question: questions,
            answer,
            file,
        } = written;
        let mut given = text.iter().chain(&questions).chain(&answer).chain(&file);
        if given.any(|value| value.trim().is_empty()) {
            return Err("this knowledge has an empty value; fill it in or remove it");
        }
        if (text.iter().chain(&answer)).any(|words| words.contains("{{")) {
            return Err("knowledge is spoken as it is written, so it cannot hold `{{ }}`");
        }
        match (text, questions.is_empty(), answer, file) {
            (Some(text), true, None, None) => Ok(Knowledge::Text(text)),
            (None, false, Some(answer), None) => Ok(Knowledge::Pair { questions, answer }),
            (None, true, None, Some(file)) => Ok(Knowledge::File(file.into())),
            _ => Err("give `text`, or `question` with `answer`, or `file`: one to a list item"),
        }
    }
}
