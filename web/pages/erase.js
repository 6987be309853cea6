// The dialogs for erasing a call or a caller: a preview of what will go, then a report of any copies that remain.

import { runOne } from "../lib/commands.js";
import { ask, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { checkbox } from "../lib/form.js";
import { count, when } from "../lib/format.js";
import { badge } from "../lib/parts.js";
import { toast } from "../lib/toast.js";
import { callerOf } from "./call-parts.js";

/** @import { ErasureReport, Mention } from "../lib/command-types.js" */

/** @param {ErasureReport} it */
function whatGoes(it) {
  /** @type {[number, string, (string | false)?][]} */
  const kinds = [
    [it.calls, "call"],
    [it.messages, "message", it.open_messages > 0 && `${it.open_messages} not done`],
    [it.recordings, "recording"],
    [it.contact_values, "remembered value"],
    [it.outbox_items, "outbox item", it.unsent_items > 0 && `${it.unsent_items} not sent`],
    [it.notices, "notice"],
  ];
  const lines = kinds
    .filter(([number]) => number)
    .map(([number, kind, warning]) => h("li", {}, count(number, kind), warning && [" ", badge(warning, "warn")]));
  return [h("p", {}, "These are erased for good:"), h("ul", { class: "bullets" }, lines)];
}

/** @param {ErasureReport} it */
function whatStays({ others, remembered_for }) {
  /** @param {Mention} other */
  const choice = (other) =>
    h(
      "div",
      {},
      checkbox([callerOf(other), other.began && when(other.began)].filter(Boolean).join(", "), other.call),
      h("small", {}, `“${other.excerpt}” `, other.open_messages > 0 && badge("Message not done", "warn")),
    );
  return [
    others.length > 0 && [
      h("p", {}, "These other calls hold the number. They are kept, unless you tick them to be erased too:"),
      others.map(choice),
    ],
    remembered_for.length > 0 &&
      h(
        "p",
        {},
        `What is remembered of ${remembered_for.join(", ")} holds the number too. It goes with the call in which they gave it.`,
      ),
  ];
}

/**
 * Confirms an erasure, or lists where copies may remain.
 * @param {string[]} unreached
 */
export async function reportErased(unreached) {
  if (!unreached.length) return toast("Erased.");
  await tell(
    "Erased, but not from everywhere",
    [...new Set(unreached)].map((note) => h("p", {}, note)),
  );
}

/**
 * Asks to erase a call or a caller. Gives true if anything was erased.
 * @param {string} title
 * @param {string} what A number, or a call's id.
 */
export async function eraseCalls(title, what) {
  const plan = await runOne("calls erase", { what: [what], dry_run: true });
  /** @type {ErasureReport[]} */
  const done = [];
  /** @param {import("../lib/form.js").Values} ticked */
  const submit = async (ticked) => {
    // If only the ticked calls were refused, a second press is for them alone.
    if (!done.length) done.push(await runOne("calls erase", { what: [what], expect: plan.calls }));
    const others = Object.keys(ticked);
    if (others.length) done.push(await runOne("calls erase", { what: others }));
  };
  await ask({ title, action: "Erase", danger: true, submit }, whatGoes(plan), whatStays(plan));
  if (done.length) await reportErased(done.flatMap((it) => it.unreached));
  return done.length > 0;
}
