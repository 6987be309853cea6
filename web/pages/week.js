// The form for a week's opening hours.

import { h } from "../lib/dom.js";
import { checkbox } from "../lib/form.js";
import { icon } from "../lib/icons.js";
import { button } from "../lib/parts.js";

/** @import { Hours } from "../lib/command-types.js" */

export const DAYS = /** @type {const} */ ([
  ["mon", "Monday"],
  ["tue", "Tuesday"],
  ["wed", "Wednesday"],
  ["thu", "Thursday"],
  ["fri", "Friday"],
  ["sat", "Saturday"],
  ["sun", "Sunday"],
]);
const WORKDAY = ["09:00-17:00"];
/** @type {Hours} */
export const USUAL_WEEK = { mon: WORKDAY, tue: WORKDAY, wed: WORKDAY, thu: WORKDAY, fri: WORKDAY, sat: [], sun: [] };

/** An office with no hours at all is always open. @param {Hours} week */
export const isAlwaysOpen = (week) => !Object.values(week).flat().length;

/** A span's two times, as a time control holds them. @param {string} span */
export const timesOf = (span) => span.replace("24:00", "00:00").split("-");

/**
 * `written` gives the hours as `tipring hours set` takes them.
 * @param {Hours} week
 */
export function weekEditor(week) {
  const days = DAYS.map(([day, name]) => {
    const spans = h("div", { class: "spans" });
    /** @param {string} span */
    const add = (span) => {
      const [from, to] = timesOf(span).map((value, index) =>
        h("input", { type: "time", value, required: true, "aria-label": `${name} ${index ? "closes" : "opens"}` }),
      );
      const onclick = () => {
        row.remove();
        more.focus();
      };
      const remove = h(
        "button",
        { type: "button", class: "button quiet small", "aria-label": `Remove these hours from ${name}`, onclick },
        icon("close"),
      );
      const row = spans.appendChild(h("div", { class: "span" }, from, "to", to, remove));
      return from;
    };
    (isAlwaysOpen(week) ? USUAL_WEEK : week)[day].forEach(add);
    const more = button("", () => add(spans.childElementCount ? "-" : "09:00-17:00").focus(), {
      kind: "quiet small",
      icon: "add",
      "aria-label": `Add hours on ${name}`,
    });
    return { name, spans, element: h("div", { class: "day" }, h("strong", {}, name), spans, more) };
  });
  const grid = h(
    "fieldset",
    { class: "divided close", "aria-label": "Opening hours" },
    days.map((day) => day.element),
  );
  /** @param {boolean} isAlways */
  const setAlways = (isAlways) => void (grid.hidden = grid.disabled = isAlways);
  const always = checkbox("Always open", "always", {
    checked: isAlwaysOpen(week),
    onchange: (/** @type {{ target: HTMLInputElement }} */ event) => setAlways(event.target.checked),
  });
  setAlways(isAlwaysOpen(week));

  const written = () => {
    if (grid.hidden) return "always";
    /** @param {Element} row */
    const span = (row) => [...row.querySelectorAll("input")].map((box) => withAmPm(box.value)).join("-");
    const open = days.filter((day) => day.spans.childElementCount);
    if (!open.length) throw new Error("Give hours for at least one day.");
    return open.map(({ name, spans }) => `${name} ${[...spans.children].map(span).join(", ")}`).join("; ");
  };
  return { element: [grid, always], written };
}

/** With am or pm, so that the command has nothing to guess. @param {string} time */
function withAmPm(time) {
  const hour = Number(time.slice(0, 2));
  return `${hour % 12 || 12}${time.slice(2)}${hour < 12 ? "am" : "pm"}`;
}
