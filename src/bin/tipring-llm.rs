//! The `tipring-llm` worker, which `tipring` starts and supervises.

fn main() -> anyhow::Result<()> {
    tipring_llm_worker::serve()
}
