// The form of the chosen node, or of the whole flow.

import { plain } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { nodeMenu, record, verbField } from "./fields.js";
import { tool } from "./glyphs.js";
import { isMap, keyOf } from "./places.js";
import { FLOW, NODE, VERBS, shapeOf } from "./schema.js";
import { duplicate, removeChosen } from "./steps.js";
import { about, words } from "./verbs.js";

/** @import { Draft } from "./draft.js" */
/** @import { Sheet } from "./fields.js" */
/** @import { Place } from "./places.js" */
/** @import { Card, Fault, Path } from "./types.js" */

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
  /** The form works on a copy, so that typing never waits for the daemon. @type {Map<string, Place>} */
  const roots = new Map();
  let [drawnExits, drawnFor] = /** @type {unknown[]} */ ([]);

  /** @param {Path} path @returns {Place} */
  function root(path) {
    const id = `/${path.join("/")}`;
    let value = path.reduce((parent, key) => parent?.[key], draft.reading.document);
    /** @param {unknown} to */
    const set = (to) => {
      value = to;
      const active = /** @type {HTMLElement} */ (document.activeElement);
      const run = active.matches("input, textarea") ? `${id} ${active.dataset.place}` : "";
      const work = () =>
        draft.change([to === undefined ? { do: "remove", path } : { do: "set", path, value: to }], {
          origin: element,
          run,
        });
      if (run) draft.typed(run, work);
      else work();
    };
    return roots.get(id) ?? /** @type {Place} */ (roots.set(id, { id, get: () => value, set }).get(id));
  }

  /** The top of the file, of which each key is edited alone. @returns {Place} */
  function top() {
    const keys = () => [...new Set([...Object.keys(draft.reading.document), ...Object.keys(FLOW.properties)])];
    const get = () =>
      Object.fromEntries(
        keys()
          .map((key) => [key, root([key]).get()])
          .filter(([, value]) => value !== undefined),
      );
    return {
      id: "",
      get,
      set: (to) => keys().forEach((key) => to[key] !== root([key]).get() && root([key]).set(to[key])),
    };
  }

  /** @param {() => void} draw @param {string} [wanted] The place to put the focus at, or in. */
  function keepingFocus(draw, wanted) {
    const active = /** @type {HTMLInputElement} */ (document.activeElement);
    const had = element.contains(active) ? (active.dataset.place ?? "") : undefined;
    draw();
    if (wanted === undefined && (had === undefined || active.isConnected)) return;
    const all = [.../** @type {NodeListOf<HTMLInputElement>} */ (element.querySelectorAll("[data-place]"))];
    const place = String(wanted ?? had);
    const next =
      all.find((it) => it.dataset.place === place) ?? all.find((it) => place && it.dataset.place?.startsWith(place));
    (next ?? element).focus();
    if (wanted?.endsWith("/key")) next?.select();
  }

  function drawFields() {
    const card = draft.card(draft.chosen?.id);
    if (!draft.reading.outline) return fill(fields);
    if (!card) {
      const without = ["name", "mode", "freeform", "nodes", "layout"];
      const { freeform } = draft.reading.outline;
      const conversation = freeform && [
        record(sheet, shapeOf(FLOW.properties.freeform), root(["freeform"])),
        h("h3", {}, "The whole flow"),
      ];
      return fill(
        fields,
        conversation,
        record(sheet, { ...shapeOf(FLOW), name: "Flow" }, top(), { without, usual: freeform ? [] : undefined }),
      );
    }
    const node = root(["nodes", card.id]);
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
    if (drawnExits === (drawnExits = names.join())) return;
    const rows = names.map((exit) => {
      const place = keyOf(root(["nodes", String(card?.id)]), exit);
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
    if (!card) {
      const { freeform } = draft.reading.outline ?? {};
      const lead = freeform
        ? "It answers from its knowledge, takes messages and transfers."
        : "Choose a step on the canvas to change it.";
      return fill(head, h("h2", {}, freeform ? "Freeform" : "The whole flow"), h("small", {}, lead));
    }
    const { id } = card;
    const rename = () => {
      const to = name.value.trim();
      draft.change([{ do: "rename_node", id, to }], { choose: { id: to } });
    };
    const name = h("input", {
      value: id,
      "aria-label": "Step name",
      "data-place": "id",
      spellcheck: "false",
      onchange: rename,
    });
    const { group, title } = about(card.verb);
    fill(
      head,
      h(
        "div",
        { class: `field-head verb-${group}` },
        h("h2", {}, title),
        id !== draft.reading.outline?.entry &&
          tool("flag", "Make it the entry", () => draft.change([{ do: "set", path: ["start"], value: id }])),
        tool("copy", "Duplicate the step", () => duplicate(draft, id)),
        tool("trash", "Delete the step", () => draft.choose({ id }).then(() => removeChosen(draft))),
      ),
      name,
    );
  }

  draft.watch((origin) => {
    const card = draft.card(draft.chosen?.id);
    const own = draft.reading.faults.filter((fault) => !card || fault.node === card.id);
    /** @param {Fault} fault */
    const go = (fault) =>
      draft.card(fault.node ?? undefined) ? draft.choose({ id: String(fault.node) }) : showLine(fault.line);
    fill(faults, card ? faultList(own) : faultList(own, (fault) => fault.node ?? `Line ${fault.line}`, go));
    if (origin === element || origin === draft) return keepingFocus(() => drawExits(card));
    // What has been typed since the change was sent is taken in first, and then all is drawn.
    if (draft.isBusy) return void draft.settled().then(() => draft.tell());
    if (drawnFor !== card?.id) sheet.opened.clear();
    [drawnFor, drawnExits] = [card?.id, undefined];
    roots.clear();
    keepingFocus(() => (drawHead(card), drawFields(), drawExits(card)));
    element.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  });

  element.tabIndex = -1;
  const focus = () => {
    const first = /** @type {HTMLInputElement | null} */ (
      (fields.querySelector(".chosen") ?? fields).querySelector("[data-place]")
    );
    (first ?? element).focus();
    first?.select?.();
  };
  return { element, focus };
}
