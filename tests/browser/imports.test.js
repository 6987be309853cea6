// What the Directory and Tables pages report of an import or an edit.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Site } from "./site.js";

let site, page;
before(async () => {
  site = await Site.start();
  page = await site.open("directory");
});
after(() => site.stop());

const dialog = () => page.getByRole("dialog");
const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const shows = (text) => dialog().getByText(text).first().waitFor();
const choose = (name, content) => dialog().getByLabel("File").setInputFiles(site.write(name, content));

async function close(action = "Close") {
  await press(action, dialog());
  await dialog().waitFor({ state: "detached" });
}

test("a first import names every column and row that it did not use, and shows no PIN", async () => {
  const nameless = Array.from({ length: 12 }, (_, n) => `${300 + n},,,,,7391\n`).join("");
  await press("Import");
  await choose(
    "pbx.csv",
    `ext,fname,lname,Roles,location,password\n200,Ann,Lee,operator,Hall,7391\n${nameless}201,Bo,Chan,,,\n`,
  );
  await press("Import", dialog());
  for (const text of ["2 people added", "“location”", "“password”: a password or PIN", "Lines 3 to 14: no name"])
    await shows(text);
  assert.doesNotMatch(await dialog().innerText(), /7391/);
  await close();
});

test("the preview shows that the operator is kept", async () => {
  await press("Import");
  await choose("staff.vcf", "BEGIN:VCARD\nVERSION:3.0\nFN:Bo Chan\nTEL;TYPE=CELL:202 555 0123\nEND:VCARD\n");
  await press("See what would change");
  await dialog().getByRole("row", { name: "Ann Lee Keep" }).waitFor();
  await close("Make these changes");
  assert.deepEqual(site.command(["directory", "list"])[0].roles, ["operator"]);
});

test("an edit says which flows followed, and which need a change", async () => {
  site.command(["flow", "save", site.write("named.yaml", "nodes: { a: { transfer: Bo Chan } }")]);
  site.command(["flow", "save", site.write("keyed.yaml", "nodes: { a: { transfer: 201 } }")]);
  await press("Edit", page.getByRole("row", { name: "Bo Chan" }));
  await dialog().getByLabel("Name", { exact: true }).fill("Bo Fox");
  await dialog().getByLabel("Extension").fill("209");
  await press("Save");
  await shows("should edit them: keyed");
  await shows("with the new name: named");
  await close();
});

test("a table's import warns of a key that has lost digits", async () => {
  await page.goto(`${site.url}/#/tables`);
  await press("Import a table");
  await dialog().getByLabel("Name").fill("orders");
  await choose("orders.csv", "number,status\n1.23457E+11,sent\n");
  await press("Import", dialog());
  await shows("the spreadsheet has shortened");
  await close();
});
