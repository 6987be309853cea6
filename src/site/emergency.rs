//! The words that cannot wait for a flow.

use crate::language::Phrases;

const LIFE_THREATENING: &str = "not breathing, stopped breathing, can't breathe, trouble breathing, difficulty breathing, \
    struggling to breathe, heart attack, cardiac arrest, chest pain, pain in my chest, having a stroke, having a seizure, \
    unconscious, won't wake up, choking, overdose, overdosed, anaphylaxis, anaphylactic, bleeding heavily, bleeding badly, \
    bleeding to death, won't stop bleeding, been shot, been stabbed, kill myself, end my life, commit suicide, suicidal, \
    on fire, smell gas, gas leak, need an ambulance, call an ambulance, send an ambulance, life-threatening, life or death, \
    medical emergency, no respira, no puedo respirar, no puede respirar, infarto, ataque al corazón, dolor en el pecho, \
    inconsciente, sobredosis, una ambulancia, ne respire plus, ne respire pas, crise cardiaque, inconscient, \
    une ambulance, atmet nicht, keine Luft, Herzinfarkt, bewusstlos, einen Krankenwagen";
const URGENT: &str =
    "emergency, urgent, urgently, emergencia, urgencia, urgente, urgence, Notfall, dringend";

fn phrases(list: &str) -> Phrases {
    list.split(", ")
        .map(str::to_owned)
        .collect::<Vec<_>>()
        .into()
}

/// The site's life-threatening phrases.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct LifeThreatening(pub Phrases);

/// The site's merely urgent phrases.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Urgent(pub Phrases);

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

/// The number for an ambulance in the country with this telephone code.
pub fn emergency_number(calling_code: u16) -> Option<&'static str> {
    Some(match calling_code {
        1 | 52 => "911",
        44 | 353 => "999",
        30..=34 | 36 | 39..=41 | 43 | 45..=49 | 91 | 351 | 352 | 358 | 420 => "112",
        55 => "192",
        61 => "000",
        64 => "111",
        81 | 82 => "119",
        _ => return None,
    })
}
