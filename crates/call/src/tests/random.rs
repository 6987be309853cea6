//! A property test: whatever a caller does, the call keeps to the flow and ends.

use proptest::prelude::*;

use super::*;
use tipring_testing::seeded;

#[derive(Clone, Debug)]
enum Move {
    Say(&'static str, u64),
    Wait(u64),
    Press(char),
    Report(char),
}

fn moves() -> impl Strategy<Value = Move> {
    let words = prop::sample::select(vec!["", "Maria", "support", "yes", "um and", "mm-hmm"]);
    let key = || prop::sample::select(vec!['1', '*', '#']);
    prop_oneof![
        (words, 2..80u64).prop_map(|(words, frames)| Move::Say(words, frames * 10)),
        (1..200u64).prop_map(|frames| Move::Wait(frames * 10)),
        key().prop_map(Move::Press),
        key().prop_map(Move::Report),
    ]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_caller_who_falls_silent_is_let_go_along_the_flows_own_links(moves in prop::collection::vec(moves(), 0..25)) {
        let mut test = TestCall::new(RECEPTION);
        for step in moves {
            match step {
                Move::Say(words, ms) => test.say(words, ms),
                Move::Wait(ms) => test.wait(ms),
                Move::Press(key) => test.press(&key.to_string()),
                Move::Report(key) => test.handle(CallEvent::Key(key)),
            }
        }
        for _ in 0..120 {
            if !test.call.is_over() {
                test.wait(1_000);
            }
        }
        prop_assert!(test.call.is_over() && test.referred.len() <= 1);
        let path = &test.call.record.path;
        prop_assert_eq!(&path[..2], ["greet", "ask_name"]);
        prop_assert_eq!(path.iter().collect::<std::collections::HashSet<_>>().len(), path.len(), "{:?}", path);
    }
}
