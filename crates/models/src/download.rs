//! Downloads one file, resuming where it stopped, and checks it against its pinned hash.

use std::path::Path;
use std::time::Duration;

use indicatif::ProgressBar;
use reqwest::{Client, StatusCode, header};
use tokio::fs::{self, OpenOptions};
use tokio::io::AsyncWriteExt;

use super::ModelError;
use super::manifest::RemoteFile;

/// Tries in a row that may bring nothing new before the download is given up.
const MAX_FAILURES: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);
/// A caching proxy may fetch a whole large file before it sends the first byte.
const READ_TIMEOUT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

enum Failure {
    /// The network or the server may do better on another try.
    Transient(String),
    Final(ModelError),
}

/// Completes `file` from `source`. After an error it holds what is worth resuming.
pub async fn download(
    source: &RemoteFile,
    file: &Path,
    bar: &ProgressBar,
) -> Result<(), ModelError> {
    let client = Client::builder()
        .user_agent(concat!("tipring/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
        .build()
        .map_err(|error| failure(source, root_cause(error)))?;
    loop {
        let resumed = length(file).await > 0;
        complete(&client, source, file, bar).await?;
        let (pin, path) = (source.pin.clone(), file.to_owned());
        if super::blocking(move || pin.matches(&path)).await {
            return Ok(());
        }
        fs::remove_file(file)
            .await
            .map_err(ModelError::disk(file))?;
        // A power cut can leave rubbish in a partial file, so only a fresh one blames the server.
        if !resumed {
            return Err(ModelError::Changed {
                url: source.url.clone(),
            });
        }
    }
}

async fn complete(
    client: &Client,
    source: &RemoteFile,
    file: &Path,
    bar: &ProgressBar,
) -> Result<(), ModelError> {
    let mut furthest = length(file).await;
    let mut failures = 0;
    while furthest < source.pin.bytes {
        let cause = match transfer(client, source, file, bar).await {
            Ok(()) => break,
            Err(Failure::Final(error)) => return Err(error),
            Err(Failure::Transient(cause)) => cause,
        };
        let reached = length(file).await;
        failures = if reached > furthest { 0 } else { failures + 1 };
        furthest = furthest.max(reached);
        if failures == MAX_FAILURES {
            return Err(failure(source, cause));
        }
        tokio::time::sleep(PAUSE * failures).await;
    }
    Ok(())
}

async fn transfer(
    client: &Client,
    source: &RemoteFile,
    path: &Path,
    bar: &ProgressBar,
) -> Result<(), Failure> {
    let disk = |cause| Failure::Final(ModelError::disk(path)(cause));
    let network = |error| Failure::Transient(root_cause(error));
    let mut have = length(path).await;
    let mut request = client.get(&source.url);
    if have > 0 {
        request = request.header(header::RANGE, format!("bytes={have}-"));
    }
    let mut response = request.send().await.map_err(network)?;
    let answered = format!("the server answered {}", response.status());
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        StatusCode::OK => have = 0,
        // The server's file is shorter than our part of it, which the pin will show.
        StatusCode::RANGE_NOT_SATISFIABLE if have > 0 => return Ok(()),
        status if status.is_server_error() => return Err(Failure::Transient(answered)),
        _ => return Err(Failure::Final(failure(source, answered))),
    }
    let mut file = OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)
        .await
        .map_err(disk)?;
    file.set_len(have).await.map_err(disk)?;
    bar.set_position(have);
    bar.reset_eta();
    // Stopping past the pinned size keeps a wrong, endless reply from filling the disk.
    while have <= source.pin.bytes
        && let Some(chunk) = response.chunk().await.map_err(network)?
    {
        file.write_all(&chunk).await.map_err(disk)?;
        file.flush().await.map_err(disk)?;
        have += chunk.len() as u64;
        bar.set_position(have);
    }
    Ok(())
}

async fn length(file: &Path) -> u64 {
    fs::metadata(file).await.map_or(0, |found| found.len())
}

fn failure(source: &RemoteFile, cause: String) -> ModelError {
    ModelError::Download {
        url: source.url.clone(),
        cause,
    }
}

/// The innermost cause, since reqwest's own message says only that a request failed.
fn root_cause(error: reqwest::Error) -> String {
    let mut cause: &dyn std::error::Error = &error;
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    cause.to_string()
}
