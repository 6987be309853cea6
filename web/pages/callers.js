// The Screening page: the blocked and the allowed numbers.

import { run } from "../lib/commands.js";
import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { input } from "../lib/form.js";
import { pagedList } from "../lib/paged-list.js";
import { badge, button, empty, heading, table } from "../lib/parts.js";
import { toast } from "../lib/toast.js";

/** @import { ListedCaller } from "../lib/command-types.js" */

/** @type {(listed: ListedCaller[], redraw: () => Promise<void>) => HTMLElement} */
function callersTable(listed, redraw) {
  if (!listed.length)
    return empty("shield", "No numbers are listed", "Block a nuisance caller here, or from the page of their call.");
  /** @param {ListedCaller} entry */
  const remove = async ({ number, blocked, note }) => {
    await run("callers remove", { number }).then(redraw);
    toast(`${number} is off the list.`, () =>
      run(blocked ? "callers block" : "callers allow", { number, note }).then(redraw),
    );
  };
  return table(listed, {
    Number: (it) => h("strong", { class: "figures" }, it.number === "withheld" ? "Withheld numbers" : it.number),
    List: (it) => (it.blocked ? badge("Blocked", "bad") : badge("Allowed", "good")),
    Note: (it) => h("span", { class: "plain muted" }, it.note),
    "": (it) => button("Remove", () => remove(it), { kind: "quiet small" }),
  });
}

export default async function callers() {
  const { element, redraw } = await pagedList((limit) => run("callers list", { limit }), callersTable);
  /** @type {(verb: "allow" | "block", action: string) => () => Promise<void>} */
  const add = (verb, action) => () =>
    ask(
      { title: `${action} a number`, action, submit: ({ number, note }) => run(`callers ${verb}`, { number, note }) },
      input("Number", "number", {
        required: true,
        hint: "A whole number, the start of one as in 0900*, or the word “withheld”.",
      }),
      input("Note", "note", { hint: "Who it is, or why." }),
    ).then(redraw);
  const lead = "Blocked callers are turned away. Allowed ones are never asked to press 1.";
  return [
    heading(
      "Screening",
      lead,
      button("Allow a number", add("allow", "Allow")),
      button("Block a number", add("block", "Block"), { kind: "primary" }),
    ),
    element,
  ];
}
