// The console warns when callers cannot reach a flow's knowledge, and saves pronunciations.

import assert from "node:assert/strict";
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
      - { when: { intent: "does the caller want to pay a bill?" }, next: bye }
      - else: bye
  bye: { hangup: Goodbye. }
`;

let site, line;
before(async () => {
  line = await sipLine();
  site = await Site.start({ flow: FLOW, line });
});
after(() => site.stop());

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

test("an answer that no step would give is said to be so, and the added step gives it", async () => {
  const speech = join(site.folder, "speech.wav");
  site.command(["say", "Is there parking?", "--out", speech]);
  const calls = () => site.command(["calls", "list"]);
  const ask = async (count) => {
    const call = await ring(line);
    await until(() => calls().length === count);
    await call.say(speech);
    return call;
  };
  const first = await ask(1);
  await until(() => site.command(["unmatched", "list"]).length);
  first.hangUp();

  const page = await site.open("unanswered");
  await press(page, "Write an answer");
  await page.getByLabel("The receptionist says").fill("Park behind the shop.");
  await press(page, "Save the answer");
  await page.getByRole("dialog").getByText("it has no step that answers").waitFor();
  await press(page, "Add a step that answers");
  await page.getByRole("dialog").getByText("Callers are told it").waitFor();

  const second = await ask(2);
  await until(() => JSON.stringify(calls()).includes("Park behind the shop."));
  second.hangUp();
  assert.deepEqual(site.command(["unmatched", "list"]), []);
});

test("a tried question and an upload say what callers do not get", async () => {
  site.command(["flow", "save", site.write("spare.yaml", "nodes: { a: { say: Hello. } }\n")]);
  const page = await site.open("knowledge?flow=spare");
  await page.getByText("it has no step that answers, and no line is routed to it").waitFor();
  await press(page, "Upload a file");
  await page
    .getByLabel("File", { exact: true })
    .setInputFiles(site.write("faq.md", "Parking is free.\n\n```\nMon 9-5\n```\n"));
  await press(page, "Upload");
  await page.getByText("faq.md: what is fenced as code was not read.").waitFor();
  await press(page, "Close");
  await page.getByLabel("Try a question").fill("Is parking free?");
  await press(page, "Ask");
  await page.getByText("Callers do not get this answer yet").waitFor();
  await press(page, "Add a step that answers");
  await page.getByText("“spare”: no line is routed to it").waitFor();
  await page.getByRole("link", { name: "Route a line to it" }).waitFor();
});

test("a pronunciation is saved whole, or refused with its reason", async () => {
  const page = await site.open("settings");
  const save = async (text) => {
    await page.getByLabel("Pronunciations").fill(text);
    await page.getByRole("button", { name: "Save", exact: true }).first().click();
  };
  await save("Niamh: Neev\nSiobhan Shivawn");
  await page.getByText("“Siobhan Shivawn” does not say how it is pronounced").waitFor();
  await save("Niamh: Neev\nSiobhan = Shivawn");
  await page.getByText("Saved.").waitFor();
  assert.deepEqual(site.command(["say", "--words", "Niamh or Siobhan"]), [{ note: "Neev or Shivawn" }]);
});
