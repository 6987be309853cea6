// Warns that callers cannot reach a flow's knowledge, or that part of a knowledge file was not read.

import { runOne } from "../lib/commands.js";
import { tell } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { banner, button } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { toast } from "../lib/toast.js";

/**
 * A warning with its remedies, or nothing if callers get the knowledge.
 * @param {string} flow
 * @param {import("../lib/command-types.js").KnowledgeReach} reach
 * @param {() => unknown} [changed] Called once the flow has been given a step.
 * @returns {HTMLElement | null}
 */
export function reachWarning(flow, reach, changed) {
  if (reach.reaches_callers) return null;
  const addStep = async () => {
    const { change, delivery: now } = await runOne("knowledge add-step", { flow });
    toast(sentence(change));
    fill(element, reachWarning(flow, now) ?? banner("good", sentence(now.text)));
    await changed?.();
  };
  const remedies = [
    !reach.has_step && button("Add a step that answers", addStep),
    !reach.is_routed && h("a", { class: "button", href: link(["routing"]) }, "Route a line to it"),
  ];
  const element = h("div", { class: "form" }, banner("warn", sentence(reach.text), ...remedies));
  return element;
}

/**
 * Says what of a file was not read, if anything.
 * @param {string[]} unread
 */
export async function tellUnread(unread) {
  if (!unread.length) return;
  await tell(
    "Part of the file was not read",
    unread.map((note) => h("p", {}, `${note}.`)),
    h("p", { class: "muted" }, "The rest is saved. Add what is missing as facts, or upload it as a Word or text file."),
  );
}
