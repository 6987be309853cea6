//! Who may run a command.

use tipring_store::Role;

/// Each level may also run the commands of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// The reception's staff.
    Desk,
    Admin,
    /// Someone with a shell on the box, since the command reaches its files, devices or programs.
    Shell,
}

impl From<Role> for Access {
    fn from(role: Role) -> Access {
        match role {
            Role::Desk => Access::Desk,
            Role::Admin => Access::Admin,
        }
    }
}
