//! The lines that tipring says on its own account.

macro_rules! phrases {
    ($($name:ident: $text:literal,)*) => {
        /// A built-in line. `{}` stands for a value.
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Phrase {
            $($name,)*
        }

        impl Phrase {
            pub(super) const ALL: &[Phrase] = &[$(Phrase::$name,)*];

            pub(super) fn text(self) -> &'static str {
                match self {
                    $(Phrase::$name => $text,)*
                }
            }
        }
    };
}

phrases! {
    NoInput: "Sorry, I didn't hear anything.",
    NoMatch: "Sorry, I didn't catch that.",
    BadKeys: "Sorry, that is not a valid entry.",
    SayAgain: "Please try again.",
    ReadBack: "I heard {}. Is that right?",
    YesOrNo: "Please say yes or no, or press 1 for yes and 2 for no.",
    YesOrNoKeys: "Press 1 for yes, or 2 for no.",
    TryAgain: "Sorry, let's try again.",
    OfferKeys: "You can also use your keypad.",
    OfferSpelling: "Please spell it for me.",
    Deaf: "Sorry, I can't understand speech right now. Please use your keypad.",
    Acknowledge: "Thank you.",
    LeaveMessage: "Please leave your message after the tone.",
    CannotTransfer: "Sorry, I can't put you through.",
    MessageTaken: "I have your message.",
    MessageLost: "Sorry, I could not save your message.",
    Announce: "I have a call for you from {}. Putting them through.",
    AnnounceUnknown: "I have a caller for you. Putting them through.",
    Goodbye: "Thank you for calling. Goodbye.",
    Broken: "Sorry, something has gone wrong on our side. Please call again later. Goodbye.",
}
