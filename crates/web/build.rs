//! Rebuilds the crate when `web/` changes, since `include_dir!` cannot tell cargo what it embeds.

fn main() {
    println!("cargo::rerun-if-changed=../../web");
}
