// The flow that is being edited. Its text is the only truth: the daemon makes each edit in it, and says how it then reads.

import { toastError } from "../lib/toast.js";
import { Reader } from "./reader.js";

/** @import { Choice, Edit, Reading, Saved, Step } from "./types.js" */

const PAUSE_MS = 300;
const MAX_UNDO_CHARS = 20_000_000;

export class Draft {
  /** @type {Choice | null} */
  chosen = null;
  /** A step is being added, and will be chosen once it is there. */
  awaitsStep = false;
  /** Knowledge files that were imported, and are not yet saved. @type {File[]} */
  files = [];
  /** The text of a save whose reply never came. @type {string | null} */
  unconfirmed = null;
  /** @type {string[]} */
  past = [];
  /** @type {string[]} */
  future = [];
  /** Is called when `isUnsaved`, `trouble` or `awaitsStep` may have changed. */
  onstate = () => {};
  /** @type {((origin: unknown) => void)[]} */
  #watchers = [];
  #queue = Promise.resolve();
  #waiting = 0;
  /** Typing that has not paused yet. @type {{ run: string, work: () => void, timer: number } | null} */
  #typing = null;
  #lastRun = "";
  /** Counts choices, so that a slow change does not undo a later one. */
  #choices = 0;
  /** In the file's order, as it was last read whole. @type {Map<string, Step>} */
  #steps = new Map();
  #reader;

  /**
   * @param {string} name
   * @param {Saved} saved Version 0 is a flow that is not saved yet.
   * @param {Reading} reading
   * @param {AbortSignal} left Fires when the editor is left.
   */
  constructor(name, saved, reading, left) {
    this.name = name;
    this.saved = saved;
    this.reading = reading;
    this.source = reading.source;
    this.#reader = new Reader(left, () => this.onstate());
    this.#show(reading);
  }

  /** Whether any change is still on its way. */
  get isBusy() {
    return this.#typing !== null || this.#waiting > 0;
  }

  get isUnsaved() {
    return this.source !== this.saved.source || this.files.length > 0 || this.isBusy;
  }

  /** Why changes are held up, if they are. */
  get trouble() {
    return this.#reader.trouble;
  }

  /** @param {string | undefined} id */
  card(id) {
    return this.reading.outline?.nodes.find((card) => card.id === id);
  }

  /** What stands for a step, whatever it comes to be called. @param {string | undefined} id */
  step(id) {
    return id === undefined ? undefined : this.#steps.get(id);
  }

  /** The step's card, once every change so far has been made. @param {string | undefined} id */
  async current(id) {
    const step = this.step(id);
    await this.ready();
    return step?.isGone ? undefined : this.card(step?.id);
  }

  /** @param {(origin: unknown) => void} watcher Is told who made each change. */
  watch(watcher) {
    this.#watchers.push(watcher);
  }

  /** @param {unknown} [origin] */
  tell(origin) {
    if (this.reading.outline && !this.card(this.chosen?.id)) this.chosen = null;
    this.#watchers.forEach((watcher) => watcher(origin));
    this.onstate();
  }

  /** At once, so that what is typed next goes to what was chosen. @param {Choice | null} chosen @param {unknown} [origin] */
  async choose(chosen, origin) {
    this.#flush();
    this.#choices++;
    if (!this.awaitsStep && chosen?.id === this.chosen?.id && chosen?.link === this.chosen?.link) return;
    [this.chosen, this.awaitsStep] = [chosen, false];
    this.tell(origin);
  }

  /**
   * @param {Edit[] | (() => Edit[])} edits A function is called once the edits before it have been made.
   * @param {{ origin?: unknown, choose?: Choice, run?: string }} [how] Changes of one `run` are undone together.
   */
  change(edits, { origin, choose, run = "" } = {}) {
    const [choice, step] = [choose ? ++this.#choices : -1, this.step(choose?.id)];
    if (choose) this.awaitsStep = !step;
    const done = this.#inTurn(origin, async () => {
      try {
        this.#take(await this.#reader.read(this.source, Array.isArray(edits) ? edits : edits()), run);
        if (choose && choice === this.#choices) this.chosen = { ...choose, id: step?.id ?? choose.id };
      } finally {
        if (choice === this.#choices) this.awaitsStep = false;
      }
    });
    if (choose && !step) this.tell();
    return done;
  }

  /**
   * Changes one step, by the name that it has when its turn comes.
   * @param {Step | undefined} step
   * @param {(id: string) => Edit[]} edits
   * @param {Parameters<Draft["change"]>[1]} [how]
   */
  changeStep(step, edits, how) {
    return this.change(() => {
      if (!step || step.isGone) throw new Error("That step is no longer in the flow, so it was not changed.");
      return edits(step.id);
    }, how);
  }

  /** Replaces the whole text. @param {string} source @param {{ origin?: unknown, run?: string }} [how] */
  write(source, { origin, run = "" } = {}) {
    return this.#inTurn(origin, async () => {
      // The text is kept even if the daemon refuses to read it.
      this.#take({ ...this.reading, source }, run);
      this.#show(await this.#reader.read(source));
    });
  }

  /** Reads the text again, since its faults depend on the rest of the site. */
  recheck() {
    return this.#inTurn(this, async () => this.#show(await this.#reader.read(this.source)));
  }

  /**
   * Goes on from someone else's version, with a text that has been merged with it.
   * False, with nothing done, if the draft has changed since it was `from`.
   * @param {string} from
   * @param {Reading} merged
   * @param {Saved & { name: string }} saved
   */
  rebase(from, merged, saved) {
    if (this.isBusy || this.source !== from) return false;
    // Undoing past this point would drop their work unawares.
    Object.assign(this, { name: saved.name, saved, source: merged.source, past: [], future: [] });
    const summary = this.card(this.chosen?.id)?.summary;
    this.#show(merged);
    // The chosen name may now be that of a new step of theirs.
    if (this.card(this.chosen?.id)?.summary !== summary) this.chosen = null;
    this.tell();
    return true;
  }

  /** Does `work` when the typing pauses, or before anything else is done. @param {string} run @param {() => void} work */
  typed(run, work) {
    if (this.#typing?.run !== run) this.#flush();
    clearTimeout(this.#typing?.timer);
    this.#typing = { run, work, timer: setTimeout(() => this.#flush(), PAUSE_MS) };
    this.onstate();
  }

  /** Resolves when no change is on its way. Rejects if the daemon cannot be asked, though the changes still wait. */
  async ready() {
    while (this.isBusy) {
      this.#flush();
      await Promise.race([this.#queue, this.#reader.nextFailure()]);
    }
  }

  undo = () => this.#travel(() => [this.past, this.future]);
  redo = () => this.#travel(() => [this.future, this.past]);

  /** @param {() => string[][]} stacks */
  #travel(stacks) {
    return this.#inTurn(undefined, async () => {
      const [from, to] = stacks();
      if (!from.length) return;
      this.#show(await this.#reader.read(from[from.length - 1]));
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
    this.source = reading.source;
    this.#show(reading);
  }

  /** A step whose name is gone, with a new name in its place, has been renamed. @param {Reading} reading */
  #show(reading) {
    this.reading = reading;
    if (!reading.outline) return;
    const ids = reading.outline.nodes.map((card) => card.id);
    const [old, now, chosen] = [[...this.#steps.values()], new Set(ids), this.step(this.chosen?.id)];
    const renamed = (/** @type {number} */ at) => old.length === ids.length && !now.has(old[at].id) && old[at];
    const steps = ids.map((id, at) => this.#steps.get(id) || renamed(at) || { id, isGone: false });
    old.forEach((step) => (step.isGone = true));
    this.#steps = new Map(steps.map((step, at) => [ids[at], Object.assign(step, { id: ids[at], isGone: false })]));
    if (chosen && chosen.id !== this.chosen?.id) this.chosen = { ...this.chosen, id: chosen.id };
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
    this.onstate();
    const turn = async () => {
      // After a refusal, whoever asked must draw again too.
      await work().catch((error) => ((origin = undefined), toastError(error)));
      this.#waiting--;
      this.tell(origin);
    };
    return (this.#queue = this.#queue.then(turn).catch(toastError));
  }
}
