// The Settings page, with the console's certificate, a test notice and the doctor's check.

import { run, runFully, runOne } from "../lib/commands.js";
import { ask, confirm, tell } from "../lib/dialog.js";
import { fill, h, newId } from "../lib/dom.js";
import { form, input } from "../lib/form.js";
import { sentence } from "../lib/format.js";
import { refresh } from "../lib/live.js";
import { badge, button, facts, heading, region, table } from "../lib/parts.js";
import { messageOf, toast, toastError } from "../lib/toast.js";
import { linesCard } from "./lines.js";
import { SECTIONS } from "./setting-names.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { SettingLabel } from "./setting-names.js" */

/** The hours have their own page, and a model is a file on the box. */
const ELSEWHERE = /^(site\.hours|models\.)/;
const SHOWN_OPEN = 2;

/** @param {import("../lib/router.js").Page} page */
export default async function settings({ guard, signal }) {
  const [listed, connections, certificateFacts] = await Promise.all([
    run("settings list"),
    run("connections list"),
    region(certificate),
  ]);
  /** @type {Map<string, unknown>} */
  const values = new Map(listed.filter(([key]) => !ELSEWHERE.test(key)));
  const others = [...values.keys()].filter((key) => !Object.values(SECTIONS).some((section) => key in section));
  const sections = Object.entries({
    ...SECTIONS,
    Other: Object.fromEntries(others.map((key) => [key, { label: key }])),
  })
    .map(([title, section]) => ({
      title,
      rows: Object.entries(section)
        .filter(([key]) => values.has(key))
        .map(([key, about]) => setting(key, about, values.get(key), connections)),
    }))
    .filter(({ rows }) => rows.length);
  guard(() => sections.some(({ rows }) => rows.some((row) => row.isChanged())));

  /** @type {Record<string, HTMLElement>} */
  const beside = { "Telling staff": button("Send a test notice", testNotice) };
  const cards = sections.map(({ title, rows }, index) => {
    const submit = () => (title === "This console" ? saveConsole(rows) : saveAll(rows));
    const body = form(
      { action: "Save", submit, beside: beside[title] },
      rows.map((row) => row.element),
    );
    return h(
      "details",
      { class: "card section", open: index < SHOWN_OPEN },
      h("summary", {}, h("h2", {}, title)),
      body,
      title === "This console" && certificateFacts.element,
    );
  });
  return [
    heading("Settings", null, button("Check the box", checkUp)),
    linesCard(signal, { canAdd: true, canRemove: true }),
    cards,
  ];
}

/**
 * @param {string} key
 * @param {SettingLabel} about
 * @param {any} value
 * @param {import("./setting-names.js").Connection[]} connections
 */
function setting(key, { label, hint, choices }, value, connections) {
  const [id, hintId, isList] = [newId(), newId(), Array.isArray(value)];
  const isMap = !isList && value != null && typeof value === "object";
  const attributes = { id, "aria-describedby": hint && hintId };
  const text = isList
    ? value.join("\n")
    : isMap
      ? Object.entries(value)
          .map((pair) => pair.join(": "))
          .join("\n")
      : String(value ?? "");
  /** @type {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} */
  let control;
  if (typeof value === "boolean") {
    control = h("input", { type: "checkbox", checked: value, ...attributes });
  } else if (choices) {
    const all = new Map(choices(connections));
    control = h(
      "select",
      { value: text, ...attributes },
      [...all.set(text, all.get(text) ?? (key === "staff.via" ? `${text} (missing)` : text))].map(([value, words]) =>
        h("option", { value }, words),
      ),
    );
  } else if (isList || isMap) {
    control = h("textarea", { value: text, rows: Math.min(6, text.split("\n").length + 1), ...attributes });
  } else {
    control = h("input", { value: text, inputmode: typeof value === "number" && "numeric", ...attributes });
  }

  /** As `settings set` takes it. Empty stands for the default. */
  const written = () => {
    if (typeof value === "boolean" && "checked" in control) return String(control.checked);
    const items = control.value
      .split("\n")
      .map((item) => item.trim())
      .filter(Boolean);
    return isList ? JSON.stringify(items) : control.value.trim();
  };
  let saved = written();
  const save = async () => {
    const now = written();
    const saving = now ? runFully("settings set", { key, value: now }) : runFully("settings unset", { key });
    const { notes } = await saving.catch((error) => {
      control.focus();
      throw new Error(`${label}: ${messageOf(error).replace(`${key}: `, "")}`);
    });
    saved = now;
    return notes.at(0);
  };
  const element = h(
    "div",
    { class: "setting" },
    h("div", {}, h("label", { for: id }, label), hint && h("small", { id: hintId }, hint)),
    control,
  );
  return { key, element, written, save, isChanged: () => written() !== saved };
}

/** @param {ReturnType<typeof setting>[]} rows */
async function saveAll(rows) {
  // A setting that is saved and cannot work says so.
  let caveat;
  for (const row of rows) if (row.isChanged()) caveat = await row.save();
  if (caveat) toastError(caveat);
  else toast("Saved.");
  await refresh();
}

/**
 * The port and the network each move the console, after which this page cannot reach it.
 * @param {ReturnType<typeof setting>[]} rows
 */
async function saveConsole(rows) {
  const [lan, port] = ["web.lan", "web.port"].map((key) => rows.find((row) => row.key === key));
  const moves = rows.filter((row) => (row === lan || row === port) && row.isChanged());
  if (moves.length > 1) throw new Error("Change the port and the network one at a time.");
  await saveAll(rows.filter((row) => !moves.includes(row)));
  if (!moves.length) return;
  const [isLan, number] = [lan?.written() === "true", port?.written()];
  if (!number && port?.isChanged()) {
    return confirm(
      "Turn the console off?",
      "Only a command on the box can turn it on again.",
      "Turn it off",
      port.save,
    );
  }
  const address = `${isLan ? `https://${location.hostname}` : "http://localhost"}:${port?.isChanged() ? number : location.port}/`;
  const { fingerprint } = await runOne("web show");
  const advice = isLan
    ? [
        "Your browser will warn that it does not know the certificate. Go on if it shows this SHA-256 fingerprint: ",
        h("code", { class: "verbatim" }, fingerprint),
      ]
    : "It can be opened only on the box itself.";
  if (
    await ask(
      { title: "Move the console?", action: "Move it", submit: moves[0].save },
      h("p", {}, `Its address will be ${address}`),
      h("p", {}, advice),
    )
  ) {
    await tell("The console has moved", h("a", { href: address }, address));
  }
}

/** @param {() => Promise<void>} redraw */
async function certificate(redraw) {
  const { address, own_certificate, fingerprint } = await runOne("web show");
  const install = () =>
    ask(
      {
        title: "Use your own certificate",
        action: "Use it",
        submit: ({ chain, key }) => run("web certificate", { chain, key }),
      },
      input("Certificate", "chain", {
        type: "file",
        required: true,
        hint: "A PEM file, with any intermediates after it.",
      }),
      input("Private key", "key", { type: "file", required: true, hint: "A PEM file with no passphrase." }),
    );
  return [
    facts([
      ["Address", address],
      ["Certificate", own_certificate ? "Your own" : "Signed by the box itself"],
      ["Fingerprint", h("code", { class: "verbatim" }, fingerprint)],
    ]),
    h(
      "div",
      { class: "actions" },
      button("Use your own certificate", () => install().then(redraw)),
      own_certificate && button("Go back to the box’s own", () => run("web self-signed").then(redraw)),
    ),
  ];
}

/**
 * A dialog that says what it waits for, and then what came of it.
 * @param {string} title
 * @param {string} meanwhile
 * @param {Promise<Child>} result
 */
function report(title, meanwhile, result) {
  const words = h("div", { class: "form", role: "status" }, h("p", { class: "muted" }, meanwhile));
  result.catch((error) => h("p", { class: "problem" }, messageOf(error))).then((shown) => fill(words, shown));
  return tell(title, words);
}

function testNotice() {
  const result = runFully("notices test").then(({ items }) =>
    items[0].result.map((line) => h("p", {}, sentence(line))),
  );
  return report(
    "Test notice",
    "Sending, by the settings that are saved. If an extension rings, answer it and press 1.",
    result,
  );
}

function checkUp() {
  /** @type {Record<import("../lib/command-types.js").FindingLevel, [string, "good" | "warn" | "bad"]>} */
  const levels = { ok: ["Fine", "good"], warning: ["Warning", "warn"], fault: ["Fault", "bad"] };
  const result = runFully("doctor", { quick: true }).then(({ items }) =>
    table(items, {
      Check: (it) => [h("strong", {}, it.check), h("small", {}, it.text)],
      Result: (it) => badge(...levels[it.level]),
    }),
  );
  return report("The state of the box", "Checking. This can take half a minute.", result);
}
