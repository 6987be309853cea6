// The Directory page: add, edit, remove, import and export people, and set their PINs.

import { fileFrom, run, runFully } from "../lib/commands.js";
import { ask, confirm, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input } from "../lib/form.js";
import { count } from "../lib/format.js";
import { pagedList } from "../lib/paged-list.js";
import { badge, banner, button, empty, exportButtons, heading, searchBox, table } from "../lib/parts.js";
import { toast } from "../lib/toast.js";
import { importNotes, PEOPLE_FILES } from "./import-notes.js";

/** @import { Values } from "../lib/form.js" */
/** @import { Person, PersonChange, Reply, Request } from "../lib/command-types.js" */
/** What a change did to the saved flows and tables. @typedef {{ [Key in keyof Pick<PersonChange, "flows" | "followed" | "mentions" | "tables">]?: string[] | null }} Effects */

const CHANGES_SHOWN = 200;
const CHANGES = /** @type {const} */ ({
  removed: ["Remove", "bad"],
  kept: ["Keep", "info"],
  changed: ["Change", "warn"],
  added: ["Add", "good"],
});

/** @param {import("../lib/router.js").Page} page */
export default async function directory({ user }) {
  const isAdmin = user.role === "admin";
  let search = "";
  /** @type {(people: Person[], redraw: () => Promise<void>) => HTMLElement} */
  const draw = (people, redraw) => {
    const small = { kind: "quiet small" };
    const rows = table(people, {
      Name: (it) => [
        h("strong", {}, it.name),
        it.roles.map((role) => [" ", badge(role, "info")]),
        h("small", {}, it.nicknames.join(", ")),
      ],
      Department: (it) => it.department && h("span", { class: "plain" }, it.department),
      Phone: (it) => it.extension ?? it.number,
      Email: (it) => it.email && h("span", { class: "plain muted" }, it.email),
      "": (it) => [
        button("Edit", () => edit(it).then(redraw), small),
        isAdmin && button("PIN", () => setPin(it), small),
        button("Remove", () => remove(it).then(redraw), small),
      ],
    });
    const none = search
      ? empty("search", "Nobody matches")
      : empty(
          "people",
          "Nobody is listed yet",
          "Add your colleagues, or import them from Excel, Outlook or your phone system, and callers can ask for them by name.",
        );
    return people.length ? rows : none;
  };
  const { element, redraw, restart } = await pagedList((limit) => run("directory list", { search, limit }), draw);
  /** @param {string} text */
  const show = (text) => {
    search = text;
    return restart();
  };
  const actions = [
    button("Import", () => importPeople().then(redraw), { icon: "upload" }),
    exportButtons("Export", "directory", (file) => fileFrom(file, "directory export", { file })),
    button("Add a person", () => edit().then(redraw), { kind: "primary", icon: "add" }),
  ];
  return [
    heading("Directory", "The people whom callers can ask for.", actions),
    h("div", { class: "toolbar" }, searchBox("Search the directory", "", show)),
    element,
  ];
}

/** @param {Person} [person] */
async function edit(person) {
  /** @type {Effects[]} */
  let changes = [];
  /** @param {Values} values */
  const submit = async ({ name, nicknames, department, roles, extension, number, email }) => {
    /** @satisfies {Required<Request<"directory add">>} */
    const fields = { name, nicknames: [nicknames], department, roles: [roles], extension, number, email };
    changes = await (person ? run("directory edit", { id: person.id, ...fields }) : run("directory add", fields));
  };
  /** @type {(label: string, name: keyof Person, attributes?: object) => HTMLElement} */
  const entry = (label, name, attributes) =>
    input(label, name, { value: [person?.[name] ?? []].flat().join(", "), ...attributes });
  await ask(
    { title: person ? `Edit ${person.name}` : "Add a person", action: "Save", submit },
    entry("Name", "name", { required: true }),
    entry("Also known as", "nicknames", { hint: "Nicknames, or the name spelt as it sounds, with commas between." }),
    h(
      "div",
      { class: "fields" },
      entry("Extension", "extension", { inputmode: "tel" }),
      entry("Or phone number", "number", { type: "tel" }),
    ),
    entry("Email", "email", {
      type: "email",
      hint: "Their messages are mailed here, if there is a mail server under Connections.",
    }),
    entry("Department", "department"),
    entry("Roles", "roles", { hint: "“operator” takes callers who press 0, and “on-call” takes urgent calls." }),
  );
  await showFlowEffects(changes);
}

/**
 * @param {Effects[]} changes
 * @param {keyof Effects} effect
 */
const flowsOf = (changes, effect) => [...new Set(changes.flatMap((it) => it[effect] ?? []))].join(", ");

/**
 * Says which flows were updated or broken by changes that are already made, if any.
 * @param {Effects[]} changes
 */
async function showFlowEffects(changes) {
  const [broken, followed, mentions, tables] = /** @type {const} */ (["flows", "followed", "mentions", "tables"]).map(
    (effect) => flowsOf(changes, effect),
  );
  if (!broken && !followed && !tables) return;
  await tell(
    broken || tables ? "Some flows need a change" : "The flows have followed",
    broken &&
      banner("bad", `These no longer reach the person they name, so an administrator should edit them: ${broken}.`),
    tables && banner("bad", `Flows take whom to reach from these tables, which still have the old name: ${tables}.`),
    followed && h("p", {}, `These have a new version with the new name: ${followed}.`),
    mentions && banner("warn", `These still have the old name in other text, such as what they say: ${mentions}.`),
  );
}

/** @param {Person} person */
async function remove({ id, name }) {
  /** @type {Effects[]} */
  let changes = [];
  const consequence =
    "Callers can no longer ask for them. Their log-in and PIN stop working, and their messages pass to someone else.";
  await confirm(
    `Remove ${name}?`,
    consequence,
    "Remove",
    async () => (changes = await run("directory remove", { id })),
  );
  await showFlowEffects(changes);
}

/** @param {Person} person */
async function setPin({ id, name }) {
  const currentPin = (await run("pins list")).find((it) => it.person === id);
  /** @param {Values} values */
  const submit = async ({ pin }) =>
    toast((await runFully("pins set", { person: `id:${id}`, pin_file: new Blob([pin]) })).notes[0]);
  await ask(
    { title: `A PIN for ${name}`, action: currentPin ? "Replace the PIN" : "Set the PIN", submit },
    h(
      "p",
      { class: "muted" },
      "With a PIN they can ring in to hear their messages, record a greeting, or close the office.",
    ),
    input("New PIN", "pin", {
      type: "password",
      inputmode: "numeric",
      autocomplete: "new-password",
      required: true,
      hint: "6 to 12 digits.",
    }),
    currentPin &&
      h(
        "div",
        { class: "actions" },
        currentPin.locked &&
          button("End the lock-out", () => run("pins unlock").then(() => toast("Every lock-out is ended."))),
        button(
          "Take their PIN away",
          () => run("pins remove", { person: `id:${id}` }).then(() => document.querySelector("dialog")?.close()),
          { kind: "danger" },
        ),
      ),
  );
}

async function importPeople() {
  /** @type {(apply: boolean) => Promise<Reply<"directory import">[]>} */
  let send;
  /** @type {Reply<"directory import">[]} */
  let items = [];
  const isFirst = !(await run("directory list", { limit: 1 })).length;
  const hint = "A spreadsheet, CSV or vCard file, with a name and an extension or number for each person.";
  /** @param {Values} values */
  const read = async ({ file, sheet }) => {
    send = (apply) => run("directory import", { file, sheet: sheet.trim() || null, apply });
    items = await send(false);
  };
  const chosen = await ask(
    { title: "Import the directory", action: isFirst ? "Import" : "See what would change", submit: read },
    input("File", "file", { type: "file", accept: PEOPLE_FILES, required: true, hint }),
    input("Sheet", "sheet", { hint: "Optional. Of a workbook, the first sheet that lists people is read." }),
  );
  if (!chosen) return;
  const changes = items.filter((item) => "change" in item);
  const notes = importNotes(items.filter((item) => "kind" in item));
  const applied = items.some((item) => "applied" in item && item.applied);
  if (applied || changes.every((it) => it.change === "kept")) {
    const kept = changes.map((it) => it.person.name).join(", ");
    return tell(
      applied ? "Imported" : "Nothing to change",
      h(
        "p",
        {},
        applied ? `${count(changes.length, "person", "people")} added.` : "The directory already matches the file.",
      ),
      !applied && kept && h("p", {}, `Not in the file, but kept for their role: ${kept}.`),
      notes,
    );
  }
  const kinds = /** @type {PersonChange["change"][]} */ (Object.keys(CHANGES))
    .map((kind) => ({ kind, all: changes.filter((it) => it.change === kind) }))
    .filter(({ kind, all }) => kind !== "kept" || all.length);
  const listed = kinds.flatMap(({ all }) => all.slice(0, CHANGES_SHOWN));
  const broken = flowsOf(changes, "flows");
  const submit = async () => (items = await send(true));
  const isDone = await ask(
    { title: "What would change", action: "Make these changes", submit, wide: true, danger: kinds[0].all.length > 0 },
    h(
      "p",
      {},
      kinds.map(({ kind, all }) => `${CHANGES[kind][0]} ${all.length}`).join(" · "),
      listed.length < changes.length && ` (the first ${CHANGES_SHOWN} of each are listed)`,
    ),
    broken && banner("bad", `These flows would no longer reach the person they name: ${broken}.`),
    h(
      "div",
      { class: "scroller", tabindex: 0 },
      table(listed, {
        Person: (it) => h("strong", {}, it.person.name),
        Change: (it) => badge(CHANGES[it.change][0], CHANGES[it.change][1]),
        Details: (it) =>
          h(
            "span",
            { class: "plain" },
            details(it),
            it.flows.length > 0 && h("small", {}, `Named in ${it.flows.join(", ")}`),
            it.tables.length > 0 && h("small", {}, `Named in the tables ${it.tables.join(", ")}`),
            it.followed.length > 0 && h("small", {}, `Flows that will follow: ${it.followed.join(", ")}`),
          ),
      }),
    ),
    notes,
  );
  if (!isDone) return;
  toast("The directory is up to date.");
  await showFlowEffects(items.filter((item) => "change" in item));
}

/** @param {PersonChange} change */
function details({ change, person, before }) {
  if (change === "removed") return "Not in the file. Loses any log-in and PIN.";
  if (change === "kept") return `Not in the file, but still needed as ${person.roles.join(", ")}.`;
  const fields = /** @type {const} */ (["name", "department", "extension", "number", "email", "nicknames", "roles"]);
  if (!before)
    return fields
      .slice(1)
      .flatMap((field) => person[field] ?? [])
      .join(", ");
  const changed = fields.filter((field) => String(before[field]) !== String(person[field]));
  return changed
    .map((field) => `${field}: ${String(before[field] ?? "") || "none"} → ${String(person[field] ?? "") || "none"}`)
    .join("; ");
}
