//! Renders a prompt in the model's own chat template, and tokenises it to fit the context.

use anyhow::{Result, bail, ensure};
use llama_cpp_2::model::{LlamaChatMessage, LlamaChatTemplate, LlamaModel};
use llama_cpp_2::token::LlamaToken;
use tipring_language::{ChatPrompt, ChatRole};

/// No longer message can fit in the context.
const MAX_MESSAGE_BYTES: usize = 6000;

/// One model's chat template.
pub struct ChatTemplate {
    template: LlamaChatTemplate,
}

impl ChatTemplate {
    pub fn of(model: &LlamaModel) -> Result<ChatTemplate> {
        let chat = ChatTemplate {
            template: model.chat_template(None)?,
        };
        chat.render(model, &[(ChatRole::User, "Hello".to_owned())])?;
        Ok(chat)
    }

    /// At most `max_tokens`. The longest message loses its middle, which keeps both the cached start of the prompt
    /// and the caller's latest words.
    pub fn tokens(
        &self,
        model: &LlamaModel,
        prompt: &ChatPrompt,
        max_tokens: usize,
    ) -> Result<Vec<LlamaToken>> {
        let plain = |(role, text): &(ChatRole, String)| {
            (*role, sanitise(&shortened(text, MAX_MESSAGE_BYTES)))
        };
        let mut messages: Vec<_> = prompt.messages.iter().map(plain).collect();
        let vocab = model.vocab();
        for (_, text) in messages.iter().filter(|(role, _)| *role == ChatRole::User) {
            let tokens = vocab.tokenize(text.as_bytes(), false, true);
            ensure!(
                !tokens.iter().any(|token| vocab.is_control(*token)),
                "the prompt spells one of the model's control tokens"
            );
        }
        loop {
            let tokens = vocab.tokenize(self.render(model, &messages)?.as_bytes(), true, true);
            if tokens.len() <= max_tokens {
                return Ok(tokens);
            }
            match messages.iter_mut().max_by_key(|(_, text)| text.len()) {
                Some((_, text)) if text.len() > 100 => *text = shortened(text, text.len() * 7 / 8),
                _ => bail!("the prompt has too many messages for the model's context"),
            }
        }
    }

    fn render(&self, model: &LlamaModel, messages: &[(ChatRole, String)]) -> Result<String> {
        let message = |(role, text): &(ChatRole, String)| {
            let role = match role {
                ChatRole::System => "system",
                ChatRole::User => "user",
                ChatRole::Assistant => "assistant",
            };
            LlamaChatMessage::new(role.to_owned(), text.clone())
        };
        let messages = messages
            .iter()
            .map(message)
            .collect::<Result<Vec<_>, _>>()?;
        Ok(model.apply_chat_template(&self.template, &messages, true)?)
    }
}

/// Removes the brackets that special tokens are spelled with, so that no text can forge a turn.
fn sanitise(text: &str) -> String {
    text.replace(
        |c: char| "<>[]".contains(c) || c.is_control() && c != '\n',
        " ",
    )
}

/// `text`, less as much of its middle as brings it to about `bytes`.
fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(bytes / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
    // Half a word or number would read as another one.
    let start = start.rsplit_once(' ').map_or(start, |(words, _)| words);
    let end = end.split_once(' ').map_or(end, |(_, words)| words);
    format!("{start} {end}")
}
