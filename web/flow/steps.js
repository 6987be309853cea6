// Adding, connecting and removing nodes.

import { dialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { toast } from "../lib/toast.js";
import { firstCondition } from "./conditions.js";
import { NODE, VERBS, blank, shapeOf } from "./schema.js";
import { GROUPS, HINTS, about, words } from "./verbs.js";

/** @import { Draft } from "./draft.js" */
/** @import { Card, Choice, Edit, Point } from "./types.js" */
/** A way out of a node. `was` is where it leads now. @typedef {{ title: string, was?: string, link: string, edits: (to: string) => Edit[] }} Way */

/**
 * Asks for one of many, which typing narrows.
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

/** @param {Draft} draft @param {Card} card @returns {Promise<Way | undefined>} */
async function wayOut(draft, card) {
  const node = ["nodes", card.id];
  /** @type {Way[]} */
  let ways = card.exits.map((exit) => ({
    title: words(exit),
    was: card.links.find((link) => link.label === exit)?.to,
    link: exit,
    edits: (value) => [{ do: "set", path: [...node, exit], value }],
  }));
  if (card.verb === "branch") {
    const edges = /** @type {any[]} */ ([draft.reading.document.nodes[card.id].branch ?? []].flat());
    /** @param {string} title @param {number} at @param {(to: string) => object} edge @returns {Way} */
    const added = (title, at, edge) => ({
      title,
      link: `edge ${at + 1}`,
      edits: (to) => [{ do: "set", path: [...node, "branch"], value: edges.toSpliced(at, 0, edge(to)) }],
    });
    const loose = card.links.filter((link) => !draft.card(link.to));
    ways = [
      ...loose.map((link) => ({
        title: words(link.caption || link.label),
        link: link.label,
        edits: (/** @type {string} */ value) => [{ do: "set", path: [...node, ...link.path], value }],
      })),
      added("A new condition", edges.findLastIndex((edge) => edge?.when) + 1, (next) => ({
        when: firstCondition(draft),
        next,
      })),
      ...(edges.every((edge) => edge?.when) ? [added("Otherwise", edges.length, (to) => ({ else: to }))] : []),
    ];
  }
  if (ways.length <= 1 || (ways[0].link === "next" && !ways[0].was)) return ways[0];
  return pick(
    `Which way out of ${card.id}?`,
    ways.map((way) => ({ ...way, hint: way.was && `Now leads to ${way.was}` })),
  );
}

/** @param {Draft} draft @param {string} stem */
function freeId(draft, stem) {
  let id = stem;
  for (let number = 2; draft.card(id); number++) id = `${stem}_${number}`;
  return id;
}

/** @param {Draft} draft @param {string} fromId @param {string} toId */
export async function connect(draft, fromId, toId) {
  const [from, to] = await Promise.all([draft.current(fromId), draft.current(toId)]);
  const way = from && to && (await wayOut(draft, from));
  if (way) await draft.change(way.edits(to.id), { choose: { id: from.id, link: way.link } });
}

/**
 * Adds a node. After one that already leads somewhere, it goes between the two. True if it is then the chosen one.
 * @param {Draft} draft
 * @param {Card} [after]
 * @param {Point} [at]
 */
export async function addStep(draft, after, at) {
  const way = after?.exits.length ? await wayOut(draft, after) : null;
  if (way === undefined) return;
  const options = VERBS.map((verb) => ({ verb, ...about(verb), shape: shapeOf(NODE.keys[verb]) }));
  const grouped = Object.keys(GROUPS).flatMap((group) => options.filter((option) => option.group === group));
  const picked = await pick(
    way ? `Add a step after ${after?.id}` : "Add a step",
    grouped.map((option) => ({ ...option, hint: HINTS[option.verb] ?? option.shape.hint })),
  );
  if (!picked) return;
  const id = freeId(draft, picked.verb);
  /** @type {Record<string, unknown>} */
  const node = { [picked.verb]: picked.first ?? blank(picked.shape) };
  if (way?.was && picked.verb === "branch") node.branch = [{ else: way.was }];
  else if (way?.was && picked.group !== "end") node.next = way.was;
  const place = at ? [{ do: "set", path: ["layout", id], value: at }] : [];
  const choose = { id };
  await draft.change([{ do: "set", path: ["nodes", id], value: node }, ...(way?.edits(id) ?? []), ...place], {
    choose,
  });
  return draft.chosen?.id === id;
}

/** @param {Draft} draft @param {string} of */
export async function duplicate(draft, of) {
  const card = await draft.current(of);
  if (!card) return;
  const id = freeId(draft, card.id);
  const value = draft.reading.document.nodes[card.id];
  await draft.change([{ do: "set", path: ["nodes", id], value }], { choose: { id } });
}

/** Removes a node, or one of its links. @param {Draft} draft @param {Choice | null} chosen */
export async function remove(draft, chosen) {
  const card = await draft.current(chosen?.id);
  if (!card) return;
  const link = card.links.find((link) => link.label === chosen?.link);
  if (link) {
    const path = ["nodes", card.id, ...(link.path.length > 1 ? link.path.slice(0, -1) : link.path)];
    return draft.change([{ do: "remove", path }], { choose: { id: card.id } });
  }
  if (chosen?.link) return;
  await draft.change([{ do: "remove_node", id: card.id }]);
  const source = draft.source;
  if (!draft.card(card.id)) toast(`${card.id} is deleted.`, () => draft.source === source && draft.undo());
}
