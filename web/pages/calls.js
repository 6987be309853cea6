// The Calls page: the call log, with search, filters and export.

import { fileFrom, run } from "../lib/commands.js";
import { h } from "../lib/dom.js";
import { input, select } from "../lib/form.js";
import { isoDay } from "../lib/format.js";
import { whenChanged } from "../lib/live.js";
import { button, card, empty, exportButtons, heading, region, searchBox } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { attempt } from "../lib/toast.js";
import { callTable } from "./call-parts.js";
import { OUTCOMES } from "./outcomes.js";

const PAGE_SIZE = 30;

/** @param {import("../lib/router.js").Page} page */
export default async function calls({ query, signal }) {
  /** @satisfies {import("../lib/command-types.js").Request<"calls list">} */
  const filter = {
    search: query.get("search"),
    outcome: query.get("outcome"),
    from: query.get("from"),
    to: query.get("to"),
  };
  /** The last call of each page before this one. */
  let cursors = query.getAll("before");

  const list = await region(async (redraw) => {
    const found = (await run("calls list", { ...filter, before: cursors.at(-1), last: PAGE_SIZE + 1 })).reverse();
    if (!signal.aborted) remember(link(["calls"], { ...filter, before: cursors.at(-1) }));
    /** @param {string[]} pages */
    const turnTo = (pages) => async () => {
      cursors = pages;
      await redraw();
      scrollTo(0, 0);
    };
    const none = Object.values(filter).some(Boolean)
      ? empty(
          "search",
          "No calls match",
          "Try a name, a few of the caller’s words, or the last four digits of their number.",
        )
      : empty("phone", "No calls yet", "Each call is listed here, with all that was said.");
    return [
      card(null, found.length ? callTable(found.slice(0, PAGE_SIZE)) : none),
      h(
        "div",
        { class: "actions" },
        cursors.length > 0 && button("Newer", turnTo(cursors.slice(0, -1))),
        found.length > PAGE_SIZE && button("Older", turnTo([...cursors, found[PAGE_SIZE - 1].id])),
      ),
    ];
  });
  whenChanged((status) => status.calls.map((call) => call.id), list.redraw, signal);

  /** @type {(name: keyof typeof filter, value: string) => Promise<void>} */
  const setFilter = (name, value) => {
    [filter[name], cursors] = [value || null, []];
    return list.redraw();
  };
  /** @param {{ target: { name: keyof typeof filter, value: string } }} event */
  const onchange = ({ target }) => attempt(() => setFilter(target.name, target.value));
  return [
    heading(
      "Calls",
      null,
      exportButtons("Export", `calls-${isoDay()}`, (file) => fileFrom(file, "calls export", { ...filter, file })),
    ),
    h(
      "div",
      { class: "toolbar filters" },
      searchBox("Search by name, number or words", filter.search ?? "", (text) => setFilter("search", text)),
      select("Outcome", "outcome", [["", "Any"], ...Object.entries(OUTCOMES)], {
        value: filter.outcome ?? "",
        onchange,
      }),
      input("From", "from", { type: "date", max: "9999-12-31", value: filter.from, onchange }),
      input("To", "to", { type: "date", max: "9999-12-31", value: filter.to, onchange }),
    ),
    list.element,
  ];
}
