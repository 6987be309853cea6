// The Outbox page: the mail, texts and notices that are queued or sent, with retry and erase.

import { run, runOne } from "../lib/commands.js";
import { confirm, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { sentence, when } from "../lib/format.js";
import { pagedList } from "../lib/paged-list.js";
import { badge, button, empty, facts, heading, switcher, table } from "../lib/parts.js";
import { toast, toastError } from "../lib/toast.js";

/** @import { OutboxItem, Request } from "../lib/command-types.js" */

const PAGE_SIZE = 40;
const REFRESH_MS = 2000;
/** How long "Send again" waits for the result, and how often it polls. */
const [RESULT_MS, POLL_MS] = [5000, 250];
const VIEWS = { all: "All", waiting: "Waiting", failed: "Needs attention", sent: "Sent" };
/** @type {Record<string, Request<"outbox list">["state"]>} */
const STATES_IN_VIEW = { waiting: ["waiting", "sending"], failed: ["refused", "unknown", "expired"], sent: ["sent"] };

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

/** @param {import("../lib/router.js").Page} page */
export default async function outbox({ signal }) {
  let [view, lastLimit, drawn] = ["all", 0, ""];
  const list = async () => (await run("outbox list", { state: STATES_IN_VIEW[view], last: lastLimit })).reverse();
  /** @param {number} limit */
  const load = async (limit) => {
    lastLimit = limit;
    const items = await list();
    drawn = JSON.stringify(items);
    return items;
  };
  /** @type {(items: OutboxItem[], redraw: () => Promise<void>) => HTMLElement} */
  const draw = (items, redraw) => {
    const small = { kind: "quiet small" };
    /** @param {number} id */
    const erase = (id) =>
      confirm("Erase this item?", "If it has not been sent, it never will be.", "Erase", () =>
        run("outbox delete", { id: [id] }),
      );
    const rows = table(items, {
      What: (it) => [h("strong", {}, text(it.kind), !!it.to && ` to ${text(it.to)}`), h("small", {}, it.note)],
      Queued: (it) => h("span", { class: "plain figures muted" }, when(it.posted_at)),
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
      "Mail, texts and notices wait here until they are sent: for up to 30 days, or a day for a text to a caller.",
    );
    return items.length ? rows : none;
  };
  const { element, redraw, restart } = await pagedList(load, draw, { pageSize: PAGE_SIZE, more: "Show older" });
  // Errors are ignored, since app.js already shows when the daemon does not answer.
  const poll = () =>
    list()
      .then((items) => (JSON.stringify(items) === drawn ? undefined : redraw()))
      .catch(() => {});
  const timer = setInterval(poll, REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  if (signal.aborted) clearInterval(timer);
  /** @param {string} chosen */
  const show = (chosen) => {
    view = chosen;
    return restart();
  };
  return [
    heading(
      "Outbox",
      "What has been sent, and what still waits.",
      switcher("Show", VIEWS, view, show),
      button("Refresh", redraw),
    ),
    element,
  ];
}

/** @param {OutboxItem} item */
async function retry({ id, state }) {
  const send = () => run("outbox retry", { id: [id] }).then(() => reportRetry(id));
  await (state === "unknown"
    ? confirm("Send it again?", "It may have arrived already, and would then arrive twice.", "Send again", send)
    : send());
}

/**
 * Waits for the result of a retry, and shows it.
 * @param {number} id
 */
async function reportRetry(id) {
  for (const began = Date.now(); Date.now() - began < RESULT_MS;) {
    const { state, note } = await runOne("outbox show", { id });
    if (state === "sent") return toast("Sent.");
    if (note && state !== "sending") return toastError(`${STATES[state][0]}: ${sentence(note)}`);
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
  toast("It is being tried. The list will show what comes of it.");
}

/** @param {OutboxItem} item */
function details(item) {
  const shown = Object.entries(item).filter(([name, value]) => value != null && !["id", "key", "state"].includes(name));
  return tell(
    "Outbox item",
    facts(
      shown.map(([name, value]) => [
        name.replace("posted", "queued").replaceAll("_", " "),
        h("span", { class: "verbatim" }, name.endsWith("_at") ? when(text(value)) : text(value)),
      ]),
    ),
  );
}
