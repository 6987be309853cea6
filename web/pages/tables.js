// The Tables page: imports, shows and exports the tables that flows read and write.

import { fileFrom, run, runFully } from "../lib/commands.js";
import { ask, confirm, dialog, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input, select } from "../lib/form.js";
import { count } from "../lib/format.js";
import { button, card, empty, exportButtons, heading, region, table } from "../lib/parts.js";
import { toast } from "../lib/toast.js";
import { importNotes, SHEETS } from "./import-notes.js";

const ROWS_SHOWN = 100;

export default async function tables() {
  const { element, redraw } = await region(async (redraw) => {
    const all = await run("tables list");
    const small = { kind: "quiet small" };
    /** @param {string} name */
    const erase = (name) =>
      confirm(`Erase ${name}?`, "Flows that look things up in it will fail.", "Erase", () =>
        run("tables delete", { table: name }),
      );
    const rows = table(all, {
      Name: (it) => [h("strong", {}, it.name), h("small", {}, it.columns.join(", "))],
      Size: (it) => h("span", { class: "plain figures" }, count(it.rows, "row")),
      "": (it) => [
        button("View", () => view(it), small),
        button("Replace", () => importTable(it.name).then(redraw), small),
        exportButtons("Download", it.name, (file) => fileFrom(file, "tables export", { table: it.name, file }), small),
        button("Erase", () => erase(it.name).then(redraw), small),
      ],
    });
    return card(
      null,
      all.length
        ? rows
        : empty(
            "table",
            "No tables yet",
            "Import a spreadsheet, such as a list of orders, and a flow can look things up in it.",
          ),
    );
  });
  const add = button("Import a table", () => importTable().then(redraw), { kind: "primary", icon: "upload" });
  return [heading("Tables", "Spreadsheets that flows read and write.", add), element];
}

/** @param {string} [replaced] */
async function importTable(replaced) {
  /** @type {import("../lib/command-types.js").Reply<"tables import">[]} */
  let items = [];
  let notes = [""];
  /** @param {import("../lib/form.js").Values} values */
  const submit = async ({ table = replaced, file, sheet, encoding }) =>
    ({ items, notes } = await runFully("tables import", { table, file, sheet: sheet.trim() || null, encoding }));
  const isDone = await ask(
    { title: replaced ? `Replace all of ${replaced}` : "Import a table", action: "Import", submit },
    !replaced &&
      input("Name", "table", { required: true, hint: "What flows call it. A table of the same name is replaced." }),
    input("File", "file", {
      type: "file",
      accept: SHEETS,
      required: true,
      hint: "A spreadsheet or a CSV file, with a row of headings.",
    }),
    input("Sheet", "sheet", { hint: "Optional. Of a workbook, the first sheet is read." }),
    select("Saved as", "encoding", [
      ["utf-8", "A workbook, or CSV UTF-8"],
      ["windows-1252", "CSV, by an older Excel"],
    ]),
  );
  if (!isDone) return;
  if (items.length) await tell("Imported", h("p", {}, notes[0]), importNotes(items));
  else toast(notes[0]);
}

/** @param {import("../lib/command-types.js").TableSummary} shown */
async function view({ name, columns, rows }) {
  const found = await run("tables show", { table: name, limit: ROWS_SHOWN });
  const cells = table(
    found,
    Object.fromEntries(
      columns.map((column) => [column, (/** @type {(typeof found)[0]} */ row) => String(row[column] ?? "")]),
    ),
  );
  const footer = (/** @type {() => void} */ close) =>
    h(
      "div",
      { class: "actions" },
      button("Close", close),
      rows > ROWS_SHOWN && h("small", {}, `The first ${ROWS_SHOWN} of ${count(rows, "row")}.`),
    );
  await dialog(
    name,
    (close) => h("div", { class: "form" }, h("div", { class: "scroller", tabindex: 0 }, cells), footer(close)),
    { wide: true },
  );
}
