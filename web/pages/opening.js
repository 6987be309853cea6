// Whether the office is open now, with the buttons that override its hours and set the clock.

import { run, runOne } from "../lib/commands.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field } from "../lib/form.js";
import { when } from "../lib/format.js";
import { refresh } from "../lib/live.js";
import { badge, banner, button } from "../lib/parts.js";

/** @param {string} timestamp */
const midSentence = (timestamp) => when(timestamp).replace(/^(Today|Tomorrow)/, (word) => word.toLowerCase());

/** @param {() => Promise<void>} redraw */
export async function openState(redraw) {
  const hours = await runOne("hours show");
  const { open, override, holiday, next_opening } = hours;
  const until = override?.until ?? (open ? null : next_opening);
  const state = `${open ? "Open" : "Closed"}${holiday && !open ? ` for ${holiday}` : ""}${until ? ` until ${midSentence(until)}` : ""}`;
  /** @param {string} label @param {string} title */
  const close = (label, title) => button(label, () => askToClose(title, label).then(redraw));
  const actions = override
    ? button("Back to usual hours", () => run("hours resume").then(redraw))
    : open
      ? close("Close now", "Close the office now")
      : [close("Stay closed", "Keep the office closed"), button("Open now", () => run("hours open").then(redraw))];
  const warning =
    !hours.now &&
    banner(
      "warn",
      "The box does not know the time, so no caller is told that you are closed.",
      button("Set the clock", () => setClock().then(redraw)),
    );
  return { hours, statusBadge: badge(state, open ? "good" : "warn"), actions, warning };
}

/** @param {string} [value] */
export function greetingField(value = "") {
  return field(
    "What callers are told",
    h("textarea", { name: "greeting", rows: 3, value }),
    "Leave it empty for the usual words.",
  );
}

/** @param {string} title @param {string} action */
async function askToClose(title, action) {
  const { if_closed: ends } = await runOne("hours show");
  const until = h("input", { type: "datetime-local", name: "until" });
  const sooner = ends?.sooner;
  const usual = `Leave it empty for the rest of the day${ends ? `, to open again ${midSentence(ends.until)}` : ""}.`;
  /** @param {string} time In the site's time zone, as the control is. */
  const setUntil = (time) => void (until.value = time.slice(0, "2027-01-04T09:00".length));
  return ask(
    {
      title,
      action,
      submit: ({ until, greeting }) =>
        run("hours close", { until: until.replace("T", " ") || null, greeting: greeting || null }),
    },
    field("Until", until, usual),
    sooner &&
      h(
        "div",
        { class: "actions" },
        button(`Only until ${midSentence(sooner)}`, () => setUntil(sooner), { kind: "small" }),
      ),
    greetingField(),
  );
}

export async function setClock() {
  const now = new Date().toLocaleString([], { dateStyle: "full", timeStyle: "long" });
  // The user has just read the date, which is the check that `sure` stands for.
  const submit = () => run("clock set", { time: [new Date().toISOString()], sure: true });
  await ask(
    { title: "Set the clock", action: "Use this time", submit },
    h("p", {}, "This computer says that it is ", h("strong", {}, now), "."),
  );
  await refresh();
}
