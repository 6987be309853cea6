//! `handlers!`, the table that gives each command of a group its access, its reply type and its code.

use std::pin::Pin;

use super::output::CommandIo;
use super::site_data::SiteData;

/// Boxed, so that a group's future does not hold those of the groups below it.
pub type Execution<'a> = Pin<Box<dyn Future<Output = anyhow::Result<()>> + 'a>>;

/// A clap enum of commands. `handlers!` implements it.
pub trait CommandGroup {
    fn execute<'a>(self, data: &'a SiteData, io: &'a CommandIo) -> Execution<'a>;

    /// `path` is the words that lead to the group.
    #[cfg(test)]
    fn declare_replies(path: &str, replies: &mut super::page_types::ReplyTypes);
}

/// ```text
/// handlers!(Command, |data, out| {
///     Desk: List -> Account => out.list(data.store()?.accounts()?, summary)?,
///     Admin: Remove { name } => data.store()?.remove_account(&name)?,
/// }, groups: Tokens);
/// ```
///
/// Each arm is `access: variant -> reply type => code,`. Its `out` is an `Output` of the reply type,
/// so it can print no other, and the pages' types are generated from the same declaration.
/// `groups` are the variants that hold another group. Where an argument needs more access than the
/// arm's, the code calls `data.require` first. Every file argument goes through `data.path`.
macro_rules! handlers {
    (
        $group:ty, |$data:ident, $out:ident| {
            $(
                $access:ident: $variant:ident $({ $($fields:tt)* })? $(( $($inner:tt)* ))?
                    $(-> $reply:ty)? => $code:expr,
            )*
        }
        $(, groups: $($subgroup:ident),+)?
    ) => {
        // With no reply type the parentheses are `()`, and not every arm prints.
        #[allow(unused_parens, unused_variables)]
        impl $crate::framework::dispatch::CommandGroup for $group {
            fn execute<'a>(
                self,
                $data: &'a $crate::SiteData,
                io: &'a $crate::CommandIo,
            ) -> $crate::framework::dispatch::Execution<'a> {
                match self {
                    $(Self::$variant $({ $($fields)* })? $(( $($inner)* ))? => Box::pin(async move {
                        $data.require($crate::Access::$access)?;
                        let $out = &mut $crate::Output::<($($reply)?)>::new(io);
                        let () = $code;
                        Ok(())
                    }),)*
                    $($(Self::$subgroup(group) => {
                        $crate::framework::dispatch::CommandGroup::execute(group, $data, io)
                    })+)?
                }
            }

            #[cfg(test)]
            fn declare_replies(path: &str, replies: &mut $crate::framework::page_types::ReplyTypes) {
                $(replies.command::<($($reply)?)>(path, stringify!($variant), $crate::Access::$access);)*
                $($(replies.group(path, stringify!($subgroup), Self::$subgroup);)+)?
            }
        }
    };
}
pub(crate) use handlers;
