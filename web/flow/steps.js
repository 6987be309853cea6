// Adds, connects, duplicates and removes a flow's nodes, which the editor calls steps.

import { dialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { toast } from "../lib/toast.js";
import { mapOf } from "./bindings.js";
import { firstCondition } from "./conditions.js";
import { NODE, VERBS, blank, shapeOf } from "./schema.js";
import { GROUPS, HINTS, verbInfo, words } from "./verbs.js";

/** @import { Draft } from "./draft.js" */
/** @import { Edit, OutlineNode } from "../lib/command-types.js" */
/** @import { GraphSelection, Point } from "./types.js" */
/** An exit that can be connected. `was` is where it leads now. @typedef {{ title: string, was?: string, link: string, edits: (to: string) => Edit[] }} Exit */

/**
 * A dialog to pick an option from a list, which typing filters.
 * @template {{ title: string, hint?: string, group?: string }} Option
 * @param {string} title
 * @param {Option[]} options
 * @returns {Promise<Option | undefined>}
 */
async function pick(title, options) {
  /** @type {Option | undefined} */
  let picked;
  const isLong = options.length > 8;
  /** @param {() => void} close */
  const content = (close) => {
    const list = h("div", { class: "palette" });
    const draw = () => {
      const wanted = search.value.trim().toLowerCase();
      const having = (/** @type {"title" | "hint"} */ key) =>
        options.filter((option) => option[key]?.toLowerCase().includes(wanted));
      const found = [...new Set([...having("title"), ...having("hint")])];
      const buttons = found.map((option, at) => [
        !wanted && option.group !== found[at - 1]?.group && h("h3", {}, GROUPS[option.group ?? ""]),
        h(
          "button",
          { type: "button", class: `verb-${option.group ?? "more"}`, onclick: () => ((picked = option), close()) },
          h("strong", {}, option.title),
          h("small", {}, option.hint),
        ),
      ]);
      fill(list, found.length ? buttons : h("p", { class: "muted" }, "Nothing matches."));
    };
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) =>
      event.key === "Enter" && (event.preventDefault(), list.querySelector("button")?.click());
    const search = h("input", {
      "aria-label": "Search",
      placeholder: "Search",
      hidden: !isLong,
      oninput: draw,
      onkeydown,
    });
    draw();
    return h(
      "div",
      { class: "form" },
      search,
      list,
      h("div", { class: "actions" }, h("button", { class: "button", onclick: close }, "Cancel")),
    );
  };
  await dialog(title, content, { wide: isLong });
  return picked;
}

/** @param {Draft} draft @param {OutlineNode} node @returns {Promise<Exit | undefined>} */
async function chooseExit(draft, node) {
  const nodePath = ["nodes", node.id];
  /** @type {(path: unknown[]) => Exit["edits"]} */
  const linkAt = (path) => (value) => [{ do: "set", path: [...nodePath, ...path], value }];
  /** @type {Exit[]} */
  let exits = node.exits.map((label) => ({
    title: words(label),
    was: node.links.find((link) => link.label === label)?.to,
    link: label,
    edits: linkAt([label]),
  }));
  if (node.verb === "branch") {
    const edges = [mapOf(mapOf(draft.document.nodes)[node.id]).branch ?? []].flat();
    /** @param {string} title @param {number} at @param {(to: string) => object} edge @returns {Exit} */
    const added = (title, at, edge) => ({
      title,
      link: `edge ${at + 1}`,
      edits: (to) => [{ do: "set", path: [...nodePath, "branch"], value: edges.toSpliced(at, 0, edge(to)) }],
    });
    const dangling = node.links.filter((link) => !draft.node(link.to));
    exits = [
      ...dangling.map(({ caption, label, path }) => ({
        title: words(caption || label),
        link: label,
        edits: linkAt(path),
      })),
      added("A new condition", edges.findLastIndex((edge) => mapOf(edge).when) + 1, (next) => ({
        when: firstCondition(draft),
        next,
      })),
      ...(edges.every((edge) => mapOf(edge).when) ? [added("Otherwise", edges.length, (to) => ({ else: to }))] : []),
    ];
  }
  if (exits.length <= 1 || (exits[0].link === "next" && !exits[0].was)) return exits[0];
  return pick(
    `Which way out of ${node.id}?`,
    exits.map((exit) => ({ ...exit, hint: exit.was && `Now leads to ${exit.was}` })),
  );
}

/** @param {Draft} draft @param {string} stem */
function freeId(draft, stem) {
  let id = stem;
  for (let number = 2; draft.node(id); number++) id = `${stem}_${number}`;
  return id;
}

/** @param {Draft} draft @param {string} fromId @param {string} toId */
export async function connect(draft, fromId, toId) {
  const [from, to] = await Promise.all([draft.settledNode(fromId), draft.settledNode(toId)]);
  const exit = from && to && (await chooseExit(draft, from));
  if (exit) await draft.change(exit.edits(to.id), { select: { id: from.id, link: exit.link } });
}

/**
 * Adds a node. After one that already leads somewhere, it goes between the two. True if it is then selected.
 * @param {Draft} draft
 * @param {OutlineNode} [after]
 * @param {Point} [at]
 */
export async function addStep(draft, after, at) {
  const exit = after?.exits.length ? await chooseExit(draft, after) : null;
  if (exit === undefined) return;
  const options = VERBS.map((verb) => ({ verb, ...verbInfo(verb), shape: shapeOf(NODE.keys[verb]) }));
  const grouped = Object.keys(GROUPS).flatMap((group) => options.filter((option) => option.group === group));
  const picked = await pick(
    exit ? `Add a step after ${after?.id}` : "Add a step",
    grouped.map((option) => ({ ...option, hint: HINTS[option.verb] ?? option.shape.hint })),
  );
  if (!picked) return;
  const id = freeId(draft, picked.verb);
  /** @type {Record<string, unknown>} */
  const value = { [picked.verb]: picked.first ?? blank(picked.shape) };
  if (exit?.was && picked.verb === "branch") value.branch = [{ else: exit.was }];
  else if (exit?.was && picked.group !== "end") value.next = exit.was;
  /** @type {Edit[]} */
  const layoutEdits = at ? [{ do: "set", path: ["layout", id], value: at }] : [];

  await draft.change([{ do: "set", path: ["nodes", id], value }, ...(exit?.edits(id) ?? []), ...layoutEdits], {
    select: { id },
  });
  return draft.selection?.id === id;
}

/** @param {Draft} draft @param {string} of */
export async function duplicate(draft, of) {
  const node = await draft.settledNode(of);
  if (!node) return;
  const id = freeId(draft, node.id);
  const value = mapOf(draft.document.nodes)[node.id];
  await draft.change([{ do: "set", path: ["nodes", id], value }], { select: { id } });
}

/** Removes a node, or one of its links. @param {Draft} draft @param {GraphSelection | null} selection */
export async function remove(draft, selection) {
  const node = await draft.settledNode(selection?.id);
  if (!node) return;
  const link = node.links.find((link) => link.label === selection?.link);
  if (link) {
    const path = ["nodes", node.id, ...(link.path.length > 1 ? link.path.slice(0, -1) : link.path)];
    return draft.change([{ do: "remove", path }], { select: { id: node.id } });
  }
  if (selection?.link) return;
  await draft.change([{ do: "remove_node", id: node.id }]);
  const source = draft.source;
  if (!draft.node(node.id)) toast(`${node.id} is deleted.`, () => draft.source === source && draft.undo());
}
