//! Speech that has been rendered already, by its text.

mod disk;
mod memory;

pub use disk::Disk;
pub use memory::Memory;
