// The inspector edits local copies of the draft's values, so that typing never waits for the daemon.

import { isMap, mapOf } from "./bindings.js";

/** @import { Draft } from "./draft.js" */
/** @import { Binding } from "./bindings.js" */
/** @import { StepHandle } from "./types.js" */

/** Compares deeply, in any order of keys. @param {unknown} a @param {unknown} b @returns {boolean} */
function isSame(a, b) {
  if (Array.isArray(a) && Array.isArray(b)) return isSame({ ...a }, { ...b });
  if (!isMap(a) || !isMap(b)) return a === b;
  return Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => isSame(a[key], b[key]));
}

/**
 * Makes in `latest` the change from `was` to `now`, and no other. A link may have changed since the copy was taken.
 * @param {unknown} latest @param {unknown} was @param {unknown} now
 * @returns {unknown}
 */
function applyChange(latest, was, now) {
  if (isSame(was, now)) return latest;
  if (isMap(latest) && isMap(was) && isMap(now)) {
    const entries = Object.keys({ ...now, ...latest }).map((key) => [
      key,
      applyChange(latest[key], was[key], now[key]),
    ]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (!Array.isArray(latest) || !Array.isArray(was) || !Array.isArray(now)) return now;
  const isAligned = latest.length === now.length && was.length === now.length;
  return isAligned ? latest.map((item, at) => applyChange(item, was[at], now[at])) : now;
}

/** @param {Draft} draft */
export function workingCopies(draft) {
  /** By step, or by key at the top of the file. @type {Map<StepHandle | string, Binding>} */
  const all = new Map();
  /** @param {StepHandle | string} of */
  const latest = (of) => (typeof of === "string" ? draft.document[of] : mapOf(draft.document.nodes)[of.id]);

  /** @param {StepHandle | string} of @returns {Binding} */
  function copy(of) {
    // The id leaves out the step's name, so that the focus can be kept through a rename.
    const id = typeof of === "string" ? `/${of}` : "/step";
    let [value, sent] = [latest(of), latest(of)];
    /** @param {string} undoGroup */
    const send = (undoGroup) => {
      const [was, now] = [sent, (sent = value)];
      /** @param {string[]} path @returns {import("../lib/command-types.js").Edit[]} */
      const edits = (path) => {
        const value = applyChange(latest(of), was, now);
        return [value === undefined ? { do: "remove", path } : { do: "set", path, value }];
      };
      if (typeof of === "string") draft.change(() => edits([of]), { undoGroup });
      else draft.changeStep(of, (id) => edits(["nodes", id]), { undoGroup });
    };
    /** @param {unknown} to */
    const set = (to) => {
      value = to;
      const active = /** @type {HTMLElement} */ (document.activeElement);
      if (!active.matches("input, textarea")) return send("");
      const undoGroup = `${typeof of === "string" ? id : of.id} ${active.dataset.binding}`;
      draft.debounce(undoGroup, () => send(undoGroup));
    };
    return { id, get: () => value, set };
  }

  return {
    of: (/** @type {StepHandle | string} */ of) =>
      all.get(of) ?? /** @type {Binding} */ (all.set(of, copy(of)).get(of)),
    /** Whether any differs from the draft. It means nothing while the draft is busy. */
    areStale: () => [...all].some(([of, binding]) => !isSame(binding.get(), latest(of))),
    forget: () => all.clear(),
  };
}
