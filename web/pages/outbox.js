import { run } from "../lib/api.js";
import { confirm, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { badge, button, card, empty, facts, heading, region, switcher, table } from "../lib/parts.js";
import { toast } from "../lib/toast.js";

const PAGE = 40;
const VIEWS = { "": "All", "waiting,sending": "Waiting", "refused,unknown,expired": "Needs attention", sent: "Sent" };

/** @type {Record<string, [string, "" | "good" | "warn" | "bad" | "info"]>} */
const STATES = {
  waiting: ["Waiting", ""],
  sending: ["Sending", "info"],
  sent: ["Sent", "good"],
  refused: ["Refused", "bad"],
  unknown: ["May have been sent", "warn"],
  expired: ["Given up", "bad"],
};

/** @param {unknown} value */
const text = (value) =>
  typeof value === "object" && !Array.isArray(value) ? JSON.stringify(value) : [value].flat().join(", ");

export default async function outbox() {
  let [state, shown] = ["", PAGE];
  const { element, redraw } = await region(async (redraw) => {
    const items = (await run("outbox list", [], { state: state || null, last: shown + 1 })).reverse();
    const small = { kind: "quiet small" };
    /** @param {number} id */
    const erase = (id) =>
      confirm("Erase this item?", "If it has not been sent, it never will be.", "Erase", () =>
        run("outbox delete", [id]),
      );
    const rows = table(items.slice(0, shown), {
      What: (it) => [h("strong", {}, it.kind, it.to && ` to ${text(it.to)}`), h("small", {}, it.note)],
      Posted: (it) => h("span", { class: "plain figures muted" }, when(it.posted_at)),
      State: (it) => badge(...STATES[it.state]),
      "": (it) => [
        !["sent", "sending"].includes(it.state) &&
          button(it.state === "waiting" ? "Send now" : "Send again", () => retry(it).then(redraw), small),
        button("Details", () => details(it), small),
        button("Erase", () => erase(it.id).then(redraw), small),
      ],
    });
    const none = empty(
      "send",
      "Nothing here",
      "Mail, texts and notices wait here until they are sent, however long the network is down.",
    );
    return [
      card(null, items.length ? rows : none),
      items.length > shown &&
        h(
          "div",
          { class: "actions" },
          button("Show older", () => show(state, shown + PAGE)),
        ),
    ];
  });
  /** @type {(chosen: string, most?: number) => Promise<void>} */
  const show = (chosen, most = PAGE) => {
    [state, shown] = [chosen, most];
    return redraw();
  };
  return [
    heading(
      "Outbox",
      "What has been sent, and what still waits.",
      switcher("Show", VIEWS, state, show),
      button("Refresh", redraw),
    ),
    element,
  ];
}

/** @param {{ id: number, state: string }} item */
async function retry({ id, state }) {
  const send = () => run("outbox retry", [id]).then(() => toast("It is being sent."));
  await (state === "unknown"
    ? confirm("Send it again?", "It may have arrived already, and would then arrive twice.", "Send again", send)
    : send());
}

/** @param {Record<string, any>} item */
function details(item) {
  const shown = Object.entries(item).filter(([name, value]) => value != null && !["id", "key", "state"].includes(name));
  return tell(
    "Outbox item",
    facts(
      shown.map(([name, value]) => [
        name.replaceAll("_", " "),
        h("span", { class: "verbatim" }, name.endsWith("_at") ? when(value) : text(value)),
      ]),
    ),
  );
}
