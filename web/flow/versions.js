// The editor's Versions panel: each saved version's diff, and rolling back to it.

import { run, runOne } from "../lib/commands.js";
import { ask } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { checkbox } from "../lib/form.js";
import { sentence, when } from "../lib/format.js";
import { badge, button, empty } from "../lib/parts.js";
import { attempt, toast } from "../lib/toast.js";
import { changeSince, describeChange } from "./conflicts.js";
import { diff, diffView } from "./diff.js";
import { faultList, faultPosition, isError } from "./faults.js";

/** @import { Request, RestoreReply } from "../lib/command-types.js" */
/** @typedef {Extract<RestoreReply, { diff: string }>} RestorePlan */
/** @typedef {NonNullable<Request<"flow restore">["knowledge"]>} KeptKnowledge */

const PAGE = 30;
/** @type {Record<KeptKnowledge, string>} */
const KNOWLEDGE = {
  both: "Bring back its knowledge, and keep what has been added since",
  current: "Leave the knowledge as it is now",
  old: "Use only its knowledge, and remove what has been added since",
};

/** What a roll-back would do, with a choice of knowledge if that has changed. @param {Record<string, RestorePlan>} plans */
function planView(plans) {
  const effects = h("div", { class: "form" });
  const show = (/** @type {string} */ kept) =>
    fill(
      effects,
      plans[kept].knowledge.map((line) => h("p", {}, sentence(line))),
      diffView(plans[kept].diff),
    );
  const choices = Object.entries(KNOWLEDGE).map(([value, words]) =>
    checkbox(words, "knowledge", { type: "radio", value, checked: value === "both", onchange: () => show(value) }),
  );
  show("both");
  const legend = h("legend", {}, "The knowledge has changed since that version");
  return [plans.current && h("fieldset", { class: "form" }, legend, choices), effects];
}

/** @param {import("./draft.js").Draft} draft */
export function versions(draft) {
  const element = h("div", { class: "versions" });
  let shown = PAGE;

  /** @param {number} version @param {number} latest */
  async function restore(version, latest) {
    await draft.ready();
    const { name } = draft;
    const plan = async (/** @type {KeptKnowledge} */ knowledge) =>
      (await run("flow restore", { name, version, knowledge, dry_run: true })).filter((it) => "diff" in it)[0];
    /** @type {Record<string, RestorePlan>} */
    const plans = { both: await plan("both") };
    const unsaved = draft.isUnsaved && " Your unsaved changes are put aside; Undo brings them back.";
    const faults = faultList(plans.both.faults, faultPosition);
    if (plans.both.faults.some(isError)) {
      const submit = () => draft.write(plans.both.source);
      const said = h("p", {}, "Open it here, mend its errors, and then save it.", unsaved);
      return ask({ title: `Version ${version} cannot run as it is`, action: "Open it", submit }, said, faults);
    }
    if (plans.both.knowledge.length) [plans.current, plans.old] = await Promise.all([plan("current"), plan("old")]);
    /** @param {{ knowledge?: KeptKnowledge }} values */
    const submit = async ({ knowledge }) => {
      const made = await run("flow restore", { name, version, base: latest, knowledge });
      draft.saved = await runOne("flow show", { name, version: made.find((it) => "version" in it)?.version });
      await draft.write(draft.saved.source);
      toast(`Version ${version} is back, as version ${draft.saved.version}.`);
      await update();
    };
    const said = h("p", {}, "It is saved as a new version, and the next call uses it.", unsaved);
    const how = { title: `Roll back to version ${version}?`, action: "Roll back", submit, wide: true };
    return ask(how, said, planView(plans), faults);
  }

  async function update() {
    if (!element.checkVisibility()) return;
    if (!draft.saved.version)
      return fill(element, empty("clock", "No versions yet", "Each save is kept, and can be brought back."));
    const found = await changeSince(draft);
    if (!["none", "saved"].includes(found.change))
      return fill(element, empty("clock", describeChange(found), "Press Save to settle that first."));
    const all = await run("flow versions", { name: draft.name });
    const rows = all.slice(0, shown).map(({ version, saved_at }, at) => {
      const body = h("div", { class: "rows" });
      const changes = async () =>
        all[at + 1] ? diff(draft.name, all[at + 1].version, version) : h("p", { class: "muted" }, "The first version.");
      const rollBack = () => restore(version, all[0].version);
      const back = at > 0 && h("div", {}, button("Roll back to this", rollBack, { kind: "small" }));
      const ontoggle = () => body.firstChild || attempt(async () => fill(body, await changes(), back));
      const summary = h(
        "summary",
        {},
        `Version ${version} `,
        at === 0 && badge("Current", "good"),
        h("small", {}, when(saved_at)),
      );
      return h("details", { ontoggle, open: at === 0 }, summary, body);
    });
    fill(
      element,
      rows,
      all.length > shown && button("Show older", () => ((shown += PAGE), update()), { kind: "quiet" }),
    );
  }
  return { element, update: () => attempt(update) };
}
