// The form of the chosen node, or of the whole flow.

import { plain } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { copies } from "./copies.js";
import { nodeMenu, record, updateNodeMenus, verbField } from "./fields.js";
import { tool } from "./glyphs.js";
import { isMap, keyOf } from "./places.js";
import { FLOW, NODE, VERBS, shapeOf } from "./schema.js";
import { duplicate, remove } from "./steps.js";
import { about, words } from "./verbs.js";

/** @import { Draft } from "./draft.js" */
/** @import { Sheet } from "./fields.js" */
/** @import { Place } from "./places.js" */
/** @import { Card, Fault, Step } from "./types.js" */

const MOST_FAULTS = 30;

/**
 * @param {Fault[]} faults
 * @param {(fault: Fault) => string} [where] With `go`, each is a button that says where it is.
 * @param {(fault: Fault) => unknown} [go]
 */
export function faultList(faults, where, go) {
  const items = faults
    .slice(0, MOST_FAULTS)
    .map((fault) =>
      h(
        go ? "button" : "p",
        { class: `fault ${fault.severity === "error" ? "bad" : "warn"}`, onclick: go && (() => go(fault)) },
        where && h("strong", {}, where(fault), " "),
        plain(fault.message),
      ),
    );
  return [items, faults.length > MOST_FAULTS && h("small", {}, `And ${faults.length - MOST_FAULTS} more.`)];
}

/**
 * @param {Draft} draft
 * @param {(line: number) => void} showLine
 */
export function inspector(draft, showLine) {
  const [head, faults, fields, exits] = ["head", "faults", "fields", "exits"].map((part) =>
    h("div", { class: `inspector-${part}` }),
  );
  const element = h("div", { class: "inspector" }, head, fields, faults);
  /** @type {Sheet} */
  const sheet = { draft, opened: new Set(), redraw: (focus) => keepingFocus(drawFields, focus) };
  const roots = copies(draft);
  /** What each part was last drawn for. @type {Record<string, unknown[]>} */
  const drawn = {};
  /** Notes what a part is now to show. True if that is new. @param {string} part @param {unknown[]} of */
  const isNew = (part, of) => {
    const was = drawn[part];
    drawn[part] = of;
    return !was || of.some((it, at) => it !== was[at]);
  };
  const chosenCard = () => (draft.awaitsStep ? undefined : draft.card(draft.chosen?.id));
  /** @param {Card} card */
  const stepOf = (card) => /** @type {Step} */ (draft.step(card.id));

  /** The top of the file, of which each key is edited alone. @returns {Place} */
  function top() {
    const keys = () => [...new Set([...Object.keys(draft.reading.document), ...Object.keys(FLOW.properties)])];
    const get = () =>
      Object.fromEntries(
        keys()
          .map((key) => [key, roots.of(key).get()])
          .filter(([, value]) => value !== undefined),
      );
    return {
      id: "",
      get,
      set: (to) => keys().forEach((key) => to[key] !== roots.of(key).get() && roots.of(key).set(to[key])),
    };
  }

  /** @param {() => void} draw @param {string} [wanted] The place to put the focus at, or in. */
  function keepingFocus(draw, wanted) {
    const active = /** @type {HTMLInputElement} */ (document.activeElement);
    const had = element.contains(active) ? (active.dataset.place ?? "") : undefined;
    const { selectionStart, selectionEnd } = active;
    draw();
    if (wanted === undefined && (had === undefined || active.isConnected)) return;
    const all = [.../** @type {NodeListOf<HTMLInputElement>} */ (element.querySelectorAll("[data-place]"))];
    const place = String(wanted ?? had);
    const next =
      all.find((it) => it.dataset.place === place) ?? all.find((it) => place && it.dataset.place?.startsWith(place));
    (next ?? element).focus();
    if (wanted?.endsWith("/key")) next?.select();
    else if (wanted === undefined && selectionStart != null) next?.setSelectionRange?.(selectionStart, selectionEnd);
  }

  function drawFields() {
    const card = chosenCard();
    if (!draft.reading.outline || draft.awaitsStep) return fill(fields);
    if (!card) {
      const without = ["name", "mode", "freeform", "nodes", "layout"];
      const { freeform } = draft.reading.outline;
      const conversation = freeform && [
        record(sheet, shapeOf(FLOW.properties.freeform), roots.of("freeform")),
        h("h3", {}, "The whole flow"),
      ];
      return fill(
        fields,
        conversation,
        record(sheet, { ...shapeOf(FLOW), name: "Flow" }, top(), { without, usual: freeform ? [] : undefined }),
      );
    }
    const node = roots.of(stepOf(card));
    // A second verb is a fault, and is shown so that it can be removed.
    const isStray = (/** @type {string} */ key) =>
      VERBS.includes(key) && key !== card.verb && isMap(node.get()) && key in node.get();
    const without = Object.keys(NODE.keys).filter((key) => key !== "also" && key !== "parallel" && !isStray(key));
    fill(
      fields,
      VERBS.includes(card.verb) && verbField(sheet, card.verb, node),
      exits,
      record(sheet, NODE, node, { usual: [], without }),
    );
  }

  /** @param {Card | undefined} card */
  function drawExits(card) {
    const written =
      card?.links.filter((link) => link.path.length === 1 && link.label !== "parallel").map((link) => link.label) ?? [];
    const names = [...new Set([...(card?.verb === "branch" ? [] : (card?.exits ?? [])), ...written])];
    if (!isNew("exits", [names.join()]) || !card) return;
    const rows = names.map((exit) => {
      const place = keyOf(roots.of(stepOf(card)), exit);
      const menu = nodeMenu(draft, place.get(), place.set, { "data-place": place.id, "aria-label": words(exit) });
      return h("label", { class: `exit ${draft.chosen?.link === exit ? "chosen" : ""}` }, words(exit), menu);
    });
    fill(
      exits,
      rows.length > 0 && [
        h("h3", {}, "Then"),
        rows,
        h("small", {}, "An exit that is needed and not set goes to the flow's fallback."),
      ],
    );
  }

  /** @param {Card | undefined} card */
  function drawHead(card) {
    if (draft.awaitsStep) return fill(head, h("h2", {}, "Adding the step…"));
    if (!card) {
      const { freeform } = draft.reading.outline ?? {};
      const lead = freeform
        ? "It answers from its knowledge, takes messages and transfers."
        : "Choose a step on the canvas to change it.";
      return fill(head, h("h2", {}, freeform ? "Freeform" : "The whole flow"), h("small", {}, lead));
    }
    const step = stepOf(card);
    const rename = () => {
      const to = name.value.trim();
      draft.changeStep(step, (id) => [{ do: "rename_node", id, to }]);
    };
    const name = h("input", {
      value: step.id,
      "aria-label": "Step name",
      "data-place": "id",
      spellcheck: "false",
      onchange: rename,
      onblur: () => draft.isBusy || (name.value = step.id),
    });
    const makeEntry = () => draft.changeStep(step, (value) => [{ do: "set", path: ["start"], value }]);
    const { group, title } = about(card.verb);
    fill(
      head,
      h(
        "div",
        { class: `field-head verb-${group}` },
        h("h2", {}, title),
        step.id !== draft.reading.outline?.entry && tool("flag", "Make it the entry", makeEntry),
        tool("copy", "Duplicate the step", () => duplicate(draft, step.id)),
        tool("trash", "Delete the step", () => remove(draft, { id: step.id })),
      ),
      name,
    );
  }

  /** Takes in what has been typed in a box that acts only when it is left. */
  function commit() {
    const active = document.activeElement;
    if (!(active instanceof HTMLInputElement) || !element.contains(active)) return;
    active.blur();
    active.focus({ preventScroll: true });
  }

  // A part is drawn again only if it would differ, since that interrupts whoever is typing or clicking in it.
  draft.watch(() => {
    const [card, { outline, faults: all }] = [chosenCard(), draft.reading];
    const own = draft.awaitsStep ? [] : all.filter((fault) => !card || fault.node === card.id);
    /** @param {Fault} fault */
    const go = (fault) =>
      draft.card(fault.node ?? undefined) ? draft.choose({ id: String(fault.node) }) : showLine(fault.line);
    fill(faults, card ? faultList(own) : faultList(own, (fault) => fault.node ?? `Line ${fault.line}`, go));

    const subject = [card && stepOf(card), draft.awaitsStep, Boolean(outline), !card && outline?.freeform];
    const isOther = isNew("subject", subject);
    const isMoved = isNew("fields", [...subject, card?.verb, draft.chosen?.link]);
    const isNewHead = isNew("head", [...subject, card?.verb, Boolean(card) && card?.id === outline?.entry]);
    const isStale = !draft.isBusy && roots.areStale();
    if (isMoved || isNewHead || (isStale && !head.contains(document.activeElement))) commit();
    // A copy may hold typing that the draft does not have yet.
    const isFresh = (isMoved || isStale) && !draft.isBusy;
    if (isFresh) roots.forget();
    if (isOther) sheet.opened.clear();
    keepingFocus(() => {
      if (isNewHead) drawHead(card);
      if (isMoved || isFresh) (drawFields(), fill(exits), delete drawn.exits);
      drawExits(card);
    });
    updateNodeMenus(draft, element);
    const name = head.querySelector("input");
    if (card && name && !draft.isBusy && name !== document.activeElement) name.value = card.id;
    if (isMoved) element.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  });

  element.tabIndex = -1;
  const focus = () => {
    const first = /** @type {HTMLInputElement | null} */ (
      (fields.querySelector(".chosen") ?? fields).querySelector("[data-place]")
    );
    (first ?? element).focus();
    first?.select?.();
  };
  return { element, focus, commit };
}
