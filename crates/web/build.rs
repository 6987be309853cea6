//! `include_dir!` cannot tell cargo of the pages that it embeds.

fn main() {
    println!("cargo::rerun-if-changed=../../web");
}
