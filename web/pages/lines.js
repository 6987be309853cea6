// The card that lists, adds and removes phone lines, on the Today, Settings and set-up pages.

import { run, runFully } from "../lib/commands.js";
import { ask, confirm } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { field } from "../lib/form.js";
import { liveList } from "../lib/list.js";
import { follow, refresh } from "../lib/live.js";
import { badge, button, card, empty } from "../lib/parts.js";

/** @import { Status } from "../lib/live.js" */

const STATES = /** @type {const} */ ({
  ready: ["Ready", "good"],
  busy: ["On a call", "info"],
  down: ["Out of service", "bad"],
  unrouted: ["No flow answers it", "warn"],
});

/**
 * @param {AbortSignal} signal
 * @param {{ canAdd: boolean, canRemove?: boolean }} rights
 */
export function linesCard(signal, { canAdd, canRemove }) {
  /** @param {Status["lines"][0]} line */
  const row = ({ name, state, flow, cause }) => {
    const [words, tone] = STATES[state];
    const about = h("div", {}, h("strong", {}, name), h("small", {}, cause ?? (flow && `Answered by “${flow}”`)));
    return {
      element: h(
        "div",
        { class: "line" },
        about,
        badge(words, tone),
        canRemove && button("Remove", () => remove(name), { kind: "quiet small" }),
      ),
    };
  };
  const none = () =>
    empty(
      "phone",
      "No phone line yet",
      canAdd ? "Plug a modem into the box, or use SIP, and add the line." : "An administrator can add one.",
    );
  const list = liveList((it) => JSON.stringify(it), row, none);
  list.element.className = "divided";
  const adder = button("Add a line", add, { kind: "small", icon: "add" });
  follow(({ lines }) => {
    list.show(lines);
    adder.hidden = !canAdd || (!canRemove && lines.length > 0);
  }, signal);
  return card({ title: "Lines", actions: adder }, list.element);
}

function add() {
  const box = h("input", { name: "line", required: true, autocomplete: "off" });
  const found = h("div", { class: "form", role: "status" });
  const search = async () => {
    const devices = (await runFully("line probe")).items.filter((it) => !it.spec.startsWith("port="));
    const rows = devices.map(({ spec, about, usable }) =>
      h(
        "div",
        { class: "line" },
        h("div", {}, h("strong", {}, spec), h("small", {}, about)),
        usable && button("Use", () => (box.value = spec), { kind: "small" }),
      ),
    );
    fill(found, rows.length ? rows : h("p", { class: "muted" }, "No modem or sound device was found."));
  };
  return ask(
    {
      title: "Add a line",
      action: "Add line",
      submit: ({ line }) => run("line add", { line: line.trim() }).then(refresh),
    },
    field("Line", box, "Such as modem:/dev/ttyACM0 for a USB modem, or sip:0.0.0.0:5060 for SIP."),
    h("div", { class: "actions" }, button("Look for devices", search, { icon: "search" })),
    found,
  );
}

/** @param {string} name */
function remove(name) {
  return confirm("Stop answering this line?", `Once its calls have ended, ${name} is left to ring.`, "Remove", () =>
    run("line remove", { line: name }).then(refresh),
  );
}
