import { fileFrom, run } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { input, select } from "../lib/form.js";
import { isoDay } from "../lib/format.js";
import { whenChanged } from "../lib/live.js";
import { button, card, empty, exportButtons, heading, region, searchBox } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { attempt } from "../lib/toast.js";
import { callTable, OUTCOMES } from "./call-parts.js";

const PAGE = 30;

/** @param {import("../lib/router.js").Page} page */
export default async function calls({ query, signal }) {
  /** @type {Record<string, string | null>} */
  const filter = Object.fromEntries(["search", "outcome", "from", "to"].map((name) => [name, query.get(name)]));
  /** The last call of each page before this one. */
  let trail = query.getAll("before");

  const list = await region(async (redraw) => {
    const found = (await run("calls list", [], { ...filter, before: trail.at(-1), last: PAGE + 1 })).reverse();
    if (!signal.aborted) remember(link(["calls"], { ...filter, before: trail.at(-1) }));
    /** @param {string[]} pages */
    const turnTo = (pages) => async () => {
      trail = pages;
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
      card(null, found.length ? callTable(found.slice(0, PAGE)) : none),
      h(
        "div",
        { class: "actions" },
        trail.length > 0 && button("Newer", turnTo(trail.slice(0, -1))),
        found.length > PAGE && button("Older", turnTo([...trail, found[PAGE - 1].id])),
      ),
    ];
  });
  whenChanged((status) => status.calls.map((call) => call.id), list.redraw, signal);

  /** @type {(name: string, value: string) => Promise<void>} */
  const narrow = (name, value) => {
    [filter[name], trail] = [value || null, []];
    return list.redraw();
  };
  /** @param {{ target: HTMLInputElement }} event */
  const onchange = ({ target }) => attempt(() => narrow(target.name, target.value));
  return [
    heading(
      "Calls",
      null,
      exportButtons("Export", `calls-${isoDay()}`, (file) => fileFrom(file, "calls export", [file], filter)),
    ),
    h(
      "div",
      { class: "toolbar filters" },
      searchBox("Search by name, number or words", filter.search ?? "", (text) => narrow("search", text)),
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
