//! The office's commands that have no reply types yet.
#![allow(unused_imports, unused_macros)]

use serde_json::Value;

use crate::*;

pub(crate) type Countries = Value;
pub(crate) type Dial = Value;
pub(crate) type Status = Value;

untyped!(alarms::Command, |_| Access::Desk, await);
untyped!(approvals::Command, |_| Access::Desk, await);
untyped!(callers::Command, |_| Access::Desk, await);
untyped!(
    calls::Command,
    |it| if matches!(it, calls::Command::Erase(_)) {
        Access::Admin
    } else {
        Access::Desk
    },
    await
);
untyped!(
    clock::Command,
    |it| if matches!(it, clock::Command::Set { sure: true, .. }) {
        Access::Admin
    } else {
        Access::Desk
    },
    await
);
untyped!(directory::Command, |_| Access::Desk, await);
untyped!(greetings::Command, |_| Access::Desk, await);
untyped!(hours::Command, |_| Access::Desk, await);
untyped!(messages::Command, |_| Access::Desk, await);
untyped!(notices::Command, |_| Access::Desk, await);
untyped!(outbox::Command, |_| Access::Admin, await);
untyped!(pins::Command, |_| Access::Admin);
untyped!(unmatched::Command, |_| Access::Desk);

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
                replies.command::<Value>("", path, Access::Shell);
            }
        }
    };
}
pub(crate) use untyped;
