// The flow editor and the Knowledge page in ordinary use: building, testing, merging and rolling back a flow.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Site, until } from "./site.js";

let site;
before(async () => (site = await Site.start()));
after(() => site.stop());

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const node = (page, id) => page.locator(`.node[data-id="${id}"]`);
const saved = (name) => site.command(["flow", "show", name])[0];

async function addAfter(page, id, verb, way) {
  await node(page, id).locator(".node-port").click();
  if (way) await press(page, way);
  await page.getByRole("dialog").getByLabel("Search").fill(verb);
  await page.keyboard.press("Enter");
}

async function drag(page, from, to, by = [0, 0]) {
  await from.hover();
  await page.mouse.down();
  const { x, y, width, height } = await to.boundingBox();
  await page.mouse.move(x + width / 2 + by[0], y + height / 2 + by[1], { steps: 3 });
  await page.mouse.up();
}

test("a flow is built on the canvas, tested, saved and routed", async () => {
  const page = await site.open("flows", { viewport: { width: 1400, height: 1000 } });
  await press(page, "New flow");
  await page.getByTitle("Rename", { exact: true }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("Café");
  await page.keyboard.press("Enter");
  await node(page, "greet").getByText("Entry").waitFor();

  await addAfter(page, "greet", "ask");
  await page.getByLabel("Prompt").fill("Press 1 for <b>sales</b>.");
  await page.getByLabel("Input", { exact: true }).selectOption("keys");
  await addAfter(page, "collect", "branch");
  await addAfter(page, "branch", "transfer", "A new condition");
  await node(page, "branch")
    .getByRole("img", { name: /needs a question/ })
    .waitFor();
  await page.getByLabel("To", { exact: true }).fill("0123");
  await node(page, "branch").click();
  await page.getByLabel("Condition", { exact: true }).selectOption("var");
  await page.getByLabel("Variable").fill("answer");
  await page.getByLabel("Value").fill("1");
  await page.locator(".arrow text", { hasText: "answer = 1" }).waitFor();
  await drag(page, node(page, "branch").locator(".node-port"), node(page, "collect"));
  await press(page, "Otherwise");
  await page.locator(".arrow.back", { hasText: "otherwise" }).waitFor();

  await node(page, "transfer").click();
  await page.locator('.node.selected[data-id="transfer"]').waitFor();
  await page.keyboard.press("Delete");
  await node(page, "transfer").waitFor({ state: "detached" });
  await page.keyboard.press("Control+z");
  await drag(page, node(page, "transfer"), node(page, "transfer"), [120, 40]);
  await page.getByRole("button", { name: "Tidy" }).waitFor();

  await press(page, "Test");
  await press(page, "Start a test call");
  await page.getByRole("log").getByText("Press 1 for <b>sales</b>.").waitFor();
  await page.getByLabel("What the caller says").fill("1");
  await page.keyboard.press("Enter");
  await page.getByText("Transferred to 0123").waitFor();
  assert.equal(await page.locator(".node.lit").count(), 4);
  assert.deepEqual(site.command(["flow", "list"]), []);

  await press(page, "Save");
  await page.getByText("Version 1", { exact: true }).waitFor();
  assert.match(saved("Café").source, /\nlayout:\n {2}transfer: \[-?\d+, \d+\]\n$/);

  await page.getByRole("link", { name: "Routing" }).click();
  await page.getByLabel("All calls").selectOption("Café");
  await press(page, "Apply changes");
  await until(() => site.command(["route", "list"])[0].flow === "Café");
});

test("two people's edits are merged, and comments survive them", async () => {
  const source =
    "# Ours.\nname: shared\nnodes:\n  a: { say: One, next: b } # first\n  b: { say: no, next: c }\n  c: { transfer: 0123 }\n";
  site.command(["flow", "save", site.write("shared.yaml", source)]);
  const page = await site.open("flows/shared");
  await node(page, "a").click();
  await page.getByLabel("Text", { exact: true }).fill("Mine");
  await press(page, "YAML");
  const text = page.getByRole("textbox", { name: "YAML" });
  assert.equal(await text.inputValue(), source.replace("One", "Mine"));
  await text.fill(`${source.replace("One", "Mine")}fallback: c\n`);
  await node(page, "c").getByText("Fallback").waitFor();

  page.once("dialog", (dialog) => dialog.dismiss());
  await page.getByRole("link", { name: "Routing" }).click();
  site.command(["flow", "save", site.write("shared.yaml", source.replace("One", "Theirs").replace("0123", "0456"))]);
  await press(page, "Save");
  await press(page, "Merge with mine");
  await page.getByLabel("Mine: Mine").check();
  await press(page, "Merge");
  await page.getByText("Merged.").waitFor();
  assert.equal(saved("shared").version, 2);
  await press(page, "Save");
  await page.getByText("Saved as version 3").waitFor();
  const merged = saved("shared").source;
  for (const kept of ["# Ours.", "a: { say: Mine, next: b } # first", "say: no,", "0456", "fallback: c"])
    assert(merged.includes(kept), merged);

  await press(page, "Versions");
  await page.getByText("Version 1").click();
  await press(page, "Roll back to this");
  await press(page, "Roll back");
  await until(() => saved("shared").source === source);
});

test("knowledge is uploaded and asked, and a console reaches no file of the box", async () => {
  site.command(["flow", "save", site.write("facts.yaml", "freeform: Hello\n")]);
  const page = await site.open("knowledge?flow=facts");
  await press(page, "Upload a file");
  await page.getByLabel("File", { exact: true }).setInputFiles({
    name: "faq.csv",
    mimeType: "text/csv",
    buffer: Buffer.from("question,answer\nIs there parking?,Park behind the shop.\n"),
  });
  await press(page, "Upload");
  await page.getByText("faq.csv").waitFor();
  await page.getByLabel("Try a question").fill("Is there parking?");
  await press(page, "Ask");
  await page.getByText("Park behind the shop.").waitFor();

  const flow = `knowledge: [{ file: "${site.write("private.txt", "This is private.")}" }]\nfreeform: Hello\n`;
  const check = async (flow) => {
    const { run } = await import("./lib/commands.js");
    return run("flow check", { file: new File([flow], "flow.yaml") }).catch((error) => error.message);
  };
  assert.match(await page.evaluate(check, flow), /not beside the flow/);
});
