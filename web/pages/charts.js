// The Charts page: calls by outcome, by hour and by day.

import { runOne } from "../lib/commands.js";
import { h, svg } from "../lib/dom.js";
import { addDays, clockTime, count, date, isoDay } from "../lib/format.js";
import { card, empty, heading, region, switcher } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { legend } from "./call-parts.js";
import { OUTCOMES } from "./outcomes.js";

/** @typedef {import("../lib/command-types.js").CallStats["outcomes"]} OutcomeCounts */
/** @typedef {{ name: string, tick: string | false, counts: OutcomeCounts }} Column */

/** @type {Record<string, string>} */
const PERIODS = { 1: "Today", 7: "7 days", 30: "30 days", 365: "A year" };
const [TOP, BOTTOM, HEIGHT] = [10, 170, 194];

/** @param {OutcomeCounts} counts */
const total = (counts) => Object.values(counts).reduce((sum, calls) => sum + calls, 0);

/** @param {import("../lib/router.js").Page} page */
export default async function charts({ query }) {
  let days = Object.keys(PERIODS).find((period) => period === query.get("days")) ?? "30";
  const { element, redraw } = await region(async () => {
    const [length, to] = [Number(days), isoDay()];
    const from = addDays(to, 1 - length);
    const stats = await runOne("calls stats", { from, to });
    if (!stats.calls)
      return card(null, empty("chart", "No calls in this time", "Charts appear once the phone has rung."));
    const outcomes = [...new Set([...Object.keys(OUTCOMES), ...Object.keys(stats.outcomes)])].filter(
      (it) => stats.outcomes[it],
    );
    const shares = outcomes.map((outcome) => {
      const [calls, share] = [stats.outcomes[outcome], stats.outcomes[outcome] / stats.calls];
      return h(
        "div",
        { class: "share" },
        h("a", { href: link(["calls"], { outcome, from, to }) }, OUTCOMES[outcome] ?? outcome),
        svg(
          "svg",
          { height: 12, "aria-hidden": true },
          svg("rect", { class: `outcome-${outcome}`, width: `${100 * share}%`, height: 12, rx: 3 }),
        ),
        h("span", { class: "figures" }, calls.toLocaleString(), h("small", {}, ` ${Math.round(100 * share)}%`)),
      );
    });
    return [
      card(count(stats.calls, "call"), shares),
      card("By hour of the day", columnChart(byHour(stats.hours), outcomes)),
      length > 1 && card(length > 31 ? "By week" : "By day", columnChart(byDay(stats.days, from, length), outcomes)),
    ];
  });
  /** @param {string} chosen */
  const choose = (chosen) => {
    remember(link(["charts"], { days: (days = chosen) }));
    return redraw();
  };
  return [
    heading("Charts", "When the phone rings, and how calls end.", switcher("Period", PERIODS, days, choose)),
    element,
  ];
}

/** @param {OutcomeCounts[]} hours */
function byHour(hours) {
  return hours.map((counts, hour) => {
    const name = clockTime(`${String(hour).padStart(2, "0")}:00`);
    return { name, tick: hour % 4 === 2 && name.replace(":00 ", " ").replace(/:00(?=\s)/, ""), counts };
  });
}

/**
 * @param {Record<string, OutcomeCounts>} days
 * @param {string} from
 * @param {number} length
 */
function byDay(days, from, length) {
  const span = length > 31 ? 7 : 1;
  const columns = Math.ceil(length / span);
  const every = Math.ceil(columns / 4);
  return Array.from({ length: columns }, (_, index) => {
    const first = addDays(from, index * span);
    /** @type {OutcomeCounts} */
    const counts = {};
    for (let day = 0; day < span; day++) {
      for (const [outcome, calls] of Object.entries(days[addDays(first, day)] ?? {}))
        counts[outcome] = (counts[outcome] ?? 0) + calls;
    }
    const tick =
      index % every === Math.floor((every - 1) / 2) &&
      new Date(first).toLocaleDateString([], { timeZone: "UTC", day: "numeric", month: "short" });
    return { name: span > 1 ? `Week from ${date(first)}` : date(first), tick, counts };
  });
}

/**
 * Widths are percentages, so that the lettering keeps its size on a phone.
 * @param {Column[]} columns
 * @param {string[]} outcomes
 */
function columnChart(columns, outcomes) {
  const half = Math.max(2, ...columns.map((it) => total(it.counts))) / 2;
  const unit = 10 ** Math.floor(Math.log10(half));
  const most = 2 * Math.ceil(half / unit) * unit;
  const [width, scale] = [100 / columns.length, (BOTTOM - TOP) / most];
  const grid = [0, most / 2, most].map((calls) => {
    const y = BOTTOM - calls * scale;
    const label = calls.toLocaleString([], { notation: "compact" });
    return [svg("line", { x2: "100%", y1: y, y2: y }), svg("text", { x: -8, y: y + 4, "text-anchor": "end" }, label)];
  });
  const bars = columns.map(({ name, tick, counts }, index) => {
    let y = BOTTOM;
    const present = outcomes.filter((outcome) => counts[outcome]);
    const parts = present.map((outcome) => {
      const height = counts[outcome] * scale;
      return svg("rect", {
        class: `outcome-${outcome}`,
        x: `${(index + 0.14) * width}%`,
        width: `${0.72 * width}%`,
        y: (y -= height),
        height,
      });
    });
    const label = [
      `${name}: ${count(total(counts), "call")}`,
      ...present.map((it) => `${OUTCOMES[it] ?? it}: ${counts[it]}`),
    ].join("\n");
    return [
      parts.length > 0 && svg("g", { role: "img" }, svg("title", {}, label), parts),
      tick &&
        svg(
          "text",
          { x: `${(index + 0.5) * width}%`, y: HEIGHT - 4, "text-anchor": "middle", "aria-hidden": true },
          tick,
        ),
    ];
  });
  return [
    h(
      "div",
      { class: "chart" },
      svg("svg", { width: "100%", height: HEIGHT }, svg("g", { "aria-hidden": true }, grid), bars),
    ),
    legend(outcomes.map((outcome) => [`outcome-${outcome}`, OUTCOMES[outcome] ?? outcome])),
  ];
}
