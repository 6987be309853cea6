// Shows a unified diff between two versions of a flow.

import { runOne } from "../lib/commands.js";
import { h } from "../lib/dom.js";

const MAX_LINES = 1000;

/** @param {string} name @param {number} from @param {number} to */
export const diff = async (name, from, to) => diffView((await runOne("flow diff", { name, from, to })).text);

/** @param {string} text A unified diff. */
export function diffView(text) {
  const lines = text.split("\n").filter(Boolean);
  if (!lines.length) return h("p", { class: "muted" }, "The text is the same.");
  const rows = lines
    .slice(0, MAX_LINES)
    .map((line) =>
      line.startsWith("@@")
        ? h("div", { class: "gap" }, `Line ${line.match(/\+(\d+)/)?.[1]}`)
        : h("div", { class: { "+": "good", "-": "bad" }[line[0]] }, line),
    );
  return h(
    "div",
    { class: "diff code", tabindex: 0 },
    rows,
    lines.length > MAX_LINES && h("div", { class: "gap" }, `And ${lines.length - MAX_LINES} more lines`),
  );
}
