// How a call ended, in words. The program reads these pairs too, for `calls export`.

/** @type {Record<string, string>} */
export const OUTCOMES = {
  transfer: "Put through",
  hangup: "Said goodbye",
  caller_hung_up: "Caller hung up",
  missed: "Missed",
  abandoned: "Gave up waiting",
  not_answered: "Not answered",
  unfinished: "Unfinished",
};

/** What is said of a call beside its outcome, or in its place. */
export const REMARKS = {
  voicemail: "Left a message",
};
