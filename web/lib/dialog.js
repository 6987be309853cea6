// Modal dialogs: a form, a confirmation or a message.

import { h, newId } from "./dom.js";
import { form } from "./form.js";
import { expectChange } from "./presses.js";

/** @import { Child, Children } from "./dom.js" */
/** @import { Values } from "./form.js" */

/**
 * Shows a dialog until it is closed, or the page is left.
 * @param {string} title
 * @param {(close: () => void) => Child} content
 * @param {{ wide?: boolean }} [how]
 * @returns {Promise<void>}
 */
export function dialog(title, content, { wide } = {}) {
  return new Promise((resolve) => {
    const id = newId();
    const close = () => {
      expectChange();
      element.close();
    };
    const onclose = () => {
      element.remove();
      resolve();
    };
    const element = h(
      "dialog",
      { class: wide && "wide", "aria-labelledby": id, onclose },
      h("h2", { id }, title),
      content(close),
    );
    expectChange();
    document.body.append(element);
    element.showModal();
  });
}

/**
 * A form in a dialog, which stays open on an error. True once `submit` has succeeded.
 * @param {{ title: string, action: string, submit?: (values: Values) => unknown, danger?: boolean, wide?: boolean }} how
 * @param {Children} children
 */
export async function ask({ title, action, submit, danger, wide }, ...children) {
  let done = false;
  /** @param {() => void} close */
  const content = (close) => {
    const beside = h("button", { type: "button", class: "button", autofocus: danger, onclick: close }, "Cancel");
    /** @param {Values} values */
    const finish = async (values) => {
      await submit?.(values);
      done = true;
      close();
    };
    return form({ action, danger, beside, submit: finish }, children);
  };
  await dialog(title, content, { wide });
  return done;
}

/**
 * Asks before something that cannot be undone.
 * @param {string} title
 * @param {string} consequence
 * @param {string} action
 * @param {() => unknown} [submit]
 */
export function confirm(title, consequence, action, submit) {
  return ask({ title, action, submit, danger: true }, h("p", {}, consequence));
}

/**
 * @param {string} title
 * @param {Children} children
 */
export function tell(title, ...children) {
  return dialog(title, (onclick) =>
    h(
      "div",
      { class: "form" },
      children,
      h("div", { class: "actions" }, h("button", { class: "button", onclick }, "Close")),
    ),
  );
}
