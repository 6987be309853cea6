//! What becomes of speech that a full box could not recognise.

use super::*;
use tipring_language::Recognition;
use tipring_store::{CallFilter, Message};

const NOTE: &str = "nodes: { a: { message: { into: note }, next: b }, b: { hangup: Got it. } }";
const PIN_THEN_NOTE: &str =
    "nodes: { a: { collect: { into: pin, as: digits, length: 6, secret: true }, next: b },
    b: { message: {}, next: c }, c: { hangup: Got it. } }";

impl TestSite {
    /// Keys, or `~` for a voice. Gives the one message that it leaves.
    async fn call_full_box(&self, flow: &str, steps: &[&str]) -> Message {
        let (services, flow) = (self.services(), Flow::parse(flow, "test").unwrap());
        let setup = CallSetup {
            engine_slot: services.engine_slots.wait(0),
            ..CallSetup::rehearsed(&services, flow.into(), CallerId::new("2025550123", ""))
        };
        let options = SimulationOptions {
            mute: true,
            ..SimulationOptions::default()
        };
        let mut call = SimulatedCall::begin(services, setup, options).await;
        for step in steps {
            match *step {
                "~" => call.play(&syllables()).await,
                keys => call.play(&dtmf::dial(keys)).await,
            }
        }
        call.hang_up().await;
        self.store.message(1).unwrap()
    }

    /// As a later daemon that recognises these words in each pending part.
    async fn hear_late(&self, words: &[&str]) -> Services {
        let (services, parts) = (self.services(), self.store.pending_parts(1).unwrap());
        assert_eq!(parts.len(), words.len());
        for (part, words) in parts.into_iter().zip(words) {
            let heard = Recognition::typed(words);
            let late = services.keep_late_words(part, &heard).await.unwrap();
            self.store.log_late_words(&late).unwrap();
        }
        assert!(self.store.pending_messages().unwrap().is_empty());
        services
    }

    fn is_found_by(&self, words: &str) -> bool {
        let filter = CallFilter {
            search: words.into(),
            ..CallFilter::default()
        };
        !self.store.find_calls(&filter, 1).unwrap().is_empty()
    }
}

#[tokio::test]
async fn late_words_reach_the_notice_the_inbox_and_the_search_with_secrets_masked() {
    let site = TestSite::new(true);
    let message = site.call_full_box(PIN_THEN_NOTE, &["480913", "~"]).await;
    assert_eq!(message.transcript, Recognition::GAP);
    assert!(site.due_rings().await.is_empty());
    let services = site
        .hear_late(&["The roof leaks, and my PIN is 480913."])
        .await;
    let words = "The roof leaks, and my PIN is ****.";
    assert_eq!(site.store.message(1).unwrap().transcript, words);
    assert!(site.due_rings().await[0].notice.details.contains(words));
    assert!(
        site.is_found_by("roof") && !site.is_found_by("480913") && !site.is_found_by("unclear")
    );
    assert!(services.alarms.borrow().is_empty());
}

#[tokio::test]
async fn an_answer_after_a_secret_is_transcribed_and_can_be_played_only_if_it_does_not_repeat_it() {
    let flow =
        "nodes: { a: { collect: { into: pin, as: digits, length: 6, secret: true }, next: b },
        b: { collect: { prompt: 'How can I help?', into: x } } }";
    for (words, kept, is_playable) in [
        ("The roof leaks.", "The roof leaks.", true),
        ("It was 480913.", "It was ****.", false),
        ("It begins four eight oh.", "It begins ****.", false),
        ("", Recognition::GAP, false),
    ] {
        let site = TestSite::new(true);
        site.call_full_box(flow, &["480913", "~"]).await;
        assert!(site.store.message_audio(1).unwrap().is_empty());
        site.hear_late(&[words]).await;
        let message = site.store.message(1).unwrap();
        assert_eq!(
            (&*message.transcript, message.audio_ms > 0),
            (kept, is_playable)
        );
        assert_eq!(
            !site.store.message_audio(1).unwrap().is_empty(),
            is_playable
        );
    }
}

#[tokio::test]
async fn a_message_is_announced_with_its_gap_if_the_words_are_slow_to_come() {
    let site = TestSite::new(true);
    site.call_full_box(NOTE, &["~"]).await;
    site.clock.pass(31_000);
    assert!(
        site.due_rings().await[0]
            .notice
            .details
            .contains(Recognition::GAP)
    );
    site.hear_late(&[""]).await;
    assert_eq!(site.store.message(1).unwrap().transcript, Recognition::GAP);
}

#[tokio::test]
async fn late_words_of_danger_alert_staff_once_whether_said_to_the_menu_or_after_the_tone() {
    let danger = "My husband is not breathing.";
    let asks = "nodes: { a: { collect: { prompt: 'How can I help?', into: x } } }";
    for (steps, words) in [
        (&["~"][..], &[danger][..]),
        (&["~", "1", "~"], &[danger, danger]),
        (&["1", "~"], &[danger]),
    ] {
        let site = TestSite::new(true);
        assert!(!site.call_full_box(asks, steps).await.urgent);
        let services = site.hear_late(words).await;
        assert!(services.alarms.borrow()[0].key.starts_with(EMERGENCY));
        let rings = site.store.due_rings(false).unwrap();
        assert!(matches!(&rings[..], [only] if only.notice.details.contains("not breathing")));
        assert!(site.store.message(1).unwrap().urgent && site.is_found_by("husband"));
    }
}
