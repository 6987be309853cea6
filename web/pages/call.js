// The page of one call: its transcript, recordings, variables and path through the flow.

import { drawing } from "../flow/drawing.js";
import { fileFrom, run, runOne } from "../lib/commands.js";
import { h } from "../lib/dom.js";
import { duration, when } from "../lib/format.js";
import { badge, banner, button, card, facts, heading, player } from "../lib/parts.js";
import { messageOf, toast } from "../lib/toast.js";
import { speechBubble, callerOf, outcomeBadges, utterances, timingBar, timingLegend } from "./call-parts.js";
import { eraseCalls } from "./erase.js";

/** @import { CallDetails } from "../lib/command-types.js" */

/** @param {import("../lib/router.js").Page} page */
export default async function call({ params, user }) {
  const call = await runOne("calls show", { id: params.id });
  const file = "sound.wav";
  const sounds = [
    ...(call.recorded
      ? [player("Play the recording", () => fileFrom(file, "calls recording", { id: call.id, file }))]
      : []),
    ...call.messages.map((id) => player("Play the message", () => fileFrom(file, "messages export", { id, file }))),
  ];
  const variables = Object.entries(call.vars).map(
    ([name, value]) =>
      /** @type {[string, string]} */ ([name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
  const about = facts([
    ["Outcome", outcomeBadges(call)],
    ["Number", call.caller ?? "Withheld"],
    ["Length", duration(call.duration_ms)],
    ["Line", call.line],
    ["Flow", `${call.flow}, version ${call.flow_version}`],
  ]);
  return [
    heading(callerOf(call), when(call.began), actions(call, user.role === "admin")),
    call.faults.length > 0 &&
      banner("bad", [h("strong", {}, "Something went wrong in this call"), bullets(call.faults)]),
    h(
      "div",
      { class: "columns" },
      conversation(call),
      h(
        "div",
        { class: "stack" },
        card("About the call", about, sounds.length > 0 && h("div", { class: "actions" }, sounds)),
        variables.length > 0 && card("What was noted", facts(variables)),
        call.actions.length > 0 && card("What was done", bullets(call.actions)),
      ),
    ),
    card("Path through the flow", await path(call)),
  ];
}

/** @param {string[]} items */
function bullets(items) {
  return h(
    "ul",
    { class: "bullets" },
    items.map((item) => h("li", {}, item)),
  );
}

/** @param {CallDetails} call */
function conversation({ turns }) {
  const fullMs = Math.max(500, ...turns.map((turn) => turn.latency_ms ?? 0));
  const said = utterances(turns).map((it) =>
    speechBubble(it, it.isCaller ? it.turn.unmatched && badge("Nothing matched", "warn") : timingBar(it.turn, fullMs)),
  );
  return card(
    "Conversation",
    said.length ? h("div", { class: "transcript" }, said) : h("p", { class: "muted" }, "Nothing was said."),
    turns.some((turn) => turn.latency_ms) && [
      h("small", {}, "Each bar is the caller’s wait for the reply."),
      timingLegend(),
    ],
  );
}

/** @param {CallDetails} call */
async function path({ flow, flow_version, path }) {
  const steps = h("small", {}, path.join(" → "));
  try {
    const outline = await runOne("flow graph", { name: flow, version: flow_version });
    return [drawing(outline, path), steps];
  } catch (error) {
    return [h("p", { class: "muted" }, `The flow cannot be drawn. ${messageOf(error)}`), steps];
  }
}

/**
 * @param {CallDetails} call
 * @param {boolean} isAdmin
 */
function actions({ id, caller }, isAdmin) {
  /** @param {string} number */
  const block = async (number) => {
    await run("callers block", { number });
    toast(`Calls from ${number} are now blocked.`, () => run("callers remove", { number }));
  };
  /** @type {(label: string, title: string, what: string) => HTMLElement} */
  const erase = (label, title, what) =>
    button(label, async () => (await eraseCalls(title, what)) && (location.hash = "#/calls"), { kind: "danger" });
  return [
    caller && button("Block this number", () => block(caller)),
    isAdmin && erase("Erase this call", "Erase this call?", id),
    isAdmin && caller && erase("Erase this caller", `Erase ${caller}?`, caller),
  ];
}
