// The Tables page: imports, shows and exports the tables that flows read and write.

import { fileFrom, plain, run } from "../lib/api.js";
import { ask, confirm, dialog, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input, select } from "../lib/form.js";
import { count } from "../lib/format.js";
import { button, card, empty, exportButtons, heading, region, table } from "../lib/parts.js";
import { toast } from "../lib/toast.js";
import { importNotes, SHEETS } from "./import-notes.js";

/** @typedef {{ name: string, columns: string[], rows: number }} Table */

const ROWS_SHOWN = 100;

export default async function tables() {
  const { element, redraw } = await region(async (redraw) => {
    /** @type {Table[]} */
    const all = await run("tables list");
    const small = { kind: "quiet small" };
    /** @param {string} name */
    const erase = (name) =>
      confirm(`Erase ${name}?`, "Flows that look things up in it will fail.", "Erase", () =>
        run("tables delete", [name]),
      );
    const rows = table(all, {
      Name: (it) => [h("strong", {}, it.name), h("small", {}, it.columns.join(", "))],
      Size: (it) => h("span", { class: "plain figures" }, count(it.rows, "row")),
      "": (it) => [
        button("View", () => view(it), small),
        button("Replace", () => importTable(it.name).then(redraw), small),
        exportButtons("Download", it.name, (file) => fileFrom(file, "tables export", [it.name, file]), small),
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
  /** @type {any[]} */
  let items = [];
  /** @param {import("../lib/form.js").Values} values */
  const submit = async ({ name = replaced, file, sheet, encoding }) =>
    (items = await run("tables import", [name, file], { sheet: sheet.trim() || null, encoding }));
  const isDone = await ask(
    { title: replaced ? `Replace all of ${replaced}` : "Import a table", action: "Import", submit },
    !replaced &&
      input("Name", "name", { required: true, hint: "What flows call it. A table of the same name is replaced." }),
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
  const summary = plain(items[0].note);
  if (items.length > 1) await tell("Imported", h("p", {}, summary), importNotes(items));
  else toast(summary);
}

/** @param {Table} shown */
async function view({ name, columns, rows }) {
  const found = await run("tables show", [name], { limit: ROWS_SHOWN });
  const cells = table(
    found,
    Object.fromEntries(columns.map((column) => [column, (/** @type {any} */ row) => row[column]])),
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
