// The Today page's rows for approvals, alarms, setup warnings and notices.

import { run } from "../lib/commands.js";
import { fill, h } from "../lib/dom.js";
import { duration, sentence, when } from "../lib/format.js";
import { refresh, status } from "../lib/live.js";
import { banner, button } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { callerOf } from "./call-parts.js";

/** @import { Alarm, Approval, NoticeStatus, SetupWarning } from "../lib/command-types.js" */

/** The page that fixes each kind of warning, and whether only an administrator may go there. */
const REMEDIES = {
  staff: { page: "settings", label: "Open Settings", admin: true },
  connections: { page: "connections", label: "Open Connections", admin: true },
  directory: { page: "directory", label: "Open the directory", admin: false },
  country: { page: "settings", label: "Choose the country", admin: true },
};

/** @param {Approval} approval */
export function approvalRow({ id, call, question }) {
  /** @type {(verb: "approve" | "refuse", done: string) => () => Promise<void>} */
  const decide = (verb, done) => () =>
    run(`approvals ${verb}`, { id })
      .then(() => toast(done))
      .finally(refresh);
  const about = h("small", { class: "figures" });
  const element = banner(
    "warn",
    [h("strong", { class: "question" }, question), about],
    button("Approve", decide("approve", "Approved."), { kind: "primary", icon: "check" }),
    button("Refuse", decide("refuse", "Refused.")),
  );
  const [who, left] = [about.appendChild(h("span")), about.appendChild(h("span", { "aria-hidden": true }))];
  /** @param {Approval} it */
  const update = (it) => {
    const live = status().calls.find((it) => it.id === call);
    // A flow can also ask for approval after its call has ended.
    const words = live ? `${callerOf(live)} is holding` : "The call has ended";
    if (who.textContent !== words) fill(who, words);
    fill(left, ` · ${duration(it.seconds_left * 1000)} left`);
  };
  return { element, update };
}

/** @param {Alarm} alarm */
export function alarmRow({ key, raised_at }) {
  const clear = button("Clear", () => run("alarms clear", { key }).then(refresh), {
    title: "It comes back if its cause remains",
  });
  const words = h("strong", { class: "question" });
  return {
    element: banner("bad", [words, h("small", {}, when(raised_at))], clear),
    update: (/** @type {Alarm} */ it) => fill(words, it.text),
  };
}

/**
 * @param {SetupWarning} warning
 * @param {boolean} isAdmin
 */
export function warningRow({ about, text, is_fault }, isAdmin) {
  const { page, label, admin } = REMEDIES[about];
  const remedy =
    admin && !isAdmin ? "An administrator can mend that." : h("a", { class: "button", href: link([page]) }, label);
  return { element: banner(is_fault ? "warn" : "info", sentence(text), remedy) };
}

/** @param {NoticeStatus} notice */
export function noticeRow({ at, summary, details, call }) {
  const head = h("header", {}, h("strong", {}, summary), h("small", {}, when(at)));
  const outcome = h("small");
  const words = h(
    "div",
    { class: "words" },
    head,
    h("p", { class: "verbatim" }, details),
    outcome,
    call && h("a", { href: link(["calls", call]) }, "See the call"),
  );
  return {
    element: h("div", { class: "message" }, words),
    update: (/** @type {NoticeStatus} */ it) => fill(outcome, it.outcome),
  };
}
