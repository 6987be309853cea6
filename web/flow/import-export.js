// Downloads a flow with its knowledge files, and asks for one to import.

import { fileFrom, run, runOne } from "../lib/commands.js";
import { ask } from "../lib/dialog.js";
import { input } from "../lib/form.js";
import { save as download } from "../lib/parts.js";

/** Downloads the draft, and the knowledge files that go beside it. @param {import("./draft.js").Draft} draft */
export async function exportFlow(draft) {
  await draft.ready();
  download(new File([draft.source], `${draft.name}.yaml`));
  for (const item of draft.saved.version ? await run("knowledge list", { flow: draft.name }) : []) {
    if ("file" in item) await exportFile(draft.name, item);
  }
}

/** @param {string} flow @param {{ file: string, number: number }} item */
export async function exportFile(flow, { file, number }) {
  const name = String(file.split("/").at(-1));
  download(await fileFrom(name, "knowledge export", { flow, number, out: name }));
}

/**
 * Asks for a flow's file, with any knowledge files. Gives null if the user cancels.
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
    const { source } = await runOne("flow edit", { file: flows[0] });
    chosen = { stem: flows[0].name.replace(/\.\w+$/, ""), source, files: all.filter((file) => file !== flows[0]) };
  };
  await ask({ title: "Import a flow", action: "Import", submit }, field);
  return chosen;
}

/** What the flow list has imported, on its way to the editor. @type {Map<string, { source: string, files: File[] }>} */
export const imported = new Map();
