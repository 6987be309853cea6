//! Tests the real workers through `Engines`: jobs, crashes, hangs and bad files. Run `tipring models pull` first.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpgid};
use tempfile::TempDir;
use tipring_engines::Engine::{Embedder, Hearing, LargeHearing, Llm, Voice};
use tipring_engines::{Engine, EngineError, Engines, JobOptions, Priority, Shortfall};
use tipring_language::{ChatPrompt, ChatRole, Language, RecognitionOptions};
use tipring_models::{HearingSize, ModelCache, ModelChoice, ModelPaths};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{sleep, timeout};

const TIMEOUT: Duration = Duration::from_secs(120);
const LIVE: JobOptions = JobOptions {
    turn: 1,
    priority: Priority::Live,
    timeout: TIMEOUT,
};

/// A throwaway cache of links to the real models.
struct Fixture {
    cache: ModelCache,
    folder: TempDir,
    /// Each test's workers take every core, and spin if they have to share.
    _turn: MutexGuard<'static, ()>,
}

impl Fixture {
    async fn new() -> Fixture {
        static TURN: Mutex<()> = Mutex::const_new(());
        let real = ModelCache::locate().unwrap();
        assert!(
            real.is_filled(),
            "these tests need the models: run `tipring models pull`"
        );
        let folder = tempfile::tempdir().unwrap();
        let models = folder.path().join("models");
        fs::create_dir(&models).unwrap();
        for entry in fs::read_dir(real.root().join("models")).unwrap().flatten() {
            std::os::unix::fs::symlink(entry.path(), models.join(entry.file_name())).unwrap();
        }
        Fixture {
            cache: ModelCache::at(folder.path()),
            folder,
            _turn: TURN.lock().await,
        }
    }

    fn engines(&self) -> Engines {
        Engines::new(&self.cache, &ModelChoice::default())
    }

    fn paths(&self) -> ModelPaths {
        self.cache.paths(&ModelChoice::default())
    }

    /// A file of the user's own, holding the start of another.
    fn start_of(&self, whole: &Path, bytes: u64) -> PathBuf {
        let path = self
            .folder
            .path()
            .join(format!("{bytes}-{}", whole.file_name().unwrap().display()));
        let mut start = File::open(whole).unwrap().take(bytes);
        io::copy(&mut start, &mut File::create(&path).unwrap()).unwrap();
        path
    }

    fn pieces_on_disk(&self) -> usize {
        fs::read_dir(self.folder.path().join("speech")).map_or(0, Iterator::count)
    }
}

fn ask(question: &str) -> ChatPrompt {
    ChatPrompt {
        messages: vec![(ChatRole::User, question.to_owned())],
        ..ChatPrompt::default()
    }
}

async fn embed(engines: &Engines, options: JobOptions) -> Result<Vec<Vec<f32>>, EngineError> {
    engines.embed(options, vec!["hello".into()]).await
}

async fn request() -> Vec<i16> {
    let line = ["I would like to make an appointment."];
    let speech = tipring_demo::clear_speech(&line, <[i16]>::to_vec).await;
    speech.unwrap().concat()
}

async fn assert_hears(engines: &Engines, speech: &[i16]) {
    let heard = engines.hear(LIVE, speech.to_vec(), RecognitionOptions::default());
    let text = heard.await.unwrap().text;
    assert!(text.contains("appointment"), "{text}");
}

/// The running workers of an engine. Each test has a thread of its own, which is their parent.
fn workers(engine: Engine) -> Vec<Pid> {
    let name = if engine == Llm { "llm" } else { "speech" };
    let is_worker = |id: &&str| {
        fs::read_to_string(format!("/proc/{id}/comm")).is_ok_and(|it| it.contains(name))
    };
    let children = fs::read_to_string("/proc/thread-self/children").unwrap();
    let ids = children.split_whitespace().filter(is_worker);
    ids.map(|id| Pid::from_raw(id.parse().unwrap())).collect()
}

/// Freezes a warm engine's worker, so that a job sent to it is surely still running.
async fn freeze(engines: &Engines, engine: Engine) -> Pid {
    engines.warm(engine).await.unwrap();
    let pid = workers(engine)[0];
    kill(pid, Signal::SIGSTOP).unwrap();
    let stat = || fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    eventually(|| stat().contains(") T ")).await;
    pid
}

/// Submits a job, and returns once the supervisor has acted on it.
async fn begin(job: &mut (impl Future + Unpin)) {
    tokio::select! {
        biased;
        _ = job => panic!("a frozen worker answered"),
        () = tokio::task::yield_now() => {}
    }
}

async fn eventually(holds: impl Fn() -> bool) {
    let watch = async {
        while !holds() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(TIMEOUT, watch).await.unwrap();
}

#[tokio::test]
async fn what_is_spoken_is_heard_and_understood() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    for engine in [Hearing, Voice, Embedder] {
        engines.warm(engine).await.unwrap();
    }
    let line = ["I would like to know the price of a ticket."];
    let speech = tipring_demo::clear_speech(&line, <[i16]>::to_vec)
        .await
        .unwrap();
    let heard = engines
        .hear(LIVE, speech.concat(), RecognitionOptions::default())
        .await
        .unwrap();
    assert!(heard.text.to_lowercase().contains("price"), "{heard:?}");

    let texts = vec![
        heard.text,
        "how much does it cost".into(),
        "my tooth hurts".into(),
    ];
    let vectors = engines.embed(LIVE, texts).await.unwrap();
    let similarity = |to: usize| {
        vectors[0]
            .iter()
            .zip(&vectors[to])
            .map(|(a, b)| a * b)
            .sum::<f32>()
    };
    assert!(similarity(1) > similarity(2));
    assert_eq!(workers(Llm), []);
}

#[tokio::test]
async fn the_language_model_answers_clause_by_clause() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    let prompt = ask("What is the capital of France?");
    engines.prefill(LIVE, prompt.clone()).await.unwrap();
    let mut said = String::new();
    for _ in 0..20 {
        let clause = engines
            .generate(LIVE, prompt.clone(), said.clone())
            .await
            .unwrap();
        said += &clause.text;
        if clause.last {
            break;
        }
    }
    assert!(said.contains("Paris"), "{said}");
}

#[tokio::test]
async fn a_piece_is_rendered_once_and_only_fixed_ones_reach_the_disk() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    let name = || engines.speak(LIVE, "Maria,");
    let (first, second) = tokio::try_join!(name(), name()).unwrap();
    assert!(Arc::ptr_eq(&first, &second));
    assert_eq!(fixture.pieces_on_disk(), 0);

    engines.render_ahead("Goodbye.").await.unwrap();
    assert_eq!(fixture.pieces_on_disk(), 1);
    fs::remove_file(fixture.paths().voice).unwrap();
    let voiceless = fixture.engines();
    assert_eq!(
        voiceless.speak(LIVE, "Goodbye.").await,
        engines.speak(LIVE, "Goodbye.").await
    );
    assert_eq!(workers(Voice).len(), 1, "only the first has a worker");
}

#[tokio::test]
async fn a_kill_costs_one_job() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    let pid = freeze(&engines, Embedder).await;
    let (mut lost, mut queued) = (
        Box::pin(embed(&engines, LIVE)),
        Box::pin(embed(&engines, LIVE)),
    );
    begin(&mut lost).await;
    begin(&mut queued).await;
    kill(pid, Signal::SIGKILL).unwrap();
    let message = lost.await.unwrap_err().to_string();
    assert!(message.contains("SIGKILL"), "{message}");
    queued.await.unwrap();
}

#[tokio::test]
async fn an_idle_worker_that_dies_is_warmed_again_unasked() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    engines.warm(Embedder).await.unwrap();
    let first = workers(Embedder)[0];
    kill(first, Signal::SIGABRT).unwrap();
    eventually(|| {
        let second = workers(Embedder).into_iter().find(|&pid| pid != first);
        let maps = second.and_then(|pid| fs::read_to_string(format!("/proc/{pid}/maps")).ok());
        maps.is_some_and(|maps| maps.contains("onnxruntime"))
    })
    .await;
}

#[tokio::test]
async fn the_small_recogniser_hears_what_the_large_one_died_on_until_that_is_back() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    let speech = request().await;
    let pid = freeze(&engines, LargeHearing).await;
    let mut heard = Box::pin(assert_hears(&engines, &speech));
    assert!(engines.hears_large());
    begin(&mut heard).await;
    kill(pid, Signal::SIGKILL).unwrap();
    heard.await;
    eventually(|| engines.hears_large()).await;
}

#[tokio::test]
async fn a_cache_without_a_sound_parakeet_still_hears_and_says_why() {
    let fixture = Fixture::new().await;
    let (engines, model) = (fixture.engines(), fixture.paths().parakeet);
    let shortfall =
        |engines: &Engines, code| engines.large_hearing_shortfall(Language::new(code).unwrap());
    let warm = || engines.warm_large_hearing([Language::ENGLISH].into_iter());
    assert_eq!(shortfall(&engines, "fr"), None);
    assert_eq!(shortfall(&engines, "tr"), Some(Shortfall::Language));
    let small = ModelChoice {
        hearing: HearingSize::Small,
        ..ModelChoice::default()
    };
    let small = Engines::new(&fixture.cache, &small);
    assert_eq!(shortfall(&small, "en"), Some(Shortfall::Setting));

    let (speech, sound) = (request().await, model.canonicalize().unwrap());
    fs::remove_file(&model).unwrap();
    assert_eq!(shortfall(&engines, "en"), Some(Shortfall::NotPulled));
    warm().await.unwrap();
    assert_hears(&engines, &speech).await;

    fs::write(&model, "cut short").unwrap();
    let message = warm().await.unwrap_err().to_string();
    assert!(
        message.contains("damaged") && !engines.hears_large(),
        "{message}"
    );
    assert_hears(&engines, &speech).await;

    fs::remove_file(&model).unwrap();
    std::os::unix::fs::symlink(sound, &model).unwrap();
    warm().await.unwrap();
    assert!(engines.hears_large());
}

#[tokio::test]
async fn a_hang_costs_one_job() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    let pid = freeze(&engines, Embedder).await;
    // More than a pipe holds, so that the write hangs too.
    let texts = vec!["word ".repeat(100_000)];
    let hung = engines
        .embed(
            JobOptions {
                timeout: Duration::from_secs(1),
                ..LIVE
            },
            texts,
        )
        .await;
    assert_eq!(hung, Err(EngineError::Timeout { engine: Embedder }));
    embed(&engines, LIVE).await.unwrap();
    assert!(!workers(Embedder).contains(&pid));
}

#[tokio::test]
async fn a_dropped_job_is_cancelled_and_a_live_one_overtakes_the_rest() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    let long = || ask(&"Please repeat this sentence. ".repeat(40));

    let pid = freeze(&engines, Llm).await;
    let mut dropped = Box::pin(engines.prefill(LIVE, long()));
    begin(&mut dropped).await;
    drop(dropped);
    kill(pid, Signal::SIGCONT).unwrap();

    freeze(&engines, Llm).await;
    let mut background = Box::pin(engines.prefill(JobOptions::BACKGROUND, long()));
    begin(&mut background).await;
    let mut live = Box::pin(engines.prefill(LIVE, ask("Hello?")));
    begin(&mut live).await;
    kill(pid, Signal::SIGCONT).unwrap();
    tokio::select! {
        biased;
        result = live => result.unwrap(),
        _ = &mut background => panic!("the background job did not give way"),
    }
    background.await.unwrap();
    assert_eq!(workers(Llm), [pid]);
}

#[tokio::test]
async fn a_bad_file_in_the_cache_is_named_and_works_once_mended() {
    let fixture = Fixture::new().await;
    let (engines, model) = (fixture.engines(), fixture.paths().embedder);
    let mut bytes = fs::read(&model).unwrap();
    let refused = async |cause: &str| {
        let message = engines.warm(Embedder).await.unwrap_err().to_string();
        for part in [model.to_str().unwrap(), cause, "tipring models pull"] {
            assert!(message.contains(part), "{message}");
        }
    };
    fs::remove_file(&model).unwrap();
    refused("missing").await;
    bytes[1_000_000] ^= 1;
    fs::write(&model, &bytes).unwrap();
    refused("damaged").await;
    bytes[1_000_000] ^= 1;
    fs::write(&model, &bytes).unwrap();
    engines.warm(Embedder).await.unwrap();
}

#[tokio::test]
async fn a_bad_file_of_the_users_own_is_named() {
    let fixture = Fixture::new().await;
    let paths = fixture.paths();
    let whisper_bytes = fs::metadata(&paths.whisper).unwrap().len();
    let with_settings = |voice: PathBuf| {
        fs::copy(paths.voice_config(), voice.with_added_extension("json")).unwrap();
        voice
    };
    let cut = |whole, bytes| fixture.start_of(whole, bytes);
    let voice = |whole, bytes| with_settings(cut(whole, bytes));
    for (engine, file, cause) in [
        (Hearing, cut(&paths.whisper, 0), "cut short"),
        (Hearing, cut(&paths.whisper, 100_000), "cut short"),
        (Hearing, cut(&paths.whisper, whisper_bytes - 1), "cut short"),
        (Hearing, cut(&paths.llm, 99), "not a whisper"),
        (Hearing, fixture.folder.path().to_owned(), "not a file"),
        (Llm, cut(&paths.whisper, 99), "not a GGUF"),
        (Llm, cut(&paths.llm, 5_000_000), "choose a whole GGUF"),
        (
            Voice,
            cut(&paths.voice, 99),
            ".onnx.json: the file is missing",
        ),
        (Voice, voice(&paths.voice, 9999), "choose a whole Piper"),
        (Voice, voice(&paths.embedder, u64::MAX), "a whole Piper"),
    ] {
        let own = |of| (engine == of).then(|| file.clone());
        let choice = ModelChoice {
            whisper: own(Hearing),
            llm: own(Llm),
            voice: own(Voice),
            ..ModelChoice::default()
        };
        let error = Engines::new(&fixture.cache, &choice)
            .warm(engine)
            .await
            .unwrap_err();
        let message = error.to_string();

        assert!(
            message.contains(file.to_str().unwrap()) && message.contains(cause),
            "{message}"
        );
    }
    let whisper = Some(fixture.start_of(&paths.whisper, whisper_bytes));
    let intact = Engines::new(
        &fixture.cache,
        &ModelChoice {
            whisper,
            ..ModelChoice::default()
        },
    );
    intact.warm(Hearing).await.unwrap();
}

#[tokio::test]
async fn a_worker_is_out_of_the_terminals_reach_and_ends_with_its_engines() {
    let fixture = Fixture::new().await;
    let engines = fixture.engines();
    engines.warm(Embedder).await.unwrap();
    let pid = workers(Embedder)[0];
    assert_eq!(getpgid(Some(pid)), Ok(pid));
    drop(engines);
    eventually(|| kill(pid, None).is_err()).await;
}

#[test]
fn a_worker_ends_when_its_parent_has_gone() {
    for program in [
        env!("CARGO_BIN_EXE_tipring-speech"),
        env!("CARGO_BIN_EXE_tipring-llm"),
    ] {
        let ended = Command::new(program).stdin(Stdio::null()).output().unwrap();
        assert!(
            ended.status.success() && ended.stdout.is_empty(),
            "{ended:?}"
        );
    }
}
