// Has the daemon read a flow's text. That changes nothing on the box, so it can be asked until it answers.

import { ApiError, run } from "../lib/api.js";
import { messageOf } from "../lib/toast.js";

/** @import { Edit, Reading } from "./types.js" */

const [FIRST_RETRY_MS, LAST_RETRY_MS] = [250, 3000];
/** A request that has no answer by then may never get one. The wait doubles, for a large flow on a slow box. */
const PATIENCE_MS = 8000;
/** The daemon has considered the request, and would say the same again. */
const REFUSALS = [400, 403, 413, 422];

/** @param {string} source */
export const asFile = (source) => new File([source], "flow.yaml");

/** @param {unknown} error */
export const isRefusal = (error) => error instanceof ApiError && REFUSALS.includes(error.status);

/**
 * @param {string} source
 * @param {Edit[]} [edits]
 * @returns {Promise<Reading>}
 */
export async function read(source, edits) {
  const [reading] = await run("flow edit", [
    asFile(source),
    ...(edits ? [new File([JSON.stringify(edits)], "edits.json")] : []),
  ]);
  return reading;
}

export class Reader {
  /** Why the last try failed, until one succeeds. */
  trouble = "";
  #left;
  #onchange;
  #retryNow = () => {};
  /** @type {((error: Error) => void)[]} */
  #listeners = [];

  /** @param {AbortSignal} left Ends the tries. @param {() => void} onchange Is called when `trouble` changes. */
  constructor(left, onchange) {
    this.#left = left;
    this.#onchange = onchange;
  }

  /** As `read`, but it fails only if the daemon refuses. @type {typeof read} */
  read(source, edits) {
    return new Promise((resolve, reject) => {
      let [timer, tries, isDone, pauseMs, patienceMs] = [0, 0, false, FIRST_RETRY_MS, PATIENCE_MS];
      /** @param {() => void} settle */
      const finish = (settle) => {
        if (isDone) return;
        clearTimeout(timer);
        [isDone, this.trouble, this.#retryNow, this.#listeners] = [true, "", () => {}, []];
        settle();
      };
      const attempt = () => {
        clearTimeout(timer);
        if (this.#left.aborted) return;
        const number = ++tries;
        /** @param {string} why */
        const fail = (why) => {
          if (isDone || number !== tries) return;
          clearTimeout(timer);
          timer = setTimeout(attempt, pauseMs);
          [pauseMs, this.trouble] = [Math.min(2 * pauseMs, LAST_RETRY_MS), why];
          this.#listeners
            .splice(0)
            .forEach((reject) => reject(new Error(`${why} Your changes are kept in this page.`)));
          this.#onchange();
        };
        timer = setTimeout(() => ((patienceMs *= 2), fail("The receptionist is slow to answer.")), patienceMs);
        this.#retryNow = () => this.trouble && attempt();
        read(source, edits).then(
          (reading) => finish(() => resolve(reading)),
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
