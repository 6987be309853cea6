//! What each verb takes. A verb's first key is the one that bare text stands for.

mod conversation;
mod core;
mod external;
mod staff;

pub use self::core::*;
pub use conversation::*;
pub use external::*;
pub use staff::*;
