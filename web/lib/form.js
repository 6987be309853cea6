// Forms and their labelled controls.

import { ApiError } from "./api.js";
import { fill, h, newId } from "./dom.js";
import { messageOf } from "./toast.js";

/** @import { Attributes, Child, Children } from "./dom.js" */
/** Each named control's text. A ticked box is "on", and a chosen file is a `File`. @typedef {Record<string, any>} Values */

/**
 * A control with its label.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  const hintId = newId();
  control.id ||= newId();
  if (hint) control.setAttribute("aria-describedby", hintId);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    hint && h("small", { id: hintId }, hint),
  );
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Attributes} [attributes] With `hint`, which is shown under the control.
 */
export function input(label, name, { hint, ...attributes } = {}) {
  return field(label, h("input", { name, autocomplete: "off", ...attributes }), hint);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {(readonly [string | number, string])[]} choices Each value, with its wording.
 * @param {Attributes} [attributes]
 */
export function select(label, name, choices, { hint, ...attributes } = {}) {
  const options = choices.map(([value, text]) => h("option", { value }, text));
  return field(label, h("select", { name, ...attributes }, options), hint);
}

/**
 * @param {Child} label
 * @param {string} name
 * @param {Attributes} [attributes]
 */
export function checkbox(label, name, attributes = {}) {
  return h("label", { class: "checkbox" }, h("input", { type: "checkbox", name, ...attributes }), label);
}

/**
 * A form that shows the error of its `submit`, marks the field at fault, and keeps what was typed.
 * @param {{ action: string, submit: (values: Values) => unknown, danger?: boolean, beside?: Child }} how
 * @param {Children} children
 */
export function form({ action, submit, danger, beside }, ...children) {
  const problem = h("p", { class: "problem", role: "alert" });
  const button = h("button", { class: danger ? "button danger solid" : "button primary" }, action);
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const entries = [...new FormData(element)].filter(([, value]) => !(value instanceof File) || value.name);
    await whileBusy(button, async () => {
      fill(problem);
      element.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
      try {
        await submit(Object.fromEntries(entries));
      } catch (error) {
        fill(problem, messageOf(error));
        const atFault = error instanceof ApiError && error.field && element.elements.namedItem(error.field);
        if (!(atFault instanceof HTMLElement)) return;
        atFault.ariaInvalid = "true";
        atFault.focus();
      }
    });
  };
  const element = h(
    "form",
    { class: "form", onsubmit },
    children,
    problem,
    h("div", { class: "actions" }, button, beside),
  );
  return element;
}

/**
 * Takes one press at a time. A button that was disabled instead would lose the keyboard's focus.
 * @param {HTMLElement} button
 * @param {() => Promise<void>} work
 */
export async function whileBusy(button, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  await work().finally(() => (button.ariaBusy = null));
}
