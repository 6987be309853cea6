// A new site in the browser: first setup, then the directory, hours, settings, sessions and every page of the menu.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { sipLine } from "./phone.js";
import { PASSWORD, Site } from "./site.js";

const site = new Site();
let page;
before(async () => {
  await site.run();
  page = await site.open("", { user: null, timezoneId: "Europe/London", locale: "en-GB" });
});
after(() => site.stop());

const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const type = (label, text) => page.getByLabel(label, { exact: true }).fill(text);
const sees = (text) => page.getByText(text).first().waitFor();
const post = (path, body) =>
  fetch(`${site.url}/api/${path}`, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  });
const dialog = () => page.getByRole("dialog");

async function visit(name) {
  await page.getByRole("navigation").getByRole("link", { name }).click();
  await page.getByRole("heading", { name, level: 1 }).waitFor();
}

async function finish(action) {
  await press(action, dialog());
  await dialog().waitFor({ state: "detached" });
}

test("a new site is set up in the browser, given the code from the box", async () => {
  const [{ setup_code }] = site.command(["web", "show"]);
  await type("Set-up code", "0000-0000-0000-0000");
  await type("Name", "admin");
  await type("Password", PASSWORD);
  await type("The same again", PASSWORD);
  await press("Make my account");
  await sees("That is not the set-up code");
  await type("Set-up code", setup_code.toUpperCase());
  await press("Make my account");

  await type("Office name", "Acme Dental");
  await press("Add hours on Saturday");
  await type("Saturday closes", "13:00");
  await page
    .getByLabel("Staff list")
    .setInputFiles(site.write("staff.csv", "Name,Extension\nAnn Lee,101\nBob Ray,102\n"));
  await type("Who takes other callers", "101");
  await press("Make my receptionist");
  await press("Add a line");
  await type("Line", await sipLine());
  await finish("Add line");
  await page.getByText("Ready", { exact: true }).waitFor();

  const [{ week, time_zone }] = site.command(["hours", "show"]);
  assert.deepEqual([week.mon, week.sat, week.sun, time_zone], [["09:00-17:00"], ["09:00-13:00"], [], "Europe/London"]);
  assert.equal(site.command(["web", "show"])[0].setup_code, null);
  assert.equal((await post("first-admin", { code: setup_code, name: "second", password: PASSWORD })).status, 403);
});

test("an import is previewed before it removes anyone", async () => {
  const names = () => site.command(["directory", "list"]).map((person) => person.name);
  await visit("Directory");
  await press("Import");
  await page.getByLabel("File").setInputFiles(site.write("new staff.csv", "Name,Extension\nAnn Lee,101\nCy Day,103\n"));
  await press("See what would change");
  await dialog().getByRole("row", { name: "Bob Ray Remove" }).waitFor();
  assert.deepEqual(names(), ["Ann Lee", "Bob Ray"]);
  await finish("Make these changes");
  await press("Edit", page.getByRole("row", { name: "Cy Day" }));
  await type("Department", "--help");
  await finish("Save");
  await page.getByRole("cell", { name: "--help" }).waitFor();
  assert.deepEqual(names(), ["Ann Lee", "Cy Day"]);
});

test("the desk's hours, holidays, greetings and block list are kept", async () => {
  const nextYear = new Date().getFullYear() + 1;
  await visit("Hours");
  await press("Edit");
  await page.getByLabel("Always open").check();
  await finish("Save");
  await press("Add");
  await type("Name", "Founders’ day");
  await type("First day", `${nextYear}-03-01`);
  await finish("Add holiday");
  await sees("Founders’ day");
  await press("Import a calendar");
  const event = ["BEGIN:VEVENT", "UID:1", "SUMMARY:Stocktaking", `DTSTART;VALUE=DATE:${nextYear}0402`, "END:VEVENT"];
  await page
    .getByLabel("File")
    .setInputFiles(site.write("days.ics", ["BEGIN:VCALENDAR", ...event, "END:VCALENDAR"].join("\r\n")));
  await press("See what it holds");
  await finish("Import");
  await page.getByRole("row", { name: "Stocktaking" }).waitFor();
  await press("Close now");
  await type("Until", `${new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10)}T09:00`);
  await finish("Close now");
  await sees("Closed until");
  await press("Back to usual hours");
  await page.getByText("Open", { exact: true }).waitFor();
  await press("Change", page.getByRole("article").first());
  await type("What callers are told", "We are on a course.");
  await finish("Save");
  await sees("We are on a course.");

  await visit("Screening");
  await press("Block a number");
  await type("Number", "many");
  await press("Block", dialog());
  await dialog().getByRole("alert").getByText("is not a caller").waitFor();
  await type("Number", "0900*");
  await finish("Block");
  await page.getByRole("row", { name: "0900* Blocked" }).waitFor();
});

test("a bad setting is refused by name, and a connection keeps its secret", async () => {
  await visit("Settings");
  const office = page.locator("details", { hasText: "Answer on ring" });
  await type("Pronunciations", "Siobhan: Shivawn");
  await type("Answer on ring", "99");
  await press("Save", office);
  await sees(/Answer on ring: must be from/i);
  await type("Answer on ring", "4");
  await press("Save", office);
  await page.getByText("Saved.", { exact: true }).waitFor();
  const settings = Object.fromEntries(site.command(["settings", "list"]));
  assert.deepEqual([settings["line.rings"], Object.values(settings["site.lexicon"])], [4, ["Shivawn"]]);

  await visit("Connections");
  await press("Add a connection");
  await page.getByLabel("Kind").selectOption("http");
  await type("Name", "crm");
  await type("Base address", "http://127.0.0.1:9");
  await page.getByLabel("Sign-in").selectOption("bearer");
  await type("Token or key", "hush-hush");
  await finish("Save");
  await page.getByRole("row", { name: "crm" }).waitFor();
  assert(!JSON.stringify(site.command(["connections", "list"])).includes("hush"));
});

test("a session that ends is taken up again with nothing lost, and a password can be changed", async () => {
  await visit("Directory");
  await press("Add a person");
  await type("Name", "Di Fox");
  site.command(["users", "password", "admin"], PASSWORD);
  await type("Password", PASSWORD);
  await press("Log in");
  await page.getByRole("dialog", { name: "Please log in again" }).waitFor({ state: "detached" });
  await type("Extension", "104");
  await finish("Save");
  await page.getByRole("row", { name: "Di Fox" }).waitFor();

  await press("Password");
  await type("Current password", PASSWORD);
  await type("New password", "a new line of words");
  await type("The same again", "a new line of words");
  await finish("Change password");
  const logIn = async (password) => (await post("session", { name: "admin", password })).status;
  assert.deepEqual([await logIn(PASSWORD), await logIn("a new line of words")], [401, 200]);
});

test("every page in the menu opens, and fits a phone", async () => {
  const addresses = await page.locator(".side nav a").evaluateAll((links) => links.map((link) => link.hash));
  await page.setViewportSize({ width: 360, height: 740 });
  for (const address of addresses) {
    await press("Menu");
    await page.locator(`.side a[href="${address}"]`).click();
    await page.locator(`.side a[href="${address}"][aria-current]`).waitFor({ state: "attached" });
    assert.equal(await page.getByText("This page cannot be shown").count(), 0, address);
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), address);
  }
});
