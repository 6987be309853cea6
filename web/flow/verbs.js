// The title, colour group and starting value of each verb. A verb that is not listed is still offered, from the schema.

/** @type {Record<string, [group: string, title: string, first?: unknown]>} */
const KNOWN = {
  say: ["talk", "Say", "Thank you for calling."],
  collect: ["talk", "Ask", { prompt: "How can I help?", into: "answer" }],
  directory: ["talk", "Find a person", { prompt: "Who would you like to speak to?", into: "who" }],
  message: ["talk", "Take a message", "Please leave a message."],
  answer: ["talk", "Answer from knowledge"],
  converse: ["talk", "Converse"],
  branch: ["decide", "Branch"],
  approve: ["decide", "Ask staff to approve"],
  next: ["decide", "Go to"],
  transfer: ["end", "Transfer"],
  hangup: ["end", "Hang up", "Goodbye."],
  handover: ["end", "Hand over to a flow"],
  sms: ["send", "Send a text"],
  email: ["send", "Send an email"],
  notify: ["send", "Notify"],
  request: ["send", "Web request"],
  tool: ["send", "Tool"],
  mcp: ["send", "MCP tool"],
  lookup: ["data", "Look up"],
  write: ["data", "Write to a table"],
  set: ["data", "Set variables"],
  append: ["data", "Append"],
  increment: ["data", "Count"],
  delete: ["data", "Forget variables"],
  extract: ["data", "Extract fields"],
  staff: ["more", "Staff menu", {}],
  press: ["more", "Press keys"],
  run: ["more", "Run a flow"],
  include: ["more", "Include a flow"],
};

/** @type {Record<string, string>} */
export const GROUPS = {
  talk: "Talk",
  decide: "Decide",
  end: "Pass on or end",
  send: "Send",
  data: "Data",
  more: "More",
};

/** For the verbs that the schema does not describe. @type {Record<string, string>} */
export const HINTS = {
  branch: "Chooses a path by what the caller means, a variable, or the hours.",
  handover: "Goes on in another flow, with the variables.",
  mcp: "Calls a tool on an MCP server.",
  tool: "Uses a named request or a connector.",
  set: "Gives variables their values.",
  append: "Adds to the end of a list.",
  increment: "Adds to a number.",
  delete: "Unsets variables.",
  extract: "Takes values from what the caller has said.",
  press: "Sends keypad tones.",
  language: "Switches the call's language.",
  steer: "Gives a direction for later generated lines.",
  include: "Adds another flow's knowledge and intents.",
};

/** A key as a label. @param {string} key */
export const words = (key) => key.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());

/** @param {string} verb */
export function verbInfo(verb) {
  const [group, title, first] = Object.hasOwn(KNOWN, verb) ? KNOWN[verb] : ["more", words(verb)];
  return { group, title, first };
}
