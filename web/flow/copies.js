// The form works on copies of the draft's values, so that typing never waits for the daemon.

import { isMap } from "./places.js";

/** @import { Draft } from "./draft.js" */
/** @import { Place } from "./places.js" */
/** @import { Step } from "./types.js" */

/** @param {any} a @param {any} b @returns {boolean} */
function isSame(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => isSame(a[key], b[key]))
  );
}

/**
 * Makes in `latest` the change from `was` to `now`, and no other. A link may have changed since the copy was taken.
 * @param {any} latest @param {any} was @param {any} now
 * @returns {unknown}
 */
function replayed(latest, was, now) {
  const all = [latest, was, now];
  if (isSame(was, now)) return latest;
  if (all.every(isMap)) {
    const entries = Object.keys({ ...now, ...latest }).map((key) => [key, replayed(latest[key], was[key], now[key])]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (all.every((list) => Array.isArray(list) && list.length === now.length))
    return latest.map((/** @type {unknown} */ item, /** @type {number} */ at) => replayed(item, was[at], now[at]));
  return now;
}

/** @param {Draft} draft */
export function copies(draft) {
  /** By step, or by key at the top of the file. @type {Map<Step | string, Place>} */
  const all = new Map();
  /** @param {Step | string} of */
  const latest = (of) =>
    typeof of === "string" ? draft.reading.document?.[of] : draft.reading.document?.nodes?.[of.id];

  /** @param {Step | string} of @returns {Place} */
  function copy(of) {
    // No step's name is in it, so that the focus can be kept through a rename.
    const id = typeof of === "string" ? `/${of}` : "/step";
    let [value, sent] = [latest(of), latest(of)];
    /** @param {string} run */
    const send = (run) => {
      const [was, now] = [sent, (sent = value)];
      /** @param {string[]} path */
      const edits = (path) => {
        const value = replayed(latest(of), was, now);
        return [value === undefined ? { do: "remove", path } : { do: "set", path, value }];
      };
      if (typeof of === "string") draft.change(() => edits([of]), { run });
      else draft.changeStep(of, (id) => edits(["nodes", id]), { run });
    };
    /** @param {unknown} to */
    const set = (to) => {
      value = to;
      const active = /** @type {HTMLElement} */ (document.activeElement);
      if (!active.matches("input, textarea")) return send("");
      const run = `${typeof of === "string" ? id : of.id} ${active.dataset.place}`;
      draft.typed(run, () => send(run));
    };
    return { id, get: () => value, set };
  }

  return {
    of: (/** @type {Step | string} */ of) => all.get(of) ?? /** @type {Place} */ (all.set(of, copy(of)).get(of)),
    /** Whether any differs from the draft. It means nothing while the draft is busy. */
    areStale: () => [...all].some(([of, place]) => !isSame(place.get(), latest(of))),
    forget: () => all.clear(),
  };
}
