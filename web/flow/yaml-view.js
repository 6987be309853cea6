// The editor's YAML panel: a text box with line numbers and faults, kept in sync with the canvas.

import { fill, h } from "../lib/dom.js";
import { faultList } from "./faults.js";

/** As in editor.css. */
const LINE_PX = 20;

/** @param {import("./draft.js").Draft} draft */
export function yamlView(draft) {
  const oninput = () => {
    // A text box turns every line end into a bare line feed.
    const source = draft.source.includes("\r\n") ? box.value.replaceAll("\n", "\r\n") : box.value;
    drawLineNumbers();
    draft.debounce("text", () => draft.write(source, { origin: box, undoGroup: "text" }));
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    const line = box.value.slice(0, box.selectionStart).split("\n").at(-1) ?? "";
    const indent = " ".repeat(line.search(/[^ -]|$/) + (line.endsWith(":") ? 2 : 0));
    // The only way to insert text that keeps the browser's undo history.
    document.execCommand("insertText", false, `\n${indent}`);
  };
  const onclick = () => {
    const line = box.value.slice(0, box.selectionStart).split("\n").length;
    const node = draft.parsed.outline?.nodes.findLast((node) => node.line <= line);
    draft.select(node ? { id: node.id } : null, box);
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
    onscroll: () => drawLineNumbers(),
  });
  const numbers = h("div", { class: "numbers code", "aria-hidden": true });
  const faults = h("div", { class: "inspector-faults" });
  const element = h("div", { class: "text-view" }, h("div", { class: "lines" }, numbers, box), faults);

  function drawLineNumbers() {
    const first = Math.floor(box.scrollTop / LINE_PX);
    const tones = new Map(draft.parsed.faults.map((fault) => [fault.line, fault.severity]));
    const selected = draft.node(draft.selection?.id)?.line;
    const length = Math.min(Math.ceil(box.clientHeight / LINE_PX) + 1, box.value.split("\n").length - first);
    const lines = Array.from({ length }, (_, at) => first + at + 1);
    const tone = (/** @type {number} */ line) =>
      tones.has(line) ? (tones.get(line) === "error" ? "bad" : "warn") : line === selected && "info";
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
    const node = draft.node(draft.selection?.id);
    if (origin !== box && !draft.isBusy) {
      if (box.value !== draft.source) box.value = draft.source;
      if (node) scrollTo(node.line);
    }
    fill(
      faults,
      faultList(
        draft.parsed.faults,
        (fault) => `Line ${fault.line}`,
        (fault) => showLine(fault.line),
      ),
    );
    drawLineNumbers();
  }
  draft.watch(update);
  return { element, update, showLine };
}
