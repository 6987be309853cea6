// The editor's Edit panel: the form of the selected node, or of the whole flow.

import { fill, h } from "../lib/dom.js";
import { mapOf, bindKey } from "./bindings.js";
import { faultList, faultPosition } from "./faults.js";
import { record, verbField } from "./fields.js";
import { iconButton } from "./icon-button.js";
import { nodeMenu, updateNodeMenus } from "./menus.js";
import { FLOW, NODE, VERBS, shapeOf } from "./schema.js";
import { duplicate, remove } from "./steps.js";
import { verbInfo, words } from "./verbs.js";
import { workingCopies } from "./working-copies.js";

/** @import { Draft } from "./draft.js" */
/** @import { FormState } from "./fields.js" */
/** @import { Binding } from "./bindings.js" */
/** @import { FlowFault, OutlineNode } from "../lib/command-types.js" */
/** @import { StepHandle } from "./types.js" */

/**
 * @param {Draft} draft
 * @param {(line: number) => void} showLine
 */
export function inspector(draft, showLine) {
  const [head, faults, fields, exits] = ["head", "faults", "fields", "exits"].map((part) =>
    h("div", { class: `inspector-${part}` }),
  );
  const element = h("div", { class: "inspector" }, head, fields, faults);
  /** @type {FormState} */
  const form = { draft, opened: new Set(), redraw: (focus) => keepingFocus(drawFields, focus) };
  const copies = workingCopies(draft);
  /** What each part was last drawn for. @type {Record<string, unknown[]>} */
  const drawn = {};
  /** Notes what a part is now to show. True if that is new. @param {string} part @param {unknown[]} of */
  const isNew = (part, of) => {
    const was = drawn[part];
    drawn[part] = of;
    return !was || of.some((it, at) => it !== was[at]);
  };
  const selectedNode = () => (draft.isAddingStep ? undefined : draft.node(draft.selection?.id));
  /** @param {OutlineNode} node */
  const stepOf = (node) => /** @type {StepHandle} */ (draft.step(node.id));

  /** The top of the file, of which each key is edited alone. @returns {Binding} */
  function top() {
    const keys = () => [...new Set([...Object.keys(draft.document), ...Object.keys(FLOW.keys)])];
    const get = () =>
      Object.fromEntries(
        keys()
          .map((key) => [key, copies.of(key).get()])
          .filter(([, value]) => value !== undefined),
      );
    /** @param {Record<string, unknown>} to */
    const set = (to) => keys().forEach((key) => to[key] !== copies.of(key).get() && copies.of(key).set(to[key]));
    return { id: "", get, set: (to) => set(mapOf(to)) };
  }

  /** @param {() => void} draw @param {string} [wanted] The id of the binding to focus, or a prefix of it. */
  function keepingFocus(draw, wanted) {
    const active = /** @type {HTMLInputElement} */ (document.activeElement);
    const had = element.contains(active) ? (active.dataset.binding ?? "") : undefined;
    const { selectionStart, selectionEnd } = active;
    draw();
    if (wanted === undefined && (had === undefined || active.isConnected)) return;
    const all = [.../** @type {NodeListOf<HTMLInputElement>} */ (element.querySelectorAll("[data-binding]"))];
    const binding = String(wanted ?? had);
    const next =
      all.find((it) => it.dataset.binding === binding) ??
      all.find((it) => binding && it.dataset.binding?.startsWith(binding));
    (next ?? element).focus();
    if (wanted?.endsWith("/key")) next?.select();
    else if (wanted === undefined && selectionStart != null) next?.setSelectionRange?.(selectionStart, selectionEnd);
  }

  function drawFields() {
    const node = selectedNode();
    if (!draft.parsed.outline || draft.isAddingStep) return fill(fields);
    if (!node) {
      const without = ["name", "mode", "freeform", "nodes", "layout"];
      const { freeform } = draft.parsed.outline;
      const conversation = freeform && [
        record(form, shapeOf(FLOW.keys.freeform), copies.of("freeform")),
        h("h3", {}, "The whole flow"),
      ];
      return fill(fields, conversation, record(form, FLOW, top(), { without, usual: freeform ? [] : undefined }));
    }
    const binding = copies.of(stepOf(node));
    // A second verb is a fault, and is shown so that it can be removed.
    const isExtraVerb = (/** @type {string} */ key) =>
      VERBS.includes(key) && key !== node.verb && key in mapOf(binding.get());
    const without = Object.keys(NODE.keys).filter((key) => key !== "also" && key !== "parallel" && !isExtraVerb(key));
    fill(
      fields,
      VERBS.includes(node.verb) && verbField(form, node.verb, binding),
      exits,
      record(form, NODE, binding, { usual: [], without }),
    );
  }

  /** @param {OutlineNode | undefined} node */
  function drawExits(node) {
    const written =
      node?.links.filter((link) => link.path.length === 1 && link.label !== "parallel").map((link) => link.label) ?? [];
    const names = [...new Set([...(node?.verb === "branch" ? [] : (node?.exits ?? [])), ...written])];
    if (!isNew("exits", [names.join()]) || !node) return;
    const rows = names.map((exit) => {
      const binding = bindKey(copies.of(stepOf(node)), exit);
      const menu = nodeMenu(draft, binding.get(), binding.set, {
        "data-binding": binding.id,
        "aria-label": words(exit),
      });
      return h("label", { class: `exit ${draft.selection?.link === exit ? "selected" : ""}` }, words(exit), menu);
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

  /** @param {OutlineNode | undefined} node */
  function drawHead(node) {
    if (draft.isAddingStep) return fill(head, h("h2", {}, "Adding the step…"));
    if (!node) {
      const { freeform } = draft.parsed.outline ?? {};
      const lead = freeform
        ? "It answers from its knowledge, takes messages and transfers."
        : "Choose a step on the canvas to change it.";
      return fill(head, h("h2", {}, freeform ? "Freeform" : "The whole flow"), h("small", {}, lead));
    }
    const step = stepOf(node);
    const rename = () => {
      const to = name.value.trim();
      draft.changeStep(step, (id) => [{ do: "rename_node", id, to }]);
    };
    const name = h("input", {
      value: step.id,
      "aria-label": "Step name",
      "data-binding": "id",
      spellcheck: "false",
      onchange: rename,
      onblur: () => draft.isBusy || (name.value = step.id),
    });
    const makeEntry = () => draft.changeStep(step, (value) => [{ do: "set", path: ["start"], value }]);
    const { group, title } = verbInfo(node.verb);
    fill(
      head,
      h(
        "div",
        { class: `field-head verb-${group}` },
        h("h2", {}, title),
        step.id !== draft.parsed.outline?.entry && iconButton("flag", "Make it the entry", makeEntry),
        iconButton("copy", "Duplicate the step", () => duplicate(draft, step.id)),
        iconButton("trash", "Delete the step", () => remove(draft, { id: step.id })),
      ),
      name,
    );
  }

  /** Commits what has been typed in a box that saves only on blur. */
  function commit() {
    const active = document.activeElement;
    if (!(active instanceof HTMLInputElement) || !element.contains(active)) return;
    active.blur();
    active.focus({ preventScroll: true });
  }

  // A part is drawn again only if it would differ, since that interrupts whoever is typing or clicking in it.
  draft.watch(() => {
    const [node, { outline, faults: all }] = [selectedNode(), draft.parsed];
    const own = draft.isAddingStep ? [] : all.filter((fault) => !node || fault.node === node.id);
    /** @param {FlowFault} fault */
    const go = (fault) =>
      draft.node(fault.node ?? undefined) ? draft.select({ id: String(fault.node) }) : showLine(fault.line);
    fill(faults, node ? faultList(own) : faultList(own, faultPosition, go));

    const subject = [node && stepOf(node), draft.isAddingStep, Boolean(outline), !node && outline?.freeform];
    const isOther = isNew("subject", subject);
    const isMoved = isNew("fields", [...subject, node?.verb, draft.selection?.link]);
    const isNewHead = isNew("head", [...subject, node?.verb, Boolean(node) && node?.id === outline?.entry]);
    const isStale = !draft.isBusy && copies.areStale();
    if (isMoved || isNewHead || (isStale && !head.contains(document.activeElement))) commit();
    // A copy may hold typing that the draft does not have yet.
    const isFresh = (isMoved || isStale) && !draft.isBusy;
    if (isFresh) copies.forget();
    if (isOther) form.opened.clear();
    keepingFocus(() => {
      if (isNewHead) drawHead(node);
      if (isMoved || isFresh) (drawFields(), fill(exits), delete drawn.exits);
      drawExits(node);
    });
    updateNodeMenus(draft, element);
    const name = head.querySelector("input");
    if (node && name && !draft.isBusy && name !== document.activeElement) name.value = node.id;
    if (isMoved) element.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  });

  element.tabIndex = -1;
  const focus = () => {
    const first = /** @type {HTMLInputElement | null} */ (
      (fields.querySelector(".selected") ?? fields).querySelector("[data-binding]")
    );
    (first ?? element).focus();
    first?.select?.();
  };
  return { element, focus, commit };
}
