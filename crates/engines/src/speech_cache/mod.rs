//! The caches of synthesised speech, keyed by its text. Any voice or language but the site's own adds a prefix.

mod disk;
mod memory;

pub use disk::DiskCache;
pub use memory::MemoryCache;
