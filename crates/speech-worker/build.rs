//! espeak-rs-sys builds espeak-ng against the system's sonic, but does not link it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-lib=sonic");
}
