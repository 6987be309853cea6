// The parts that show a call on any page: its caller, outcome badges, table row, transcript and latency bars.

import { h } from "../lib/dom.js";
import { duration, when } from "../lib/format.js";
import { badge, table } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { OUTCOMES, VOICEMAIL } from "./outcomes.js";

/** @import { CallDetails, CallOutcome, Turn } from "../lib/command-types.js" */

/** The outcomes in which the caller got no help. @type {CallOutcome[]} */
export const UNSERVED = ["missed", "abandoned"];

/** The stages of a reply, in order. The rest of its latency is endpointing: the wait to be sure that the caller had finished. */
const STAGES = /** @type {const} */ ([
  ["hear", "Hearing"],
  ["decide", "Deciding"],
  ["generate", "Wording"],
  ["speak", "Voicing"],
  ["pause", "Waiting for more"],
]);

/** @param {Pick<CallDetails, "caller" | "caller_name">} call */
export function callerOf({ caller, caller_name }) {
  return caller_name || caller || "Number withheld";
}

/** @param {CallDetails} call */
export function outcomeBadges({ outcome, to, messages, faults }) {
  const words = [OUTCOMES[outcome], to && (outcome === "transfer" ? " to " : " for ") + to];
  const isUnserved = UNSERVED.includes(outcome);
  const hasVoicemail = messages.length > 0 && !isUnserved;
  return [
    hasVoicemail ? badge(VOICEMAIL, "info") : badge(words, isUnserved ? "warn" : to ? "good" : ""),
    hasVoicemail && outcome === "transfer" && [" ", badge(words, "good")],
    faults.length > 0 && [" ", badge("Fault", "bad")],
  ];
}

/**
 * @param {CallDetails[]} calls
 * @param {{ brief?: boolean }} [how]
 */
export function callTable(calls, { brief } = {}) {
  /** @param {CallDetails} call */
  const words = (call) => call.turns.flatMap((turn) => turn.heard ?? []).join(" · ");
  return table(calls, {
    Caller: (call) => [
      h("a", { class: "name", href: link(["calls", call.id]) }, callerOf(call)),
      !brief && call.caller_name && h("small", {}, call.caller),
    ],
    When: (call) => h("span", { class: "plain figures muted" }, when(call.began)),
    ...(!brief && {
      Length: (call) => h("span", { class: "plain figures muted" }, duration(call.duration_ms)),
      Said: (call) => h("span", { class: "plain excerpt" }, words(call)),
    }),
    Outcome: outcomeBadges,
  });
}

/**
 * Each thing that was said, in order.
 * @param {Turn[]} turns
 */
export function utterances(turns) {
  return turns.flatMap((turn, index) => [
    ...(index ? [{ id: `${index} heard`, isCaller: true, text: turn.heard, turn }] : []),
    ...(turn.said ? [{ id: `${index} said`, isCaller: false, text: turn.said, turn }] : []),
  ]);
}

/**
 * @param {{ isCaller: boolean, text: string | null }} utterance
 * @param {import("../lib/dom.js").Child} [under]
 */
export function speechBubble({ isCaller, text }, under) {
  const who = h("span", { class: "unseen" }, isCaller ? "Caller: " : "Receptionist: ");
  return h(
    "div",
    { class: isCaller ? "remark caller" : "remark" },
    h("p", {}, who, text ?? h("em", { class: "muted" }, "Silence")),
    under,
  );
}

/**
 * Where the time before a reply went.
 * @param {Turn} turn
 * @param {number} fullMs What the whole width stands for.
 */
export function timingBar({ latency_ms, stages }, fullMs) {
  if (!latency_ms) return null;
  let left = latency_ms;
  const parts = STAGES.map(([stage, name]) => {
    const ms = Math.min(left, stage === "pause" ? left : stages[`${stage}_ms`]);
    left -= ms;
    return { stage, ms, title: `${name}: ${ms} ms` };
  }).filter((part) => part.ms);
  const bar = parts.map(({ stage, ms, title }) =>
    h("i", { class: `stage-${stage}`, title, style: { width: `${(100 * ms) / fullMs}%` } }),
  );
  const label = parts.map((part) => part.title).join(", ");
  return h(
    "div",
    { class: "timing" },
    h("span", { class: "bar", role: "img", "aria-label": label }, bar),
    h("small", { class: "figures" }, `${latency_ms} ms`),
  );
}

export function timingLegend() {
  return legend(STAGES.map(([stage, name]) => [`stage-${stage}`, name]));
}

/** @param {string[][]} entries Each colour's class, with its meaning. */
export function legend(entries) {
  return h(
    "ul",
    { class: "legend" },
    entries.map(([colour, name]) => h("li", {}, h("i", { class: colour }), name)),
  );
}
