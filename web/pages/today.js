// The Today page: live calls, alarms, approvals, notices, and the latest calls and messages.

import { run, runOne } from "../lib/commands.js";
import { fill, h } from "../lib/dom.js";
import { count, date, duration, isoDay } from "../lib/format.js";
import { liveList } from "../lib/list.js";
import { follow, status, whenChanged } from "../lib/live.js";
import { badge, banner, card, empty, heading, region } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { alarmRow, approvalRow, noticeRow, warningRow } from "./attention.js";
import { speechBubble, callerOf, callTable, utterances, UNSERVED } from "./call-parts.js";
import { linesCard } from "./lines.js";
import { messageRow } from "./message.js";
import { openState } from "./opening.js";
import { OUTCOMES } from "./outcomes.js";

/** @import { LiveCall, Message, SetupWarning } from "../lib/command-types.js" */

const RECENT_CALLS = 6;
/** More would bury the rest of the page. */
const MAX_LIVE_CALLS = 4;

/** @param {import("../lib/router.js").Page} page */
export default async function today({ user, signal }) {
  const isAdmin = user.role === "admin";
  const approvals = liveList((it) => it.id, approvalRow);
  const alarms = liveList((it) => it.key + it.raised_at, alarmRow);
  const warnings = liveList(
    (/** @type {SetupWarning} */ it) => it.text,
    (it) => warningRow(it, isAdmin),
  );
  const calls = liveList((it) => it.id, liveCall);
  const messages = liveList(
    (/** @type {Message} */ it) => it.id,
    (it) => messageRow(it, { brief: true }),
    () => empty("check", "All caught up", "New messages appear here as they are left."),
  );
  const notices = liveList((it) => it.id, noticeRow);
  const noticesCard = card("Notices", notices.element);
  approvals.element.ariaLive = alarms.element.ariaLive = "polite";
  messages.element.className = notices.element.className = "divided";
  follow((now) => {
    approvals.show(now.approvals);
    alarms.show(now.alarms);
    warnings.show(now.set_up ? now.warnings : []);
    calls.show(now.calls.slice(0, MAX_LIVE_CALLS));
    messages.show(now.messages);
    notices.show(now.notices);
    noticesCard.hidden = !now.notices.length;
  }, signal);

  const [head, recent] = await Promise.all([region(header), region(recentCalls)]);
  whenChanged((now) => now.now.slice(0, "2027-01-04T09:00".length), head.redraw, signal);
  whenChanged((now) => [now.calls.map((call) => call.id), isoDay()], recent.redraw, signal);
  const setUp = isAdmin
    ? h("a", { class: "button primary", href: "#/setup" }, "Set it up")
    : "An administrator can do that.";
  return [
    head.element,
    !status().set_up && banner("info", "Your receptionist is not set up yet.", setUp),
    alarms.element,
    approvals.element,
    warnings.element,
    h(
      "div",
      { class: "columns" },
      h("div", { class: "stack" }, calls.element, recent.element, linesCard(signal, { canAdd: isAdmin })),
      h(
        "div",
        { class: "stack" },
        noticesCard,
        card({ title: "Messages", actions: h("a", { href: "#/messages" }, "All messages") }, messages.element),
      ),
    ),
  ];
}

/** @param {() => Promise<void>} redraw */
async function header(redraw) {
  const { statusBadge, actions, warning } = await openState(redraw);
  return [heading("Today", [status().site, date(isoDay())].filter(Boolean).join(" · "), statusBadge, actions), warning];
}

async function recentCalls() {
  const live = status().calls.map((call) => call.id);
  const [calls, stats] = await Promise.all([
    run("calls list", { last: RECENT_CALLS + live.length }),
    runOne("calls stats", { from: isoDay(), to: isoDay() }),
  ]);
  const ended = calls
    .reverse()
    .filter((call) => !live.includes(call.id))
    .slice(0, RECENT_CALLS);
  const unserved = UNSERVED.filter((outcome) => stats.outcomes[outcome]).map((outcome) =>
    h(
      "a",
      { class: "badge warn", href: link(["calls"], { outcome, from: isoDay(), to: isoDay() }) },
      `${stats.outcomes[outcome]} ${OUTCOMES[outcome].toLowerCase()}`,
    ),
  );
  return card(
    { title: "Recent calls", actions: [unserved, h("a", { href: "#/calls" }, `${count(stats.calls, "call")} today`)] },
    ended.length
      ? callTable(ended, { brief: true })
      : empty("phone", "No calls yet", "Ring the office, and watch the call here as it happens."),
  );
}

/** @param {LiveCall} call */
function liveCall(call) {
  const clock = h("span", { class: "figures" });
  const said = liveList(
    (/** @type {ReturnType<typeof utterances>[0]} */ it) => it.id + it.text,
    (it) => ({ element: speechBubble(it) }),
  );
  const scroller = Object.assign(said.element, {
    className: "transcript live",
    role: "log",
    tabIndex: 0,
    ariaLabel: "What is being said",
  });
  const element = card(
    { title: callerOf(call), actions: badge([h("i", { class: "pulse" }), "Live ", clock], "good") },
    scroller,
  );
  /** @param {LiveCall} latest */
  const update = ({ seconds, turns }) => {
    const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    fill(clock, duration(seconds * 1000));
    said.show(utterances(turns));
    if (isAtEnd) requestAnimationFrame(() => (scroller.scrollTop = scroller.scrollHeight));
  };
  return { element, update };
}
