//! What one utterance means before any question is applied: its dialog act, and any plain yes or no.

use tipring_language::{AnswerKind, DialogAct, Expect, Language, Recognition, fold, is_question};

/// The words that a yes or a no may come with, and still say nothing else.
const PLAIN: &str = "yes yeah yep yup no nope nah sure okay ok alright please thanks thank you very much um uh oh well i id im would \
    like love to do dont not that thats it is all be fine good great of course certainly why now right really today for so think go ahead \
    correct";

#[derive(Default)]
pub(super) struct CallerWords {
    pub text: String,
    pub language: Language,
    /// The text translated word by word, for the rules that know only English.
    pub english: String,
    pub dialog_act: Option<DialogAct>,
    pub is_question: bool,
    /// `yes` or `no`, if the words say nothing else.
    pub yes_no: Option<String>,
}

impl CallerWords {
    pub fn analyse(text: &str, language: Language) -> CallerWords {
        let english = language.to_english(text);
        CallerWords {
            text: text.to_owned(),
            language,
            dialog_act: DialogAct::of(text),
            is_question: is_question(&english),
            yes_no: plain_yes_no(&english),
            english,
        }
    }
}

fn plain_yes_no(english: &str) -> Option<String> {
    let folded = fold(english).replace('\'', "");
    let mut words = folded.split(|c: char| !c.is_alphanumeric());
    // "No, I need an appointment" is a request.
    if !words.all(|word| word.is_empty() || PLAIN.split(' ').any(|plain| plain == word)) {
        return None;
    }
    let expect = Expect {
        kind: AnswerKind::YesNo,
        ..Expect::default()
    };
    // "Okay, thanks" is not a yes.
    let is_thanks = folded.contains("thank") && !folded.starts_with("ye");
    let yes_no = expect.read(&Recognition::typed(english)).value;
    yes_no.filter(|yes_no| !is_thanks || yes_no != "yes")
}
