//! The built-in phrases, which tipring says where the flow has no words. Their French and German are in `translations.txt`.

use tipring_site::Site;

use super::template::{Template, Text};
use super::translations;

macro_rules! phrases {
    ($($name:ident: $english:literal, $spanish:literal;)*) => {
        /// A built-in phrase. `{}` stands for a value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Phrase {
            $($name,)*
        }

        impl Phrase {
            pub(super) const ALL: &[Phrase] = &[$(Phrase::$name,)*];

            /// English serves any language that has no translation.
            pub(super) fn text(self, language: &str) -> &'static str {
                match self {
                    $(Phrase::$name => match language {
                        "es" => $spanish,
                        _ => translations::of($english, language).unwrap_or($english),
                    },)*
                }
            }
        }
    };
}

impl Phrase {
    /// With `values` in its gaps.
    pub(super) fn with(self, language: &str, values: &[&str]) -> String {
        let mut values = values.iter();
        self.text(language)
            .split("{}")
            .flat_map(|words| [words, values.next().copied().unwrap_or("")])
            .collect()
    }

    /// The language of its words in a call that is in `language`.
    pub(super) fn language(self, language: &str) -> &str {
        if self.text(language) == self.text("en") {
            "en"
        } else {
            language
        }
    }

    /// As a flow's text, in each language that it has.
    pub(super) fn as_text(self, values: &[&str]) -> Text {
        let template = |language: &str| {
            (
                language.to_owned(),
                Template::fixed(&self.with(language, values)),
            )
        };
        let languages = ["en", "es", "fr", "de"].into_iter();
        let translated = languages.filter(|language| self.language(language) == *language);
        Text::ByLanguage(translated.map(template).collect())
    }
}

/// The language and the words of what a caller is told who says that a life is in danger.
pub(crate) fn emergency_instruction<'a>(site: &Site, language: &'a str) -> (&'a str, String) {
    let number = site.country.emergency_number();
    let phrase = number.map_or(Phrase::CallEmergencyServices, |_| Phrase::CallNumber);
    match &site.emergency_instruction {
        Some(own) if !own.trim().is_empty() => (language, own.clone()),
        _ => (
            phrase.language(language),
            phrase.with(language, number.as_slice()),
        ),
    }
}

phrases! {
    NoInput: "Sorry, I didn't hear anything.", "Perdón, no he oído nada.";
    NoMatch: "Sorry, I didn't catch that.", "Perdón, no le he entendido.";
    BadKeys: "Sorry, that is not a valid entry.", "Perdón, esa entrada no es válida.";
    SayAgain: "Please try again.", "Inténtelo de nuevo, por favor.";
    ReadBack: "I heard {}. Is that right?", "He entendido {}. ¿Es correcto?";
    YesOrNo: "Please say yes or no, or press 1 for yes and 2 for no.", "Diga sí o no, o pulse 1 para sí y 2 para no.";
    YesOrNoKeys: "Press 1 for yes, or 2 for no.", "Pulse 1 para sí, o 2 para no.";
    TryAgain: "Sorry, let's try again.", "Perdón, probemos otra vez.";
    OfferKeys: "You can also use your keypad.", "También puede usar el teclado.";
    OfferSpelling: "Please spell it for me.", "Deletréelo, por favor.";
    RecognitionFailed: "Sorry, I can't understand speech right now. Please use your keypad.", "Perdón, ahora no puedo entender la voz. Use el teclado, por favor.";
    SpeechRestored: "I can understand speech again.", "Ya puedo entender la voz de nuevo.";
    EmergencyKey: "If this is an emergency, press {}.", "Si es una emergencia, pulse {}.";
    MessageKey: "To leave a message, press {}.", "Para dejar un mensaje, pulse {}.";
    OperatorKey: "To speak to someone, press 0.", "Para hablar con alguien, pulse 0.";
    OrSpeakAgain: "Or try saying it again.", "O pruebe a decirlo otra vez.";
    KeyEntry: "Enter it with the number keys.", "Márquelo con las teclas numéricas.";
    KeyEntryAndHash: "Enter it with the number keys, then press the hash key.", "Márquelo con las teclas numéricas, y después almohadilla.";
    KeyMonthAndDay: "Enter the month, the day and any year, as two digits each, then press the hash key.", "Marque el mes, el día y, si hace falta, el año, con dos cifras cada uno, y después almohadilla.";
    KeyDayAndMonth: "Enter the day, the month and any year, as two digits each, then press the hash key.", "Marque el día, el mes y, si hace falta, el año, con dos cifras cada uno, y después almohadilla.";
    KeyTime: "Enter the time as four digits, on the twenty-four hour clock.", "Marque la hora con cuatro cifras, en formato de veinticuatro horas.";
    IncludeDetails: "Please include your name and your phone number.", "Incluya su nombre y su número de teléfono, por favor.";
    WhichOne: "Did you mean {}, or {}?", "¿Quiere decir {}, o {}?";
    Acknowledge: "Thank you.", "Gracias.";
    OneMoment: "One moment, please.", "Un momento, por favor.";
    StillWaiting: "Thank you for waiting.", "Gracias por esperar.";
    LeaveMessage: "Please leave your message after the tone.", "Deje su mensaje después del tono.";
    LeaveDetails: "Please leave your name, your phone number and your message after the tone.", "Deje su nombre, su número de teléfono y su mensaje después del tono.";
    MessageEnding: "You have ten seconds left.", "Le quedan diez segundos.";
    MessageTaken: "I have your message.", "Tengo su mensaje.";
    MessageLost: "Sorry, I could not save your message.", "Perdón, no he podido guardar su mensaje.";
    AreYouThere: "To be put through, please say hello, or press any key.", "Para que le pase, diga hola o pulse una tecla.";
    CannotTransfer: "Sorry, I can't put you through.", "Perdón, no puedo pasarle la llamada.";
    NobodyFree: "Sorry, nobody has picked up.", "Perdón, nadie ha contestado.";
    Announce: "I have a call for you from {}. Putting them through.", "Tiene una llamada de {}. Se la paso.";
    AnnounceUnknown: "I have a caller for you. Putting them through.", "Tiene una llamada. Se la paso.";
    Greeting: "Hello, this is the automated receptionist. How can I help?", "Hola, soy la recepción automática. ¿En qué puedo ayudarle?";
    AnythingElse: "Is there anything else I can help with?", "¿Puedo ayudarle en algo más?";
    HowCanIHelp: "How can I help?", "¿En qué puedo ayudarle?";
    Unknown: "I'm sorry, I don't have that information.", "Lo siento, no tengo esa información.";
    UnknownAgain: "I'm afraid I don't have that information either.", "Me temo que tampoco tengo esa información.";
    RestUnknown: "I don't have an answer to your other question.", "No tengo respuesta a su otra pregunta.";
    IfNotThat: "If that's not what you needed, I can take a message.", "Si no es lo que necesitaba, puedo tomar un mensaje.";
    AnyMore: "Anything else?", "¿Algo más?";
    GoAhead: "Go ahead.", "Dígame.";
    TakeYourTime: "Take your time.", "Tómese su tiempo.";
    ThanksForAsking: "Thank you for asking.", "Gracias por preguntar.";
    Welcome: "You're welcome.", "De nada.";
    Abilities: "I can answer common questions, or take a message.", "Puedo responder a preguntas comunes, o tomar un mensaje.";
    Emergency: "If anyone is in danger, please hang up and call the emergency services now.", "Si alguien está en peligro, cuelgue y llame ahora a emergencias.";
    OfferTransfer: "Would you like me to put you through to someone?", "¿Quiere que le pase con alguien?";
    CannotDoThat: "That's something for our staff.", "De eso se ocupa nuestro personal.";
    Refuse: "I'm sorry, I can't help with that.", "Lo siento, no puedo ayudarle con eso.";
    Automated: "I am an automated receptionist.", "Soy una recepción automática.";
    OfferMessage: "Would you like to leave a message?", "¿Quiere dejar un mensaje?";
    PuttingThrough: "I'll try to put you through.", "Voy a intentar pasarle.";
    AskName: "May I have your name?", "¿Me dice su nombre?";
    AskPhone: "What is your phone number?", "¿Cuál es su número de teléfono?";
    AskFor: "Please tell me your {}.", "Dígame su {}, por favor.";
    MessageFrom: "From {}.", "De {}.";
    MessageLeft: "Left {}.", "Recibido {}.";
    CallBackOn: "Call back on {}.", "Devuelva la llamada al {}.";
    UnconfirmedNumber: "They gave the number {}, which was not confirmed.", "Dio el número {}, que no se confirmó.";
    CalledFrom: "They called from {}.", "Llamó desde el {}.";
    GreetingNamed: "The {} greeting is:", "El saludo {} es:";
    CannotPlay: "Sorry, I can't play that.", "Lo siento, no puedo reproducirlo.";
    DidYouMean: "Did you mean {}?", "¿Quiere decir {}?";
    InDepartment: "{} in {}", "{}, de {}";
    OnExtension: "{} on extension {}", "{}, en la extensión {}";
    PlaceKeys: "Press 1 for the first, 2 for the second, and so on.", "Pulse 1 para la primera opción, 2 para la segunda, y así.";
    SeveralPeople: "I have several people by that name. Please say their full name, or their department.", "Hay varias personas con ese nombre. Diga su nombre completo, o su departamento.";
    NoSuchName: "Sorry, I couldn't find that name.", "Perdón, no encuentro ese nombre.";
    NoSuchExtension: "Sorry, I couldn't find that extension.", "Perdón, no encuentro esa extensión.";
    SayOrSpell: "Please say their first and last name, or spell it.", "Diga su nombre y apellido, o deletréelo.";
    SpellName: "Please spell their last name, out loud or with the letters on your keypad.", "Deletree su apellido, en voz alta o con las letras del teclado.";
    KeyName: "Please spell their last name with the letters on your keypad.", "Deletree su apellido con las letras del teclado.";
    NobodyAvailable: "Sorry, I can't put you through to anyone right now.", "Perdón, ahora no puedo pasarle con nadie.";
    ToOnCall: "I'll try the person who is on call.", "Voy a llamar a la persona de guardia.";
    CallNumber: "If someone's life is in danger, hang up now and call {}.", "Si hay una vida en peligro, cuelgue ahora y llame al {}.";
    CallEmergencyServices: "If someone's life is in danger, hang up now and call your local emergency number.", "Si hay una vida en peligro, cuelgue ahora y llame al número de emergencias.";
    PressOne: "To continue your call, please press 1.", "Para continuar con su llamada, pulse 1.";
    Blocked: "Sorry, we can't take your call. Goodbye.", "Perdón, no podemos atender su llamada. Adiós.";
    NoWithheld: "Sorry, we can't take calls that show no number. Goodbye.", "Perdón, no atendemos llamadas con número oculto. Adiós.";
    Goodbye: "Thank you for calling. Goodbye.", "Gracias por llamar. Adiós.";
    InternalError: "Sorry, something has gone wrong on our side. Please call again later. Goodbye.", "Perdón, algo ha fallado. Llame de nuevo más tarde. Adiós.";
}
