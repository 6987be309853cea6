// Saving a draft, also when someone else has saved first, and taking it in and out of files.

import { fileFrom, run } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input } from "../lib/form.js";
import { save as download } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { messageOf, toast } from "../lib/toast.js";
import { tellUnread } from "../pages/delivery.js";
import { askAboutConflict, merge, since, sinceWords } from "./conflicts.js";
import { asFile, isRefusal } from "./reader.js";

/** @import { Since } from "./conflicts.js" */
/** @import { Draft } from "./draft.js" */

/** The latest version, or null if no flow has the name. @param {string} name */
export async function latest(name) {
  const listed = await run("flow list", [name], { "per-page": 1000 });
  return listed.some((flow) => flow.name === name) ? (await run("flow show", [name]))[0] : null;
}

/** @param {Draft} draft */
const hasErrors = (draft) => draft.reading.faults.some((fault) => fault.severity === "error");

/** @param {Draft} draft @param {string} name @param {number} base @param {string} [lender] Has its knowledge files. */
async function store(draft, name, base, lender) {
  const [sent, files] = [draft.source, draft.files];
  let saved;
  try {
    const items = await run("flow save", [asFile(sent)], { name, base, "files-from": lender }, files);
    const { version } = items.at(-1);
    if (files.length) void tellUnread(items.flatMap((item) => item.unread ?? []));
    [saved] = await run("flow show", [name], { version });
  } catch (error) {
    // A refusal may also come after the save, from a daemon that cannot use it.
    draft.unconfirmed = sent;
    if (isRefusal(error)) throw error;
    throw new Error(`${messageOf(error)} It may not have been saved, so save again.`, { cause: error });
  }
  Object.assign(draft, { name, saved, unconfirmed: null, files: draft.files === files ? [] : draft.files });
  remember(link(["flows", name]));
  if (draft.source === sent && sent !== saved.source && !draft.isBusy) await draft.write(saved.source);
  else draft.tell(draft);
  toast(`Saved as version ${saved.version}.${draft.isUnsaved ? " What you have changed since is not saved yet." : ""}`);
}

/**
 * What someone else has done to the flow, if anything. A save of this draft's own, whose reply was lost, is taken in.
 * @param {Draft} draft
 * @returns {Promise<Since | undefined>}
 */
async function othersChange(draft) {
  /** @type {Since} */
  const found = draft.saved.version ? await since(draft) : { change: "saved", latest: await latest(draft.name) };
  if (found.change === "none" || (found.change === "saved" && !found.latest)) return;
  if (found.change !== "saved") return found;
  const [theirs] = await run("flow show", [draft.name], { version: found.latest.version });
  if (![draft.unconfirmed, draft.source].includes(theirs.source)) return found;
  draft.saved = theirs;
  draft.tell(draft);
}

/** @param {Draft} draft @param {Since} found */
async function resolve(draft, found) {
  const chosen = draft.saved.version && found.latest ? await askAboutConflict(draft, found) : "copy";
  if (chosen === "copy") await saveCopy(draft, found);
  if (chosen === "merge" && (await merge(draft))) toast("Merged. Look it over, then save.");
}

/** False if it has errors that must be mended first. @param {Draft} draft */
export async function save(draft) {
  await draft.ready();
  if (!draft.reading.outline) return false;
  // Merging comes first, since it may be what mends an error.
  let found = await othersChange(draft);
  if (!found) {
    if (hasErrors(draft)) draft.recheck();
    await draft.ready();
    if (hasErrors(draft)) return false;
    const named = String(draft.reading.document?.name ?? "").trim();
    if (named && named !== draft.name && !(await rename(draft, named))) return true;
    try {
      await store(draft, draft.name, draft.saved.version);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      draft.recheck();
      await draft.ready();
      if (!(found = await othersChange(draft)) && hasErrors(draft)) return false;
      if (!found) throw error;
    }
  }
  if (found) await resolve(draft, found);
  return true;
}

/** @param {Draft} draft @param {Since} found */
function saveCopy(draft, found) {
  const lender = draft.saved.version ? found.latest?.name : undefined;
  const why = draft.saved.version ? sinceWords(found) : "Another flow now has this name.";
  /** @param {Record<string, string>} values */
  const submit = (values) => store(draft, values.name.trim(), 0, lender);
  return ask(
    { title: "Save as a new flow", action: "Save", submit },
    h("p", {}, why, " A new flow answers no calls until you choose it under Routing."),
    input("Name", "name", { required: true, value: found.latest ? `${draft.name} copy` : draft.name }),
  );
}

/** Asks for a new name. True once the flow has it. @param {Draft} draft @param {string} [value] */
export function rename(draft, value = draft.name) {
  /** @param {Record<string, string>} values */
  const submit = async (values) => {
    const name = values.name.trim();
    await draft.ready();
    if (!draft.reading.outline) throw new Error("The YAML has a fault. Mend it first.");
    const isMoving = draft.saved.version > 0 && name !== draft.name;
    if (isMoving) {
      const found = await othersChange(draft);
      if (found) throw new Error(`${sinceWords(found)} Press Save to settle that first.`);
      await run("flow rename", [draft.name, name]);
    }
    if (draft.reading.document.name != null) await draft.change([{ do: "set", path: ["name"], value: name }]);
    // The rename may have made a version, in which the flow's own name is changed wherever it stands.
    if (isMoving) {
      if (!(await merge(draft))) throw new Error("It is renamed. Press Save to merge your changes with it.");
      return;
    }
    draft.name = name;
    remember(link(["flows", name], { new: draft.saved.version ? null : 1 }));
    draft.tell(draft);
  };
  return ask({ title: "Rename the flow", action: "Rename", submit }, nameField(value));
}

/** @param {string} value */
export const nameField = (value) =>
  input("Name", "name", { required: true, maxlength: 100, value, hint: "Routes, and flows that name it, follow." });

/** Downloads the draft, and the knowledge files that go beside it. @param {Draft} draft */
export async function exportFlow(draft) {
  await draft.ready();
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
