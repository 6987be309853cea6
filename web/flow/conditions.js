// The form fields for a branch's edges and their conditions.
// It and fields.js import each other, since conditions and ordinary fields nest inside one another.

import { h } from "../lib/dom.js";
import { mapOf, bindItem, neverRemoved, bindKey } from "./bindings.js";
import { addButton, control, labelled, record } from "./fields.js";
import { iconButton } from "./icon-button.js";
import { menu } from "./menus.js";
import { shapeOf } from "./schema.js";

/** @import { FormState } from "./fields.js" */
/** @import { Binding, ListBinding } from "./bindings.js" */
/** @import { Shape } from "./schema.js" */

/** @type {Record<string, string>} */
const COMPARATORS = {
  equals: "equals",
  not_equals: "does not equal",
  contains: "contains",
  matches: "matches the pattern",
  greater_than: "is more than",
  less_than: "is less than",
  at_least: "is at least",
  at_most: "is at most",
  is_set: "is set",
  is_empty: "is empty",
};

/** @type {Record<string, [wording: string, first: object]>} */
const KINDS = {
  intent: ["If the caller means…", { intent: "" }],
  var: ["If a variable…", { var: "", equals: "" }],
  open: ["If the office is open", { open: true }],
  closed: ["If the office is closed", { open: false }],
  all: ["If all of…", { all: [] }],
  any: ["If any of…", { any: [] }],
  not: ["If not…", { not: { intent: "" } }],
  other: ["Another test…", {}],
};

/** A new edge's condition: an intent, unless the flow forbids those. @param {import("./draft.js").Draft} draft */
export const firstCondition = (draft) => KINDS[draft.parsed.outline?.strict ? "var" : "intent"][1];

/** One that the simple forms cannot show whole is `other`. @param {Record<string, unknown>} when */
function kindOf(when) {
  const keys = Object.keys(when);
  const tests = keys.filter((key) => key !== "var");
  if ("intent" in when && keys.every((key) => key === "intent" || key === "examples")) return "intent";
  if (
    "var" in when &&
    tests.length === 1 &&
    tests[0] in COMPARATORS &&
    (!tests[0].startsWith("is_") || when[tests[0]] === true)
  )
    return "var";
  if (keys.length === 1 && typeof when.open === "boolean") return when.open ? "open" : "closed";
  return keys.length === 1 && ["all", "any", "not"].includes(keys[0]) ? keys[0] : "other";
}

/** @param {FormState} form @param {Shape} shape @param {Binding} binding */
export function conditionField(form, shape, binding) {
  const when = mapOf(binding.get());
  const kind = kindOf(when);
  /** @param {string} key @param {string} label */
  const part = (key, label) => control(form, shapeOf(shape.keys[key]), neverRemoved(bindKey(binding, key)), label);
  const kinds = Object.entries(KINDS).map(([kind, [wording]]) => [kind, wording]);
  const choice = menu(kinds, kind, (to) => (binding.set(KINDS[to][1]), form.redraw()), {
    "aria-label": "Condition",
    "data-binding": binding.id,
  });
  const parts = [];
  if (kind === "intent") {
    const examples = { ...shapeOf(shape.keys.examples), hint: "" };
    parts.push(Object.assign(part("intent", "Intent"), { placeholder: "does the caller want sales?" }));
    parts.push(labelled(form, "Examples", examples, bindKey(binding, "examples")));
  } else if (kind === "var") {
    const test = Object.keys(when).find((key) => key !== "var") ?? "";
    /** @param {string} to */
    const choose = (to) => {
      const now = mapOf(binding.get());
      binding.set({ var: now.var, [to]: to.startsWith("is_") || (test.startsWith("is_") ? "" : now[test]) });
      form.redraw();
    };
    const comparator = menu(Object.entries(COMPARATORS), test, choose, {
      "aria-label": "Comparison",
      "data-binding": `${binding.id}?`,
    });
    parts.push(
      h("div", { class: "row" }, Object.assign(part("var", "Variable"), { placeholder: "variable" }), comparator),
    );
    if (!test.startsWith("is_")) parts.push(Object.assign(part(test, "Value"), { placeholder: "value" }));
  } else if (kind === "other") {
    parts.push(record(form, shape, binding, { usual: [] }));
  } else if (kind in shape.keys && kind !== "open") {
    parts.push(h("div", { class: "nest" }, part(kind, "Conditions")));
  }
  return h("div", { class: "rows" }, choice, parts);
}

/** @param {FormState} form @param {Shape} shape @param {ListBinding} list */
export function edgeList(form, shape, list) {
  const edges = list.get().map(mapOf);
  /** @param {unknown[]} to @param {string} focus */
  const change = (to, focus) => (list.set(to), form.redraw(focus));
  /** @param {number} from @param {number} to */
  const swap = (from, to) =>
    change(list.get().with(from, list.get()[to]).with(to, list.get()[from]), `${list.id}/${to}`);
  const cards = edges.map((edge, index) => {
    const [binding, name] = [bindItem(list, index), `edge ${index + 1}`];
    const key = "else" in edge ? "else" : "next";
    return h(
      "div",
      {
        class: `edge ${form.draft.selection?.link === name ? "selected" : ""}`,
        role: "group",
        "aria-label": `Edge ${index + 1}`,
      },
      h(
        "div",
        { class: "field-head" },
        h("span", {}, edge.when ? `Edge ${index + 1}` : "Otherwise"),
        index > 0 && iconButton("up", "Try it sooner", () => swap(index, index - 1)),
        index < edges.length - 1 && iconButton("down", "Try it later", () => swap(index, index + 1)),
        iconButton("close", `Remove ${name}`, () => change(list.get().toSpliced(index, 1), `${list.id}+`)),
      ),
      Boolean(edge.when) && control(form, shapeOf(shape.keys.when), bindKey(binding, "when"), "Condition"),
      h(
        "label",
        { class: "exit" },
        "Go to",
        control(form, shapeOf(shape.keys[key]), neverRemoved(bindKey(binding, key)), "Go to"),
      ),
      record(form, shape, binding, { usual: [], without: ["when", "next", "else"] }),
    );
  });
  const add = () => {
    const at = edges.findLastIndex((edge) => edge.when) + 1;
    change(list.get().toSpliced(at, 0, { when: firstCondition(form.draft), next: "" }), `${list.id}/${at}/when`);
  };
  const lacksElse = list.id.endsWith("/branch") && edges.every((edge) => edge.when);
  const otherwise =
    lacksElse &&
    addButton("Add otherwise", "Otherwise", list, () =>
      change([...list.get(), { else: "" }], `${list.id}/${edges.length}`),
    );
  return h(
    "div",
    { class: "rows" },
    cards,
    h("div", { class: "chips" }, addButton("Add a condition", "Condition", list, add), otherwise),
  );
}
