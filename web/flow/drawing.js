// Draws a flow's graph, with pan and zoom. Only what is in view is in the DOM, so that a flow of any size stays fast.

import { fill, h, stylesheet, svg } from "../lib/dom.js";
import { count, sentence } from "../lib/format.js";
import { isError } from "./faults.js";
import { HEIGHT, WIDTH, labelWidth, layOut, pathsOf, pointsOf, straighten } from "./layout.js";
import { verbInfo } from "./verbs.js";
import { Viewport } from "./viewport.js";

/** @import { Box, Arrow } from "./layout.js" */
/** @import { FlowFault, Outline } from "../lib/command-types.js" */
/** @import { GraphSelection, Point } from "./types.js" */

await stylesheet(new URL("drawing.css", import.meta.url));

/** With more in view, or at a smaller zoom, nodes cannot be read, and are drawn as plain shapes. */
const [MAX_DETAILED_NODES, MIN_DETAILED_ZOOM] = [250, 0.2];

/**
 * A read-only drawing of what `flow graph` prints, with a call's path highlighted.
 * @param {Outline} outline
 * @param {string[]} [path] Node ids.
 */
export function drawing(outline, path = []) {
  const drawn = new Drawing();
  drawn.element.classList.add("alone");
  drawn.show(outline);
  drawn.light(path);
  return drawn.element;
}

export class Drawing {
  /** @type {Map<string, Box>} */
  boxes = new Map();
  /** @type {Arrow[]} */
  arrows = [];
  /** @type {Outline | undefined} */
  outline;
  /** @type {GraphSelection | null} */
  selection = null;
  /** @type {Map<string | null, FlowFault[]>} */
  #faults = new Map();
  #lit = { nodes: new Set(), links: new Set(), last: "" };
  /** The elements in the DOM, each with a signature of what it was drawn from. @type {Map<string, { element: Element, signature: string }>} */
  #drawn = new Map();
  #overview = svg("g", { class: "shapes" });
  #arrows = svg("g");
  #nodes = h("div");
  plane = svg("svg", { "aria-hidden": true }, this.#overview, this.#arrows);
  view = new Viewport(
    () => this.draw(),
    () => this.frame(),
    this.plane,
    this.#nodes,
  );
  element = this.view.element;

  /** @param {boolean} [isEditable] */
  constructor(isEditable = false) {
    this.isEditable = isEditable;
    this.view.tools.append(
      this.view.toolButton("Fit", "Show the whole flow", () => this.view.fit(this.#bounds([...this.boxes.values()]))),
    );
    this.view.wheelNeedsCtrl = !isEditable;
  }

  /** @param {Outline} outline @param {FlowFault[]} [faults] */
  show(outline, faults = []) {
    this.outline = outline;
    ({ boxes: this.boxes, arrows: this.arrows } = layOut(outline));
    this.#faults = new Map();
    for (const fault of faults) this.#faults.set(fault.node, [...(this.#faults.get(fault.node) ?? []), fault]);
    this.#overview.replaceChildren();
    this.draw();
  }

  /**
   * @param {string[]} path
   * @param {[string, string][]} [links] Those taken, as node and label. Without them, the links between steps of the path are lit.
   */
  light(path, links) {
    const steps = new Set(path.slice(1).map((to, at) => `${path[at]}\n${to}`));
    const between = this.arrows.filter(({ from, link }) => steps.has(`${from.node.id}\n${link.to}`));
    const taken = links ?? between.map(({ from, link }) => [from.node.id, link.label]);
    this.#lit = { nodes: new Set(path), links: new Set(taken.map((link) => link.join("\n"))), last: path.at(-1) ?? "" };
    this.element.classList.toggle("has-path", path.length > 0);
    this.draw();
  }

  /** The first view: the path or the whole flow if that can be read, and else its top. */
  frame() {
    const lit = [...this.boxes.values()].filter((box) => this.#lit.nodes.has(box.node.id));
    const entry = this.boxes.get(this.outline?.entry ?? "");
    const bounds = this.#bounds(lit.length ? lit : [...this.boxes.values()]);
    this.view.fit(bounds, [(entry?.x ?? 0) + WIDTH / 2, entry?.y ?? 0]);
  }

  /** @param {string} id */
  reveal(id) {
    const box = this.boxes.get(id);
    if (box) this.view.reveal(this.#bounds([box]));
  }

  /** Moves a node on the screen only. @param {Box} box @param {Point} to */
  move(box, to) {
    [box.x, box.y] = to;
    this.arrows.filter((arrow) => arrow.from === box || (arrow.to === box && !arrow.isStub)).forEach(straighten);
    this.draw();
  }

  /** @param {Box[]} boxes */
  #bounds(boxes) {
    const within = new Set(boxes.length > 1 ? boxes : []);
    const labels = this.arrows.filter(
      (arrow) => within.has(arrow.from) && (arrow.isStub || (arrow.to && within.has(arrow.to))),
    );
    const xs = [
      ...boxes.flatMap(({ x }) => [x, x + WIDTH]),
      ...labels.flatMap(({ label: [x], text }) => [x - labelWidth(text) / 2, x + labelWidth(text) / 2]),
    ];
    const ys = boxes.map((box) => box.y);
    const [least, most] = [Math.min, Math.max].map(
      (pick) => (/** @type {number[]} */ all) => all.reduce((a, b) => pick(a, b), all[0] ?? 0),
    );
    return { left: least(xs), top: least(ys), right: most(xs), bottom: most(ys) + HEIGHT + 48 };
  }

  draw() {
    const { left, top, right, bottom } = this.view.visible(120);
    let boxes = [...this.boxes.values()].filter(
      ({ x, y }) => x < right && x + WIDTH > left && y < bottom && y + HEIGHT > top,
    );
    const isOverview = boxes.length > MAX_DETAILED_NODES || this.view.zoom < MIN_DETAILED_ZOOM;
    const isInView = (/** @type {Arrow} */ arrow) => {
      const points = pointsOf(arrow);
      return (
        points.some(([x]) => x < right) &&
        points.some(([x]) => x > left) &&
        points.some(([, y]) => y < bottom) &&
        points.some(([, y]) => y > top)
      );
    };
    const arrows = isOverview ? [] : this.arrows.filter(isInView).slice(0, 4 * MAX_DETAILED_NODES);
    // The selected node stays, since it may have the keyboard's focus.
    const selection = this.boxes.get(this.selection?.id ?? "");
    boxes = [...new Set([...(isOverview ? [] : boxes), ...(selection ? [selection] : [])])];
    if (!isOverview) this.#overview.replaceChildren();
    else if (!this.#overview.firstChild) this.#drawOverview();

    const stale = new Set(this.#drawn.keys());
    /** @param {string} key @param {Element} parent @param {unknown[]} from @param {(old?: Element) => Element} make */
    const render = (key, parent, from, make) => {
      const [old, signature] = [this.#drawn.get(key), JSON.stringify(from)];
      stale.delete(key);
      if (old?.signature === signature) return;
      const element = make(old?.element);
      if (!old) parent.append(element);
      this.#drawn.set(key, { element, signature });
    };
    for (const box of boxes) {
      const { id, verb, summary, roles, links } = box.node;
      const faults = this.#faults.get(id) ?? [];
      const state = [
        this.#lit.nodes.has(id) && "lit",
        this.#lit.last === id && "last",
        box === selection && !this.selection?.link && "selected",
      ];
      const from = [box.x, box.y, verb, summary, roles, links.length, faults, state, id === this.outline?.entry];
      render(`node ${id}`, this.#nodes, from, (old) => this.#drawNode(box, faults, state, old));
    }
    for (const arrow of arrows) {
      const [id, label] = [arrow.from.node.id, arrow.link.label];
      const isSelected = this.selection?.id === id && this.selection.link === label;
      const state = [
        this.#lit.links.has(`${id}\n${label}`) && "lit",
        isSelected && "selected",
        !arrow.to && "broken",
        arrow.isBack && "back",
        arrow.isStub && "stub",
      ];
      render(`arrow ${id}\n${label}`, this.#arrows, [pointsOf(arrow), arrow.label, arrow.text, state], (old) =>
        drawArrow(arrow, state, old),
      );
    }
    for (const key of stale) {
      this.#drawn.get(key)?.element.remove();
      this.#drawn.delete(key);
    }
  }

  #drawOverview() {
    const boxes = [...this.boxes.values()].map(({ x, y }) => `M${x} ${y}h${WIDTH}v${HEIGHT}h${-WIDTH}z`);
    const arrows = this.arrows.map((arrow) => `M${pointsOf(arrow).join("L")}`);
    fill(this.#overview, svg("path", { class: "line", d: arrows.join("") }), svg("path", { d: boxes.join("") }));
  }

  /** @param {Box} box @param {FlowFault[]} faults @param {(string | false)[]} state @param {Element} [old] */
  #drawNode({ node, x, y }, faults, state, old) {
    const element = /** @type {HTMLElement} */ (
      old ?? h("div", { "data-id": node.id, role: "group", "aria-label": node.id, tabindex: this.isEditable && -1 })
    );
    const { group, title } = verbInfo(node.verb);
    const tone = faults.length > 0 && (faults.some(isError) ? "bad" : "warn");
    const tags = [...(node.id === this.outline?.entry ? ["entry"] : []), ...node.roles];
    element.className = ["node", `verb-${group}`, tone, ...state].filter(Boolean).join(" ");
    element.style.translate = `${x}px ${y}px`;
    const signature = JSON.stringify([title, node.summary, node.links.length, tags, faults]);
    // A touch drag would end if the element that it began on were replaced.
    if (element.dataset.signature === signature) return element;
    element.dataset.signature = signature;
    const messages = faults.map((fault) => sentence(fault.message)).join("\n");
    fill(
      element,
      h("div", { class: "node-head" }, h("span", { class: "node-verb" }, title), h("strong", {}, node.id)),
      h("p", {}, node.summary || (node.verb === "branch" && `${count(node.links.length, "way")} out`)),
      h(
        "div",
        { class: "node-tags" },
        tags.map((tag) => h("span", { class: tag === "entry" && "entry" }, tag[0].toUpperCase() + tag.slice(1))),
      ),
      tone && h("span", { class: "node-fault", title: messages, role: "img", "aria-label": messages }, "!"),
      this.isEditable &&
        node.exits.length > 0 &&
        h("span", { class: "node-port", title: "Drag to connect, or click to add the next step" }, "+"),
    );
    return element;
  }
}

/** @param {Arrow} arrow @param {(string | false)[]} state @param {Element} [old] */
function drawArrow(arrow, state, old) {
  const element = old ?? svg("g", { "data-id": arrow.from.node.id, "data-link": arrow.link.label });
  const [[line, head], [x, y], width] = [pathsOf(arrow), arrow.label, labelWidth(arrow.text)];
  element.setAttribute("class", ["arrow", ...state].filter(Boolean).join(" "));
  fill(
    element,
    svg("title", {}, `${arrow.link.caption || "next"} → ${arrow.link.to}`),
    svg("path", { class: "hit-area", d: line }),
    svg("path", { class: "line", d: line }),
    svg("path", { class: "head", d: head }),
    arrow.text && [
      svg("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 10 }),
      svg("text", { x, y: y + 4 }, arrow.text),
    ],
  );
  return element;
}
