// The editor's canvas: the flow's graph, with the pointer gestures and keys that edit it.

import { h, svg } from "../lib/dom.js";
import { button } from "../lib/parts.js";
import { attempt } from "../lib/toast.js";
import { Drawing } from "./drawing.js";
import { HEIGHT, WIDTH } from "./layout.js";
import { addStep, connect, duplicate, remove } from "./steps.js";

/** @import { Draft } from "./draft.js" */
/** @import { Box } from "./layout.js" */
/** @import { Point, StepHandle } from "./types.js" */

const GRID = 10;
/** @type {Record<string, Point>} */
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {number} x @param {number} y @returns {Point} */
const snapped = (x, y) => [Math.round(x / GRID) * GRID, Math.round(y / GRID) * GRID];

/**
 * @param {Draft} draft
 * @param {(focus: boolean) => void} inspect Shows the form of the selection.
 */
export function canvas(draft, inspect) {
  const drawing = new Drawing(true);
  const { element, view } = drawing;
  Object.assign(element, {
    tabIndex: 0,
    role: "application",
    ariaDescription: "Arrow keys choose a step. Enter edits it, A adds one after it, and Delete removes it.",
  });

  /** @param {string} [after] @param {Point} [at] */
  const add = (after, at) =>
    attempt(async () => (await addStep(draft, await draft.settledNode(after), at)) && inspect(true));
  /** @param {StepHandle | undefined} step @param {Point} value */
  const placeStep = (step, value) =>
    draft.changeStep(step, (id) => [{ do: "set", path: ["layout", id], value }], { undoGroup: `move ${step?.id}` });
  const selectedBox = () => drawing.boxes.get(draft.selection?.id ?? "");
  /** @param {EventTarget | null} target */
  const graphPartOf = (target) =>
    /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest("[data-id]"))?.dataset;

  /** Follows one pointer that went down on a node. @param {PointerEvent} down @param {Box} box @param {boolean} isPort */
  function drag(down, box, isPort) {
    const [began, was, done] = [view.pointAt(down), [box.x, box.y], new AbortController()];
    const newLink = svg("path", { class: "new-link" });
    const step = draft.step(box.node.id);
    let hasMoved = false;
    /** @param {PointerEvent} event */
    const move = (event) => {
      hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 5;
      if (!hasMoved || event.pointerId !== down.pointerId) return;
      const [x, y] = view.pointAt(event);
      if (!isPort) return drawing.move(box, snapped(was[0] + x - began[0], was[1] + y - began[1]));
      const [fromX, fromY] = [box.x + WIDTH / 2, box.y + HEIGHT];
      newLink.setAttribute("d", `M${fromX} ${fromY}C${fromX} ${fromY + 50} ${x} ${y - 40} ${x} ${y}`);
      drawing.plane.append(newLink);
    };
    const end = () => (done.abort(), newLink.remove(), element.classList.remove("dragging", "connecting"));
    /** @param {PointerEvent} event */
    const up = (event) => {
      end();
      view.hasMoved = hasMoved;
      if (!hasMoved || !step) return;
      if (!isPort) return (placeStep(step, [box.x, box.y]), draft.select({ id: step.id }));
      const [x, y] = view.pointAt(event);
      const target = [...drawing.boxes.values()].findLast(
        (other) => x >= other.x && x <= other.x + WIDTH && y >= other.y && y <= other.y + HEIGHT,
      );
      if (!target) add(step.id, draft.document.layout ? snapped(x - WIDTH / 2, y) : undefined);
      else if (target.node.id !== step.id)
        attempt(() => connect(draft, step.id, target.node.id).then(() => inspect(false)));
    };
    element.classList.add(isPort ? "connecting" : "dragging");
    addEventListener("pointermove", move, done);
    addEventListener("pointerup", up, done);
    addEventListener("pointercancel", () => (end(), drawing.move(box, [was[0], was[1]])), done);
  }

  /** @param {PointerEvent} event */
  const press = (event) => {
    const [part, isPort] = [graphPartOf(event.target), /** @type {Element} */ (event.target).matches(".node-port")];
    const box = drawing.boxes.get(part?.id ?? "");
    // A finger pans, unless it is on the selected node.
    if (!box || part?.link || event.button > 0 || (event.pointerType === "touch" && box !== selectedBox())) return;
    event.stopPropagation();
    drag(event, box, isPort);
  };
  view.world.addEventListener("pointerdown", press);

  element.addEventListener("click", async ({ target }) => {
    const part = graphPartOf(target);
    if (view.hasMoved || view.tools.contains(/** @type {Node} */ (target))) return;
    if (/** @type {Element} */ (target).matches(".node-port")) return add(part?.id);
    await draft.select(part?.id ? { id: part.id, link: part.link } : null);
    if (part) inspect(false);
  });
  element.addEventListener("dblclick", (event) =>
    graphPartOf(event.target) ? inspect(true) : event.target === element && add(),
  );

  /** @param {Box} from @param {Point} direction */
  function nearest(from, [dx, dy]) {
    const cost = (/** @type {Box} */ box) => {
      const ahead = (box.x - from.x) * dx + (box.y - from.y) * dy;
      const aside = Math.abs((box.x - from.x) * dy + (box.y - from.y) * dx);
      return ahead > 20 ? ahead + aside * (dx ? 4 : 0.5) : Infinity;
    };
    return [...drawing.boxes.values()].reduce((best, box) => (cost(box) < cost(best) ? box : best), from);
  }

  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || view.tools.contains(/** @type {Node} */ (event.target)))
      return;
    const [box, direction] = [selectedBox(), ARROW_KEYS[event.key]];
    const step = () => {
      if (!box || !event.shiftKey)
        return draft.select({ id: box ? nearest(box, direction).node.id : (drawing.outline?.entry ?? "") });
      drawing.move(box, snapped(box.x + direction[0] * 2 * GRID, box.y + direction[1] * 2 * GRID));
      const at = /** @type {Point} */ ([box.x, box.y]);
      const moved = draft.step(box.node.id);
      draft.debounce(`move ${box.node.id}`, () => placeStep(moved, at));
    };
    /** @type {Record<string, () => unknown>} */
    const keys = {
      enter: () => inspect(true),
      escape: () => draft.select(null),
      delete: () => remove(draft, draft.selection),
      backspace: () => remove(draft, draft.selection),
      a: () => add(box?.node.id),
      d: () => box && duplicate(draft, box.node.id),
      "/": () => find.focus(),
      "+": () => view.zoomBy(1.25),
      "=": () => view.zoomBy(1.25),
      "-": () => view.zoomBy(0.8),
    };
    const work = direction ? step : keys[event.key.toLowerCase()];
    if (work) (event.preventDefault(), attempt(work));
  });

  const onchange = async () => {
    const wanted = find.value.trim().toLowerCase();
    const has = (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
    const node = draft.node(find.value) ?? drawing.outline?.nodes.find((node) => has(node.id) || has(node.summary));
    find.ariaInvalid = String(Boolean(wanted && !node));
    if (wanted && node) await draft.select({ id: node.id }).then(() => drawing.reveal(node.id));
  };
  const find = h("input", {
    type: "search",
    list: "flow-nodes",
    placeholder: "Find a step",
    "aria-label": "Find a step",
    onchange,
  });
  const tidy = button("Tidy", () => draft.change([{ do: "remove", path: ["layout"] }]), {
    kind: "small",
    title: "Lay out every step automatically",
  });
  const bar = h(
    "div",
    { class: "canvas-bar" },
    button("Add step", () => add(draft.selection?.id), { kind: "small", icon: "add" }),
    tidy,
    find,
  );
  const notice = h("p", { class: "canvas-notice" });

  let [shown, followed] = /** @type {unknown[]} */ ([]);
  const update = () => {
    const { outline, faults } = draft.parsed;
    const hadFocus = element.contains(document.activeElement);
    drawing.selection = draft.selection;
    if (outline && shown !== outline) drawing.show((shown = outline), faults);
    else drawing.draw();
    if (draft.selection && followed !== draft.selection && !draft.selection.link) drawing.reveal(draft.selection.id);
    followed = draft.selection;
    if (hadFocus)
      /** @type {HTMLElement} */ (element.querySelector(".node.selected") ?? element).focus({ preventScroll: true });
    element.inert = bar.inert = !outline;
    element.classList.toggle("dormant", !outline || outline.freeform);
    tidy.hidden = !draft.document.layout;
    notice.textContent = !outline
      ? "The YAML has a fault. Mend it, or undo, to go on here."
      : outline.freeform
        ? "Freeform answers the calls. The graph is kept for when you switch back."
        : "";
  };
  draft.watch(update);
  return { drawing, element: h("div", { class: "canvas" }, bar, element, notice) };
}
