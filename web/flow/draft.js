// The state of the flow editor: the unsaved YAML, the selection, and undo.
// The YAML is the only source of truth. The daemon applies each edit to it and parses the result, one edit at a time.

import { toastError } from "../lib/toast.js";
import { RetryingParser } from "./parse.js";

/** @import { Edit, ParsedFlow } from "../lib/command-types.js" */
/** @import { BaseVersion, GraphSelection, StepHandle } from "./types.js" */

const DEBOUNCE_MS = 300;
const MAX_UNDO_CHARS = 20_000_000;

export class Draft {
  /** @type {GraphSelection | null} */
  selection = null;
  /** A step is being added, and will be selected once it is there. */
  isAddingStep = false;
  /** Knowledge files that were imported, and are not yet saved. @type {File[]} */
  files = [];
  /** The text of a save whose reply never came. @type {string | null} */
  unconfirmedSource = null;
  /** @type {string[]} */
  undoStack = [];
  /** @type {string[]} */
  redoStack = [];
  /** Is called when `isUnsaved`, `connectionError` or `isAddingStep` may have changed. */
  onstate = () => {};
  /** @type {((origin: unknown) => void)[]} */
  #watchers = [];
  #queue = Promise.resolve();
  #pending = 0;
  /** Typing that has not paused yet. @type {{ undoGroup: string, work: () => void, timer: number } | null} */
  #typing = null;
  #lastUndoGroup = "";
  /** Counts selections, so that a slow change does not override a later one. */
  #selections = 0;
  /** In the file's order, as of the last text that could be parsed. @type {Map<string, StepHandle>} */
  #steps = new Map();
  #parser;

  /**
   * @param {string} name
   * @param {BaseVersion} saved Version 0 is a flow that is not saved yet.
   * @param {ParsedFlow} parsed
   * @param {AbortSignal} signal Fires when the editor is left.
   */
  constructor(name, saved, parsed, signal) {
    this.name = name;
    this.saved = saved;
    this.parsed = parsed;
    this.source = parsed.source;
    this.#parser = new RetryingParser(signal, () => this.onstate());
    this.#setParsed(parsed);
  }

  /** Whether any change is still on its way. */
  get isBusy() {
    return this.#typing !== null || this.#pending > 0;
  }

  get isUnsaved() {
    return this.source !== this.saved.source || this.files.length > 0 || this.isBusy;
  }

  /** The YAML's top-level map, unchecked. It is empty while the text cannot be parsed. */
  get document() {
    return this.parsed.document ?? {};
  }

  /** Why the daemon cannot be asked to make changes, or the empty string. */
  get connectionError() {
    return this.#parser.connectionError;
  }

  /** @param {string | undefined} id */
  node(id) {
    return this.parsed.outline?.nodes.find((node) => node.id === id);
  }

  /** The step's handle, which survives renames. @param {string | undefined} id */
  step(id) {
    return id === undefined ? undefined : this.#steps.get(id);
  }

  /** The step's node, once every queued change has been made. @param {string | undefined} id */
  async settledNode(id) {
    const step = this.step(id);
    await this.ready();
    return step?.isGone ? undefined : this.node(step?.id);
  }

  /** @param {(origin: unknown) => void} watcher Is called after each change, with its `origin`. */
  watch(watcher) {
    this.#watchers.push(watcher);
  }

  /** @param {unknown} [origin] */
  notify(origin) {
    if (this.parsed.outline && !this.node(this.selection?.id)) this.selection = null;
    this.#watchers.forEach((watcher) => watcher(origin));
    this.onstate();
  }

  /** Is not queued, so that what is typed next goes to the new selection. @param {GraphSelection | null} selection @param {unknown} [origin] */
  async select(selection, origin) {
    this.#flushTyping();
    this.#selections++;
    if (!this.isAddingStep && selection?.id === this.selection?.id && selection?.link === this.selection?.link) return;
    [this.selection, this.isAddingStep] = [selection, false];
    this.notify(origin);
  }

  /**
   * @param {Edit[] | (() => Edit[])} edits A function is called once the edits before it have been made.
   * @param {{ origin?: unknown, select?: GraphSelection, undoGroup?: string }} [how] Changes of one `undoGroup` are undone together.
   */
  change(edits, { origin, select, undoGroup = "" } = {}) {
    const [selectionCount, step] = [select ? ++this.#selections : -1, this.step(select?.id)];
    if (select) this.isAddingStep = !step;
    const done = this.#enqueue(origin, async () => {
      try {
        this.#record(await this.#parser.parseFlow(this.source, Array.isArray(edits) ? edits : edits()), undoGroup);
        if (select && selectionCount === this.#selections) this.selection = { ...select, id: step?.id ?? select.id };
      } finally {
        if (selectionCount === this.#selections) this.isAddingStep = false;
      }
    });
    if (select && !step) this.notify();
    return done;
  }

  /**
   * Changes one step, which may be renamed while this change is queued.
   * @param {StepHandle | undefined} step
   * @param {(id: string) => Edit[]} edits
   * @param {Parameters<Draft["change"]>[1]} [how]
   */
  changeStep(step, edits, how) {
    return this.change(() => {
      if (!step || step.isGone) throw new Error("That step is no longer in the flow, so it was not changed.");
      return edits(step.id);
    }, how);
  }

  /** Replaces the whole text. @param {string} source @param {{ origin?: unknown, undoGroup?: string }} [how] */
  write(source, { origin, undoGroup = "" } = {}) {
    return this.#enqueue(origin, async () => {
      // The text is kept even if the daemon refuses to parse it.
      this.#record({ ...this.parsed, source }, undoGroup);
      this.#setParsed(await this.#parser.parseFlow(source));
    });
  }

  /** Parses the text again, since its faults depend on the rest of the site. */
  recheck() {
    return this.#enqueue(this, async () => this.#setParsed(await this.#parser.parseFlow(this.source)));
  }

  /**
   * Makes someone else's version the base, and takes the text that was merged with it.
   * False, with nothing done, if the draft has changed since it was `from`.
   * @param {string} from
   * @param {ParsedFlow} merged
   * @param {BaseVersion & { name: string }} saved
   */
  rebase(from, merged, saved) {
    if (this.isBusy || this.source !== from) return false;
    // Undoing past this point would silently drop their work.
    Object.assign(this, { name: saved.name, saved, source: merged.source, undoStack: [], redoStack: [] });
    const summary = this.node(this.selection?.id)?.summary;
    this.#setParsed(merged);
    // The selected name may now belong to a step that they added.
    if (this.node(this.selection?.id)?.summary !== summary) this.selection = null;
    this.notify();
    return true;
  }

  /** Does `work` when the typing pauses, or before anything else is done. @param {string} undoGroup @param {() => void} work */
  debounce(undoGroup, work) {
    if (this.#typing?.undoGroup !== undoGroup) this.#flushTyping();
    clearTimeout(this.#typing?.timer);
    this.#typing = { undoGroup, work, timer: setTimeout(() => this.#flushTyping(), DEBOUNCE_MS) };
    this.onstate();
  }

  /** Resolves when no change is on its way. Rejects if the daemon cannot be asked, though the changes still wait. */
  async ready() {
    while (this.isBusy) {
      this.#flushTyping();
      await Promise.race([this.#queue, this.#parser.nextFailure()]);
    }
  }

  undo = () => this.#moveInHistory(() => [this.undoStack, this.redoStack]);
  redo = () => this.#moveInHistory(() => [this.redoStack, this.undoStack]);

  /** @param {() => string[][]} stacks */
  #moveInHistory(stacks) {
    return this.#enqueue(undefined, async () => {
      const [from, to] = stacks();
      if (!from.length) return;
      this.#setParsed(await this.#parser.parseFlow(from[from.length - 1]));
      to.push(this.source);
      [this.source, this.#lastUndoGroup] = [String(from.pop()), ""];
    });
  }

  /** @param {ParsedFlow} parsed @param {string} undoGroup */
  #record(parsed, undoGroup) {
    if (parsed.source !== this.source) {
      if (!undoGroup || undoGroup !== this.#lastUndoGroup || this.source === this.saved.source)
        this.undoStack.push(this.source);
      while (this.undoStack.length > 1 && this.undoStack.length * this.source.length > MAX_UNDO_CHARS)
        this.undoStack.shift();
      [this.redoStack, this.#lastUndoGroup] = [[], undoGroup];
    }
    this.source = parsed.source;
    this.#setParsed(parsed);
  }

  /** A step whose name is gone, with a new name in its place, has been renamed. @param {ParsedFlow} parsed */
  #setParsed(parsed) {
    this.parsed = parsed;
    if (!parsed.outline) return;
    const ids = parsed.outline.nodes.map((node) => node.id);
    const [old, now, selection] = [[...this.#steps.values()], new Set(ids), this.step(this.selection?.id)];
    const renamed = (/** @type {number} */ at) => old.length === ids.length && !now.has(old[at].id) && old[at];
    const steps = ids.map((id, at) => this.#steps.get(id) || renamed(at) || { id, isGone: false });
    old.forEach((step) => (step.isGone = true));
    this.#steps = new Map(steps.map((step, at) => [ids[at], Object.assign(step, { id: ids[at], isGone: false })]));
    if (selection && selection.id !== this.selection?.id) this.selection = { ...this.selection, id: selection.id };
  }

  #flushTyping() {
    const typing = this.#typing;
    this.#typing = null;
    clearTimeout(typing?.timer);
    typing?.work();
  }

  /** @param {unknown} origin @param {() => Promise<void>} work */
  #enqueue(origin, work) {
    this.#flushTyping();
    this.#pending++;
    this.onstate();
    const turn = async () => {
      // If the change is refused, the view that made it must redraw too.
      await work().catch((error) => ((origin = undefined), toastError(error)));
      this.#pending--;
      this.notify(origin);
    };
    return (this.#queue = this.#queue.then(turn).catch(toastError));
  }
}
