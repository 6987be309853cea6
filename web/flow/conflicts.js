// Detects that someone else changed a flow while it was open here, and merges the draft with their version.

import { runOne } from "../lib/commands.js";
import { ask, dialog } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { checkbox } from "../lib/form.js";
import { when } from "../lib/format.js";
import { button } from "../lib/parts.js";
import { link, remember } from "../lib/router.js";
import { diff } from "./diff.js";
import { asFile, parseFlow } from "./parse.js";

/** @import { Draft } from "./draft.js" */
/** @import { Conflict, FlowChange } from "../lib/command-types.js" */

/** @param {Draft} draft One that has been saved. */
export const changeSince = (draft) => runOne("flow since", { name: draft.name, version: draft.saved.version });

/** @param {FlowChange} changeSince */
export const describeChange = ({ change, latest }) =>
  ({
    none: "",
    saved: `Version ${latest?.version} was saved while you were editing (${latest && when(latest.saved_at)}).`,
    renamed: `This flow was renamed to “${latest?.name}” while you were editing.`,
    replaced: "This flow was deleted while you were editing, and another has been made with its name.",
    deleted: "This flow was deleted while you were editing.",
  })[change];

/**
 * Asks what to do about another's version.
 * @param {Draft} draft
 * @param {FlowChange} changeSince
 * @returns {Promise<"merge" | "copy" | undefined>}
 */
export async function askMergeOrCopy(draft, changeSince) {
  const { change, latest } = changeSince;
  const isComparable = change !== "replaced" && latest && latest.version > draft.saved.version;
  const changes = isComparable && (await diff(latest.name, draft.saved.version, latest.version));
  /** @type {"merge" | "copy" | undefined} */
  let chosen;
  /** @param {() => void} close */
  const content = (close) =>
    h(
      "div",
      { class: "form" },
      h("p", {}, describeChange(changeSince), " Yours is not saved yet.", changes && " They changed this:"),
      changes,
      h(
        "div",
        { class: "actions" },
        button("Merge with mine", () => ((chosen = "merge"), close()), { kind: "primary" }),
        button("Save mine as a copy", () => ((chosen = "copy"), close())),
        button("Cancel", close),
      ),
    );
  await dialog(`Someone else has ${change} this flow`, content, { wide: true });
  return chosen;
}

/** Asks which side of each conflict to take, and notes it in `sides`. False if the user cancels. @param {Conflict[]} clashes @param {Map<string, string>} sides */
function askAboutConflicts(clashes, sides) {
  const fields = clashes.map((conflict, at) => {
    const side = (/** @type {"mine" | "theirs"} */ value, /** @type {string} */ whose) => {
      const label = h("span", {}, h("strong", {}, whose), conflict[value]);
      return checkbox(label, `clash${at}`, { type: "radio", value, required: true });
    };
    return h(
      "fieldset",
      { class: "form" },
      h("legend", {}, conflict.about),
      side("mine", "Mine: "),
      side("theirs", "Theirs: "),
    );
  });
  /** @param {Record<string, string>} values */
  const submit = (values) => clashes.forEach((conflict, at) => sides.set(conflict.id, values[`clash${at}`]));
  const lead = h("p", {}, "The rest merges by itself. Theirs also stays under Versions.");
  return ask({ title: "You both changed these", action: "Merge", submit, wide: true }, lead, fields);
}

/** Merges the flow's latest version into the draft. False if the user cancels. @param {Draft} draft */
export async function merge(draft) {
  /** @type {Map<string, string>} */
  const sides = new Map();
  let askedAbout = 0;
  // An answer can bring up another conflict, and either side can change meanwhile.
  for (;;) {
    await draft.ready();
    const from = draft.source;
    const { source, name, version, clashes } = await runOne("flow merge", {
      file: asFile(from),
      name: draft.name,
      base: draft.saved.version,
      base_file: new File([draft.saved.source], "base.yaml"),
      theirs: [...sides].filter(([, side]) => side === "theirs").map(([id]) => id),
    });
    const open = clashes.filter((conflict) => !sides.has(conflict.id));
    if (sides.size && askedAbout !== version) {
      sides.clear();
    } else if (open.length) {
      askedAbout = version;
      if (!(await askAboutConflicts(open, sides))) return false;
    } else {
      const [saved, merged] = await Promise.all([runOne("flow show", { name, version }), parseFlow(source)]);
      if (draft.rebase(from, merged, saved)) return (remember(link(["flows", name])), true);
    }
  }
}
