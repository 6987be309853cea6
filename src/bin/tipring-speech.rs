//! The `tipring-speech` worker, which `tipring` starts and supervises.

fn main() -> anyhow::Result<()> {
    tipring_speech_worker::serve()
}
