// The labels for how a call ended. Generated from crates/commands/src/calls/export.rs: do not edit.

/** @type {Record<import("../lib/command-types.js").CallOutcome, string> & Record<string, string>} */
export const OUTCOMES = {
  transfer: "Put through",
  hangup: "Said goodbye",
  caller_hung_up: "Caller hung up",
  missed: "Missed",
  abandoned: "Gave up waiting",
  not_answered: "Not answered",
  unfinished: "Unfinished",
};

export const VOICEMAIL = "Left a message";
