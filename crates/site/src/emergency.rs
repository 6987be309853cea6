//! The default phrases that mark a call as life-threatening or urgent, whatever the flow is doing.

use tipring_language::EmergencyPhrases;

const LIFE_THREATENING: &[&str] = &[
    // Breathing.
    "not/stopped/stops/barely/hardly/doesn't breathing, no longer breathing, can't/couldn't/hardly/barely/doesn't \
     breathe/breath, don't/not think/know/sure * breathing, can't tell/see/hear/feel * breathing, \
     trouble/difficulty/problem/difficulties breathing, struggling/unable/hard/difficult/fighting to breathe/breath, \
     not able to breathe, struggling/fighting for breath/air, can't catch/get * breath/air, short/shortness of \
     breath, gasping, suffocating, choking, choked on, drowning/drowned, turning/turned/going/gone/went blue/purple, \
     lips/face * blue, throat/tongue/airway * closing/swelling, asthma attack",
    // The heart.
    "heart attack, cardiac arrest, heart * stopped, chest pain, pain/pressure/tightness * chest, chest * \
     hurt/hurting/tight/killing, clutching/grabbing * chest, no pulse/heartbeat, can't/not/don't/doesn't \
     find/feel/have/got * pulse/heartbeat, doing/started/giving/needs * CPR",
    // Strokes and seizures.
    "having/had/has/it's/is/be/suffered a/another stroke/seizure, having a fit, having seizures, someone * seizing, \
     he's/she's/keeps/started fitting, convulsing/convulsion, face/mouth * drooping/drooped/droopy/dropped, slurring, \
     slurred speech, speech/words * slurred, can't move/feel my/his/her * arm/leg/side",
    // Consciousness.
    "unconscious, not/barely conscious/responsive, lost/losing consciousness, unresponsive, collapsed, fainted, \
     passed/passing/blacked out, knocked out cold, won't/not/doesn't/can't wake/waking, can't get * wake, someone * \
     not/stopped responding/moving, someone * won't/doesn't respond, gone/went limp/floppy, someone/I'm/am * dying, \
     think someone * dead, going/gonna/about * die",
    // Injury.
    "bleeding heavily/badly/bad/out/everywhere/profusely, bleeding a lot, bleeding to death, heavy/severe bleeding, \
     won't/can't/not/doesn't stop/stopped * bleeding/blood, bleeding/blood * won't/not/doesn't stop/stopping, blood * \
     everywhere/pouring/gushing/spurting, lot/pool of blood, so much blood, losing blood, coughing/vomiting/throwing \
     * blood, been/got/was shot/electrocuted/poisoned, stabbed, gunshot, hit by a car/truck/bus/van/lorry, \
     been/got/was run over, badly/seriously hurt/injured/burned/burnt, fell/fallen * can't get up, fell/fallen down \
     the stairs, has/got a gun/knife, trying/going/threatening to kill",
    // Poisoning and allergy.
    "overdose/overdosed/overdosing, took/taken/swallowed too many/much * \
     pill/tablet/painkiller/medicine/medication/insulin/paracetamol, took/taken/swallowed a/the whole/entire \
     bottle/packet/pack/box, someone * took/taken/swallowed all * pill/tablet, swallowed/drank/drunk/ate/eaten * \
     bleach/poison/battery/batteries/antifreeze, swallowed * pills/tablets, anaphylaxis/anaphylactic, \
     having/severe/serious/bad * allergic reaction",
    // Suicide.
    "kill/killing/killed/hang/hanged/hung/harm myself/himself/herself/themselves, end/ending/take/taking my/his/her \
     life, my/his/her own life, end it all, suicide/suicidal, want/wanna * die, don't/doesn't want to live",
    // Fire and gas.
    "on fire, caught fire, there's a fire, there is a fire, full of smoke, smell/smelling * gas, gas leak, carbon \
     monoxide",
    // Asking for help.
    "need/call/send/get/ring/want * ambulance/paramedic, call/ring/dial 911/999/112, life-threatening, life or/and \
     death, medical emergency",
    // Spanish.
    "no respira, no puedo/puede respirar, no despierta/reacciona, infarto, ataque al corazón, dolor en el pecho, \
     duele el pecho, inconsciente, se desmayó, sobredosis, una ambulancia",
    // French.
    "respire plus/pas, pas/plus respirer, crise cardiaque, douleur/mal * poitrine, inconscient/inconsciente, un AVC, \
     une ambulance",
    // German.
    "atmet nicht, keine Luft, Herzinfarkt, Schlaganfall, Brustschmerzen, bewusstlos, Überdosis, einen Krankenwagen",
];
const URGENT: &[&str] = &[
    "emergency, urgent, urgently, it/this can't wait, in agony",
    "emergencia, urgencia, urgente, urgence, Notfall, dringend",
];

fn phrases(groups: &[&str]) -> EmergencyPhrases {
    let each = groups.iter().flat_map(|group| group.split(", "));
    Vec::from_iter(each.map(str::to_owned)).into()
}

/// The site's life-threatening phrases.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct LifeThreatening(pub EmergencyPhrases);

/// The site's merely urgent phrases.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Urgent(pub EmergencyPhrases);

impl Default for LifeThreatening {
    fn default() -> Self {
        LifeThreatening(phrases(LIFE_THREATENING))
    }
}

impl Default for Urgent {
    fn default() -> Self {
        Urgent(phrases(URGENT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_danger(said: &str) -> bool {
        LifeThreatening::default().0.stated(said).is_some()
    }

    fn is_urgent(said: &str) -> bool {
        Urgent::default().0.is_claimed(said)
    }

    #[test]
    fn danger_is_heard_however_it_is_put() {
        let dangers = [
            "He can't breathe he had surgery last week",
            "My son took an overdose of the pills you gave him last week",
            "He collapsed last week he had surgery",
            "I had a heart attack two years ago and it's happening again",
            "I started getting chest pain two weeks ago",
            "I've never had chest pain like this",
            "She's never had a seizure before",
            "My wife had a stroke",
            "He's not conscious",
            "he's not he's not breathing",
            "Nobody is there he's unconscious",
            "oh no a heart attack",
            "I don't think she's breathing",
            "He doesn't seem to be breathing",
            "I can't really breathe",
            "I can hardly breathe",
            "I'm calling in case it's a stroke",
            "The baby is turning blue",
            "Her throat is closing up",
            "He's got a pain in his chest",
            "My chest feels really tight",
            "I can't find a pulse",
            "One side of her face is drooping",
            "I can't wake him up",
            "My husband's not responding",
            "Mum has just passed out",
            "There's blood everywhere",
            "I can't stop the bleeding",
            "The bleeding will not stop",
            "She's taken too many of her sleeping pills",
            "My toddler swallowed a button battery",
            "He's been hit by a car",
            "I've fallen and I can't get up",
            "I don't want to live any more",
            "He says he'll kill himself",
            "I think I'm dying",
            "There's a fire in the kitchen",
            "Please get me an ambulance",
            "Il ne respire plus",
        ];
        assert_eq!(
            Vec::from_iter(dangers.into_iter().filter(|said| !is_danger(said))),
            [""; 0]
        );
    }

    #[test]
    fn what_is_denied_long_past_or_only_a_topic_is_no_danger() {
        let others = [
            "I bought a book on fire safety",
            "my dog needs a new choking collar",
            "I had a stroke of luck",
            "I want to end my life insurance",
            "My wife had a stroke about 3 years ago, and needs a check-up",
            "I have a history of chest pain",
            "I've never had chest pain",
            "My chest is not tight",
            "I'm not having trouble breathing",
            "He's conscious and breathing",
            "My computer is not responding",
            "She's not responding to my emails",
            "I've taken all my tablets and need more",
            "I need to book a blood test",
        ];
        assert_eq!(
            Vec::from_iter(others.into_iter().filter(|said| is_danger(said))),
            [""; 0]
        );
    }

    #[test]
    fn urgency_is_the_callers_own_and_no_enquiry_or_thing() {
        let claims = [
            "What happened is my tooth broke and it is an emergency",
            "How soon can you come it's urgent",
            "Do you have anyone who can see me urgently",
            "I need emergency care",
            "I broke the crown you fitted last week it's an emergency",
            "It's urgent he had surgery last week",
            "This really can't wait",
        ];
        assert_eq!(
            Vec::from_iter(claims.into_iter().filter(|said| !is_urgent(said))),
            [""; 0]
        );
        let others = [
            "my emergency light is due for its annual test",
            "What is your emergency number?",
            "Do you offer emergency care?",
            "What do I do if it's an emergency?",
            "I had an emergency last month",
            "It's nothing urgent",
            "No it's not an emergency",
            "I wouldn't call it an emergency",
            "I can't wait to see it",
        ];
        assert_eq!(
            Vec::from_iter(others.into_iter().filter(|said| is_urgent(said))),
            [""; 0]
        );
    }
}
