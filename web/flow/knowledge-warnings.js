// Warns that callers cannot reach a flow's knowledge, or that part of a knowledge file was not read.

import { plain, run } from "../lib/api.js";
import { tell } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { banner, button } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { toast } from "../lib/toast.js";

/** @typedef {{ reaches_callers: boolean, is_routed: boolean, has_step: boolean, text: string }} KnowledgeReach */

/**
 * A warning with its remedies, or nothing if callers get the knowledge.
 * @param {string} flow
 * @param {KnowledgeReach} reach
 * @param {() => unknown} [changed] Called once the flow has been given a step.
 * @returns {HTMLElement | null}
 */
export function reachWarning(flow, reach, changed) {
  if (reach.reaches_callers) return null;
  const addStep = async () => {
    const [{ change, reach: now }] = await run("knowledge add-step", [flow]);
    toast(plain(change));
    fill(element, reachWarning(flow, now) ?? banner("good", plain(now.text)));
    await changed?.();
  };
  const remedies = [
    !reach.has_step && button("Add a step that answers", addStep),
    !reach.is_routed && h("a", { class: "button", href: link(["routing"]) }, "Route a line to it"),
  ];
  const element = h("div", { class: "form" }, banner("warn", plain(reach.text), ...remedies));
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
