//! Adds courtesies to the word graph: wordings that need no source, as they state and promise nothing.
//!
//! "Yes", "sure" and "of course" are absent on purpose: each agrees to whatever was just said.

use super::author_text::SiteFacts;
use super::caller_facts::CallerFacts;
use super::sources::Sources;
use super::tokens::Token;
use super::word_graph::Stage::{self, Farewell, Greeting, Question, Response, Statement, Thanks};
use super::word_graph::WordGraph;

/// Permitted in any utterance.
const ALWAYS: &[(Stage, &str)] = &[(Response, "{thanks} [for (calling|your call) [today]]")];

/// Permitted in answer to a plain statement. After a question or a claim they would pass for a yes.
const UNLESS_LEADING: &[(Stage, &str)] = &[
    (Greeting, "okay|alright|all right|got it|understood"),
    (
        Response,
        "{thanks} for (letting (me|us) know|telling me|(the|that) information)",
    ),
];

/// Permitted when the author, or the caller's last turn, has one of the cues. Without one, a
/// goodbye or an apology would be out of place.
const CUED: &[(&str, Stage, &str)] = &[
    (HELLO, Greeting, "hello [there]|hi [there]|welcome"),
    (
        HELLO,
        Response,
        "[it is] (nice|good) to (meet|hear from|speak with) you",
    ),
    (
        HELLO,
        Question,
        "how (can|may) i (help|assist) you [today]|what can i (do for you|help you with) [today]",
    ),
    ("morning", Greeting, "good morning"),
    ("afternoon", Greeting, "good afternoon"),
    ("evening", Greeting, "good evening"),
    (
        TROUBLE,
        Response,
        "[i am] [so|very] sorry (to hear that|about that|for the trouble)",
    ),
    (
        APOLOGY,
        Response,
        "([i am] [so|very] sorry|i (apologize|apologise)) [for the (inconvenience|wait)]",
    ),
    (
        "moment second minute hold hang wait",
        Response,
        "[please] take your time",
    ),
    (
        "repeat again unclear",
        Question,
        "(can|could) you [please] (repeat that|say that again) [[,] please]",
    ),
    (
        "more details",
        Question,
        "(can|could) you [please] tell me more [[,] please]",
    ),
    (
        "else",
        Question,
        "is there anything else [i can (help you with|do for you)] [today]",
    ),
    (
        "thank goodbye",
        Thanks,
        "{thanks} [for (calling|your (call|patience|time))]",
    ),
    (
        GOODBYE,
        Thanks,
        "have a (good|great|nice|lovely|wonderful) day [too]",
    ),
    (
        GOODBYE,
        Farewell,
        "goodbye [for now]|bye [for now]|take care|have a (good|great|nice) day",
    ),
];
const HELLO: &str = "hello hi hey greet greeting welcome name help morning afternoon evening";
const GOODBYE: &str = "goodbye bye farewell end wish";
const APOLOGY: &str = "apologize apologise apology apologetic regret sympathy empathy";
/// Words that tell of something gone wrong.
pub(super) const TROUBLE: &str = "never lost stolen missing broke broken stuck failed wrong problem problems \
                                  trouble error invalid incorrect late sick ill hurt hurts pain died upset \
                                  angry unhappy terrible complaint unable leaking damaged forgot";

pub(super) fn add(
    graph: &mut WordGraph,
    sources: &Sources,
    site: &SiteFacts,
    caller: &CallerFacts,
    actions: &[String],
) {
    let mut permit = |stage, pattern: &str| {
        // The author's own thanks or apology is not said twice.
        if site.courtesies.iter().any(|word| pattern.contains(word)) {
            return;
        }
        graph.permit(
            stage,
            &pattern.replace("{thanks}", "(thank you [so much|very much]|thanks)"),
        );
    };
    let authored = sources.site.iter().chain(&sources.examples).flatten();
    let spoken = sources.caller.last().into_iter().flatten();
    let ran = |verb| actions.iter().any(|action| action == verb);

    for (stage, pattern) in ALWAYS.iter().chain(
        UNLESS_LEADING
            .iter()
            .filter(|_| sources.concerns_caller && !caller.is_leading),
    ) {
        permit(*stage, pattern);
    }
    for (cues, stage, pattern) in CUED {
        // Only the author knows whether the flow will listen for the answer to a question.
        let cued = |word: &Token| word.is(cues);
        if authored.clone().any(cued) || *stage != Question && spoken.clone().any(cued) {
            permit(*stage, pattern);
        }
    }
    if caller.thanks && sources.concerns_caller {
        permit(Response, "you are [very|most] welcome|my pleasure");
    }
    if site.cannot_answer {
        permit(
            Statement,
            "[i am (sorry [,]|afraid)] (i do not have that information|i am not sure about that)",
        );
    }
    for name in &site.names {
        for stage in [Response, Thanks] {
            permit(stage, &format!("{{thanks}} for calling {name}"));
        }
        permit(
            Response,
            &format!("(welcome to|this is|you have reached) {name}"),
        );
    }
    if ran("message") {
        permit(Response, "{thanks} for your message");
        permit(
            Statement,
            "i have [taken|saved|recorded|noted] your message|your message has been (taken|saved|recorded|noted)",
        );
    }
    if ran("transfer") {
        permit(Statement, "i am (transferring|connecting) you [now]");
    }
    for name in caller.names.iter().chain(&site.addressed) {
        for stage in [Greeting, Response, Thanks, Farewell] {
            // Without its comma, "thank you for calling Ana" would make the name the site's.
            let comma = if stage == Greeting { "[,]" } else { "," };
            let named = graph.after(stage.done(), &format!("{comma} {name}"));
            graph.close(stage, named);
        }
    }
}
