// A double click, or a row that moves under the pointer, never presses a control that was not seen.

import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ring, sipLine } from "./phone.js";
import { Site, until } from "./site.js";

const FLOW = `
name: front
start: check
nodes:
  check:
    approve: { question: "May {{ caller.name }} come in?", timeout: 120s }
    next: bye
    refused: bye
  bye: { hangup: { say: "Goodbye." } }
`;
const NUMBERS = ["2025550101", "2025550102", "2025550103", "2025550104"];

let site, line;
before(async () => {
  line = await sipLine();
  site = await Site.start({ flow: FLOW, line });
});
// The latest is listed first.
beforeEach(() => NUMBERS.toReversed().forEach((number) => site.command(["callers", "block", number])));
// The server takes only so many connections from one address.
afterEach(() => Promise.all((site.browser?.contexts() ?? []).map((it) => it.close())));
after(() => site.stop());

const listed = () => site.command(["callers", "list"]).map((it) => it.number);
const first = (page, name) => page.getByRole("button", { name, exact: true }).first();

async function middleOf(control) {
  const { x, y, width, height } = await control.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** The page, with the commands that it sends other than to read. */
async function watched(path, options) {
  const [page, sent] = [await site.open(path, options), []];
  page.on("request", (request) => {
    const [, verb] = request.postDataJSON()?.command?.split(" ") ?? [];
    if (["remove", "approve", "refuse", "open", "resume"].includes(verb)) sent.push(verb);
  });
  // It starts the page's count of time again, so it comes before anything is held.
  await page.clock.install();
  await sleep(1000);
  return { page, sent };
}

/** Stops the page's clock, so that the next press comes as soon after a change as a hand's would. */
async function stopClock(page) {
  await page.clock.pauseAt(Date.now() + 2000);
}

for (const [kind, options, press] of [
  ["click", {}, (page, at) => page.mouse.click(...at)],
  ["tap", { hasTouch: true, viewport: { width: 390, height: 800 } }, (page, at) => page.touchscreen.tap(...at)],
]) {
  test(`a double ${kind} removes one row, and a later ${kind} the next`, async () => {
    const { page, sent } = await watched("callers", options);
    const at = await middleOf(first(page, "Remove"));
    await stopClock(page);
    await press(page, at);
    await page.getByRole("row", { name: NUMBERS[0] }).waitFor({ state: "detached" });
    await page.clock.runFor(400);
    await press(page, at);
    await sleep(600);
    assert.deepEqual([sent, listed()], [["remove"], NUMBERS.slice(1)]);
    await page.clock.runFor(150);
    await press(page, at);
    await until(() => listed().length === 2);
  });
}

test("a slow double click is one press too", async () => {
  const { page, sent } = await watched("callers");
  await page.mouse.click(...(await middleOf(first(page, "Remove"))));
  await page.getByRole("row", { name: NUMBERS[0] }).waitFor({ state: "detached" });
  await sleep(900);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await sleep(300);
  assert.deepEqual(sent, ["remove"]);
});

test("the keyboard works down a list with no wait, but a held key does not", async () => {
  const { page } = await watched("callers");
  await stopClock(page);
  await first(page, "Remove").focus();
  for (const number of NUMBERS.slice(0, 2)) {
    await page.keyboard.up("Enter");
    await page.keyboard.down("Enter");
    await page.getByRole("row", { name: number }).waitFor({ state: "detached" });
  }
  await page.keyboard.down("Enter");
  await sleep(300);
  assert.deepEqual(listed(), NUMBERS.slice(2));
});

test("the keyboard stays with its row when another comes before it", async () => {
  const { page } = await watched("callers");
  await first(page, "Remove").click();
  await first(page, "Undo").waitFor();
  await page.getByRole("row", { name: NUMBERS[1] }).getByRole("button").focus();
  await first(page, "Undo").dispatchEvent("click");
  await page.getByRole("row", { name: NUMBERS[0] }).waitFor();
  await page.keyboard.press("Enter");
  await until(() => listed().length === 3);
  assert(!listed().includes(NUMBERS[1]));
});

test("a caller who moves up under the pointer is not approved in another's stead", async () => {
  const { page, sent } = await watched("");
  const calls = [];
  for (const name of ["Ann", "Bob"]) {
    calls.push(await ring(line, { name }));
    await page.getByText(`May ${name} come in?`).waitFor();
  }
  const at = await middleOf(first(page, "Approve"));
  await page.mouse.move(...at);
  await stopClock(page);
  site.command(["approvals", "refuse", String(site.command(["approvals", "list"])[0].id)]);
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await page.getByText("May Ann come in?").waitFor({ state: "detached" });
  await page.clock.runFor(500);
  await page.mouse.click(...at);
  await sleep(300);
  assert.deepEqual(sent, []);
  await page.clock.runFor(500);
  await page.mouse.click(...at);
  await until(() => sent.length);
  calls.forEach((call) => call.hangUp());
});
