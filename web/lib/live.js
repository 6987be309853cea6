// What is happening now, from `tipring status`, for any page that follows it.

import { run } from "./api.js";
import { useTimeZone } from "./format.js";

/**
 * @typedef {object} Status
 * @property {string} site
 * @property {string | null} time_zone
 * @property {string} now
 * @property {boolean} set_up
 * @property {{ name: string, state: "ready" | "busy" | "down" | "unrouted", flow: string | null, cause: string | null }[]} lines
 * @property {(import("../pages/call-parts.js").Call & { seconds: number })[]} calls
 * @property {{ id: number, call: string, question: string, seconds_left: number }[]} approvals
 * @property {{ key: string, text: string, raised_at: string }[]} alarms
 * @property {{ about: "staff" | "connections" | "directory" | "country", text: string, is_fault: boolean }[]} warnings
 * @property {{ id: number, at: string, summary: string, details: string, call: string | null, outcome: string }[]} notices
 * @property {number} new_messages
 * @property {import("../pages/message.js").Message[]} messages The latest that are not done.
 */

const PERIOD_MS = 700;
const HIDDEN_PERIOD_MS = 5000;

/** @type {Set<(status: Status, error?: unknown) => void>} */
const followers = new Set();
/** @type {Status} */
let latest;
let [timer, asked] = [0, 0];

/** Asks at once, and then goes on asking. It fails only if there has never been an answer. */
export async function refresh() {
  const mine = ++asked;
  clearTimeout(timer);
  const { status, error } = await run("status").then(
    ([status]) => ({ status, error: undefined }),
    // Nobody is known to be on the line while the daemon does not answer.
    (error) => ({ status: latest && { ...latest, calls: [], approvals: [] }, error }),
  );
  if (!status) throw error;
  if (mine !== asked) return;
  latest = status;
  if (!error) useTimeZone(latest.time_zone, latest.now);
  timer = setTimeout(refresh, document.hidden ? HIDDEN_PERIOD_MS : PERIOD_MS);
  followers.forEach((show) => show(latest, error));
}

/**
 * Calls `show` now and at each answer, with the error if the status is out of date.
 * @param {(status: Status, error?: unknown) => void} show
 * @param {AbortSignal} [until]
 */
export function follow(show, until) {
  if (until?.aborted) return;
  followers.add(show);
  until?.addEventListener("abort", () => followers.delete(show));
  show(latest);
}

/**
 * Calls `changed` whenever a part of the status differs from what it was.
 * @param {(status: Status) => unknown} part
 * @param {() => Promise<unknown>} changed If it fails, it is called again at the next answer.
 * @param {AbortSignal} until
 */
export function whenChanged(part, changed, until) {
  let seen = JSON.stringify(part(latest));
  follow((status, error) => {
    const now = JSON.stringify(part(status));
    if (error || now === seen) return;
    seen = now;
    changed().catch(() => (seen = ""));
  }, until);
}

export function status() {
  return latest;
}

document.addEventListener("visibilitychange", () => latest && !document.hidden && refresh());
