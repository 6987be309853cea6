// The only way in which pages make elements. A string is always text, and never markup.

import { expectChange } from "./presses.js";

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/**
 * `onclick` and the like are listeners, and `style` is a map of CSS properties.
 * `false`, `null` and `undefined` leave an attribute out, and `aria-*` spells its booleans.
 * @typedef {Record<string, any>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function h(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function svg(tag, attributes = {}, ...children) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Children} children
 */
export function fill(element, ...children) {
  if (element.isConnected) expectChange();
  element.replaceChildren(...flatten(children));
}

/**
 * Adds a page's own stylesheet, as `await stylesheet(new URL("page.css", import.meta.url))`.
 * @param {URL} url
 */
export function stylesheet(url) {
  return new Promise((onload, onerror) => {
    document.head.append(h("link", { rel: "stylesheet", href: url, onload, onerror }));
  });
}

let ids = 0;

/** An id for tying a label or a hint to its control. */
export function newId() {
  return `id${++ids}`;
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Children} children
 * @returns {E}
 */
function populate(element, attributes, children) {
  element.append(...flatten(children));
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || (value === false && !name.startsWith("aria-"))) continue;
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (name === "style") {
      for (const property in value) element.style.setProperty(property, value[property]);
    } else if (name === "value" && (element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement)) {
      element.value = value;
    } else {
      element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
    }
  }
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function flatten(child) {
  if (child == null || child === false) return [];
  if (Array.isArray(child)) return child.flatMap(flatten);
  return [child instanceof Node ? child : String(child)];
}
