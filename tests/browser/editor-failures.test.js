// The editor when things go wrong: unfinished steps, a bad network, and someone else at work on the same flow.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { PASSWORD, Site, until } from "./site.js";

const FLOW = `start: greet
nodes:
  greet: { say: Hello., next: hours }
  hours: { say: We are open., next: end }
  end: { hangup: Bye. }
`;

let site;
before(async () => (site = await Site.start()));
after(() => site.stop());
// The daemon takes only so many connections from one address.
afterEach(() => Promise.all(site.browser.contexts().map((context) => context.close())));

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const node = (page, id) => page.locator(`.node[data-id="${id}"]`);
const text = (page) => page.getByLabel("Text", { exact: true });
const store = (name, source) => site.command(["flow", "save", site.write(`${name}.yaml`, source)]);
const saved = (name) => site.command(["flow", "show", name])[0].source;
const steps = (name) => site.command(["flow", "edit", site.write("read.yaml", saved(name))])[0].document.nodes;

/** The editor on a new flow, with `greet` chosen. */
async function open(name) {
  store(name, FLOW);
  const page = await site.open(`flows/${name}`);
  await node(page, "greet").click();
  return page;
}

async function save(page, version) {
  await press(page, "Save");
  await page.getByText(`Saved as version ${version}.`).waitFor();
}

async function addAfter(page, id, title) {
  await node(page, id).locator(".node-port").click();
  await page.getByRole("dialog").getByText(title, { exact: true }).click();
}

/** Has `handle` stand between the page and the daemon for one command, until the function that it gives is called. */
async function intercept(page, command, handle) {
  let isOn = true;
  await page.route("**/api/command", (route) =>
    isOn && route.request().postDataJSON().command.startsWith(command) ? handle(route) : route.continue(),
  );
  return () => (isOn = false);
}

/** Holds each edit until the function that it gives is called. */
async function holdEdits(page) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await intercept(page, "flow edit", (route) => released.then(() => route.continue()));
  return release;
}

test("each step of the palette, untouched, is an error on that step or runs", async () => {
  const page = await open("palette");
  await press(page, "Add step");
  const titles = await page.locator(".palette strong").allTextContents();
  await press(page, "Cancel");
  const sound = [];
  for (const title of titles) {
    await addAfter(page, "greet", title);
    const added = page.locator('.node.selected:not([data-id="greet"])');
    await added.waitFor();
    if (!(await page.locator(".inspector .fault.bad").count())) {
      sound.push(title);
      await press(page, "YAML");
      const file = site.write("tried.yaml", await page.getByRole("textbox", { name: "YAML" }).inputValue());
      const [call] = site.command(["flow", "try", file]);
      assert.deepEqual(call.faults ?? [], [], title);
      assert(call.path.includes(await added.getAttribute("data-id")), title);
      await press(page, "Edit");
    }
    await page.getByTitle("Undo").click();
    await added.waitFor({ state: "detached" });
  }
  const ready = ["Say", "Ask", "Take a message", "Find a person", "Answer from knowledge", "Converse"];
  assert.deepEqual(sound, [...ready, "Branch", "Hang up", "Record", "Staff menu"]);

  await addAfter(page, "greet", "Look up");
  await press(page, "Save");
  await page.getByText("It cannot be saved").waitFor();
  assert.equal(saved("palette"), FLOW);
});

test("what is typed while a rename is on its way goes to the renamed step", async () => {
  const page = await open("renaming");
  const release = await holdEdits(page);
  await page.getByLabel("Step name").fill("welcome");
  await text(page).click();
  await page.keyboard.press("Control+a");
  await page.keyboard.type("Good ");
  release();
  await node(page, "welcome").waitFor();
  await page.keyboard.type("morning.");
  await save(page, 2);
  assert.equal(saved("renaming"), FLOW.replaceAll("greet", "welcome").replace("Hello.", '"Good morning."'));
});

test("typing follows the chosen step while changes wait, and undoes none of them", async () => {
  const page = await open("slow");
  const release = await holdEdits(page);
  await node(page, "hours").click();
  await page.getByLabel("Step name").fill("times");
  await node(page, "greet").click();
  await text(page).fill("Hi.");
  await node(page, "hours").click();
  await text(page).fill("Until six.");
  await node(page, "greet").click();
  assert.equal(await text(page).inputValue(), "Hi.");
  await page.getByText("Unsaved", { exact: true }).waitFor();
  release();
  await save(page, 2);
  assert.deepEqual(steps("slow"), {
    greet: { say: "Hi.", next: "times" },
    times: { say: "Until six.", next: "end" },
    end: { hangup: "Bye." },
  });

  await page.getByLabel("Step name").fill("first");
  await page.keyboard.press("Control+s");
  await page.getByText("Saved as version 3.").waitFor();
  assert.equal(steps("slow").first.say, "Hi.");
});

test("typing outlasts a lost network, a failing daemon and an ended session", async () => {
  const page = await open("blip");
  const failures = [(route) => route.abort(), (route) => route.fulfill({ status: 503 })];
  for (const [at, fail] of failures.entries()) {
    const mend = await intercept(page, "flow", fail);
    await text(page).fill(`Try ${at}.`);
    await page.getByText("will be tried again").waitFor();
    await press(page, "Save");
    await page.locator(".toast.bad", { hasText: "kept in this page" }).getByLabel("Dismiss").click();
    assert.equal(await text(page).inputValue(), `Try ${at}.`);
    mend();
    await save(page, at + 2);
    assert.equal(steps("blip").greet.say, `Try ${at}.`);
  }
  const release = await holdEdits(page);
  await text(page).fill("Still here.");
  await page.evaluate(async () => (await import("./lib/api.js")).send("DELETE", "session"));
  release();
  await page.getByRole("dialog").getByLabel("Password").fill(PASSWORD);
  await press(page, "Log in");
  await save(page, 4);
  assert.equal(steps("blip").greet.say, "Still here.");
});

test("a save whose reply is lost is not called saved, and is no conflict later", async () => {
  const page = await open("lost");
  await text(page).fill("One.");
  const mend = await intercept(page, "flow save", async (route) => (await route.fetch(), route.abort()));
  await press(page, "Save");
  await page.getByText("may not have been saved").waitFor();
  await page.getByText("Unsaved", { exact: true }).waitFor();
  mend();
  await text(page).fill("Two.");
  await save(page, 3);
  assert.equal(steps("lost").greet.say, "Two.");
});

test("two administrators each add a Say, and both steps stay in their places", async () => {
  const pages = [await open("both"), await site.open("flows/both")];
  for (const [at, page] of pages.entries()) {
    await node(page, ["greet", "hours"][at]).click();
    await addAfter(page, ["greet", "hours"][at], "Say");
    await text(page).fill(`From ${at}.`);
    await node(page, "end").click();
    await page.getByLabel("Say", { exact: true }).fill(`Bye from ${at}.`);
  }
  await save(pages[0], 2);
  await press(pages[1], "Save");
  await press(pages[1], "Merge with mine");
  await pages[1].getByText("You both changed the step “end” › hangup").waitFor();
  await pages[1].getByLabel("Theirs: Bye from 0.").check();
  await press(pages[1], "Merge");
  await pages[1].getByText("Merged.").waitFor();
  await save(pages[1], 3);
  const [call] = site.command(["flow", "try", site.write("tried.yaml", saved("both"))]);
  assert.equal(call.turns[0].said, "Hello.\nFrom 0.\nWe are open.\nFrom 1.\nBye from 0.");
});

test("the editor of a flow that is renamed, replaced or deleted is told, and loses nothing", async () => {
  const page = await open("moved");
  const mergeAfter = async (told, version) => {
    await press(page, "Save");
    await page.getByText(told).waitFor();
    await press(page, "Merge with mine");
    await page.getByText(`Merged.`).last().waitFor();
    await until(async () => !(await page.getByRole("button", { name: "Save", exact: true }).getAttribute("aria-busy")));
    await save(page, version);
  };
  await text(page).fill("One.");
  site.command(["flow", "rename", "moved", "front"]);
  await mergeAfter("renamed to “front”", 2);
  assert.deepEqual([steps("front").greet.say, site.command(["flow", "list", "moved"])], ["One.", []]);

  await text(page).fill("Two.");
  const remade = saved("front").replace("Bye.", "Farewell.");
  site.command(["flow", "delete", "front"]);
  for (const source of [FLOW, remade]) store("front", source);
  await mergeAfter("another has been made with its name", 5);
  assert.equal(saved("front"), remade.replace("One.", "Two."));

  await text(page).fill("Three.");
  site.command(["flow", "delete", "front"]);
  await press(page, "Save");
  await page.getByText("answers no calls until").waitFor();
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await page.getByText("Saved as version 6.").waitFor();

  await text(page).fill("Four.");
  await page.getByTitle("Rename", { exact: true }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("back");
  await press(page, "Rename");
  await page.getByRole("heading", { name: "back" }).waitFor();
  await save(page, 7);
  assert.equal(steps("back").greet.say, "Four.");
});

test("rolling back asks about knowledge, and keeps what was added since", async () => {
  store("facts", FLOW);
  store("facts", FLOW.replace("Hello.", "Hi."));
  site.command(["knowledge", "add", "facts", "--file", site.write("prices.txt", "A visit costs forty pounds.")]);
  const page = await site.open("flows/facts");
  await press(page, "Versions");
  await page.getByText("Version 1").click();
  await press(page, "Roll back to this");
  await page.getByLabel("Use only its knowledge").check();
  await page.getByText("is removed: prices.txt").waitFor();
  await page.getByLabel("keep what has been added").check();
  await press(page, "Roll back");
  await page.getByText("Version 1 is back").waitFor();
  assert.equal(steps("facts").greet.say, "Hello.");
  assert.equal(site.command(["knowledge", "list", "facts"])[0].file, "prices.txt");
});
