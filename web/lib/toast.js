// Toasts: brief messages in the corner, with Undo, and errors.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { expectChange } from "./presses.js";

const SHOWN_MS = 6000;
const MAX_SHOWN = 3;

/**
 * Says briefly what has happened.
 * @param {string} text
 * @param {() => unknown} [undo]
 */
export function toast(text, undo) {
  const onclick = () => {
    note.remove();
    attempt(() => undo?.());
  };
  const note = show(h("div", { class: "toast" }, h("span", {}, text), undo && h("button", { onclick }, "Undo")));
  setTimeout(() => {
    expectChange();
    note.remove();
  }, SHOWN_MS);
}

/**
 * An error stays until it is dismissed, or the page is left.
 * @param {unknown} error
 */
export function toastError(error) {
  const dismiss = h("button", { "aria-label": "Dismiss", onclick: () => note.remove() }, icon("close"));
  const note = show(h("div", { class: "toast bad", role: "alert" }, h("span", {}, messageOf(error)), dismiss));
  addEventListener("hashchange", () => note.remove(), { once: true });
}

/**
 * Does the work, and shows its error if it has one.
 * @param {() => unknown} work
 */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    toastError(error);
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {HTMLElement} note */
function show(note) {
  const toasts = /** @type {HTMLElement} */ (document.getElementById("toasts"));
  expectChange();
  toasts.append(note);
  if (toasts.childElementCount > MAX_SHOWN) toasts.firstElementChild?.remove();
  return note;
}
