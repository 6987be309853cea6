// Layered graph layout: puts a flow's nodes in rows, from its entry downwards, and routes the arrows between them.
// Each arrow's label has a slot of its own between two rows.

/** @import { Outline, OutlineLink, OutlineNode } from "../lib/command-types.js" */
/** @import { Point } from "./types.js" */
/** A node at its position. @typedef {{ node: OutlineNode, x: number, y: number }} Box */
/**
 * @typedef {object} Arrow A link, as it is drawn.
 * @property {Box} from
 * @property {Box | undefined} to
 * @property {OutlineLink} link
 * @property {string} text
 * @property {boolean} isStub It ends at its label, which names where it goes.
 * @property {boolean} isBack
 * @property {Point[]} bends
 * @property {Point} label Its centre.
 * @property {number} exitOffset How far from the middle of `from` it leaves.
 * @property {number} entryOffset The same, where it arrives at `to`.
 */
/** The room that a node, a label or a passing arrow takes in a row. @typedef {{ row: number, width: number, x: number, order: number, above: Slot[], below: Slot[], isBox: boolean }} Slot */

export const [WIDTH, HEIGHT] = [216, 78];
const [GAP, ROW_PITCH] = [28, 150];
/** A link across more rows than this is drawn as a stub, since many such would bury the rest. */
const MAX_ROWS_CROSSED = 3;
const MAX_LABEL_CHARS = 28;

/** @param {string} text */
export const labelWidth = (text) => (text ? Math.round(text.length * 6.3) + 20 : 0);
/** @param {string} text @param {number} maxChars */
const clipped = (text, maxChars) => (text.length > maxChars ? `${text.slice(0, maxChars - 1)}…` : text);

/**
 * @param {Outline} outline
 * @returns {{ boxes: Map<string, Box>, arrows: Arrow[] }}
 */
export function layOut(outline) {
  const boxes = new Map(outline.nodes.map((node) => [node.id, { node, x: 0, y: 0 }]));
  const { order, rows } = rank(outline, boxes);
  /** @type {Slot[][]} */
  const grid = [];
  /** @param {number} row @param {number} width */
  const slot = (row, width, isBox = false) => {
    const made = { row, width, isBox, x: 0, order: (grid[row] ??= []).length, above: [], below: [] };
    grid[row].push(made);
    return /** @type {Slot} */ (made);
  };
  const slots = new Map(order.map((box) => [box, slot(2 * Number(rows.get(box)), WIDTH, true)]));
  const routes = order.flatMap((from) =>
    from.node.links.map((link) => {
      const to = boxes.get(link.to);
      const [start, end] = [/** @type {Slot} */ (slots.get(from)), to && slots.get(to)];
      const isStub = !end || end === start || Math.abs(end.row - start.row) > 2 * MAX_ROWS_CROSSED;
      const step = !isStub && end && end.row < start.row ? -1 : 1;
      const goes = to === from ? "↻" : `→ ${clipped(link.to || "?", 16)}`;
      const text = isStub ? `${clipped(link.caption, 20)} ${goes}`.trim() : clipped(link.caption, MAX_LABEL_CHARS);
      const via = [slot(start.row + step, labelWidth(text))];
      for (let row = start.row + 2 * step; !isStub && row !== end?.row; row += step) via.push(slot(row, 0));
      const chain = [start, ...via, ...(isStub || !end ? [] : [end])];
      if (step < 0) chain.reverse();
      chain.slice(1).forEach((lower, at) => (lower.above.push(chain[at]), chain[at].below.push(lower)));
      return { from, to, link, text, isStub, isBack: step < 0, via };
    }),
  );
  const filled = grid.filter(Boolean);
  reduceCrossings(filled);
  spread(filled);

  const origin = slots.get(order[0])?.x ?? 0;
  for (const [box, { x, row }] of slots) [box.x, box.y] = [Math.round(x - origin), (row / 2) * ROW_PITCH];
  const moved = placeByHand(order);
  const arrows = routes.map(({ via, ...route }) => {
    /** @param {Slot} at @returns {Point[]} */
    const points = (at) => {
      const [x, y] = [Math.round(at.x - origin) + WIDTH / 2, (at.row / 2) * ROW_PITCH + HEIGHT / 2];
      const reach = (at.row % 2 ? 4 : HEIGHT / 2) * (route.isBack ? -1 : 1);
      return [
        [x, y - reach],
        [x, y + reach],
      ];
    };
    const bends = via.flatMap(points);
    /** @type {Arrow} */
    const arrow = {
      ...route,
      bends,
      label: [bends[0][0], (bends[0][1] + bends[1][1]) / 2],
      exitOffset: 0,
      entryOffset: 0,
    };
    if (moved.has(arrow.from) || (!arrow.isStub && arrow.to && moved.has(arrow.to))) straighten(arrow);
    return arrow;
  });
  fanOut(arrows);
  return { boxes, arrows };
}

/**
 * Gives each node the row below the lowest that leads to it, leaving out the links that close a loop.
 * @param {Outline} outline
 * @param {Map<string, Box>} boxes
 */
function rank(outline, boxes) {
  const linked = new Set(outline.nodes.flatMap((node) => node.links.map((link) => link.to)));
  const roots = [outline.entry ?? "", ...[...boxes.keys()].filter((id) => !linked.has(id)), ...boxes.keys()];
  /** @type {Box[][]} */
  const [order, finished] = [[], []];
  const rows = /** @type {Map<Box, number>} */ (new Map());
  for (const root of roots) {
    const stack = [{ box: boxes.get(root), next: 0 }];
    for (let top; (top = stack.at(-1));) {
      const { box } = top;
      if (!box || (top.next === 0 && rows.has(box))) {
        stack.pop();
        continue;
      }
      if (top.next === 0) (rows.set(box, 0), order.push(box));
      const link = box.node.links[top.next++];
      if (link) stack.push({ box: boxes.get(link.to), next: 0 });
      else (finished.push(box), stack.pop());
    }
  }
  const done = new Set();
  for (const box of finished.reverse()) {
    done.add(box);
    for (const to of box.node.links.map((link) => boxes.get(link.to))) {
      if (to && !done.has(to)) rows.set(to, Math.max(Number(rows.get(to)), Number(rows.get(box)) + 1));
    }
  }
  return { order, rows };
}

/** @param {Slot[]} slots @param {"x" | "order"} key */
const mean = (slots, key) => slots.reduce((sum, slot) => sum + slot[key], 0) / slots.length;

/** Sorts each row by the mean position of each slot's neighbours (the barycentre heuristic). @param {Slot[][]} grid */
function reduceCrossings(grid) {
  for (const side of /** @type {const} */ (["above", "below", "above", "below", "above"])) {
    for (const row of side === "above" ? grid : grid.toReversed()) {
      const pulls = new Map(row.filter((slot) => slot[side].length).map((slot) => [slot, mean(slot[side], "order")]));
      const sorted = [...pulls.keys()].sort((a, b) => Number(pulls.get(b)) - Number(pulls.get(a)) || b.order - a.order);
      // A slot with no neighbour on that side keeps its place.
      row.forEach((slot, at) => ((row[at] = (pulls.has(slot) && sorted.pop()) || slot).order = at));
    }
  }
}

/** Moves each slot as near to its neighbours as its row allows. @param {Slot[][]} grid */
function spread(grid) {
  /** @param {Slot[]} near */
  const median = (near) => {
    const xs = near.map((slot) => slot.x).sort((a, b) => a - b);
    return (xs[(xs.length - 1) >> 1] + xs[xs.length >> 1]) / 2;
  };
  for (let pass = 0; pass < 9; pass++) {
    const side = pass % 2 ? "below" : "above";
    for (const row of pass % 2 ? grid.toReversed() : grid) {
      let packed = 0;
      const offsets = row.map(
        (slot, at) => (packed += at && (row[at - 1].width + slot.width) / 2 + (slot.isBox ? GAP : GAP / 2)),
      );
      // Slots that press on each other move as one block, to the mean of what they want.
      /** @type {{ sum: number, weight: number, count: number }[]} */
      const blocks = [];
      row.forEach((slot, at) => {
        const weight = slot[side].length ? 1 : 0.01;
        const wanted = slot[side].length ? median(slot[side]) : slot.x;
        const block = { sum: weight * (wanted - offsets[at]), weight, count: 1 };
        for (let last; (last = blocks.at(-1)) && last.sum / last.weight > block.sum / block.weight; blocks.pop()) {
          block.sum += last.sum;
          block.weight += last.weight;
          block.count += last.count;
        }
        blocks.push(block);
      });
      const starts = blocks.flatMap((block) => Array(block.count).fill(block.sum / block.weight));
      row.forEach((slot, at) => (slot.x = starts[at] + offsets[at]));
    }
  }
}

/** Puts nodes where their author did, and moves aside any that those would cover. @param {Box[]} boxes */
function placeByHand(boxes) {
  const moved = new Set(boxes.filter((box) => box.node.at));
  if (!moved.size) return moved;
  for (const box of moved) [box.x, box.y] = /** @type {Point} */ (box.node.at);
  /** @param {Box} a @param {Box} b */
  const covers = (a, b) => a !== b && Math.abs(a.x - b.x) < WIDTH && Math.abs(a.y - b.y) < HEIGHT;
  const byHand = [...moved];
  for (const box of boxes.filter((box) => !box.node.at && byHand.some((other) => covers(box, other)))) {
    for (let other; (other = boxes.find((other) => covers(box, other)));) box.x = other.x + WIDTH + GAP;
    moved.add(box);
  }
  return moved;
}

/** Routes an arrow straight between its nodes, wherever they now are. @param {Arrow} arrow */
export function straighten(arrow) {
  const { from, to, link } = arrow;
  const beside = from.node.links.filter((other) => arrow.isStub || other.to === link.to);
  const turn = beside.indexOf(link);
  if (arrow.isStub || !to) {
    arrow.label = [from.x + WIDTH / 2 + (turn - (beside.length - 1) / 2) * 70, from.y + HEIGHT + 34 + 24 * (turn % 3)];
  } else {
    const returns = to.node.links.some((other) => other.to === from.node.id);
    arrow.isBack = to.y + HEIGHT / 2 < from.y - HEIGHT / 2;
    const aside = (turn - (beside.length - 1) / 2) * 110 + (returns && arrow.isBack ? 90 : 0);
    arrow.label = [(from.x + to.x + WIDTH) / 2 + aside, (from.y + to.y + HEIGHT) / 2];
  }
  arrow.bends = arrow.isStub || beside.length > 1 || arrow.isBack ? [arrow.label] : [];
}

/** Spreads the arrows that meet one side of a node, in the order in which they arrive. @param {Arrow[]} arrows */
function fanOut(arrows) {
  /** @type {Map<string, { arrow: Arrow, end: "exitOffset" | "entryOffset", x: number }[]>} */
  const sides = new Map();
  for (const arrow of arrows) {
    for (const end of /** @type {("exitOffset" | "entryOffset")[]} */ (
      arrow.isStub ? ["exitOffset"] : ["exitOffset", "entryOffset"]
    )) {
      const [box, other] = end === "exitOffset" ? [arrow.from, arrow.to] : [arrow.to, arrow.from];
      const key = `${(end === "exitOffset") === arrow.isBack} ${box?.node.id}`;
      const x = arrow.bends.at(end === "exitOffset" ? 0 : -1)?.[0] ?? Number(other?.x) + WIDTH / 2;
      (sides.get(key) ?? sides.set(key, []).get(key))?.push({ arrow, end, x });
    }
  }
  for (const ends of sides.values()) {
    const step = Math.min(30, (WIDTH - 40) / ends.length);
    ends.sort((a, b) => a.x - b.x).forEach(({ arrow, end }, at) => (arrow[end] = (at - (ends.length - 1) / 2) * step));
  }
}

/** @param {Arrow} arrow @returns {Point[]} */
export function pointsOf({ from, to, bends, label, exitOffset, entryOffset, isBack, isStub }) {
  /** @type {Point} */
  const start = [from.x + WIDTH / 2 + exitOffset, from.y + (isBack ? 0 : HEIGHT)];
  if (isStub || !to) return [start, [label[0], label[1] - 10]];
  return [start, ...bends, [to.x + WIDTH / 2 + entryOffset, to.y + (isBack ? HEIGHT + 8 : -8)]];
}

/** The SVG path of an arrow, and of its arrowhead. @param {Arrow} arrow */
export function pathsOf(arrow) {
  const [points, down] = [pointsOf(arrow), arrow.isBack ? -1 : 1];
  const curves = points.slice(1).map(([x, y], at) => {
    const [fromX, fromY] = points[at];
    const pull = down * Math.max(Math.abs(y - fromY) / 2, (y - fromY) * down < 8 && x !== fromX ? 50 : 0);
    return `C${fromX} ${fromY + pull} ${x} ${y - pull} ${x} ${y}`;
  });
  const [x, y] = /** @type {Point} */ (points.at(-1));
  return [
    `M${points[0].join(" ")}${curves.join("")}`,
    arrow.isStub ? "" : `M${x - 4.5} ${y - down}h9l-4.5 ${8 * down}z`,
  ];
}
