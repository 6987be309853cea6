import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { PASSWORD, Site } from "./rig.js";

let site;
before(async () => (site = await Site.start()));
after(() => site.stop());

test("an administrator adds a user, who sees only the desk's pages and is put out on removal", async () => {
  const admin = await site.open("users");
  await admin.getByRole("button", { name: "Add a user" }).click();
  await admin.getByLabel("Name").fill("evening");
  await admin.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await admin.getByLabel("The same again").fill(PASSWORD);
  await admin.keyboard.press("Enter");
  const row = admin.getByRole("row", { name: "evening" });
  await row.waitFor();

  const desk = await site.open("users", { user: "evening" });
  await desk.getByText("This page is for administrators").waitFor();
  assert.equal(await desk.getByRole("link", { name: "Users" }).count(), 0);
  const status = (body) => desk.evaluate(async (body) => (await fetch("api/run", { method: "POST", body })).status, body);
  assert.deepEqual([await status("calls list"), await status("users list")], [200, 403]);

  await row.getByRole("button", { name: "Remove" }).click();
  await admin.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await row.waitFor({ state: "detached" });
  assert.equal(await status("calls list"), 401);
});
