// Whether the office is open, and the switch that overrules its hours.

import { run } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field, input } from "../lib/form.js";
import { when } from "../lib/format.js";
import { refresh } from "../lib/live.js";
import { badge, banner, button } from "../lib/parts.js";

/** @param {string} timestamp */
const midSentence = (timestamp) => when(timestamp).replace(/^(Today|Tomorrow)/, (word) => word.toLowerCase());

/** @param {() => Promise<void>} redraw */
export async function openState(redraw) {
  const [hours] = await run("hours show");
  const { open, override, holiday, next_opening } = hours;
  const until = override?.until ?? (open ? null : next_opening);
  const state = `${open ? "Open" : "Closed"}${holiday && !open ? ` for ${holiday}` : ""}${until ? ` until ${midSentence(until)}` : ""}`;
  const actions = override
    ? button("Back to usual hours", () => run("hours resume").then(redraw))
    : open
      ? button("Close now", () => closeNow().then(redraw))
      : button("Open now", () => run("hours open").then(redraw));
  const warning =
    !hours.now &&
    banner(
      "warn",
      "The box does not know the time, so no caller is told that you are closed.",
      button("Set the clock", () => setClock().then(redraw)),
    );
  return { hours, words: badge(state, open ? "good" : "warn"), actions, warning };
}

/** @param {string} [value] */
export function greetingField(value = "") {
  return field(
    "What callers are told",
    h("textarea", { name: "greeting", rows: 3, value }),
    "Leave it empty for the usual words.",
  );
}

function closeNow() {
  return ask(
    {
      title: "Close the office now",
      action: "Close now",
      submit: ({ until, greeting }) =>
        run("hours close", [], { until: until.replace("T", " ") || null, greeting: greeting || null }),
    },
    input("Until", "until", { type: "datetime-local", hint: "Leave it empty to open again at the next usual time." }),
    greetingField(),
  );
}

export async function setClock() {
  const now = new Date().toLocaleString([], { dateStyle: "full", timeStyle: "long" });
  // The user has just read the date, which is what `--sure` asks of them.
  const submit = () => run("clock set", [new Date().toISOString()], { sure: true });
  await ask(
    { title: "Set the clock", action: "Use this time", submit },
    h("p", {}, "This computer says that it is ", h("strong", {}, now), "."),
  );
  await refresh();
}
