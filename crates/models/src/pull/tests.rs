//! Tests downloading, resuming and `--from`, against a loopback server.

use std::io::Write;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::*;

#[derive(Clone, Copy, PartialEq)]
enum Behaviour {
    Honest,
    IgnoresRanges,
    /// Hangs up after this many bytes of each reply.
    Drops(usize),
    Refuses,
}

/// A model hub on loopback that has one file, and a cache to fill from it.
struct Hub {
    cache: ModelCache,
    url: String,
    /// The offset that each request asked for.
    requests: Arc<Mutex<Vec<usize>>>,
    _folder: TempDir,
}

impl Hub {
    async fn serve(body: Vec<u8>, behaviour: Behaviour) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/file", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<usize>>>::default();
        let log = requests.clone();
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                let (mut lines, mut from) = (BufReader::new(&mut socket).lines(), 0);
                while let Some(line) = lines.next_line().await.unwrap().filter(|l| !l.is_empty()) {
                    if let Some(range) = line.strip_prefix("range: bytes=") {
                        from = range.trim_end_matches('-').parse().unwrap();
                    }
                }
                log.lock().unwrap().push(from);
                let (status, rest) = match behaviour {
                    Behaviour::Refuses => (404, &[][..]),
                    _ if from == 0 || behaviour == Behaviour::IgnoresRanges => (200, &body[..]),
                    _ => (206, &body[from..]),
                };
                let head = format!(
                    "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    rest.len()
                );
                let sent = if let Behaviour::Drops(at) = behaviour {
                    at.min(rest.len())
                } else {
                    rest.len()
                };
                let _ = socket
                    .write_all(&[head.as_bytes(), &rest[..sent]].concat())
                    .await;
            }
        });
        let folder = tempfile::tempdir().unwrap();
        Hub {
            cache: ModelCache::at(folder.path().join("cache")),
            url,
            requests,
            _folder: folder,
        }
    }

    fn plain(&self) -> ModelFile {
        model_file(Origin::Download(self.url.clone()))
    }

    fn zipped(&self) -> ModelFile {
        let archive = RemoteFile {
            url: self.url.clone(),
            pin: pin(&archive()),
        };
        model_file(Origin::Unzip {
            archive,
            member: "inner/model".into(),
        })
    }

    async fn fill(&self, model_file: ModelFile, from: Option<&Path>) -> Result<(), ModelError> {
        fill(&self.cache, &[model_file], from).await
    }

    fn leave_partial(&self, bytes: &[u8]) {
        let work = self.cache.root().join("downloads");
        fs::create_dir_all(&work).unwrap();
        fs::write(work.join(pin(&model()).sha256), bytes).unwrap();
    }

    fn place(&self) -> PathBuf {
        self.cache.path_of(&self.plain())
    }

    #[track_caller]
    fn assert_filled_after(&self, requests: &[usize]) {
        assert_eq!(fs::read(self.place()).unwrap(), model());
        assert!(!self.cache.root().join("downloads").exists());
        assert_eq!(*self.requests.lock().unwrap(), requests);
    }
}

fn model() -> Vec<u8> {
    (0..1000u32).map(|at| (at % 251) as u8).collect()
}

fn archive() -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().last_modified_time(Default::default());
    zip.start_file("inner/model", options).unwrap();
    zip.write_all(&model()).unwrap();
    zip.finish().unwrap().into_inner()
}

fn pin(bytes: &[u8]) -> Pin {
    Pin {
        bytes: bytes.len() as u64,
        sha256: hex::encode(Sha256::digest(bytes)),
    }
}

fn model_file(origin: Origin) -> ModelFile {
    let (file, licence) = ("model.bin".into(), "MIT".into());
    ModelFile {
        part: Part::Voice,
        arch: None,
        file,
        licence,
        pin: pin(&model()),
        origin,
    }
}

#[tokio::test]
async fn a_repeat_fetches_only_what_is_damaged() {
    let hub = Hub::serve(archive(), Behaviour::Honest).await;
    for _ in 0..2 {
        hub.fill(hub.zipped(), None).await.unwrap();
        hub.assert_filled_after(&[0]);
    }
    fs::write(hub.place(), [0; 1000]).unwrap();
    hub.fill(hub.zipped(), None).await.unwrap();
    hub.assert_filled_after(&[0, 0]);
}

#[tokio::test]
async fn an_interrupted_pull_goes_on_from_what_it_left() {
    for (behaviour, partial, requests) in [
        (Behaviour::Honest, &model()[..400], &[400][..]),
        (Behaviour::Honest, &model(), &[]),
        (Behaviour::Honest, &[9; 400], &[400, 0]),
        (Behaviour::IgnoresRanges, &model()[..400], &[400]),
    ] {
        let hub = Hub::serve(model(), behaviour).await;
        hub.leave_partial(partial);
        hub.fill(hub.plain(), None).await.unwrap();
        hub.assert_filled_after(requests);
    }
}

#[tokio::test]
async fn parakeets_unfinished_download_outlasts_other_pulls_until_it_is_abandoned() {
    let hub = Hub::serve(model(), Behaviour::Honest).await;
    let whole = parakeet_room_bytes(&hub.cache, true);
    let (partial, _) = parakeet_downloads(&hub.cache).next().unwrap();
    hub.leave_partial(&model()[..400]);
    fs::write(&partial, [0; 100]).unwrap();
    hub.fill(hub.plain(), None).await.unwrap();
    assert_eq!(parakeet_room_bytes(&hub.cache, true), whole - 100);
    abandon_parakeet(&hub.cache).await.unwrap();
    hub.assert_filled_after(&[400]);
}

#[tokio::test]
async fn a_dropped_connection_is_resumed() {
    let hub = Hub::serve(model(), Behaviour::Drops(220)).await;
    hub.fill(hub.plain(), None).await.unwrap();
    hub.assert_filled_after(&[0, 220, 440, 660, 880]);
}

#[tokio::test]
async fn a_wrong_or_absent_file_is_named_and_never_installed() {
    let changed = "not the file that the manifest pins";
    for (body, behaviour, cause) in [
        (vec![1; 1000], Behaviour::Honest, changed),
        (vec![1; 20], Behaviour::Honest, changed),
        (vec![1; 500_000], Behaviour::Honest, changed),
        (model(), Behaviour::Refuses, "404"),
        (model(), Behaviour::Drops(0), "again to resume"),
    ] {
        let hub = Hub::serve(body, behaviour).await;
        let message = hub.fill(hub.plain(), None).await.unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains(&hub.url),
            "{message}"
        );
        assert!(!hub.place().exists());
    }
}

#[tokio::test]
async fn two_pulls_at_once_fetch_once() {
    let hub = Hub::serve(model(), Behaviour::Honest).await;
    tokio::try_join!(hub.fill(hub.plain(), None), hub.fill(hub.plain(), None)).unwrap();
    hub.assert_filled_after(&[0]);
}

#[tokio::test]
async fn a_folder_may_hold_the_product_or_its_source_under_any_name() {
    for content in [model(), archive()] {
        let hub = Hub::serve(archive(), Behaviour::Honest).await;
        let stick = tempfile::tempdir().unwrap();
        let deep = stick.path().join("deep");
        fs::create_dir(&deep).unwrap();
        std::os::unix::fs::symlink(stick.path(), deep.join("loop")).unwrap();
        fs::write(stick.path().join("model.bin"), [0; 1000]).unwrap();
        fs::write(deep.join("anything"), &content).unwrap();
        hub.fill(hub.zipped(), Some(stick.path())).await.unwrap();
        hub.assert_filled_after(&[]);
        assert_eq!(fs::read(deep.join("anything")).unwrap(), content);
    }
}

#[tokio::test]
async fn a_folder_that_lacks_a_file_names_it_and_changes_nothing() {
    let hub = Hub::serve(model(), Behaviour::Honest).await;
    let stick = tempfile::tempdir().unwrap();
    let message = hub
        .fill(hub.plain(), Some(stick.path()))
        .await
        .unwrap_err()
        .to_string();
    assert!(message.contains(&hub.url), "{message}");
    assert!(!hub.cache.root().exists() && hub.requests.lock().unwrap().is_empty());
}
