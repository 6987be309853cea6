// Missed calls and voicemail in the inbox, and passing a message on.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ring, sipLine } from "./phone.js";
import { Site, until } from "./site.js";

const FLOW = `
name: front
nodes:
  ask: { collect: { prompt: "How can I help?", into: reason, timeout: 60s, confirm: false }, next: note }
  note: { message: { prompt: "Go ahead." }, next: more }
  more: { collect: { prompt: "Anything else?", into: more, timeout: 60s } }
`;

let site, line, desk, speech;
before(async () => {
  line = await sipLine();
  site = await Site.start({ flow: FLOW, line });
  speech = join(site.folder, "speech.wav");
  site.command(["say", "Please call me back about the broken window.", "--out", speech]);
  site.command(["directory", "add", "Bo Diaz", "--extension", "202"]);
  desk = await site.open("", { user: "desk" });
  await desk.getByText("Ready", { exact: true }).waitFor();
});
after(() => site.stop());

const reached = (name, node) =>
  until(() => site.command(["calls", "list"]).some((call) => call.caller_name === name && call.path.includes(node)));

async function callAndGiveReason(name) {
  const call = await ring(line, { name });
  await reached(name, "ask");
  await call.say(speech);
  await reached(name, "note");
  return call;
}

test("a caller who hangs up at the tone is in the inbox, counted on Today, and found by the filter", async () => {
  (await callAndGiveReason("Early")).hangUp();
  const entry = desk.getByRole("article").filter({ hasText: "Early" });
  await entry.getByText("Missed call").waitFor();
  await entry.getByText(/call me back/).waitFor();
  await desk.getByRole("link", { name: "1 missed" }).click();
  await desk.getByRole("row").filter({ hasText: "Early" }).getByText("Missed").waitFor();
  assert.equal(await desk.getByLabel("Outcome").inputValue(), "missed");
});

test("a message cannot be played or marked until its caller has gone", async () => {
  await desk.goto(`${site.url}/#/messages`);
  const call = await callAndGiveReason("Late");
  await call.say(speech);
  const entry = desk.getByRole("article").filter({ hasText: "Late" });
  await entry.getByText("Still being recorded").waitFor();
  assert.equal(await entry.getByRole("button").count(), 0);
  call.hangUp();
  await entry.getByRole("button", { name: "Play" }).waitFor();
  await until(() => site.command(["messages", "list"]).at(-1).announced === 1);
});

test("passing a message on announces it at once, and says no more than is known", async () => {
  const entry = desk.getByRole("article").filter({ hasText: "Late" });
  await entry.getByRole("button", { name: "Pass on" }).click();
  await desk.getByRole("dialog").getByLabel("To").selectOption({ label: "Bo Diaz" });
  await desk.getByRole("dialog").getByRole("button", { name: "Pass on" }).click();
  const toast = await desk.getByText(/^Passed on\./).textContent();
  const notice = site.command(["notices", "list"]).at(-1);
  assert.match(notice.summary, /for Bo Diaz/);
  assert.equal(toast, `Passed on. ${notice.outcome}`);
});
