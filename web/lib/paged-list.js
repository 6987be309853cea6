// A card that shows the first rows of a long list, with a button for more.

import { h } from "./dom.js";
import { button, card, region } from "./parts.js";

const PAGE_SIZE = 50;

/**
 * `restart` draws the first page again, as after a change of filter.
 * @template Row
 * @param {(limit: number) => Promise<Row[]>} load
 * @param {(rows: Row[], redraw: () => Promise<void>) => import("./dom.js").Child} draw Also called with no rows.
 */
export async function pagedList(load, draw, { pageSize = PAGE_SIZE, more = "Show more" } = {}) {
  let shown = pageSize;
  /** @type {(count: number) => Promise<void>} */
  const show = (count) => {
    shown = count;
    return list.redraw();
  };
  const list = await region(async (redraw) => {
    const rows = await load(shown + 1);
    const showMore = button(more, () => show(shown + pageSize));
    return [
      card(null, draw(rows.slice(0, shown), redraw)),
      rows.length > shown && h("div", { class: "actions" }, showMore),
    ];
  });
  return { ...list, restart: () => show(pageSize) };
}
