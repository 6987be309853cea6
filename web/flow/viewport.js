// Pans and zooms the flow's graph, by drag, wheel or pinch.

import { h } from "../lib/dom.js";

/** @import { Point } from "./types.js" */
/** @typedef {{ left: number, top: number, right: number, bottom: number }} Bounds */

const [MIN_ZOOM, READABLE_ZOOM, MAX_ZOOM] = [0.02, 0.7, 2];
/** Clears the buttons that float over the corners. */
const MARGIN = 72;

export class Viewport {
  x = 0;
  y = 0;
  zoom = 1;
  /** In a page that scrolls, the wheel is the page's unless Ctrl is held. */
  wheelNeedsCtrl = false;
  /** Whether the last press moved the view, and so was no click. */
  hasMoved = false;
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  #isFramePending = false;

  /**
   * @param {() => void} onchange Called at most once a frame.
   * @param {() => void} onfirstsize Called when it first has a size.
   * @param {Element[]} layers
   */
  constructor(onchange, onfirstsize, ...layers) {
    this.onchange = onchange;
    this.world = h("div", { class: "world" }, layers);
    this.tools = h(
      "div",
      { class: "drawing-tools" },
      this.toolButton("−", "Zoom out", () => this.zoomBy(0.8)),
      this.toolButton("+", "Zoom in", () => this.zoomBy(1.25)),
    );
    const element = (this.element = h(
      "div",
      { class: "drawing", role: "group", "aria-label": "The flow's graph" },
      this.world,
      this.tools,
    ));
    let width = 0;
    new ResizeObserver(() => {
      if (!element.clientHeight) return;
      // The middle stays the middle when a panel beside it grows.
      if (width) this.x += (element.clientWidth - width) / 2;
      else onfirstsize();
      width = element.clientWidth;
      this.#apply();
    }).observe(element);
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => {
      this.hasMoved = false;
      if (event.button > 1 || this.tools.contains(/** @type {Node} */ (event.target))) return;
      this.#pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    element.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of /** @type {const} */ (["pointerup", "pointercancel", "pointerleave"])) {
      element.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
  }

  /** @param {string} text @param {string} label @param {() => unknown} onclick */
  toolButton(text, label, onclick) {
    return h("button", { type: "button", title: label, "aria-label": text.length === 1 ? label : null, onclick }, text);
  }

  /** The point of the plane under a pointer. @param {{ clientX: number, clientY: number }} event @returns {Point} */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return [(clientX - left - this.x) / this.zoom, (clientY - top - this.y) / this.zoom];
  }

  /** @param {number} margin @returns {Bounds} */
  visible(margin) {
    const [left, top] = [-this.x / this.zoom - margin, -this.y / this.zoom - margin];
    const [width, height] = [this.element.clientWidth, this.element.clientHeight].map(
      (side) => side / this.zoom + 2 * margin,
    );
    return { left, top, right: left + width, bottom: top + height };
  }

  /** @param {number} factor @param {Point} [verbInfo] In the element. */
  zoomBy(factor, [x, y] = [this.element.clientWidth / 2, this.element.clientHeight / 2]) {
    const zoom = Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, this.zoom * factor));
    [this.x, this.y, this.zoom] = [x - ((x - this.x) * zoom) / this.zoom, y - ((y - this.y) * zoom) / this.zoom, zoom];
    this.#apply();
  }

  /** @param {Bounds} bounds @param {Point} [start] With one, it stays readable, and shows this if not all fits. */
  fit({ left, top, right, bottom }, start) {
    const [width, height] = [this.element.clientWidth, this.element.clientHeight];
    const whole = Math.min(1, (width - 32) / (right - left), (height - 2 * MARGIN) / (bottom - top));
    this.zoom = Math.max(whole, start ? READABLE_ZOOM : MIN_ZOOM);
    const middle = start && (right - left) * this.zoom > width ? start[0] : (left + right) / 2;
    const isTall = (bottom - top) * this.zoom > height;
    [this.x, this.y] = [width / 2 - middle * this.zoom, MARGIN - (isTall && start ? start[1] : top) * this.zoom];
    this.#apply();
  }

  /** Moves no further than it must. @param {Bounds} bounds */
  reveal({ left, top, right, bottom }) {
    if (this.zoom < READABLE_ZOOM / 2) this.zoomBy(READABLE_ZOOM / this.zoom);
    const seen = this.visible(-24 / this.zoom);
    this.x += (Math.max(0, seen.left - left) || Math.min(0, seen.right - right)) * this.zoom;
    this.y += (Math.max(0, seen.top - top) || Math.min(0, seen.bottom - bottom)) * this.zoom;
    this.#apply();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    const zooms = event.ctrlKey || event.metaKey;
    if (this.wheelNeedsCtrl && !zooms) return;
    event.preventDefault();
    const { left, top } = this.element.getBoundingClientRect();
    const scale = event.deltaMode ? 16 : 1;
    if (zooms)
      return this.zoomBy(2 ** (-Math.max(-30, Math.min(30, event.deltaY * scale)) / 100), [
        event.clientX - left,
        event.clientY - top,
      ]);
    [this.x, this.y] = [this.x - event.deltaX * scale, this.y - event.deltaY * scale];
    this.#apply();
  }

  /** @param {PointerEvent} event */
  #drag({ pointerId, clientX: x, clientY: y }) {
    const was = this.#pointers.get(pointerId);
    if (!was || (!this.hasMoved && Math.hypot(x - was[0], y - was[1]) < 4)) return;
    this.hasMoved = true;
    this.element.setPointerCapture(pointerId);
    this.#pointers.set(pointerId, [x, y]);
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const { left, top } = this.element.getBoundingClientRect();
      const apart = (/** @type {Point} */ point) => Math.max(1, Math.hypot(point[0] - other[0], point[1] - other[1]));
      return this.zoomBy(apart([x, y]) / apart(was), [other[0] - left, other[1] - top]);
    }
    [this.x, this.y] = [this.x + x - was[0], this.y + y - was[1]];
    this.#apply();
  }

  #apply() {
    this.world.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.zoom})`;
    if (this.#isFramePending) return;
    this.#isFramePending = true;
    requestAnimationFrame(() => {
      this.#isFramePending = false;
      this.onchange();
    });
  }
}
