// One live call through the pages: watched, approved, played back, found in the log and exported.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ring, sipLine } from "./phone.js";
import { Site, until } from "./site.js";

const FLOW = `
name: front
start: ask
nodes:
  ask:
    collect: { prompt: "How can I help?", into: reason, timeout: 60s, confirm: false }
    next: route
  route:
    branch:
      - when: { intent: "does the caller want to pay a bill?", examples: ["I'd like to pay my invoice"] }
        next: bye
      - else: check
  check:
    approve: { question: "May {{ caller.name }} leave a message?" }
    next: note
    refused: bye
  note:
    message: { prompt: "Go ahead." }
    next: bye
  bye: { hangup: { say: "Goodbye." } }
`;
const MARKUP = "=<img src=x onerror=alert(1)>";

let site, line, desk;
before(async () => {
  line = await sipLine();
  site = await Site.start({ flow: FLOW, line });
  desk = await site.open("", { user: "desk" });
});
after(() => site.stop());

test("the desk watches a call, approves it, and plays the message that it left", async () => {
  const speech = join(site.folder, "speech.wav");
  site.command(["say", "Is the weather sunny on the mountain this weekend?", "--out", speech]);
  await desk.getByText("Ready", { exact: true }).waitFor();
  const call = await ring(line, { name: MARKUP });
  const transcript = desk.getByRole("region", { name: MARKUP }).getByRole("log");
  await transcript.getByText("How can I help?").waitFor();
  await desk.getByText("On a call").waitFor();
  // A call is logged each time that it begins to listen.
  await until(() => site.command(["calls", "list"])[0]?.path.includes("ask"));
  await call.say(speech);
  await transcript.locator(".caller").waitFor();

  await desk.getByText(`May ${MARKUP} leave a message?`).waitFor();
  await desk.getByRole("button", { name: "Approve" }).click();
  await until(() => site.command(["calls", "list"])[0].path.includes("note"));
  await call.say(speech);
  call.hangUp();
  await transcript.waitFor({ state: "detached" });

  const message = desk.getByRole("article").filter({ hasText: MARKUP });
  await message.getByText("New", { exact: true }).waitFor();
  await message.getByRole("button", { name: "Play" }).click();
  await until(() => message.locator("audio").evaluate((audio) => audio.currentTime > 0 && audio.duration > 0.5));
  await message.getByText("New", { exact: true }).waitFor({ state: "detached" });
  assert.equal(await desk.locator("main img").count(), 0);
  await message.getByRole("button", { name: "Mark done" }).click();
  await desk.getByText("All caught up").waitFor();
  assert.equal(site.command(["messages", "list"])[0].state, "done");
});

test("a notice to staff appears on Today", async () => {
  site.command(["notices", "test"]);
  await desk.getByRole("region", { name: "Notices" }).getByText("This is a test notice.").waitFor();
});

test("the call is found, drawn on its flow, and exported as text", async () => {
  await desk.getByRole("link", { name: "Calls", exact: true }).click();
  await desk.getByRole("searchbox").fill("9999");
  await desk.getByText("No calls match").waitFor();
  await desk.getByRole("searchbox").fill("555-0123");
  await desk.getByRole("link", { name: MARKUP }).waitFor();
  const [download] = await Promise.all([
    desk.waitForEvent("download"),
    desk.getByRole("button", { name: "Export" }).click(),
  ]);
  assert(readFileSync(await download.path(), "utf8").includes(`'${MARKUP}`));

  await desk.getByRole("link", { name: MARKUP }).click();
  await desk
    .getByRole("img", { name: /: \d+ ms/ })
    .first()
    .waitFor();
  await desk
    .getByRole("region", { name: "Path through the flow" })
    .locator(".lit", { hasText: "check" })
    .first()
    .waitFor();
  await desk.getByRole("link", { name: "Charts" }).click();
  await desk.getByRole("heading", { name: "1 call" }).waitFor();
});

test("what nothing matched becomes an example", async () => {
  const [{ words }] = site.command(["unmatched", "list"]);
  const admin = await site.open("unanswered");
  await admin.getByRole("button", { name: "Use as an example" }).first().click();
  await admin.getByRole("button", { name: "Save the example" }).click();
  await admin.getByText("Nothing has gone unanswered").waitFor();
  assert(site.command(["flow", "intents", "front"])[0].examples.includes(words));
});
