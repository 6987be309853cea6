// The flow's YAML, in step with the canvas.

import { fill, h } from "../lib/dom.js";
import { faultList } from "./inspector.js";

/** As in editor.css. */
const LINE_PX = 20;

/** @param {import("./draft.js").Draft} draft */
export function textView(draft) {
  const oninput = () => {
    // A text box turns every line end into a bare line feed.
    const source = draft.source.includes("\r\n") ? box.value.replaceAll("\n", "\r\n") : box.value;
    number();
    draft.typed("text", () => draft.write(source, { origin: box, run: "text" }));
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    const line = box.value.slice(0, box.selectionStart).split("\n").at(-1) ?? "";
    const indent = " ".repeat(line.search(/[^ -]|$/) + (line.endsWith(":") ? 2 : 0));
    // The one way to type that the box's own undo knows of.
    document.execCommand("insertText", false, `\n${indent}`);
  };
  const onclick = () => {
    const line = box.value.slice(0, box.selectionStart).split("\n").length;
    const card = draft.reading.outline?.nodes.findLast((card) => card.line <= line);
    draft.choose(card ? { id: card.id } : null, box);
  };
  const box = h("textarea", {
    class: "code",
    "aria-label": "YAML",
    wrap: "off",
    spellcheck: "false",
    autocapitalize: "off",
    oninput,
    onkeydown,
    onclick,
    onscroll: () => number(),
  });
  const [numbers, faults] = [
    h("div", { class: "numbers code", "aria-hidden": true }),
    h("div", { class: "inspector-faults" }),
  ];
  const element = h("div", { class: "text-view" }, h("div", { class: "lines" }, numbers, box), faults);

  function number() {
    const [first, tones] = [
      Math.floor(box.scrollTop / LINE_PX),
      new Map(draft.reading.faults.map((fault) => [fault.line, fault.severity])),
    ];
    const chosen = draft.card(draft.chosen?.id)?.line;
    const length = Math.min(Math.ceil(box.clientHeight / LINE_PX) + 1, box.value.split("\n").length - first);
    const lines = Array.from({ length }, (_, at) => first + at + 1);
    const tone = (/** @type {number} */ line) =>
      tones.has(line) ? (tones.get(line) === "error" ? "bad" : "warn") : line === chosen && "info";
    fill(
      numbers,
      h(
        "div",
        { style: { "margin-top": `${first * LINE_PX - box.scrollTop}px` } },
        lines.map((line) => h("div", { class: tone(line) }, line)),
      ),
    );
  }

  /** @param {number} line */
  function scrollTo(line) {
    const top = (line - 1) * LINE_PX;
    if (top < box.scrollTop || top > box.scrollTop + box.clientHeight - 3 * LINE_PX)
      box.scrollTop = top - box.clientHeight / 3;
  }

  /** @param {number} line */
  function showLine(line) {
    const at = box.value.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    box.focus();
    box.setSelectionRange(at, at);
    scrollTo(line);
  }

  /** @param {unknown} [origin] */
  function update(origin) {
    if (!element.checkVisibility()) return;
    const card = draft.card(draft.chosen?.id);
    if (origin !== box && !draft.isBusy) {
      if (box.value !== draft.source) box.value = draft.source;
      if (card) scrollTo(card.line);
    }
    fill(
      faults,
      faultList(
        draft.reading.faults,
        (fault) => `Line ${fault.line}`,
        (fault) => showLine(fault.line),
      ),
    );
    number();
  }
  draft.watch(update);
  return { element, update, showLine };
}
