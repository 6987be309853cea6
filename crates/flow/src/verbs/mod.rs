//! What each verb takes. A verb's first key is the one that bare text stands for.

mod conversation;
mod core;
mod desk;
mod outside;

pub use self::core::*;
pub use conversation::*;
pub use desk::*;
pub use outside::*;
