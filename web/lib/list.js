// A list that is updated in place.

import { fill, h } from "./dom.js";
import { expectChange } from "./presses.js";

/** @import { Child } from "./dom.js" */

/**
 * A list that changes under the reader without moving the focus, or stopping a sound.
 * @template Item
 * @param {(item: Item) => unknown} key
 * @param {(item: Item) => { element: HTMLElement, update?: (item: Item) => void }} make
 * @param {() => Child} [none] What stands in for an empty list.
 */
export function liveList(key, make, none) {
  const [element, blank] = [h("div", { class: "stack" }), h("div")];
  /** @type {Map<unknown, ReturnType<typeof make> & { json?: string }>} */
  let rows = new Map();
  /** @param {Item[]} items */
  const show = (items) => {
    expectChange();
    const before = rows;
    rows = new Map(items.map((item) => [key(item), before.get(key(item)) ?? make(item)]));
    before.forEach((row, id) => rows.has(id) || row.element.remove());
    if (items.length) blank.remove();
    else if (none && !blank.parentNode) fill(element.appendChild(blank), none());
    for (const [index, item] of items.entries()) {
      const [row, json] = [rows.get(key(item)), JSON.stringify(item)];
      if (!row) continue;
      if (row.json !== json) row.update?.(item);
      row.json = json;
      if (element.children[index] !== row.element) element.insertBefore(row.element, element.children[index] ?? null);
    }
  };
  return { element, show };
}
