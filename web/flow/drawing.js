// A flow's graph, with pan and zoom. Only what is in view is in the page, so that a flow of any size stays quick.

import { plain } from "../lib/api.js";
import { fill, h, stylesheet, svg } from "../lib/dom.js";
import { HEIGHT, WIDTH, labelWidth, layOut, pathsOf, pointsOf, straighten } from "./layout.js";
import { about } from "./verbs.js";
import { Viewport } from "./viewport.js";

/** @import { Box, Wire } from "./layout.js" */
/** @import { Choice, Fault, Outline, Point } from "./types.js" */

await stylesheet(new URL("drawing.css", import.meta.url));

/** With more in view, or at a smaller zoom, nodes cannot be read, and are drawn as plain shapes. */
const [MAX_IN_DETAIL, LEAST_IN_DETAIL] = [250, 0.2];

/**
 * A read-only drawing of what `flow graph` prints, with a call's path lit.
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
  /** @type {Wire[]} */
  wires = [];
  /** @type {Outline | undefined} */
  outline;
  /** @type {Choice | null} */
  chosen = null;
  /** @type {Map<string | null, Fault[]>} */
  #faults = new Map();
  #lit = { nodes: new Set(), links: new Set(), last: "" };
  /** What is in the page, each with what it was drawn from. @type {Map<string, { element: Element, look: string }>} */
  #drawn = new Map();
  #shapes = svg("g", { class: "shapes" });
  #wires = svg("g");
  #nodes = h("div");
  plane = svg("svg", { "aria-hidden": true }, this.#shapes, this.#wires);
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
      this.view.tool("Fit", "Show the whole flow", () => this.view.fit(this.#bounds([...this.boxes.values()]))),
    );
    this.view.wheelNeedsKey = !isEditable;
  }

  /** @param {Outline} outline @param {Fault[]} [faults] */
  show(outline, faults = []) {
    this.outline = outline;
    ({ boxes: this.boxes, wires: this.wires } = layOut(outline));
    this.#faults = new Map();
    for (const fault of faults) this.#faults.set(fault.node, [...(this.#faults.get(fault.node) ?? []), fault]);
    this.#shapes.replaceChildren();
    this.draw();
  }

  /**
   * @param {string[]} path
   * @param {[string, string][]} [links] Those taken, as node and label. Without them, the links between steps of the path are lit.
   */
  light(path, links) {
    const steps = new Set(path.slice(1).map((to, at) => `${path[at]}\n${to}`));
    const between = this.wires.filter(({ from, link }) => steps.has(`${from.card.id}\n${link.to}`));
    const taken = links ?? between.map(({ from, link }) => [from.card.id, link.label]);
    this.#lit = { nodes: new Set(path), links: new Set(taken.map((link) => link.join("\n"))), last: path.at(-1) ?? "" };
    this.element.classList.toggle("has-path", path.length > 0);
    this.draw();
  }

  /** The first view: the path or the whole flow if that can be read, and else its top. */
  frame() {
    const lit = [...this.boxes.values()].filter((box) => this.#lit.nodes.has(box.card.id));
    const entry = this.boxes.get(this.outline?.entry ?? "");
    this.view.fit(this.#bounds(lit.length ? lit : [...this.boxes.values()]), [
      (entry?.x ?? 0) + WIDTH / 2,
      entry?.y ?? 0,
    ]);
  }

  /** @param {string} id */
  reveal(id) {
    const box = this.boxes.get(id);
    if (box) this.view.reveal(this.#bounds([box]));
  }

  /** Moves a node on the screen only. @param {Box} box @param {Point} to */
  move(box, to) {
    [box.x, box.y] = to;
    this.wires.filter((wire) => wire.from === box || (wire.to === box && !wire.isStub)).forEach(straighten);
    this.draw();
  }

  /** @param {Box[]} boxes */
  #bounds(boxes) {
    const within = new Set(boxes.length > 1 ? boxes : []);
    const labels = this.wires.filter(
      (wire) => within.has(wire.from) && (wire.isStub || (wire.to && within.has(wire.to))),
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
    const isFar = boxes.length > MAX_IN_DETAIL || this.view.zoom < LEAST_IN_DETAIL;
    const isNear = (/** @type {Wire} */ wire) => {
      const points = pointsOf(wire);
      return (
        points.some(([x]) => x < right) &&
        points.some(([x]) => x > left) &&
        points.some(([, y]) => y < bottom) &&
        points.some(([, y]) => y > top)
      );
    };
    const wires = isFar ? [] : this.wires.filter(isNear).slice(0, 4 * MAX_IN_DETAIL);
    // The chosen node stays, since it may have the keyboard's focus.
    const chosen = this.boxes.get(this.chosen?.id ?? "");
    boxes = [...new Set([...(isFar ? [] : boxes), ...(chosen ? [chosen] : [])])];
    if (!isFar) this.#shapes.replaceChildren();
    else if (!this.#shapes.firstChild) this.#drawShapes();

    const stale = new Set(this.#drawn.keys());
    /** @param {string} key @param {Element} parent @param {unknown[]} from @param {(old?: Element) => Element} make */
    const keep = (key, parent, from, make) => {
      const [old, look] = [this.#drawn.get(key), JSON.stringify(from)];
      stale.delete(key);
      if (old?.look === look) return;
      const element = make(old?.element);
      if (!old) parent.append(element);
      this.#drawn.set(key, { element, look });
    };
    for (const box of boxes) {
      const { id, verb, summary, roles, links } = box.card;
      const faults = this.#faults.get(id) ?? [];
      const state = [
        this.#lit.nodes.has(id) && "lit",
        this.#lit.last === id && "last",
        box === chosen && !this.chosen?.link && "chosen",
      ];
      const from = [box.x, box.y, verb, summary, roles, links.length, faults, state, id === this.outline?.entry];
      keep(`node ${id}`, this.#nodes, from, (old) => this.#node(box, faults, state, old));
    }
    for (const wire of wires) {
      const [id, label] = [wire.from.card.id, wire.link.label];
      const isChosen = this.chosen?.id === id && this.chosen.link === label;
      const state = [
        this.#lit.links.has(`${id}\n${label}`) && "lit",
        isChosen && "chosen",
        !wire.to && "broken",
        wire.isBack && "back",
        wire.isStub && "stub",
      ];
      keep(`wire ${id}\n${label}`, this.#wires, [pointsOf(wire), wire.label, wire.text, state], (old) =>
        drawWire(wire, state, old),
      );
    }
    for (const key of stale) {
      this.#drawn.get(key)?.element.remove();
      this.#drawn.delete(key);
    }
  }

  #drawShapes() {
    const boxes = [...this.boxes.values()].map(({ x, y }) => `M${x} ${y}h${WIDTH}v${HEIGHT}h${-WIDTH}z`);
    const wires = this.wires.map((wire) => `M${pointsOf(wire).join("L")}`);
    fill(this.#shapes, svg("path", { class: "line", d: wires.join("") }), svg("path", { d: boxes.join("") }));
  }

  /** @param {Box} box @param {Fault[]} faults @param {(string | false)[]} state @param {Element} [old] */
  #node({ card, x, y }, faults, state, old) {
    const element = /** @type {HTMLElement} */ (
      old ?? h("div", { "data-id": card.id, role: "group", "aria-label": card.id, tabindex: this.isEditable && -1 })
    );
    const { group, title } = about(card.verb);
    const tone = faults.length > 0 && (faults.some((fault) => fault.severity === "error") ? "bad" : "warn");
    const tags = [...(card.id === this.outline?.entry ? ["entry"] : []), ...card.roles];
    element.className = ["node", `verb-${group}`, tone, ...state].filter(Boolean).join(" ");
    element.style.translate = `${x}px ${y}px`;
    const look = JSON.stringify([title, card.summary, card.links.length, tags, faults]);
    // A finger's drag would end if what it began on were replaced.
    if (element.dataset.look === look) return element;
    element.dataset.look = look;
    const messages = faults.map((fault) => plain(fault.message)).join("\n");
    fill(
      element,
      h("div", { class: "node-head" }, h("span", { class: "node-verb" }, title), h("strong", {}, card.id)),
      h(
        "p",
        {},
        card.summary ||
          (card.verb === "branch" ? `${card.links.length} ${card.links.length === 1 ? "way" : "ways"} out` : ""),
      ),
      h(
        "div",
        { class: "node-tags" },
        tags.map((tag) => h("span", { class: tag === "entry" && "entry" }, tag[0].toUpperCase() + tag.slice(1))),
      ),
      tone && h("span", { class: "node-fault", title: messages, role: "img", "aria-label": messages }, "!"),
      this.isEditable &&
        card.exits.length > 0 &&
        h("span", { class: "node-port", title: "Drag to connect, or click to add the next step" }, "+"),
    );
    return element;
  }
}

/** @param {Wire} wire @param {(string | false)[]} state @param {Element} [old] */
function drawWire(wire, state, old) {
  const element = old ?? svg("g", { "data-id": wire.from.card.id, "data-link": wire.link.label });
  const [[line, head], [x, y], width] = [pathsOf(wire), wire.label, labelWidth(wire.text)];
  element.setAttribute("class", ["wire", ...state].filter(Boolean).join(" "));
  fill(
    element,
    svg("title", {}, `${wire.link.caption || "next"} → ${wire.link.to}`),
    svg("path", { class: "reach", d: line }),
    svg("path", { class: "line", d: line }),
    svg("path", { class: "head", d: head }),
    wire.text && [
      svg("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 10 }),
      svg("text", { x, y: y + 4 }, wire.text),
    ],
  );
  return element;
}
