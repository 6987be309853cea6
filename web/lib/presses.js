// A press acts only on the control that the person saw.
//
// A control that takes another's place ignores the pointer until it can have been seen there.
// The keyboard is never held up, since its focus does not depend on what lies where.

/** The usual longest time between the halves of a double click or a double tap. */
const DOUBLE_PRESS_MS = 500;
/** How long it takes to see a change that one has just asked for, and one that came by itself. */
const SEEN_MS = { asked: 250, unasked: 800 };
/** A change that comes this soon after a press or a key is its result. */
const RESULT_MS = 1000;

const CONTROLS = "button, a[href], summary, label.checkbox";
const ROWS = "tr, li, article, .banner, .message, .toast";

/** @typedef {{ element: HTMLElement, label: string, name: string, box: DOMRect }} Control */

/** What was on the screen before the change that is being made. @type {Control[] | undefined} */
let before;
/** @type {{ at: number, x: number, y: number, element?: Element, label?: string }} */
let lastPress = { at: -Infinity, x: 0, y: 0 };
let lastKey = { at: -Infinity, target: /** @type {EventTarget | null} */ (null) };
/** @type {WeakMap<HTMLElement, number>} */
const heldUntil = new WeakMap();

/** To be called before the page is changed. */
export function expectChange() {
  if (before) return;
  before = onScreen();
  setTimeout(() => (before = undefined));
}

/**
 * What a control does and to which row, by which it is known again once it is drawn anew.
 * @param {Element} control
 */
export function nameOf(control) {
  return `${labelOf(control)} ${control.getAttribute("href") ?? control.closest(ROWS)?.textContent ?? ""}`;
}

/** @param {Element} control */
const labelOf = (control) => control.ariaLabel ?? control.textContent;

/** @returns {Control[]} */
function onScreen() {
  const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  return [.../** @type {NodeListOf<HTMLElement>} */ (top.querySelectorAll(CONTROLS))].flatMap((element) => {
    const own = element.getBoundingClientRect();
    if (!own.width || own.bottom < 0 || own.top > innerHeight) return [];
    // A link may be stretched over its row or card.
    const isStretched = element.matches("a") && getComputedStyle(element, "::after").position === "absolute";
    const box = (isStretched && element.offsetParent?.getBoundingClientRect()) || own;
    return { element, label: labelOf(element), name: nameOf(element), box };
  });
}

/** @param {DOMRect} one @param {DOMRect} other */
const overlap = (one, other) =>
  one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;

/** @param {Control} old @param {Control} control */
const isSame = (old, control) =>
  old.element.isConnected ? old.element === control.element && old.label === control.label : old.name === control.name;

function compare() {
  if (!before) return;
  const [earlier, now] = [before, performance.now()];
  const seenAt = now + (now - Math.max(lastPress.at, lastKey.at) < RESULT_MS ? SEEN_MS.asked : SEEN_MS.unasked);
  const pressed = new DOMRect(lastPress.x, lastPress.y, 1, 1);
  const current = (before = onScreen());
  for (const old of earlier) {
    const same = current.find((control) => isSame(old, control));
    if (same) hold(same.element, heldUntil.get(old.element) ?? 0);
    const hasStayed = same && Math.abs(same.box.x - old.box.x) + Math.abs(same.box.y - old.box.y) < 1;
    // A row that looks just like the one that was pressed may be its twin.
    const wasPressed = old.element === lastPress.element && !old.element.isConnected && old.element.closest(ROWS);
    if (hasStayed && !wasPressed) continue;
    for (const control of current) {
      if ((control === same && !wasPressed) || !overlap(old.box, control.box)) continue;
      hold(control.element, Math.max(seenAt, overlap(pressed, old.box) ? lastPress.at + DOUBLE_PRESS_MS : 0));
    }
  }
}

/** @param {HTMLElement} element @param {number} until */
function hold(element, until) {
  const ms = until - performance.now();
  if (ms <= 0 || until <= (heldUntil.get(element) ?? 0)) return;
  heldUntil.set(element, until);
  element.style.pointerEvents = "none";
  element.animate({ opacity: [0.5, 1] }, ms);
  setTimeout(() => heldUntil.get(element) === until && element.style.removeProperty("pointer-events"), ms);
}

/** @param {MouseEvent} event */
function onclick(event) {
  const element = event.target instanceof Element && event.target.closest(CONTROLS);
  // The keyboard's clicks have a count of 0.
  if (element && event.detail) {
    const label = labelOf(element);
    // The browser knows a double click that is slower than the usual.
    if (event.detail === 2 && (element !== lastPress.element || label !== lastPress.label)) {
      event.preventDefault();
      return event.stopPropagation();
    }
    lastPress = { at: performance.now(), x: event.clientX, y: event.clientY, element, label };
  }
  expectChange();
}

/** A key that is held down does not go on to press whatever gets the focus next. @param {KeyboardEvent} event */
function onkeydown(event) {
  const { repeat, key, target } = event;
  if (!repeat) lastKey = { at: performance.now(), target };
  else if (["Enter", " "].includes(key) && target !== lastKey.target) event.preventDefault();
}

addEventListener("click", onclick, true);
addEventListener("keydown", onkeydown, true);
new MutationObserver(compare).observe(document, {
  subtree: true,
  childList: true,
  attributeFilter: ["hidden", "open"],
});
