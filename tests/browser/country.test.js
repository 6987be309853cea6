// The set-up page only suggests a country, since the country decides the emergency number.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Site } from "./site.js";

let site;
before(async () => (site = await Site.start()));
after(() => site.stop());

const setting = (key) => Object.fromEntries(site.command(["settings", "list"]))[key];

test("the browser's language chooses no country, and its time zone only suggests one", async () => {
  const page = await site.open("setup", { timezoneId: "UTC", locale: "en-US" });
  const country = page.getByLabel("Country");
  assert.equal(await country.evaluate((it) => it.validity.valueMissing), true);
  await page.getByLabel("Time zone").selectOption("Europe/Dublin");
  await page.getByText("Suggested by the time zone. Callers in danger are told to call 999.").waitFor();
  assert.equal(await country.inputValue(), "ie");
  await page.getByLabel("Office name").fill("Clinic");
  await page.getByRole("button", { name: "Make my receptionist" }).click();
  await page.getByText("Clinic has a receptionist").waitFor();
  assert.deepEqual([setting("line.country"), setting("site.calling_code")], ["ie", 353]);

  await page.getByRole("link", { name: "Open Settings" }).click();
  await page.getByLabel("Country", { exact: true }).selectOption("New Zealand");
  await page.getByRole("button", { name: "Save" }).first().click();
  await page.getByText("Saved.", { exact: true }).waitFor();
  assert.equal(setting("site.calling_code"), 64);
});
