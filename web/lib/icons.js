// The icons, as SVG paths.

import { svg } from "./dom.js";

/** @type {(x: number, y: number, r: number) => string} */
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** Strokes on a grid of 24. */
const PATHS = {
  add: "M12 5v14M5 12h14",
  alarm: "M12 4l9 16H3zM12 10v4M12 17v.2",
  back: "M14 6l-6 6 6 6",
  book: "M12 7c-2-2-5-2-8-2v13c3 0 6 0 8 2 2-2 5-2 8-2V5c-3 0-6 0-8 2v13",
  chart: "M4 20h16M7 16v-5M12 16V5M17 16V8",
  check: "M5 13l4.5 4.5L19 7",
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  flow: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  key: `${ring(8, 15, 4)}M11 12l8-8M16 7l3 3`,
  menu: "M4 7h16M4 12h16M4 17h16",
  message: `${ring(6.5, 12, 3.5)}${ring(17.5, 12, 3.5)}M6.5 15.5h11`,
  people: `${ring(9, 8, 3.5)}M3 20c0-7 12-7 12 0M16 5c3 1 3 5 0 6M18 15c2 1 3 3 3 5`,
  phone: "M5 4h3.5L10 8.5 8 10.5c1 2.5 3 4.5 5.5 5.5l2-2 4.5 1.5V19l-1 1C11 20 4 13 4 5z",
  play: "M8 5l11 7-11 7z",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  question: `${ring(12, 12, 8.5)}M9.5 10c0-3.3 5-3.3 5 0 0 1.5-2.5 1.7-2.5 3.5M12 16.5v.2`,
  route: `${ring(5, 12, 2)}M7 12h3c4 0 2-6 6-6h4M10 12c4 0 2 6 6 6h4M18 4l2 2-2 2M18 16l2 2-2 2`,
  search: `${ring(11, 11, 6.5)}M16 16l4 4`,
  send: "M20 4L3 11l7 3 3 7zM10 14L20 4",
  settings: `M4 7h8M16 7h4M4 17h4M12 17h8${ring(14, 7, 2)}${ring(10, 17, 2)}`,
  shield: "M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6z",
  sun: `${ring(12, 12, 4)}M12 3v2M12 19v2M3 12h2M19 12h2M5.6 5.6L7 7M17 17l1.4 1.4M5.6 18.4L7 17M17 7l1.4-1.4`,
  table: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
