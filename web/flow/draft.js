// The flow that is being edited. Its text is the only truth: the daemon makes each edit in it, and says how it then reads.

import { run } from "../lib/api.js";
import { toastError } from "../lib/toast.js";

/** @import { Choice, Edit, Reading } from "./types.js" */

const PAUSE_MS = 300;
const MAX_UNDO_CHARS = 20_000_000;

/** @param {string} source */
export const asFile = (source) => new File([source], "flow.yaml");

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

export class Draft {
  /** @type {Choice | null} */
  chosen = null;
  /** Knowledge files that were imported, and are not yet saved. @type {File[]} */
  files = [];
  /** @type {string[]} */
  past = [];
  /** @type {string[]} */
  future = [];
  /** @type {((origin: unknown) => void)[]} */
  #watchers = [];
  #queue = Promise.resolve();
  #waiting = 0;
  /** Typing that has not paused yet. @type {{ run: string, work: () => void, timer: number } | null} */
  #typing = null;
  #lastRun = "";

  /**
   * @param {string} name
   * @param {{ version: number, source: string }} saved Version 0 is a flow that is not saved yet.
   * @param {Reading} reading
   */
  constructor(name, saved, reading) {
    this.name = name;
    this.saved = saved;
    this.reading = reading;
    this.source = reading.source;
  }

  /** Whether any change is still on its way. */
  get isBusy() {
    return this.#typing !== null || this.#waiting > 0;
  }

  get isUnsaved() {
    return this.source !== this.saved.source || this.files.length > 0 || this.isBusy;
  }

  /** @param {string | undefined} id */
  card(id) {
    return this.reading.outline?.nodes.find((card) => card.id === id);
  }

  /** @param {(origin: unknown) => void} watcher Is told who made each change. */
  watch(watcher) {
    this.#watchers.push(watcher);
  }

  /** @param {unknown} [origin] */
  tell(origin) {
    const card = this.card(this.chosen?.id);
    if (this.reading.outline && !card) this.chosen = null;
    this.#watchers.forEach((watcher) => watcher(origin));
  }

  /** @param {Choice | null} chosen @param {unknown} [origin] */
  async choose(chosen, origin) {
    await this.settled();
    if (chosen?.id === this.chosen?.id && chosen?.link === this.chosen?.link) return;
    this.chosen = chosen;
    this.tell(origin);
  }

  /**
   * @param {Edit[] | (() => Edit[])} edits A function is called once the edits before it have been made.
   * @param {{ origin?: unknown, choose?: Choice, run?: string }} [how] Changes of one `run` are undone together.
   */
  change(edits, { origin, choose, run = "" } = {}) {
    return this.#inTurn(origin, async () => {
      this.#take(await read(this.source, Array.isArray(edits) ? edits : edits()), run);
      this.chosen = choose ?? this.chosen;
    });
  }

  /** Replaces the whole text. @param {string} source @param {{ origin?: unknown, run?: string }} [how] */
  write(source, { origin, run = "" } = {}) {
    return this.#inTurn(origin, async () => {
      // The text is kept even if the daemon cannot be asked about it.
      this.#take({ ...this.reading, source }, run);
      this.reading = await read(source);
    });
  }

  /** Does `work` when the typing pauses, or before anything else is done. @param {string} run @param {() => void} work */
  typed(run, work) {
    if (this.#typing?.run !== run) this.#flush();
    clearTimeout(this.#typing?.timer);
    this.#typing = { run, work, timer: setTimeout(() => this.#flush(), PAUSE_MS) };
  }

  /** Resolves when every change so far has been made. */
  settled() {
    this.#flush();
    return this.#queue;
  }

  undo = () => this.#travel(() => [this.past, this.future]);
  redo = () => this.#travel(() => [this.future, this.past]);

  /** @param {() => string[][]} stacks */
  #travel(stacks) {
    return this.#inTurn(undefined, async () => {
      const [from, to] = stacks();
      if (!from.length) return;
      this.reading = await read(from[from.length - 1]);
      to.push(this.source);
      [this.source, this.#lastRun] = [String(from.pop()), ""];
    });
  }

  /** @param {Reading} reading @param {string} run */
  #take(reading, run) {
    if (reading.source !== this.source) {
      if (!run || run !== this.#lastRun || this.source === this.saved.source) this.past.push(this.source);
      while (this.past.length > 1 && this.past.length * this.source.length > MAX_UNDO_CHARS) this.past.shift();
      [this.future, this.#lastRun] = [[], run];
    }
    [this.reading, this.source] = [reading, reading.source];
  }

  #flush() {
    const typing = this.#typing;
    this.#typing = null;
    clearTimeout(typing?.timer);
    typing?.work();
  }

  /** @param {unknown} origin @param {() => Promise<void>} work */
  #inTurn(origin, work) {
    this.#flush();
    this.#waiting++;
    const turn = async () => {
      // After a failure, whoever asked must draw again too.
      await work().catch((error) => ((origin = undefined), toastError(error)));
      this.#waiting--;
      this.tell(origin);
    };
    return (this.#queue = this.#queue.then(turn).catch(toastError));
  }
}
