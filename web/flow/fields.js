// Builds the form field for any part of a flow from its schema, so that a new verb or key needs no code here.

import { h, newId } from "../lib/dom.js";
import { toastError } from "../lib/toast.js";
import { asList, asRecord, isMap, mapOf, bindItem, neverRemoved, bindKey } from "./bindings.js";
import { conditionField, edgeList } from "./conditions.js";
import { iconButton } from "./icon-button.js";
import { listenButton } from "./listen-button.js";
import { menu, moreMenu, nodeMenu } from "./menus.js";
import { NODE, VERBS, blank, shapeOf } from "./schema.js";
import { verbInfo, words } from "./verbs.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Binding, ListBinding } from "./bindings.js" */
/** @import { Shape } from "./schema.js" */
/**
 * @typedef {object} FormState What the fields of one form share.
 * @property {import("./draft.js").Draft} draft
 * @property {Set<string>} opened The binding ids of optional fields that the user has added, and that may still be empty.
 * @property {(focus?: string) => void} redraw
 */

/** The keys that a record shows before they are given, in this order. By default, its first. @type {Record<string, string[]>} */
const DEFAULT_KEYS = {
  Collect: ["prompt", "into", "as", "input"],
  Converse: ["greeting", "persona", "transfer"],
  Request: ["url", "method", "into"],
  Lookup: ["table", "where", "into"],
  Tool: ["name", "with", "into"],
  Knowledge: ["question", "answer"],
  Flow: ["start", "fallback", "routing"],
};
/** A record that has one of these keys does not show its default keys. @type {Record<string, string[]>} */
const ALTERNATIVE_KEYS = { Knowledge: ["text", "file"], Say: ["generate"] };
const MAX_ITEMS = 100;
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
/** Text that goes to a model or a screen, and is not spoken. */
const UNSPOKEN = /\/(generate|persona|steer|sms|email|notify|approve\/question)(\/|$)/;

/** @param {string} key */
export const labelOf = (key) => LABELS[key] ?? words(key);

/**
 * A labelled field.
 * @param {FormState} form
 * @param {string} label
 * @param {Shape} shape
 * @param {Binding} binding
 * @param {Child} [tools] Beside the label.
 * @returns {HTMLElement}
 */
export function labelled(form, label, shape, binding, tools) {
  const [element, id] = [control(form, shape, binding, label), newId()];
  // A filler would be described as the verb `say`.
  const hint = shape.name !== "Say" && shape.hint;
  const isSingle = element.matches("input, select, textarea");
  element.id = id;
  if (hint) element.setAttribute("aria-describedby", `${id}-hint`);
  if (!isSingle) Object.assign(element, { role: "group", ariaLabel: label });
  const isSpoken = shape.kind === "text" && !UNSPOKEN.test(binding.id);
  const addLanguage = () => {
    const [had, language] = [binding.get() ?? "", String(form.draft.document.language ?? "en")];
    const all = isMap(had) ? had : { [language]: had };
    binding.set({ ...all, [["es", "en", "fr", "de", "pt", "it"].find((code) => !(code in all)) ?? "nl"]: "" });
    form.redraw();
  };
  return h(
    "div",
    { class: `field ${isSingle ? "" : "nest"}` },
    h(
      "div",
      { class: "field-head" },
      h(isSingle ? "label" : "span", { for: isSingle && id }, label),
      isSpoken && isSingle && listenButton(form.draft, () => String(binding.get() ?? "")),
      isSpoken && iconButton("globe", "Add a language", addLanguage),
      tools,
    ),
    element,
    hint && h("small", { id: `${id}-hint` }, hint),
  );
}

/**
 * @param {FormState} form
 * @param {Shape} shape
 * @param {Binding} binding
 * @param {string} label
 * @returns {HTMLElement}
 */
export function control(form, shape, binding, label) {
  const value = binding.get();
  const common = { "data-binding": binding.id, "aria-label": label };
  /** @param {"input" | "textarea"} tag @param {(text: string) => unknown} parse @param {object} [more] */
  const textBox = (tag, parse, more) => {
    const oninput = () => binding.set(box.value === "" ? undefined : parse(box.value));
    const text = typeof value === "object" && value ? JSON.stringify(value) : (value ?? "");
    const box = h(tag, {
      ...common,
      value: String(text),
      autocomplete: "off",
      placeholder: shape.defaultValue,
      oninput,
      ...more,
    });
    return box;
  };
  if (shape.name === "Condition") return conditionField(form, shape, binding);
  if (shape.name === "Node") return sideAction(form, binding);
  switch (shape.kind) {
    case "text":
      return isMap(value)
        ? map(form, { ...shape, inner: { $ref: "#/$defs/Text" } }, binding, "Language")
        : textBox("textarea", String, { rows: 2 });
    case "word":
      if (/\/(text|answer|body)$/.test(binding.id) || String(value).includes("\n"))
        return textBox("textarea", String, { rows: 2 });
      return textBox("input", String, {
        list: suggestions(binding.id),
        ...(shape.name === "Span" && { placeholder: "Such as 5s" }),
      });
    case "number":
      return textBox("input", parseValue, { inputmode: "numeric" });
    case "data":
      return textBox("input", parseValue);
    case "link":
      return nodeMenu(form.draft, value, (id) => binding.set(id), common);
    case "truth": {
      const now = value == null ? "" : String(/^(true|yes|on)$/i.test(String(value)));
      const choices = [unset(shape), ["true", "Yes"], ["false", "No"]];
      return menu(choices, now, (to) => binding.set(to ? to === "true" : undefined), common);
    }
    case "choice": {
      const now = shape.choices.find((choice) => choice.toLowerCase() === String(value).toLowerCase());
      const choices = [unset(shape), ...shape.choices.map((choice) => [choice, choiceWords(choice)])];
      return menu(choices, now ?? String(value ?? ""), (to) => binding.set(to || undefined), common);
    }
    case "list":
      return shapeOf(shape.inner).name === "Edge"
        ? edgeList(form, shapeOf(shape.inner), asList(binding))
        : list(form, shape, asList(binding), label);
    case "map":
      return map(form, shape, binding, "Name");
    case "record":
      return record(form, shape, binding);
  }
}

/** @param {string} choice */
const choiceWords = (choice) => (choice === "yes_no" ? "Yes or no" : words(choice));
/** @param {Shape} shape */
const unset = ({ defaultValue: usual }) => [
  "",
  usual == null ? "Default" : `Default (${usual === true ? "yes" : usual || "no"})`,
];

/** @param {string} id */
function suggestions(id) {
  if (/\/(handover|include|run\/flow)$/.test(id)) return "flow-names";
  return id.endsWith("/var") && "flow-variables";
}

/** A number, a boolean, a list or a map if it is spelled as one, and else text. @param {string} text */
function parseValue(text) {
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
 * A record's fields: its default keys and those that it has, then a menu of the rest.
 * @param {FormState} form
 * @param {Shape} shape
 * @param {Binding} given
 * @param {{ usual?: string[], without?: string[] }} [how]
 */
export function record(form, shape, given, { usual, without = [] } = {}) {
  const keys = Object.keys(shape.keys);
  const binding = shape.isShort ? asRecord(given, keys) : given;
  const written = Object.keys(mapOf(binding.get()));
  const hasAlternative = written.some((key) => ALTERNATIVE_KEYS[shape.name]?.includes(key));
  const always = [
    ...(hasAlternative ? [] : (usual ?? DEFAULT_KEYS[shape.name] ?? keys.slice(0, 1))),
    ...shape.required,
  ];
  const shown = new Set([...always, ...written, ...keys.filter((key) => form.opened.has(`${binding.id}/${key}`))]);
  const fields = [...shown]
    .filter((key) => !without.includes(key))
    .map((key) => {
      const [inner, label] = [bindKey(binding, key), labelOf(key)];
      const remove = () => (form.opened.delete(inner.id), inner.set(undefined), form.redraw());
      const tools = !always.includes(key) && iconButton("close", `Remove ${label}`, remove);
      const field = shape.required.includes(key) ? neverRemoved(inner) : inner;
      return labelled(form, label, shapeOf(shape.keys[key] ?? {}), field, tools);
    });
  const rest = keys.filter((key) => !shown.has(key) && !without.includes(key)).map((key) => [key, labelOf(key)]);
  /** @param {string} key */
  const open = (key) => (form.opened.add(`${binding.id}/${key}`), form.redraw(`${binding.id}/${key}`));
  return h("div", { class: "record" }, fields, rest.length > 0 && moreMenu("Add an option", rest, open));
}

/** @param {FormState} form @param {Shape} shape @param {ListBinding} binding @param {string} label */
function list(form, shape, binding, label) {
  const [inner, items] = [shapeOf(shape.inner), binding.get()];
  if (items.length > MAX_ITEMS)
    return h("p", { class: "muted" }, `There are ${items.length.toLocaleString()} of these. Change them in the YAML.`);
  const rows = items.map((_, index) =>
    h(
      "div",
      { class: `row ${inner.kind === "record" ? "boxed" : ""}` },
      control(form, inner, bindItem(binding, index), `${label} ${index + 1}`),
      iconButton(
        "close",
        `Remove ${label} ${index + 1}`,
        () => (binding.set(binding.get().toSpliced(index, 1)), form.redraw(`${binding.id}+`)),
      ),
    ),
  );
  const add = () => (binding.set([...binding.get(), blank(inner)]), form.redraw(`${binding.id}/${items.length}`));
  return h("div", { class: "rows" }, rows, addButton(`Add to ${label}`, "Add", binding, add));
}

/** @param {string} label @param {string} text @param {Binding} binding @param {() => unknown} onclick */
export function addButton(label, text, binding, onclick) {
  return h(
    "button",
    { type: "button", class: "chip", "aria-label": label, "data-binding": `${binding.id}+`, onclick },
    `+ ${text}`,
  );
}

/** @param {FormState} form @param {Shape} shape @param {Binding} binding @param {string} heading */
function map(form, shape, binding, heading) {
  const inner = shapeOf(shape.inner);
  const all = () => mapOf(binding.get());
  const rows = Object.keys(all()).map((first, index) => {
    let key = first;
    /** @type {Binding} */
    const value = {
      id: `${binding.id}/${index}/value`,
      get: () => bindKey(binding, key).get(),
      set: (to) => neverRemoved(bindKey(binding, key)).set(to),
    };
    const onchange = () => {
      const to = name.value.trim();
      if (!to || (to !== key && Object.hasOwn(all(), to))) {
        name.value = key;
        return toastError("Each needs a name of its own.");
      }
      binding.set(Object.fromEntries(Object.entries(all()).map(([old, kept]) => [old === key ? to : old, kept])));
      key = to;
    };
    const name = h("input", {
      class: "key",
      value: key,
      "aria-label": `${heading} ${index + 1}`,
      "data-binding": `${binding.id}/${index}/key`,
      onchange,
    });
    const listen =
      inner.kind === "text" &&
      listenButton(
        form.draft,
        () => String(value.get()),
        () => key,
      );
    const remove = iconButton(
      "close",
      `Remove ${heading} ${index + 1}`,
      () => (bindKey(binding, key).set(undefined), form.redraw(`${binding.id}+`)),
    );
    return h(
      "div",
      { class: `row ${inner.kind === "record" ? "boxed named" : ""}` },
      name,
      control(form, inner, value, `Value ${index + 1}`),
      listen,
      remove,
    );
  });
  const add = () => {
    let number = rows.length + 1;
    while (`name${number}` in all()) number++;
    bindKey(binding, `name${number}`).set(blank(inner));
    form.redraw(`${binding.id}/${rows.length}/key`);
  };
  return h(
    "div",
    { class: "rows" },
    rows,
    inner.kind !== "text" && addButton("Add a name and value", "Add", binding, add),
  );
}

/** A verb's own keys, with no heading where they are a record. @param {FormState} form @param {string} verb @param {Binding} node */
export function verbField(form, verb, node) {
  const [shape, binding] = [shapeOf(NODE.keys[verb] ?? {}), neverRemoved(bindKey(node, verb))];
  return shape.kind === "record" || verb === "branch"
    ? control(form, shape, binding, verb)
    : labelled(form, verbInfo(verb).title, shape, binding);
}

/** A side action. @param {FormState} form @param {Binding} binding */
function sideAction(form, binding) {
  const verb = Object.keys(mapOf(binding.get()))[0] ?? "";
  /** @param {string} to */
  const choose = (to) => (binding.set({ [to]: blank(shapeOf(NODE.keys[to])) }), form.redraw());
  const verbs = menu(
    VERBS.map((verb) => [verb, verbInfo(verb).title]),
    verb,
    choose,
    { "aria-label": "Action", "data-binding": binding.id },
  );
  return h("div", { class: "record" }, verbs, verb && verbField(form, verb, binding));
}
