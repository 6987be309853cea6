//! espeak-rs-sys builds espeak-ng against the system's sonic, but does not link it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // `include_dir!` cannot tell cargo of the pages that it embeds.
    println!("cargo::rerun-if-changed=web");
    println!("cargo::rustc-link-arg=-lsonic");
}
