// A flow's saved versions: what each changed, and the way back to it.

import { run } from "../lib/api.js";
import { ask } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { badge, button, empty } from "../lib/parts.js";
import { attempt, toast } from "../lib/toast.js";

const [MOST_LINES, PAGE] = [1000, 30];

/** @param {string} name @param {number} from @param {number} to */
export async function diff(name, from, to) {
  const lines = String((await run("flow diff", [name, from, to]))[0].text)
    .split("\n")
    .filter(Boolean);
  const rows = lines
    .slice(0, MOST_LINES)
    .map((line) =>
      line.startsWith("@@")
        ? h("div", { class: "gap" }, `Line ${line.match(/\+(\d+)/)?.[1]}`)
        : h("div", { class: { "+": "good", "-": "bad" }[line[0]] }, line),
    );
  return h(
    "div",
    { class: "diff code", tabindex: 0 },
    rows,
    lines.length > MOST_LINES && h("div", { class: "gap" }, `And ${lines.length - MOST_LINES} more lines`),
  );
}

/** @param {import("./draft.js").Draft} draft */
export function versions(draft) {
  const element = h("div", { class: "versions" });
  let shown = PAGE;

  /** @param {number} version @param {number} latest */
  async function restore(version, latest) {
    await draft.settled();
    const submit = async () => {
      await run("flow restore", [draft.name, version], { base: latest });
      [draft.saved] = await run("flow show", [draft.name]);
      await draft.write(draft.saved.source);
      toast(`Version ${version} is back, as version ${draft.saved.version}.`);
      await update();
    };
    const unsaved = draft.isUnsaved && " Your unsaved changes are put aside; Undo brings them back.";
    const said = h("p", {}, "It is saved as a new version, and the next call uses it.", unsaved);
    await ask(
      { title: `Roll back to version ${version}?`, action: "Roll back", submit, wide: true },
      said,
      await diff(draft.name, latest, version),
    );
  }

  async function update() {
    if (!element.checkVisibility()) return;
    if (!draft.saved.version)
      return fill(element, empty("clock", "No versions yet", "Each save is kept, and can be brought back."));
    const all = await run("flow versions", [draft.name]);
    const rows = all.slice(0, shown).map(({ version, saved_at }, at) => {
      const body = h("div", { class: "rows" });
      const changes = async () =>
        version > 1 ? diff(draft.name, version - 1, version) : h("p", { class: "muted" }, "The first version.");
      const back =
        at > 0 &&
        h(
          "div",
          {},
          button("Roll back to this", () => restore(version, all[0].version), { kind: "small" }),
        );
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
