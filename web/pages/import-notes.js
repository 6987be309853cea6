// Shows an import's notes on the file that it read, on the Directory and Tables pages.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { banner } from "../lib/parts.js";

/** The kinds of file that hold rows. */
export const SHEETS = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods";
/** The kinds of file that hold people. */
export const PEOPLE_FILES = `${SHEETS},.vcf,.vcard`;

/**
 * The warnings, what was read, and every column and row that was not used.
 * @param {import("../lib/command-types.js").FileNote[]} notes
 */
export function importNotes(notes) {
  /** @param {(typeof notes)[0]["kind"]} kind */
  const texts = (kind) => notes.filter((note) => note.kind === kind).map((note) => sentence(note.text));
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
