// The Unanswered page: what callers said that nothing matched, with ways to teach the flow.

import { run, runOne } from "../lib/commands.js";
import { ask, tell } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { field, input, select } from "../lib/form.js";
import { count, when } from "../lib/format.js";
import { pagedList } from "../lib/paged-list.js";
import { button, empty, heading, table } from "../lib/parts.js";
import { link } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { reachWarning } from "../flow/knowledge-warnings.js";

/** @import { UnmatchedPhrase } from "../lib/command-types.js" */

const PAGE_SIZE = 40;

/** @param {import("../lib/router.js").Page} page */
export default async function unanswered({ user }) {
  /** @type {(found: UnmatchedPhrase[], redraw: () => Promise<void>) => HTMLElement} */
  const draw = (found, redraw) => {
    /** @type {(label: string, it: UnmatchedPhrase, teach?: (it: UnmatchedPhrase) => Promise<boolean>) => HTMLElement} */
    const action = (label, it, teach) =>
      button(
        label,
        async () => {
          if (teach && !(await teach(it))) return;
          await run("unmatched dismiss", { id: it.id }).finally(redraw);
          if (teach) await reportSaved(it.flow, teach === answer);
        },
        { kind: "quiet small" },
      );
    const rows = table(found, {
      "The caller said": (it) => [h("strong", {}, `“${it.words}”`), h("small", {}, `To “${it.flow}”`)],
      Asked: (it) => h("span", { class: "plain figures" }, it.times === 1 ? "Once" : count(it.times, "time")),
      Last: (it) => h("a", { class: "plain figures", href: link(["calls", it.call]) }, when(it.began)),
      "": (it) => [
        user.role === "admin" && [action("Write an answer", it, answer), action("Use as an example", it, example)],
        action("Dismiss", it),
      ],
    });
    const hint = "When the receptionist does not know what a caller means, their words are listed here.";
    return found.length ? rows : empty("check", "Nothing has gone unanswered", hint);
  };
  const { element } = await pagedList((limit) => run("unmatched list", { limit }), draw, { pageSize: PAGE_SIZE });
  const lead = `What callers asked that nothing matched. ${user.role === "admin" ? "Write an answer, or use the words as an example." : "An administrator can teach the answers."}`;
  return [heading("Unanswered", lead), element];
}

/**
 * Says whether callers get what has just been saved.
 * @param {string} flow
 * @param {boolean} isAnswer Otherwise it is an example, which needs no step that answers.
 */
async function reportSaved(flow, isAnswer) {
  const delivery = await runOne("knowledge check", { flow });
  if (isAnswer ? delivery.reaches_callers : delivery.is_routed) return toast("Saved. It counts from the next call.");
  await tell(
    "Saved, but callers do not get it yet",
    isAnswer ? reachWarning(flow, delivery) : h("p", {}, `No line is routed to “${flow}”.`),
  );
}

/** @param {UnmatchedPhrase} said */
function answer({ flow, words }) {
  return ask(
    {
      title: "Write an answer",
      action: "Save the answer",
      submit: ({ question, answer }) => run("knowledge add", { flow, question: [question], answer }),
    },
    input("When a caller asks", "question", {
      value: words,
      required: true,
      hint: "Take out anything personal: this is kept with the flow.",
    }),
    field("The receptionist says", h("textarea", { name: "answer", rows: 3, required: true, autofocus: true })),
  );
}

/** @param {UnmatchedPhrase} said */
async function example({ flow, words }) {
  const intents = [...new Set((await run("flow intents", { name: flow })).map((it) => it.intent))];
  if (!intents.length)
    throw new Error(`“${flow}” offers callers no choices that take examples. Write an answer instead.`);
  return ask(
    {
      title: "Use as an example",
      action: "Save the example",
      submit: ({ intent, example }) => run("flow example", { name: flow, intent, example }),
    },
    input("When a caller says", "example", {
      value: words,
      required: true,
      hint: "Take out anything personal: this is kept with the flow.",
    }),
    select(
      "It is a yes to",
      "intent",
      intents.map((intent) => [intent, intent]),
      { autofocus: true },
    ),
  );
}
