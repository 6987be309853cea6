// Erasing callers, calls and messages from the pages.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ring, sipLine } from "./phone.js";
import { Site, until } from "./site.js";

const FLOW = `
name: front
start: note
nodes:
  note: { set: { referred_by: "{{ caller.name }}" }, next: take }
  take: { message: { prompt: "Go ahead." }, next: bye }
  bye: { hangup: {} }
`;

let site, line, speech;
before(async () => {
  line = await sipLine();
  site = await Site.start({ flow: FLOW, line });
  speech = join(site.folder, "speech.wav");
  site.command(["say", "Is the weather sunny on the mountain this weekend?", "--out", speech]);
});
after(() => site.stop());

const ids = () => site.command(["calls", "list"]).map((call) => call.id);

async function startCall(caller) {
  const earlier = ids().length;
  const call = await ring(line, caller);
  const id = await until(() => {
    const logged = site.command(["calls", "list"])[earlier];
    return logged?.path.includes("take") && logged.id;
  });
  const end = async () => {
    call.hangUp();
    await until(() => site.command(["calls", "show", id])[0].outcome !== "unfinished");
    return id;
  };
  return { id, end, say: call.say };
}

async function finishedCall(caller) {
  return (await startCall(caller)).end();
}

test("erasing a caller shows what will go, and takes another's call only if it is ticked", async () => {
  const own = await finishedCall({ number: "2025550177" });
  const kept = await finishedCall({ number: "3035550111", name: "Ann for 202-555-0177" });
  await finishedCall({ number: "3035550112", name: "Bo for 202-555-0177" });
  const page = await site.open(`calls/${own}`);
  await page.getByRole("button", { name: "Erase this caller" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("1 call", { exact: true }).waitFor();
  assert.equal(await dialog.getByRole("checkbox", { checked: false }).count(), 2);
  assert.equal(ids().length, 3);
  await dialog.getByLabel(/^Bo for/).check();
  await dialog.getByRole("button", { name: "Erase" }).click();
  await page.getByText("Erased.").waitFor();
  assert.deepEqual(ids(), [kept]);
});

test("a withheld call is erased from its page, but not while it goes on", async () => {
  const call = await startCall({ number: "anonymous" });
  const page = await site.open(`calls/${call.id}`);
  await page.getByRole("button", { name: "Erase this call", exact: true }).click();
  const erase = page.getByRole("dialog").getByRole("button", { name: "Erase" });
  await erase.click();
  await page.getByText("still in progress").waitFor();
  await call.end();
  await erase.click();
  await page.getByText("Erased.").waitFor();
  assert(!ids().includes(call.id));
});

test("the desk erases a message, and its words leave the call and the files", async () => {
  const call = await startCall({ number: "2025550199", name: "Cy" });
  await call.say(speech);
  await call.say(speech);
  await call.end();
  assert.equal(site.command(["calls", "list", "--search", "mountain"]).length, 1);
  const page = await site.open("messages", { user: "desk" });
  await page.getByRole("article").filter({ hasText: "mountain" }).getByRole("button", { name: "Erase" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Erase" }).click();
  await page.getByText("Erased.").waitFor();
  assert.deepEqual(site.command(["calls", "list", "--search", "mountain"]), []);
  assert(ids().includes(call.id));
  for (const file of readdirSync(site.data).filter((name) => name.startsWith("calls.db")))
    assert(!readFileSync(join(site.data, file)).includes("mountain"), file);
});
