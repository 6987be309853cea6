// The shared UI components: headings, cards, buttons, badges, tables, redrawn regions, downloads and audio players.

import { fill, h } from "./dom.js";
import { whileBusy } from "./form.js";
import { icon } from "./icons.js";
import { nameOf } from "./presses.js";
import { attempt } from "./toast.js";

/** @import { Attributes, Child, Children } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/**
 * A page's title, with what it is for and its main actions.
 * @param {string} title
 * @param {Child} [lead]
 * @param {Children} actions
 */
export function heading(title, lead, ...actions) {
  const words = h("div", {}, h("h1", {}, title), lead && h("p", { class: "muted" }, lead));
  return h("header", { class: "heading" }, words, h("div", { class: "actions" }, actions));
}

/**
 * @param {string | { title: string, actions: Child } | null} head
 * @param {Children} children
 */
export function card(head, ...children) {
  const { title, actions } = typeof head === "string" ? { title: head, actions: null } : (head ?? {});
  const header = title && h("header", {}, h("h2", {}, title), actions && h("div", { class: "actions" }, actions));
  return h("section", { class: "card", "aria-label": title }, header, children);
}

/**
 * A button that shows the error of its work, and takes one press at a time.
 * @param {string} label
 * @param {() => unknown} work
 * @param {Attributes & { kind?: string, icon?: IconName }} [attributes] `kind` is any of `primary`, `quiet`, `danger` and `small`.
 */
export function button(label, work, { kind = "", icon: name, ...attributes } = {}) {
  let isRequest = false;
  const start = () => {
    const result = work();
    isRequest = result instanceof Promise;
    return result;
  };
  // A double click is one request, however soon the first is answered.
  /** @param {MouseEvent} event */
  const onclick = (event) => (isRequest && event.detail === 2) || whileBusy(element, () => attempt(start));
  /** @type {HTMLButtonElement} */
  const element = h(
    "button",
    { type: "button", class: `button ${kind}`, onclick, ...attributes },
    name && icon(name),
    label,
  );
  return element;
}

/**
 * @param {Child} text
 * @param {"" | "good" | "warn" | "bad" | "info"} [tone]
 */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {"good" | "warn" | "bad" | "info"} tone
 * @param {Child} text
 * @param {Children} actions
 */
export function banner(tone, text, ...actions) {
  return h(
    "div",
    { class: `banner ${tone}` },
    h("div", {}, text),
    actions.length > 0 && h("div", { class: "actions" }, actions),
  );
}

/**
 * Stands where there is nothing yet, and says what will come.
 * @param {IconName} name
 * @param {string} title
 * @param {Child} [text]
 * @param {Children} actions
 */
export function empty(name, title, text, ...actions) {
  return h("div", { class: "empty" }, icon(name), h("strong", {}, title), text && h("p", {}, text), actions);
}

/**
 * On a phone, each row becomes a block. A column headed "" holds the row's buttons.
 * @template Row
 * @param {Row[]} rows
 * @param {Record<string, (row: NoInfer<Row>) => Child>} columns
 */
export function table(rows, columns) {
  const cells = Object.entries(columns);
  const head = cells.map(([name]) => h("th", { scope: "col" }, name || h("span", { class: "unseen" }, "Actions")));
  /** @param {Row} row */
  const line = (row) =>
    cells.map(([name, cell]) =>
      h("td", { "data-label": name }, name ? cell(row) : h("div", { class: "actions" }, cell(row))),
    );
  const body = rows.map((row) => h("tr", {}, line(row)));
  return h("table", { class: "table" }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/**
 * Names with their values. Those without a value are left out.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value != null && value !== false && value !== "");
  return h(
    "dl",
    { class: "facts" },
    given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/**
 * A row of choices, of which one is on.
 * @param {string} label
 * @param {Record<string, string>} choices Each value, with its wording.
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function switcher(label, choices, chosen, choose) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    const onclick = () => {
      buttons.forEach((other) => (other.ariaPressed = String(other === element)));
      attempt(() => choose(value));
    };
    const element = h("button", { type: "button", "aria-pressed": value === chosen, onclick }, text);
    return element;
  });
  return h("div", { class: "switcher", role: "group", "aria-label": label }, buttons);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {(text: string) => unknown} search Called at each pause in the typing.
 */
export function searchBox(label, value, search) {
  let timer = 0;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => box.isConnected && attempt(() => search(box.value.trim())), 200);
  };
  const box = h("input", { type: "search", "aria-label": label, placeholder: label, value, maxlength: 200, oninput });
  return h("div", { class: "search" }, icon("search"), box);
}

/**
 * A part of a page that can be drawn again. A slow drawing never replaces a later one.
 * @param {(redraw: () => Promise<void>) => Promise<Child>} draw
 */
export async function region(draw) {
  const element = h("div", { class: "stack", tabindex: -1 });
  let latest = 0;
  const redraw = async () => {
    const mine = ++latest;
    const content = await draw(redraw);
    if (mine !== latest) return;
    const controls = () => [.../** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("a, button"))];
    const old = controls();
    const focused = old.find((control) => control === document.activeElement);
    const name = focused && nameOf(focused);
    fill(element, content);
    if (!focused) return;
    // The keyboard stays with its row. It goes on to the next only when its own press has dealt with that one.
    const inItsPlace = controls()[old.indexOf(focused)];
    const same = [inItsPlace, ...controls()].find((control) => control && nameOf(control) === name);
    (same ?? ((focused.ariaBusy && inItsPlace) || element)).focus({ preventScroll: true });
  };
  await redraw();
  return { element, redraw };
}

/**
 * Hands a file to the browser's downloads.
 * @param {File} file
 */
export function save(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Buttons that download rows as CSV, and as a workbook, which holds each number exactly.
 * @param {string} label
 * @param {string} name The file's, without its ending.
 * @param {(file: string) => Promise<File>} make
 * @param {Attributes} [attributes]
 */
export function exportButtons(label, name, make, attributes = { icon: "download" }) {
  return [
    button(label, () => make(`${name}.csv`).then(save), attributes),
    button("As .xlsx", () => make(`${name}.xlsx`).then(save), attributes),
  ];
}

/**
 * A button that fetches a sound, and then becomes its player.
 * @param {string} label
 * @param {() => Promise<Blob>} load
 * @param {() => unknown} [played]
 */
export function player(label, load, played) {
  const start = async () => {
    const src = URL.createObjectURL(await load());
    addEventListener("hashchange", () => URL.revokeObjectURL(src), { once: true });
    const onplay = () => document.querySelectorAll("audio").forEach((other) => other !== audio && other.pause());
    const audio = h("audio", { src, controls: true, autoplay: true, "aria-label": label, onplay });
    element.replaceWith(audio);
    audio.focus();
    await played?.();
  };
  const element = button(label, start, { icon: "play" });
  return element;
}
