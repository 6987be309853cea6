// Has the daemon edit and parse a flow's YAML. The request changes nothing on the box, so it is safe to retry.

import { ApiError } from "../lib/api.js";
import { runOne } from "../lib/commands.js";
import { messageOf } from "../lib/toast.js";

/** @import { Edit } from "../lib/command-types.js" */

const [MIN_BACKOFF_MS, MAX_BACKOFF_MS] = [250, 3000];
/** A request that has no answer by then may never get one. The wait doubles, for a large flow on a slow box. */
const TIMEOUT_MS = 8000;
/** The daemon refused the request itself, so a retry would not help. */
const REFUSAL_STATUSES = [400, 403, 413, 422];

/** @param {string} source */
export const asFile = (source) => new File([source], "flow.yaml");

/** @param {unknown} error */
export const isRefusal = (error) => error instanceof ApiError && REFUSAL_STATUSES.includes(error.status);

/** @param {string} source @param {Edit[]} [edits] Made before it is parsed. */
export const parseFlow = (source, edits) =>
  runOne("flow edit", { file: asFile(source), edits: edits && new File([JSON.stringify(edits)], "edits.json") });

export class RetryingParser {
  /** Why the last try failed, until one succeeds. */
  connectionError = "";
  #signal;
  #onchange;
  #retryNow = () => {};
  /** @type {((error: Error) => void)[]} */
  #listeners = [];

  /** @param {AbortSignal} signal Stops the retries. @param {() => void} onchange Is called when `connectionError` changes. */
  constructor(signal, onchange) {
    this.#signal = signal;
    this.#onchange = onchange;
  }

  /** As `parseFlow`, but it fails only if the daemon refuses. @type {typeof parseFlow} */
  parseFlow(source, edits) {
    return new Promise((resolve, reject) => {
      let [timer, tries, isDone, backoffMs, timeoutMs] = [0, 0, false, MIN_BACKOFF_MS, TIMEOUT_MS];
      /** @param {() => void} settle */
      const finish = (settle) => {
        if (isDone) return;
        clearTimeout(timer);
        [isDone, this.connectionError, this.#retryNow, this.#listeners] = [true, "", () => {}, []];
        settle();
      };
      const attempt = () => {
        clearTimeout(timer);
        if (this.#signal.aborted) return;
        const number = ++tries;
        /** @param {string} why */
        const fail = (why) => {
          if (isDone || number !== tries) return;
          clearTimeout(timer);
          timer = setTimeout(attempt, backoffMs);
          [backoffMs, this.connectionError] = [Math.min(2 * backoffMs, MAX_BACKOFF_MS), why];
          this.#listeners
            .splice(0)
            .forEach((reject) => reject(new Error(`${why} Your changes are kept in this page.`)));
          this.#onchange();
        };
        timer = setTimeout(() => ((timeoutMs *= 2), fail("The receptionist is slow to answer.")), timeoutMs);
        this.#retryNow = () => this.connectionError && attempt();
        parseFlow(source, edits).then(
          (parsed) => finish(() => resolve(parsed)),
          (error) => (isRefusal(error) ? finish(() => reject(error)) : fail(messageOf(error))),
        );
      };
      attempt();
    });
  }

  /** Tries again without waiting, if there has been trouble, and rejects when a try next fails. @returns {Promise<never>} */
  nextFailure() {
    this.#retryNow();
    return new Promise((_, reject) => this.#listeners.push(reject));
  }
}
