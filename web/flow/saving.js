// Saves and renames the draft, also when someone else has changed the flow first.

import { run, runOne } from "../lib/commands.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input } from "../lib/form.js";
import { link, remember } from "../lib/router.js";
import { messageOf, toast } from "../lib/toast.js";
import { askMergeOrCopy, merge, changeSince, describeChange } from "./conflicts.js";
import { isError } from "./faults.js";
import { tellUnread } from "./knowledge-warnings.js";
import { asFile, isRefusal } from "./parse.js";

/** @import { FlowChange } from "../lib/command-types.js" */
/** @import { Draft } from "./draft.js" */

/** The latest version, or null if no flow has the name. @param {string} name */
export async function latest(name) {
  const listed = await run("flow list", { search: name, per_page: 1000 });
  return listed.some((flow) => flow.name === name) ? runOne("flow show", { name }) : null;
}

/** @param {Draft} draft */
const hasErrors = (draft) => draft.parsed.faults.some(isError);

/** @param {Draft} draft @param {string} name @param {number} base @param {string} [filesFrom] The flow to take knowledge files from. */
async function saveAs(draft, name, base, filesFrom) {
  const [sent, files] = [draft.source, draft.files];
  let saved;
  try {
    const items = await run("flow save", { file: asFile(sent), name, base, files_from: filesFrom }, files);
    if (files.length) void tellUnread(items.flatMap((item) => ("unread" in item ? item.unread : [])));
    saved = await runOne("flow show", { name, version: items.findLast((item) => "version" in item)?.version });
  } catch (error) {
    // A refusal may also come after the save, from a daemon that cannot use it.
    draft.unconfirmedSource = sent;
    if (isRefusal(error)) throw error;
    throw new Error(`${messageOf(error)} It may not have been saved, so save again.`, { cause: error });
  }
  Object.assign(draft, { name, saved, unconfirmedSource: null, files: draft.files === files ? [] : draft.files });
  remember(link(["flows", name]));
  if (draft.source === sent && sent !== saved.source && !draft.isBusy) await draft.write(saved.source);
  else draft.notify(draft);
  toast(`Saved as version ${saved.version}.${draft.isUnsaved ? " What you have changed since is not saved yet." : ""}`);
}

/**
 * What someone else has done to the flow, if anything. The draft's own save, whose reply was lost, becomes its base.
 * @param {Draft} draft
 * @returns {Promise<FlowChange | undefined>}
 */
async function othersChange(draft) {
  /** @type {FlowChange} */
  const found = draft.saved.version ? await changeSince(draft) : { change: "saved", latest: await latest(draft.name) };
  if (found.change === "none" || (found.change === "saved" && !found.latest)) return;
  if (found.change !== "saved") return found;
  const theirs = await runOne("flow show", { name: draft.name, version: found.latest?.version });
  if (![draft.unconfirmedSource, draft.source].includes(theirs.source)) return found;
  draft.saved = theirs;
  draft.notify(draft);
}

/** @param {Draft} draft @param {FlowChange} found */
async function resolveConflict(draft, found) {
  const chosen = draft.saved.version && found.latest ? await askMergeOrCopy(draft, found) : "copy";
  if (chosen === "copy") await saveCopy(draft, found);
  if (chosen === "merge" && (await merge(draft))) toast("Merged. Look it over, then save.");
}

/** False if it has errors that must be mended first. @param {Draft} draft */
export async function save(draft) {
  await draft.ready();
  if (!draft.parsed.outline) return false;
  // Merging comes first, since it may be what mends an error.
  let found = await othersChange(draft);
  if (!found) {
    if (hasErrors(draft)) draft.recheck();
    await draft.ready();
    if (hasErrors(draft)) return false;
    const named = String(draft.document.name ?? "").trim();
    if (named && named !== draft.name && !(await rename(draft, named))) return true;
    try {
      await saveAs(draft, draft.name, draft.saved.version);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      draft.recheck();
      await draft.ready();
      if (!(found = await othersChange(draft)) && hasErrors(draft)) return false;
      if (!found) throw error;
    }
  }
  if (found) await resolveConflict(draft, found);
  return true;
}

/** @param {Draft} draft @param {FlowChange} found */
function saveCopy(draft, found) {
  const filesFrom = draft.saved.version ? found.latest?.name : undefined;
  const why = draft.saved.version ? describeChange(found) : "Another flow now has this name.";
  /** @param {Record<string, string>} values */
  const submit = (values) => saveAs(draft, values.name.trim(), 0, filesFrom);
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
    if (!draft.parsed.outline) throw new Error("The YAML has a fault. Mend it first.");
    const isMoving = draft.saved.version > 0 && name !== draft.name;
    if (isMoving) {
      const found = await othersChange(draft);
      if (found) throw new Error(`${describeChange(found)} Press Save to settle that first.`);
      await run("flow rename", { name: draft.name, new_name: name });
    }
    if (draft.document.name != null) await draft.change([{ do: "set", path: ["name"], value: name }]);
    // The rename may have made a version, in which the flow's own name is changed wherever it stands.
    if (isMoving) {
      if (!(await merge(draft))) throw new Error("It is renamed. Press Save to merge your changes with it.");
      return;
    }
    draft.name = name;
    remember(link(["flows", name], { new: draft.saved.version ? null : 1 }));
    draft.notify(draft);
  };
  return ask({ title: "Rename the flow", action: "Rename", submit }, nameField(value));
}

/** @param {string} value */
export const nameField = (value) =>
  input("Name", "name", { required: true, maxlength: 100, value, hint: "Routes, and flows that name it, follow." });
