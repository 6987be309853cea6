//! Maps a flow's voice to its model file, its engine and its prefix in the speech cache.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::protocol::WorkerSetup;
use super::{Engine, EngineError, check};
use tipring_language::Voice;

/// Each stays loaded, at about 100 MB.
const MAX_OTHERS: usize = 16;

/// The voices besides the site's that have been asked for. [`Engine::OtherVoice`] indexes them.
#[derive(Default)]
pub(super) struct VoiceRegistry(Mutex<Vec<Other>>);

struct Other {
    file: PathBuf,
    /// Differs for a file that has been replaced.
    identity: String,
}

impl VoiceRegistry {
    /// The engine for a voice, and what goes before a piece in the caches' keys.
    pub fn engine(
        &self,
        setup: &WorkerSetup,
        voice: &Voice,
    ) -> Result<(Engine, String), EngineError> {
        let language = voice.language;
        let name = voice.name.as_ref().or(setup.choice.voices.get(&language));
        let file = name.map(|name| setup.cache.voice(name));
        let Some(file) = file.filter(|file| *file != setup.paths().voice) else {
            let prefix = (!language.is_english()).then(|| format!("{language}\0"));
            return Ok((Engine::Voice, prefix.unwrap_or_default()));
        };
        let mut others = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = others
            .iter()
            .position(|other| other.file == file)
            .unwrap_or(others.len());
        if index == MAX_OTHERS {
            let cause = format!(
                "more than {MAX_OTHERS} voices are in use; have flows share them, and restart"
            );
            return Err(EngineError::Failed {
                engine: Engine::Voice,
                cause,
            });
        }
        if index == others.len() {
            let files = [file.clone(), file.with_added_extension("json")];
            let stamps = files.each_ref().map(|file| check::stamp(file));
            // A slot is kept until a restart, so a missing voice must not take one.
            if let Some((missing, _)) = files.into_iter().zip(stamps).find(|it| it.1.is_none()) {
                let cause = "the file is missing".to_owned();
                return Err(check::bad_file(setup, Engine::Voice, missing, cause));
            }
            let identity = format!("{file:?}{stamps:?}");
            others.push(Other { file, identity });
        }
        Ok((
            Engine::OtherVoice(index as u8),
            format!("{}{language}\0", others[index].identity),
        ))
    }

    /// The setup that an engine loads from: for another voice, with its file as the chosen one.
    pub fn setup(&self, setup: &WorkerSetup, engine: Engine) -> WorkerSetup {
        let mut setup = setup.clone();
        if let Engine::OtherVoice(index) = engine {
            let others = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            setup.choice.voice = others
                .get(usize::from(index))
                .map(|other| other.file.clone());
        }
        setup
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tipring_models::ModelCache;

    #[test]
    fn a_missing_voice_takes_no_slot() {
        let folder = tempfile::tempdir().unwrap();
        let setup = WorkerSetup {
            cache: ModelCache::at(folder.path()),
            choice: Default::default(),
            threads: 1,
        };
        let voices = VoiceRegistry::default();
        let engine = |name: String| {
            let name = Some(folder.path().join(name).display().to_string());
            let language = Default::default();
            voices.engine(&setup, &Voice { name, language })
        };
        for number in 0..2 * MAX_OTHERS {
            assert!(matches!(
                engine(number.to_string()),
                Err(EngineError::Model { .. })
            ));
        }
        for file in ["ana.onnx", "ana.onnx.json"] {
            std::fs::write(folder.path().join(file), "").unwrap();
        }
        assert_eq!(engine("ana".into()).unwrap().0, Engine::OtherVoice(0));
    }
}
