// Closing the office from the Hours page, and when it opens again.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Site } from "./site.js";

let site, page;
before(async () => {
  site = await Site.start();
  // A zone in which it is now between nine and eleven in the morning.
  const behind = ((new Date().getUTCHours() - 9 + 36) % 24) - 12;
  site.command(["settings", "set", "site.time_zone", `Etc/GMT${behind < 0 ? "" : "+"}${behind}`]);
  page = await site.open("hours", { user: "desk" });
});
after(() => site.stop());

const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();

/** The day, counted from today, and the time at which the office opens again. */
async function close(hours, action, choose) {
  site.command(["hours", "resume"]);
  site.command(["hours", "set", hours]);
  await page.reload();
  await press(action);
  const dialog = page.getByRole("dialog");
  await dialog.getByText("the rest of the day, to open again tomorrow").waitFor();
  if (choose) await dialog.getByRole("button", { name: choose }).click();
  await press(action, dialog);
  await dialog.waitFor({ state: "detached" });
  const [{ now, override }] = site.command(["hours", "show"]);
  const [today, day] = [now, override.until].map((stamp) => Date.parse(stamp.slice(0, 10)));
  return [(day - today) / 86_400_000, override.until.slice(11, 16)];
}

test("closing is for the rest of a split day, unless the next opening is chosen", async () => {
  assert.deepEqual(await close("daily 8am-12pm, 2pm-5pm", "Close now"), [1, "08:00"]);
  assert.deepEqual(await close("daily 8am-12pm, 2pm-5pm", "Close now", "Only until today"), [0, "14:00"]);
});

test("an office that has not yet opened can be kept closed, for its night's hours too", async () => {
  assert.deepEqual(await close("daily 6pm-2am", "Stay closed"), [1, "18:00"]);
});
