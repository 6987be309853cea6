//! The keys that each verb takes. Bare text after a verb is shorthand for its first key.

mod conversation;
mod core;
mod external;
mod staff;

pub use self::core::*;
pub use conversation::*;
pub use external::*;
pub use staff::*;
