// Small buttons that show only an icon, for the flow editor and the flow list.

import { h, svg } from "../lib/dom.js";
import { whileBusy } from "../lib/form.js";
import { attempt } from "../lib/toast.js";

/** Strokes on a grid of 24. */
const PATHS = {
  close: "M7 7l10 10M17 7L7 17",
  copy: "M9 9h11v11H9zM15 6V4H4v11h2",
  down: "M6 9.5l6 6 6-6",
  flag: "M6 21V4h12l-3 4.5 3 4.5H6",
  globe: "M3.5 12a8.5 8.5 0 1 0 17 0a8.5 8.5 0 1 0-17 0h17M12 3.5c-5 5-5 12 0 17 5-5 5-12 0-17",
  listen: "M4 9.5h3.5L12 5.5v13l-4.5-4H4zM15.5 9c1.5 1.5 1.5 4.5 0 6M18 6.5c3 3 3 8 0 11",
  pen: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  redo: "M15 5l4 4-4 4M19 9h-9a5 5 0 0 0 0 10h4",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  undo: "M9 5L5 9l4 4M5 9h9a5 5 0 0 1 0 10h-4",
  up: "M6 14.5l6-6 6 6",
};

/**
 * @param {keyof typeof PATHS} name
 * @param {string} label
 * @param {() => unknown} work
 */
export function iconButton(name, label, work) {
  const picture = svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
  const onclick = () => whileBusy(element, () => attempt(work));
  /** @type {HTMLButtonElement} */
  const element = h("button", { type: "button", class: "tool", title: label, "aria-label": label, onclick }, picture);
  return element;
}
