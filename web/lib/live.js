// Polls the `status` command, and passes each reply to the pages that follow it.

import { runOne } from "./commands.js";
import { useTimeZone } from "./format.js";

/** @typedef {import("./command-types.js").SiteStatus} Status */

const PERIOD_MS = 700;
const HIDDEN_PERIOD_MS = 5000;

/** @type {Set<(status: Status, error?: unknown) => void>} */
const followers = new Set();
/** @type {Status} */
let latest;
let [timer, latestRequest] = [0, 0];

/** Polls now, and then keeps polling. Throws only if there has never been a reply. */
export async function refresh() {
  const request = ++latestRequest;
  clearTimeout(timer);
  const { status, error } = await runOne("status").then(
    (status) => ({ status, error: undefined }),
    // Nobody is known to be on the line while the daemon does not answer.
    (error) => ({ status: latest && { ...latest, calls: [], approvals: [] }, error }),
  );
  if (!status) throw error;
  if (request !== latestRequest) return;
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
