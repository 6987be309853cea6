// What an import says of the file that it read.

import { plain } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { banner } from "../lib/parts.js";

/** The kinds of file that hold rows. */
export const SHEETS = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods";
/** And those that hold people. */
export const PEOPLE_FILES = `${SHEETS},.vcf,.vcard`;

/**
 * The warnings, what was read, and every column and row that was not used.
 * @param {any[]} items What the command printed.
 */
export function importNotes(items) {
  /** @param {string} kind */
  const texts = (kind) => items.filter((item) => item.kind === kind && item.text).map((item) => plain(item.text));
  const skipped = texts("skipped");
  return [
    texts("warning").map((text) => banner("warn", text)),
    texts("read").map((text) => h("p", { class: "muted" }, `Read ${text}`)),
    skipped.length > 0 &&
      h(
        "section",
        { "aria-label": "Not used" },
        h("h3", {}, "Not used"),
        h(
          "div",
          { class: "scroller", tabindex: 0 },
          skipped.map((text) => h("p", { class: "muted" }, text)),
        ),
      ),
  ];
}
