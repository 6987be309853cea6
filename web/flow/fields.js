// A field for any part of a flow, made from its schema, so that a new verb or key needs no code here.

import { fill, h, newId } from "../lib/dom.js";
import { toastError } from "../lib/toast.js";
import { conditionField, edgeList } from "./conditions.js";
import { tool } from "./glyphs.js";
import { asList, asRecord, isMap, itemOf, kept, keyOf } from "./places.js";
import { NODE, VERBS, blank, shapeOf } from "./schema.js";
import { about, words } from "./verbs.js";
import { listenButton } from "./voice.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Place } from "./places.js" */
/** @import { Shape } from "./schema.js" */
/**
 * @typedef {object} Sheet What the fields of one form share.
 * @property {import("./draft.js").Draft} draft
 * @property {Set<string>} opened Optional places that have been asked for, and may still be empty.
 * @property {(focus?: string) => void} redraw
 */

/** The keys that a record shows before they are given, in this order. By default, its first. @type {Record<string, string[]>} */
const USUAL = {
  Collect: ["prompt", "into", "as", "input"],
  Converse: ["greeting", "persona", "transfer"],
  Request: ["url", "method", "into"],
  Lookup: ["table", "where", "into"],
  Tool: ["name", "with", "into"],
  Knowledge: ["question", "answer"],
  Flow: ["start", "fallback", "routing"],
};
/** Keys that take the place of the usual ones. @type {Record<string, string[]>} */
const INSTEAD = { Knowledge: ["text", "file"], Say: ["generate"] };
const MOST_ITEMS = 100;
/** @type {Record<string, string>} */
const LABELS = {
  into: "Keep it as",
  as: "Kind of answer",
  also: "Side actions",
  url: "URL",
  json: "JSON",
  via: "Connection",
  vars: "Variables",
  start: "Entry",
  generate: "Generate from",
  do: "Action",
};
/** Text that goes to a model or a screen, and not to the caller's ear. */
const UNSPOKEN = /\/(generate|persona|steer|sms|email|notify|approve\/question)(\/|$)/;

/** @param {string} key */
export const labelOf = (key) => LABELS[key] ?? words(key);

/**
 * A labelled field.
 * @param {Sheet} sheet
 * @param {string} label
 * @param {Shape} shape
 * @param {Place} place
 * @param {Child} [tools] Beside the label.
 * @returns {HTMLElement}
 */
export function labelled(sheet, label, shape, place, tools) {
  const [element, id] = [control(sheet, shape, place, label), newId()];
  // A filler would be described as the verb `say`.
  const hint = shape.name !== "Say" && shape.hint;
  const isSingle = element.matches("input, select, textarea");
  element.id = id;
  if (hint) element.setAttribute("aria-describedby", `${id}-hint`);
  if (!isSingle) Object.assign(element, { role: "group", ariaLabel: label });
  const isSpoken = shape.kind === "text" && !UNSPOKEN.test(place.id);
  const addLanguage = () => {
    const [had, language] = [place.get() ?? "", sheet.draft.reading.document.language ?? "en"];
    const all = isMap(had) ? had : { [language]: had };
    place.set({ ...all, [["es", "en", "fr", "de", "pt", "it"].find((code) => !(code in all)) ?? "nl"]: "" });
    sheet.redraw();
  };
  return h(
    "div",
    { class: `field ${isSingle ? "" : "nest"}` },
    h(
      "div",
      { class: "field-head" },
      h(isSingle ? "label" : "span", { for: isSingle && id }, label),
      isSpoken && isSingle && listenButton(sheet.draft, () => String(place.get() ?? "")),
      isSpoken && tool("globe", "Add a language", addLanguage),
      tools,
    ),
    element,
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

/**
 * @param {Sheet} sheet
 * @param {Shape} shape
 * @param {Place} place
 * @param {string} label
 * @returns {HTMLElement}
 */
export function control(sheet, shape, place, label) {
  const value = place.get();
  const common = { "data-place": place.id, "aria-label": label };
  /** @param {"input" | "textarea"} tag @param {(text: string) => unknown} parse @param {object} [more] */
  const typed = (tag, parse, more) => {
    const oninput = () => place.set(box.value === "" ? undefined : parse(box.value));
    const text = typeof value === "object" && value ? JSON.stringify(value) : (value ?? "");
    const box = h(tag, {
      ...common,
      value: String(text),
      autocomplete: "off",
      placeholder: shape.usual,
      oninput,
      ...more,
    });
    return box;
  };
  if (shape.name === "Condition") return conditionField(sheet, shape, place);
  if (shape.name === "Node") return action(sheet, place);
  switch (shape.kind) {
    case "text":
      return isMap(value)
        ? map(sheet, { ...shape, inner: { $ref: "#/$defs/Text" } }, place, "Language")
        : typed("textarea", String, { rows: 2 });
    case "word":
      if (/\/(text|answer|body)$/.test(place.id) || String(value).includes("\n"))
        return typed("textarea", String, { rows: 2 });
      return typed("input", String, {
        list: suggestions(place.id),
        ...(shape.name === "Span" && { placeholder: "Such as 5s" }),
      });
    case "number":
      return typed("input", datum, { inputmode: "numeric" });
    case "data":
      return typed("input", datum);
    case "link":
      return nodeMenu(sheet.draft, value, (id) => place.set(id), common);
    case "truth": {
      const now = value == null ? "" : String(/^(true|yes|on)$/i.test(value));
      return menu(
        [unset(shape), ["true", "Yes"], ["false", "No"]],
        now,
        (to) => place.set(to ? to === "true" : undefined),
        common,
      );
    }
    case "choice": {
      const now =
        shape.choices.find((choice) => choice.toLowerCase() === String(value).toLowerCase()) ?? String(value ?? "");
      return menu(
        [unset(shape), ...shape.choices.map((choice) => [choice, choiceWords(choice)])],
        now,
        (to) => place.set(to || undefined),
        common,
      );
    }
    case "list":
      return shapeOf(shape.inner).name === "Edge"
        ? edgeList(sheet, shapeOf(shape.inner), asList(place))
        : list(sheet, shape, asList(place), label);
    case "map":
      return map(sheet, shape, place, "Name");
    case "record":
      return record(sheet, shape, place);
  }
}

/** @param {string} choice */
const choiceWords = (choice) => (choice === "yes_no" ? "Yes or no" : words(choice));
/** @param {Shape} shape */
const unset = ({ usual }) => ["", usual == null ? "Default" : `Default (${usual === true ? "yes" : usual || "no"})`];

/** @param {string} id */
function suggestions(id) {
  if (/\/(handover|include|run\/flow)$/.test(id)) return "flow-names";
  return id.endsWith("/var") && "flow-variables";
}

/** A number, a truth value, a list or a map if it is spelled as one, and else text. @param {string} text */
function datum(text) {
  try {
    const value = JSON.parse(text);
    return value !== null && (typeof value === "object" || (String(value) === text && text.length <= 15))
      ? value
      : text;
  } catch {
    return text;
  }
}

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

/** @param {import("./draft.js").Draft} draft */
const nodeChoices = (draft) => [["", "Not set"], ...(draft.reading.outline?.nodes ?? []).map(({ id }) => [id, id])];

/** Brings the menus of steps up to date in place. @param {import("./draft.js").Draft} draft @param {HTMLElement} within */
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
 * @param {import("./draft.js").Draft} draft
 * @param {unknown} value
 * @param {(id: string | undefined) => unknown} choose
 * @param {object} attributes
 */
export function nodeMenu(draft, value, choose, attributes) {
  const choices = nodeChoices(draft);
  if (choices.length <= MOST_ITEMS + 1)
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
 * The keys that are usual or given, and a menu of the rest.
 * @param {Sheet} sheet
 * @param {Shape} shape
 * @param {Place} given
 * @param {{ usual?: string[], without?: string[] }} [how]
 */
export function record(sheet, shape, given, { usual, without = [] } = {}) {
  const keys = Object.keys(shape.keys);
  const place = shape.isShort ? asRecord(given, keys) : given;
  const written = Object.keys(isMap(place.get()) ? place.get() : {});
  const isInstead = written.some((key) => INSTEAD[shape.name]?.includes(key));
  const always = [...(isInstead ? [] : (usual ?? USUAL[shape.name] ?? keys.slice(0, 1))), ...shape.required];
  const shown = new Set([...always, ...written, ...keys.filter((key) => sheet.opened.has(`${place.id}/${key}`))]);
  const fields = [...shown]
    .filter((key) => !without.includes(key))
    .map((key) => {
      const [inner, label] = [keyOf(place, key), labelOf(key)];
      const remove = () => (sheet.opened.delete(inner.id), inner.set(undefined), sheet.redraw());
      const tools = !always.includes(key) && tool("close", `Remove ${label}`, remove);
      return labelled(
        sheet,
        label,
        shapeOf(shape.keys[key] ?? {}),
        shape.required.includes(key) ? kept(inner) : inner,
        tools,
      );
    });
  const rest = keys.filter((key) => !shown.has(key) && !without.includes(key));
  /** @param {string} key */
  const open = (key) => (sheet.opened.add(`${place.id}/${key}`), sheet.redraw(`${place.id}/${key}`));
  return h(
    "div",
    { class: "record" },
    fields,
    rest.length > 0 &&
      moreMenu(
        "Add an option",
        rest.map((key) => [key, labelOf(key)]),
        open,
      ),
  );
}

/**
 * A list that opens in place. A `select` would act at the first arrow key.
 * @param {string} label
 * @param {string[][]} choices
 * @param {(value: string) => unknown} choose
 */
function moreMenu(label, choices, choose) {
  const buttons = choices.map(([value, text]) =>
    h("button", { type: "button", class: "chip", onclick: () => choose(value) }, `+ ${text}`),
  );
  return choices.length < 3
    ? h("div", { class: "chips" }, buttons)
    : h("details", { class: "more" }, h("summary", {}, label), h("div", { class: "chips" }, buttons));
}

/** @param {Sheet} sheet @param {Shape} shape @param {Place} place @param {string} label */
function list(sheet, shape, place, label) {
  const [inner, items] = [shapeOf(shape.inner), /** @type {unknown[]} */ (place.get())];
  if (items.length > MOST_ITEMS)
    return h("p", { class: "muted" }, `There are ${items.length.toLocaleString()} of these. Change them in the YAML.`);
  const rows = items.map((_, index) =>
    h(
      "div",
      { class: `row ${inner.kind === "record" ? "boxed" : ""}` },
      control(sheet, inner, itemOf(place, index), `${label} ${index + 1}`),
      tool(
        "close",
        `Remove ${label} ${index + 1}`,
        () => (place.set(place.get().toSpliced(index, 1)), sheet.redraw(`${place.id}+`)),
      ),
    ),
  );
  const add = () => (place.set([...place.get(), blank(inner)]), sheet.redraw(`${place.id}/${items.length}`));
  return h("div", { class: "rows" }, rows, adder(`Add to ${label}`, "Add", place, add));
}

/** @param {string} label @param {string} text @param {Place} place @param {() => unknown} onclick */
export function adder(label, text, place, onclick) {
  return h(
    "button",
    { type: "button", class: "chip", "aria-label": label, "data-place": `${place.id}+`, onclick },
    `+ ${text}`,
  );
}

/** @param {Sheet} sheet @param {Shape} shape @param {Place} place @param {string} heading */
function map(sheet, shape, place, heading) {
  const inner = shapeOf(shape.inner);
  const all = () => (isMap(place.get()) ? place.get() : {});
  const rows = Object.keys(all()).map((first, index) => {
    let key = first;
    /** @type {Place} */
    const value = {
      id: `${place.id}/${index}/value`,
      get: () => keyOf(place, key).get(),
      set: (to) => kept(keyOf(place, key)).set(to),
    };
    const onchange = () => {
      const to = name.value.trim();
      if (!to || (to !== key && Object.hasOwn(all(), to))) {
        name.value = key;
        return toastError("Each needs a name of its own.");
      }
      place.set(Object.fromEntries(Object.entries(all()).map(([old, kept]) => [old === key ? to : old, kept])));
      key = to;
    };
    const name = h("input", {
      class: "key",
      value: key,
      "aria-label": `${heading} ${index + 1}`,
      "data-place": `${place.id}/${index}/key`,
      onchange,
    });
    const listen =
      inner.kind === "text" &&
      listenButton(
        sheet.draft,
        () => String(value.get()),
        () => key,
      );
    const remove = tool(
      "close",
      `Remove ${heading} ${index + 1}`,
      () => (keyOf(place, key).set(undefined), sheet.redraw(`${place.id}+`)),
    );
    return h(
      "div",
      { class: `row ${inner.kind === "record" ? "boxed named" : ""}` },
      name,
      control(sheet, inner, value, `Value ${index + 1}`),
      listen,
      remove,
    );
  });
  const add = () => {
    let number = rows.length + 1;
    while (`name${number}` in all()) number++;
    keyOf(place, `name${number}`).set(blank(inner));
    sheet.redraw(`${place.id}/${rows.length}/key`);
  };
  return h("div", { class: "rows" }, rows, inner.kind !== "text" && adder("Add a name and value", "Add", place, add));
}

/** A verb's own keys, with no heading where they are a record. @param {Sheet} sheet @param {string} verb @param {Place} node */
export function verbField(sheet, verb, node) {
  const [shape, place] = [shapeOf(NODE.keys[verb] ?? {}), kept(keyOf(node, verb))];
  return shape.kind === "record" || verb === "branch"
    ? control(sheet, shape, place, verb)
    : labelled(sheet, about(verb).title, shape, place);
}

/** A side action. @param {Sheet} sheet @param {Place} place */
function action(sheet, place) {
  const verb = Object.keys(isMap(place.get()) ? place.get() : {})[0] ?? "";
  /** @param {string} to */
  const choose = (to) => (place.set({ [to]: blank(shapeOf(NODE.keys[to])) }), sheet.redraw());
  const verbs = menu(
    VERBS.map((verb) => [verb, about(verb).title]),
    verb,
    choose,
    { "aria-label": "Action", "data-place": place.id },
  );
  return h("div", { class: "record" }, verbs, verb && verbField(sheet, verb, place));
}
