// Saving a draft, also when someone else has saved first, and taking it in and out of files.

import { fileFrom, run } from "../lib/api.js";
import { ask, dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input } from "../lib/form.js";
import { when } from "../lib/format.js";
import { button, save as download } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { asFile } from "./draft.js";
import { diff } from "./versions.js";

/** @import { Draft } from "./draft.js" */
/** @import { Path } from "./types.js" */

/** The latest version, or null if no flow has the name. @param {string} name */
export async function latest(name) {
  const listed = await run("flow list", [name], { "per-page": 1000 });
  return listed.some((flow) => flow.name === name) ? (await run("flow show", [name]))[0] : null;
}

/** @param {Draft} draft @param {string} name @param {number} base */
async function store(draft, name, base) {
  const sent = draft.source;
  const { version } = (await run("flow save", [asFile(sent)], { name, base }, draft.files)).at(-1);
  await adopt(draft, name, version, sent);
  toast(`Saved as version ${version}.`);
}

/** @param {Draft} draft @param {string} name @param {number} version @param {string} sent */
async function adopt(draft, name, version, sent) {
  const [saved] = await run("flow show", [name], { version });
  Object.assign(draft, { name, saved, files: [] });
  remember(link(["flows", name]));
  if (draft.source === sent && sent !== saved.source && !draft.isBusy) await draft.write(saved.source);
  else draft.tell(draft);
}

/** @param {Draft} draft */
export async function save(draft) {
  await draft.settled();
  const named = String(draft.reading.document?.name ?? "").trim();
  if (named && named !== draft.name && !(await rename(draft, named))) return;
  const sent = draft.source;
  try {
    await store(draft, draft.name, draft.saved.version);
  } catch (error) {
    const now = await latest(draft.name);
    if ((now?.version ?? 0) === draft.saved.version) throw error;
    if (now?.source !== sent) return now && draft.saved.version ? conflict(draft, now) : saveCopy(draft, now);
    // It was saved after all, but the daemon has a complaint, or its reply was lost.
    await adopt(draft, draft.name, now.version, sent);
    throw error;
  }
}

/** @param {Draft} draft @param {unknown} exists Whether a flow still has the draft's name. */
function saveCopy(draft, exists) {
  let made = "";
  /** @param {Record<string, string>} values */
  const submit = async (values) => {
    const name = values.name.trim();
    // A copy of the saved flow brings its knowledge files.
    if (exists && draft.saved.version && made !== name)
      made = (await run("flow duplicate", [draft.name, name]))[0].name;
    await store(draft, name, made ? 1 : 0);
  };
  const why = !exists
    ? "This flow has been renamed or deleted since you opened it."
    : !draft.saved.version && "Another flow now has this name.";
  return ask(
    { title: "Save as a new flow", action: "Save", submit },
    why && h("p", {}, why),
    input("Name", "name", { required: true, value: exists ? `${draft.name} copy` : draft.name }),
  );
}

/** @param {Draft} draft @param {{ version: number, source: string, saved_at: string }} theirs */
async function conflict(draft, theirs) {
  const changes = await diff(draft.name, draft.saved.version, theirs.version);
  /** @type {(() => unknown) | undefined} */
  let chosen;
  await dialog(
    "Someone else has saved this flow",
    (close) => {
      const choose = (/** @type {() => unknown} */ work) => () => ((chosen = work), close());
      const said = `Version ${theirs.version} was saved while you were editing (${when(theirs.saved_at)}). Yours is not saved yet. They changed this:`;
      const actions = [
        button(
          "Merge with mine",
          choose(() => merge(draft)),
          { kind: "primary" },
        ),
        button(
          "Save mine as a copy",
          choose(() => saveCopy(draft, true)),
        ),
        button("Cancel", close),
      ];
      return h("div", { class: "form" }, h("p", {}, said), changes, h("div", { class: "actions" }, actions));
    },
    { wide: true },
  );
  await chosen?.();
}

/** @param {Draft} draft */
async function merge(draft) {
  const [{ source, version, clashes }] = await run("flow merge", [asFile(draft.source)], {
    name: draft.name,
    base: draft.saved.version,
  });
  const all = /** @type {{ path: Path, mine?: unknown, theirs?: unknown }[]} */ (clashes);
  const shown = (/** @type {unknown} */ value) =>
    value === undefined ? "(removed)" : typeof value === "string" ? value : JSON.stringify(value);
  const sides = all.map((clash, at) => {
    const side = (/** @type {"mine" | "theirs"} */ whose) =>
      h(
        "label",
        { class: "checkbox" },
        h("input", { type: "radio", name: at, value: whose, required: true }),
        h("span", {}, h("strong", {}, whose === "mine" ? "Mine: " : "Theirs: "), shown(clash[whose])),
      );
    return h(
      "fieldset",
      { class: "form" },
      h("legend", {}, clash.path.slice(Number(clash.path[0] === "nodes")).join(" › ")),
      side("mine"),
      side("theirs"),
    );
  });
  /** @type {Record<string, string>} */
  let taken = {};
  const lead = h("p", {}, `The rest merges by itself. Theirs also stays in version ${version}.`);
  if (
    all.length &&
    !(await ask(
      { title: "You both changed these", action: "Merge", submit: (values) => (taken = values), wide: true },
      lead,
      sides,
    ))
  )
    return;
  const edits = all
    .filter((_, at) => taken[at] === "theirs")
    .map(({ path, theirs }) => (theirs === undefined ? { do: "remove", path } : { do: "set", path, value: theirs }));
  const [saved] = await run("flow show", [draft.name], { version });
  await draft.write(source);
  await draft.change(edits);
  // Undoing past this point would drop their work unawares.
  Object.assign(draft, { saved, past: [], future: [] });
  draft.tell();
  toast("Merged. Look it over, then save.");
}

/** Asks for a new name. True once the flow has it. @param {Draft} draft @param {string} [value] */
export function rename(draft, value = draft.name) {
  /** @param {Record<string, string>} values */
  const submit = async (values) => {
    const [name, was] = [values.name.trim(), draft.saved.version];
    if (was && name !== draft.name) {
      const before = await latest(draft.name);
      const [{ version }] = await run("flow rename", [draft.name, name]);
      if (before?.version === was) [draft.saved] = await run("flow show", [name], { version });
    }
    const isClean =
      was &&
      draft.saved.version !== was &&
      draft.source === (await run("flow show", [name], { version: was }))[0].source;
    draft.name = name;
    remember(link(["flows", name], { new: was ? null : 1 }));
    if (isClean) await draft.write(draft.saved.source);
    else
      await draft.change(() =>
        draft.reading.document?.name == null ? [] : [{ do: "set", path: ["name"], value: name }],
      );
  };
  return ask({ title: "Rename the flow", action: "Rename", submit }, nameField(value));
}

/** @param {string} value */
export const nameField = (value) =>
  input("Name", "name", { required: true, maxlength: 100, value, hint: "Routes, and flows that name it, follow." });

/** Downloads the draft, and the knowledge files that go beside it. @param {Draft} draft */
export async function exportFlow(draft) {
  await draft.settled();
  download(new File([draft.source], `${draft.name}.yaml`));
  for (const item of draft.saved.version ? await run("knowledge list", [draft.name]) : []) {
    if (item.file) await exportFile(draft.name, item);
  }
}

/** @param {string} flow @param {{ file: string, number: number }} item */
export async function exportFile(flow, { file, number }) {
  const name = String(file.split("/").at(-1));
  download(await fileFrom(name, "knowledge export", [flow, number, name]));
}

/**
 * Asks for a flow's file, with any knowledge files. Gives null if the user thinks better of it.
 * @returns {Promise<{ stem: string, source: string, files: File[] } | null>}
 */
export async function chooseImport() {
  let chosen = null;
  const hint = "A .yaml or .json file, and any knowledge files that it names. Nothing changes until you save.";
  const field = input("Files", "files", { type: "file", multiple: true, required: true, hint });
  const submit = async () => {
    const all = [...(field.querySelector("input")?.files ?? [])];
    const flows = all.filter((file) => /\.(ya?ml|json)$/i.test(file.name));
    if (flows.length !== 1) throw new Error("Choose one .yaml or .json file.");
    const [{ source }] = await run("flow edit", [flows[0]]);
    chosen = { stem: flows[0].name.replace(/\.\w+$/, ""), source, files: all.filter((file) => file !== flows[0]) };
  };
  await ask({ title: "Import a flow", action: "Import", submit }, field);
  return chosen;
}

/** What the flow list has imported, on its way to the editor. @type {Map<string, { source: string, files: File[] }>} */
export const imported = new Map();
