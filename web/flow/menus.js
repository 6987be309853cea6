// The menus of the inspector's forms.

import { fill, h } from "../lib/dom.js";

/** @import { Draft } from "./draft.js" */

/** A flow with more steps gets a text box with suggestions, and no menu. */
const MAX_MENU_NODES = 100;

/**
 * @param {string[][]} choices Each value, with its wording.
 * @param {string} value One that is not among them is shown as it is.
 * @param {(value: string) => unknown} choose
 * @param {object} attributes
 */
export function menu(choices, value, choose, attributes) {
  const select = h("select", { ...attributes, value, onchange: () => choose(select.value) }, options(choices, value));
  return select;
}

/** @param {string[][]} choices @param {string} value */
function options(choices, value) {
  const all = choices.some(([known]) => known === value) ? choices : [...choices, [value, value]];
  return all.map(([value, text]) => h("option", { value }, text));
}

/** @param {Draft} draft */
const nodeChoices = (draft) => [["", "Not set"], ...(draft.parsed.outline?.nodes ?? []).map(({ id }) => [id, id])];

/** Brings the menus of steps up to date in place. @param {Draft} draft @param {HTMLElement} within */
export function updateNodeMenus(draft, within) {
  for (const select of /** @type {NodeListOf<HTMLSelectElement>} */ (within.querySelectorAll("select[data-nodes]"))) {
    const { value } = select;
    const wanted = options(nodeChoices(draft), value);
    if (wanted.length === select.length && wanted.every((it, at) => it.value === select.options[at].value)) continue;
    fill(select, wanted);
    select.value = value;
  }
}

/**
 * @param {Draft} draft
 * @param {unknown} value
 * @param {(id: string | undefined) => unknown} choose
 * @param {object} attributes
 */
export function nodeMenu(draft, value, choose, attributes) {
  const choices = nodeChoices(draft);
  if (choices.length <= MAX_MENU_NODES + 1)
    return menu(choices, String(value ?? ""), (id) => choose(id || undefined), { ...attributes, "data-nodes": true });
  const onchange = () => choose(box.value || undefined);
  const box = h("input", {
    ...attributes,
    value: String(value ?? ""),
    list: "flow-nodes",
    placeholder: "Not set",
    onchange,
  });
  return box;
}

/**
 * A list that opens in place. A `select` would act at the first arrow key.
 * @param {string} label
 * @param {string[][]} choices
 * @param {(value: string) => unknown} choose
 */
export function moreMenu(label, choices, choose) {
  const buttons = choices.map(([value, text]) =>
    h("button", { type: "button", class: "chip", onclick: () => choose(value) }, `+ ${text}`),
  );
  return choices.length < 3
    ? h("div", { class: "chips" }, buttons)
    : h("details", { class: "more" }, h("summary", {}, label), h("div", { class: "chips" }, buttons));
}
