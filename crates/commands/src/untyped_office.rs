//! Runs the commands that have no reply types yet.
#![allow(unused_imports, unused_macros)]

use crate::*;

pub(crate) fn end(result: impl std::any::Any, io: &CommandIo) {
    io.fail_if((&result as &dyn std::any::Any).downcast_ref() == Some(&false));
}

macro_rules! untyped {
    ($group:ty, $access:expr $(, $await:tt)?) => {
        impl CommandGroup for $group {
            fn execute<'a>(self, data: &'a SiteData, io: &'a CommandIo) -> framework::dispatch::Execution<'a> {
                Box::pin(async move {
                    let access: fn(&Self) -> Access = $access;
                    data.require(access(&self))?;
                    untyped_office::end(<$group>::execute(self, data, &mut io.clone())$(.$await)??, io);
                    Ok(())
                })
            }

            #[cfg(test)]
            fn declare_replies(path: &str, replies: &mut framework::page_types::ReplyTypes) {
                replies.command::<serde_json::Value>("", path, Access::Shell);
            }
        }
    };
}
pub(crate) use untyped;
